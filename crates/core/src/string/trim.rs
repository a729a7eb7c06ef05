//! Taking text off the ends of a string.

use super::lines::final_newline_len;
use super::search::{has_prefix, has_suffix};
use super::selector::Selection;
use super::separators::line_separator;
use super::{Mutable, check_not_dummy};
use alloc::format;
use balas_vm::*;
use core::ops::Range;

impl Mutable {
    /// Keeps only `span`. Gives nil when that is everything.
    fn keep(self, vm: &mut Vm, span: Range<usize>) -> Result<Option<Str>> {
        vm.check_frozen(self.0)?;
        Ok((span.len() < self.0.len()).then(|| {
            if span.end < self.0.len() {
                self.0.truncate(vm, span.end);
            }
            self.0.drop_front(span.start);
            self.0
        }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ends {
    Left,
    Right,
    Both,
}

#[inline]
fn span_without(vm: &mut Vm, this: Str, ends: Ends, has: impl Fn(u32) -> bool) -> Result<Range<usize>> {
    let (bytes, encoding) = (this.bytes(), this.encoding());
    let (mut start, mut end) = (0, bytes.len());
    if this.is_narrow() && !encoding.is_dummy() && !this.is_broken() {
        if ends != Ends::Right {
            start = bytes.iter().take_while(|&&byte| has(byte.into())).count();
        }
        if ends != Ends::Left {
            end -= bytes[start..].iter().rev().take_while(|&&byte| has(byte.into())).count();
        }
        return Ok(start..end);
    }
    for char in this.chars().take_while(|_| ends != Ends::Right) {
        match char.code {
            Some(code) if has(code) => start += char.bytes.len(),
            None if !encoding.is_single_byte() => return Err(vm.invalid_bytes(encoding)),
            _ => break,
        }
    }
    if ends != Ends::Left {
        check_not_dummy(vm, this)?;
        if this.is_broken() {
            return Err(
                vm.error("Encoding::CompatibilityError", format!("invalid byte sequence in {}", encoding.name()))
            );
        }
        while end > start
            && let last = encoding.char_start(bytes, end - 1)
            && encoding.decode(&bytes[last..]).is_ok_and(|(code, _)| has(code))
        {
            end = last;
        }
    }
    Ok(start..end)
}

fn stripped(vm: &mut Vm, this: Str, selectors: Rest, ends: Ends) -> Result<Range<usize>> {
    if selectors.is_empty() {
        return span_without(vm, this, ends, |code| matches!(code, 0 | 0x09..=0x0d | 0x20));
    }
    let selection = Selection::new(vm, this, &selectors)?;
    span_without(vm, this, ends, |code| selection.has(code))
}

/// Whether the character that ends at `end` is the ASCII `byte`.
fn ends_in(this: Str, end: usize, byte: u8) -> bool {
    let unit = this.encoding().unit_len();
    end >= unit && this.encoding().decode(&this.bytes()[end - unit..end]) == Ok((byte.into(), unit))
}

fn chomped(vm: &mut Vm, this: Str, separator: Option<Nilable<Str>>) -> Result<Range<usize>> {
    let Some(separator) = separator.map_or_else(|| line_separator(vm).cast(), |given| given.0) else {
        return Ok(0..this.len());
    };
    let newline_len = |end| final_newline_len(&this.bytes()[..end], this.encoding());
    let mut end = this.len();
    if separator.is_empty() {
        while let len @ 1.. = newline_len(end) {
            end -= len;
        }
    } else if separator.len() == separator.encoding().unit_len() && ends_in(separator, separator.len(), b'\n') {
        end -= if ends_in(this, end, b'\r') { this.encoding().unit_len() } else { newline_len(end) };
    } else if has_suffix(vm, this, separator)? && !separator.is_broken() {
        end -= separator.len();
    }
    Ok(0..end)
}

fn chopped(this: Str) -> Range<usize> {
    0..match final_newline_len(this.bytes(), this.encoding()) {
        0 => this.encoding().char_start(this.bytes(), this.len().saturating_sub(1)),
        len => this.len() - len,
    }
}

fn after_prefix(vm: &mut Vm, this: Str, prefix: Str) -> Result<Range<usize>> {
    Ok(if has_prefix(vm, this, prefix)? { prefix.len() } else { 0 }..this.len())
}

fn before_suffix(vm: &mut Vm, this: Str, suffix: Str) -> Result<Range<usize>> {
    Ok(0..this.len() - if !suffix.is_broken() && has_suffix(vm, this, suffix)? { suffix.len() } else { 0 })
}

#[method(String, "chop", leaf)]
fn chop(vm: &mut Vm, this: Str) -> Str {
    this.substring(vm, chopped(this))
}

#[method(String, "chop!", leaf)]
fn chop_in_place(vm: &mut Vm, this: Mutable) -> Result<Option<Str>> {
    this.keep(vm, chopped(this.0))
}

#[method(String, "strip")]
fn strip(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Str> {
    stripped(vm, this, selectors, Ends::Both).map(|span| this.substring(vm, span))
}

#[method(String, "strip!")]
fn strip_in_place(vm: &mut Vm, this: Mutable, selectors: Rest) -> Result<Option<Str>> {
    stripped(vm, this.0, selectors, Ends::Both).and_then(|span| this.keep(vm, span))
}

#[method(String, "lstrip")]
fn lstrip(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Str> {
    stripped(vm, this, selectors, Ends::Left).map(|span| this.substring(vm, span))
}

#[method(String, "lstrip!")]
fn lstrip_in_place(vm: &mut Vm, this: Mutable, selectors: Rest) -> Result<Option<Str>> {
    stripped(vm, this.0, selectors, Ends::Left).and_then(|span| this.keep(vm, span))
}

#[method(String, "rstrip")]
fn rstrip(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Str> {
    stripped(vm, this, selectors, Ends::Right).map(|span| this.substring(vm, span))
}

#[method(String, "rstrip!")]
fn rstrip_in_place(vm: &mut Vm, this: Mutable, selectors: Rest) -> Result<Option<Str>> {
    stripped(vm, this.0, selectors, Ends::Right).and_then(|span| this.keep(vm, span))
}

#[method(String, "chomp", leaf)]
fn chomp(vm: &mut Vm, this: Str, separator: Option<Nilable<Str>>) -> Result<Str> {
    chomped(vm, this, separator).map(|span| this.substring(vm, span))
}

#[method(String, "chomp!", leaf)]
fn chomp_in_place(vm: &mut Vm, this: Mutable, separator: Option<Nilable<Str>>) -> Result<Option<Str>> {
    chomped(vm, this.0, separator).and_then(|span| this.keep(vm, span))
}

#[method(String, "delete_prefix", leaf)]
fn delete_prefix(vm: &mut Vm, this: Str, prefix: Str) -> Result<Str> {
    after_prefix(vm, this, prefix).map(|span| this.substring(vm, span))
}

#[method(String, "delete_prefix!", leaf)]
fn delete_prefix_in_place(vm: &mut Vm, this: Mutable, prefix: Str) -> Result<Option<Str>> {
    after_prefix(vm, this.0, prefix).and_then(|span| this.keep(vm, span))
}

#[method(String, "delete_suffix", leaf)]
fn delete_suffix(vm: &mut Vm, this: Str, suffix: Str) -> Result<Str> {
    before_suffix(vm, this, suffix).map(|span| this.substring(vm, span))
}

#[method(String, "delete_suffix!", leaf)]
fn delete_suffix_in_place(vm: &mut Vm, this: Mutable, suffix: Str) -> Result<Option<Str>> {
    before_suffix(vm, this.0, suffix).and_then(|span| this.keep(vm, span))
}
