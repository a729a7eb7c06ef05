//! Where cells and large buffers come from, and which of them are allocated.

use super::page::{CLASSES, Content, PAGE, Page, cell_size, size_class};
use crate::object::Header;
use crate::{Platform, Set, Value};
use alloc::{alloc::Layout, collections::BTreeMap, vec::Vec};
use core::ptr::NonNull;

/// Pages come from the platform this many bytes at a time, aligned to that size.
const CHUNK: usize = if cfg!(target_pointer_width = "64") { 2 << 20 } else { PAGE };
const CHUNK_LAYOUT: Layout = match Layout::from_size_align(CHUNK, CHUNK) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};

/// A new VM has a few objects of many sizes, and a page for each size would be most of its memory. So this
/// many of its first objects are given cells of these sizes.
const EARLY_OBJECTS: u8 = if cfg!(target_pointer_width = "64") { 48 } else { 0 };
const EARLY_SIZES: [usize; 2] = [80, 512];

/// The free cells that one size class is bumping through. Compiled code knows this layout.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Run {
    cursor: usize,
    limit: usize,
}

pub struct Large {
    pub size: usize,
    pub content: Content,
    pub marked: bool,
}

/// An allocated cell or large buffer.
#[derive(Clone, Copy)]
pub struct Hit {
    pub start: usize,
    pub size: usize,
    pub content: Content,
}

pub struct Space {
    runs: [[Run; CLASSES]; 3],
    /// Pages with free cells that allocation has not entered yet.
    open: [[Vec<NonNull<Page>>; CLASSES]; 3],
    entered: Vec<NonNull<Page>>,
    free: Vec<NonNull<Page>>,
    /// Free pages whose memory the platform has taken back, or has never had to supply.
    untouched: Vec<NonNull<Page>>,
    chunks: Set<usize>,
    large: BTreeMap<usize, Large>,
    young_large: Vec<usize>,
    /// Bounds on every address above, to dismiss most stack words quickly.
    bounds: (usize, usize),
    pub young_bytes: usize,
    pub old_bytes: usize,
    pub old_objects: u64,
    /// The object cells in every run so far, less those that collections took back unused.
    issued_objects: u64,
    early_objects_left: u8,
    large_bytes: usize,
    /// Whether to give back a dead buffer's memory, which the allocator might keep.
    pub is_frugal: bool,
    /// No large buffer is bigger.
    pub biggest: usize,
    /// What objects say they hold outside the heap.
    pub outside_bytes: usize,
    platform: &'static dyn Platform,
}

impl Space {
    pub fn new(platform: &'static dyn Platform) -> Space {
        Space {
            runs: [[Run::default(); _]; _],
            open: [const { [const { Vec::new() }; _] }; _],
            entered: Vec::new(),
            free: Vec::new(),
            untouched: Vec::new(),
            chunks: Set::default(),
            large: BTreeMap::new(),
            young_large: Vec::new(),
            bounds: (usize::MAX, 0),
            young_bytes: 0,
            old_bytes: 0,
            old_objects: 0,
            issued_objects: 0,
            early_objects_left: EARLY_OBJECTS,
            large_bytes: 0,
            is_frugal: false,
            biggest: 0,
            outside_bytes: 0,
            platform,
        }
    }

    /// The memory that is in use, or free but not given back.
    pub fn footprint(&self) -> usize {
        (self.chunks.len() * CHUNK - self.untouched.len() * PAGE + self.large_bytes).saturating_add(self.outside_bytes)
    }

    pub fn cursor_address(&self, size: usize) -> *const usize {
        &self.runs[Content::Objects as usize][size_class(size)].cursor
    }

    #[inline(always)]
    pub fn bump(&mut self, content: Content, size: usize) -> Option<NonNull<u8>> {
        let run = &mut self.runs[content as usize][size_class(size)];
        let cell = run.cursor;
        if cell == run.limit {
            return None;
        }
        run.cursor = cell + cell_size(size);
        // SAFETY: a run that is not empty lies in a page.
        Some(unsafe { NonNull::new_unchecked(cell as *mut u8) })
    }

    /// The bigger size that an object should take instead, if it is one of the [first](EARLY_OBJECTS).
    pub fn early_size(&mut self, size: usize) -> Option<usize> {
        let left = self.early_objects_left.checked_sub(1)?;
        let shared = EARLY_SIZES.into_iter().find(|&shared| size <= shared).filter(|&it| it != cell_size(size))?;
        self.early_objects_left = left;
        Some(shared)
    }

