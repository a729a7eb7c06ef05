//! Where the bytes of an IO::Buffer are.

use std::io;
use std::os::fd::BorrowedFd;
use std::ptr::{self, NonNull};

use rustix::mm::{self, MapFlags, ProtFlags};

use super::Flags;

/// Memory that a buffer owns.
pub enum Owned {
    Heap(Vec<u8>),
    Mapped(NonNull<[u8]>),
}

impl Owned {
    pub fn on_heap(size: usize) -> io::Result<Owned> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| rustix::io::Errno::NOMEM)?;
        bytes.resize(size, 0);
        Ok(Owned::Heap(bytes))
    }

    /// Maps part of a file, or zeroes.
    pub fn map(file: Option<(BorrowedFd, u64)>, size: usize, flags: Flags) -> io::Result<Owned> {
        let access = if flags.contains(Flags::READONLY) { ProtFlags::READ } else { ProtFlags::READ | ProtFlags::WRITE };
        let flags = if flags.contains(Flags::SHARED) { MapFlags::SHARED } else { MapFlags::PRIVATE };
        // SAFETY: a fresh mapping, wherever the system likes.
        let start = match file {
            Some((fd, offset)) => unsafe { mm::mmap(ptr::null_mut(), size, access, flags, fd, offset) },
            None => unsafe { mm::mmap_anonymous(ptr::null_mut(), size, access, flags) },
        }?;
        Ok(Owned::Mapped(NonNull::slice_from_raw_parts(NonNull::new(start.cast()).expect("not at zero"), size)))
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        match self {
            Owned::Heap(bytes) => bytes,
            // SAFETY: the mapping lasts as long as `self`.
            Owned::Mapped(bytes) => unsafe { bytes.as_mut() },
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Owned::Mapped(bytes) = self {
            // SAFETY: it came from `map`, and a slice of a buffer finds its bytes anew at each use.
            _ = unsafe { mm::munmap(bytes.as_ptr().cast(), bytes.len()) };
        }
    }
}
