//! Making descriptors, for open.rb to attach to streams.

use std::os::fd::{IntoRawFd, OwnedFd};

use balas_vm::*;
use rustix::fs::OFlags;
use rustix::pipe::{PipeFlags, pipe_with};

use super::stream::{Io, Mode, descriptor};
use crate::error::{OrRaise, with_descriptors};
use crate::text::Path;
use crate::thread::wait;

pub fn open_path(vm: &mut Vm, path: Path, flags: OFlags, permissions: rustix::fs::Mode) -> Result<OwnedFd> {
    let (name, flags) = (path.native().to_owned(), flags | OFlags::CLOEXEC);
    let opened = with_descriptors(vm, |vm| wait::blocking(vm, || rustix::fs::open(&name, flags, permissions)))?;
    opened.or_raise_in(vm, "rb_sysopen", path)
}

#[primitive]
fn io_sysopen(vm: &mut Vm, path: Path, flags: i32, permissions: i32) -> Result<i32> {
    let permissions = rustix::fs::Mode::from_bits_truncate(permissions as u32);
    open_path(vm, path, OFlags::from_bits_retain(flags as u32), permissions).map(OwnedFd::into_raw_fd)
}

#[primitive]
fn io_pipe(vm: &mut Vm) -> Result<(i32, i32)> {
    let (reader, writer) =
        with_descriptors(vm, |_| Ok(pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK).map_err(Into::into)))?
            .or_raise(vm)?;
    Ok((reader.into_raw_fd(), writer.into_raw_fd()))
}

#[primitive]
fn io_status_flags(vm: &mut Vm, fd: i32) -> Result<u32> {
    Ok(rustix::fs::fcntl_getfl(descriptor(fd)).or_raise(vm)?.bits())
}

#[primitive]
fn io_own_child(vm: &mut Vm, this: Io, pid: i32, writer: Nilable<Io>) {
    let stream = this.edit(vm);
    (stream.pid, stream.writer) = (pid, writer.0);
    if let Some(writer) = writer.0 {
        stream.mode = (stream.mode - Mode::WRITE) | Mode::DUPLEX;
        writer.edit(vm).external = stream.external;
    }
}
