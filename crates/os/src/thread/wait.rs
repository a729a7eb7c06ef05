//! The ways for a thread to block. Each gives up the VM meanwhile, and can be interrupted.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use balas_vm::*;

use super::interrupts::{self, Moment};
use super::lock::VmLock;
use super::parker::Parker;
use super::unblock::{Unblock, Watch};
use super::{Status, Thread, Threads, current, thread_error};
use crate::scheduler;

/// When to stop waiting, if ever.
#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Deadline = Deadline(None);

    pub fn after(time: Duration) -> Deadline {
        Deadline(Instant::now().checked_add(time))
    }

    /// After `seconds`, of which a negative number is none.
    pub fn after_seconds(seconds: Option<f64>) -> Deadline {
        let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        time.map_or(Deadline::NEVER, Deadline::after)
    }

    pub fn remaining(self) -> Option<Duration> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()))
    }

    pub fn has_passed(self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }
}

/// A time interval from now, or nil for none.
impl FromValue for Deadline {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Deadline> {
        if value.is_nil() {
            return Ok(Deadline::NEVER);
        }
        let seconds: f64 = if value.is_integer() || value.as_float().is_some() {
            vm.convert(value)?
        } else if let Some(parts) = vm.try_call(value, "divmod", &[Value::small(1)])?.and_then(Value::cast::<Array>) {
            let scaled = vm.call(parts.at(1), Name::STAR, &[Value::small(1_000_000_000)])?;
            vm.convert::<i64>(parts.at(0))? as f64 + vm.convert::<i64>(scaled)? as f64 / 1e9
        } else {
            let message = format!("can't convert {} into time interval", vm.class_name_of(value));
            return Err(vm.error(Builtin::TypeError, message));
        };
        match seconds {
            ..0.0 => Err(vm.error(Builtin::ArgumentError, "time interval must not be negative")),
            ..9.2e18 => Ok(Deadline::after_seconds(Some(seconds))),
            _ if seconds.is_nan() => Err(vm.error(Builtin::FloatDomainError, "NaN out of Time range")),
            _ => Err(vm.error(Builtin::RangeError, format!("{seconds} out of Time range"))),
        }
    }
}

/// Runs `body` while other threads use the VM.
pub fn unlocked<T>(vm: &mut Vm, body: impl FnOnce() -> T) -> T {
    let Some(lock) = vm.state::<Threads>().lock.clone() else { return body() };
    let thread = current(vm);
    let result = vm.parked(|vm| {
        // Others change the VM through their own pointers, which the compiler must allow for.
        std::hint::black_box(&mut *vm);
        lock.release();
        let result = body();
        lock.acquire();
        std::hint::black_box(vm);
        result
    });
    vm.set_thread(thread.into());
    if !thread.pending.is_empty() || crate::signal::any_pending() {
        lock.interrupt();
    }
    result
}

/// What a thread needs in order to use the VM again before [`unlocked`] returns.
pub struct Ticket(Option<Arc<VmLock>>, Thread, Stack);

impl Ticket {
    /// Take it just before unlocking.
    pub fn new(vm: &mut Vm) -> Ticket {
        Ticket(vm.state::<Threads>().lock.clone(), current(vm), vm.stack())
    }

    /// # Safety
    /// The calling thread took the ticket from `vm`, and is now inside `unlocked`.
    pub unsafe fn redeem<T>(&self, vm: *mut Vm, body: impl FnOnce(&mut Vm) -> T) -> T {
        let &Ticket(ref lock, thread, stack) = self;
        let awake = |vm: &mut Vm| {
            vm.set_thread(thread.into());
            set_status(vm, thread, Status::Runnable);
            let result = thread.get().parker.suspend(|| body(vm));
            set_status(vm, thread, Status::Sleeping);
            result
        };
        let Some(lock) = lock else { return awake(unsafe { &mut *vm }) };
        lock.acquire();
        let result = unsafe { &mut *vm }.unparked(stack, awake);
        lock.release();
        result
    }
}

fn asleep<T>(vm: &mut Vm, call: impl FnOnce(&Parker) -> io::Result<T>) -> io::Result<T> {
    let thread = current(vm);
    if interrupts::is_due(vm, thread) {
        return Err(rustix::io::Errno::INTR.into());
    }
    set_status(vm, thread, Status::Sleeping);
    let parker = &*thread.get().parker;
    let result = unlocked(vm, || call(parker));
    set_status(vm, thread, Status::Runnable);
    result
}

/// Makes one system call that may block. If it fails with `EINTR`, serve interrupts and try again.
pub fn attempt<T>(vm: &mut Vm, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    asleep(vm, |parker| parker.call(call))
}

