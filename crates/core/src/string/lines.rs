//! Cutting a string into lines and paragraphs.

use super::pattern::find;
use super::{ascii_in, line_separator};
use balas_vm::*;

/// What lines end with, in the string's encoding. It is empty for paragraphs, and nil for no cutting.
#[primitive]
fn string_line_separator(vm: &mut Vm, this: Str, separator: Nilable<Str>) -> Result<Option<Str>> {
    let Some(separator) = separator.0 else { return Ok(None) };
    if this.encoding().is_dummy() && !this.encoding().is_convertible() {
        let message = alloc::format!("code converter not found (US-ASCII to {})", this.encoding().name());
        return Err(vm.error("Encoding::ConverterNotFoundError", message));
    }
    if this.encoding().is_dummy() {
        return Ok(None);
    }
    if !this.encoding().is_ascii_compatible() && Value::from(separator) == line_separator(vm) {
        return Ok(Some(Str::new(vm, &ascii_in(this.encoding(), separator.bytes()), this.encoding())));
    }
    this.check_compatible(vm, separator)?;
    Ok(Some(separator.snapshot(vm)))
}

/// The length of the LF or CRLF that `bytes` end with, or zero.
pub(super) fn final_newline_len(bytes: &[u8], encoding: Encoding) -> usize {
    let unit = encoding.unit_len();
    let is_at = |back: usize, code: u8| {
        bytes.len().checked_sub(back * unit).is_some_and(|at| encoding.decode(&bytes[at..]) == Ok((code.into(), unit)))
    };
    if is_at(1, b'\n') { unit + if is_at(2, b'\r') { unit } else { 0 } } else { 0 }
}

/// Where the newline that starts at `at` ends.
fn after_newline(string: Str, at: usize) -> Option<usize> {
    let unit = string.encoding().unit_len();
    [at + unit, at + 2 * unit].into_iter().find(|&end| {
        string.bytes().get(at..end).is_some_and(|bytes| final_newline_len(bytes, string.encoding()) == bytes.len())
    })
}

/// Where the line after the one at `start` begins.
#[primitive(leaf)]
fn string_line_end(string: Str, start: usize, separator: Nilable<Str>) -> usize {
    let Some(separator) = separator.0 else { return string.len() };
    if !separator.is_empty() {
        return find(string, separator.bytes(), start).map_or(string.len(), |at| at + separator.len());
    }
    let (newline, mut from) = (ascii_in(string.encoding(), b"\n"), start);
    while let Some(at) = find(string, &newline, from) {
        from = at + newline.len();
        if let Some(end) = core::iter::successors(after_newline(string, from), |&at| after_newline(string, at)).last() {
            return end;
        }
    }
    string.len()
}

/// The line in `start..end`. A paragraph keeps two of its newlines.
#[primitive(leaf)]
fn string_line(vm: &mut Vm, string: Str, start: usize, mut end: usize, separator: Nilable<Str>, chomp: bool) -> Str {
    let newline_len = |end: usize| final_newline_len(&string.bytes()[start..end], string.encoding());
    match separator.0.map(Str::bytes) {
        Some([]) => {
            let ends =
                core::iter::successors(Some(end), |&end| Some(end - newline_len(end)).filter(|&next| next < end));
            let [third, _, first] = ends.fold([None; 3], |[_, b, c], end| [b, c, Some(end)]);
            end = third.and(if chomp { first } else { third }).unwrap_or(end);
        }
        Some(bytes)
            if chomp
                && final_newline_len(bytes, string.encoding()) == bytes.len()
                && bytes.len() == string.encoding().unit_len() =>
        {
            end -= newline_len(end);
        }
        Some(bytes) if chomp && string.bytes()[start..end].ends_with(bytes) => end -= bytes.len(),
        _ => {}
    }
    string.substring(vm, start..end)
}

#[primitive]
fn string_lines(vm: &mut Vm, this: Str, separator: Nilable<Str>, chomp: bool) -> Result<Array> {
    let (separator, lines, mut start) = (Nilable(string_line_separator(vm, this, separator)?), Array::new(vm), 0);
    while start < this.len() || (lines.is_empty() && separator.0.is_none()) {
        let end = string_line_end(this, start, separator);
        let line = string_line(vm, this, start, end, separator, chomp);
        lines.try_push(vm, line)?;
        vm.check_halt()?;
        start = end;
    }
    Ok(lines)
}
