//! Giving a buffer its memory, and resizing, lending and freeing that.

use balas_vm::*;

use super::memory::Owned;
use super::span::{count, span};
use super::{Buffer, BufferData, Flags, Source, readable, writable};
use crate::error::OrRaise;
use crate::io::Open;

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
        _ if flags.contains(Flags::MAPPED) => Owned::map(None, size, flags - Flags::READONLY),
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
    let sharing = if asked.contains(Flags::PRIVATE) { Flags::PRIVATE } else { Flags::EXTERNAL | Flags::SHARED };
    let flags = Flags::MAPPED | Flags::FILE | sharing | asked & Flags::READONLY;
    let owned = Owned::map(Some((file.0.descriptor(), offset as u64)), size, flags).or_raise_on(vm, file.0.path)?;
    Ok(Gc::new(vm, this, BufferData { source: Source::Owned(owned), size, flags }))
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
        owned.bytes()[..kept].copy_from_slice(&old[..kept]);
    }
    *this.edit(vm) = resized;
    Ok(this)
}

#[method(IO::Buffer, "transfer")]
fn transfer(vm: &mut Vm, this: Buffer) -> Result<Buffer> {
    check_unlocked(vm, this, "Cannot transfer ownership of locked buffer!")?;
    let heir = allocate(vm, vm.class_of(this.into()));
    *heir.edit(vm) = std::mem::take(this.edit(vm));
    Ok(heir)
}

#[method(IO::Buffer, "free")]
fn free(vm: &mut Vm, this: Buffer) -> Result<Buffer> {
    check_unlocked(vm, this, "Buffer is locked!")?;
    *this.edit(vm) = BufferData::default();
    Ok(this)
}
