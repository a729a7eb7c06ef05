//! What signals do, and timers that send them. A handler may call anything here.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::{io, mem, ptr};

use crate::error::check;

// SAFETY: they take only numbers.
unsafe extern "C" {
    pub safe fn alarm(seconds: u32) -> u32;
    pub safe fn kill(pid: i32, signal: i32) -> i32;
    pub safe fn pause() -> i32;
    pub safe fn raise(signal: i32) -> i32;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Action(libc::sighandler_t);

impl Action {
    pub const SYSTEM: Action = Action(libc::SIG_DFL);
    pub const IGNORE: Action = Action(libc::SIG_IGN);

    /// The handler must be async-signal-safe.
    pub fn call(handler: extern "C" fn(i32)) -> Action {
        Action(handler as usize)
    }

    /// Makes this what `signal` does, with `SA_*` flags, and returns what it did before.
    pub fn install(self, signal: i32, flags: i32) -> io::Result<Action> {
        // SAFETY: zeroes are a valid action, and the flags say which signature the handler has.
        unsafe {
            let (mut new, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
            (new.sa_sigaction, new.sa_flags) = (self.0, flags);
            check(libc::sigaction(signal, &new, &mut old)).map(|_| Action(old.sa_sigaction))
        }
    }
}

/// The state of the thread that a signal interrupted. Only the kernel makes one, for the length of a handler.
#[repr(transparent)]
pub struct Context(*const libc::ucontext_t);

pub struct Registers {
    pub instruction: usize,
    pub stack: usize,
}

impl Context {
    pub fn registers(self) -> Registers {
        // SAFETY: see `Context`.
        let all = unsafe { &(*self.0).uc_mcontext };
        let (instruction, stack) = cfg_select! {
            target_arch = "x86_64" => (all.gregs[libc::REG_RIP as usize], all.gregs[libc::REG_RSP as usize]),
            target_arch = "aarch64" => (all.pc, all.sp),
        };
        Registers { instruction: instruction as usize, stack: stack as usize }
    }
}

/// Installs a handler that is told what was interrupted, and runs on the thread's signal stack if it has one.
pub fn intercept(signal: i32, handler: extern "C" fn(i32, &libc::siginfo_t, Context), flags: i32) -> io::Result<()> {
    Action(handler as usize).install(signal, libc::SA_SIGINFO | libc::SA_ONSTACK | flags).map(drop)
}

pub enum Receiver {
    Process,
    CallingThread,
}

/// Sends a signal over and over. It survives neither `fork` nor `exec`. The C library takes the handle of this kind
/// of timer for a plain number, so a call on one that does not exist only fails.
#[derive(Default)]
pub struct Timer(AtomicPtr<c_void>);

impl Timer {
    pub fn create(&self, clock: libc::clockid_t, signal: i32, receiver: Receiver) -> io::Result<()> {
        // SAFETY: zeroes are a valid event.
        let (mut event, mut handle): (libc::sigevent, _) = (unsafe { mem::zeroed() }, ptr::null_mut());
        event.sigev_signo = signal;
        (event.sigev_notify, event.sigev_notify_thread_id) = match receiver {
            Receiver::Process => (libc::SIGEV_SIGNAL, 0),
            Receiver::CallingThread => (libc::SIGEV_THREAD_ID, rustix::thread::gettid().as_raw_pid()),
        };
        // SAFETY: both are ours to write.
        check(unsafe { libc::timer_create(clock, &mut event, &mut handle) })?;
        self.0.store(handle, SeqCst);
        Ok(())
    }

    /// Both times are under a second.
    pub fn start(&self, first_nanos: i64, period_nanos: i64) -> io::Result<()> {
        let time = |tv_nsec| libc::timespec { tv_sec: 0, tv_nsec };
        let schedule = libc::itimerspec { it_value: time(first_nanos), it_interval: time(period_nanos) };
        // SAFETY: see `Timer`.
        check(unsafe { libc::timer_settime(self.0.load(SeqCst), 0, &schedule, ptr::null_mut()) }).map(drop)
    }

    pub fn stop(&self) {
        _ = self.start(0, 0);
    }

    /// How many periods ended while the last signal was on its way.
    pub fn missed(&self) -> u64 {
        // SAFETY: see `Timer`.
        unsafe { libc::timer_getoverrun(self.0.load(SeqCst)) }.max(0) as u64
    }

    pub fn delete(&self) {
        // SAFETY: see `Timer`.
        unsafe { libc::timer_delete(self.0.load(SeqCst)) };
    }
}
