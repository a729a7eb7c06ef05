//! Waiting for streams to become ready.

use std::os::fd::{AsFd, AsRawFd};

use balas_vm::*;
use rustix::event::{PollFd, PollFlags};

use super::stream::{Io, check_open};
use crate::error::OrRaise;
use crate::thread::wait::{self, Deadline};
use crate::{text, thread};

/// Says whether any became ready before the deadline. Closing a lone stream interrupts the wait.
fn wait_for(vm: &mut Vm, fds: &mut [PollFd], deadline: Deadline) -> Result<bool> {
    let thread = thread::current(vm);
    thread.edit(vm).descriptor = if let [only] = fds { Some(only.as_fd().as_raw_fd()) } else { None };
    let timeout = || deadline.remaining().and_then(|time| time.try_into().ok());
    let polled = wait::blocking(vm, || rustix::event::poll(fds, timeout().as_ref()));
    let is_evicted = thread.edit(vm).descriptor.take().is_none() && fds.len() == 1;
    let ready = polled?.or_raise(vm)? > 0;
    if is_evicted {
        thread::interrupts::serve(vm, thread::interrupts::Moment::Blocked)?;
    }
    Ok(ready)
}

/// Which of the wanted events each stream is ready for, once any is or the deadline passes.
fn poll(vm: &mut Vm, watched: &[(Io, PollFlags)], deadline: Deadline) -> Result<Vec<PollFlags>> {
    let buffered =
        |&(io, wanted): &(Io, PollFlags)| if io.input.is_empty() { PollFlags::empty() } else { wanted & PollFlags::IN };
    let deadline =
        if watched.iter().all(|it| buffered(it).is_empty()) { deadline } else { Deadline::after_seconds(Some(0.0)) };
    let mut fds: Vec<_> =
        watched.iter().map(|&(io, wanted)| PollFd::from_borrowed_fd(io.descriptor(), wanted)).collect();
    wait_for(vm, &mut fds, deadline)?;
    let ready = fds.iter().zip(watched).map(|(fd, entry)| {
        // After an error or a hang-up, reading and writing return at once.
        let ended = fd.revents().intersects(PollFlags::ERR | PollFlags::HUP | PollFlags::NVAL);
        entry.1
            & (fd.revents() | buffered(entry) | if ended { PollFlags::IN | PollFlags::OUT } else { PollFlags::empty() })
    });
    Ok(ready.collect())
}

pub fn is_ready(io: Io, event: PollFlags) -> bool {
    rustix::event::poll(&mut [PollFd::from_borrowed_fd(io.descriptor(), event)], Some(&Default::default())) == Ok(1)
}

#[primitive]
fn io_scheduled_wait(vm: &mut Vm, this: Io, scheduler: Value, events: Value, timeout: Value) -> Result<Value> {
    check_open(vm, this)?;
    this.scheduled.among(vm, this, |vm| Ok(vm.call(scheduler, "io_wait", &[this.into(), events, timeout])))?
}

pub fn wait_until_ready(vm: &mut Vm, io: Io, event: PollFlags) -> Result<()> {
    let ready = match crate::scheduler::current(vm) {
        Some(scheduler) => {
            io_scheduled_wait(vm, io, scheduler, Value::small(event.bits().into()), io.timeout)?.is_truthy()
        }
        None => {
            let deadline = vm.convert(io.timeout)?;
            wait_for(vm, &mut [PollFd::from_borrowed_fd(io.descriptor(), event)], deadline)?
        }
    };
    if ready {
        check_open(vm, io).map(drop)
    } else {
        Err(vm.error("IO::TimeoutError", "Blocking operation timed out!"))
    }
}

/// Takes pairs of a stream and the events wanted, and returns the events that each is ready for.
#[primitive]
fn io_poll(vm: &mut Vm, pairs: Array, deadline: Deadline) -> Result<Array> {
    let mut watched = Vec::new();
    for pair in pairs.iter() {
        let pair: Array = vm.convert(pair)?;
        let (io, wanted): (Io, _) =
            (vm.convert(pair.at(0))?, PollFlags::from_bits_truncate(vm.convert::<i32>(pair.at(1))? as u16));
        let io = io.writer.filter(|_| wanted == PollFlags::OUT).unwrap_or(io);
        watched.push((check_open(vm, io)?, wanted));
    }
    let ready = poll(vm, &watched, deadline)?;
    std::hint::black_box(pairs);
    text::array(vm, ready.into_iter().map(|events| events.bits()))
}
