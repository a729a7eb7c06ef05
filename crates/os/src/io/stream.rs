//! The state of an IO, and the checks that come before using it.

use std::io;
use std::mem::offset_of;
use std::ops::{Deref, DerefMut};
use std::os::fd::{BorrowedFd, RawFd};

use balas_vm::*;
use rustix::event::PollFlags;

use super::pending::Buffer;
use super::poll;
use crate::error::OrRaise;
use crate::thread::interrupts::{self, Moment};
use crate::thread::wait;
use crate::thread::waiters::Waiters;
use crate::{sys, text, thread};

pub const BUFFER_SIZE: usize = 16 << 10;
pub const CLOSED: RawFd = -1;
const UNINITIALIZED: RawFd = -2;

bitflags::bitflags! {
    /// CRuby's `FMODE` bits, which extensions read and write.
    #[derive(Clone, Copy, Default, PartialEq)]
    #[repr(transparent)]
    pub struct Mode: u32 {
        const READ = 1;
        const WRITE = 2;
        const BINARY = 4;
        const SYNC = 8;
        const TERMINAL = 0x10;
        const DUPLEX = 0x20;
        const APPEND = 0x40;
        /// The descriptor stays open when the IO is collected.
        const BORROWED = 0x1_0000;
    }
}

/// It begins as CRuby's `rb_io` does.
#[derive(Default)]
#[repr(C)]
pub struct Stream {
    pub owner: Option<Io>,
    /// The `FILE` that an extension asked for.
    pub stdio: usize,
    pub fd: RawFd,
    pub mode: Mode,
    /// The child of `popen`, or zero.
    pub pid: i32,
    pub lineno: i32,
    pub path: Value,
    finalizer: usize,
    pub output: Buffer,
    pub input: Buffer,
    /// Where a duplex stream writes.
    pub writer: Option<Io>,
    /// CRuby's state of transcoding, which reads as none.
    conversion: [usize; 13],
    pub timeout: Value,
    pub external: Option<Encoding>,
    pub internal: Option<Encoding>,
    /// Options for `String#encode`.
    pub transcoding: Option<Hash>,
    /// The thread that is writing, while others wait in `writers`.
    pub writing: Option<thread::Thread>,
    pub writers: Waiters,
    /// The fibers whose schedulers are waiting for it, which closing it interrupts.
    pub scheduled: Waiters,
    /// Whether the list of streams to flush at exit has it.
    pub listed: bool,
}

#[cfg(target_pointer_width = "64")]
const _: () =
    assert!(offset_of!(Stream, input) == 68 && offset_of!(Stream, writer) == 88 && offset_of!(Stream, timeout) == 200);

impl Drop for Stream {
    fn drop(&mut self) {
        if self.fd < 0 {
            return;
        }
        while let Ok(written @ 1..) = rustix::io::write(self.descriptor(), &self.output) {
            self.output.consume(written);
        }
        if !self.mode.contains(Mode::BORROWED) && self.fd > 2 {
            _ = sys::descriptor::close(self.fd);
        }
    }
}

impl Stream {
    pub fn descriptor<'a>(&self) -> BorrowedFd<'a> {
        descriptor(self.fd)
    }

    /// The encoding of the bytes that are read.
    pub fn source_encoding(&self, vm: &mut Vm) -> Encoding {
        self.external.unwrap_or_else(|| text::default_external(vm))
    }
}

/// A descriptor that a program named. If it is not open, system calls say so.
pub fn descriptor<'a>(fd: RawFd) -> BorrowedFd<'a> {
    // SAFETY: Ruby programs may use any descriptor, and the number is never -1.
    unsafe { BorrowedFd::borrow_raw(if fd < 0 { RawFd::MAX } else { fd }) }
}

/// Extensions expect a pointer right after the header.
#[repr(transparent)]
pub struct IoData(Box<Stream>);

impl Deref for IoData {
    type Target = Stream;

    #[inline]
    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl DerefMut for IoData {
    #[inline]
    fn deref_mut(&mut self) -> &mut Stream {
        &mut self.0
    }
}

impl Record for IoData {
    const NAME: &'static str = "IO";
    const TYPE: Type = Type::File;

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all::<Value>(&[
            self.path,
            self.writer.into(),
            self.transcoding.into(),
            self.timeout,
            self.writing.into(),
        ]);
        self.writers.trace(marker);
        self.scheduled.trace(marker);
    }
}

pub type Io = Gc<IoData>;

#[method(IO, "<allocate>", singleton)]
pub fn allocate(vm: &mut Vm, this: Module) -> Io {
    let mut stream = Box::<Stream>::default();
    stream.fd = UNINITIALIZED;
    let io = Gc::new(vm, this, IoData(stream));
    io.edit(vm).owner = Some(io);
    io
}

