//! An open folder, with the positions and the descriptor that `std::fs::ReadDir` hides.

use std::ffi::{CStr, OsStr};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;

use crate::error::check;

/// The handle is open for as long as this lives.
pub struct Folder(NonNull<libc::DIR>);

impl Folder {
    fn own(handle: *mut libc::DIR) -> io::Result<Folder> {
        NonNull::new(handle).map(Folder).ok_or_else(io::Error::last_os_error)
    }

    pub fn open(name: &CStr) -> io::Result<Folder> {
        // SAFETY: it only reads the name.
        Folder::own(unsafe { libc::opendir(name.as_ptr()) })
    }

    pub fn adopt(fd: RawFd) -> io::Result<Folder> {
        // SAFETY: any number will do.
        Folder::own(unsafe { libc::fdopendir(fd) })
    }

    pub fn next_name(&mut self) -> Option<&OsStr> {
        // SAFETY: the handle is open. An entry's name ends in a zero, and is good until the next read.
        unsafe {
            let entry = NonNull::new(libc::readdir(self.0.as_ptr()))?;
            Some(OsStr::from_bytes(CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()).to_bytes()))
        }
    }

    pub fn descriptor(&self) -> RawFd {
        // SAFETY: the handle is open.
        unsafe { libc::dirfd(self.0.as_ptr()) }
    }

    pub fn position(&self) -> i64 {
        // SAFETY: the handle is open.
        unsafe { libc::telldir(self.0.as_ptr()) }
    }

    pub fn seek(&mut self, position: i64) {
        // SAFETY: the handle is open.
        unsafe { libc::seekdir(self.0.as_ptr(), position) }
    }

    pub fn rewind(&mut self) {
        // SAFETY: the handle is open.
        unsafe { libc::rewinddir(self.0.as_ptr()) }
    }

    pub fn close(self) -> io::Result<()> {
        // SAFETY: the handle is open, and is forgotten here.
        check(unsafe { libc::closedir(ManuallyDrop::new(self).0.as_ptr()) }).map(drop)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = Folder(self.0).close();
    }
}
