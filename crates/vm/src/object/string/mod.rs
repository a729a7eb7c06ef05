//! String storage: flat bytes and a zero after them, with an encoding and a cached code range.
//!
//! A capacity of zero means the bytes may be shared, so the first write copies them. Nothing here
//! checks whether a string is frozen: methods call [`Vm::check_frozen`] first.

mod join;
mod short;
mod text;

pub use short::same_bytes;

use super::{Header, Type, handle};
use crate::heap::{Content, cell_size};
use crate::shape::ShapeId;
use crate::{Builtin, Marker, Module, Result, Vm};
use alloc::{borrow::Cow, string::String};
use balas_encoding::{CodeRange, Encoding};
use core::cell::Cell;
use core::mem::offset_of;
use core::ops::Range;
use core::ptr::NonNull;
use short::copy_bytes;

#[repr(C)]
pub struct Layout {
    header: Header,
    len: Cell<usize>,
    bytes: Cell<*mut u8>,
    capacity: Cell<usize>,
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(Str::LEN == 16 && Str::BYTES == 24);

handle! {
    /// A Ruby String, or an instance of a subclass.
    Str(Layout), Header::TYPE_MASK, Type::String as u32
}

/// Tells extensions to follow the byte pointer.
const POINTER: u32 = 1 << 13;
const RANGE_SHIFT: u32 = 20;
const RANGE_MASK: u32 = 3 << RANGE_SHIFT;
const ENCODING_SHIFT: u32 = 22;
const ENCODING_MASK: u32 = 0x7f << ENCODING_SHIFT;
const INLINE: usize = size_of::<Layout>();
const EMPTY_CAPACITY: usize = 23;
const MAX_INLINE: usize = 256 - INLINE - 1;

impl Str {
    pub const LEN: usize = offset_of!(Layout, len);
    pub const BYTES: usize = offset_of!(Layout, bytes);
    /// Set on a literal from a file with no `frozen_string_literal` comment.
    pub const CHILLED: u32 = 1 << 14;
    /// Set beside [`CHILLED`](Str::CHILLED) on what `Symbol#to_s` returns.
    pub const FROM_SYMBOL: u32 = 1 << 15;
    /// Cleared by every change, so that a cache of character positions knows it still holds.
    pub const BOOKMARKED: u32 = 1 << 16;
    /// Beside [`CHILLED`](Str::CHILLED): something else is using the bytes, so a change raises.
    pub const LOCKED: u32 = 1 << 19;

    #[inline]
    pub fn new(vm: &mut Vm, bytes: &[u8], encoding: Encoding) -> Str {
        let string = Str::with_capacity(vm, bytes.len(), encoding);
        string.write_at(0, bytes);
        string
    }

    /// A String that shares `bytes` until it is changed.
    ///
    /// # Safety
    /// A zero follows them.
    pub unsafe fn borrowing(vm: &mut Vm, bytes: &'static [u8], encoding: Encoding) -> Str {
        let string = Str::with_capacity(vm, 0, encoding);
        string.raw().capacity.set(0);
        string.raw().bytes.set(bytes.as_ptr().cast_mut());
        string.raw().len.set(bytes.len());
        string
    }

    pub fn utf8(vm: &mut Vm, text: &str) -> Str {
        Str::new(vm, text.as_bytes(), Encoding::UTF_8)
    }

    /// A US-ASCII string, such as a formatted number.
    pub fn ascii(vm: &mut Vm, text: &str) -> Str {
        Str::new(vm, text.as_bytes(), Encoding::US_ASCII)
    }

    /// For a capacity that is bounded by data already in memory. Otherwise use [`reserve`](Str::reserve).
    #[inline]
    pub fn with_capacity(vm: &mut Vm, capacity: usize, encoding: Encoding) -> Str {
        let flags = Type::String as u32 | POINTER | (encoding.index() as u32) << ENCODING_SHIFT;
        let header = Header::new(flags, ShapeId::STRING, vm.essential(Builtin::String).into());
        Str::allocate(vm, header, capacity)
    }

    pub fn with_class(vm: &mut Vm, class: Module) -> Str {
        let header = vm.header_for(Some(class), Type::String as u32 | POINTER);
        Str::allocate(vm, header, 0)
    }