#[primitive(leaf)]
pub fn io_attached(this: Io) -> bool {
    this.fd != UNINITIALIZED
}

#[primitive]
pub fn io_attach(vm: &mut Vm, this: Io, fd: i32, bits: i64, path: Value) {
    let stream = this.edit(vm);
    (stream.fd, stream.mode, stream.path) = (fd, Mode::from_bits_retain(bits as u32), path);
    let terminal = stream.mode.contains(Mode::WRITE) && rustix::termios::isatty(stream.descriptor());
    stream.mode.set(Mode::TERMINAL, terminal);
    stream.mode |= if fd == 2 { Mode::SYNC } else { Mode::empty() };
}

#[cold]
pub fn io_error(vm: &mut Vm, message: &str) -> Unwind {
    vm.error(Builtin::IOError, message)
}

#[cold]
pub fn end_of_file(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::EOFError, "end of file reached")
}

pub fn check_initialized(vm: &mut Vm, io: Io) -> Result<Io> {
    if io_attached(io) { Ok(io) } else { Err(io_error(vm, "uninitialized stream")) }
}

#[inline]
pub fn check_open(vm: &mut Vm, io: Io) -> Result<Io> {
    if io.fd >= 0 { Ok(io) } else { check_initialized(vm, io).and_then(|_| Err(io_error(vm, "closed stream"))) }
}

/// A parameter that must be an IO that is not closed.
#[derive(Clone, Copy)]
pub struct Open(pub Io);

impl FromValue for Open {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Open> {
        let io = vm.convert(value)?;
        check_open(vm, io).map(Open)
    }
}

#[method(IO, "try_convert", singleton)]
pub fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Io>> {
    value.cast().map_or_else(|| vm.try_convert_by(value, "IO", Name::TO_IO, Value::cast), |io| Ok(Some(io)))
}

/// Makes a system call on the descriptor until it has an answer.
pub fn transfer<T>(
    vm: &mut Vm,
    io: Io,
    event: PollFlags,
    mut call: impl FnMut(BorrowedFd) -> rustix::io::Result<T>,
) -> Result<T> {
    loop {
        prepare(vm, io, event)?;
        match attempt(vm, io, &mut call) {
            Ok(answer) => return Ok(answer),
            Err(error) => recover(vm, io, event, error)?,
        }
    }
}

/// Holds a call that would block to the stream's timeout, or leaves the waiting to a scheduler.
pub fn prepare(vm: &mut Vm, io: Io, event: PollFlags) -> Result<()> {
    check_open(vm, io)?;
    let may_block = io.timeout.is_nil() && crate::scheduler::current(vm).is_none();
    if may_block || poll::is_ready(io, event) { Ok(()) } else { poll::wait_until_ready(vm, io, event) }
}

/// Reads or writes through the scheduler, if that has `hook`. `request` is the size to read or the bytes to write.
pub fn scheduled(vm: &mut Vm, io: Io, hook: &str, request: Value, offset: Option<i64>) -> Result<Option<Value>> {
    let Some(scheduler) = crate::scheduler::with_hook(vm, hook)? else { return Ok(None) };
    let (runtime, offset) = (vm.class(Builtin::Runtime).into(), offset.into_value(vm)?);
    let method = if request.is::<Str>() { "scheduled_write" } else { "scheduled_read" };
    let result =
        io.scheduled.among(vm, io, |vm| Ok(vm.call(runtime, method, &[scheduler, io.into(), request, offset])));
    result?.map(Some)
}

/// One try at a system call, which closing the stream interrupts.
pub fn attempt<T>(vm: &mut Vm, io: Io, call: impl FnOnce(BorrowedFd) -> rustix::io::Result<T>) -> io::Result<T> {
    let (thread, fd) = (thread::current(vm), io.descriptor());
    thread.edit(vm).descriptor = Some(io.fd);
    let result = wait::attempt(vm, || Ok(call(fd)?));
    // The stream may be closed between the call's end and this thread's turn. Its error belongs to this call.
    let is_evicted = thread.edit(vm).descriptor.take().is_none();
    if is_evicted { Err(rustix::io::Errno::INTR.into()) } else { result }
}

/// Deals with a failed attempt so that another may follow, or raises.
pub fn recover(vm: &mut Vm, io: Io, event: PollFlags, error: io::Error) -> Result<()> {
    interrupts::serve(vm, Moment::Blocked)?;
    match error.kind() {
        io::ErrorKind::Interrupted => Ok(()),
        io::ErrorKind::WouldBlock => poll::wait_until_ready(vm, io, event),
        _ => Err(error).or_raise_in(vm, if event == PollFlags::IN { "io_fread" } else { "io_write" }, io.path),
    }
}
