//! Reading and replacing parts of a string by character position.

use super::Mutable;
use super::bytes::index_error;
use super::pattern::{Pattern, is_regexp};
use super::position;
use crate::range::{Span, out_of_range};
use alloc::format;
use balas_vm::*;
use core::ops::Range;

#[method(String, "length" | "size", leaf)]
fn length(vm: &mut Vm, this: Str) -> usize {
    position::count(vm, this)
}

#[inline]
fn char_span(vm: &mut Vm, this: Str, start: Index, count: usize) -> Option<Range<usize>> {
    let start = position::offset(vm, this, start)?;
    Some(start..this.advance(start, count).unwrap_or(this.len()))
}

/// Why the arguments of `[]` select nothing.
enum Miss {
    Index(i64),
    Length(i64),
    Range,
    Text,
    Regexp,
    NoGroup(i64),
    UnsetGroup(usize),
}

type Selection = core::result::Result<Range<usize>, Miss>;

fn select_group(vm: &mut Vm, this: Str, regexp: Value, key: Option<Value>) -> Result<Selection> {
    let Some(found) = Pattern::Regexp(regexp).matched(vm, this, Start::From(0))? else { return Ok(Err(Miss::Regexp)) };
    let key = key.unwrap_or(Value::small(0));
    let group = match found.named(vm, key)? {
        Some(group) => group,
        None => {
            let index = i64::from(vm.convert::<i32>(key)?);
            match Index(index).within(found.group_count()) {
                Some(group) if group > 0 || index == 0 => group,
                _ => return Ok(Err(Miss::NoGroup(index))),
            }
        }
    };
    Ok(found.span(group).filter(|span| span.end <= this.len()).ok_or(Miss::UnsetGroup(group)))
}

/// The bytes that the arguments of `[]` select. A lone index may be that of the end.
#[inline]
fn select(vm: &mut Vm, this: Str, key: Value, count: Option<Value>) -> Result<Selection> {
    if is_regexp(key) {
        return select_group(vm, this, key, count);
    }
    if count.is_none() && key.is_heap() {
        if let Some(text) = key.cast() {
            return Ok(Pattern::Text(text).locate(vm, this, Some(Start::From(0)))?.ok_or(Miss::Text));
        }
        if let Some(bounds) = Span::of(vm, key)? {
            let chars = bounds.within(position::count(vm, this));
            return Ok(chars
                .and_then(|chars| char_span(vm, this, Index(chars.start as i64), chars.len()))
                .ok_or(Miss::Range));
        }
    }
    let index: Index = vm.convert(key)?;
    Ok(match count.map_or(Ok(1), |count| vm.convert::<i64>(count))? {
        count @ ..0 => Err(Miss::Length(count)),
        count => char_span(vm, this, index, usize::try_from(count).unwrap_or(usize::MAX)).ok_or(Miss::Index(index.0)),
    })
}

#[inline]
fn select_existing(vm: &mut Vm, this: Str, key: Value, count: Option<Value>) -> Result<Option<Range<usize>>> {
    let span = select(vm, this, key, count)?.ok();
    let is_index = |vm: &Vm| count.is_none() && !key.is::<Str>() && !is_regexp(key) && vm.range_parts(key).is_none();
    Ok(span.filter(|span| !span.is_empty() || !is_index(vm)))
}

#[method(String, "[]" | "slice", reads_caller)]
fn slice(vm: &mut Vm, this: Str, key: Value, count: Option<Value>) -> Result<Option<Str>> {
    let span = select_existing(vm, this, key, count)?;
    Ok(span
        .map(|span| key.cast::<Str>().map_or_else(|| (this, span), |text| (text, 0..text.len())))
        .map(|(source, span)| source.substring(vm, span)))
}

#[method(String, "slice!", reads_caller)]
fn remove(vm: &mut Vm, this: Mutable, key: Value, count: Option<Value>) -> Result<Option<Str>> {
    let Mutable(this) = this;
    let Some(span) = select_existing(vm, this, key, count)? else { return Ok(None) };
    vm.check_frozen(this)?;
    let (part, range) = (this.substring(vm, span.clone()), this.code_range_without(span.clone()));
    if span.start == 0 {
        this.drop_front(span.end)
    } else {
        this.splice(vm, span, &[])
    }
    this.set_code_range(range);
    Ok(Some(part))
}

