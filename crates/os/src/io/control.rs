//! Opening, positioning, duplicating and closing streams, and their settings.

use std::os::fd::{IntoRawFd, OwnedFd};

use balas_vm::*;
use rustix::fs::{Advice, OFlags};
use rustix::io::FdFlags;
use rustix::pipe::{PipeFlags, pipe_with};

use super::stream::{self, CLOSED, Io, Mode, Open, Stream, check_initialized, check_open, descriptor, io_error};
use super::write::{self, flush, unread};
use crate::error::{OrRaise, check, with_descriptors};
use crate::sys;
use crate::text::{self, Path};
use crate::thread::{self, Threads, interrupts, wait};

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

pub fn set_nonblocking(vm: &mut Vm, io: &Stream) -> Result<()> {
    rustix::io::ioctl_fionbio(io.descriptor(), true).or_raise_on(vm, io.path)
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

/// A `SEEK_*` constant or its symbol.
struct Whence(i32);

impl FromValue for Whence {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Whence> {
        let named = value
            .as_symbol()
            .and_then(|name| ["SET", "CUR", "END", "DATA", "HOLE"].iter().position(|it| *it == vm.name_text(name)));
        named.map_or_else(|| vm.convert(value), |at| Ok(at as i32)).map(Whence)
    }
}

fn lseek(vm: &mut Vm, io: Io, offset: i64, whence: Option<Whence>) -> Result<i64> {
    check(sys::descriptor::lseek(io.fd, offset, whence.map_or(libc::SEEK_SET, |it| it.0))).or_raise_on(vm, io.path)
}

#[method(IO, "pos" | "tell")]
fn position(vm: &mut Vm, this: Open) -> Result<i64> {
    flush(vm, this.0)?;
    Ok(lseek(vm, this.0, 0, Some(Whence(libc::SEEK_CUR)))? - this.0.input.len() as i64)
}

#[method(IO, "seek")]
fn seek(vm: &mut Vm, this: Open, offset: i64, whence: Option<Whence>) -> Result<i32> {
    flush(vm, this.0)?;
    unread(vm, this.0);
    lseek(vm, this.0, offset, whence)?;
    this.0.edit(vm).input.clear();
    Ok(0)
}

#[method(IO, "pos=")]
fn set_position(vm: &mut Vm, this: Open, offset: i64) -> Result<i64> {
    seek(vm, this, offset, None).map(|_| offset)
}

#[method(IO, "rewind")]
fn rewind(vm: &mut Vm, this: Open) -> Result<i32> {
    seek(vm, this, 0, None).inspect(|_| this.0.edit(vm).lineno = 0)
}

#[method(IO, "sysseek")]
fn sysseek(vm: &mut Vm, this: Open, offset: i64, whence: Option<Whence>) -> Result<i64> {
    if !this.0.input.is_empty() {
        return Err(io_error(vm, "sysseek for buffered IO"));
    }
    if !this.0.output.is_empty() {
        vm.warn("sysseek for buffered IO")?;
    }
    lseek(vm, this.0, offset, whence)
}

#[primitive]
fn io_advise(this: Open, kind: Nilable<usize>, offset: i64, length: i64) -> bool {
    let kinds =
        [Advice::Normal, Advice::Random, Advice::Sequential, Advice::WillNeed, Advice::DontNeed, Advice::NoReuse];
    let advice = kind.0.and_then(|kind| kinds.get(kind));
    advice
        .inspect(|&&advice| {
            _ = rustix::fs::fadvise(this.0.descriptor(), offset as u64, (length as u64).try_into().ok(), advice)
        })
        .is_some()
}

/// The third argument of `fcntl` and `ioctl`: a number, or a string for the system to read and write.
fn control_argument(vm: &mut Vm, value: Option<Value>) -> Result<i64> {
    const LARGEST_STRUCT: usize = 1 << 14;
    match value.unwrap_or(Value::NIL) {
        Value::NIL | Value::FALSE => Ok(0),
        Value::TRUE => Ok(1),
        value => match value.cast::<Str>() {
            None => vm.convert(value),
            Some(text) => {
                vm.check_frozen(text)?;
                text.resize(vm, text.len().max(256))?;
                text.reserve(vm, LARGEST_STRUCT)?;
                Ok(text.bytes_mut(vm).as_mut_ptr() as i64)
            }
        },
    }
}

#[method(IO, "fcntl")]
fn fcntl(vm: &mut Vm, this: Open, command: i32, argument: Option<Value>) -> Result<i32> {
    let (fd, raw) = (this.0.fd, control_argument(vm, argument)?);
    // SAFETY: as safe as the command that the program chose.
    wait::blocking(vm, || check(unsafe { libc::fcntl(fd, command, raw) }))?.or_raise_on(vm, this.0.path)
}

#[method(IO, "ioctl")]
fn ioctl(vm: &mut Vm, this: Open, command: i64, argument: Option<Value>) -> Result<i32> {
    let (fd, raw) = (this.0.fd, control_argument(vm, argument)?);
    // SAFETY: as for `fcntl`.
    wait::blocking(vm, || check(unsafe { libc::ioctl(fd, command as _, raw) }))?.or_raise_on(vm, this.0.path)
}

#[method(IO, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Io, other: Open) -> Result<Io> {
    let other = other.0;
    flush(vm, other)?;
    unread(vm, other);
    let fd = rustix::io::fcntl_dupfd_cloexec(other.descriptor(), 3).or_raise(vm)?.into_raw_fd();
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
        this.edit(vm).fd = rustix::io::fcntl_dupfd_cloexec(other.descriptor(), 3).or_raise(vm)?.into_raw_fd();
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

#[method(IO, "try_convert", singleton)]
pub fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Io>> {
    value.cast().map_or_else(|| vm.try_convert_by(value, "IO", Name::TO_IO, Value::cast), |io| Ok(Some(io)))
}
