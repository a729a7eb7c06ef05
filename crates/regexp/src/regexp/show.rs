//! Patterns as text: `inspect`, `to_s` and `Regexp.escape`.

use balas_vm::*;

use super::Regexp;
use crate::syntax::{self, Options, Source};

const LETTERS: [(u8, Options); 3] =
    [(b'm', Options::MULTILINE), (b'i', Options::IGNORE_CASE), (b'x', Options::EXTENDED)];

pub(super) fn option_for(letter: u8) -> Option<Options> {
    LETTERS.iter().find(|known| known.0 == letter).map(|known| known.1)
}

fn letters(options: Options) -> &'static [u8] {
    let index = LETTERS.iter().rfold(0, |index, known| index << 1 | usize::from(options.contains(known.1)));
    ["", "m", "i", "mi", "x", "mx", "ix", "mix"][index].as_bytes()
}

fn push_ascii(vm: &mut Vm, out: Str, text: &[u8]) {
    if out.encoding().is_ascii_compatible() {
        return out.extend(vm, text);
    }
    text.iter().filter_map(|&byte| out.encoding().encode(byte.into())).for_each(|bytes| out.extend(vm, &bytes));
}

/// Appends a source so that it can stand between slashes, in the encoding of `out`.
fn push_source(vm: &mut Vm, out: Str, source: &[u8], encoding: Encoding) {
    if encoding.is_ascii_compatible() && source.iter().all(|&byte| matches!(byte, b' '..=b'~' | b'\n') && byte != b'/')
    {
        return push_ascii(vm, out, source);
    }
    let mut is_escaped = false;
    for char in encoding.chars(source) {
        match char.code {
            Some(0x2f) if !is_escaped => push_ascii(vm, out, b"\\/"),
            Some(code @ ..0x80) if is_escaped || matches!(code, 0x09..=0x0d | 0x20..=0x7e) => {
                push_ascii(vm, out, &[code as u8])
            }
            Some(0x80..) if encoding == out.encoding() && encoding != Encoding::BINARY => out.extend(vm, char.bytes),
            Some(code @ 0x10000..) if encoding.is_unicode() => {
                push_ascii(vm, out, format!("\\u{{{code:X}}}").as_bytes())
            }
            Some(code @ 0x80..) if encoding.is_unicode() => push_ascii(vm, out, format!("\\u{code:04X}").as_bytes()),
            Some(code @ 0x100..) => push_ascii(vm, out, format!("\\x{{{code:X}}}").as_bytes()),
            Some(code) => push_ascii(vm, out, format!("\\x{code:02X}").as_bytes()),
            None => char.bytes.iter().for_each(|byte| push_ascii(vm, out, format!("\\x{byte:02X}").as_bytes())),
        }
        is_escaped = !is_escaped && char.code == Some(b'\\'.into());
    }
}

pub(super) fn literal(vm: &mut Vm, source: Str, options: Options) -> Str {
    let shown_in = vm.encodings().for_inspect();
    let out = Str::new(vm, b"/", if source.is_ascii() { source.encoding() } else { shown_in });
    push_source(vm, out, source.bytes(), source.encoding());
    let binary = if options.contains(Options::NO_ENCODING) { &b"n"[..] } else { b"" };
    out.extend(vm, &[b"/", letters(options), binary].concat());
    out
}

#[method(Regexp, "inspect", leaf)]
fn inspect(vm: &mut Vm, this: Regexp) -> Result<Str> {
    if this.compiled.is_none() {
        return Ok(vm.default_to_s(this.into()));
    }
    this.parts(vm).map(|(source, options)| literal(vm, source, options))
}

/// Takes option groups that cover the whole of `source` into `options`.
fn unwrapped(mut source: &[u8], mut options: Options, encoding: Encoding) -> Option<(&[u8], Options)> {
    while let Some(mut rest) = source.strip_prefix(b"(?") {
        let mut enable = true;
        source = loop {
            match *rest.split_off_first()? {
                b'-' if enable => enable = false,
                b')' => break rest,
                b':' => {
                    let inner = rest.strip_suffix(b")")?;
                    let parsed =
                        Source::read(inner, encoding, options).and_then(|it| syntax::parse(&it, encoding, options));
                    return parsed.is_ok().then_some((inner, options));
                }
                letter => options.set(option_for(letter)?, enable),
            }
        };
    }
    Some((source, options))
}

#[method(Regexp, "to_s", leaf)]
fn to_s(vm: &mut Vm, this: Regexp) -> Result<Str> {
    let ((source, options), encoding) = (this.parts(vm)?, this.encoding());
    let (source, options) = unwrapped(source.bytes(), options, encoding).unwrap_or((source.bytes(), options));
    let (out, off) = (Str::with_capacity(vm, source.len() + 8, encoding), letters(!options));
    for part in [&b"(?"[..], letters(options), if off.is_empty() { b"" } else { b"-" }, off, b":"] {
        push_ascii(vm, out, part);
    }
    push_source(vm, out, source, encoding);
    push_ascii(vm, out, b")");
    Ok(out)
}

/// What follows the backslash that makes a character stand for itself, if it needs one.
fn escape_letter(code: u32) -> Option<u8> {
    match u8::try_from(code).ok()? {
        byte @ 0x09..=0x0d => Some(b"tnvfr"[usize::from(byte - 0x09)]),
        byte @ (b' ' | b'#' | b'$' | b'('..=b'+' | b'-' | b'.' | b'?' | b'['..=b'^' | b'{'..=b'}') => Some(byte),
        _ => None,
    }
}

#[method(Regexp, "escape" | "quote", singleton)]
pub(crate) fn quote(vm: &mut Vm, text: Value) -> Result<Str> {
    let text = if text.is::<Symbol>() { vm.to_s(text)? } else { vm.convert(text)? };
    let out =
        Str::with_capacity(vm, text.len() + 8, if text.is_ascii() { Encoding::US_ASCII } else { text.encoding() });
    let (bytes, mut copied, mut at) = (text.bytes(), 0, 0);
    let is_bytewise = text.is_narrow() || text.encoding() == Encoding::UTF_8;
    while at < bytes.len() {
        let (code, len) = match is_bytewise {
            true => (bytes[at].into(), 1),
            false => text.encoding().decode(&bytes[at..]).unwrap_or((0, text.char_len(at))),
        };
        if let Some(letter) = escape_letter(code) {
            out.extend(vm, &bytes[copied..at]);
            push_ascii(vm, out, &[b'\\', letter]);
            copied = at + len;
        }
        at += len;
    }
    out.extend(vm, &bytes[copied..]);
    Ok(out)
}
