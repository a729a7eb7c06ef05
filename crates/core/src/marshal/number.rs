//! How lengths and Floats are spelled.

use alloc::{format, string::String, vec::Vec};

/// One byte for a small number. Otherwise a count of bytes, negated for a negative number, and those bytes.
pub fn write_long(out: &mut Vec<u8>, number: i32) {
    match number {
        0 => out.push(0),
        1..123 => out.push((number + 5) as u8),
        -123..0 => out.push((number - 5) as u8),
        _ => {
            let padding = if number < 0 { number.leading_ones() } else { number.leading_zeros() };
            let count = 4 - padding as i32 / 8;
            out.push((count * number.signum()) as u8);
            out.extend_from_slice(&number.to_le_bytes()[..count as usize]);
        }
    }
}

pub fn float_text(float: f64) -> String {
    if float.is_nan() {
        return "nan".into();
    }
    let scientific = format!("{float:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    if (-4..digits).contains(&exponent.parse().unwrap_or_default()) { format!("{float}") } else { scientific }
}

/// Ruby 1.8 wrote fewer digits, then a NUL and the mantissa's bits past these.
const BITS_IN_OLD_TEXT: i32 = 37;

pub fn parse_float(bytes: &[u8]) -> f64 {
    let (text, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    let float: f64 = str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
    let [_, low_bytes @ ..] = rest else { return float };
    if low_bytes.is_empty() {
        return float;
    }
    let (fraction, exponent) = libm::frexp(float.abs());
    let high = libm::trunc(libm::ldexp(fraction, BITS_IN_OLD_TEXT));
    let low = low_bytes.iter().rev().fold(0.0, |low, &byte| (low + f64::from(byte)) / 256.0);
    libm::ldexp(high + low, exponent - BITS_IN_OLD_TEXT).copysign(float)
}
