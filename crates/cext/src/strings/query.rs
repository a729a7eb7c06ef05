//! Reading and comparing strings.

use crate::prelude::*;

fn convert_in_place(vm: &mut Vm, place: &mut Value) -> Result<Str> {
    vm.convert::<Str>(*place).inspect(|&string| *place = string.into())
}

pure! {
    fn rb_enc_str_coderange(string: Str) -> c_int {
        (string.code_range() as c_int) << super::CODE_RANGE_SHIFT
    }

    fn rb_enc_str_asciionly_p(string: Str) -> Truth {
        string.is_ascii().into()
    }

    fn rb_str_capacity(string: Str) -> usize {
        string.capacity().max(string.len())
    }

    fn rb_str_strlen(string: Str) -> usize {
        string.char_count()
    }

    fn rb_str_length(string: Str) -> Value {
        Value::small(string.char_count() as i64)
    }

    fn rb_str_sublen(string: Str, offset: c_long) -> c_long {
        let before = string.bytes().get(..offset as usize);
        before.map_or(offset, |bytes| string.encoding().chars(bytes).count() as c_long)
    }

    fn rb_str_offset(string: Str, index: usize) -> usize {
        string.advance(0, index).unwrap_or(string.len())
    }

    /// `len` is in characters on the way in, and in bytes on the way out.
    fn rb_str_subpos(string: Str, index: c_long, len: &mut c_long) -> *const u8 {
        let Some(start) = string.char_offset(Index(index)).filter(|_| *len >= 0) else { return std::ptr::null() };
        *len = (string.advance(start, *len as usize).unwrap_or(string.len()) - start) as c_long;
        string.bytes()[start..].as_ptr()
    }

    fn rb_str_hash_cmp(a: Str, b: Str) -> Truth {
        (!a.equals(b)).into()
    }

    fn rb_str_comparable(a: Str, b: Str) -> Truth {
        a.compatible_encoding(b).is_some().into()
    }
}

api! {
    fn rb_string_value(vm, place: &mut Value) -> Str {
        convert_in_place(vm, place)
    }

    fn rb_string_value_ptr(vm, place: &mut Value) -> Text {
        convert_in_place(vm, place).and_then(|string| super::terminate(vm, string)).map(Text::of)
    }

    fn rb_string_value_cstr(vm, place: &mut Value) -> Text {
        let string = convert_in_place(vm, place)?;
        let (bytes, width) = (string.bytes(), string.encoding().unit_len());
        match width {
            1 if bytes.contains(&0) => Err(vm.error(Builtin::ArgumentError, "string contains null byte")),
            2.. if bytes.chunks(width).any(|unit| unit == &[0; 4][..width]) => {
                Err(vm.error(Builtin::ArgumentError, "string contains null char"))
            }
            _ => super::terminate(vm, string).map(Text::of),
        }
    }

    fn rb_str_hash(vm, string: Str) -> u64 {
        Ok(vm.hash_bytes(string.bytes()) >> 2)
    }

    fn rb_memhash(vm, bytes: *const u8, len: c_long) -> u64 {
        Ok(vm.hash_bytes(slice(bytes, len)))
    }

    fn rb_must_asciicompat(vm, string: Value) {
        match crate::encodings::encoding_of(vm, string)? {
            None => Err(vm.error(Builtin::TypeError, "not encoding capable object")),
            Some(encoding) if encoding.is_ascii_compatible() => Ok(()),
            Some(other) => {
                Err(vm.error("Encoding::CompatibilityError", format!("ASCII incompatible encoding: {}", other.name())))
            }
        }
    }

    /// Nil if there is nothing to replace.
    fn rb_str_scrub(vm, string: Str, replacement: Value) -> Value {
        let (values, block) = ([string.into(), replacement], invocation().block);
        if string.is_broken() { core_method!("String#scrub").call_with(vm, Args::new(&values), block) } else { Ok(Value::NIL) }
    }
}

forward! {
    rb_str_cmp(string, other) -> c_int = "String#<=>";
    rb_str_equal(string, other) = "String#==";
}
