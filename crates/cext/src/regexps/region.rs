//! The offsets of a match's groups, in C's own memory.

use std::ops::Range;

use crate::prelude::*;

const NO_MEMORY: c_int = -5;

/// `struct re_registers`.
#[repr(C)]
pub struct Region {
    capacity: c_int,
    count: c_int,
    starts: *mut isize,
    ends: *mut isize,
}

impl Region {
    const EMPTY: Region = Region { capacity: 0, count: 0, starts: std::ptr::null_mut(), ends: std::ptr::null_mut() };

    /// Makes it hold `count` groups, the new ones unset, and says whether there was memory.
    #[inline]
    unsafe fn resize(&mut self, count: c_int) -> bool {
        for offsets in [&mut self.starts, &mut self.ends] {
            if count > self.capacity {
                let old = if self.capacity == 0 { std::ptr::null_mut() } else { offsets.cast() };
                let grown = unsafe { libc::realloc(old, count as usize * size_of::<isize>()) };
                if grown.is_null() {
                    return false;
                }
                *offsets = grown.cast();
            }
            (self.count..count).for_each(|group| unsafe { *offsets.offset(group as isize) = -1 });
        }
        (self.capacity, self.count) = (self.capacity.max(count), count);
        true
    }

    pub unsafe fn has_matched(&self, group: usize) -> bool {
        unsafe { slice(self.starts, self.count) }.get(group).is_some_and(|&start| start >= 0)
    }

    #[inline]
    unsafe fn set(&mut self, group: usize, span: Range<isize>) {
        unsafe { (*self.starts.add(group), *self.ends.add(group)) = (span.start, span.end) }
    }

    #[inline]
    pub unsafe fn fill(&mut self, spans: impl ExactSizeIterator<Item = Range<isize>>) -> bool {
        unsafe {
            self.resize(spans.len() as c_int)
                .then(|| spans.enumerate().for_each(|(at, span)| self.set(at, span)))
                .is_some()
        }
    }
}

pure! {
    fn onig_region_new() -> *mut Region {
        libc::calloc(1, size_of::<Region>()).cast()
    }

    fn onig_region_init(region: *mut Region) {
        region.write(Region::EMPTY)
    }

    fn onig_region_clear(region: &mut Region) {
        (0..region.count as usize).for_each(|group| region.set(group, -1..-1))
    }

    fn onig_region_resize(region: &mut Region, count: c_int) -> c_int {
        if region.resize(count) { 0 } else { NO_MEMORY }
    }

    fn onig_region_set(region: &mut Region, group: c_int, start: c_int, end: c_int) -> c_int {
        let fits = group >= 0 && region.resize(region.count.max(group + 1));
        fits.then(|| region.set(group as usize, start as isize..end as isize)).map_or(NO_MEMORY, |()| 0)
    }

    fn rb_reg_region_copy(to: *mut Region, from: *const Region) -> c_int {
        let (starts, ends) = (slice((*from).starts, (*from).count), slice((*from).ends, (*from).count));
        let spans = starts.iter().zip(ends).map(|(&start, &end)| start..end);
        if std::ptr::eq(to, from) || (*to).fill(spans) { 0 } else { NO_MEMORY }
    }

    fn onig_region_free(region: *mut Region, itself: Truth) {
        let Some(old) = region.as_mut().map(|region| std::mem::replace(region, Region::EMPTY)) else { return };
        [old.starts, old.ends].into_iter().filter(|_| old.capacity > 0).for_each(|offsets| libc::free(offsets.cast()));
        itself.holds().then(|| libc::free(region.cast()));
    }
}

aliases! {
    onig_region_copy = rb_reg_region_copy;
}
