//! Writing. The bytes of one call stay together, and calls stay in order, whatever threads do.

use std::io::{self, IoSlice};

use balas_vm::*;
use rustix::event::PollFlags;
use rustix::fs::SeekFrom;

use super::pending::Buffer;
use super::settings::set_nonblocking;
use super::stream::{self, BUFFER_SIZE, Io, Mode, Open, check_open, io_error};
use crate::error::OrRaise;
use crate::thread::wait::Deadline;
use crate::{text, thread};

/// The streams that have ever buffered output. One that is collected flushes itself.
#[derive(Default)]
struct Buffered(Vec<Io>);

impl Record for Buffered {
    const NAME: &'static str = "buffered streams";
    const WEAK: bool = true;

    fn trace(&self, marker: &mut Marker) {
        self.0.iter().for_each(|&io| marker.mark_weak(io));
    }

    fn prune(&mut self, live: &Liveness) {
        self.0.retain(|&io| live.is_live(io));
    }
}

/// Flushes every stream, as the program ends.
pub fn flush_all(vm: &mut Vm) {
    while let Some(io) = vm.state::<Buffered>().edit(vm).0.pop() {
        io.edit(vm).listed = false;
        _ = flush(vm, io).map_err(|unwind| vm.catch(unwind));
    }
}

/// Drops a stream that is being closed from the list, if that is quick, so that it can die young.
pub fn unlist(vm: &mut Vm, io: Io) {
    if io.listed && vm.state::<Buffered>().edit(vm).0.pop_if(|last| *last == io).is_some() {
        io.edit(vm).listed = false;
    }
}

/// The stream that takes what is written to `io`.
#[primitive]
#[inline]
pub fn io_check_writable(vm: &mut Vm, io: Io) -> Result<Io> {
    let io = check_open(vm, io.writer.unwrap_or(io))?;
    if !io.mode.contains(Mode::WRITE) {
        return Err(io_error(vm, "not opened for writing"));
    }
    if !io.input.is_empty() {
        unread(vm, io);
    }
    Ok(io)
}

/// Gives read-ahead back to a file, so that the descriptor is where the program thinks it is.
pub fn unread(vm: &mut Vm, io: Io) {
    if !io.input.is_empty() && rustix::fs::seek(io.descriptor(), SeekFrom::Current(-(io.input.len() as i64))).is_ok() {
        io.edit(vm).input.clear();
    }
}

#[inline]
pub fn flush(vm: &mut Vm, io: Io) -> Result<()> {
    if io.output.is_empty() && io.writing.is_none() { Ok(()) } else { drain(vm, io, &[]) }
}

/// Writes the buffer and then `extra`, which no other thread can change.
fn drain(vm: &mut Vm, io: Io, mut extra: &[u8]) -> Result<()> {
    loop {
        // A writer that `fork` left behind is dead, and does not count.
        let is_free = || io.writing.is_none_or(|thread| thread.status == thread::Status::Dead);
        io.writers.wait_for(vm, io, Deadline::NEVER, is_free)?;
        if io.output.is_empty() && extra.is_empty() {
            return Ok(());
        }
        if crate::scheduler::with_hook(vm, "io_write")?.is_some() {
            return drain_by_scheduler(vm, io, extra);
        }
        if crate::scheduler::current(vm).is_some() {
            // Other fibers run while this one waits.
            io.edit(vm).output.extend(std::mem::take(&mut extra));
        }
        stream::prepare(vm, io, PollFlags::OUT)?;
        if !is_free() {
            continue;
        }
        io.edit(vm).writing = Some(thread::current(vm));
        let mut ours = std::mem::take(&mut io.edit(vm).output);
        let result = stream::attempt(vm, io, |fd| rustix::io::writev(fd, &[IoSlice::new(&ours), IoSlice::new(extra)]));
        let written = *result.as_ref().unwrap_or(&0);
        extra = &extra[written.saturating_sub(ours.len())..];
        ours.consume(written.min(ours.len()));

        // What others wrote meanwhile goes after all of ours.
        let stream = io.edit(vm);
        if !stream.output.is_empty() || !is_alone(vm, extra) {
            ours.extend(std::mem::take(&mut extra));
            ours.extend(&stream.output);
        }
        (stream.output, stream.writing) = (ours, None);
        io.writers.wake_all(vm, io)?;
        if let Err(error) = result {
            recover(vm, io, error)?;
        }
    }
}

fn drain_by_scheduler(vm: &mut Vm, io: Io, extra: &[u8]) -> Result<()> {
    let buffered = std::mem::take(&mut io.edit(vm).output);
    let rest = Str::new(vm, &buffered, Encoding::BINARY);
    rest.extend(vm, extra);
    while !rest.is_empty() {
        let written = write_some(vm, io, rest, None)?;
        rest.drop_front(written.min(rest.len()));
    }
    Ok(())
}

/// One unbuffered write of a string that nothing else can change.
fn write_some(vm: &mut Vm, io: Io, text: Str, offset: Option<i64>) -> Result<usize> {
    if let Some(written) =
        stream::scheduled(vm, io, if offset.is_some() { "io_pwrite" } else { "io_write" }, text.into(), offset)?
    {
        return vm.convert(written);
    }
    stream::transfer(vm, io, PollFlags::OUT, |fd| match offset {
        Some(offset) => rustix::io::pwrite(fd, text.bytes(), offset as u64),
        None => rustix::io::write(fd, text.bytes()),
    })
}

