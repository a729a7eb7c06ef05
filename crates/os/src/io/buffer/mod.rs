//! IO::Buffer: a run of bytes that it owns, maps, or borrows from a String or another buffer.

mod memory;
mod values;

use std::ops::Range;
use std::ptr::NonNull;

use balas_vm::*;

use super::stream::{self, Open};
use crate::error::OrRaise;
use memory::Owned;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Flags: u32 {
        const EXTERNAL = 1;
        const INTERNAL = 2;
        const MAPPED = 4;
        const SHARED = 8;
        const FILE = 16;
        const LOCKED = 32;
        const PRIVATE = 64;
        const READONLY = 128;
    }
}

#[derive(Default)]
enum Source {
    #[default]
    Null,
    Owned(Owned),
    Text(Str, usize),
    /// A buffer that owned its memory when it was sliced, and the offset in it.
    Slice(Buffer, usize),
}

#[derive(Default)]
pub struct BufferData {
    source: Source,
    size: usize,
    flags: Flags,
}

type Buffer = Gc<BufferData>;

impl Record for BufferData {
    const NAME: &'static str = "IO::Buffer";

    fn trace(&self, marker: &mut Marker) {
        match self.source {
            Source::Text(text, _) => marker.mark(text),
            Source::Slice(buffer, _) => marker.mark(buffer),
            _ => {}
        }
    }
}

/// Where the bytes are now, unless their owner has shrunk or let them go.
#[inline]
fn locate(vm: &mut Vm, buffer: Buffer, writing: bool) -> Option<NonNull<[u8]>> {
    let (whole, offset) = match &mut buffer.edit(vm).source {
        Source::Null => return Some(NonNull::from(&[][..])),
        Source::Owned(owned) => return Some(owned.bytes()),
        Source::Text(text, offset) if writing => (NonNull::from(text.bytes_mut(vm)), *offset),
        Source::Text(text, offset) => (NonNull::from(text.bytes()), *offset),
        Source::Slice(owner, offset) => {
            (locate(vm, *owner, writing).filter(|_| matches!(owner.source, Source::Owned(_)))?, *offset)
        }
    };
    // SAFETY: the range is inside `whole`.
    (offset + buffer.size <= whole.len())
        .then(|| NonNull::slice_from_raw_parts(unsafe { whole.cast().add(offset) }, buffer.size))
}

/// The bytes, which must not be kept across a call into Ruby.
#[inline]
pub fn readable<'a>(vm: &mut Vm, buffer: Buffer) -> Result<&'a [u8]> {
    let bytes = locate(vm, buffer, false)
        .ok_or_else(|| vm.error("IO::Buffer::InvalidatedError", "Buffer has been invalidated!"))?;
    // SAFETY: only Ruby code can free or resize them.
    Ok(unsafe { bytes.as_ref() })
}

#[inline]
pub fn writable<'a>(vm: &mut Vm, buffer: Buffer) -> Result<&'a mut [u8]> {
    let is_frozen = |source: &Source| matches!(*source, Source::Text(text, _) if Value::from(text).is_frozen());
    if buffer.flags.contains(Flags::READONLY) || Value::from(buffer).is_frozen() || is_frozen(&buffer.source) {
        return Err(vm.error("IO::Buffer::AccessError", "Buffer is not writable!"));
    }
    let mut bytes =
        locate(vm, buffer, true).ok_or_else(|| vm.error("IO::Buffer::InvalidatedError", "Buffer is invalid!"))?;
    // SAFETY: as for `readable`.
    Ok(unsafe { bytes.as_mut() })
}

/// An offset, a length or a size, which must be an Integer that is not negative.
#[primitive]
#[inline]
fn buffer_count(vm: &mut Vm, value: Value, what: Symbol) -> Result<usize> {
    count(vm, value, &vm.name_text(what.0))
}

#[inline]
fn count(vm: &mut Vm, value: Value, what: &str) -> Result<usize> {
    if !value.is_integer() {
        return Err(vm.error(Builtin::TypeError, "not an Integer"));
    }
    let number: i64 = vm.convert(value)?;
    number.try_into().map_err(|_| vm.error(Builtin::ArgumentError, format!("{what} can't be negative!")))
}

/// The part of `size` bytes that an offset and a length select. The default is all the rest.
fn span(vm: &mut Vm, size: usize, offset: Option<Value>, length: Option<Value>) -> Result<Range<usize>> {
    let start = offset.and_then(Value::non_nil).map_or(Ok(0), |offset| count(vm, offset, "Offset"))?;
    let fault = match length.and_then(Value::non_nil).map(|length| count(vm, length, "Length")).transpose()? {
        None if start <= size => return Ok(start..size),
        None => "The given offset is bigger than the buffer size!",
        Some(length) if start + length <= size => return Ok(start..start + length),
        Some(_) => "Specified offset+length is bigger than the buffer size!",
    };
    Err(vm.error(Builtin::ArgumentError, fault))
}

