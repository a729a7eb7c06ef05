//! Array storage. Short arrays keep their elements inline; longer ones have a buffer, which copies and long
//! slices share until one of them is written to.
//!
//! Nothing here checks whether an array is frozen: methods call [`Vm::check_frozen`] first.

use super::{Header, Type, handle};
use crate::heap::{Content, cell_size};
use crate::shape::ShapeId;
use crate::{Builtin, Marker, Module, Result, Value, Vm};
use core::cell::Cell;
use core::mem::offset_of;
use core::ops::Range;
use core::ptr::NonNull;

#[repr(C)]
pub struct Layout {
    header: Header,
    len: Cell<usize>,
    capacity: Cell<u32>,
    /// Free slots before the first element, left by `shift` or for `unshift`.
    front: Cell<u32>,
    elements: Cell<*mut Value>,
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(Array::LEN == 16 && Array::ELEMENTS == 32);

handle! {
    /// A Ruby Array, or an instance of a subclass.
    Array(Layout), Header::TYPE_MASK, Type::Array as u32
}

const SLOT: usize = size_of::<Value>();
/// Fewer elements than this are quicker to copy than to share.
const MIN_SHARED: usize = 128;
/// A part this long is shared however long the whole is, so that slicing takes bounded time.
const ALWAYS_SHARED: usize = 2048;

impl Array {
    pub const LEN: usize = offset_of!(Layout, len);
    pub const CAPACITY: usize = offset_of!(Layout, capacity);
    pub const ELEMENTS: usize = offset_of!(Layout, elements);
    pub const INLINE: usize = size_of::<Layout>();
    pub const MAX_INLINE: usize = 27;
    /// Another array may be reading its buffer.
    pub const SHARED: u32 = 1 << 12;
    /// The capacity of `[]`, which is usually about to be filled.
    pub const EMPTY_CAPACITY: usize = 3;
    pub const MAX_LEN: usize = (u32::MAX >> 1) as usize;

    pub fn new(vm: &mut Vm) -> Array {
        Array::with_capacity(vm, Array::EMPTY_CAPACITY)
    }

    /// For a capacity that is bounded by data already in memory. Otherwise use [`reserve`](Array::reserve).
    #[inline]
    pub fn with_capacity(vm: &mut Vm, capacity: usize) -> Array {
        let header = Header::new(Type::Array as u32, ShapeId::ARRAY, vm.essential(Builtin::Array).into());
        Array::allocate(vm, header, capacity)
    }

    pub fn with_class(vm: &mut Vm, class: Module) -> Array {
        let header = vm.header_for(Some(class), Type::Array as u32);
        Array::allocate(vm, header, Array::EMPTY_CAPACITY)
    }

    #[inline(always)]
    fn allocate(vm: &mut Vm, header: Header, capacity: usize) -> Array {
        let size = cell_size(Array::INLINE + if capacity <= Array::MAX_INLINE { capacity * SLOT } else { 0 });
        let cell = vm.allocate_cell::<Layout>(size);
        let room = ((size - Array::INLINE) / SLOT) as u32;
        // SAFETY: the cell is fresh, and its slots follow the layout.
        unsafe {
            let elements = Cell::new(cell.add(1).cast().as_ptr());
            cell.write(Layout { header, len: 0.into(), capacity: room.into(), front: 0.into(), elements });
        }
        let array = Array(cell);
        if capacity > Array::MAX_INLINE {
            let buffer = vm.allocate_buffer(Content::Values, capacity * SLOT);
            array.move_to(vm, buffer, 0);
        }
        array
    }

    /// `[a, b]` or `[]`.
    #[inline]
    pub fn literal(vm: &mut Vm, values: &[Value]) -> Array {
        if values.is_empty() { Array::new(vm) } else { Array::from_slice(vm, values) }
    }