/// Whether `extra` can wait outside the buffer with no risk of being overtaken.
fn is_alone(vm: &mut Vm, extra: &[u8]) -> bool {
    extra.is_empty() || vm.state::<thread::Threads>().living.len() == 1
}

#[cold]
fn recover(vm: &mut Vm, io: Io, error: io::Error) -> Result<()> {
    let broken = error.kind() == io::ErrorKind::BrokenPipe;
    stream::recover(vm, io, PollFlags::OUT, error).map_err(|unwind| {
        // What stays is tried again by the next flush, but must not grow without bound.
        if io.mode.contains(Mode::SYNC) || broken && io.output.len() >= BUFFER_SIZE {
            io.edit(vm).output.clear();
        }
        let error = vm.catch(unwind);
        if broken && io.fd <= 2 {
            super::standard::note_closed_output(vm, error);
        }
        vm.rethrow(error)
    })
}

/// Adds to the buffer, or writes a long string at once. [`settle`] must follow.
#[inline]
pub fn append(vm: &mut Vm, io: Io, text: Str) -> Result<()> {
    if text.len() < BUFFER_SIZE {
        io.edit(vm).output.extend(text.bytes());
        return Ok(());
    }
    let unchanging = text.copy(vm);
    // A part may have to wait in the buffer.
    unchanging.bytes().chunks(Buffer::MAX_LEN / 16).try_for_each(|part| drain(vm, io, part))
}

/// Ends a call that has added to the buffer.
#[inline]
pub fn settle(vm: &mut Vm, io: Io) -> Result<()> {
    if io.mode.intersects(Mode::SYNC | Mode::TERMINAL) || io.output.len() >= BUFFER_SIZE {
        return flush(vm, io);
    }
    if !io.listed {
        io.edit(vm).listed = true;
        vm.state::<Buffered>().edit(vm).0.push(io);
    }
    Ok(())
}

/// Whether strings are written as the bytes they are.
#[inline]
pub fn is_verbatim(io: Io) -> bool {
    io.transcoding.is_none() && io.external.is_none_or(|encoding| encoding == Encoding::BINARY)
}

fn encode(vm: &mut Vm, io: Io, text: Str) -> Result<Str> {
    let target = io.external.filter(|&encoding| encoding != Encoding::BINARY).unwrap_or(text.encoding());
    let fits = target == text.encoding() || text.is_ascii() && target.is_ascii_compatible();
    if fits && io.transcoding.is_none() { Ok(text) } else { text::transcode(vm, text, target, io.transcoding) }
}

#[method(IO, "write")]
fn write(vm: &mut Vm, this: Io, values: Rest) -> Result<usize> {
    let (mut total, mut target) = (0, None);
    for &value in values.iter() {
        let text = vm.to_s(value)?;
        if !text.is_empty() || values.len() > 1 {
            let text = encode(vm, this.writer.unwrap_or(this), text)?;
            let io = *target.insert(io_check_writable(vm, this)?);
            total += text.len();
            append(vm, io, text)?;
        }
    }
    target.map_or(Ok(()), |io| settle(vm, io)).map(|()| total)
}

#[primitive]
fn io_write_raw(vm: &mut Vm, io: Io, text: Str) -> Result<()> {
    let io = io_check_writable(vm, io)?;
    append(vm, io, text)?;
    flush(vm, io)
}

#[method(IO, "syswrite")]
fn syswrite(vm: &mut Vm, this: Io, value: Value) -> Result<usize> {
    let text = vm.to_s(value)?;
    let io = io_check_writable(vm, this)?;
    let text = text.copy(vm);
    if !io.output.is_empty() {
        vm.warn("syswrite for buffered IO")?;
    }
    write_some(vm, io, text, None)
}

#[method(IO, "pwrite")]
fn pwrite(vm: &mut Vm, this: Io, value: Value, offset: i64) -> Result<usize> {
    let (text, io) = (vm.to_s(value)?.copy(vm), io_check_writable(vm, this)?);
    write_some(vm, io, text, Some(offset))
}

#[primitive]
fn io_write_nonblock(vm: &mut Vm, this: Io, value: Value) -> Result<Option<usize>> {
    let (text, io) = (vm.to_s(value)?, io_check_writable(vm, this)?);
    flush(vm, io)?;
    set_nonblocking(vm, &io)?;
    match rustix::io::write(io.descriptor(), text.bytes()) {
        Err(rustix::io::Errno::AGAIN) => Ok(None),
        result => result.map(Some).or_raise_on(vm, io.path),
    }
}

#[method(IO, "flush")]
fn flush_stream(vm: &mut Vm, this: Open) -> Result<Io> {
    flush(vm, this.0.writer.unwrap_or(this.0))?;
    unread(vm, this.0);
    Ok(this.0)
}

#[method(IO, "fsync")]
fn fsync(vm: &mut Vm, this: Open) -> Result<i32> {
    let io = flush_stream(vm, this)?;
    stream::transfer(vm, io, PollFlags::OUT, |fd| rustix::fs::fsync(fd)).map(|()| 0)
}

#[method(IO, "fdatasync")]
fn fdatasync(vm: &mut Vm, this: Open) -> Result<i32> {
    let io = flush_stream(vm, this)?;
    stream::transfer(vm, io, PollFlags::OUT, |fd| rustix::fs::fdatasync(fd)).map(|()| 0)
}
