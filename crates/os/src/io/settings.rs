//! What a stream says of itself, and the switches and encodings that a program sets on it.

use balas_vm::*;
use rustix::io::FdFlags;

use super::stream::{self, CLOSED, Io, Mode, Open, Stream};
use crate::error::OrRaise;
use crate::text;
use crate::thread::wait;

#[method(IO, "pid")]
fn pid(this: Open) -> Option<i32> {
    Some(this.0.pid).filter(|&pid| pid != 0)
}

#[method(IO, "fileno" | "to_i")]
fn fileno(this: Open) -> i32 {
    this.0.fd
}

#[method(IO, "path" | "to_path")]
fn path(vm: &mut Vm, this: Io) -> Option<Str> {
    this.path.cast::<Str>().map(|path| path.copy(vm))
}

#[method(IO, "inspect")]
fn inspect(vm: &mut Vm, this: Io) -> Str {
    let what = match (this.path.cast::<Str>(), this.fd) {
        _ if !stream::io_attached(this) => return vm.default_to_s(this.into()),
        (Some(path), CLOSED) => format!("{} (closed)", path.lossy()),
        (Some(path), _) => path.lossy().into(),
        (None, CLOSED) => "(closed)".into(),
        (None, fd) => format!("fd {fd}"),
    };
    Str::utf8(vm, &format!("#<{}:{what}>", vm.class_name_of(this.into())))
}

#[method(IO, "tty?" | "isatty")]
fn is_terminal(this: Open) -> bool {
    rustix::termios::isatty(this.0.descriptor())
}

pub fn set_nonblocking(vm: &mut Vm, io: &Stream) -> Result<()> {
    rustix::io::ioctl_fionbio(io.descriptor(), true).or_raise_on(vm, io.path)
}

#[method(IO, "sync")]
fn sync(this: Open) -> bool {
    this.0.writer.unwrap_or(this.0).mode.contains(Mode::SYNC)
}

#[method(IO, "sync=")]
fn set_sync(vm: &mut Vm, this: Open, on: bool) -> bool {
    this.0.writer.unwrap_or(this.0).edit(vm).mode.set(Mode::SYNC, on);
    on
}

#[method(IO, "autoclose?")]
fn autoclose(this: Open) -> bool {
    !this.0.mode.contains(Mode::BORROWED)
}

#[method(IO, "autoclose=")]
fn set_autoclose(vm: &mut Vm, this: Open, on: bool) {
    this.0.edit(vm).mode.set(Mode::BORROWED, !on);
}

#[method(IO, "close_on_exec?")]
fn close_on_exec(vm: &mut Vm, this: Open) -> Result<bool> {
    Ok(rustix::io::fcntl_getfd(this.0.descriptor()).or_raise(vm)?.contains(FdFlags::CLOEXEC))
}

#[method(IO, "close_on_exec=")]
fn set_close_on_exec(vm: &mut Vm, this: Open, on: bool) -> Result<()> {
    let flags = if on { FdFlags::CLOEXEC } else { FdFlags::empty() };
    this.0
        .writer
        .into_iter()
        .chain([this.0])
        .try_for_each(|io| rustix::io::fcntl_setfd(io.descriptor(), flags))
        .or_raise(vm)
}

#[method(IO, "timeout")]
fn timeout(this: Io) -> Value {
    this.timeout
}

#[method(IO, "timeout=")]
fn set_timeout(vm: &mut Vm, this: Io, timeout: Value) -> Result<Io> {
    vm.convert::<wait::Deadline>(timeout)?;
    this.edit(vm).timeout = timeout;
    Ok(this)
}

#[method(IO, "binmode?")]
fn is_binary(this: Open) -> bool {
    this.0.mode.contains(Mode::BINARY)
}

#[method(IO, "binmode")]
fn binmode(vm: &mut Vm, this: Open) -> Io {
    this.0.edit(vm).mode |= Mode::BINARY;
    io_set_encodings(vm, this.0, Nilable(Some(Encoding::BINARY)), Nilable(None), Nilable(None));
    this.0
}

#[primitive]
fn io_set_encodings(
    vm: &mut Vm,
    this: Io,
    external: Nilable<Encoding>,
    internal: Nilable<Encoding>,
    options: Nilable<Hash>,
) {
    for io in this.writer.into_iter().chain([this]) {
        let stream = io.edit(vm);
        (stream.external, stream.internal, stream.transcoding) = (external.0, internal.0, options.0);
    }
}

#[method(IO, "external_encoding")]
fn external_encoding(vm: &mut Vm, this: Io) -> Option<Encoding> {
    this.external.or_else(|| (!this.mode.contains(Mode::WRITE)).then(|| text::default_external(vm)))
}

#[method(IO, "internal_encoding")]
fn internal_encoding(this: Io) -> Option<Encoding> {
    this.internal
}