/// Replaces the bytes in `span` by `text`, settling the encoding.
pub(super) fn splice(vm: &mut Vm, this: Str, span: Range<usize>, text: Str) -> Result<()> {
    vm.check_frozen(this)?;
    if span.end > this.len() {
        return Err(vm.error(Builtin::RuntimeError, "string modified"));
    }
    let encoding = this.check_compatible(vm, text)?;
    let range = match (this.code_range_without(span.clone()), text.code_range()) {
        (kept, CodeRange::Ascii) if encoding == this.encoding() => kept,
        (CodeRange::Ascii | CodeRange::Valid, CodeRange::Valid) if text.encoding() == this.encoding() => {
            CodeRange::Valid
        }
        _ => CodeRange::Unknown,
    };
    let text = if text == this { text.copy(vm) } else { text };
    this.splice(vm, span, text.bytes());
    this.set_encoding(encoding);
    this.set_code_range(range);
    Ok(())
}

#[method(String, "[]=", reads_caller)]
fn assign(vm: &mut Vm, this: Str, key: Value, second: Value, third: Option<Value>) -> Result<Value> {
    let value = third.unwrap_or(second);
    let message = match select(vm, this, key, third.map(|_| second))? {
        Ok(span) => {
            let text = vm.convert(value)?;
            return splice(vm, this, span, text).map(|()| value);
        }
        Err(Miss::Index(index)) => return Err(index_error(vm, index)),
        Err(Miss::Range) => return Err(out_of_range(vm, key)),
        Err(Miss::Length(count)) => format!("negative length {count}"),
        Err(Miss::Text) => "string not matched".into(),
        Err(Miss::Regexp) => "regexp not matched".into(),
        Err(Miss::NoGroup(index)) => format!("index {index} out of regexp"),
        Err(Miss::UnsetGroup(group)) => format!("regexp group {group} not matched"),
    };
    Err(vm.error(Builtin::IndexError, message))
}

#[method(String, "insert", leaf)]
fn insert(vm: &mut Vm, this: Str, index: i64, text: Str) -> Result<Str> {
    // A negative index counts from after the last character.
    let position = if index < 0 { index + 1 } else { index };
    let at = if index == -1 { Some(this.len()) } else { this.char_offset(Index(position)) };
    let at = at.ok_or_else(|| index_error(vm, position))?;
    splice(vm, this, at..at, text).map(|()| this)
}

#[method(String, "chr", leaf)]
fn chr(vm: &mut Vm, this: Str) -> Str {
    this.substring(vm, 0..this.char_len(0))
}

fn code_at(vm: &mut Vm, this: Str, offset: usize) -> Result<u32> {
    let decoded = this.encoding().decode(&this.bytes()[offset..]);
    decoded.map(|(code, _)| code).map_err(|_| vm.invalid_bytes(this.encoding()))
}

#[method(String, "ord", leaf)]
fn ord(vm: &mut Vm, this: Str) -> Result<u32> {
    if this.is_empty() { Err(vm.error(Builtin::ArgumentError, "empty string")) } else { code_at(vm, this, 0) }
}

// The primitives below walk a frozen string, at offsets that earlier steps gave.

#[primitive(leaf)]
fn string_size_of(string: Str) -> usize {
    string.len()
}

#[primitive(leaf)]
fn string_char_end(string: Str, offset: usize) -> usize {
    offset + string.char_len(offset)
}

#[primitive(leaf)]
fn string_grapheme_end(string: Str, offset: usize) -> usize {
    offset + string.encoding().grapheme_len(&string.bytes()[offset..])
}

#[primitive(leaf)]
fn string_code_at(vm: &mut Vm, string: Str, offset: usize) -> Result<u32> {
    if string.is_narrow() { Ok(string.bytes()[offset].into()) } else { code_at(vm, string, offset) }
}

#[primitive(leaf)]
fn string_between(vm: &mut Vm, string: Str, start: usize, end: usize) -> Str {
    string.substring(vm, start..end)
}

#[primitive(leaf)]
fn string_chars(vm: &mut Vm, this: Str) -> Result<Array> {
    let (chars, mut at) = (Array::new(vm), 0);
    chars.reserve(vm, this.char_count())?;
    while at < this.len() {
        let end = string_char_end(this, at);
        let char = this.substring(vm, at..end);
        chars.push(vm, char);
        vm.check_halt()?;
        at = end;
    }
    Ok(chars)
}
