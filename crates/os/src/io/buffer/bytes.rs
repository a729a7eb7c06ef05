//! Comparing, copying and combining runs of a buffer's bytes.

use std::ptr::NonNull;

use balas_vm::*;

use super::span::{offset_or_zero, span};
use super::{Buffer, readable, writable};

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

/// Where a copy goes, and how much of its source it passes over.
struct Place {
    offset: Option<Value>,
    length: Option<Value>,
    skip: Option<Value>,
}

/// Copies from a String or a buffer, which may overlap this one.
fn copy_in(vm: &mut Vm, this: Buffer, source: Value, place: Place) -> Result<usize> {
    let target = NonNull::from(writable(vm, this)?);
    let source = match source.cast() {
        Some(buffer) => readable(vm, buffer)?,
        None => vm.convert::<Str>(source)?.bytes(),
    };
    let skipped = offset_or_zero(vm, place.skip)?;
    let source = source
        .get(skipped..)
        .ok_or_else(|| vm.error(Builtin::ArgumentError, "The given source offset is bigger than the source itself!"))?;
    let length = place.length.and_then(Value::non_nil).unwrap_or(Value::small(source.len() as i64));
    let span = span(vm, target.len(), place.offset, Some(length))?;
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
    copy_in(vm, this, text.into(), Place { offset, length, skip })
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
    copy_in(vm, this, source.into(), Place { offset, length, skip })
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
