//! Strings. C writes to their bytes directly, after asking for them to be its own.

use std::ffi::{c_int, c_long};

use balas_os::text::{CText, internalize, transcode};
use balas_vm::*;

use crate::boundary::{Text, slice};
use crate::encodings::CEncoding;

fn size(vm: &mut Vm, len: c_long) -> Result<usize> {
    len.try_into().map_err(|_| vm.error(Builtin::ArgumentError, "negative string size (or size too big)"))
}

/// A copy of the bytes, or zeroes if there are none to copy.
unsafe fn new(vm: &mut Vm, bytes: *const u8, len: c_long, encoding: Encoding) -> Result<Str> {
    let len = size(vm, len)?;
    let string = Str::new(vm, unsafe { slice(bytes, if bytes.is_null() { 0 } else { len }) }, encoding);
    if bytes.is_null() {
        string.resize(vm, len)?;
    }
    string.set_code_range(CodeRange::Unknown);
    Ok(string)
}

fn from_text(vm: &mut Vm, text: Text, encoding: Encoding) -> Result<Str> {
    let bytes = text.bytes().ok_or_else(|| vm.error(Builtin::ArgumentError, "NULL pointer given"))?;
    Ok(Str::new(vm, bytes, encoding))
}

fn modify(vm: &mut Vm, string: Str) -> Result<()> {
    vm.check_frozen(string)?;
    string.bytes_mut(vm);
    Ok(())
}

fn append(vm: &mut Vm, string: Str, other: Str) -> Result<Str> {
    vm.check_frozen(string)?;
    string.append(vm, other).map(|()| string)
}

api! {
    fn rb_str_new(vm, bytes: *const u8, len: c_long) -> Str {
        new(vm, bytes, len, Encoding::BINARY)
    }

    fn rb_str_new_static(vm, bytes: *const u8, len: c_long) -> Str {
        new(vm, bytes, len, Encoding::BINARY)
    }

    fn rb_enc_str_new_static(vm, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        new(vm, bytes, len, CEncoding::or_binary(encoding))
    }

    fn rb_string_value(vm, place: *mut Value) -> Str {
        vm.convert::<Str>(*place).inspect(|&string| *place = string.into())
    }

    fn rb_check_string_type(vm, value: Value) -> Value {
        Ok(vm.try_convert::<Str>(value)?.into())
    }

    fn rb_obj_as_string(vm, value: Value) -> Str {
        vm.to_s(value)
    }

    fn rb_str_modify(vm, string: Str) {
        modify(vm, string)
    }

    fn rb_str_modify_expand(vm, string: Str, more: c_long) {
        let more = size(vm, more)?;
        modify(vm, string)?;
        string.reserve(vm, more)
    }

    fn rb_str_resize(vm, string: Str, len: c_long) -> Str {
        let len = size(vm, len)?;
        vm.check_frozen(string)?;
        string.resize(vm, len)?;
        modify(vm, string).map(|()| string)
    }

    fn rb_str_set_len(vm, string: Str, len: c_long) {
        let len = size(vm, len)?;
        modify(vm, string)?;
        if len > string.capacity() {
            return Err(vm.error(Builtin::RuntimeError, format!("probable buffer overflow: {len} for {}", string.capacity())));
        }
        string.set_len(len);
        Ok(())
    }

    fn rb_str_append(vm, string: Str, other: Value) -> Str {
        vm.convert(other).and_then(|other| append(vm, string, other))
    }

    fn rb_str_buf_append(vm, string: Str, other: Str) -> Str {
        append(vm, string, other)
    }

    fn rb_enc_str_buf_cat(vm, string: Str, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        new(vm, bytes, len, CEncoding::or_binary(encoding)).and_then(|other| append(vm, string, other))
    }

    fn rb_str_buf_cat_ascii(vm, string: Str, text: Text) -> Str {
        modify(vm, string)?;
        let characters = text.bytes().unwrap_or_default().iter().filter_map(|&byte| string.encoding().encode(byte.into()));
        characters.for_each(|character| string.extend(vm, &character));
        Ok(string)
    }

    fn rb_str_subseq(vm, string: Str, start: c_long, len: c_long) -> Str {
        Ok(string.substring(vm, start as usize..(start + len) as usize))
    }

    fn rb_str_substr(vm, string: Value, start: c_long, len: c_long) -> Value {
        let bounds = [vm.int(start), vm.int(len)];
        vm.call(string, Name::INDEX, &bounds)
    }

    fn rb_enc_str_coderange(_, string: Str) -> c_int {
        Ok((string.code_range() as c_int) << 20)
    }

    /// The string converted, or as it is if it cannot be.
    fn rb_str_conv_enc(vm, string: Str, from: Option<&CEncoding>, to: Option<&CEncoding>) -> Str {
        let from = from.map_or(string.encoding(), CEncoding::encoding);
        let Some(to) = to.map(CEncoding::encoding).filter(|&to| to != from) else { return Ok(string) };
        let copy = string.copy(vm);
        if to == Encoding::BINARY || string.is_ascii() && to.is_ascii_compatible() {
            copy.set_encoding(to);
            return Ok(copy);
        }
        copy.set_encoding(from);
        let converted = transcode(vm, copy, to, None);
        Ok(vm.rescue(converted, Builtin::EncodingError)?.unwrap_or(string))
    }

    fn rb_str_new_cstr(vm, text: Text) -> Str {
        from_text(vm, text, Encoding::BINARY)
    }

    fn rb_string_value_cstr(vm, place: *mut Value) -> *const u8 {
        let string = vm.convert::<Str>(*place).inspect(|&string| *place = string.into())?;
        vm.convert::<CText>(string.into()).map(|_| string.bytes().as_ptr())
    }

    fn rb_interned_str_cstr(vm, text: Text) -> Str {
        let bytes = text.bytes().unwrap_or_default();
        Ok(vm.frozen_string(bytes, if bytes.is_ascii() { Encoding::US_ASCII } else { Encoding::BINARY }))
    }

    fn rb_str_to_interned_str(vm, string: Str) -> Str {
        Ok(vm.frozen_string(string.bytes(), string.encoding()))
    }

    fn rb_str_capacity(_, string: Str) -> usize {
        Ok(string.capacity().max(string.len()))
    }

    fn rb_external_str_new_with_enc(vm, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        new(vm, bytes, len, CEncoding::or_binary(encoding)).and_then(|string| internalize(vm, string))
    }

    fn rb_filesystem_str_new(vm, bytes: *const u8, len: c_long) -> Str {
        let encoding = vm.encodings().external;
        new(vm, bytes, len, encoding).and_then(|string| internalize(vm, string))
    }

    fn rb_filesystem_str_new_cstr(vm, text: Text) -> Str {
        let encoding = vm.encodings().external;
        from_text(vm, text, encoding).and_then(|string| internalize(vm, string))
    }

    fn rb_locale_str_new_cstr(vm, text: Text) -> Str {
        let encoding = vm.encodings().locale;
        from_text(vm, text, encoding).and_then(|string| internalize(vm, string))
    }
}
