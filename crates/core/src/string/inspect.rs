//! `inspect`, and the escapes that it writes.

use alloc::{format, string::String};
use balas_vm::*;

/// Each character that has a short escape, and its letter.
pub(super) const ESCAPES: [(u8, u8); 10] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'\n', b'n'),
    (b'\r', b'r'),
    (b'\t', b't'),
    (0x0c, b'f'),
    (0x0b, b'v'),
    (0x08, b'b'),
    (0x07, b'a'),
    (0x1b, b'e'),
];

/// What follows the backslash, if `code` needs one before `next`.
pub(super) fn short_escape(code: u32, next: Option<u32>) -> Option<u8> {
    let byte = u8::try_from(code).ok()?;
    if byte == b'#' && next.is_some_and(|next| matches!(u8::try_from(next), Ok(b'{' | b'$' | b'@'))) {
        return Some(byte);
    }
    ESCAPES.iter().find(|escape| escape.0 == byte).map(|escape| escape.1)
}

pub(super) fn unicode_escape(code: u32) -> String {
    if code > 0xffff { format!("\\u{{{code:X}}}") } else { format!("\\u{code:04X}") }
}

fn numeric_escape(code: u32, encoding: Encoding) -> String {
    match code {
        _ if encoding.is_unicode() => unicode_escape(code),
        0x100.. => format!("\\x{{{code:X}}}"),
        _ => format!("\\x{code:02X}"),
    }
}

/// Whether `inspect` leaves a character of `encoding` as it is in text that is `shown_in` another.
pub(crate) fn is_shown_plainly(code: u32, encoding: Encoding, shown_in: Encoding) -> bool {
    (encoding == shown_in || (code < 0x80 && !encoding.is_dummy())) && encoding.is_printable(code)
}

#[method(String, "inspect", leaf)]
pub(crate) fn inspect(vm: &mut Vm, this: Str) -> Result<Str> {
    let (encoding, shown_in) = (this.encoding(), vm.encodings().for_inspect());
    let out = Str::with_capacity(vm, this.len() + 2, shown_in);
    out.extend(vm, b"\"");
    let mut rest = this.bytes();
    loop {
        if encoding.is_ascii_compatible() {
            let plain = rest.iter().take_while(|byte| matches!(byte, b' '..=b'~') && !b"\"\\#".contains(byte)).count();
            out.extend(vm, rest.split_off(..plain).unwrap_or_default());
        }
        make_room(vm, out)?;
        let mut chars = encoding.chars(rest);
        let Some(char) = chars.next() else { break };
        rest = &rest[char.bytes.len()..];
        let Some(code) = char.code else {
            char.bytes.iter().for_each(|byte| out.extend(vm, format!("\\x{byte:02X}").as_bytes()));
            continue;
        };
        let letter = short_escape(code, chars.next().and_then(|next| next.code));
        if let Some(letter) = letter.filter(|_| code < 0x20 || !encoding.is_dummy()) {
            out.extend(vm, &[b'\\', letter]);
        } else if is_shown_plainly(code, encoding, shown_in) {
            let ascii = [code as u8];
            out.extend(vm, if code < 0x80 { &ascii } else { char.bytes });
        } else {
            out.extend(vm, numeric_escape(code, encoding).as_bytes());
        }
    }
    out.extend(vm, b"\"");
    Ok(out)
}

/// Escapes make text several times as long, so a long result grows only within the VM's limits.
#[inline]
fn make_room(vm: &mut Vm, out: Str) -> Result<()> {
    const LONGEST_ESCAPE: usize = 16;
    if out.len() > 256 && out.len() + LONGEST_ESCAPE > out.capacity() {
        out.reserve(vm, LONGEST_ESCAPE)?;
    }
    vm.check_halt()
}

/// Appends the `inspect` of a part to that of its container, whose encoding the first part decides.
pub fn append_inspected(vm: &mut Vm, text: Str, part: Value, is_first: bool) -> Result<()> {
    let mut shown = vm.inspect(part)?;
    if !shown.is_ascii() && shown.encoding() != vm.encodings().for_inspect() {
        shown = escaped(vm, shown);
    }
    if is_first {
        text.set_encoding(shown.encoding());
    }
    text.append(vm, shown)
}

/// Text with everything but ASCII written as escapes.
fn escaped(vm: &mut Vm, text: Str) -> Str {
    let mut result = String::new();
    for char in text.encoding().chars(text.bytes()) {
        match char.code {
            Some(code @ ..0x80) => result.push((code as u8).into()),
            Some(code) => result += &numeric_escape(code, text.encoding()),
            None => result.extend(char.bytes.iter().map(|byte| format!("\\x{byte:02X}"))),
        }
    }
    Str::ascii(vm, &result)
}
