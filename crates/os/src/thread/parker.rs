//! Blocking one native thread, asleep or in a system call, so that anyone can wake it.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use rustix::thread::futex;

use crate::sys::signal::{Action, Receiver, Timer};

/// Breaks into system calls. Ruby reserves it.
pub const WAKE_SIGNAL: i32 = libc::SIGVTALRM;

const IDLE: u32 = 0;
/// A wake-up that the owner has yet to notice.
const WOKEN: u32 = 1;
const ASLEEP: u32 = 2;
const CALLING: u32 = 3;
/// A waker is starting the timer.
const ARMING: u32 = 4;
/// In a call that has its own way to be [unblocked](super::unblock).
const FOREIGN: u32 = 5;

#[derive(Default)]
pub struct Parker {
    state: AtomicU32,
    /// Signals the owner over and over, since one signal could land just before the call begins.
    timer: Timer,
    /// Only the owner touches it.
    has_timer: Cell<bool>,
}

// SAFETY: other threads only call `wake`, which uses the atomic fields.
unsafe impl Sync for Parker {}

impl Parker {
    /// Ends the owner's wait, or else its next one. A signal handler may call this.
    pub fn wake(&self) {
        let next = |state| match state {
            ARMING => None,
            CALLING => Some(ARMING),
            _ => Some(WOKEN),
        };
        match self.state.try_update(SeqCst, SeqCst, next) {
            Ok(ASLEEP) => _ = futex::wake(&self.state, futex::Flags::PRIVATE, 1),
            Ok(FOREIGN) => super::unblock::ring(),
            Ok(CALLING) => {
                _ = self.timer.start(1, 1_000_000);
                self.state.store(WOKEN, SeqCst);
            }
            _ => {}
        }
    }

    /// Wakes the owner and waits until it has left any system call.
    pub fn evict(&self) {
        let calling = self.state.load(SeqCst) == CALLING;
        self.wake();
        while calling && self.state.load(SeqCst) != IDLE {
            thread::yield_now();
        }
    }

    /// Sleeps until woken, until `timeout`, or for no reason.
    pub fn park(&self, timeout: Option<Duration>) {
        if self.state.compare_exchange(IDLE, ASLEEP, SeqCst, SeqCst).is_ok() {
            let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
            _ = futex::wait(&self.state, futex::Flags::PRIVATE, ASLEEP, timeout.as_ref());
        }
        self.state.store(IDLE, SeqCst);
    }

    /// Makes a system call that a wake-up ends with `EINTR`.
    pub fn call<T>(&self, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        if !self.has_timer.get() {
            self.create_timer()?;
        }
        if self.state.compare_exchange(IDLE, CALLING, SeqCst, SeqCst).is_err() {
            self.state.store(IDLE, SeqCst);
            return Err(rustix::io::Errno::INTR.into());
        }
        let result = call();
        if self.state.compare_exchange(CALLING, IDLE, SeqCst, SeqCst).is_err() {
            while self.state.load(SeqCst) == ARMING {
                thread::yield_now();
            }
            self.timer.stop();
            self.state.store(IDLE, SeqCst);
        }
        result
    }

    /// Makes a call that a wake-up ends by ringing the bell.
    pub(super) fn call_foreign<T>(&self, call: impl FnOnce() -> T) -> io::Result<T> {
        let result = self.state.compare_exchange(IDLE, FOREIGN, SeqCst, SeqCst).map(|_| call());
        self.state.store(IDLE, SeqCst);
        result.map_err(|_| rustix::io::Errno::INTR.into())
    }

    /// Runs `body`, which may block in its own ways, in the middle of a call. A wake-up that came before still counts.
    pub(super) fn suspend<T>(&self, body: impl FnOnce() -> T) -> T {
        let settled = || self.state.try_update(SeqCst, SeqCst, |state| (state != ARMING).then_some(IDLE)).ok();
        let state = std::iter::repeat_with(settled).flatten().next().unwrap_or(IDLE);
        let result = body();
        _ = self.state.compare_exchange(IDLE, state, SeqCst, SeqCst);
        result
    }

    pub(super) fn is_woken(&self) -> bool {
        self.state.load(SeqCst) == WOKEN
    }

    /// Timers do not survive `fork`.
    pub fn forget_timer(&self) {
        self.has_timer.set(false);
    }

    /// Gives the timer back as the owner ends.
    pub fn retire(&self) {
        if self.has_timer.take() {
            self.timer.delete();
        }
    }

    #[cold]
    fn create_timer(&self) -> io::Result<()> {
        extern "C" fn interrupt(_: i32) {}
        Action::call(interrupt).install(WAKE_SIGNAL, 0)?;
        self.timer.create(libc::CLOCK_MONOTONIC, WAKE_SIGNAL, Receiver::CallingThread)?;
        self.has_timer.set(true);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waking_interrupts_a_system_call() {
        let (parker, (reader, _writer)) = (Parker::default(), io::pipe().unwrap());
        thread::scope(|scope| {
            let blocked = scope.spawn(|| parker.call(|| Ok(rustix::io::read(&reader, &mut [0; 1])?)));
            while parker.state.load(SeqCst) != CALLING {
                thread::yield_now();
            }
            parker.wake();
            assert_eq!(blocked.join().unwrap().unwrap_err().kind(), io::ErrorKind::Interrupted);
        });
    }
}
