//! Strings as literals: `inspect`, `dump` and `undump`.

use alloc::{format, string::String, vec::Vec};
use balas_vm::*;

/// Each character that has a short escape, and its letter.
const ESCAPES: [(u8, u8); 10] = [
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
fn short_escape(code: u32, next: Option<u32>) -> Option<u8> {
    let byte = u8::try_from(code).ok()?;
    if byte == b'#' && next.is_some_and(|next| matches!(u8::try_from(next), Ok(b'{' | b'$' | b'@'))) {
        return Some(byte);
    }
    ESCAPES.iter().find(|escape| escape.0 == byte).map(|escape| escape.1)
}

fn unicode_escape(code: u32) -> String {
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

const FORCE_ENCODING: &str = ".force_encoding(\"";

#[method(String, "dump", leaf)]
fn dump(vm: &mut Vm, this: Str) -> Result<Str> {
    let (mut out, mut rest, encoding) = (String::from("\""), this.bytes(), this.encoding());
    while let Some(&byte) = rest.first() {
        vm.check_halt()?;
        if out.len() + 16 > out.capacity() {
            vm.check_memory(2 * out.len())?;
        }
        let mut len = 1;
        match short_escape(byte.into(), rest.get(1).map(|&next| next.into())) {
            Some(letter) => out.extend(['\\', letter.into()]),
            None if matches!(byte, b' '..=b'~') => out.push(byte.into()),
            None => match encoding.decode(rest) {
                Ok((code @ 0x80.., char_len)) if encoding == Encoding::UTF_8 => {
                    out += &unicode_escape(code);
                    len = char_len;
                }
                _ => out += &format!("\\x{byte:02X}"),
            },
        }
        rest = &rest[len..];
    }
    out.push('"');
    if encoding.is_ascii_compatible() {
        return Ok(Str::new(vm, out.as_bytes(), encoding));
    }
    Ok(Str::new(vm, format!("{out}.dup{FORCE_ENCODING}{}\")", encoding.name()).as_bytes(), Encoding::BINARY))
}

type Undumped<T> = core::result::Result<T, &'static str>;

fn hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// Reads what follows `\u`.
fn undump_unicode<'a>(text: &'a str, out: &mut Vec<u8>) -> Undumped<&'a str> {
    let (codes, rest) = match text.strip_prefix('{') {
        Some(list) => list.split_once('}').ok_or("invalid Unicode escape")?,
        None => text.split_at_checked(4).filter(|(code, _)| hex(code).is_some()).ok_or("invalid Unicode escape")?,
    };
    for digits in codes.split_ascii_whitespace() {
        let code = hex(digits).filter(|_| digits.len() <= 6).ok_or("invalid Unicode escape")?;
        if code > char::MAX.into() {
            return Err("invalid Unicode codepoint (too large)");
        }
        out.extend_from_slice(&Encoding::UTF_8.encode(code).ok_or("invalid Unicode codepoint")?);
    }
    Ok(rest)
}

fn undumped(text: &str, mut encoding: Encoding) -> Undumped<(Vec<u8>, Encoding)> {
    const MALFORMED: &str = "invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form";
    let mut rest = text.strip_prefix('"').filter(|rest| !rest.is_empty()).ok_or(MALFORMED)?;
    let (mut out, mut has_unicode, mut has_binary) = (Vec::new(), false, false);
    loop {
        let (plain, tail) = rest.split_at(rest.find(['"', '\\']).ok_or("unterminated dumped string")?);
        out.extend_from_slice(plain.as_bytes());
        rest = &tail[1..];
        if tail.starts_with('"') {
            break;
        }
        let letter = *rest.as_bytes().first().ok_or("invalid escape")?;
        rest = &rest[1..];
        match letter {
            b'u' => {
                rest = undump_unicode(rest, &mut out)?;
                (has_unicode, encoding) = (true, Encoding::UTF_8);
            }
            b'x' => {
                let byte = rest.get(..2).and_then(hex).ok_or("invalid hex escape")? as u8;
                has_binary |= byte >= 0x80;
                out.push(byte);
                rest = &rest[2..];
            }
            b'#' => out.push(letter),
            _ => match ESCAPES.iter().find(|escape| escape.1 == letter) {
                Some(escape) => out.push(escape.0),
                None => out.extend([b'\\', letter]),
            },
        }
        if has_unicode && has_binary {
            return Err("hex escape and Unicode escape are mixed");
        }
    }
    if !rest.is_empty() {
        if has_unicode {
            return Err("dumped string contained Unicode escape but used force_encoding");
        }
        let name = rest.strip_prefix(".dup").unwrap_or(rest).strip_prefix(FORCE_ENCODING);
        let name = name.and_then(|name| name.strip_suffix("\")")).ok_or(MALFORMED)?;
        encoding = Encoding::find(name.as_bytes()).ok_or("dumped string has unknown encoding name")?;
    }
    Ok((out, encoding))
}

#[method(String, "undump", leaf)]
fn undump(vm: &mut Vm, this: Str) -> Result<Str> {
    crate::encoding::check_ascii_compatible(vm, this)?;
    let result = match this {
        _ if !this.is_ascii() => Err("non-ASCII character detected"),
        _ if this.bytes().contains(&0) => Err("string contains null byte"),
        _ => undumped(&this.lossy(), this.encoding()),
    };
    let (bytes, encoding) = result.map_err(|message| vm.error(Builtin::RuntimeError, message))?;
    Ok(Str::new(vm, &bytes, encoding))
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
