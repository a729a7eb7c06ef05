//! Changing strings.

use super::{new, size};
use crate::boundary::enter;
use crate::encodings::CEncoding;
use crate::prelude::*;

fn modify(vm: &mut Vm, string: Str) -> Result<()> {
    vm.check_frozen(string)?;
    string.bytes_mut(vm);
    Ok(())
}

#[inline]
fn extend(vm: &mut Vm, string: Str, bytes: &[u8]) -> Result<Str> {
    if !bytes.is_empty() {
        vm.check_frozen(string)?;
        string.extend(vm, bytes);
    }
    Ok(string)
}

fn append(vm: &mut Vm, string: Str, other: Str) -> Result<Str> {
    vm.check_frozen(string)?;
    string.append(vm, other).map(|()| string)
}

/// Takes in whatever C has written within the capacity, and says whether there was room.
#[inline]
unsafe fn set_len(string: Str, len: usize) -> bool {
    let is_open = Value::from(string).header().is_some_and(|header| !header.has(Header::FROZEN | Str::CHILLED));
    let fits = is_open && len <= string.capacity() && string.capacity() != 0;
    if fits {
        unsafe { string.set_len(len) };
        string.set_code_range(CodeRange::Unknown);
    }
    fits
}

pure! {
    /// Extensions call it without the lock, on strings of their own.
    fn rb_str_set_len(string: Str, len: c_long) {
        if !set_len(string, len as usize) {
            enter(|vm| {
                modify(vm, string)?;
                let message = || format!("probable buffer overflow: {len} for {}", string.capacity());
                if set_len(string, len as usize) { Ok(()) } else { Err(vm.error(Builtin::RuntimeError, message())) }
            })
        }
    }
}

api! {
    fn rb_str_modify(vm, string: Str) {
        modify(vm, string)
    }

    fn rb_str_modify_expand(vm, string: Str, more: c_long) {
        let more = usize::try_from(more).map_err(|_| vm.error(Builtin::ArgumentError, "negative expanding string size"))?;
        vm.check_frozen(string)?;
        string.reserve(vm, more).map(|()| string.set_code_range(CodeRange::Unknown))
    }

    fn rb_str_resize(vm, string: Str, len: c_long) -> Str {
        let len = size(vm, len)?;
        vm.check_frozen(string)?;
        if !set_len(string, len) {
            string.truncate(vm, len);
            string.resize(vm, len)?;
        }
        Ok(string)
    }

    fn rb_str_drop_bytes(vm, string: Str, count: c_long) -> Str {
        vm.check_frozen(string)?;
        string.drop_front(count as usize);
        string.set_code_range(CodeRange::Unknown);
        Ok(string)
    }

    fn rb_str_free(vm, string: Str) {
        string.truncate(vm, 0);
        Ok(())
    }

    fn rb_str_cat(vm, string: Str, bytes: *const u8, len: c_long) -> Str {
        let bytes = if bytes.is_null() || len < 0 { new(vm, bytes, len, Encoding::BINARY)?.bytes() } else { slice(bytes, len) };
        extend(vm, string, bytes)
    }

    fn rb_str_cat_cstr(vm, string: Str, text: Text) -> Str {
        text.required(vm).and_then(|bytes| extend(vm, string, bytes))
    }

    fn rb_str_append(vm, string: Str, other: Value) -> Str {
        vm.convert(other).and_then(|other| append(vm, string, other))
    }

    fn rb_enc_str_buf_cat(vm, string: Str, bytes: *const u8, len: c_long, encoding: Option<&CEncoding>) -> Str {
        new(vm, bytes, len, CEncoding::or_binary(encoding)).and_then(|other| append(vm, string, other))
    }

    fn rb_str_buf_cat_ascii(vm, string: Str, text: Text) -> Str {
        let characters = text.required(vm)?.iter().filter_map(|&byte| string.encoding().encode(byte.into()));
        characters.into_iter().try_fold(string, |string, character| extend(vm, string, &character))
    }

    fn rb_str_locktmp(vm, string: Str) -> Str {
        if string.is_locked() {
            return Err(vm.error(Builtin::RuntimeError, "temporal locking already locked string"));
        }
        vm.check_frozen(string)?;
        string.set_locked(true);
        Ok(string)
    }

    fn rb_str_unlocktmp(vm, string: Str) -> Str {
        if !string.is_locked() {
            vm.check_frozen(string)?;
            return Err(vm.error(Builtin::RuntimeError, "temporal unlocking already unlocked string"));
        }
        string.set_locked(false);
        Ok(string)
    }
}

aliases! {
    rb_str_buf_cat = rb_str_cat;
    rb_str_cat2 = rb_str_cat_cstr;
    rb_str_buf_cat2 = rb_str_cat_cstr;
    rb_str_buf_append = rb_str_append;
    rb_str_shared_replace = rb_str_replace;
}

forward! {
    rb_str_concat(string, other) = "String#<<";
    rb_str_replace(string, other) = "String#replace";
    rb_str_update(string, start: c_long, len: c_long, other) = "String#[]=";
}
