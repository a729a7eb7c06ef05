//! What a call site remembers: for each receiver shape it has seen, the method and the short way to
//! run it. The same records are the profile that a tier compiles from.

use super::special::Special;
use super::table::CacheTable;
use super::{Access, Args, Arrangement, Refusal, Step};
use crate::exec::frame::Activation;
use crate::interp::Seen;
use crate::module::resolve::Resolution;
use crate::shape::{Place, ShapeId};
use crate::*;
use core::cell::Cell;

pub type CallCache = Gc<CallCacheData>;

pub struct CallCacheData {
    pub shape: ShapeId,
    pub name: Name,
    pub path: Path,
    pub resolution: Resolution,
    /// What `super` found it from, or what `Method#call` was aimed at.
    pub key: Option<Method>,
    pub method: Option<Method>,
    /// The same site's cache for another shape or name.
    pub next: Option<CallCache>,
    /// The caches of the call that a [`Special`] method makes in turn.
    pub inner: Option<CallCache>,
    /// For a call to a Proc, the code of the last one.
    pub proc_code: Option<Code>,
    pub proc_is_lambda: bool,
    /// Whether the inner call or the Proc has had too many targets to list.
    pub varied: Cell<bool>,
    pub hits: Cell<u32>,
}

#[derive(Clone, Copy)]
pub enum Path {
    /// The arguments are already where the callee wants them.
    Direct(Code, Context),
    /// The arguments need only be put in order. With an environment, it is from `define_method`.
    Arranged(Code, Context, Option<Env>, Arrangement),
    /// Through the binder.
    Bound(Code, Context),
    /// The arguments are plain, and as many as it takes.
    Native(Method, &'static Native),
    Foreign(Method),
    /// An attribute of a plain object.
    Read(Place),
    Write(Place),
    Special(Special),
    /// There is no such method, so the inner call is to `method_missing`.
    Missing,
    /// Through every check.
    General,
    /// This is no cache for any shape, but stands for all of a site's.
    Table(Gc<CacheTable>),
}

impl Path {
    /// The code that it runs, which may be the site's own copy of the method's.
    pub fn code(self) -> Option<Code> {
        match self {
            Path::Direct(code, _) | Path::Arranged(code, ..) | Path::Bound(code, _) => Some(code),
            _ => None,
        }
    }
}

impl Record for CallCacheData {
    const NAME: &'static str = "call cache";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.resolution);
        marker.mark_shape(self.shape);
        marker.mark_all(&[self.key, self.method]);
        marker.mark_all(&[self.next, self.inner]);
        marker.mark(self.proc_code);
        if let Some(code) = self.path.code() {
            marker.mark(code);
        } else if let Path::Table(table) = self.path {
            marker.mark(table);
        }
    }
}

impl CallCache {
    /// A site with more receiver shapes than this keeps them in a table.
    const MAX_CHAIN: usize = 8;

    /// This cache and the rest of its site's.
    #[inline(always)]
    pub fn chain(first: Option<CallCache>) -> impl Iterator<Item = CallCache> {
        core::iter::successors(first, |cache| cache.next)
    }

    /// The table that this first cache of a site stands for, if the site has one.
    #[inline(always)]
    pub fn table(self) -> Option<Gc<CacheTable>> {
        if let Path::Table(table) = self.path { Some(table) } else { None }
    }

    /// Searches the site whose first cache this is.
    #[inline(always)]
    pub(crate) fn find(self, shape: ShapeId, name: Name, key: Option<Method>) -> Option<CallCache> {
        let wanted = |cache: &CallCache| {
            (cache.shape, cache.name, cache.key) == (shape, name, key) && cache.resolution.valid.get()
        };
        match self.table() {
            Some(table) => table.find(shape, name, wanted),
            None => CallCache::chain(Some(self)).find(wanted),
        }
    }
}

/// An instruction that is making a call.
#[derive(Clone, Copy)]
pub struct Site {
    pub code: Code,
    pub pc: usize,
    pub access: Access,
    /// Whether every call from here has the same number of arguments and the same keywords.
    pub is_fixed: bool,
    /// The cache whose inner call this is.
    pub outer: Option<CallCache>,
}