    #[inline]
    pub fn from_slice(vm: &mut Vm, values: &[Value]) -> Array {
        let array = Array::with_capacity(vm, values.len());
        // SAFETY: a new array with room for them.
        unsafe {
            match *values {
                [a] => array.pointer().write(a),
                [a, b] => array.pointer().cast::<[Value; 2]>().write([a, b]),
                [a, b, c] => array.pointer().cast::<[Value; 3]>().write([a, b, c]),
                _ => array.pointer().copy_from_nonoverlapping(values.as_ptr(), values.len()),
            }
        }
        array.raw().len.set(values.len());
        vm.heap.touch(array.into());
        array
    }

    /// An array of up to `capacity` of `values`, which neither allocate nor run Ruby code.
    #[inline]
    pub fn collect(vm: &mut Vm, capacity: usize, values: impl Iterator<Item = Value>) -> Array {
        let (array, mut len) = (Array::with_capacity(vm, capacity), 0);
        for value in values.take(capacity) {
            // SAFETY: a new array with room for that many.
            unsafe { array.pointer().add(len).write(value) };
            len += 1;
        }
        array.raw().len.set(len);
        vm.heap.touch(array.into());
        array
    }

    /// A new array of the elements in `range`.
    #[inline]
    pub fn part(self, vm: &mut Vm, range: Range<usize>) -> Array {
        let values = &self.as_slice()[range];
        // Sharing a small part would make the next write copy far more than it saved.
        if values.len() < (self.len() / 2).clamp(MIN_SHARED, ALWAYS_SHARED) {
            return Array::from_slice(vm, values);
        }
        let part = Array::with_capacity(vm, 0);
        part.share(vm, self, values);
        part
    }

    /// Takes on the elements of `other`.
    pub fn replace(self, vm: &mut Vm, other: Array) {
        if self != other && other.len() >= MIN_SHARED.max(self.capacity()) {
            self.share(vm, other, other.as_slice());
        } else if self != other {
            self.truncate(0);
            self.extend(vm, other.as_slice());
        }
    }

    /// Points at `values`, which are in the buffer of `source`.
    fn share(self, vm: &mut Vm, source: Array, values: &[Value]) {
        let raw = self.raw();
        [self, source].iter().for_each(|array| array.raw().header.set(Array::SHARED, true));
        raw.elements.set(values.as_ptr().cast_mut());
        raw.len.set(values.len());
        raw.capacity.set(values.len() as u32);
        raw.front.set(0);
        vm.heap.touch(self.into());
    }

    #[inline(always)]
    fn is_shared(self) -> bool {
        self.raw().header.has(Array::SHARED)
    }

    /// Gives it a buffer of its own, if it shares one.
    #[inline(always)]
    pub fn unshare(self, vm: &mut Vm) {
        if self.is_shared() {
            self.copy_buffer(vm);
        }
    }

    #[cold]
    fn copy_buffer(self, vm: &mut Vm) {
        let buffer = vm.allocate_buffer(Content::Values, (self.len() + 8) * SLOT);
        self.move_to(vm, buffer, 0);
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.raw().len.get()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        self.raw().capacity.get() as usize
    }

    #[inline(always)]
    fn pointer(self) -> *mut Value {
        self.raw().elements.get()
    }

    /// The elements. The slice survives allocation, but is stale once the array changes, so do not
    /// keep it across a call into Ruby.
    #[inline(always)]
    pub fn as_slice<'a>(self) -> &'a [Value] {
        // SAFETY: a pointer on a stack keeps the storage alive.
        unsafe { core::slice::from_raw_parts(self.pointer(), self.len()) }
    }