    #[inline(always)]
    fn allocate(vm: &mut Vm, header: Header, capacity: usize) -> Str {
        let size = cell_size(INLINE + 1 + if capacity <= MAX_INLINE { capacity } else { 0 });
        let cell = vm.allocate_cell::<Layout>(size);
        // SAFETY: the cell is fresh, and has at least one byte after the layout.
        unsafe {
            let bytes = cell.add(1).cast::<u8>().as_ptr();
            bytes.write(0);
            cell.write(Layout { header, len: 0.into(), bytes: bytes.into(), capacity: (size - INLINE - 1).into() });
        }
        let string = Str(cell);
        if capacity > MAX_INLINE {
            let buffer = vm.allocate_buffer(Content::Bytes, capacity + 1);
            string.move_to(vm, buffer);
        }
        string
    }

    /// A mutable String with the same bytes and encoding.
    #[inline]
    pub fn copy(self, vm: &mut Vm) -> Str {
        let copy = self.substring(vm, 0..self.len());
        copy.raw().header.replace(RANGE_MASK, self.raw().header.flags() & RANGE_MASK);
        copy
    }

    /// The String that evaluating this literal makes.
    #[inline]
    pub fn copy_literal(self, vm: &mut Vm, chilled: bool) -> Str {
        // An empty literal is usually about to be filled.
        let copy =
            if self.is_empty() { Str::with_capacity(vm, EMPTY_CAPACITY, self.encoding()) } else { self.copy(vm) };
        copy.raw().header.set(Str::CHILLED, chilled);
        copy
    }

    /// A String of the bytes in `range`. A long suffix shares this string's buffer.
    #[inline]
    pub fn substring(self, vm: &mut Vm, range: Range<usize>) -> Str {
        let bytes = &self.bytes()[range.clone()];
        let part = if bytes.len() > MAX_INLINE && range.end == self.len() {
            let part = Str::with_capacity(vm, 0, self.encoding());
            part.share(self, range.start);
            part.set_code_range(self.code_range_without(0..range.start));
            part
        } else {
            Str::new(vm, bytes, self.encoding())
        };
        if self.known_code_range() == CodeRange::Ascii {
            part.set_code_range(CodeRange::Ascii);
        }
        part
    }

    /// What will be known once the bytes in `cut` have gone. A loop that eats a long string must not scan all the
    /// rest at each bite.
    #[inline]
    pub fn code_range_without(self, cut: Range<usize>) -> CodeRange {
        match self.known_code_range() {
            CodeRange::Ascii => CodeRange::Ascii,
            CodeRange::Valid if cut.len() < self.len() / 2 && self.len() > MAX_INLINE => self.valid_range_without(cut),
            _ => CodeRange::Unknown,
        }
    }

    #[inline(never)]
    fn valid_range_without(self, cut: Range<usize>) -> CodeRange {
        /// A longer cut is not looked into, so that this takes little time.
        const MAX_CUT: usize = 4096;
        let (bytes, encoding) = (self.bytes(), self.encoding());
        let splits_char = |at| bytes.get(at).is_some_and(|byte: &u8| byte & 0xc0 == 0x80);
        let is_whole = encoding == Encoding::BINARY
            || encoding == Encoding::UTF_8 && !splits_char(cut.start) && !splits_char(cut.end);
        if !is_whole || cut.len() > MAX_CUT {
            CodeRange::Unknown
        } else if !bytes[cut.clone()].is_ascii() && bytes[..cut.start].is_ascii() && bytes[cut.end..].is_ascii() {
            CodeRange::Ascii
        } else {
            CodeRange::Valid
        }
    }

    fn share(self, source: Str, from: usize) {
        source.raw().capacity.set(0);
        self.raw().capacity.set(0);
        self.raw().bytes.set(source.pointer().wrapping_add(from));
        self.raw().len.set(source.len() - from);
    }

