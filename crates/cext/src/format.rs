//! `printf` formats, in which `%li` and a vertical tab stand for a Ruby object.

use std::ffi::{CString, c_char, c_int};

use balas_vm::*;

use crate::boundary::Text;
use crate::x86_64::{VaList, variadic_api};

/// Formats the arguments, of which the first is the format.
///
/// # Safety
/// They are what the format says.
pub unsafe fn format(vm: &mut Vm, arguments: &mut VaList) -> Result<Str> {
    let mut rest = unsafe { arguments.word::<Text>() }.bytes().unwrap_or_default();
    let out = Str::new(vm, b"", Encoding::BINARY);
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        out.extend(vm, &rest[..start]);
        let is_modifier = |byte: &u8| b"-+ #0123456789.*hljzt".contains(byte);
        let letter = start + 1 + rest[start + 1..].iter().take_while(|byte| is_modifier(byte)).count();
        let Some((directive, after)) = rest[start..].split_at_checked(letter + 1 - start) else { break };
        rest = after;
        if let Some(after) = rest.strip_prefix(b"\x0b").filter(|_| directive.ends_with(b"li")) {
            let object = unsafe { arguments.word() };
            let text = if directive.contains(&b'+') { vm.inspect(object)? } else { vm.to_s(object)? };
            out.extend(vm, text.bytes());
            out.set_encoding(text.encoding());
            rest = after;
        } else {
            out.extend(vm, &unsafe { format_in_c(directive, arguments) });
        }
    }
    out.extend(vm, rest);
    Ok(out)
}

unsafe fn format_in_c(directive: &[u8], arguments: &mut VaList) -> Vec<u8> {
    let mut spelled = Vec::new();
    for &byte in directive {
        match byte {
            b'*' => spelled.extend(unsafe { arguments.word::<c_int>() }.to_string().bytes()),
            _ => spelled.push(byte),
        }
    }
    let spelled = CString::new(spelled).unwrap_or_default();
    // Words and floats travel in different registers, so passing one of each suits any directive.
    let (word, float) = match directive.last() {
        Some(b'%') => (0, 0.0),
        Some(letter) if b"aAeEfFgG".contains(letter) => (0, unsafe { arguments.float() }),
        _ => (unsafe { arguments.word::<usize>() }, 0.0),
    };
    let print = |buffer: *mut c_char, size| {
        unsafe { libc::snprintf(buffer, size, spelled.as_ptr(), word, float) }.max(0) as usize
    };
    let mut text = vec![0u8; print(std::ptr::null_mut(), 0) + 1];
    let len = print(text.as_mut_ptr().cast(), text.len());
    text.truncate(len);
    text
}

variadic_api! {
    fn rb_sprintf(vm, arguments) -> Str {
        format(vm, arguments)
    }

    fn rb_str_catf(vm, arguments) -> Str {
        let (string, more): (Str, _) = (arguments.word(), format(vm, arguments)?);
        vm.check_frozen(string)?;
        string.extend(vm, more.bytes());
        Ok(string)
    }
}
