//! Calls on descriptors by number. A Ruby program may name any, and if that is not open the call says so.

use std::io;
use std::os::fd::{BorrowedFd, RawFd};

use crate::error::check;

// SAFETY: they take only numbers.
unsafe extern "C" {
    pub safe fn dup2(source: RawFd, target: RawFd) -> i32;
    pub safe fn dup3(source: RawFd, target: RawFd, flags: i32) -> i32;
    pub safe fn flock(fd: RawFd, operation: i32) -> i32;
    pub safe fn lseek(fd: RawFd, offset: libc::off_t, whence: i32) -> libc::off_t;
}

pub fn close(fd: RawFd) -> io::Result<()> {
    // SAFETY: it takes only a number.
    check(unsafe { libc::close(fd) }).map(drop)
}

/// Reads at most `limit` bytes onto the end of `bytes`, however much room that has.
#[inline]
pub fn read_onto(fd: BorrowedFd, bytes: &mut Vec<u8>, limit: usize) -> rustix::io::Result<usize> {
    bytes.reserve_exact(limit);
    let count = rustix::io::read(fd, &mut bytes.spare_capacity_mut()[..limit])?.0.len();
    // SAFETY: the system wrote that many bytes.
    unsafe { bytes.set_len(bytes.len() + count) };
    Ok(count)
}

/// Has `exec` close every descriptor but the standard ones.
pub fn close_others_on_exec() -> io::Result<()> {
    // SAFETY: this call takes only numbers.
    check(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) }).map(drop)
}
