//! Allocating cells and buffers, which is where collections start.

use super::{Content, MAX_CELL, cell_size};
use crate::{Header, Module, Result, Type, Value, Vm};
use core::ptr::NonNull;

impl Vm {
    /// A cell of at least `size` bytes, at most [`MAX_CELL`]. The caller fills it in before
    /// anything else is allocated.
    #[inline(always)]
    pub fn allocate_cell<T>(&mut self, size: usize) -> NonNull<T> {
        self.allocate_small(Content::Objects, size).cast()
    }

    #[inline(always)]
    fn allocate_small(&mut self, content: Content, size: usize) -> NonNull<u8> {
        match self.heap.space.bump(content, size) {
            Some(cell) => cell,
            None => self.refill(content, size),
        }
    }

    #[inline(never)]
    fn refill(&mut self, content: Content, size: usize) -> NonNull<u8> {
        if content == Content::Objects
            && let Some(size) = self.heap.space.early_size(size)
        {
            return self.allocate_small(content, size);
        }
        self.collect_if_due();
        if !self.find_room(0) {
            self.overdraw();
        }
        self.heap.space.refill(content, size, self.heap.stress)
    }

    /// A buffer and its real size. It lives as long as something points into it.
    #[inline]
    pub(crate) fn allocate_buffer(&mut self, content: Content, size: usize) -> (NonNull<u8>, usize) {
        if size <= MAX_CELL {
            return (self.allocate_small(content, size), cell_size(size));
        }
        if !self.find_room(size) {
            self.overdraw();
        }
        self.allocate_large(content, size).unwrap_or_else(|| panic!("failed to allocate {size} bytes"))
    }

    /// As `allocate_buffer`, for a size that a program chose.
    pub(crate) fn try_allocate_buffer(&mut self, content: Content, size: usize) -> Result<(NonNull<u8>, usize)> {
        if size <= MAX_CELL {
            return Ok(self.allocate_buffer(content, size));
        }
        self.check_memory(size)?;
        self.allocate_large(content, size).ok_or_else(|| self.no_memory())
    }

    #[inline(never)]
    fn allocate_large(&mut self, content: Content, size: usize) -> Option<(NonNull<u8>, usize)> {
        self.collect_if_due();
        Some((self.heap.space.allocate_large(content, size)?, size))
    }

    /// A zeroed data object of `size` bytes for a C extension. [`Heap::foreign_hooks`] trace and
    /// free it. `flags` are added to its header.
    pub fn allocate_foreign(&mut self, class: Option<Module>, flags: u32, size: usize) -> Value {
        let header = self.header_for(class, Type::Data as u32 | flags);
        let cell = self.allocate_cell::<Header>(size);
        // SAFETY: the cell is fresh and has `size` bytes.
        unsafe {
            cell.cast::<u8>().write_bytes(0, size);
            cell.write(header);
        }
        let object = Value::from_pointer(cell.as_ptr());
        self.heap.droppable.push(object);
        object
    }
}
