//! Keeping a VM within its memory.
//!
//! Most allocation cannot fail, so room is kept for one copy of the biggest buffer. An allocation
//! that finds no room, even after a collection, fails if it can. Otherwise it succeeds, and the next
//! poll stops the program.

use super::PAGE;
use crate::limits::Halt;
use crate::{Builtin, Unwind, Vm};
use alloc::alloc::{Layout, alloc, dealloc};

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

/// Whether the allocator could give a piece of `size` bytes, and `pages` more. Only trying can tell.
fn can_allocate(size: usize, align: usize, pages: usize) -> bool {
    let Ok(layout) = Layout::from_size_align(size, align) else { return false };
    // SAFETY: the size is not zero. Hiding the result keeps the optimiser from assuming success.
    let Some(piece) = core::ptr::NonNull::new(core::hint::black_box(unsafe { alloc(layout) })) else { return false };
    let found = pages == 0 || can_allocate(PAGE, PAGE, pages - 1);
    // SAFETY: it was allocated just now.
    unsafe { dealloc(piece.as_ptr(), layout) };
    found
}

impl Vm {
    /// The bytes of the heap, and those that its objects hold outside it.
    pub fn memory_used(&self) -> usize {
        // A hash table that grows is there twice for a moment.
        let tables = self.symbols.footprint() + self.shapes.footprint() + self.heap.list_bytes();
        self.heap.space.footprint()
            + tables
            + 2 * self.side_fields.allocation_size()
            + self.caches.strings.allocation_size()
            + self.caches.names.allocation_size()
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
                // Pages end up all over the heap, so only part of the reserve has to be in one piece.
                can_allocate(needed.saturating_add(reserve / 3), 1, (reserve - reserve / 3).div_ceil(PAGE))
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