impl Site {
    #[inline(always)]
    fn caches(&self) -> Option<CallCache> {
        // SAFETY: instructions that call keep nothing else there.
        self.outer.map_or_else(|| unsafe { self.code.side(self.pc).record() }, |outer| outer.inner)
    }

    fn within(&self, outer: CallCache, access: Access) -> Site {
        Site { outer: Some(outer), access, ..*self }
    }

    #[inline(always)]
    fn find(&self, shape: ShapeId, name: Name, key: Option<Method>) -> Option<CallCache> {
        self.caches()?.find(shape, name, key)
    }
}

impl Vm {
    /// Calls `name` through the site's caches.
    pub fn invoke_at(&mut self, site: &Site, this: Value, name: Name, args: Args, block: Block) -> Result<Step> {
        if let Some(cache) = site.find(this.shape(), name, None) {
            return self.invoke_cached(site, cache, this, args, block);
        }
        self.invoke_uncached(site, this, name, args, block)
    }

    #[inline(never)]
    fn invoke_uncached(&mut self, site: &Site, this: Value, name: Name, args: Args, block: Block) -> Result<Step> {
        let resolution = self.resolve_shape(this.shape(), name);
        let method = match &site.code.get().lexical.get().refinements[..] {
            [] => resolution.method,
            refinements => self.search(resolution.class, 0, name, refinements),
        };
        if let (Some(method), Some(_), false) = (method, block, site.code.unit.is_core()) {
            self.warn_of_unused_block(method)?;
        }
        let cache = self.remember(site, this, name, resolution, (None, method), args, block);
        self.invoke_cached(site, cache, this, args, block)
    }

    #[inline]
    pub(crate) fn invoke_checked(
        &mut self,
        access: Access,
        method: Option<Method>,
        this: Value,
        name: Name,
        args: Args,
        block: Block,
    ) -> Result<Step> {
        match self.admit(method, access) {
            Ok(method) => self.invoke(method, this, args, block),
            Err(refusal) => self.invoke_missing(refusal, this, name, args, block),
        }
    }

    /// Calls what `super` in `current` reaches.
    pub fn invoke_super(
        &mut self,
        site: &Site,
        current: Method,
        this: Value,
        args: Args,
        block: Block,
    ) -> Result<Step> {
        let name = current.original_name;
        let cache = match site.find(this.shape(), name, Some(current)) {
            Some(cache) => cache,
            None => {
                let resolution = self.resolve_shape(this.shape(), name);
                if current.origin.is_class() && !resolution.class.inherits(current.origin) {
                    let (found, wanted) = (self.class_name_of(this), self.module_name(current.origin));
                    let message = alloc::format!(
                        "self has wrong type to call super in this context: {found} (expected {wanted})"
                    );
                    return Err(self.error(Builtin::TypeError, message));
                }
                let method = self.super_method(resolution.class, current, &site.code.get().lexical.get().refinements);
                self.remember(site, this, name, resolution, (Some(current), method), args, block)
            }
        };
        match cache.method {
            None => self.invoke_missing(Refusal::Super, this, name, args, block),
            Some(_) => self.invoke_cached(site, cache, this, args, block),
        }
    }

    /// Calls a block or Proc, noting what it was. `holder` is the cache that keeps the note.
    #[inline]
    pub fn invoke_proc_at(
        &mut self,
        site: &Site,
        holder: CallCache,
        proc: Proc,
        args: Args,
        block: Block,
    ) -> Result<Step> {
        if let Some(code) = proc.code() {
            self.note_proc(holder, code, proc.is_lambda());
        } else if let (ProcBody::Symbol(name), Some((receiver, args))) = (proc.body(), args.shift()) {
            return self.invoke_at(&site.within(holder, Access::Public), receiver, name, args, block);
        } else {
            holder.varied.set(true);
        }
        self.invoke_proc(proc, args, block)
    }

    #[inline(always)]
    pub(crate) fn note_proc(&mut self, holder: CallCache, code: Code, lambda: bool) {
        holder.hits.set(holder.hits.get().wrapping_add(1));
        if (holder.proc_code, holder.proc_is_lambda) != (Some(code), lambda) && !holder.varied.get() {
            holder.varied.set(holder.proc_code.is_some());
            let notes = holder.edit(self);
            (notes.proc_code, notes.proc_is_lambda) = (Some(code), lambda);
        }
    }

