//! Reading bytes and characters.

use balas_encoding::Malformed;
use balas_vm::*;
use rustix::buffer::spare_capacity;
use rustix::event::PollFlags;
use rustix::fs::FileType;

use super::pending::Buffer;
use super::settings::set_nonblocking;
use super::stream::{self, BUFFER_SIZE, Io, Mode, Open, check_open, end_of_file, io_error};
use super::write;
use crate::error::OrRaise;
use crate::sys::descriptor::read_onto;
use crate::text;

/// The most that one system call reads, which bounds the buffer.
const MAX_READ: usize = 1 << 20;

#[primitive]
#[inline]
pub fn io_check_readable(vm: &mut Vm, io: Io) -> Result<Io> {
    if !check_open(vm, io)?.mode.contains(Mode::READ) {
        return Err(io_error(vm, "not opened for reading"));
    }
    write::flush(vm, io.writer.unwrap_or(io)).map(|()| io)
}

#[primitive]
fn io_readable(this: Io) -> bool {
    this.mode.contains(Mode::READ)
}

/// Reads up to `size` more bytes into the buffer, and says whether there were any.
pub fn fill(vm: &mut Vm, io: Io, size: usize) -> Result<bool> {
    let size = size.min(MAX_READ);
    if let Some(bytes) = stream::scheduled(vm, io, "io_read", Value::small(size as i64), None)? {
        let bytes: Str = vm.convert(bytes)?;
        room_for(vm, io, bytes.len())?.extend(bytes.bytes());
        return Ok(!bytes.is_empty());
    }
    // Other threads may use the stream meanwhile, so the system writes to storage of our own.
    let input = room_for(vm, io, size)?;
    input.compact();
    let mut fresh = if input.is_empty() { input.edit(std::mem::take) } else { Vec::new() };
    let count = stream::transfer(vm, io, PollFlags::IN, |fd| read_onto(fd, &mut fresh, size))?;
    let input = &mut io.edit(vm).input;
    input.compact();
    if input.is_empty() {
        input.edit(|storage| *storage = fresh)
    } else {
        input.extend(&fresh)
    }
    Ok(count > 0)
}

/// The read buffer, if `more` bytes may be added to it.
fn room_for<'a>(vm: &mut Vm, io: Io, more: usize) -> Result<&'a mut Buffer> {
    if io.input.len() + more > Buffer::MAX_LEN {
        return Err(stream::io_error(vm, "more than 2 GiB in the read buffer"));
    }
    Ok(&mut io.edit(vm).input)
}

/// Whether there is anything left to read, waiting to find out.
#[inline]
pub fn has_input(vm: &mut Vm, io: Io) -> Result<bool> {
    Ok(!io.input.is_empty() || fill(vm, io, BUFFER_SIZE)?)
}

/// Moves up to `count` buffered bytes to the end of `text`.
fn take_into(vm: &mut Vm, io: Io, text: Str, count: usize) {
    let count = count.min(io.input.len());
    text.extend(vm, &io.input[..count]);
    io.edit(vm).input.consume(count);
}

/// Labels bytes that were read as text, and converts them if the stream says so.
#[inline]
pub fn decode(vm: &mut Vm, io: Io, text: Str) -> Result<Str> {
    match (io.internal, io.transcoding) {
        (None, None) => Ok(text),
        (internal, options) => text::transcode(vm, text, internal.unwrap_or(text.encoding()), options),
    }
}

/// How many bytes a regular file has left.
fn bytes_left(io: Io) -> Option<usize> {
    let stat =
        rustix::fs::fstat(io.descriptor()).ok().filter(|stat| FileType::from_raw_mode(stat.st_mode).is_file())?;
    Some((stat.st_size as u64).saturating_sub(rustix::fs::tell(io.descriptor()).ok()?) as usize + io.input.len())
}

