//! Numbers as text.

use alloc::{borrow::Cow, format, string::String};
use balas_vm::*;

/// The shortest text that reads back as `float`, laid out as Ruby does.
pub fn float_to_text(float: f64, buffer: &mut zmij::Buffer) -> Cow<'_, str> {
    if !float.is_finite() {
        return Cow::Borrowed(if float.is_nan() {
            "NaN"
        } else if float < 0.0 {
            "-Infinity"
        } else {
            "Infinity"
        });
    }
    let limit = if float == libm::trunc(float) { 1e15 } else { 1e16 };
    if float == 0.0 || (1e-4..limit).contains(&float.abs()) {
        return buffer.format_finite(float).into();
    }
    // Rust's own `{:e}` would round a tie in the last digit up, and not to even.
    scientific(buffer.format_finite(float.abs()), if float < 0.0 { "-" } else { "" }).into()
}

/// Lays out a positive decimal, which may have an exponent already, as `1.25e-07`.
fn scientific(decimal: &str, sign: &str) -> String {
    let (mantissa, exponent) = decimal.split_once('e').unwrap_or((decimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let digits = digits.trim_start_matches('0');
    let exponent = exponent.parse::<i32>().unwrap_or_default() + digits.len() as i32 - fraction.len() as i32 - 1;
    let (first, rest) = digits.trim_end_matches('0').split_at(1);
    format!("{sign}{first}.{rest:0<1}e{exponent:+03}")
}

#[method(Float, "to_s" | "inspect", leaf)]
fn float_to_s(vm: &mut Vm, this: f64) -> Str {
    Str::ascii(vm, &float_to_text(this, &mut zmij::Buffer::new()))
}

#[method(Integer, "to_s" | "inspect", leaf)]
fn integer_to_s(vm: &mut Vm, this: Value, radix: Option<i32>) -> Result<Str> {
    match (this.as_small(), radix.unwrap_or(10)) {
        (Some(small), 10) => Ok(Str::ascii(vm, itoa::Buffer::new().format(small))),
        (Some(small), radix @ 2..=36) => {
            let (mut digits, mut start, mut rest) = ([b'-'; 65], 65, small.unsigned_abs());
            while rest > 0 || start == 65 {
                start -= 1;
                (digits[start], rest) =
                    (b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest % radix as u64) as usize], rest / radix as u64);
            }
            Ok(Str::new(vm, &digits[start - usize::from(small < 0)..], Encoding::US_ASCII))
        }
        (_, radix @ 2..=36) => Ok(Str::ascii(vm, &format!("{}", super::integer::big(this).in_radix(radix as _)))),
        (_, radix) => Err(vm.error(Builtin::ArgumentError, format!("invalid radix {radix}"))),
    }
}

#[method(Integer, "chr")]
fn chr(vm: &mut Vm, this: Value, encoding: Option<Value>) -> Result<Str> {
    let out_of_range = |vm: &mut Vm| {
        let shown = this.as_small().map_or("bignum".into(), |small| format!("{small}"));
        vm.error(Builtin::RangeError, format!("{shown} out of char range"))
    };
    let code = this.as_small().and_then(|small| u32::try_from(small).ok()).ok_or_else(|| out_of_range(vm))?;
    let encoding = match (encoding, code) {
        (Some(given), _) => vm.convert(given)?,
        (None, ..0x80) => Encoding::US_ASCII,
        (None, ..0x100) => Encoding::BINARY,
        (None, _) => vm.encodings().internal.ok_or_else(|| out_of_range(vm))?,
    };
    vm.encode_char(code.into(), encoding).map(|bytes| Str::new(vm, &bytes, encoding))
}
