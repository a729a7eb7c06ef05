//! When to collect, and how large the nursery and the old generation may grow.

use super::{Heap, PAGE};
use crate::Vm;
use core::mem::replace;

pub const MIN_NURSERY: usize = if cfg!(target_pointer_width = "64") { 2 << 20 } else { 8 * PAGE };

const MAX_NURSERY: usize = 8 * MIN_NURSERY;

pub const MIN_MAJOR_THRESHOLD: usize = 3 * MIN_NURSERY;

/// Under stress, one collection in this many is major, and another is verified.
pub(super) const STRESS_MAJOR_PERIOD: u64 = 64;

impl Vm {
    pub(super) fn collect_if_due(&mut self) {
        let heap = &self.heap;
        if !heap.disabled
            && (heap.stress || self.symbols.is_collection_due() || heap.space.young_bytes >= heap.nursery_room())
        {
            let stressed = heap.stress && heap.collections().is_multiple_of(STRESS_MAJOR_PERIOD);
            let major = stressed || self.symbols.is_collection_due() || heap.space.old_bytes >= heap.major_threshold;
            if major {
                self.symbols.mark_recent();
            }
            self.collect(major);
            self.heap.stats.last_was_due = true;
        }
    }
}

impl Heap {
    /// The nursery gives way as old objects near the threshold, so that together they barely pass it.
    fn nursery_room(&self) -> usize {
        self.nursery_bytes.min(self.major_threshold.saturating_sub(self.space.old_bytes) + MIN_NURSERY)
    }

    /// A small nursery stays in cache; a bigger one gives objects time to die. Survival decides.
    pub(super) fn resize(&mut self, major: bool, old_before: usize) {
        let old = self.space.old_bytes;
        self.stats.old_bytes = old;
        if major {
            self.stats.major_collections += 1;
            // When most of what is allocated dies only once it is old, a large heap needs fewer major collections.
            let allocated =
                self.stats.allocated_bytes - replace(&mut self.allocated_at_major, self.stats.allocated_bytes);
            let churns = old > 4 * MAX_NURSERY && old_before.saturating_sub(old) as u64 > allocated / 2;
            let room = (old / 4 * if churns { 7 } else { 3 }).max(MIN_NURSERY);
            let previous = replace(&mut self.major_threshold, old.saturating_add(room).max(MIN_MAJOR_THRESHOLD));
            self.live_bytes = old;
            // Faulting a page back in costs more than keeping it through one quiet spell.
            self.space.trim(self.major_threshold.max(previous) - old + 2 * self.nursery_bytes);
            return;
        }
        self.stats.minor_collections += 1;
        let survived = old - old_before;
        let wanted = match survived {
            _ if survived > self.nursery_bytes / 16 => {
                (self.nursery_bytes * 2).min(self.live_bytes.max(2 * MIN_NURSERY))
            }
            _ if survived < self.nursery_bytes / 128 => self.nursery_bytes / 8 * 7,
            _ => self.nursery_bytes,
        };
        // A large program has more to look at in every collection, however little survives.
        self.nursery_bytes = wanted.max(self.live_bytes / 8).clamp(MIN_NURSERY, MAX_NURSERY);
    }
}
