//! The successor of a string.

use super::{Mutable, ascii_in};
use alloc::vec::Vec;
use balas_vm::*;
use core::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Digit,
    Letter,
}

fn kind(code: u32, encoding: Encoding) -> Option<Kind> {
    let char = encoding.to_unicode(code)?;
    if balas_encoding::unicode::is_digit(char) {
        Some(Kind::Digit)
    } else {
        char.is_alphabetic().then_some(Kind::Letter)
    }
}

/// The next letter or digit; or else the one that its run of them wraps to, and the one carried.
fn next_alphanumeric(code: u32, len: usize, encoding: Encoding) -> Option<(u32, Option<u32>)> {
    match char::from_u32(code).unwrap_or_default() {
        '9' => return Some((b'0'.into(), Some(b'1'.into()))),
        'z' | 'Z' => return Some((code - 25, Some(code - 25))),
        _ => {}
    }
    let own = kind(code, encoding)?;
    let is_alike = |&code: &u32| {
        kind(code, encoding) == Some(own) && encoding.encode(code).is_some_and(|bytes| bytes.len() == len)
    };
    // Alphabets have gaps of one.
    let reach = if own == Kind::Digit { 1 } else { 2 };
    if let Some(next) = (code + 1..=code + reach).find(is_alike) {
        return Some((next, None));
    }
    let first = (0..code).rev().take_while(is_alike).last()?;
    Some((first, Some(first + u32::from(own == Kind::Digit))))
}

/// Steps the bytes of one character to the next of that length, and says whether they wrapped around.
fn step_char(char: &mut [u8], encoding: Encoding) -> bool {
    if encoding.is_unicode()
        && let Ok((code, len)) = encoding.decode(char)
    {
        let fits = |code| encoding.encode(code).filter(|bytes| bytes.len() == len);
        let next = fits(code + 1).or_else(|| fits(0xe000).filter(|_| code == 0xd7ff));
        let first = || [0, 0x80, 0x800, 0x10000].into_iter().find_map(fits);
        next.or_else(first).inspect(|bytes| char.copy_from_slice(bytes));
        return next.is_none();
    }
    let mut wrapped = false;
    loop {
        // Stops at the first byte that does not overflow.
        wrapped |= char.iter_mut().rev().all(|byte| {
            *byte = byte.wrapping_add(1);
            *byte == 0
        });
        match (1..=char.len()).find(|&len| encoding.measure(&char[..len]) != Err(balas_encoding::Malformed::Incomplete))
        {
            _ if encoding.measure(char) == Ok(char.len()) => return wrapped,
            // Nothing with this beginning will do.
            Some(len) => char[len..].fill(0xff),
            None => {}
        }
    }
}

/// The well-formed characters from the last to the first.
fn backwards(this: Str) -> impl Iterator<Item = (u32, Range<usize>)> {
    let (bytes, encoding) = (this.bytes(), this.encoding());
    let before = move |end: usize| end.checked_sub(1).map(|last| encoding.char_start(bytes, last)..end);
    let spans = core::iter::successors(before(bytes.len()), move |span| before(span.start));
    spans.filter_map(move |span| Some((encoding.decode(&bytes[span.clone()]).ok()?.0, span)))
}

fn successor(this: Str) -> Vec<u8> {
    let (mut out, encoding) = (this.bytes().to_vec(), this.encoding());
    let bytes_of = |code| encoding.encode(code).unwrap_or_default();
    let (mut carry, mut last_wrapped, mut after_gap) = (None, None::<u32>, false);
    for (code, span) in backwards(this) {
        // A carry crosses punctuation, but not from digits to letters or back.
        if after_gap
            && last_wrapped.is_some_and(|last| {
                last.max(code) < 0x80 && kind(code, encoding).is_some_and(|own| Some(own) != kind(last, encoding))
            })
        {
            break;
        }
        let next = next_alphanumeric(code, span.len(), encoding);
        after_gap = next.is_none();
        let Some((next, carried)) = next else { continue };
        out[span.clone()].copy_from_slice(&bytes_of(next));
        let Some(carried) = carried else { return out };
        (carry, last_wrapped) = (Some((span.start, carried)), Some(next));
    }
    if let Some((at, carried)) = carry {
        out.splice(at..at, bytes_of(carried).iter().copied());
        return out;
    }
    let mut at = 0;
    for (_, span) in backwards(this) {
        at = span.start;
        if !step_char(&mut out[span], encoding) {
            return out;
        }
    }
    if !out.is_empty() {
        out.splice(at..at, ascii_in(encoding, b"\x01"));
    }
    out
}

#[method(String, "succ" | "next", leaf)]
fn succ(vm: &mut Vm, this: Str) -> Str {
    Str::new(vm, &successor(this), this.encoding())
}

#[method(String, "succ!" | "next!", leaf)]
fn succ_in_place(vm: &mut Vm, this: Mutable) -> Result<Str> {
    // The usual step changes only the last byte.
    if this.0.is_ascii()
        && let Some(b'0'..=b'8' | b'a'..=b'y' | b'A'..=b'Y') = this.0.bytes().last()
    {
        this.0.bytes_mut(vm)[this.0.len() - 1] += 1;
        this.0.set_code_range(CodeRange::Ascii);
        return Ok(this.0);
    }
    let next = succ(vm, this.0);
    this.replace(vm, next)
}

/// Whether `upto` counts this string as a number.
#[primitive(leaf)]
fn string_is_numeral(string: Str) -> bool {
    string.is_ascii() && !matches!(string.bytes(), [] | [b'0', _, ..]) && string.bytes().iter().all(u8::is_ascii_digit)
}

#[primitive(leaf)]
fn common_encoding(vm: &mut Vm, this: Str, other: Str) -> Result<Encoding> {
    this.check_compatible(vm, other)
}