/// Reads until `text` has `limit` bytes or the input ends. It never reads ahead, since the rest may
/// be meant for another reader of the descriptor.
fn read_into(vm: &mut Vm, io: Io, text: Str, limit: usize) -> Result<()> {
    if limit > BUFFER_SIZE {
        text.reserve(vm, bytes_left(io).unwrap_or(0).min(limit))?;
    }
    while text.len() < limit && (!io.input.is_empty() || fill(vm, io, (limit - text.len()).min(4 * BUFFER_SIZE))?) {
        // Another thread may have frozen it during the wait.
        vm.check_frozen(text)?;
        text.reserve(vm, io.input.len().min(limit - text.len()))?;
        take_into(vm, io, text, limit - text.len());
    }
    Ok(())
}

/// A count of bytes to read.
#[derive(Clone, Copy)]
struct Length(usize);

impl FromValue for Length {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Length> {
        let length: i64 = vm.convert(value)?;
        length
            .try_into()
            .map(Length)
            .map_err(|_| vm.error(Builtin::ArgumentError, format!("negative length {length} given")))
    }
}

/// The caller's string, emptied, or else a new one.
fn destination(vm: &mut Vm, given: Option<Nilable<Str>>) -> Result<Str> {
    let Some(text) = given.and_then(|given| given.0) else { return Ok(Str::new(vm, b"", Encoding::BINARY)) };
    vm.check_frozen(text)?;
    text.truncate(vm, 0);
    Ok(text)
}

#[method(IO, "read")]
fn read(vm: &mut Vm, this: Io, length: Option<Nilable<Length>>, into: Option<Nilable<Str>>) -> Result<Option<Str>> {
    io_check_readable(vm, this)?;
    let text = destination(vm, into)?;
    if let Some(Length(length)) = length.and_then(|length| length.0) {
        read_into(vm, this, text, length)?;
        return Ok((length == 0 || !text.is_empty()).then_some(text));
    }
    read_into(vm, this, text, usize::MAX)?;
    text.set_encoding(this.source_encoding(vm));
    let decoded = decode(vm, this, text)?;
    if decoded != text {
        text.replace(vm, decoded);
    }
    Ok(Some(text))
}

#[method(IO, "readpartial")]
fn readpartial(vm: &mut Vm, this: Io, length: Length, into: Option<Nilable<Str>>) -> Result<Str> {
    io_check_readable(vm, this)?;
    let text = destination(vm, into)?;
    if length.0 > 0 && this.input.is_empty() && !fill(vm, this, length.0)? {
        return Err(end_of_file(vm));
    }
    take_into(vm, this, text, length.0);
    Ok(text)
}

#[method(IO, "sysread")]
fn sysread(vm: &mut Vm, this: Io, length: i64, into: Option<Nilable<Str>>) -> Result<Str> {
    let length = Length(length.try_into().map_err(|_| vm.error(Builtin::ArgumentError, "negative length"))?);
    if length.0 == 0 {
        return into.and_then(|into| into.0).map_or_else(|| destination(vm, None), Ok);
    }
    if !io_check_readable(vm, this)?.input.is_empty() {
        return Err(io_error(vm, "sysread for buffered IO"));
    }
    readpartial(vm, this, length, into)
}

/// The bytes, nil at the end, or false if there are none yet.
#[primitive]
fn io_read_nonblock(vm: &mut Vm, this: Io, length: Length, into: Nilable<Str>) -> Result<Value> {
    if length.0 > 0 && io_check_readable(vm, this)?.input.is_empty() {
        set_nonblocking(vm, &this)?;
        let input = &mut this.edit(vm).input;
        input.clear();
        match input.edit(|storage| read_onto(this.descriptor(), storage, length.0.min(MAX_READ))) {
            Err(rustix::io::Errno::AGAIN) => return Ok(Value::FALSE),
            Ok(0) => return destination(vm, Some(into)).map(|_| Value::NIL),
            result => result.or_raise_on(vm, this.path)?,
        };
    }
    readpartial(vm, this, length, Some(into)).map(Value::from)
}

