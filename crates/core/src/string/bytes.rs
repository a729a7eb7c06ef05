//! A string as bytes, and its encoding.

use super::Mutable;
use crate::range::{Span, counted_span, out_of_range};
use alloc::format;
use balas_vm::*;
use core::ops::Range;

#[method(String, "bytesize", leaf)]
#[primitive(leaf)]
fn string_bytesize(this: Str) -> usize {
    this.len()
}

#[method(String, "empty?", leaf)]
fn is_empty(this: Str) -> bool {
    this.is_empty()
}

/// The byte at `index`, counting from the end when negative.
#[method(String, "getbyte", leaf)]
#[primitive(leaf)]
fn string_getbyte(this: Str, index: Index) -> Option<u8> {
    index.within(this.len()).map(|at| this.bytes()[at])
}

pub(super) fn index_error(vm: &mut Vm, index: i64) -> Unwind {
    vm.error(Builtin::IndexError, format!("index {index} out of string"))
}

fn low_byte(vm: &mut Vm, value: Value) -> Result<u8> {
    match value.as_small() {
        Some(small) => Ok(small as u8),
        None => Ok(vm.convert::<dashu_int::IBig>(value)? & 0xffu8),
    }
}

#[method(String, "setbyte")]
fn setbyte(vm: &mut Vm, this: Str, index: Index, value: Value) -> Result<Value> {
    let byte = low_byte(vm, value)?;
    vm.check_frozen(this)?;
    let at = index.within(this.len()).ok_or_else(|| index_error(vm, index.0))?;
    let stays_ascii = byte < 0x80 && this.known_code_range() == CodeRange::Ascii;
    this.bytes_mut(vm)[at] = byte;
    if stays_ascii {
        this.set_code_range(CodeRange::Ascii);
    }
    Ok(value)
}

#[primitive(leaf)]
fn string_bytes(vm: &mut Vm, this: Str) -> Result<Array> {
    let bytes = Array::new(vm);
    bytes.reserve(vm, this.len())?;
    this.bytes().iter().for_each(|&byte| bytes.push(vm, Value::small(byte.into())));
    Ok(bytes)
}

#[method(String, "byteslice")]
fn byteslice(vm: &mut Vm, this: Str, index: Value, count: Option<Value>) -> Result<Option<Str>> {
    let span = if let Some(count) = count {
        let (index, count) = (vm.convert(index)?, vm.convert(count)?);
        counted_span(this.len(), index, count)
    } else if let Some(bounds) = Span::of(vm, index)? {
        bounds.within(this.len())
    } else {
        vm.convert::<Index>(index)?.within(this.len()).map(|at| at..at + 1)
    };
    Ok(span.map(|span| this.substring(vm, span)))
}

pub(super) fn check_boundary(vm: &mut Vm, this: Str, offset: usize) -> Result<()> {
    if this.is_boundary(offset) {
        return Ok(());
    }
    Err(vm.error(Builtin::IndexError, format!("offset {offset} does not land on character boundary")))
}

/// The whole characters of `this` that a range, or an index and a length, select.
fn spliced_span(vm: &mut Vm, this: Str, selection: &[Value]) -> Result<Range<usize>> {
    let span = match *selection {
        [] => 0..this.len(),
        [range] => {
            let bounds = Span::of(vm, range)?.ok_or_else(|| vm.wrong_type(range, "Range"))?;
            bounds.within(this.len()).ok_or_else(|| out_of_range(vm, range))?
        }
        [index, count, ..] => {
            let (index, count): (Index, i64) = (vm.convert(index)?, vm.convert(count)?);
            if count < 0 {
                return Err(vm.error(Builtin::IndexError, format!("negative length {count}")));
            }
            counted_span(this.len(), index, count).ok_or_else(|| index_error(vm, index.0))?
        }
    };
    check_boundary(vm, this, span.start)?;
    check_boundary(vm, this, span.end).map(|()| span)
}

#[method(String, "bytesplice")]
fn bytesplice(vm: &mut Vm, this: Str, args: Rest) -> Result<Str> {
    let count = args.len();
    if !matches!(count, 2 | 3 | 5) {
        let message = format!("wrong number of arguments (given {count}, expected 2, 3, or 5)");
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    let (target, source) = args.split_at(if count == 2 || (count == 3 && !args[0].is_integer()) { 1 } else { 2 });
    let span = spliced_span(vm, this, target)?;
    let text: Str = vm.convert(source[0])?;
    let part = spliced_span(vm, text, &source[1..])?;
    let part = text.substring(vm, part);
    super::slice::splice(vm, this, span, part).map(|()| this)
}

#[method(String, "append_as_bytes", leaf)]
fn append_as_bytes(vm: &mut Vm, this: Mutable, parts: Rest) -> Result<Str> {
    if let Some(&other) = parts.iter().find(|part| !part.is_integer() && !part.is::<Str>()) {
        return Err(vm.wrong_type(other, "String or Integer"));
    }
    let (this, len) = (this.0, this.0.len());
    for &part in parts.iter() {
        match part.cast::<Str>() {
            Some(text) if text == this => this.extend(vm, &this.bytes()[..len]),
            Some(text) => this.extend(vm, text.bytes()),
            None => low_byte(vm, part).map(|byte| this.extend(vm, &[byte]))?,
        }
    }
    Ok(this)
}

#[method(String, "sum", leaf)]
fn sum(this: Str, bits: Option<i32>) -> u64 {
    let sum = this.bytes().iter().map(|&byte| u64::from(byte)).sum();
    match bits.unwrap_or(16) {
        bits @ 1..64 => sum & ((1 << bits) - 1),
        _ => sum,
    }
}

#[method(String, "encoding", leaf)]
fn encoding(this: Str) -> Encoding {
    this.encoding()
}

#[method(String, "force_encoding")]
fn force_encoding(vm: &mut Vm, this: Mutable, encoding: Value) -> Result<Str> {
    let is_unset =
        encoding.cast::<Str>().is_some_and(|name| name.bytes() == b"internal") && vm.encodings().internal.is_none();
    let encoding = if is_unset { Encoding::BINARY } else { vm.convert(encoding)? };
    if encoding != this.0.encoding() {
        vm.check_frozen(this.0)?;
        this.0.set_encoding(encoding);
    }
    Ok(this.0)
}

#[method(String, "b", leaf)]
fn binary(vm: &mut Vm, this: Str) -> Str {
    let copy = this.copy(vm);
    copy.set_encoding(Encoding::BINARY);
    copy
}

#[method(String, "ascii_only?", leaf)]
fn is_ascii_only(this: Str) -> bool {
    this.is_ascii()
}

#[method(String, "valid_encoding?", leaf)]
fn is_valid(this: Str) -> bool {
    !this.is_broken()
}
