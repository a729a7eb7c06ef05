//! Adding a cache to a site, and choosing its path.

use super::Arrangement;
use super::cache::{CallCache, CallCacheData, Path};
use super::site::Site;
use super::special::Special;
use super::table::CacheTable;
use crate::interp::Seen;
use crate::module::resolve::Resolution;
use crate::*;

/// What looking a name up has found. See [`CallCacheData`].
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub resolution: Resolution,
    pub key: Option<Method>,
    pub method: Option<Method>,
}

impl Vm {
    /// Adds a cache to the site.
    #[inline]
    pub(super) fn remember(&mut self, site: &Site, this: Value, lookup: Lookup, args: Args, block: Block) -> CallCache {
        let Lookup { key, method, .. } = lookup;
        let table = site.caches().and_then(CallCache::table);
        let chain = CallCache::chain(site.caches().filter(|_| table.is_none()));
        let valid: smallvec::SmallVec<_, { CallCache::MAX_CHAIN }> =
            chain.filter(|cache| cache.resolution.valid.get()).collect();
        let is_varied = table.is_some() || valid.len() >= CallCache::MAX_CHAIN;
        let path = method.map_or(if key.is_none() { Path::Missing } else { Path::General }, |method| {
            self.choose_path(site, method, this, args, block.filter(|_| !is_varied))
        });
        let added = self.new_cache(this.shape(), path, lookup);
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
            self.new_cache(ShapeId::NONE, Path::Table(table), Lookup { method: None, ..lookup })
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

    pub(super) fn new_cache(&mut self, shape: ShapeId, path: Path, lookup: Lookup) -> CallCache {
        let Lookup { resolution, key, method } = lookup;
        let (varied, hits) = Default::default();
        Gc::hidden(
            self,
            CallCacheData {
                shape,
                name: resolution.name,
                path,
                resolution,
                key,
                method,
                next: None,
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
