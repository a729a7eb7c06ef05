//! `dump` and `undump`: a string as a literal of plain ASCII.

use super::inspect::{ESCAPES, short_escape, unicode_escape};
use alloc::{format, string::String, vec::Vec};
use balas_vm::*;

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