    /// The elements, for rearranging or overwriting with no allocation in between.
    pub fn as_mut_slice<'a>(self, vm: &mut Vm) -> &'a mut [Value] {
        self.unshare(vm);
        vm.heap.touch(self.into());
        // SAFETY: as for `as_slice`.
        unsafe { core::slice::from_raw_parts_mut(self.pointer(), self.len()) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<Value> {
        self.as_slice().get(index).copied()
    }

    /// `self[index]`: from the end when negative, and nil when out of range.
    #[inline(always)]
    pub fn at(self, index: i64) -> Value {
        let index = if index < 0 { index + self.len() as i64 } else { index };
        usize::try_from(index).ok().and_then(|index| self.get(index)).unwrap_or(Value::NIL)
    }

    /// The elements, reading the length anew at each step, so Ruby code may run in between.
    pub fn iter(self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| self.get(index))
    }

    /// Overwrites an element that exists.
    #[inline(always)]
    pub fn set(self, vm: &mut Vm, index: usize, value: Value) {
        assert!(index < self.len());
        self.unshare(vm);
        // SAFETY: just checked.
        unsafe { self.pointer().add(index).write(value) };
        vm.heap.slot_barrier(self.into(), &self.as_slice()[index], self.len());
    }

    /// Sets an element, padding with nil when it is past the end.
    pub fn store(self, vm: &mut Vm, index: usize, value: Value) -> Result<()> {
        if index >= self.len() {
            self.resize(vm, index.saturating_add(1), Value::NIL)?;
        }
        self.set(vm, index, value);
        Ok(())
    }

    #[inline(always)]
    pub fn push(self, vm: &mut Vm, value: impl Into<Value>) {
        let len = self.len();
        if len == self.capacity() || self.is_shared() {
            self.grow(vm, 1);
        }
        self.raw().len.set(len + 1);
        self.set(vm, len, value.into());
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.len() == self.capacity()
    }

    /// As `push`, for an array whose length the program decides.
    #[inline(always)]
    pub fn try_push(self, vm: &mut Vm, value: impl Into<Value>) -> Result<()> {
        if self.is_full() {
            self.reserve(vm, 1)?;
        }
        self.push(vm, value);
        Ok(())
    }

    /// As `extend`, for an array whose length the program decides.
    #[inline]
    pub fn try_extend(self, vm: &mut Vm, values: &[Value]) -> Result<()> {
        self.reserve(vm, values.len()).map(|()| self.extend(vm, values))
    }

    /// `values` may be this array's own.
    pub fn extend(self, vm: &mut Vm, values: &[Value]) {
        let len = self.len();
        if self.capacity() - len < values.len() || self.is_shared() {
            self.grow(vm, values.len());
        }
        // SAFETY: there is room now.
        unsafe { self.pointer().add(len).copy_from(values.as_ptr(), values.len()) };
        self.raw().len.set(len + values.len());
        self.barrier(vm, len..self.len());
    }

    fn barrier(self, vm: &mut Vm, written: Range<usize>) {
        if written.len() > self.len() / 4 {
            return vm.heap.touch(self.into());
        }
        self.as_slice()[written].iter().for_each(|slot| vm.heap.slot_barrier(self.into(), slot, self.len()));
    }

    #[inline]
    pub fn pop(self) -> Option<Value> {
        let last = self.as_slice().last().copied()?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    #[inline]
    pub fn truncate(self, len: usize) {
        self.raw().len.set(len.min(self.len()));
    }

    #[inline]
    pub fn shift(self) -> Option<Value> {
        let first = self.get(0)?;
        self.drop_front(1);
        Some(first)
    }

    /// Removes up to `count` leading elements in constant time.
    #[inline]
    pub fn drop_front(self, count: usize) {
        self.slide(count.min(self.len()) as isize);
        if self.is_empty() {
            self.slide(-(self.raw().front.get() as isize));
            self.truncate(0);
        }
    }

    /// Moves the start of the array over its storage, leaving the end where it is.
    #[inline]
    fn slide(self, by: isize) {
        let raw = self.raw();
        raw.elements.set(self.pointer().wrapping_offset(by));
        raw.len.set(self.len().wrapping_add_signed(-by));
        raw.capacity.set(raw.capacity.get().wrapping_add_signed(-by as i32));
        raw.front.set(raw.front.get().wrapping_add_signed(by as i32));
    }

    /// Prepends in amortised constant time for each value. `values` must not be this array's own.
    pub fn unshift(self, vm: &mut Vm, values: &[Value]) {
        if (self.raw().front.get() as usize) < values.len() || self.is_shared() {
            let front = values.len() + self.len() / 2 + 2;
            let buffer = vm.allocate_buffer(Content::Values, (front + self.len() + self.len() / 4 + 1) * SLOT);
            self.move_to(vm, buffer, front);
        }
        self.slide(-(values.len() as isize));
        // SAFETY: the array now starts with that many unused slots.
        unsafe { self.pointer().copy_from(values.as_ptr(), values.len()) };
        self.barrier(vm, 0..values.len());
    }

    /// Replaces `range`, which lies within the array, by `values`, which must not be its own.
    pub fn splice(self, vm: &mut Vm, range: Range<usize>, values: &[Value]) {
        self.unshare(vm);
        let tail = self.len() - range.end;
        let end = range.start + values.len();
        if end + tail > self.capacity() {
            self.grow(vm, end - range.end);
        }
        // SAFETY: both copies end within the capacity.
        unsafe {
            if end != range.end {
                self.pointer().add(end).copy_from(self.pointer().add(range.end), tail);
            }
            self.pointer().add(range.start).copy_from(values.as_ptr(), values.len());
        }
        self.raw().len.set(end + tail);
        self.barrier(vm, range.start..if end == range.end { end } else { end + tail });
    }

    pub fn resize(self, vm: &mut Vm, len: usize, filler: Value) -> Result<()> {
        let old = self.len();
        self.reserve(vm, len.saturating_sub(old))?;
        self.raw().len.set(len);
        // SAFETY: reserved above.
        (old..len).for_each(|index| unsafe { self.pointer().add(index).write(filler) });
        vm.heap.barrier(self.into(), filler);
        Ok(())
    }

    /// Makes room for `more` elements, or raises if that is too many.
    pub fn reserve(self, vm: &mut Vm, more: usize) -> Result<()> {
        if more <= self.capacity() - self.len() && !self.is_shared() {
            return Ok(());
        }
        if more > (i64::MAX as u64 / SLOT as u64) as usize - self.len() {
            return Err(vm.error(Builtin::ArgumentError, "array size too big"));
        }
        let size = if more > Array::MAX_LEN - self.len() { usize::MAX } else { self.grown_size(more) };
        let buffer = vm.try_allocate_buffer(Content::Values, size)?;
        self.move_to(vm, buffer, 0);
        Ok(())
    }

    fn grown_size(self, more: usize) -> usize {
        let len = self.len();
        let doubled = if len < 1 << 16 { len * 2 } else { len + len / 2 };
        (len + more).max(doubled).max(8).saturating_mul(SLOT)
    }

    #[inline(never)]
    pub fn grow(self, vm: &mut Vm, more: usize) {
        let buffer = vm.allocate_buffer(Content::Values, self.grown_size(more));
        self.move_to(vm, buffer, 0);
    }

    fn move_to(self, vm: &mut Vm, (buffer, size): (NonNull<u8>, usize), front: usize) {
        let elements = buffer.cast::<Value>().as_ptr().wrapping_add(front);
        // SAFETY: callers size the fresh buffer for `front` slots and the elements.
        unsafe { elements.copy_from_nonoverlapping(self.pointer(), self.len()) };
        let raw = self.raw();
        raw.elements.set(elements);
        raw.front.set(front as u32);
        raw.header.set(Array::SHARED, false);
        raw.capacity.set(u32::try_from(size / SLOT - front).unwrap_or(u32::MAX));
        vm.heap.touch(self.into());
    }

    #[inline(always)]
    pub(crate) fn trace(self, marker: &mut Marker) {
        let start = self.pointer().wrapping_sub(self.raw().front.get() as usize);
        if start != self.0.as_ptr().wrapping_add(1).cast() {
            marker.mark_buffer(self.into(), start as usize);
        }
        marker.mark_all(self.as_slice());
    }
}
