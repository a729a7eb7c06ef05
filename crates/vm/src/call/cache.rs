//! What a call site remembers: for each receiver shape it has seen, the method and the short way to
//! run it. The same records are the profile that a tier compiles from.

use super::Arrangement;
use super::special::Special;
use super::table::CacheTable;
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
    pub(super) const MAX_CHAIN: usize = 8;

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