#[method(IO::Buffer, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Buffer {
    Gc::new(vm, this, BufferData::default())
}

#[primitive(leaf)]
fn page_size() -> usize {
    rustix::param::page_size()
}

fn default_flags(size: usize) -> Flags {
    if size >= page_size() { Flags::MAPPED } else { Flags::INTERNAL }
}

fn fresh(vm: &mut Vm, size: usize, flags: Flags) -> Result<BufferData> {
    let owned = match flags {
        _ if size == 0 => return Ok(BufferData::default()),
        _ if flags.contains(Flags::INTERNAL) => Owned::on_heap(size),
        _ if flags.contains(Flags::MAPPED) => Owned::map(None, size, true, flags.contains(Flags::SHARED)),
        _ => return Err(vm.error("IO::Buffer::AllocationError", "Could not allocate buffer!")),
    };
    let source = Source::Owned(owned.or_raise(vm)?);
    vm.heap.add_pressure(size);
    Ok(BufferData { source, size, flags })
}

fn check_unlocked(vm: &mut Vm, buffer: Buffer, message: &str) -> Result<()> {
    if buffer.flags.contains(Flags::LOCKED) { Err(vm.error("IO::Buffer::LockedError", message)) } else { Ok(()) }
}

#[method(IO::Buffer, "initialize", private)]
fn initialize(vm: &mut Vm, this: Buffer, size: Option<Value>, flags: Option<Value>) -> Result<()> {
    check_unlocked(vm, this, "Buffer is locked!")?;
    let size = size.map_or(Ok(16 * page_size()), |size| count(vm, size, "Size"))?;
    let flags = flags.map(|flags| count(vm, flags, "Flags")).transpose()?;
    *this.edit(vm) = fresh(vm, size, flags.map_or(default_flags(size), |bits| Flags::from_bits_retain(bits as u32)))?;
    Ok(())
}

#[method(IO::Buffer, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Buffer, original: Buffer) -> Result<Buffer> {
    if this != original {
        initialize(vm, this, Some(Value::small(original.size as i64)), None)?;
        writable(vm, this)?.copy_from_slice(readable(vm, original)?);
    }
    Ok(this)
}

#[primitive]
fn buffer_over(vm: &mut Vm, this: Module, text: Str, writable: bool) -> Buffer {
    let flags = if writable { Flags::EXTERNAL } else { Flags::EXTERNAL | Flags::READONLY };
    Gc::new(vm, this, BufferData { source: Source::Text(text, 0), size: text.len(), flags })
}

/// Locks or unlocks a String, and says whether it was locked before.
#[primitive(leaf)]
fn lock_string(text: Str, locked: bool) -> bool {
    let was = text.is_locked();
    text.set_locked(locked);
    was
}

#[primitive]
fn buffer_map(vm: &mut Vm, this: Module, file: Open, size: usize, offset: usize, bits: i32) -> Result<Buffer> {
    let asked = Flags::from_bits_retain(bits as u32);
    let (shared, writable) = (!asked.contains(Flags::PRIVATE), !asked.contains(Flags::READONLY));
    let owned =
        Owned::map(Some((file.0.descriptor(), offset as u64)), size, writable, shared).or_raise_on(vm, file.0.path)?;
    let sharing = if shared { Flags::EXTERNAL | Flags::SHARED } else { Flags::PRIVATE };
    let flags = Flags::MAPPED | Flags::FILE | sharing | asked & Flags::READONLY;
    Ok(Gc::new(vm, this, BufferData { source: Source::Owned(owned), size, flags }))
}

#[method(IO::Buffer, "size", leaf)]
fn size(this: Buffer) -> usize {
    this.size
}

#[primitive(leaf)]
fn buffer_flags(this: Buffer) -> u32 {
    this.flags.bits()
}

#[primitive(leaf)]
fn buffer_set_locked(vm: &mut Vm, buffer: Buffer, locked: bool) {
    buffer.edit(vm).flags.set(Flags::LOCKED, locked);
}

#[method(IO::Buffer, "null?", leaf)]
fn is_null(this: Buffer) -> bool {
    matches!(this.source, Source::Null)
}

#[method(IO::Buffer, "valid?", leaf)]
fn is_valid(vm: &mut Vm, this: Buffer) -> bool {
    locate(vm, this, false).is_some()
}