    /// The cache in which a `yield` keeps its notes.
    #[inline(always)]
    pub fn yield_cache(&mut self, site: &Site) -> CallCache {
        site.caches().unwrap_or_else(|| {
            let resolution = self.resolve_shape(ShapeId::PROC, Name::CALL);
            let cache = self.new_cache(ShapeId::PROC, Name::CALL, Path::General, resolution, (None, None), None);
            site.code.side(site.pc).set_value(self, site.code, cache.into());
            cache
        })
    }

    #[inline]
    fn invoke_cached(&mut self, site: &Site, cache: CallCache, this: Value, args: Args, block: Block) -> Result<Step> {
        cache.hits.set(cache.hits.get().saturating_add(1));
        match cache.path {
            Path::Direct(code, context) | Path::Bound(code, context) => {
                self.invoke_code(Activation { code, context, outer: None, block, lambda: false }, this, args)
            }
            Path::Arranged(code, context, outer, _) => {
                self.invoke_code(Activation { code, context, outer, block, lambda: outer.is_some() }, this, args)
            }
            Path::Native(method, native) => {
                self.call_native(method, native, this, args.values, false, block).map(Step::done)
            }
            Path::Special(special) => self.invoke_special_at(site, cache, special, this, args, block),
            Path::Missing => {
                self.check_stack()?;
                self.refusal = if site.access == Access::Bare { Refusal::Bare } else { Refusal::Undefined };
                let mut buffer = super::ArgBuffer::new();
                let values = buffer.concat(self, &[&[cache.name.into()], args.values]);
                let inner = site.within(cache, Access::Any);
                match inner.find(this.shape(), Name::METHOD_MISSING, None) {
                    Some(handler) => self.invoke_cached(&inner, handler, this, Args { values, ..args }, block),
                    None if self.method_of(this, Name::METHOD_MISSING).is_some() => {
                        self.invoke_at(&inner, this, Name::METHOD_MISSING, Args { values, ..args }, block)
                    }
                    None => self.invoke_missing(self.refusal, this, cache.name, args, block),
                }
            }
            Path::Foreign(_) | Path::Read(_) | Path::Write(_) | Path::General | Path::Table(_) => {
                self.invoke_checked(site.access, cache.method, this, cache.name, args, block)
            }
        }
    }

    fn invoke_special_at(
        &mut self,
        site: &Site,
        cache: CallCache,
        special: Special,
        this: Value,
        args: Args,
        block: Block,
    ) -> Result<Step> {
        self.check_stack()?;
        let inner = site.within(cache, if special == Special::PublicSend { Access::Public } else { Access::Any });
        match special {
            Special::Send | Special::PublicSend => {
                let (name, args) = self.sent_name(args)?;
                self.invoke_at(&inner, this, name, args, block)
            }
            Special::New => {
                let class = self.convert(this)?;
                let object = self.allocate(class)?;
                let step = self.invoke_at(&inner, object, Name::INITIALIZE, args, block)?;
                self.construct(step, object)
            }
            Special::CallProc => {
                let proc = self.convert(this)?;
                self.invoke_proc_at(site, cache, proc, args, block)
            }
            Special::CallMethod => {
                let BoundMethod { receiver, method, .. } = *self.convert::<Gc<BoundMethod>>(this)?;
                let cache = inner.find(receiver.shape(), method.name, Some(method)).unwrap_or_else(|| {
                    let resolution = self.resolve_shape(receiver.shape(), method.name);
                    self.remember(&inner, receiver, method.name, resolution, (Some(method), Some(method)), args, block)
                });
                self.invoke_cached(&inner, cache, receiver, args, block)
            }
        }
    }

