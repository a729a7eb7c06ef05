//! Waiting for streams and descriptors to become ready.

use std::time::Duration;

use balas_os::io::{self as os, Io, Stream};
use balas_os::thread::interrupts::{self, Moment};
use balas_os::thread::wait::{self, Deadline};
use libc::{POLLIN, POLLOUT, POLLPRI, pollfd, timeval};

use super::descriptors::FdSet;
use crate::prelude::*;
use crate::threads::unlocked;
use crate::time::seconds;

fn deadline(timeout: Option<&timeval>) -> Deadline {
    Deadline::after_seconds(timeout.map(seconds))
}

/// Runs `body`, which closing `fd` interrupts.
fn blocked_on<T>(vm: &mut Vm, fd: c_int, body: impl FnOnce(&mut Vm) -> T) -> T {
    let thread = balas_os::thread::current(vm);
    thread.edit(vm).descriptor = Some(fd);
    let result = body(vm);
    thread.edit(vm).descriptor = None;
    result
}

/// Says whether it worked, leaving the reason in `errno` if not. An error or a hang-up counts as ready.
fn poll(vm: &mut Vm, fds: &mut [pollfd], deadline: Deadline) -> Result<bool> {
    let milliseconds = |time: Duration| time.as_micros().div_ceil(1000).min(c_int::MAX as u128) as c_int;
    let polled = wait::blocking(vm, || {
        let timeout = deadline.remaining().map_or(-1, milliseconds);
        // SAFETY: there are that many.
        balas_os::error::check(unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as _, timeout) })
    })?;
    let mut error = polled.err().and_then(|error| error.raw_os_error());
    for fd in fds {
        error = error.or((fd.revents & libc::POLLNVAL != 0).then_some(libc::EBADF));
        fd.revents |= if fd.revents & (libc::POLLERR | libc::POLLHUP) == 0 { 0 } else { POLLIN | POLLOUT };
        fd.revents &= fd.events;
    }
    Ok(error.map(set_errno).is_none())
}

/// The events that came, or -1.
fn wait_for(vm: &mut Vm, fd: c_int, events: i16, timeout: Option<&timeval>) -> Result<c_int> {
    if balas_os::scheduler::current(vm).is_some() {
        let seconds = timeout.map(seconds).into_value(vm)?;
        let values = [Value::small(fd.into()), Value::small(events.into()), seconds];
        return core_method!("Runtime::Extension.scheduled_wait").ask(vm, &values);
    }
    let mut fds = [pollfd { fd, events, revents: 0 }];
    let worked = blocked_on(vm, fd, |vm| poll(vm, &mut fds, deadline(timeout)))?;
    Ok(if worked { fds[0].revents.into() } else { -1 })
}

/// Deals with the error of a call on `fd`, and says whether to try it again.
fn recover(vm: &mut Vm, fd: c_int, event: i16) -> Result<Truth> {
    match errno() {
        _ if fd < 0 => Err(vm.error(Builtin::IOError, "closed stream")),
        libc::EINTR => interrupts::serve(vm, Moment::Blocked).map(|()| true.into()),
        libc::EAGAIN => wait_for(vm, fd, event, None).map(|_| true.into()),
        _ => Ok(false.into()),
    }
}

/// The events that came, false if none did in time, or nil for an error that waiting does not cure.
fn maybe_wait(vm: &mut Vm, error: c_int, io: Value, events: Value, timeout: Value) -> Result<Value> {
    vm.convert::<Io>(io).and_then(|io| os::check_open(vm, io))?;
    let outcome = match error {
        libc::EINTR => interrupts::serve(vm, Moment::Blocked).map(|()| events),
        libc::EAGAIN => core_method!("Runtime::Extension.rb_io_wait").call(vm, &[io, events, timeout.defined().into()]),
        _ => Ok(Value::NIL),
    };
    set_errno(error);
    outcome
}

fn maybe_wait_until(
    vm: &mut Vm,
    error: c_int,
    io: Value,
    (event, state): (i16, &str),
    timeout: Value,
) -> Result<c_int> {
    match maybe_wait(vm, error, io, Value::small(event.into()), timeout)? {
        Value::NIL => Ok(0),
        Value::FALSE => Err(vm.error("IO::TimeoutError", format!("Timed out waiting for IO to become {state}!"))),
        events => vm.convert(events),
    }
}

api! {
    fn rb_io_maybe_wait(vm, error: c_int, io: Value, events: Value, timeout: Value) -> Value {
        maybe_wait(vm, error, io, events, timeout)
    }

    fn rb_io_maybe_wait_readable(vm, error: c_int, io: Value, timeout: Value) -> c_int {
        maybe_wait_until(vm, error, io, (POLLIN, "readable"), timeout)
    }

    fn rb_io_maybe_wait_writable(vm, error: c_int, io: Value, timeout: Value) -> c_int {
        maybe_wait_until(vm, error, io, (POLLOUT, "writable"), timeout)
    }

    fn rb_io_wait_readable(vm, fd: c_int) -> Truth {
        recover(vm, fd, POLLIN)
    }

    fn rb_io_wait_writable(vm, fd: c_int) -> Truth {
        recover(vm, fd, POLLOUT)
    }

    fn rb_io_read_check(vm, stream: &Stream) {
        if stream.input.is_empty() { wait_for(vm, stream.fd, POLLIN, None).map(drop) } else { Ok(()) }
    }

    fn rb_thread_wait_fd(vm, fd: c_int) -> c_int {
        wait_for(vm, fd, POLLIN, None)
    }

    fn rb_thread_fd_writable(vm, fd: c_int) -> c_int {
        wait_for(vm, fd, POLLOUT, None)
    }

    fn rb_wait_for_single_fd(vm, fd: c_int, events: c_int, timeout: Option<&timeval>) -> c_int {
        wait_for(vm, fd, events as i16, timeout)
    }

    fn rb_thread_fd_select(
        vm, end: c_int, readers: Option<&mut FdSet>, writers: Option<&mut FdSet>, troubled: Option<&mut FdSet>,
        timeout: Option<&timeval>,
    ) -> c_int {
        let sets = [(readers, POLLIN), (writers, POLLOUT), (troubled, POLLPRI)];
        let mut sets: Vec<_> = sets.into_iter().filter_map(|(set, event)| Some((set?, event))).collect();
        let mut fds = Vec::new();
        for (set, events) in &mut sets {
            fds.extend((0..end).filter(|&fd| set.contains(fd)).map(|fd| pollfd { fd, events: *events, revents: 0 }));
        }
        if !poll(vm, &mut fds, deadline(timeout))? {
            return Ok(-1);
        }
        for (set, event) in sets {
            fds.iter().filter(|fd| fd.events == event).for_each(|fd| set.set(fd.fd, fd.revents != 0));
        }
        Ok(fds.iter().filter(|fd| fd.revents != 0).count() as c_int)
    }

    fn rb_thread_io_blocking_region(vm, function: unlocked::Function, data: Word, fd: c_int) -> Word {
        blocked_on(vm, fd, |vm| unlocked::system_call(vm, function, data))
    }

    fn rb_io_blocking_region(_, stream: &Stream, function: unlocked::Function, data: Word) -> Word {
        Ok(rb_thread_io_blocking_region(function, data, stream.fd))
    }
}

aliases! {
    rb_thread_wait_for_single_fd = rb_wait_for_single_fd;
}

forward! {
    rb_io_wait(io, events, timeout);
}