#[method(IO::Buffer, "to_s")]
fn describe(vm: &mut Vm, this: Buffer) -> String {
    let bytes = locate(vm, this, false);
    let address = bytes.filter(|_| !is_null(this)).map_or(0, |bytes| bytes.addr().get());
    let mut words: Vec<_> = is_null(this).then_some("NULL").into_iter().collect();
    let order = ["EXTERNAL", "INTERNAL", "MAPPED", "FILE", "SHARED", "LOCKED", "READONLY", "PRIVATE"];
    words.extend(order.into_iter().filter(|name| Flags::from_name(name).is_some_and(|flag| this.flags.contains(flag))));
    words.extend(matches!(this.source, Source::Text(..) | Source::Slice(..)).then_some("SLICE"));
    words.extend(bytes.is_none().then_some("INVALID"));
    let words: String = words.into_iter().flat_map(|word| [" ", word]).collect();
    format!("#<{} {address:#018x}+{}{words}>", vm.class_name_of(this.into()), this.size)
}

#[method(IO::Buffer, "free")]
fn free(vm: &mut Vm, this: Buffer) -> Result<Buffer> {
    check_unlocked(vm, this, "Buffer is locked!")?;
    *this.edit(vm) = BufferData::default();
    Ok(this)
}

#[method(IO::Buffer, "transfer")]
fn transfer(vm: &mut Vm, this: Buffer) -> Result<Buffer> {
    check_unlocked(vm, this, "Cannot transfer ownership of locked buffer!")?;
    let heir = allocate(vm, vm.class_of(this.into()));
    *heir.edit(vm) = std::mem::take(this.edit(vm));
    Ok(heir)
}

#[method(IO::Buffer, "resize")]
fn resize(vm: &mut Vm, this: Buffer, size: Value) -> Result<Buffer> {
    let size = count(vm, size, "Size")?;
    check_unlocked(vm, this, "Cannot resize locked buffer!")?;
    if this.flags.contains(Flags::EXTERNAL) {
        return Err(vm.error("IO::Buffer::AccessError", "Cannot resize external buffer!"));
    }
    if size == 0 && this.flags.contains(Flags::MAPPED) {
        return Err(rustix::io::Errno::INVAL).or_raise(vm);
    }
    if let (Source::Owned(Owned::Heap(bytes)), 1..) = (&mut this.edit(vm).source, size) {
        bytes.try_reserve(size.saturating_sub(bytes.len())).map_err(|_| rustix::io::Errno::NOMEM).or_raise(vm)?;
        bytes.resize(size, 0);
        this.edit(vm).size = size;
        return Ok(this);
    }
    let flags = if matches!(this.source, Source::Owned(_)) { this.flags } else { default_flags(size) };
    let (mut resized, old) = (fresh(vm, size, flags)?, readable(vm, this)?);
    if let Source::Owned(owned) = &mut resized.source {
        let kept = size.min(old.len());
        // SAFETY: nothing else knows of the new memory yet.
        unsafe { owned.bytes().as_mut()[..kept].copy_from_slice(&old[..kept]) };
    }
    *this.edit(vm) = resized;
    Ok(this)
}

#[method(IO::Buffer, "slice")]
fn slice(vm: &mut Vm, this: Buffer, offset: Option<Value>, length: Option<Value>) -> Result<Buffer> {
    let span = span(vm, this.size, offset, length)?;
    let source = match this.source {
        Source::Null => Source::Null,
        Source::Owned(_) => Source::Slice(this, span.start),
        Source::Text(text, offset) => Source::Text(text, offset + span.start),
        Source::Slice(owner, offset) => Source::Slice(owner, offset + span.start),
    };
    Ok(Gc::new(
        vm,
        vm.class_of(this.into()),
        BufferData { source, size: span.len(), flags: this.flags & Flags::READONLY },
    ))
}

#[method(IO::Buffer, "<=>")]
fn compare(vm: &mut Vm, this: Buffer, other: Buffer) -> Result<std::cmp::Ordering> {
    let (ours, theirs) = (readable(vm, this)?, readable(vm, other)?);
    Ok(ours.len().cmp(&theirs.len()).then_with(|| ours.cmp(theirs)))
}

#[method(IO::Buffer, "get_string")]
fn get_string(
    vm: &mut Vm,
    this: Buffer,
    offset: Option<Value>,
    length: Option<Value>,
    encoding: Option<Encoding>,
) -> Result<Str> {
    let bytes = readable(vm, this)?;
    let span = span(vm, bytes.len(), offset, length)?;
    Ok(Str::new(vm, &bytes[span], encoding.unwrap_or(Encoding::BINARY)))
}