    /// Finds the next run, of one cell if `single`, and takes a cell from it.
    pub fn refill(&mut self, content: Content, size: usize, single: bool) -> NonNull<u8> {
        let (class, size) = (size_class(size), cell_size(size));
        let spent = self.runs[content as usize][class].limit;
        // SAFETY: a limit that is not zero ends a run in a page.
        let mut found = (spent != 0).then(|| unsafe { Page::containing(spent - 1) }.free_run(spent)).flatten();
        let (start, end) = loop {
            if let Some(run) = found {
                break run;
            }
            let mut page = self.open[content as usize][class].pop().unwrap_or_else(|| self.fresh_page(content, size));
            self.entered.push(page);
            // SAFETY: open and fresh pages are formatted.
            let page = unsafe { page.as_mut() };
            page.entered = true;
            found = page.free_run(page.first_cell());
        };
        let limit = if single { start + size } else { end };
        self.young_bytes = self.young_bytes.saturating_add(limit - start);
        if content == Content::Objects {
            self.issued_objects += ((limit - start) / size) as u64;
        }
        self.runs[content as usize][class] = Run { cursor: start + size, limit };
        NonNull::new(start as *mut u8).expect("a page is not at zero")
    }

    /// How many more objects fit in the current runs.
    pub fn spare_objects(&self) -> u64 {
        let open = self.runs[Content::Objects as usize].iter().filter(|run| run.cursor != run.limit);
        // SAFETY: a run that is not empty lies in a page.
        open.map(|run| ((run.limit - run.cursor) / unsafe { Page::containing(run.cursor) }.cell_size as usize) as u64)
            .sum()
    }

    pub fn allocated_objects(&self) -> u64 {
        self.issued_objects - self.spare_objects()
    }

    pub fn page_count(&self) -> usize {
        self.chunks.len() * (CHUNK / PAGE) - self.untouched.len()
    }

    fn fresh_page(&mut self, content: Content, cell_size: usize) -> NonNull<Page> {
        let page = self.free.pop().or_else(|| self.untouched.pop()).unwrap_or_else(|| self.grow());
        // SAFETY: nothing lives in a free page.
        unsafe { Page::format(page, content, cell_size) };
        page
    }

    fn grow(&mut self) -> NonNull<Page> {
        let chunk = self.platform.map_heap(CHUNK_LAYOUT, self.chunks.len() * CHUNK);
        let chunk = chunk.unwrap_or_else(|| alloc::alloc::handle_alloc_error(CHUNK_LAYOUT));
        self.chunks.insert(chunk.addr().get());
        self.widen(chunk.addr().get(), CHUNK);
        // SAFETY: each offset is inside the chunk.
        self.untouched.extend((1..CHUNK / PAGE).rev().map(|page| unsafe { chunk.add(page * PAGE).cast::<Page>() }));
        chunk.cast()
    }

    fn widen(&mut self, start: usize, size: usize) {
        self.bounds = (self.bounds.0.min(start), self.bounds.1.max(start + size));
    }

    pub fn allocate_large(&mut self, content: Content, size: usize) -> Option<NonNull<u8>> {
        // SAFETY: a large buffer is not empty.
        let buffer = NonNull::new(unsafe { alloc::alloc::alloc(Layout::from_size_align(size, 8).ok()?) })?;
        let start = buffer.addr().get();
        self.large.insert(start, Large { size, content, marked: false });
        self.young_large.push(start);
        (self.large_bytes, self.biggest) = (self.large_bytes + size, self.biggest.max(size));
        self.young_bytes = self.young_bytes.saturating_add(size);
        self.widen(start, size);
        Some(buffer)
    }

    #[inline]
    pub fn page_at<'a>(&self, address: usize) -> Option<&'a mut Page> {
        // SAFETY: chunks are made of pages, and one not in use reads as zero.
        self.chunks.contains(&(address & !(CHUNK - 1))).then(|| unsafe { Page::containing(address) })
    }

    /// What `address` points into, if that is allocated. Valid until marks change.
    #[inline]
    pub fn find(&self, address: usize) -> Option<Hit> {
        if !(self.bounds.0..self.bounds.1).contains(&address) {
            return None;
        }
        let Some(page) = self.page_at(address) else {
            let (&start, large) = self.large.range(..=address).next_back()?;
            return (address < start + large.size).then_some(Hit { start, size: large.size, content: large.content });
        };
        let (start, size) = (page.cell_at(address)?, page.cell_size as usize);
        let run = self.runs[page.content as usize][size_class(size)];
        let still_ahead = start >= run.cursor && run.limit.wrapping_sub(1) / PAGE == start / PAGE;
        (page.is_marked(start) || page.entered && !still_ahead).then_some(Hit { start, size, content: page.content })
    }

    /// The object at `address`, if that is where an allocated one starts.
    #[inline]
    pub fn object_at(&self, address: u64) -> Option<Value> {
        let hit = self.find(address.try_into().ok()?)?;
        let is_object = hit.content == Content::Objects && hit.start as u64 == address;
        is_object.then(|| Value::from_pointer(hit.start as *mut Header))
    }

