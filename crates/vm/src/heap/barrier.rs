//! The write barriers, which record each pointer from an old object to a young one.

use super::Heap;
use crate::{Header, Value};

/// A buffer with more values than this logs its slots rather than remembering its owner.
const RESCAN_LIMIT: usize = 256;

impl Heap {
    /// Call after storing `value` in `owner`.
    #[inline(always)]
    pub fn barrier(&mut self, owner: Value, value: Value) {
        if is_watched(owner) && is_young(value) {
            self.remember(owner);
        }
    }

    /// Call after storing in `slot`, one of the `count` values in `owner`'s buffer.
    #[inline(always)]
    pub fn slot_barrier(&mut self, owner: Value, slot: &Value, count: usize) {
        if is_watched(owner) && is_young(*slot) {
            if count > RESCAN_LIMIT { self.log_slot(slot) } else { self.remember(owner) }
        }
    }

    /// Call after storing anything at all in `owner`.
    #[inline(always)]
    pub fn touch(&mut self, owner: Value) {
        if is_watched(owner) {
            self.remember(owner);
        }
    }

    #[cold]
    fn remember(&mut self, owner: Value) {
        if let Some(header) = owner.header() {
            header.set(Header::WATCHED, false);
            self.remembered.push(owner);
        }
    }

    #[inline(never)]
    fn log_slot(&mut self, slot: *const Value) {
        if self.logged_slots.len() == self.logged_slots.capacity() {
            // A loop may store to the same few slots for ever without allocating.
            self.logged_slots.sort_unstable();
            self.logged_slots.dedup();
            self.logged_slots.reserve(self.logged_slots.len());
        }
        self.logged_slots.push(slot);
    }

    /// Keeps `value` until a major collection, so that a weak table may hold it.
    pub fn tenure(&mut self, value: Value) {
        if is_young(value) {
            self.tenured.push(value);
        }
    }

    /// Says that `object` is written without barriers from now on. Call once for each object.
    pub fn unprotect(&mut self, object: Value) {
        self.unprotected.push(object);
    }
}

#[inline(always)]
fn is_watched(owner: Value) -> bool {
    owner.header().is_some_and(|header| header.has(Header::WATCHED))
}

#[inline(always)]
fn is_young(value: Value) -> bool {
    value.header().is_some_and(|header| !header.has(Header::OLD))
}
