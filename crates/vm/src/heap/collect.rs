//! When to collect, and the order of a collection's phases.

use super::mark::{Liveness, Marker, Root, StackHits};
use super::page::Content;
use super::{Heap, PAGE};
use crate::object::record::vtable_of;
use crate::object::{Header, Type};
use crate::{Array, Set, Value, Vm};
use alloc::vec::Vec;
use core::mem::{replace, take};
use core::time::Duration;

pub const MIN_NURSERY: usize = if cfg!(target_pointer_width = "64") { 2 << 20 } else { 8 * PAGE };
const MAX_NURSERY: usize = 8 * MIN_NURSERY;
pub const MIN_MAJOR_THRESHOLD: usize = 3 * MIN_NURSERY;
/// Under stress, one collection in this many is major, and another is verified.
const STRESS_MAJOR_PERIOD: u64 = 64;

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

    /// Collects young objects, or all of them if `major`.
    #[inline(never)]
    pub fn collect(&mut self, major: bool) {
        self.heap.is_collecting = true;
        self.with_stack_published(|vm| vm.collect_published(major));
        self.heap.is_collecting = false;
        if major {
            self.running.scrubbed_to = 0;
        }
        if major && self.after_collection.is_some() {
            self.interrupt.raise();
        }
    }

    #[inline(never)]
    fn collect_published(&mut self, major: bool) {
        let disabled = replace(&mut self.heap.disabled, true);
        let (old_before, start) = (self.heap.space.old_bytes, self.platform.elapsed());
        self.heap.stats.allocated_bytes += self.heap.space.young_bytes as u64;
        let held_records = self.mark(major);
        self.heap.prune_young(&Liveness(()));
        for dead in self.heap.new_side_owners.drain(..).filter(|&owner| !Liveness(()).is_live(owner)) {
            self.side_fields.remove(&dead);
        }
        if major {
            self.prune_weak(&Liveness(()));
        }
        self.heap.drop_dead(major);
        self.heap.space.is_frugal = major || self.heap.budget != super::Budget::Unlimited;
        self.heap.space.reclaim();
        // Rust code may be in the middle of editing a record that it has already touched.
        held_records.into_iter().for_each(|record| self.heap.touch(record));
        self.heap.resize(major, old_before);
        self.heap.record(major, start, self.platform.elapsed());
        self.heap.disabled = disabled;
    }

    /// Marks everything reachable, and returns the records that stacks point to.
    fn mark(&mut self, major: bool) -> Vec<Value> {
        let mut found = StackHits {
            space: &self.heap.space,
            hits: Vec::new(),
            scanned_buffers: Set::default(),
            numbered: major.then_some((&self.symbols, &self.shapes)),
        };
        let scanned = self.stacks.scan(&mut found, major);
        let hits = found.hits;
        let heap = &mut self.heap;
        let (remembered, logged, tenured) =
            (take(&mut heap.remembered), take(&mut heap.logged_slots), take(&mut heap.tenured));
        if major {
            heap.space.clear_marks();
        }
        let mut marker = Marker {
            space: &mut heap.space,
            shapes: &self.shapes,
            symbols: &self.symbols,
            side_fields: &self.side_fields,
            vtables: &heap.vtables,
            foreign_hooks: heap.foreign_hooks,
            pending: Vec::new(),
            major,
        };
        if !major {
            marker.pending = remembered;
            marker.pending.extend(heap.unprotected.iter().filter(|&&object| Liveness(()).is_live(object)));
            marker.mark_all(&tenured);
            // SAFETY: a logged slot is in an old buffer, which only a major collection frees.
            logged.into_iter().for_each(|slot| marker.mark(unsafe { *slot }));
        }
        self.roots.trace(&mut marker);
        self.stacks.trace(&mut marker);
        if let Some(tier) = &self.tier {
            tier.trace(&mut marker);
        }
        // What a suspended stack points to lives only if the stack does.
        let mut waiting = scanned;
        loop {
            marker.drain();
            let reached: Vec<_> = waiting.extract_if(.., |(stack, _)| !major || Liveness(()).is_live(*stack)).collect();
            if reached.is_empty() {
                break;
            }
            reached.into_iter().flat_map(|(_, range)| &hits[range]).for_each(|&root| marker.mark_root(root));
        }
        if major {
            heap.mark_stack_bytes = marker.pending.capacity() * size_of::<Value>();
        }
        if heap.stress && !major && heap.stats.minor_collections.is_multiple_of(STRESS_MAJOR_PERIOD) {
            marker.verify();
        }
        let objects = hits.iter().filter_map(|&root| if let Root::Object(object) = root { Some(object) } else { None });
        let is_record = |object: &Value| {
            object.heap_type().is_some_and(|code| !code.is_plain() && !matches!(code, Type::Array | Type::Hash))
        };
        objects.filter(|&object| Liveness(()).is_live(object)).filter(is_record).collect()
    }

    fn prune_weak(&mut self, live: &Liveness) {
        self.heap.weak_records.retain(|&record| live.is_live(record));
        for &record in &self.heap.weak_records {
            if let Some(prune) = vtable_of(record, &self.heap.vtables).and_then(|vtable| vtable.prune) {
                // SAFETY: the table is the record's own.
                unsafe { prune(record, live) }
            }
        }
        self.side_fields.retain(|&owner, _| live.is_live(owner));
        self.roots.symbol_procs.retain(|_, proc| live.is_live(*proc));
        self.shapes.prune(live, &self.symbols);
        self.symbols.sweep();
        self.warnings.block_users.retain(|&name| self.symbols.exists(name));
        self.warnings.block_ignorers.retain(|&(file, _)| self.symbols.exists(file));
        self.stacks.prune(live);
        self.caches.prune(live, &self.symbols);
        if let Some(tier) = &self.tier {
            tier.prune(live);
        }
    }

    /// The bytes of an object's cell and of the buffers that it points to.
    pub fn footprint(&self, object: Value) -> usize {
        let space = &self.heap.space;
        let Some(cell) = space.find(object.address()).filter(|_| object.is_heap()) else { return 0 };
        // Past its first words, a string's cell holds text.
        let words = if object.is::<crate::Str>() { 4 } else { cell.size / size_of::<usize>() };
        // SAFETY: the words are inside the cell.
        let words = unsafe { core::slice::from_raw_parts(cell.start as *const usize, words) };
        let mut buffers: Vec<_> = words.iter().filter_map(|&word| space.find(word)).collect();
        buffers.retain(|hit| hit.content != Content::Objects);
        buffers.dedup_by_key(|hit| hit.start);
        let foreign = self.heap.foreign_hooks.map_or(0, |hooks| (hooks.size)(object));
        cell.size + buffers.iter().map(|hit| hit.size).sum::<usize>() + foreign
    }

    /// Frees the data of every extension's object as the program ends, so that what they buffer is not lost.
    pub fn free_foreign_objects(&mut self) -> crate::Result<()> {
        let Some(hooks) = self.heap.foreign_hooks else { return Ok(()) };
        self.heap.disabled = true;
        let is_foreign = |object: &mut Value| object.header().is_some_and(Header::is_foreign);
        let objects: Vec<Value> = self.heap.droppable.extract_if(.., is_foreign).collect();
        self.heap.old_droppable = 0;
        objects.into_iter().rev().for_each(hooks.free);
        (hooks.polled)(self)
    }

    /// Every object that Ruby code can see and `wanted` accepts.
    pub fn all_objects(&mut self, wanted: impl Fn(Value) -> bool) -> Array {
        self.collect(true);
        let objects = self.heap.space.marked_objects();
        // An extension hides an object by clearing its class.
        let has_class = |object: &Value| object.header().is_some_and(|header| header.class_word() != Value::FALSE);
        let objects = objects.filter(|&object| object.shape().is_visible()).filter(has_class);
        let objects: Vec<Value> = objects.filter(|&object| wanted(object)).collect();
        let disabled = replace(&mut self.heap.disabled, true);
        let array = Array::from_slice(self, &objects);
        self.heap.disabled = disabled;
        array
    }
}