    /// Marks the buffer that `address` points into, if it is in the heap at all.
    #[inline]
    pub fn mark_buffer(&mut self, address: usize) {
        if let Some(page) = self.page_at(address) {
            page.cell_at(address).map(|cell| page.mark(cell));
        } else if let Some((&start, large)) = self.large.range_mut(..=address).next_back()
            && address < start + large.size
            && !core::mem::replace(&mut large.marked, true)
        {
            self.old_bytes += large.size;
        }
    }

    pub fn pages<'a>(&self) -> impl Iterator<Item = &'a mut Page> {
        let pages = self.chunks.iter().flat_map(|&chunk| (chunk..chunk + CHUNK).step_by(PAGE));
        // SAFETY: chunks are made of pages, and one not in use reads as zero.
        pages.map(|page| unsafe { Page::containing(page) }).filter(|page| page.cell_size != 0)
    }

    pub fn marked_objects(&self) -> impl Iterator<Item = Value> {
        let cells = self.pages().filter(|page| page.content == Content::Objects).flat_map(|page| {
            (page.first_cell()..page.end()).step_by(page.cell_size as usize).filter(|&cell| page.is_marked(cell))
        });
        cells.map(|cell| Value::from_pointer(cell as *mut Header))
    }

    pub fn count_marks(&self) -> usize {
        self.pages().map(|page| page.count_marks()).sum::<usize>() + self.large.values().filter(|it| it.marked).count()
    }

    /// Forgets every mark, and arranges for `reclaim` to look at everything.
    pub fn clear_marks(&mut self) {
        self.entered = self.pages().map(NonNull::from).collect();
        for page in self.pages() {
            page.clear_marks();
            page.live = 0;
        }
        self.open.iter_mut().flatten().for_each(Vec::clear);
        self.large.values_mut().for_each(|large| large.marked = false);
        self.young_large = self.large.keys().copied().collect();
        (self.old_bytes, self.old_objects, self.outside_bytes, self.biggest) = (0, 0, 0, 0);
    }

    /// Makes unmarked memory available again.
    pub fn reclaim(&mut self) {
        self.issued_objects = self.allocated_objects();
        self.runs = [[Run::default(); _]; _];
        self.young_bytes = 0;
        for mut pointer in self.entered.drain(..).rev() {
            // SAFETY: entered pages are formatted.
            let page = unsafe { pointer.as_mut() };
            let (live, size) = (page.count_marks(), page.cell_size as usize);
            self.old_bytes += (live - page.live as usize) * size;
            if page.content == Content::Objects {
                self.old_objects += (live - page.live as usize) as u64;
            }
            (page.live, page.entered) = (live as u16, false);
            if live == 0 {
                page.cell_size = 0;
                self.free.push(pointer);
            } else if live * 8 < page.capacity() * 7 {
                // A fuller page has only short runs, which cost more to find than they give.
                self.open[page.content as usize][size_class(size)].push(pointer);
            }
        }
        for start in core::mem::take(&mut self.young_large) {
            match self.large[&start] {
                Large { marked: true, size, .. } => self.biggest = self.biggest.max(size),
                _ => self.free_large(start),
            }
        }
    }

    fn free_large(&mut self, start: usize) {
        if let Some(Large { size, .. }) = self.large.remove(&start) {
            self.large_bytes -= size;
            if self.is_frugal && size >= 8 * PAGE {
                let whole = start.next_multiple_of(PAGE)..(start + size) / PAGE * PAGE;
                // SAFETY: those pages are inside the buffer, which is dead.
                unsafe { self.platform.discard_heap(NonNull::new_unchecked(whole.start as *mut u8), whole.len()) };
            }
            // SAFETY: `allocate_large` made it with this layout, and nothing points into it.
            unsafe { alloc::alloc::dealloc(start as *mut u8, Layout::from_size_align_unchecked(size, 8)) }
        }
    }

    /// Gives the platform the memory of the free pages beyond `keep` bytes.
    pub fn trim(&mut self, keep: usize) {
        let excess = self.free.len().saturating_sub(keep / PAGE);
        for page in self.free.drain(..excess) {
            // SAFETY of both: nothing lives in a free page.
            if CHUNK == PAGE {
                self.chunks.remove(&page.addr().get());
                unsafe { self.platform.unmap_heap(page.cast(), CHUNK_LAYOUT) };
            } else {
                unsafe { self.platform.discard_heap(page.cast(), PAGE) };
                self.untouched.push(page);
            }
        }
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        while let Some((&start, _)) = self.large.first_key_value() {
            self.free_large(start);
        }
        for chunk in self.chunks.iter().filter_map(|&chunk| NonNull::new(chunk as *mut u8)) {
            // SAFETY: `grow` mapped it with this layout, and the VM is gone.
            unsafe { self.platform.unmap_heap(chunk, CHUNK_LAYOUT) }
        }
    }
}
