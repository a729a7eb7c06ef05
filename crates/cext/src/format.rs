//! `printf` formats, in which `%li` and a vertical tab stand for a Ruby object.

use std::ffi::CString;

use crate::encodings::{CEncoding, convert};
use crate::prelude::*;

/// One conversion, with each `*` replaced by its number.
struct Directive<'a> {
    flags: &'a [u8],
    width: c_int,
    /// Negative if there is none.
    precision: c_int,
    /// The size and the letter.
    conversion: &'a [u8],
}

impl<'a> Directive<'a> {
    /// Reads what follows a `%`.
    unsafe fn read(rest: &mut &'a [u8], arguments: &mut VaList) -> Directive<'a> {
        fn run<'a>(rest: &mut &'a [u8], of: &[u8], more: usize) -> &'a [u8] {
            let len = rest.iter().take_while(|byte| of.contains(byte)).count() + more;
            rest.split_off(..len.min(rest.len())).unwrap_or_default()
        }
        let mut number = |rest: &mut &[u8]| match run(rest, b"*0123456789", 0) {
            b"*" => unsafe { arguments.word() },
            digits => String::from_utf8_lossy(digits).parse().unwrap_or(0),
        };
        let (flags, width) = (run(rest, b"-+ #0", 0), number(rest));
        let precision = if run(rest, b".", 0).is_empty() { -1 } else { number(rest) };
        Directive { flags, width, precision, conversion: run(rest, b"hljztq", 1) }
    }

    unsafe fn apply_in_c(self, arguments: &mut VaList) -> Vec<u8> {
        // Words and floats travel in different registers, so passing one of each suits any directive.
        let (word, float) = match self.conversion.last() {
            None | Some(b'%') => (0, 0.0),
            Some(letter) if b"aAeEfFgG".contains(letter) => (0, unsafe { arguments.next_arg::<f64>() }),
            _ => (unsafe { arguments.word::<usize>() }, 0.0),
        };
        if self.conversion == b"p" {
            return format!("{word:#018x}").into();
        }
        let spelled = CString::new([b"%", self.flags, b"*.*", self.conversion].concat()).unwrap_or_default();
        let print = |buffer: *mut c_char, size| {
            unsafe { libc::snprintf(buffer, size, spelled.as_ptr(), self.width, self.precision, word, float) }.max(0)
                as usize
        };
        let mut text = vec![0u8; print(std::ptr::null_mut(), 0) + 1];
        let len = print(text.as_mut_ptr().cast(), text.len());
        text.truncate(len);
        text
    }

    fn append_object(self, vm: &mut Vm, out: Str, object: Value) -> Result<()> {
        let text = if self.flags.contains(&b'+') { vm.inspect(object)? } else { vm.to_s(object)? };
        if out.encoding() == Encoding::BINARY && out.is_ascii() && text.encoding().is_ascii_compatible() {
            out.set_encoding(text.encoding());
        }
        let encoding = out.compatible_encoding(text).filter(|it| it.is_ascii_compatible());
        let text = if encoding.is_some() { text } else { convert(vm, text, text.encoding(), out.encoding(), None)? };
        out.set_encoding(encoding.unwrap_or(out.encoding()));
        let bytes = &text.bytes()[..text.len().min(self.precision.try_into().unwrap_or(usize::MAX))];
        let padding = &b" ".repeat((self.width.unsigned_abs() as usize).saturating_sub(bytes.len()))[..];
        let parts = if self.width < 0 || self.flags.contains(&b'-') { [bytes, padding] } else { [padding, bytes] };
        parts.into_iter().for_each(|part| out.extend(vm, part));
        Ok(())
    }
}

/// Appends to `out`.
///
/// # Safety
/// The arguments are what the format says.
unsafe fn format(vm: &mut Vm, out: Str, format: Text, arguments: &mut VaList) -> Result<Str> {
    vm.check_frozen(out)?;
    let mut rest = format.bytes().unwrap_or_default();
    while let Some(start) = memchr::memchr(b'%', rest) {
        out.extend(vm, &rest[..start]);
        rest = &rest[start + 1..];
        let directive = unsafe { Directive::read(&mut rest, arguments) };
        if let Some(after) = rest.strip_prefix(b"\x0b").filter(|_| directive.conversion == b"li") {
            directive.append_object(vm, out, unsafe { arguments.word() })?;
            rest = after;
        } else {
            out.extend(vm, &unsafe { directive.apply_in_c(arguments) });
        }
    }
    out.extend(vm, rest);
    Ok(out)
}

pub unsafe fn format_new(vm: &mut Vm, encoding: Option<&CEncoding>, text: Text, arguments: &mut VaList) -> Result<Str> {
    let out = Str::with_capacity(vm, 64, CEncoding::or_binary(encoding));
    unsafe { format(vm, out, text, arguments) }
}

/// As [`format_new`], in no particular encoding.
pub unsafe fn formatted(vm: &mut Vm, text: Text, arguments: &mut VaList) -> Result<Str> {
    unsafe { format_new(vm, None, text, arguments) }
}

api! {
    fn rb_sprintf(vm, text: Text, ...arguments) -> Str {
        formatted(vm, text, arguments)
    }

    fn rb_enc_sprintf(vm, encoding: Option<&CEncoding>, text: Text, ...arguments) -> Str {
        format_new(vm, encoding, text, arguments)
    }

    fn rb_str_catf(vm, out: Str, text: Text, ...arguments) -> Str {
        format(vm, out, text, arguments)
    }

    fn rb_vsprintf(vm, text: Text, arguments: &mut VaList) -> Str {
        formatted(vm, text, arguments)
    }

    fn rb_enc_vsprintf(vm, encoding: Option<&CEncoding>, text: Text, arguments: &mut VaList) -> Str {
        format_new(vm, encoding, text, arguments)
    }

    fn rb_str_vcatf(vm, out: Str, text: Text, arguments: &mut VaList) -> Str {
        format(vm, out, text, arguments)
    }
}

pure! {
    fn ruby_snprintf(out: *mut c_char, room: usize, text: Text, ...arguments) -> c_int {
        ruby_vsnprintf(out, room, text, arguments)
    }

    /// It is C's, but for the zeroes that pad a pointer.
    fn ruby_vsnprintf(out: *mut c_char, room: usize, text: Text, arguments: &mut VaList) -> c_int {
        unsafe extern "C" {
            fn vsnprintf(out: *mut c_char, room: usize, text: Text, arguments: &mut VaList) -> c_int;
        }
        let bytes = text.bytes().unwrap_or_default();
        if !bytes.windows(2).any(|pair| pair == b"%p") {
            return vsnprintf(out, room, text, arguments);
        }
        let (mut padded, mut in_directive) = (Vec::new(), false);
        for &byte in bytes.iter().chain(&[0]) {
            padded.push(byte);
            if in_directive && byte == b'p' {
                padded.splice(padded.len() - 2.., *b"0x%016lx");
            }
            in_directive = byte == b'%' && !in_directive;
        }
        vsnprintf(out, room, Text(padded.as_ptr().cast()), arguments)
    }
}

forward! {
    rb_f_sprintf(count: Count, values: Values) = "Kernel.sprintf";
    rb_str_format(count: Count, values: Values, format) = "Kernel.sprintf";
}
