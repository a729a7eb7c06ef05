//! A page: cells of one size after a header that holds their mark bits.

use core::ptr::NonNull;

pub const PAGE: usize = if cfg!(target_pointer_width = "64") { 32 << 10 } else { 2 << 10 };
/// The largest cell. Only buffers are ever bigger.
pub const MAX_CELL: usize = PAGE / 4 - 256 * (PAGE >> 15);
const GRANULE: usize = 8;
const FIRST_CELL: usize = size_of::<Page>().next_multiple_of(64);

/// Sizes go up by 8 bytes to 128, then by a quarter of the last power of two.
const fn class_size(class: usize) -> usize {
    let size = if class <= 16 { class * GRANULE } else { (4 + (class - 16) % 4) << (5 + (class - 16) / 4) };
    if size > MAX_CELL { MAX_CELL } else { size }
}

pub const CLASSES: usize = size_class(MAX_CELL) + 1;

#[inline(always)]
pub const fn size_class(size: usize) -> usize {
    if size <= 128 {
        return size.div_ceil(GRANULE);
    }
    let shift = (size - 1).ilog2() as usize - 2;
    16 + (shift - 5) * 4 + ((size - 1) >> shift) - 3
}

/// The size of the cell that a request for `size` bytes gets.
#[inline(always)]
pub const fn cell_size(size: usize) -> usize {
    class_size(size_class(size))
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Content {
    Objects,
    Bytes,
    /// Values that their owner traces. Only a pointer from a stack makes the collector look inside.
    Values,
}

#[repr(C)]
pub struct Page {
    /// Zero in a page that is not in use.
    pub cell_size: u32,
    pub content: Content,
    /// Allocation has entered this page since the last collection.
    pub entered: bool,
    /// How many cells were marked after the last collection.
    pub live: u16,
    marks: [u64; PAGE / GRANULE / 64],
}

impl Page {
    /// # Safety
    /// `memory` is a page-aligned, unused page.
    pub unsafe fn format(memory: NonNull<Page>, content: Content, cell_size: usize) {
        let page = Page { cell_size: cell_size as u32, content, entered: false, live: 0, marks: [0; _] };
        unsafe { memory.write(page) }
    }

    /// # Safety
    /// `address` is inside a page.
    #[inline(always)]
    pub unsafe fn containing<'a>(address: usize) -> &'a mut Page {
        unsafe { &mut *((address & !(PAGE - 1)) as *mut Page) }
    }

    #[inline(always)]
    fn base(&self) -> usize {
        self as *const Page as usize
    }

    pub fn first_cell(&self) -> usize {
        self.base() + FIRST_CELL
    }

    pub fn capacity(&self) -> usize {
        (PAGE - FIRST_CELL) / self.cell_size as usize
    }

    pub fn end(&self) -> usize {
        self.first_cell() + self.capacity() * self.cell_size as usize
    }

    /// The start of the cell that `address` is in.
    #[inline]
    pub fn cell_at(&self, address: usize) -> Option<usize> {
        let offset = address.checked_sub(self.first_cell())? as u32;
        let cell = address - offset.checked_rem(self.cell_size)? as usize;
        (cell + self.cell_size as usize <= self.base() + PAGE).then_some(cell)
    }

    #[inline(always)]
    fn bit(cell: usize) -> (usize, u64) {
        let granule = cell % PAGE / GRANULE;
        (granule / 64, 1 << (granule % 64))
    }

    #[inline(always)]
    pub fn is_marked(&self, cell: usize) -> bool {
        let (word, bit) = Page::bit(cell);
        self.marks[word] & bit != 0
    }

    /// Whether the cell was unmarked until now.
    #[inline(always)]
    pub fn mark(&mut self, cell: usize) -> bool {
        let (word, bit) = Page::bit(cell);
        let fresh = self.marks[word] & bit == 0;
        self.marks[word] |= bit;
        fresh
    }

    pub fn clear_marks(&mut self) {
        self.marks.fill(0);
    }

    pub fn count_marks(&self) -> usize {
        self.marks.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The first run of unmarked cells at or after the cell `from`.
    pub fn free_run(&self, from: usize) -> Option<(usize, usize)> {
        let end = self.end();
        let start = (from..end).step_by(self.cell_size as usize).find(|&cell| !self.is_marked(cell))?;
        let (mut word, bit) = Page::bit(start);
        let mut later = self.marks[word] & !(bit - 1);
        while later == 0 {
            word += 1;
            let Some(&next) = self.marks.get(word) else { return Some((start, end)) };
            later = next;
        }
        Some((start, self.base() + (word * 64 + later.trailing_zeros() as usize) * GRANULE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_gets_the_smallest_class_that_holds_it() {
        for size in 1..=MAX_CELL {
            let class = size_class(size);
            assert!(class_size(class) >= size && class_size(class - 1) < size, "size {size}");
        }
    }
}