impl Heap {
    /// The nursery gives way as old objects near the threshold, so that together they barely pass it.
    fn nursery_room(&self) -> usize {
        self.nursery_bytes.min(self.major_threshold.saturating_sub(self.space.old_bytes) + MIN_NURSERY)
    }

    fn record(&mut self, major: bool, start: Duration, end: Duration) {
        let stats = &mut self.stats;
        stats.time += end - start;
        (stats.last_was_major, stats.last_was_due) = (major, false);
        stats.old_objects = self.space.old_objects;
        stats.freed_objects = self.space.allocated_objects() - stats.old_objects;
        let stats = self.stats();
        self.history.iter_mut().for_each(|history| history.push((start, stats)));
    }

    fn prune_young(&mut self, live: &Liveness) {
        self.weak_to_young.retain(|&record| live.is_live(record));
        for &record in &self.weak_to_young {
            if let Some(prune) = vtable_of(record, &self.vtables).and_then(|vtable| vtable.prune_young) {
                // SAFETY: the table is the record's own.
                unsafe { prune(record, live) }
            }
        }
    }

    fn drop_dead(&mut self, major: bool) {
        let live = Liveness(());
        self.unprotected.retain(|&object| live.is_live(object));
        let first = if major { 0 } else { self.old_droppable };
        let dead: Vec<Value> = self.droppable.extract_if(first.., |&mut object| !live.is_live(object)).collect();
        self.old_droppable = self.droppable.len();
        dead.into_iter().for_each(|object| self.destroy(object));
    }

    fn destroy(&self, object: Value) {
        if let Some(hooks) = self.foreign_hooks.filter(|_| object.header().is_some_and(Header::is_foreign)) {
            (hooks.free)(object);
        } else if let Some(drop) = vtable_of(object, &self.vtables).and_then(|vtable| vtable.drop) {
            // SAFETY: the record is dead, and has just left the only list that would drop it.
            unsafe { drop(object) }
        }
    }

    /// A small nursery stays in cache; a bigger one gives objects time to die. Survival decides.
    fn resize(&mut self, major: bool, old_before: usize) {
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

impl Drop for Heap {
    fn drop(&mut self) {
        take(&mut self.droppable).into_iter().for_each(|object| self.destroy(object));
    }
}
