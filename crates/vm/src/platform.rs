//! What a VM needs from the world around it.

use crate::{Result, Vm};
use alloc::alloc::Layout;
use balas_bytecode::{CompileRequest, Compiled, Interner, SyntaxError};
use core::ops::Range;
use core::ptr::NonNull;

pub type Compiler = fn(
    &CompileRequest,
    Option<balas_bytecode::Probing>,
    &mut dyn Interner,
) -> core::result::Result<Compiled, SyntaxError>;

pub trait Platform {
    /// The native stack of the calling thread.
    fn native_stack(&self) -> Range<usize>;

    /// Unpredictable bits, to seed hashes and random numbers.
    fn entropy(&self) -> u64;

    /// The same in bulk, for `Random.urandom`.
    fn fill_with_entropy(&self, bytes: &mut [u8]) {
        bytes.chunks_mut(8).for_each(|chunk| chunk.copy_from_slice(&self.entropy().to_le_bytes()[..chunk.len()]));
    }

    /// The time since some fixed moment, if there is a clock.
    fn elapsed(&self) -> core::time::Duration {
        core::time::Duration::ZERO
    }

    /// Runs at a safe point after the [interrupt](Vm::interrupt) was raised: the place to
    /// switch threads, run signal handlers and raise what another thread asked for.
    fn interrupted(&self, _vm: &mut Vm) -> Result<()> {
        Ok(())
    }

    /// Zeroed memory for heap pages, when the heap already has `mapped` bytes.
    fn map_heap(&self, layout: Layout, _mapped: usize) -> Option<NonNull<u8>> {
        // SAFETY: the heap never asks for nothing.
        NonNull::new(unsafe { alloc::alloc::alloc_zeroed(layout) })
    }

    /// # Safety
    /// `memory` came from `map_heap` with this layout, and is not used again.
    unsafe fn unmap_heap(&self, memory: NonNull<u8>, layout: Layout) {
        unsafe { alloc::alloc::dealloc(memory.as_ptr(), layout) }
    }

    /// May take back the physical memory of a range, which then reads as zero.
    ///
    /// # Safety
    /// The range is whole pages of memory from `map_heap` or the allocator, and holds nothing of value.
    unsafe fn discard_heap(&self, _memory: NonNull<u8>, _size: usize) {}
}