#[method(IO, "pread")]
fn pread(vm: &mut Vm, this: Io, length: i64, offset: i64, into: Option<Nilable<Str>>) -> Result<Str> {
    let too_long = |vm: &mut Vm| vm.error(Builtin::ArgumentError, "negative string size (or size too big)");
    let length = usize::try_from(length).map_err(|_| too_long(vm))?;
    if length == 0 {
        return into.and_then(|into| into.0).map_or_else(|| destination(vm, None), Ok);
    }
    io_check_readable(vm, this)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| too_long(vm))?;
    match stream::scheduled(vm, this, "io_pread", Value::small(length as i64), Some(offset))? {
        Some(read) => bytes.extend_from_slice(vm.convert::<Str>(read)?.bytes()),
        None => {
            _ = stream::transfer(vm, this, PollFlags::IN, |fd| {
                rustix::io::pread(fd, spare_capacity(&mut bytes), offset as u64)
            })?
        }
    }
    if bytes.is_empty() {
        return Err(end_of_file(vm));
    }
    destination(vm, into).inspect(|text| text.extend(vm, &bytes[..bytes.len().min(length)]))
}

#[method(IO, "eof?" | "eof")]
fn is_at_end(vm: &mut Vm, this: Io) -> Result<bool> {
    io_check_readable(vm, this)?;
    Ok(!has_input(vm, this)?)
}

#[method(IO, "getbyte")]
#[primitive]
fn io_read_byte(vm: &mut Vm, this: Io) -> Result<Option<u8>> {
    io_check_readable(vm, this)?;
    has_input(vm, this)?;
    Ok(this.input.first().copied().inspect(|_| this.edit(vm).input.consume(1)))
}

/// The length of the first character in the buffer, reading the rest of it if need be.
fn char_len(vm: &mut Vm, io: Io, encoding: Encoding) -> Result<usize> {
    while let Err(Malformed::Incomplete) = encoding.measure(&io.input) {
        if !fill(vm, io, BUFFER_SIZE)? || io.input.is_empty() {
            return Ok(io.input.len());
        }
    }
    Ok(encoding.char_len(&io.input))
}

#[method(IO, "getc")]
#[primitive]
fn io_read_char(vm: &mut Vm, this: Io) -> Result<Option<Str>> {
    if is_at_end(vm, this)? {
        return Ok(None);
    }
    let encoding = this.source_encoding(vm);
    let len = char_len(vm, this, encoding)?;
    let char = Str::new(vm, &this.input[..len], encoding);
    this.edit(vm).input.consume(len);
    decode(vm, this, char).map(Some)
}

#[method(IO, "ungetbyte")]
fn ungetbyte(vm: &mut Vm, this: Open, value: Value) -> Result<()> {
    let io = io_check_readable(vm, this.0)?;
    if let Some(number) = value.as_big() {
        io.edit(vm).input.prepend(&[number & 0xff_u8]);
    } else if let Nilable(Some(text)) = vm.convert::<Nilable<Str>>(value)? {
        room_for(vm, io, text.len())?.prepend(text.bytes());
    }
    Ok(())
}

#[method(IO, "ungetc")]
fn ungetc(vm: &mut Vm, this: Open, value: Value) -> Result<()> {
    let (io, encoding) = (io_check_readable(vm, this.0)?, this.0.source_encoding(vm));
    let text = match value.is_integer() {
        true => {
            let name = io.internal.unwrap_or(encoding).into_value(vm)?;
            vm.call(value, "chr", &[name])?
        }
        false => value,
    };
    let text: Str = vm.convert(text)?;
    let text = if io.internal.is_some() { text::transcode(vm, text, encoding, None)? } else { text };
    room_for(vm, io, text.len())?.prepend(text.bytes());
    Ok(())
}