    /// Takes on the bytes and encoding of `other`.
    pub fn replace(self, vm: &mut Vm, other: Str) {
        if self == other {
            return;
        }
        if other.len() > MAX_INLINE {
            self.share(other, 0);
            vm.heap.touch(self.into());
        } else {
            self.raw().len.set(0);
            self.extend(vm, other.bytes());
        }
        self.raw().header.set(Str::BOOKMARKED, false);
        let mask = RANGE_MASK | ENCODING_MASK;
        self.raw().header.replace(mask, other.raw().header.flags() & mask);
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.raw().len.get()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// How many bytes fit without copying.
    #[inline(always)]
    pub fn capacity(self) -> usize {
        self.raw().capacity.get()
    }

    #[inline(always)]
    fn pointer(self) -> *mut u8 {
        self.raw().bytes.get()
    }

    /// The bytes. The slice survives allocation, but is stale once the string changes, so do not
    /// keep it across a call into Ruby.
    #[inline(always)]
    pub fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: a pointer on a stack keeps the storage alive.
        unsafe { core::slice::from_raw_parts(self.pointer(), self.len()) }
    }

    /// The text, if it is well-formed and in UTF-8.
    pub fn as_utf8<'a>(self) -> Option<&'a str> {
        // SAFETY: the code range says that it is well-formed.
        (self.encoding() == Encoding::UTF_8 && !self.is_broken())
            .then(|| unsafe { str::from_utf8_unchecked(self.bytes()) })
    }

    /// The bytes as text for a message.
    pub fn lossy<'a>(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// The bytes, unshared and with the code range forgotten.
    pub fn bytes_mut<'a>(self, vm: &mut Vm) -> &'a mut [u8] {
        self.make_room(vm, 0);
        self.set_code_range(CodeRange::Unknown);
        // SAFETY: as for `bytes`.
        unsafe { core::slice::from_raw_parts_mut(self.pointer(), self.len()) }
    }

    #[inline(always)]
    pub fn encoding(self) -> Encoding {
        Encoding::from_index(((self.raw().header.flags() & ENCODING_MASK) >> ENCODING_SHIFT) as u8)
    }

    pub fn set_encoding(self, encoding: Encoding) {
        let still_ascii = self.known_code_range() == CodeRange::Ascii && encoding.is_ascii_compatible();
        let mask = if still_ascii { ENCODING_MASK } else { ENCODING_MASK | RANGE_MASK | Str::BOOKMARKED };
        self.raw().header.replace(mask, (encoding.index() as u32) << ENCODING_SHIFT);
    }

    /// The code range if it is cached, without scanning.
    #[inline(always)]
    pub fn known_code_range(self) -> CodeRange {
        match self.raw().header.flags() >> RANGE_SHIFT & 3 {
            0 => CodeRange::Unknown,
            1 => CodeRange::Ascii,
            2 => CodeRange::Valid,
            _ => CodeRange::Broken,
        }
    }

    #[inline(always)]
    pub fn code_range(self) -> CodeRange {
        if self.known_code_range() == CodeRange::Unknown {
            self.set_code_range(self.encoding().scan(self.bytes()));
        }
        self.known_code_range()
    }

    #[inline(always)]
    pub fn set_code_range(self, range: CodeRange) {
        self.raw().header.replace(RANGE_MASK | Str::BOOKMARKED, (range as u32) << RANGE_SHIFT);
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.code_range() == CodeRange::Ascii
    }

    /// `String#==`: the same bytes in comparable encodings.
    #[inline]
    pub fn equals(self, other: Str) -> bool {
        same_bytes(self.bytes(), other.bytes())
            && (self.encoding() == other.encoding() || self.is_empty() || self.is_ascii() && other.is_ascii())
    }

    /// Appends bytes, which may be this string's own, and forgets the code range.
    #[inline]
    pub fn extend(self, vm: &mut Vm, bytes: &[u8]) {
        self.make_room(vm, bytes.len());
        self.write_at(self.len(), bytes);
        self.set_code_range(CodeRange::Unknown);
    }

    /// Appends ASCII text to a string in an ASCII-compatible encoding.
    #[inline]
    pub fn extend_ascii(self, vm: &mut Vm, text: &[u8]) {
        let range = if self.is_empty() { CodeRange::Ascii } else { self.known_code_range() };
        self.extend(vm, text);
        if range != CodeRange::Broken {
            self.set_code_range(range);
        }
    }

