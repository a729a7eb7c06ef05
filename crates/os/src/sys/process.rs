//! This process and its children: ids, priorities, limits and endings.

use std::io;
use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::error::check;

// SAFETY: they take only numbers.
unsafe extern "C" {
    pub safe fn _exit(status: i32) -> !;
    pub safe fn setpriority(kind: i32, id: i32, priority: i32) -> i32;
}

/// Has the child of every later `fork` call `handler`, which must be as careful as a signal's.
pub fn in_every_child(handler: extern "C" fn()) {
    // SAFETY: it only keeps the pointer.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// The process's id, without a system call, since loggers and connection pools ask all the time.
pub fn id() -> u32 {
    /// Zero until asked for.
    static KNOWN: AtomicU32 = AtomicU32::new(0);
    static FORGETS: Once = Once::new();
    extern "C" fn forget() {
        KNOWN.store(0, Relaxed);
    }
    if KNOWN.load(Relaxed) == 0 {
        FORGETS.call_once(|| in_every_child(forget));
        KNOWN.store(std::process::id(), Relaxed);
    }
    KNOWN.load(Relaxed)
}

/// A child and its status bits, or `None` if none has changed and the flags say not to wait.
pub fn wait(pid: i32, flags: i32) -> io::Result<Option<(i32, i32)>> {
    let mut status = 0;
    // SAFETY: `status` is writable.
    let child = check(unsafe { libc::waitpid(pid, &mut status, flags) })?;
    Ok((child != 0).then_some((child, status)))
}

pub fn priority(kind: i32, id: i32) -> io::Result<i64> {
    // SAFETY: this call takes only numbers. Unlike its wrapper, it never returns -1 as an answer.
    Ok(20 - check(unsafe { libc::syscall(libc::SYS_getpriority, kind, id) })?)
}

/// The soft limit and the hard one.
pub fn limits(resource: i32) -> io::Result<(u64, u64)> {
    let mut limit = MaybeUninit::uninit();
    // SAFETY: success fills `limit`.
    let limit = unsafe { check(libc::getrlimit(resource as _, limit.as_mut_ptr())).map(|_| limit.assume_init()) }?;
    Ok((limit.rlim_cur, limit.rlim_max))
}

pub fn set_limits(resource: i32, soft: u64, hard: u64) -> io::Result<()> {
    // SAFETY: it only reads the limits.
    check(unsafe { libc::setrlimit(resource as _, &libc::rlimit { rlim_cur: soft, rlim_max: hard }) }).map(drop)
}
