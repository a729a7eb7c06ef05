//! Making one stream refer to what another has open: `dup` and `reopen`.

use std::os::fd::{IntoRawFd, RawFd};

use balas_vm::*;
use rustix::fs::OFlags;

use super::stream::{Io, Mode, Open, check_open};
use super::write::{flush, unread};
use crate::error::{OrRaise, check};
use crate::sys;

/// Another descriptor for the stream's file, clear of the standard ones.
fn duplicate(vm: &mut Vm, io: Io) -> Result<RawFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(io.descriptor(), 3).or_raise(vm)?.into_raw_fd())
}

#[method(IO, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Io, other: Open) -> Result<Io> {
    let other = other.0;
    flush(vm, other)?;
    unread(vm, other);
    let fd = duplicate(vm, other)?;
    let writer = other.writer.map(|writer| vm.call(writer.into(), "dup", &[])).transpose()?.and_then(Value::cast);
    let stream = this.edit(vm);
    (stream.fd, stream.mode, stream.writer, stream.timeout) = (fd, other.mode - Mode::BORROWED, writer, other.timeout);
    take_on(vm, this, other);
    Ok(this)
}

fn take_on(vm: &mut Vm, io: Io, other: Io) {
    let stream = io.edit(vm);
    (stream.path, stream.pid, stream.lineno) = (other.path, other.pid, other.lineno);
    (stream.external, stream.internal, stream.transcoding) = (other.external, other.internal, other.transcoding);
}

#[primitive]
fn io_dup2(vm: &mut Vm, source: i32, target: i32) -> Result<()> {
    check(sys::descriptor::dup3(source, target, if target > 2 { libc::O_CLOEXEC } else { 0 })).map(drop).or_raise(vm)
}

/// The flags with which `reopen` opens a path when it is given no mode.
#[primitive]
fn io_reopen_flags(this: Io) -> u32 {
    let flags = match (this.mode.contains(Mode::READ), this.mode.contains(Mode::WRITE)) {
        (true, true) => OFlags::RDWR,
        (false, true) if !this.mode.contains(Mode::APPEND) => OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC,
        (false, true) => OFlags::WRONLY,
        _ => OFlags::RDONLY,
    };
    (flags | if this.mode.contains(Mode::APPEND) { OFlags::APPEND | OFlags::CREATE } else { OFlags::empty() }).bits()
}

/// Points this stream's descriptor at what `other` has open. `wholly` takes on its class as well.
#[primitive]
fn io_become(vm: &mut Vm, this: Io, other: Open, wholly: bool) -> Result<Io> {
    let other = other.0;
    if wholly {
        check_open(vm, this)?;
    }
    if this == other {
        return Ok(this);
    }
    if (0..=2).contains(&this.fd) && !other.mode.contains(if this.fd == 0 { Mode::READ } else { Mode::WRITE }) {
        let message = format!("{} can't change access mode", vm.inspect_safely(this.into()));
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    for io in [this, other] {
        flush(vm, io)?;
        unread(vm, io);
    }
    if this.fd < 0 {
        this.edit(vm).fd = duplicate(vm, other)?;
    } else if this.fd != other.fd {
        io_dup2(vm, other.fd, this.fd)?;
    }
    let stream = this.edit(vm);
    let kept = stream.mode & if stream.fd == 2 { Mode::BORROWED | Mode::SYNC } else { Mode::BORROWED };
    stream.mode = (other.mode - Mode::BORROWED) | kept;
    stream.input.clear();
    take_on(vm, this, other);
    if wholly {
        vm.set_class(this.into(), vm.class_of(other.into()));
    }
    Ok(this)
}
