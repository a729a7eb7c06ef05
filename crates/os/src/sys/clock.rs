//! Reading any clock by its number, and the processor time that has been used.

use std::io;
use std::mem::MaybeUninit;

use crate::error::check;

type Query = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> i32;

#[inline]
fn ask(query: Query, clock: libc::clockid_t) -> io::Result<i64> {
    let mut time = MaybeUninit::uninit();
    // SAFETY: success fills `time`.
    let time = unsafe { check(query(clock, time.as_mut_ptr())).map(|_| time.assume_init()) }?;
    Ok(time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

/// In nanoseconds.
#[inline]
pub fn time(clock: libc::clockid_t) -> io::Result<i64> {
    ask(libc::clock_gettime, clock)
}

/// In nanoseconds.
#[inline]
pub fn resolution(clock: libc::clockid_t) -> io::Result<i64> {
    ask(libc::clock_getres, clock)
}

/// The user and system time, in seconds, of `RUSAGE_SELF` or `RUSAGE_CHILDREN`.
pub fn used_by(who: i32) -> [f64; 2] {
    let mut usage = MaybeUninit::zeroed();
    // SAFETY: zeroes are valid, and the call can only overwrite them.
    let usage = unsafe {
        libc::getrusage(who, usage.as_mut_ptr());
        usage.assume_init()
    };
    [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
}
