//! A stream's buffer, in the layout that the socket extension reads and advances.

use std::mem::{ManuallyDrop, take};
use std::ops::Deref;
use std::ptr::NonNull;

/// Bytes that are taken from the front and added at the back: the parts of a `Vec`, and a position in it.
#[repr(C, packed(4))]
pub struct Buffer {
    storage: NonNull<u8>,
    start: u32,
    len: u32,
    capacity: u32,
}

impl Buffer {
    /// Extensions count in `int`. Whoever adds a length that a program chose checks it against this.
    pub const MAX_LEN: usize = i32::MAX as usize;

    fn of(storage: Vec<u8>, start: u32) -> Buffer {
        let mut storage = ManuallyDrop::new(storage);
        let capacity = storage.capacity().try_into().expect("callers keep to MAX_LEN");
        Buffer {
            storage: NonNull::from(storage.as_mut_slice()).cast(),
            start,
            len: storage.len() as u32 - start,
            capacity,
        }
    }

    /// Opens the storage, which still has the bytes that were consumed.
    #[inline]
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let old = ManuallyDrop::new(take(self));
        // SAFETY: the parts are no longer this buffer's, nor dropped with `old`.
        let mut storage = unsafe { old.parts() };
        let result = change(&mut storage);
        *self = Buffer::of(storage, old.start);
        result
    }

    /// # Safety
    /// The buffer is not used or dropped afterwards.
    #[inline]
    unsafe fn parts(&self) -> Vec<u8> {
        unsafe { Vec::from_raw_parts(self.storage.as_ptr(), (self.start + self.len) as usize, self.capacity as usize) }
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.edit(|storage| storage.extend_from_slice(bytes));
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        assert!(count <= self.len as usize);
        (self.start, self.len) = (self.start + count as u32, self.len - count as u32);
        if self.is_empty() {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        (self.start, self.len) = (0, 0);
    }

    pub fn prepend(&mut self, bytes: &[u8]) {
        let end = self.start as usize;
        let start = end.saturating_sub(bytes.len());
        self.rewind(start);
        self.edit(|storage| drop(storage.splice(start..end, bytes.iter().copied())));
    }

    /// Moves the bytes to the front of the storage.
    pub fn compact(&mut self) {
        let consumed = self.start as usize;
        self.rewind(0);
        self.edit(|storage| drop(storage.drain(..consumed)));
    }

    fn rewind(&mut self, start: usize) {
        (self.start, self.len) = (start as u32, self.start + self.len - start as u32);
    }
}

impl Default for Buffer {
    #[inline]
    fn default() -> Buffer {
        Buffer::of(Vec::new(), 0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the end of it.
        drop(unsafe { self.parts() });
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: those bytes of the storage are written.
        unsafe { std::slice::from_raw_parts(self.storage.as_ptr().add(self.start as usize), self.len as usize) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prepends_within_and_beyond_what_was_consumed() {
        let mut buffer = Buffer::default();
        buffer.extend(b"abcdef");
        buffer.consume(3);
        buffer.prepend(b"x");
        assert_eq!(&*buffer, b"xdef");
        buffer.prepend(b"12345");
        buffer.consume(1);
        buffer.compact();
        assert_eq!(&*buffer, b"2345xdef");
    }
}
