//! Characters in bytes that C holds.

use super::record::{CEncoding, character_start, encoded_len, measure};
use crate::prelude::*;
use crate::strings::CODE_RANGE_SHIFT;

pure! {
    fn rb_enc_precise_mbclen(start: *const u8, end: *const u8, record: &CEncoding) -> c_int {
        if start < end { measure(start, end, record) } else { -2 }
    }

    fn rb_enc_mbclen(start: *const u8, end: *const u8, record: &CEncoding) -> c_int {
        record.encoding().char_len(between(start, end)) as c_int
    }

    fn rb_enc_strlen(start: *const u8, end: *const u8, record: &CEncoding) -> usize {
        let (bytes, encoding) = (between(start, end), record.encoding());
        encoding.count(bytes, encoding.scan(bytes))
    }

    fn rb_enc_nth(start: *const u8, end: *const u8, index: usize, record: &CEncoding) -> *const u8 {
        let (bytes, encoding) = (between(start, end), record.encoding());
        (0..index.min(bytes.len())).fold(bytes, |rest, _| &rest[encoding.char_len(rest)..]).as_ptr()
    }

    /// The first character if it is ASCII, or -1.
    fn rb_enc_ascget(start: *const u8, end: *const u8, len: Out<c_int>, record: &CEncoding) -> c_int {
        let first = (start < end).then(|| record.encoding().decode(between(start, end)).ok()).flatten();
        first.filter(|first| first.0 < 0x80).inspect(|first| len.set(first.1 as c_int)).map_or(-1, |it| it.0 as c_int)
    }

    fn rb_enc_toupper(code: c_int, _record: &CEncoding) -> c_int {
        u8::try_from(code).map_or(code, |byte| byte.to_ascii_uppercase().into())
    }

    fn rb_enc_tolower(code: c_int, _record: &CEncoding) -> c_int {
        u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into())
    }

    fn onigenc_get_left_adjust_char_head(record: &CEncoding, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
        character_start(start, at, end, record)
    }

    fn onigenc_get_right_adjust_char_head(record: &CEncoding, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
        let head = character_start(start, at, end, record);
        if head < at { head.add(record.encoding().char_len(between(head, end))) } else { at }
    }

    fn onigenc_get_prev_char_head(record: &CEncoding, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
        if at > start { character_start(start, at.sub(1), end, record) } else { std::ptr::null() }
    }

    fn rb_memsearch(needle: *const u8, len: c_long, text: *const u8, text_len: c_long, record: &CEncoding) -> isize {
        let (needle, text, width) = (slice(needle, len), slice(text, text_len), record.encoding().unit_len());
        let found = match width {
            1 => memchr::memmem::find(text, needle),
            _ => (0..=text.len()).step_by(width).find(|&at| text[at..].starts_with(needle)),
        };
        found.map_or(-1, |at| at as isize)
    }

    /// The range is in the bits that it has in a string's header.
    fn rb_str_coderange_scan_restartable(start: *const u8, end: *const u8, record: &CEncoding, range: &mut c_int) -> usize {
        let (bytes, encoding, before) = (between(start, end), record.encoding(), *range >> CODE_RANGE_SHIFT);
        let scanned = encoding.scan(bytes);
        let mut rest = if scanned == CodeRange::Broken { bytes } else { &[] };
        while !rest.is_empty() && let Ok(len) = encoding.measure(rest) {
            rest = &rest[len..];
        }
        let is_cut = !rest.is_empty() && matches!(encoding.measure(rest), Err(balas_encoding::Malformed::Incomplete));
        *range = if is_cut && before != CodeRange::Broken as c_int { 0 } else { before.max(scanned as c_int) << CODE_RANGE_SHIFT };
        bytes.len() - rest.len()
    }

    fn onigenc_strlen(record: &CEncoding, start: *const u8, end: *const u8) -> c_int {
        rb_enc_strlen(start, end, record) as c_int
    }
}

aliases! {
    rb_enc_fast_mbclen = rb_enc_mbclen;
    onigenc_mbclen = rb_enc_mbclen;
}

api! {
    fn rb_enc_codelen(vm, code: c_uint, record: &CEncoding) -> c_int {
        let message = || format!("invalid codepoint {code:#X} in {}", record.encoding().name());
        Some(encoded_len(code, record)).filter(|&len| len > 0).ok_or_else(|| vm.error(Builtin::ArgumentError, message()))
    }

    fn rb_enc_codepoint_len(vm, start: *const u8, end: *const u8, len: Out<c_int>, record: &CEncoding) -> c_uint {
        if start >= end {
            return Err(vm.error(Builtin::ArgumentError, "empty string"));
        }
        let (code, size) = record.encoding().decode(between(start, end)).map_err(|_| vm.invalid_bytes(record.encoding()))?;
        len.set(size as c_int);
        Ok(code)
    }

    fn rb_enc_uint_chr(vm, code: c_uint, record: &CEncoding) -> Str {
        vm.encode_char(code.into(), record.encoding()).map(|bytes| Str::new(vm, &bytes, record.encoding()))
    }

    fn rb_uv_to_utf8(vm, out: *mut u8, code: c_ulong) -> c_int {
        let code = code.into_value(vm)?;
        let text: Str = core_method!("Runtime::Extension.utf8_of").ask(vm, &[code])?;
        out.copy_from(text.bytes().as_ptr(), text.len());
        Ok(text.len() as c_int)
    }
}
