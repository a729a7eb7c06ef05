//! The order of a collection's phases.

use super::Heap;
use super::mark::{Liveness, Marker};
use super::pacing::STRESS_MAJOR_PERIOD;
use super::scan::{Root, StackHits};
use crate::object::record::vtable_of;
use crate::object::{Header, Type};
use crate::{Set, Value, Vm};
use alloc::vec::Vec;
use core::mem::{replace, take};
use core::time::Duration;

impl Vm {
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
}

impl Heap {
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
}

impl Drop for Heap {
    fn drop(&mut self) {
        take(&mut self.droppable).into_iter().for_each(|object| self.destroy(object));
    }
}