/// Runs foreign code that only `unblock` can cut short. It fails with `EINTR` if it was not started.
pub fn attempt_foreign<T>(vm: &mut Vm, unblock: Option<Unblock>, call: impl FnOnce() -> T) -> io::Result<T> {
    let _watch = unblock.map(|unblock| Watch::new(&current(vm).get().parker, unblock)).transpose()?;
    asleep(vm, |parker| parker.call_foreign(call))
}

/// Makes a system call that may block, serving interrupts until it has an answer.
pub fn blocking<T, E: Into<io::Error>>(
    vm: &mut Vm,
    mut call: impl FnMut() -> std::result::Result<T, E>,
) -> Result<io::Result<T>> {
    loop {
        match attempt(vm, || call().map_err(Into::into)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => interrupts::serve(vm, Moment::Blocked)?,
            result => return Ok(result),
        }
    }
}

pub(super) fn set_status(vm: &mut Vm, thread: Thread, status: Status) {
    let old = std::mem::replace(&mut thread.edit(vm).status, status);
    if (old == Status::Stuck) != (status == Status::Stuck) {
        let threads = vm.state::<Threads>().edit(vm);
        threads.stuck = if status == Status::Stuck { threads.stuck + 1 } else { threads.stuck - 1 };
    }
}

/// Sleeps once. It may return early, so callers check what they wait for and come back.
pub(super) fn pause(vm: &mut Vm, deadline: Deadline, endless: Status) -> Result<()> {
    let thread = current(vm);
    if !interrupts::is_due(vm, thread) {
        let timeout = deadline.remaining();
        set_status(vm, thread, if timeout.is_some() { Status::Sleeping } else { endless });
        check_deadlock(vm)?;
        let parker = &*thread.get().parker;
        unlocked(vm, || parker.park(timeout));
        set_status(vm, thread, Status::Runnable);
    }
    interrupts::serve(vm, Moment::Blocked)
}

pub(super) fn check_deadlock(vm: &mut Vm) -> Result<()> {
    let threads = vm.state::<Threads>();
    if threads.stuck == threads.living.len() {
        let main = threads.living[0];
        if let Some(error) = vm.call(main.into(), "__deadlock", &[])?.non_nil() {
            interrupts::post(vm, main, error);
        }
    }
    Ok(())
}

/// Sleeps until [woken](wake), and says whether that was before the deadline.
pub(super) fn sleep(vm: &mut Vm, deadline: Deadline, endless: Status) -> Result<bool> {
    let thread = current(vm);
    thread.edit(vm).woken = false;
    loop {
        pause(vm, deadline, endless)?;
        if thread.woken || deadline.has_passed() {
            return Ok(thread.woken);
        }
    }
}

pub(super) fn wake(vm: &mut Vm, thread: Thread) {
    thread.edit(vm).woken = true;
    rouse(vm, thread);
}

/// Has a thread look at its interrupts, and go back to sleep if they let it.
pub(super) fn rouse(vm: &mut Vm, thread: Thread) {
    if matches!(thread.status, Status::Sleeping | Status::Stuck) {
        set_status(vm, thread, Status::Runnable);
        thread.parker.wake();
    }
}

/// Runs `sleep` and returns how many seconds it took, as Ruby reports them.
pub(super) fn timed<T>(sleep: impl FnOnce() -> Result<T>) -> Result<(T, u64)> {
    let start = Instant::now();
    Ok((sleep()?, start.elapsed().as_secs_f64().round() as u64))
}

#[method(Kernel, "sleep", module_function)]
fn kernel_sleep(vm: &mut Vm, duration: Option<Value>) -> Result<u64> {
    Ok(timed(|| sleep_for(vm, duration, Status::Sleeping))?.1)
}

/// Sleeps, or has the scheduler do so, and says whether it was woken.
pub(super) fn sleep_for(vm: &mut Vm, duration: Option<Value>, endless: Status) -> Result<bool> {
    if let Some(scheduler) = scheduler::current(vm) {
        return vm.call(scheduler, "kernel_sleep", duration.as_slice()).map(|_| true);
    }
    let deadline = vm.convert(duration.into())?;
    sleep(vm, deadline, endless)
}

#[method(Thread, "pass", singleton)]
pub fn pass(vm: &mut Vm) -> Result<()> {
    unlocked(vm, || ());
    interrupts::serve(vm, Moment::Running)
}

#[method(Thread, "stop", singleton)]
fn stop(vm: &mut Vm) -> Result<()> {
    if vm.state::<Threads>().living.len() == 1 {
        return Err(thread_error(vm, "stopping only thread\n\tnote: use sleep to stop forever"));
    }
    sleep(vm, Deadline::NEVER, Status::Stuck).map(drop)
}

#[method(Thread, "wakeup")]
fn wakeup(vm: &mut Vm, this: Thread) -> Result<Thread> {
    if this.status == Status::Dead {
        return Err(thread_error(vm, "killed thread"));
    }
    wake(vm, this);
    Ok(this)
}
