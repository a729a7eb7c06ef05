//! The values of digits that have been read.

use crate::numeric::{integer::check_digits, rational};
use balas_vm::*;
use dashu_int::{IBig, UBig};
use smallvec::SmallVec;

pub type Digits = SmallVec<u8, 32>;

pub fn value_of(vm: &mut Vm, digits: &[u8], radix: u32) -> Result<IBig> {
    check_digits(vm, digits.len() as u64, radix).map(|()| unchecked_value_of(digits, radix))
}

fn unchecked_value_of(digits: &[u8], radix: u32) -> IBig {
    let text = str::from_utf8(digits).unwrap_or_default();
    u64::from_str_radix(text, radix)
        .map_or_else(|_| UBig::from_str_radix(text, radix).unwrap_or_default(), UBig::from)
        .into()
}

/// A number written with `places` of its `digits` after the point.
pub struct Positional {
    pub digits: Digits,
    pub places: i64,
    pub exponent: i64,
    pub is_integer: bool,
}

impl Positional {
    fn scale(&self) -> i64 {
        self.exponent - self.places
    }

    pub fn hex_to_float(&self) -> f64 {
        /// More digits than this could overflow before the exponent scales them back.
        const MAX_DIGITS: usize = 250;
        let zeros = self.digits.iter().take_while(|&&digit| digit == b'0').count();
        let (kept, dropped) = self.digits.split_at(self.digits.len().min(zeros + MAX_DIGITS));
        let exponent = (self.exponent + 4 * (dropped.len() as i64 - self.places)).clamp(-99_999, 99_999);
        libm::scalbn(unchecked_value_of(kept, 16).to_f64().value(), exponent as i32)
    }

    pub fn to_float(&self) -> f64 {
        let mut text = self.digits.clone();
        text.push(b'e');
        text.extend(itoa::Buffer::new().format(self.scale()).as_bytes());
        str::from_utf8(&text).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

/// A signed decimal and, if one follows, its divisor.
pub struct Ratio {
    pub is_negative: bool,
    pub dividend: Positional,
    pub divisor: Option<Positional>,
}

impl Ratio {
    /// A Rational, an Integer or a Float, as it was written.
    pub fn to_number(&self, vm: &mut Vm) -> Result<Value> {
        let sign: i32 = if self.is_negative { -1 } else { 1 };
        match self.divisor {
            Some(_) => self.to_rational(vm),
            None if self.dividend.is_integer => (value_of(vm, &self.dividend.digits, 10)? * sign).into_value(vm),
            None => Ok(vm.float(self.dividend.to_float() * f64::from(sign))),
        }
    }

    pub fn to_rational(&self, vm: &mut Vm) -> Result<Value> {
        const MAX_SCALE: u64 = 1 << 25;
        let (dividend, divisor) = (&self.dividend, self.divisor.as_ref());
        let scale = dividend.scale() - divisor.map_or(0, Positional::scale);
        if scale.unsigned_abs() > MAX_SCALE {
            return Err(vm.error(Builtin::ArgumentError, "exponent is too large"));
        }
        check_digits(vm, scale.unsigned_abs(), 10)?;
        let ten_to = |power: i64| IBig::from(10).pow(power.max(0) as usize);
        let numerator = value_of(vm, &dividend.digits, 10)? * ten_to(scale) * if self.is_negative { -1 } else { 1 };
        let denominator = divisor.map_or(Ok(IBig::ONE), |divisor| value_of(vm, &divisor.digits, 10))? * ten_to(-scale);
        let terms = (vm.big(&numerator), vm.big(&denominator));
        rational(vm, terms.0, terms.1)
    }
}