    /// Ends the string with `bytes` at `at`. There must be room.
    #[inline(always)]
    fn write_at(self, at: usize, bytes: &[u8]) {
        // SAFETY: callers have made room, and the zero is beyond the capacity at worst.
        unsafe {
            copy_bytes(bytes, self.pointer().add(at));
            self.set_len(at + bytes.len());
        }
    }

    /// # Safety
    /// The string is unshared, and its first `len` bytes are within its capacity and written.
    #[inline(always)]
    pub unsafe fn set_len(self, len: usize) {
        self.raw().len.set(len);
        unsafe { self.pointer().add(len).write(0) }
    }

    /// Replaces `range`, which lies within the string, by `bytes`, which must not be its own.
    pub fn splice(self, vm: &mut Vm, range: Range<usize>, bytes: &[u8]) {
        let (tail, end) = (self.bytes()[range.end..].len(), range.start + bytes.len());
        self.make_room(vm, end.saturating_sub(range.end));
        // SAFETY: both copies end within the room just made.
        unsafe {
            self.pointer().add(end).copy_from(self.pointer().add(range.end), tail);
            self.pointer().add(range.start).copy_from(bytes.as_ptr(), bytes.len());
            self.set_len(end + tail);
        }
        self.set_code_range(CodeRange::Unknown);
    }

    pub fn truncate(self, vm: &mut Vm, len: usize) {
        let len = len.min(self.len());
        self.set_code_range(self.code_range_without(len..self.len()));
        self.raw().len.set(len);
        self.make_room(vm, 0);
        // SAFETY: no longer than it was.
        unsafe { self.set_len(len) };
    }

    /// Removes up to `count` leading bytes in constant time.
    pub fn drop_front(self, count: usize) {
        let (raw, count) = (self.raw(), count.min(self.len()));
        self.set_code_range(self.code_range_without(0..count));
        raw.bytes.set(self.pointer().wrapping_add(count));
        raw.len.set(self.len() - count);
        raw.capacity.set(self.capacity().saturating_sub(count));
    }

    /// Sets the length, padding with zero bytes.
    pub fn resize(self, vm: &mut Vm, len: usize) -> Result<()> {
        let more = len.saturating_sub(self.len());
        self.reserve(vm, more)?;
        // SAFETY: reserved above.
        unsafe {
            self.pointer().add(self.len()).write_bytes(0, more);
            self.set_len(len);
        }
        self.set_code_range(CodeRange::Unknown);
        Ok(())
    }

    /// Unshares the string and makes room for `more` bytes, or raises if that is too many.
    pub fn reserve(self, vm: &mut Vm, more: usize) -> Result<()> {
        if more >= isize::MAX as usize - self.len() {
            return Err(vm.error(Builtin::ArgumentError, "string size too big"));
        }
        if !self.has_room(more) {
            let buffer = vm.try_allocate_buffer(Content::Bytes, self.grown_size(more))?;
            self.move_to(vm, buffer);
        }
        Ok(())
    }

    #[inline(always)]
    fn has_room(self, more: usize) -> bool {
        self.len() + more <= self.capacity() && self.capacity() != 0
    }

    #[inline(always)]
    fn make_room(self, vm: &mut Vm, more: usize) {
        if !self.has_room(more) {
            let buffer = vm.allocate_buffer(Content::Bytes, self.grown_size(more));
            self.move_to(vm, buffer);
        }
    }

    fn grown_size(self, more: usize) -> usize {
        let doubled = if more == 0 { 0 } else { self.len() * 2 };
        (self.len() + more + 1).max(doubled).max(64)
    }

    #[inline(never)]
    fn move_to(self, vm: &mut Vm, (buffer, size): (NonNull<u8>, usize)) {
        let bytes = self.bytes();
        self.raw().bytes.set(buffer.as_ptr());
        self.raw().capacity.set(size - 1);
        self.write_at(0, bytes);
        vm.heap.touch(self.into());
    }

    #[inline(always)]
    pub(crate) fn trace(self, marker: &mut Marker) {
        marker.mark_buffer(self.into(), self.pointer() as usize);
    }
}
