//! Finding one place in a string.

use super::bytes::check_boundary;
use super::pattern::{Pattern, is_regexp};
use super::position;
use alloc::format;
use balas_vm::*;

#[method(String, "include?", leaf)]
fn includes(vm: &mut Vm, this: Str, other: Str) -> Result<bool> {
    Ok(Pattern::Text(other).locate(vm, this, Some(Start::From(0)))?.is_some())
}

#[method(String, "index", reads_caller)]
fn index(vm: &mut Vm, this: Str, pattern: Pattern, from: Option<Index>) -> Result<Option<usize>> {
    let start = from.map_or(Some(0), |from| position::offset(vm, this, from)).map(Start::From);
    Ok(pattern.locate(vm, this, start)?.map(|span| position::index(vm, this, span.start)))
}

#[method(String, "rindex", reads_caller)]
fn rindex(vm: &mut Vm, this: Str, pattern: Pattern, up_to: Option<Index>) -> Result<Option<usize>> {
    let limit =
        up_to.map_or(Some(this.len()), |index| position::offset(vm, this, index).or((index.0 > 0).then(|| this.len())));
    Ok(pattern.locate(vm, this, limit.map(Start::UpTo))?.map(|span| position::index(vm, this, span.start)))
}

#[method(String, "byteindex", reads_caller)]
fn byteindex(vm: &mut Vm, this: Str, pattern: Pattern, from: Option<Index>) -> Result<Option<usize>> {
    let from = from.map_or(Some(0), |from| from.up_to(this.len()));
    from.map_or(Ok(()), |from| check_boundary(vm, this, from))?;
    Ok(pattern.locate(vm, this, from.map(Start::From))?.map(|span| span.start))
}

#[method(String, "byterindex", reads_caller)]
fn byterindex(vm: &mut Vm, this: Str, pattern: Pattern, up_to: Option<Index>) -> Result<Option<usize>> {
    let limit = up_to.map_or(Some(this.len()), |index| index.from_start(this.len())).map(|limit| limit.min(this.len()));
    limit.map_or(Ok(()), |limit| check_boundary(vm, this, limit))?;
    Ok(pattern.locate(vm, this, limit.map(Start::UpTo))?.map(|span| span.start))
}

pub(super) fn has_prefix(vm: &mut Vm, this: Str, prefix: Str) -> Result<bool> {
    this.check_compatible(vm, prefix)?;
    Ok(this.bytes().starts_with(prefix.bytes()) && this.is_boundary(prefix.len()))
}

pub(super) fn has_suffix(vm: &mut Vm, this: Str, suffix: Str) -> Result<bool> {
    this.check_compatible(vm, suffix)?;
    Ok(this.bytes().ends_with(suffix.bytes()) && this.is_boundary(this.len() - suffix.len()))
}

#[method(String, "start_with?", reads_caller)]
fn starts_with(vm: &mut Vm, this: Str, prefixes: Rest) -> Result<bool> {
    for &prefix in prefixes.iter() {
        let found = match vm.convert(prefix)? {
            Pattern::Text(prefix) => has_prefix(vm, this, prefix)?,
            regexp => regexp.locate(vm, this, Some(Start::At(0)))?.is_some(),
        };
        if found {
            return Ok(true);
        }
    }
    Ok(false)
}

#[method(String, "end_with?")]
fn ends_with(vm: &mut Vm, this: Str, suffixes: Rest) -> Result<bool> {
    for &suffix in suffixes.iter() {
        let suffix = vm.convert(suffix)?;
        if has_suffix(vm, this, suffix)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The text before, of and after what is found. With nothing found, `missing` says where the cut falls.
fn cut(
    vm: &mut Vm,
    this: Str,
    separator: Value,
    start: fn(usize) -> Start,
    missing: fn(usize) -> usize,
) -> Result<Array> {
    let pattern = match vm.try_convert(separator) {
        _ if is_regexp(separator) => Pattern::Regexp(separator),
        text => Pattern::Text(text?.ok_or_else(|| type_mismatch(vm, separator))?),
    };
    let span = pattern.locate(vm, this, Some(start(this.len())))?;
    let middle = match pattern {
        Pattern::Text(text) if span.is_some() => text.copy(vm),
        _ => this.substring(vm, span.clone().unwrap_or_default()),
    };
    let span = span.unwrap_or_else(|| missing(this.len())..missing(this.len()));
    let parts = [this.substring(vm, 0..span.start), middle, this.substring(vm, span.end..this.len())];
    Ok(Array::from_slice(vm, &parts.map(Value::from)))
}

fn type_mismatch(vm: &mut Vm, value: Value) -> Unwind {
    vm.error(Builtin::TypeError, format!("type mismatch: {} given", vm.class_name_of(value)))
}

#[method(String, "partition", reads_caller)]
fn partition(vm: &mut Vm, this: Str, separator: Value) -> Result<Array> {
    cut(vm, this, separator, |_| Start::From(0), |len| len)
}

#[method(String, "rpartition", reads_caller)]
fn rpartition(vm: &mut Vm, this: Str, separator: Value) -> Result<Array> {
    cut(vm, this, separator, Start::UpTo, |_| 0)
}

#[method(String, "=~", reads_caller)]
fn match_index(vm: &mut Vm, this: Str, other: Value) -> Result<Value> {
    if is_regexp(other) {
        vm.patterns()?.match_index(vm, other, this).into_value(vm)
    } else if other.is::<Str>() {
        Err(vm.error(Builtin::TypeError, "type mismatch: String given"))
    } else {
        vm.call(other, Name::MATCH, &[this.into()])
    }
}

/// A Regexp, or one whose source is the String given.
#[primitive]
fn to_regexp(vm: &mut Vm, pattern: Value) -> Result<Value> {
    match Pattern::expected(vm, pattern)? {
        Pattern::Text(source) => vm.patterns()?.compile(vm, source),
        Pattern::Regexp(regexp) => Ok(regexp),
    }
}

#[method(String, "match?")]
fn matches(vm: &mut Vm, this: Str, pattern: Value, from: Option<Index>) -> Result<bool> {
    let regexp = to_regexp(vm, pattern)?;
    let Some(from) = from.map_or(Some(0), |from| position::offset(vm, this, from)) else { return Ok(false) };
    vm.patterns()?.search(vm, regexp, this, Start::From(from), &mut Offsets::new())
}
