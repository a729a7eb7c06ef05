//! Making a call through the caches of its site.

use super::cache::{CallCache, Path};
use super::remember::Lookup;
use super::special::Special;
use super::{Refusal, Step};
use crate::exec::frame::Activation;
use crate::*;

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
    pub(super) fn caches(&self) -> Option<CallCache> {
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
    pub(crate) fn invoke_at(&mut self, site: &Site, this: Value, name: Name, args: Args, block: Block) -> Result<Step> {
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
        let cache = self.remember(site, this, Lookup { resolution, key: None, method }, args, block);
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
    pub(crate) fn invoke_super(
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
                self.remember(site, this, Lookup { resolution, key: Some(current), method }, args, block)
            }
        };
        match cache.method {
            None => self.invoke_missing(Refusal::Super, this, name, args, block),
            Some(_) => self.invoke_cached(site, cache, this, args, block),
        }
    }

    /// Calls a block or Proc, noting what it was. `holder` is the cache that keeps the note.
    #[inline]
    pub(crate) fn invoke_proc_at(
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
    pub(crate) fn yield_cache(&mut self, site: &Site) -> CallCache {
        site.caches().unwrap_or_else(|| {
            let resolution = self.resolve_shape(ShapeId::PROC, Name::CALL);
            let cache = self.new_cache(ShapeId::PROC, Path::General, Lookup { resolution, key: None, method: None });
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
                self.refusal = site.access.when_undefined();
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
        let inner = site.within(cache, special.access());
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
                    let lookup = Lookup { resolution, key: Some(method), method: Some(method) };
                    self.remember(&inner, receiver, lookup, args, block)
                });
                self.invoke_cached(&inner, cache, receiver, args, block)
            }
        }
    }
}
