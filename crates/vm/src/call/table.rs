//! The caches of a site that has seen too many receivers for a chain.

use super::cache::CallCache;
use crate::*;
use alloc::boxed::Box;

/// Open addressing by shape and name. It is weak, so that a site keeps no class alive for long.
pub struct CacheTable {
    slots: Box<[Option<CallCache>]>,
    len: usize,
}

impl Record for CacheTable {
    const NAME: &'static str = "call caches";
    const WEAK: bool = true;

    fn trace(&self, marker: &mut Marker) {
        self.caches().for_each(|cache| marker.mark_weak(cache));
    }

    fn prune(&mut self, live: &Liveness) {
        self.rebuild(self.slots.len(), |cache| live.is_live(cache));
    }
}

impl CacheTable {
    const FIRST_SLOTS: usize = 32;
    /// A site that outgrows this starts again: it is probably seeing a singleton class for each object.
    const MAX_SLOTS: usize = 2048;

    pub(super) fn new() -> CacheTable {
        CacheTable { slots: alloc::vec![None; CacheTable::FIRST_SLOTS].into(), len: 0 }
    }

    pub fn caches(&self) -> impl Iterator<Item = CallCache> {
        self.slots.iter().flatten().copied()
    }

    #[inline(always)]
    fn probe(&self, shape: ShapeId, name: Name) -> impl Iterator<Item = usize> + use<> {
        let (first, mask) = ((shape.0 ^ name.0 << 12).wrapping_mul(0x9e37_79b9) as usize >> 20, self.slots.len() - 1);
        (first..).map(move |slot| slot & mask)
    }

    #[inline(always)]
    pub(super) fn find(&self, shape: ShapeId, name: Name, wanted: impl Fn(&CallCache) -> bool) -> Option<CallCache> {
        self.probe(shape, name).map_while(|slot| self.slots[slot]).find(wanted)
    }

    pub(super) fn add(&mut self, cache: CallCache) {
        if self.len * 2 >= self.slots.len() {
            let valid = self.caches().filter(|cache| cache.resolution.valid.get()).count();
            let size = (valid * 4).next_power_of_two().max(CacheTable::FIRST_SLOTS);
            let fits = size <= CacheTable::MAX_SLOTS;
            self.rebuild(size.min(CacheTable::MAX_SLOTS), |cache| fits && cache.resolution.valid.get());
        }
        self.place(cache);
    }

    fn place(&mut self, cache: CallCache) {
        let free = self.probe(cache.shape, cache.name).find(|&slot| self.slots[slot].is_none());
        self.slots[free.expect("it is at most half full")] = Some(cache);
        self.len += 1;
    }

    fn rebuild(&mut self, size: usize, keep: impl Fn(CallCache) -> bool) {
        let old = core::mem::replace(self, CacheTable { slots: alloc::vec![None; size].into(), len: 0 });
        old.caches().filter(|&cache| keep(cache)).for_each(|cache| self.place(cache));
    }
}
