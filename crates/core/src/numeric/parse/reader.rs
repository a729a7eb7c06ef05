//! The syntax of numbers. Each method takes as much as makes a number, and leaves the rest.

use super::value::{Digits, Positional, Ratio, value_of};
use crate::numeric::complex;
use balas_vm::*;
use dashu_int::IBig;

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    fn take(&mut self, choices: &[u8]) -> Option<u8> {
        let byte = self.0.first().copied().filter(|byte| choices.contains(byte))?;
        self.0 = &self.0[1..];
        Some(byte)
    }

    pub fn skip_spaces(&mut self) {
        while self.take(b" \t\n\x0b\x0c\r").is_some() {}
    }

    pub fn is_finished(mut self) -> bool {
        self.skip_spaces();
        self.0.is_empty()
    }

    /// Reads with `read`, going back if that fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn is_negative(&mut self) -> bool {
        self.take(b"+-") == Some(b'-')
    }

    /// A point with no digit after it ends a complex number, though not a Float.
    fn is_at_bare_point(self) -> bool {
        matches!(self.0, [b'.', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_digit))
    }

    /// One or more digits, with single underscores between them.
    fn digits(&mut self, radix: u32) -> Option<Digits> {
        let is_digit = |byte: u8| char::from(byte).is_digit(radix);
        let mut digits = Digits::new();
        loop {
            let (digit, rest) = match *self.0 {
                [b'_', digit, ref rest @ ..] if !digits.is_empty() && is_digit(digit) => (digit, rest),
                [digit, ref rest @ ..] if is_digit(digit) => (digit, rest),
                _ => return (!digits.is_empty()).then_some(digits),
            };
            digits.push(digit);
            self.0 = rest;
        }
    }

    pub fn integer(&mut self, vm: &mut Vm, radix: i32) -> Option<Result<IBig>> {
        let (is_negative, digits, radix) = self.integer_digits(radix)?;
        Some(value_of(vm, &digits, radix).map(|magnitude| if is_negative { -magnitude } else { magnitude }))
    }

    /// The sign, the digits and their radix. A `radix` that is not positive lets a prefix choose, and is the negated
    /// default.
    #[inline]
    pub fn integer_digits(&mut self, radix: i32) -> Option<(bool, Digits, u32)> {
        self.skip_spaces();
        let is_negative = self.is_negative();
        let prefixed = match *self.0 {
            [b'0', b'x' | b'X', ..] => Some(16),
            [b'0', b'b' | b'B', ..] => Some(2),
            [b'0', b'o' | b'O', ..] => Some(8),
            [b'0', b'd' | b'D', ..] => Some(10),
            _ => None,
        };
        let radix = match (prefixed.filter(|&prefixed| radix <= 0 || prefixed == radix), radix) {
            (Some(prefixed), _) => {
                self.0 = &self.0[2..];
                prefixed
            }
            (None, ..=0) if matches!(self.0, [b'0', _, ..]) => 8,
            (None, 0 | -1) => 10,
            (None, _) => radix.abs(),
        };
        Some((is_negative, self.digits(radix as u32)?, radix as u32))
    }

    fn exponent(&mut self, markers: &[u8]) -> Option<i64> {
        self.attempt(|ahead| {
            ahead.take(markers)?;
            let is_negative = ahead.is_negative();
            let size = str::from_utf8(&ahead.digits(10)?).ok()?.parse().unwrap_or(i32::MAX);
            Some(i64::from(if is_negative { -size } else { size }))
        })
    }

    /// Digits with a point and an exponent if they follow, and no sign.
    fn positional(&mut self, radix: u32, markers: &[u8]) -> Option<Positional> {
        let whole = self.digits(radix);
        let fraction = self.attempt(|ahead| ahead.take(b".").and_then(|_| ahead.digits(radix)));
        if fraction.is_none() {
            whole.as_ref()?;
        }
        let has_point = fraction.is_some() || self.take(b".").is_some();
        let exponent = self.exponent(markers);
        let (mut digits, fraction) = (whole.unwrap_or_default(), fraction.unwrap_or_default());
        digits.extend(&fraction);
        let is_integer = !has_point && exponent.is_none();
        Some(Positional { digits, places: fraction.len() as i64, exponent: exponent.unwrap_or(0), is_integer })
    }

    fn decimal(&mut self) -> Option<Positional> {
        self.positional(10, b"eE")
    }

    /// The usual case: nothing but digits, a point, signs and an exponent, which Rust reads as Ruby does.
    fn plain_float(self) -> Option<f64> {
        let is_plain = self.0.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E'));
        is_plain.then(|| str::from_utf8(self.0).ok())??.parse().ok()
    }

    pub fn float(&mut self, allows_hex: bool) -> Option<f64> {
        if let Some(plain) = self.plain_float() {
            self.0 = &[];
            return Some(plain);
        }
        self.skip_spaces();
        let sign = if self.is_negative() { -1.0 } else { 1.0 };
        if let (true, [b'0', b'x' | b'X', rest @ ..]) = (allows_hex, self.0) {
            self.0 = rest;
            let hex = self.positional(16, b"pP").filter(|_| rest.first() != Some(&b'.'))?;
            return Some(sign * hex.hex_to_float());
        }
        Some(sign * self.decimal()?.to_float())
    }

    pub fn ratio(&mut self) -> Option<Ratio> {
        let (is_negative, dividend) = (self.is_negative(), self.decimal()?);
        let divisor = self.attempt(|ahead| ahead.take(b"/").and_then(|_| ahead.decimal()));
        Some(Ratio { is_negative, dividend, divisor })
    }

    /// One part of a complex number, which is 1 if only its unit is written.
    fn part(&mut self, vm: &mut Vm) -> Result<Option<Value>> {
        let whole = self.attempt(|ahead| {
            let whole = (ahead.is_negative(), ahead.digits(10)?);
            ahead.is_at_bare_point().then_some(whole)
        });
        if let Some((is_negative, digits)) = whole {
            return (value_of(vm, &digits, 10)? * if is_negative { -1i32 } else { 1 }).into_value(vm).map(Some);
        }
        let Some(ratio) = self.attempt(Reader::ratio) else {
            let unit = self.attempt(|it| {
                let is_negative = it.is_negative();
                { *it }.take(b"ijIJ").map(|_| is_negative)
            });
            return Ok(unit.map(|is_negative| Value::small(if is_negative { -1 } else { 1 })));
        };
        ratio.to_number(vm).map(Some)
    }

    pub fn complex(&mut self, vm: &mut Vm) -> Result<Option<Value>> {
        self.skip_spaces();
        let Some(first) = self.part(vm)? else { return Ok(None) };
        if self.take(b"ijIJ").is_some() {
            return Ok(Some(complex(vm, Value::small(0), first)));
        }
        let mut ahead = *self;
        let is_polar = ahead.take(b"@").is_some();
        if (is_polar || matches!(ahead.0, [b'+' | b'-', ..]))
            && let Some(second) = ahead.part(vm)?
            && (is_polar || ahead.take(b"ijIJ").is_some())
        {
            *self = ahead;
            let class = vm.class(Builtin::Complex).into();
            return if is_polar { vm.call(class, "polar", &[first, second]) } else { Ok(complex(vm, first, second)) }
                .map(Some);
        }
        Ok(Some(complex(vm, first, Value::small(0))))
    }
}