/// Copies from a String or a buffer, which may overlap this one. `place` is the offset, length and source offset.
fn copy_in(vm: &mut Vm, this: Buffer, source: Value, place: [Option<Value>; 3]) -> Result<usize> {
    let target = NonNull::from(writable(vm, this)?);
    let source = match source.cast() {
        Some(buffer) => readable(vm, buffer)?,
        None => vm.convert::<Str>(source)?.bytes(),
    };
    let skipped = place[2].and_then(Value::non_nil).map_or(Ok(0), |offset| count(vm, offset, "Offset"))?;
    let source = source
        .get(skipped..)
        .ok_or_else(|| vm.error(Builtin::ArgumentError, "The given source offset is bigger than the source itself!"))?;
    let span = span(
        vm,
        target.len(),
        place[0],
        place[1].and_then(Value::non_nil).or(Some(Value::small(source.len() as i64))),
    )?;
    if span.len() > source.len() {
        return Err(vm.error(Builtin::ArgumentError, "Specified source offset+length is bigger than the source size!"));
    }
    // SAFETY: both ranges have just been checked.
    unsafe { target.cast::<u8>().add(span.start).as_ptr().copy_from(source.as_ptr(), span.len()) };
    Ok(span.len())
}

#[method(IO::Buffer, "set_string")]
fn set_string(
    vm: &mut Vm,
    this: Buffer,
    text: Str,
    offset: Option<Value>,
    length: Option<Value>,
    skip: Option<Value>,
) -> Result<usize> {
    copy_in(vm, this, text.into(), [offset, length, skip])
}

#[method(IO::Buffer, "copy")]
fn copy(
    vm: &mut Vm,
    this: Buffer,
    source: Buffer,
    offset: Option<Value>,
    length: Option<Value>,
    skip: Option<Value>,
) -> Result<usize> {
    copy_in(vm, this, source.into(), [offset, length, skip])
}

#[method(IO::Buffer, "clear")]
fn clear(vm: &mut Vm, this: Buffer, byte: Option<i64>, offset: Option<Value>, length: Option<Value>) -> Result<Buffer> {
    let bytes = writable(vm, this)?;
    let span = span(vm, bytes.len(), offset, length)?;
    bytes[span].fill(byte.unwrap_or(0) as u8);
    Ok(this)
}

/// Combines each byte with the next of `mask`, which repeats.
#[primitive]
fn buffer_mask(vm: &mut Vm, this: Buffer, mask: Buffer, operator: Symbol) -> Result<Buffer> {
    let mask = readable(vm, mask)?;
    let own = readable(vm, this)?.as_ptr_range();
    if mask.is_empty() {
        return Err(vm.error("IO::Buffer::MaskError", "Zero-length mask given!"));
    }
    if own.start < mask.as_ptr_range().end && mask.as_ptr() < own.end {
        return Err(vm.error("IO::Buffer::MaskError", "Mask overlaps source buffer!"));
    }
    let pairs = writable(vm, this)?.iter_mut().zip(mask.iter().cycle());
    match vm.symbols.text(operator.0) {
        b"&" => pairs.for_each(|(byte, mask)| *byte &= mask),
        b"|" => pairs.for_each(|(byte, mask)| *byte |= mask),
        _ => pairs.for_each(|(byte, mask)| *byte ^= mask),
    }
    Ok(this)
}

#[method(IO::Buffer, "not!")]
fn invert(vm: &mut Vm, this: Buffer) -> Result<Buffer> {
    writable(vm, this)?.iter_mut().for_each(|byte| *byte = !*byte);
    Ok(this)
}

/// One system call on the bytes from `offset`, at `position` in the file if that is given. It answers with a count,
/// or with an error number made negative. Other threads may change the buffer meanwhile, so the system sees a copy.
#[primitive]
fn buffer_exchange(
    vm: &mut Vm,
    this: Buffer,
    io: Open,
    offset: Value,
    position: Nilable<usize>,
    reading: bool,
) -> Result<i64> {
    let all = if reading { &*writable(vm, this)? } else { readable(vm, this)? };
    let span = span(vm, all.len(), Some(offset), None)?;
    let mut bytes = if reading { vec![0; span.len()] } else { all[span.clone()].to_vec() };
    let result = loop {
        match stream::attempt(vm, io.0, |fd| match (reading, position.0) {
            (true, None) => rustix::io::read(fd, &mut bytes[..]),
            (true, Some(position)) => rustix::io::pread(fd, &mut bytes[..], position as u64),
            (false, None) => rustix::io::write(fd, &bytes),
            (false, Some(position)) => rustix::io::pwrite(fd, &bytes, position as u64),
        }) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {
                stream::recover(vm, io.0, rustix::event::PollFlags::IN, error)?
            }
            result => break result,
        }
    };
    if let (Ok(&count), true) = (result.as_ref(), reading) {
        let target = writable(vm, this)?;
        let span = self::span(vm, target.len(), Some(offset), Some(Value::small(count as i64)))?;
        target[span].copy_from_slice(&bytes[..count]);
    }
    Ok(result.map_or_else(|error| -i64::from(error.raw_os_error().unwrap_or(libc::EIO)), |count| count as i64))
}
