//! Closing a stream, or one direction of it.

use balas_vm::*;

use super::stream::{CLOSED, Io, Mode, check_initialized, io_error};
use super::write::{self, flush, unread};
use crate::error::OrRaise;
use crate::sys;
use crate::thread::{self, Threads, interrupts};

#[method(IO, "closed?")]
fn is_closed(vm: &mut Vm, this: Io) -> Result<bool> {
    Ok(check_initialized(vm, this)?.fd == CLOSED && this.writer.is_none_or(|writer| writer.fd == CLOSED))
}

/// Makes every thread and fiber that is blocked on the stream leave its wait and raise.
fn evict_users(vm: &mut Vm, io: Io) -> Result<()> {
    let closing_error = |vm: &mut Vm| {
        let class = vm.class(Builtin::IOError);
        let (error, message) = (vm.allocate_plain(class).into(), Str::ascii(vm, "stream closed in another thread"));
        vm.init_field(error, Name::MESSAGE, message.into());
        error
    };
    let threads = vm.state::<Threads>();
    for thread in threads.living.clone().into_iter().filter(|thread| thread.descriptor == Some(io.fd)) {
        if thread != thread::current(vm) {
            let error = closing_error(vm);
            thread.edit(vm).descriptor = None;
            thread.parker.evict();
            interrupts::post(vm, thread, error);
        }
    }
    if io.scheduled.count() == 0 {
        return Ok(());
    }
    let error = closing_error(vm);
    io.scheduled.interrupt_fibers(vm, error)
}

/// Closes one direction of a duplex stream, or the whole of any other.
fn close_descriptor(vm: &mut Vm, io: Io) -> Result<()> {
    if io.fd == CLOSED {
        return Ok(());
    }
    let flushed = evict_users(vm, io).and_then(|()| flush(vm, io));
    unread(vm, io);
    write::unlist(vm, io);
    let stream = io.edit(vm);
    let fd = std::mem::replace(&mut stream.fd, CLOSED);
    (stream.input, stream.output) = Default::default();
    // The standard descriptors stay open, so that no file can be mistaken for one.
    let owned = fd > 2 && !stream.mode.contains(Mode::BORROWED);
    vm.ensure(flushed, |vm| {
        if let Some(scheduler) = crate::scheduler::with_hook(vm, "io_close")?.filter(|_| owned)
            && vm.call(scheduler, "io_close", &[Value::small(fd.into())])?.is_truthy()
        {
            return Ok(());
        }
        let closed = if owned { sys::descriptor::close(fd) } else { Ok(()) };
        closed.or_raise_in(vm, "fptr_finalize_flush", io.path)
    })
}

#[method(IO, "close")]
fn close(vm: &mut Vm, this: Io) -> Result<()> {
    let closed = check_initialized(vm, this)?.writer.map_or(Ok(()), |writer| close_descriptor(vm, writer));
    let closed = vm.ensure(closed, |vm| close_descriptor(vm, this));
    vm.ensure(closed, |vm| match std::mem::take(&mut this.edit(vm).pid) {
        0 => Ok(()),
        pid => {
            let process = vm.class("Process");
            let waited = vm.call(process.into(), "wait", &[Value::small(pid.into())]);
            vm.rescue(waited, "Errno::ECHILD").map(drop)
        }
    })
}

#[method(IO, "close_read")]
fn close_read(vm: &mut Vm, this: Io) -> Result<()> {
    match check_initialized(vm, this)?.writer {
        _ if this.fd == CLOSED => Ok(()),
        Some(writer) => {
            close_descriptor(vm, this)?;
            let (stream, other) = (this.edit(vm), writer.edit(vm));
            (stream.fd, stream.mode, stream.writer) =
                (std::mem::replace(&mut other.fd, CLOSED), other.mode | Mode::DUPLEX, None);
            stream.output = std::mem::take(&mut other.output);
            Ok(())
        }
        None if this.mode.contains(Mode::WRITE | Mode::DUPLEX) => Ok(()),
        None if this.mode.contains(Mode::WRITE) => Err(io_error(vm, "closing non-duplex IO for reading")),
        None => close(vm, this),
    }
}

#[method(IO, "close_write")]
fn close_write(vm: &mut Vm, this: Io) -> Result<()> {
    match check_initialized(vm, this)?.edit(vm).writer.take() {
        Some(writer) => close_descriptor(vm, writer),
        None if this.fd == CLOSED || this.mode.contains(Mode::READ | Mode::DUPLEX) => Ok(()),
        None if this.mode.contains(Mode::READ) => Err(io_error(vm, "closing non-duplex IO for writing")),
        None => close(vm, this),
    }
}