    /// Adds a cache to the site.
    #[allow(clippy::too_many_arguments)]
    #[inline]
    fn remember(
        &mut self,
        site: &Site,
        this: Value,
        name: Name,
        resolution: Resolution,
        (key, method): (Option<Method>, Option<Method>),
        args: Args,
        block: Block,
    ) -> CallCache {
        let table = site.caches().and_then(CallCache::table);
        let chain = CallCache::chain(site.caches().filter(|_| table.is_none()));
        let valid: smallvec::SmallVec<_, { CallCache::MAX_CHAIN }> =
            chain.filter(|cache| cache.resolution.valid.get()).collect();
        let is_varied = table.is_some() || valid.len() >= CallCache::MAX_CHAIN;
        let path = method.map_or(if key.is_none() { Path::Missing } else { Path::General }, |method| {
            self.choose_path(site, method, this, args, block.filter(|_| !is_varied))
        });
        let added = self.new_cache(this.shape(), name, path, resolution, (key, method), None);
        if let Some(table) = table {
            table.edit(self).add(added);
            return added;
        }
        let first = if is_varied {
            let table = Gc::hidden(self, CacheTable::new());
            for &cache in valid.iter().chain([&added]) {
                cache.edit(self).next = None;
                table.edit(self).add(cache);
            }
            self.new_cache(ShapeId::NONE, name, Path::Table(table), resolution, (key, None), None)
        } else {
            let link = |next, &cache: &CallCache| {
                cache.edit(self).next = next;
                Some(cache)
            };
            [added].iter().chain(&valid).rfold(None, link).unwrap_or(added)
        };
        match site.outer {
            Some(outer) => {
                outer.edit(self).inner = Some(first);
                outer.varied.set(is_varied || outer.varied.get());
            }
            None => {
                let side = site.code.side(site.pc);
                side.set_value(self, site.code, first.into());
                if is_varied {
                    Seen::VARIED.note(side);
                }
            }
        }
        added
    }

    fn new_cache(
        &mut self,
        shape: ShapeId,
        name: Name,
        path: Path,
        resolution: Resolution,
        (key, method): (Option<Method>, Option<Method>),
        next: Option<CallCache>,
    ) -> CallCache {
        let (varied, hits) = Default::default();
        Gc::hidden(
            self,
            CallCacheData {
                shape,
                name,
                path,
                resolution,
                key,
                method,
                next,
                inner: None,
                proc_code: None,
                proc_is_lambda: false,
                varied,
                hits,
            },
        )
    }

    fn choose_path(&mut self, site: &Site, method: Method, this: Value, args: Args, block: Block) -> Path {
        if method.visibility != Visibility::Public && !matches!(site.access, Access::Any | Access::Bare) {
            return Path::General;
        }
        let count = (site.is_fixed && !args.has_keywords()).then_some(args.values.len());
        let arrange = |code: Code| Arrangement::of(&code.unit.params, args).filter(|_| site.is_fixed);
        let place = |field| {
            let index = self.shapes.index_of(this.shape(), field).filter(|_| this.is::<Object>())?;
            Some(self.shapes.place(this.shape(), index))
        };
        match (method.body, method.context) {
            (Body::Ruby(code), Some(context)) => {
                let code = count.map_or(code, |count| code.for_count(self, count));
                let code = if block.is_some() { code.split(self, site.code) } else { code };
                if code.is_simple && count == Some(code.bound as usize) {
                    Path::Direct(code, context)
                } else {
                    arrange(code).map_or(Path::Bound(code, context), |order| Path::Arranged(code, context, None, order))
                }
            }
            (Body::Proc(proc), Some(context)) => {
                let path = proc
                    .closure()
                    .and_then(|(code, env)| Some(Path::Arranged(code, context, Some(env), arrange(code)?)));
                path.unwrap_or(Path::General)
            }
            (Body::Native(native), _) => match Special::of(native) {
                Some(special) => Path::Special(special),
                None if count.is_some_and(|count| native.accepts(count)) => Path::Native(method, native),
                None => Path::General,
            },
            (Body::Foreign(foreign), _) if count.is_some_and(|count| foreign.accepts(count)) => Path::Foreign(method),
            (Body::Reader(field), _) if count == Some(0) => place(field).map_or(Path::General, Path::Read),
            (Body::Writer(field), _) if count == Some(1) => place(field).map_or(Path::General, Path::Write),
            _ => Path::General,
        }
    }
}
