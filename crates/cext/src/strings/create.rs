//! Making strings.

use balas_os::text::internalize;

use super::{buffer, new, size};
use crate::encodings::CEncoding;
use crate::prelude::*;

fn from_text(vm: &mut Vm, text: Text, encoding: Encoding) -> Result<Str> {
    text.required(vm).map(|bytes| Str::new(vm, bytes, encoding))
}

/// Shares a C literal.
unsafe fn borrow(vm: &mut Vm, bytes: *const u8, len: c_long, encoding: Encoding) -> Result<Str> {
    unsafe {
        match slice(bytes, if bytes.is_null() { 0 } else { len }) {
            text @ [_, ..] if *bytes.add(text.len()) == 0 => Ok(Str::borrowing(vm, text, encoding)),
            _ => new(vm, bytes, len, encoding),
        }
    }
}

/// Text from outside, in the default internal encoding if there is one.
fn external(vm: &mut Vm, string: Str) -> Result<Str> {
    if string.encoding() == Encoding::US_ASCII && !string.is_ascii() {
        string.set_encoding(Encoding::BINARY);
    }
    if string.encoding() == Encoding::BINARY { Ok(string) } else { internalize(vm, string) }
}

fn dup(vm: &mut Vm, string: Str) -> Str {
    let class = vm.class_of(string.into());
    if class == vm.essential(Builtin::String) {
        return string.copy(vm);
    }
    let copy = Str::with_class(vm, class);
    copy.replace(vm, string);
    copy
}

/// The three ways to make a string in each encoding: from bytes, from a C string and from a literal.
macro_rules! constructors {
    ($($encoding:ident: $bytes:ident $text:ident $literal:ident;)*) => {$(api! {
        fn $bytes(vm, bytes: *const u8, len: c_long) -> Str {
            new(vm, bytes, len, Encoding::$encoding)
        }

        fn $text(vm, text: Text) -> Str {
            from_text(vm, text, Encoding::$encoding)
        }

        fn $literal(vm, bytes: *const u8, len: c_long) -> Str {
            borrow(vm, bytes, len, Encoding::$encoding)
        }
    })*};
}

constructors! {
    BINARY: rb_str_new rb_str_new_cstr rb_str_new_static;
    US_ASCII: rb_usascii_str_new rb_usascii_str_new_cstr rb_usascii_str_new_static;
    UTF_8: rb_utf8_str_new rb_utf8_str_new_cstr rb_utf8_str_new_static;
}

api! {
    fn rb_enc_str_new(vm, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        new(vm, bytes, len, CEncoding::or_binary(encoding))
    }

    fn rb_enc_str_new_cstr(vm, text: Text, encoding: Option<&CEncoding>) -> Str {
        from_text(vm, text, CEncoding::or_binary(encoding))
    }

    fn rb_enc_str_new_static(vm, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        borrow(vm, bytes, len, CEncoding::or_binary(encoding))
    }

    fn rb_external_str_new_with_enc(vm, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        new(vm, bytes, len, CEncoding::or_binary(encoding)).and_then(|string| external(vm, string))
    }

    fn rb_external_str_new(vm, bytes: *const u8, len: c_long) -> Str {
        let encoding = vm.encodings().external;
        new(vm, bytes, len, encoding).and_then(|string| external(vm, string))
    }

    fn rb_external_str_new_cstr(vm, text: Text) -> Str {
        let encoding = vm.encodings().external;
        from_text(vm, text, encoding).and_then(|string| external(vm, string))
    }

    fn rb_locale_str_new(vm, bytes: *const u8, len: c_long) -> Str {
        let encoding = vm.encodings().locale;
        new(vm, bytes, len, encoding).and_then(|string| external(vm, string))
    }

    fn rb_locale_str_new_cstr(vm, text: Text) -> Str {
        let encoding = vm.encodings().locale;
        from_text(vm, text, encoding).and_then(|string| external(vm, string))
    }

    fn rb_str_buf_new(vm, capacity: c_long) -> Str {
        buffer(vm, capacity.max(0) as usize, Encoding::BINARY)
    }

    fn rb_str_tmp_new(vm, len: c_long) -> Str {
        let string = new(vm, std::ptr::null(), len, Encoding::BINARY)?;
        Basic::of(string.into()).inspect(|basic| basic.class.set(Value::FALSE));
        Ok(string)
    }

    fn rb_str_new_with_class(vm, model: Value, bytes: *const u8, len: c_long) -> Str {
        let (contents, string) = (new(vm, bytes, len, Encoding::BINARY)?, Str::with_class(vm, vm.class_of(model)));
        string.replace(vm, contents);
        Ok(string)
    }

    fn rb_str_dup(vm, string: Str) -> Str {
        Ok(dup(vm, string))
    }

    fn rb_str_resurrect(vm, string: Str) -> Str {
        Ok(string.copy(vm))
    }

    fn rb_str_new_frozen(vm, string: Value) -> Value {
        let Some(string) = string.cast().filter(|_| !string.is_frozen()) else { return Ok(string) };
        let copy = dup(vm, string);
        vm.freeze(copy);
        Ok(copy.into())
    }

    /// The collector takes the copy back by itself.
    fn rb_str_tmp_frozen_release(_, _original: Value, _copy: Value) {
        Ok(())
    }

    fn rb_enc_interned_str(vm, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        size(vm, len).map(|len| vm.frozen_string(slice(bytes, len), CEncoding::or_binary(encoding)))
    }

    fn rb_enc_interned_str_cstr(vm, text: Text, encoding: Option<&CEncoding>) -> Str {
        text.required(vm).map(|bytes| vm.frozen_string(bytes, CEncoding::or_binary(encoding)))
    }

    fn rb_interned_str(vm, bytes: *const u8, len: c_long) -> Str {
        let bytes = slice(bytes, len);
        Ok(vm.frozen_string(bytes, if bytes.is_ascii() { Encoding::US_ASCII } else { Encoding::BINARY }))
    }

    fn rb_interned_str_cstr(vm, text: Text) -> Str {
        text.required(vm).map(|bytes| rb_interned_str(bytes.as_ptr(), bytes.len() as c_long))
    }

    fn rb_str_to_interned_str(vm, string: Str) -> Str {
        Ok(vm.frozen_string(string.bytes(), string.encoding()))
    }

    fn rb_str_subseq(vm, string: Str, start: c_long, len: c_long) -> Str {
        let start = string.len().min(start as usize);
        Ok(string.substring(vm, start..string.len().min(start.saturating_add(len as usize))))
    }
}

aliases! {
    rb_filesystem_str_new = rb_external_str_new;
    rb_filesystem_str_new_cstr = rb_external_str_new_cstr;
    rb_str_buf_new_cstr = rb_str_new_cstr;
    rb_str_new_shared = rb_str_dup;
    rb_str_dup_frozen = rb_str_new_frozen;
    rb_str_tmp_frozen_acquire = rb_str_new_frozen;
}

forward! {
    rb_str_substr(string, start: c_long, len: c_long) = "String#[]";
    rb_str_plus(string, other) = "String#+";
    rb_str_times(string, count) = "String#*";
    rb_str_succ(string) = "String#succ";
    rb_str_dump(string) = "String#dump";
    rb_str_inspect(string) = "String#inspect";
    rb_str_split(string, separator: Text);
    rb_str_ellipsize(string, len: c_long);
}
