//! Keeping a VM within its memory.
//!
//! Most allocation cannot fail, so room is kept for one copy of the biggest buffer. An allocation
//! that finds no room, even after a collection, fails if it can. Otherwise it succeeds, and the next
//! poll stops the program.

use crate::limits::Halt;
use crate::{Builtin, Unwind, Vm};
use alloc::vec::Vec;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Budget {
    #[default]
    Unlimited,
    /// Needing more than this many bytes halts the program.
    Bytes(usize),
    /// Needing more than the allocator has left raises NoMemoryError. For a device with one small heap.
    Allocator,
}

/// What a device keeps for Rust's own allocations, and for handling the error.
const DEVICE_RESERVE: usize = 24 << 10;

/// How much of a budget may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Share {
    /// After a collection. A program that needs more would do little else but collect.
    Most,
    All,
    /// After running out, so that code can run to let go of something.
    Overdraft,
}

impl Vm {
    /// The bytes of the heap, and those that its objects hold outside it.
    pub fn memory_used(&self) -> usize {
        let tables = self.symbols.footprint() + self.shapes.footprint() + self.heap.list_bytes();
        self.heap.space.footprint()
            + tables
            + self.side_fields.allocation_size()
            + self.caches.strings.allocation_size()
    }

    fn affords(&self, more: usize, share: Share) -> bool {
        let copy = if share == Share::Overdraft { 0 } else { self.heap.space.biggest.max(more) };
        let needed = more.saturating_add(copy);
        match self.heap.budget {
            Budget::Unlimited => true,
            Budget::Bytes(limit) => {
                let ceiling = match share {
                    Share::Most => limit - limit / 16,
                    Share::All => limit,
                    Share::Overdraft => limit.saturating_add(limit / 32),
                };
                self.memory_used().saturating_add(needed) <= ceiling
            }
            Budget::Allocator => {
                let reserve = match share {
                    Share::Most => DEVICE_RESERVE / 6 * 7,
                    Share::All => DEVICE_RESERVE,
                    Share::Overdraft => DEVICE_RESERVE / 3,
                };
                // Only the allocator knows whether what it has left is in one piece.
                let mut probe = Vec::<u8>::new();
                let found = probe.try_reserve_exact(needed.saturating_add(reserve)).is_ok();
                core::hint::black_box(probe);
                found
            }
        }
    }

    /// Whether there is room for a buffer of `more` bytes, or with none for some cells. It may collect.
    #[inline]
    pub(super) fn find_room(&mut self, more: usize) -> bool {
        self.heap.budget == Budget::Unlimited || self.find_room_in_budget(more)
    }

    #[inline(never)]
    fn find_room_in_budget(&mut self, more: usize) -> bool {
        if !self.affords(more, Share::All) {
            if more == 0 && (self.heap.overdrawn || self.heap.disabled) && self.affords(0, Share::Overdraft) {
                return true;
            }
            if self.heap.disabled || self.limits.halt().is_some() {
                return false;
            }
            self.symbols.mark_recent();
            self.collect(true);
            self.heap.space.trim(0);
            if !self.affords(more, Share::Most) {
                return false;
            }
        }
        self.heap.overdrawn = false;
        true
    }

    /// Has the next poll stop the program, for an allocation that found no room and went ahead.
    #[cold]
    pub(super) fn overdraw(&mut self) {
        if core::mem::replace(&mut self.heap.overdrawn, true) || self.heap.budget != Budget::Allocator {
            return self.start_halt(Halt::Memory);
        }
        self.limits.out_of_memory = true;
        self.interrupt.raise();
    }

    #[cold]
    pub(crate) fn no_memory(&mut self) -> Unwind {
        self.limits.out_of_memory = false;
        self.error(Builtin::NoMemoryError, "failed to allocate memory")
    }

    /// Fails unless Rust code may take `bytes` outside the heap for a while. It may collect.
    #[inline]
    pub fn check_memory(&mut self, bytes: usize) -> crate::Result<()> {
        if bytes <= super::MAX_CELL || self.find_room(bytes) { Ok(()) } else { Err(self.refuse_room()) }
    }

    #[cold]
    fn refuse_room(&mut self) -> Unwind {
        self.heap.overdrawn = true;
        if self.heap.budget == Budget::Allocator { self.no_memory() } else { self.halt(Halt::Memory) }
    }
}
