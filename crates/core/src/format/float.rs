//! `%f`, `%e`, `%g` and `%a`.

use super::{Formatter, Number, Spec, kernel_conversion};
use crate::exception::bad_argument;
use alloc::{format, string::String, string::ToString};
use balas_vm::*;
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};

/// No double has more digits than this after its point; any further ones are zeros.
const EXACT_DIGITS: usize = 1100;
const MAX_PRECISION: usize = 1 << 28;

/// Digits with a point among them, and the power of ten or two that follows.
struct Parts {
    digits: String,
    exponent: Option<i32>,
}

fn padded(digits: String, precision: usize, written: usize) -> String {
    digits + &"0".repeat(precision.saturating_sub(written))
}

fn fixed(float: f64, precision: usize) -> Parts {
    Parts {
        digits: padded(format!("{float:.*}", precision.min(EXACT_DIGITS)), precision, EXACT_DIGITS),
        exponent: None,
    }
}

fn scientific(float: f64, precision: usize) -> Parts {
    let text = format!("{float:.*e}", precision.min(EXACT_DIGITS));
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    Parts { digits: padded(digits.into(), precision, EXACT_DIGITS), exponent: exponent.parse().ok() }
}

fn without_trailing_zeros(mut parts: Parts) -> Parts {
    if parts.digits.contains('.') {
        parts.digits.truncate(parts.digits.trim_end_matches('0').trim_end_matches('.').len());
    }
    parts
}

fn general(float: f64, significant: usize) -> Parts {
    let parts = scientific(float, significant - 1);
    match parts.exponent.map(i64::from) {
        Some(exponent @ -4..) if exponent < significant as i64 => {
            fixed(float, (significant as i64 - 1 - exponent) as usize)
        }
        _ => parts,
    }
}

fn hexadecimal(float: f64, precision: Option<usize>) -> Parts {
    const FRACTION_DIGITS: usize = 13;
    let (fraction, exponent) = libm::frexp(float);
    let kept = precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    let mut exponent = if float == 0.0 { 0 } else { exponent - 1 };
    let mut units = libm::rint(libm::ldexp(fraction, 4 * kept as i32 + 1)) as u64;
    if units >> (4 * kept) > 1 {
        (units, exponent) = (units / 2, exponent + 1);
    }
    let mut digits = format!("{units:0width$x}", width = kept + 1);
    if kept > 0 {
        digits.insert(1, '.');
    }
    let parts = Parts { digits: padded(digits, precision.unwrap_or(0), kept), exponent: Some(exponent) };
    if precision.is_some() { parts } else { without_trailing_zeros(parts) }
}

impl Formatter<'_> {
    pub(super) fn float(&self, vm: &mut Vm, spec: Spec, letter: u8, value: Value) -> Result<()> {
        let precision = spec.precision.unwrap_or(6);
        if precision > MAX_PRECISION {
            return bad_argument(vm, "precision too big");
        }
        if letter == b'f' && crate::numeric::is_exact(value) {
            return self.exact(vm, spec, value, precision);
        }
        let float =
            value.as_float().map_or_else(|| kernel_conversion(vm, "Float", value).and_then(|it| vm.convert(it)), Ok)?;
        let (negative, magnitude) = (float.is_sign_negative() && !float.is_nan(), float.abs());
        if !float.is_finite() {
            let digits = if float.is_nan() { b"NaN" } else { b"Inf" };
            return self.number(vm, Spec { zero: false, ..spec }, Number { negative, digits, ..Number::default() });
        }
        let Parts { mut digits, exponent } = match letter.to_ascii_lowercase() {
            b'f' => fixed(magnitude, precision),
            b'e' => scientific(magnitude, precision),
            b'g' if spec.alternate => general(magnitude, precision.max(1)),
            b'g' => without_trailing_zeros(general(magnitude, precision.max(1))),
            _ => hexadecimal(magnitude, spec.precision),
        };
        if spec.alternate && !digits.contains('.') {
            digits.push('.');
        }
        let prefix = match letter {
            b'a' => "0x",
            b'A' => "0X",
            _ => "",
        };
        digits.extend(
            exponent
                .map(|exponent| if prefix.is_empty() { format!("e{exponent:+03}") } else { format!("p{exponent:+}") }),
        );
        if letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        self.number(vm, spec, Number { negative, prefix, digits: digits.as_bytes(), ..Number::default() })
    }

    /// An Integer or a Rational, which would lose digits as a Float.
    fn exact(&self, vm: &mut Vm, spec: Spec, value: Value, precision: usize) -> Result<()> {
        let mut part = |name| vm.call(value, name, &[]).and_then(|part| vm.convert::<IBig>(part));
        let (numerator, denominator) = match value.as_big() {
            Some(whole) => (whole, UBig::ONE),
            None => (part("numerator")?, part("denominator")?.unsigned_abs().max(UBig::ONE)),
        };
        crate::numeric::integer::check_digits(vm, precision as u64, 10)?;
        let negative = numerator < IBig::ZERO;
        let scaled = (numerator.unsigned_abs() * UBig::from(10u8).pow(precision) + (&denominator >> 1)) / denominator;
        let mut digits = scaled.to_string();
        digits.insert_str(0, &"0".repeat((precision + 1).saturating_sub(digits.len())));
        if precision > 0 {
            digits.insert(digits.len() - precision, '.');
        }
        self.number(vm, spec, Number { negative, digits: digits.as_bytes(), ..Number::default() })
    }
}
