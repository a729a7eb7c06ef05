//! Reading numbers from text. Each reader takes as much as makes a number; the strict conversions then insist that
//! only spaces follow.

use super::integer::check_digits;
use super::{complex, rational};
use alloc::format;
use balas_vm::*;
use dashu_int::{IBig, UBig};
use smallvec::SmallVec;

type Digits = SmallVec<u8, 32>;

#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take(&mut self, choices: &[u8]) -> Option<u8> {
        let byte = self.0.first().copied().filter(|byte| choices.contains(byte))?;
        self.0 = &self.0[1..];
        Some(byte)
    }

    fn skip_spaces(&mut self) {
        while self.take(b" \t\n\x0b\x0c\r").is_some() {}
    }

    fn is_finished(mut self) -> bool {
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

    fn integer(&mut self, vm: &mut Vm, radix: i32) -> Option<Result<IBig>> {
        let (is_negative, digits, radix) = self.integer_digits(radix)?;
        Some(value_of(vm, &digits, radix).map(|magnitude| if is_negative { -magnitude } else { magnitude }))
    }

    /// The sign, the digits and their radix. A `radix` that is not positive lets a prefix choose, and is the negated default.
    #[inline]
    fn integer_digits(&mut self, radix: i32) -> Option<(bool, Digits, u32)> {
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

    fn float(&mut self, allows_hex: bool) -> Option<f64> {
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

    /// A signed decimal and, if one follows, its divisor.
    fn ratio(&mut self) -> Option<(bool, Positional, Option<Positional>)> {
        let (is_negative, dividend) = (self.is_negative(), self.decimal()?);
        Some((is_negative, dividend, self.attempt(|ahead| ahead.take(b"/").and_then(|_| ahead.decimal()))))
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
        let Some((is_negative, dividend, divisor)) = self.attempt(Reader::ratio) else {
            let unit = self.attempt(|it| {
                let is_negative = it.is_negative();
                { *it }.take(b"ijIJ").map(|_| is_negative)
            });
            return Ok(unit.map(|is_negative| Value::small(if is_negative { -1 } else { 1 })));
        };
        let sign: i32 = if is_negative { -1 } else { 1 };
        Ok(Some(match divisor {
            Some(_) => exact_ratio(vm, (is_negative, dividend, divisor))?,
            None if dividend.is_integer => (value_of(vm, &dividend.digits, 10)? * sign).into_value(vm)?,
            None => vm.float(dividend.to_float() * f64::from(sign)),
        }))
    }

    fn complex(&mut self, vm: &mut Vm) -> Result<Option<Value>> {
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

/// A number written with `places` of its `digits` after the point.
struct Positional {
    digits: Digits,
    places: i64,
    exponent: i64,
    is_integer: bool,
}

impl Positional {
    fn scale(&self) -> i64 {
        self.exponent - self.places
    }

    fn hex_to_float(&self) -> f64 {
        /// More digits than this could overflow before the exponent scales them back.
        const MAX_DIGITS: usize = 250;
        let zeros = self.digits.iter().take_while(|&&digit| digit == b'0').count();
        let (kept, dropped) = self.digits.split_at(self.digits.len().min(zeros + MAX_DIGITS));
        let exponent = (self.exponent + 4 * (dropped.len() as i64 - self.places)).clamp(-99_999, 99_999);
        libm::scalbn(unchecked_value_of(kept, 16).to_f64().value(), exponent as i32)
    }

    fn to_float(&self) -> f64 {
        let mut text = self.digits.clone();
        text.push(b'e');
        text.extend(itoa::Buffer::new().format(self.scale()).as_bytes());
        str::from_utf8(&text).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

fn value_of(vm: &mut Vm, digits: &[u8], radix: u32) -> Result<IBig> {
    check_digits(vm, digits.len() as u64, radix).map(|()| unchecked_value_of(digits, radix))
}

fn unchecked_value_of(digits: &[u8], radix: u32) -> IBig {
    let text = str::from_utf8(digits).unwrap_or_default();
    u64::from_str_radix(text, radix)
        .map_or_else(|_| UBig::from_str_radix(text, radix).unwrap_or_default(), UBig::from)
        .into()
}

fn exact_ratio(vm: &mut Vm, (is_negative, dividend, divisor): (bool, Positional, Option<Positional>)) -> Result<Value> {
    const MAX_SCALE: u64 = 1 << 25;
    let scale = dividend.scale() - divisor.as_ref().map_or(0, Positional::scale);
    if scale.unsigned_abs() > MAX_SCALE {
        return Err(vm.error(Builtin::ArgumentError, "exponent is too large"));
    }
    check_digits(vm, scale.unsigned_abs(), 10)?;
    let ten_to = |power: i64| IBig::from(10).pow(power.max(0) as usize);
    let numerator = value_of(vm, &dividend.digits, 10)? * ten_to(scale) * if is_negative { -1 } else { 1 };
    let denominator = divisor.map_or(Ok(IBig::ONE), |divisor| value_of(vm, &divisor.digits, 10))? * ten_to(-scale);
    let terms = (vm.big(&numerator), vm.big(&denominator));
    rational(vm, terms.0, terms.1)
}

fn reader<'a>(vm: &mut Vm, text: Str) -> Result<Reader<'a>> {
    crate::encoding::check_ascii_compatible(vm, text).map(|()| Reader(text.bytes()))
}

fn check_radix(vm: &mut Vm, radix: i32) -> Result<i32> {
    if matches!(radix, -36..=0 | 2..=36) {
        return Ok(radix);
    }
    Err(vm.error(Builtin::ArgumentError, format!("invalid radix {}", radix.unsigned_abs())))
}

fn leading_integer(vm: &mut Vm, text: Str, radix: i32) -> Result<IBig> {
    reader(vm, text)?.integer(vm, radix).unwrap_or(Ok(IBig::ZERO))
}

#[method(String, "to_i", leaf)]
fn to_i(vm: &mut Vm, this: Str, radix: Option<i32>) -> Result<Value> {
    match radix.unwrap_or(10) {
        radix @ ..0 => Err(vm.error(Builtin::ArgumentError, format!("invalid radix {radix}"))),
        radix @ 2..=36 if let Some(plain) = plain_integer(this, radix as u32) => Ok(Value::small(plain)),
        radix => check_radix(vm, radix).and_then(|radix| leading_integer(vm, this, radix)).into_value(vm),
    }
}

/// The usual case: nothing but digits, too few to overflow a small Integer.
#[inline]
fn plain_integer(text: Str, radix: u32) -> Option<i64> {
    let add = |sum: i64, &digit: &u8| Some(sum * i64::from(radix) + i64::from(char::from(digit).to_digit(radix)?));
    let is_short =
        (1..=if radix <= 10 { 18 } else { 11 }).contains(&text.len()) && text.encoding().is_ascii_compatible();
    is_short.then(|| text.bytes().iter().try_fold(0, add))?
}

#[method(String, "hex", leaf)]
fn hex(vm: &mut Vm, this: Str) -> Result<IBig> {
    leading_integer(vm, this, 16)
}

#[method(String, "oct", leaf)]
fn oct(vm: &mut Vm, this: Str) -> Result<IBig> {
    leading_integer(vm, this, -8)
}

#[method(String, "to_f", leaf)]
fn to_f(vm: &mut Vm, this: Str) -> Result<f64> {
    Ok(reader(vm, this)?.float(false).unwrap_or_default())
}

#[method(String, "to_r", leaf)]
fn to_r(vm: &mut Vm, this: Str) -> Result<Value> {
    if let Some(plain) = plain_integer(this, 10) {
        return rational(vm, Value::small(plain), Value::small(1));
    }
    let mut reader = reader(vm, this)?;
    reader.skip_spaces();
    match reader.ratio() {
        Some(ratio) => exact_ratio(vm, ratio),
        None => rational(vm, Value::small(0), Value::small(1)),
    }
}

#[method(String, "to_c")]
fn to_c(vm: &mut Vm, this: Str) -> Result<Value> {
    let number = reader(vm, this)?.complex(vm)?;
    Ok(number.unwrap_or_else(|| complex(vm, Value::small(0), Value::small(0))))
}

/// Reads all of `text`, for the conversion function `name`.
fn strictly<T>(
    vm: &mut Vm,
    text: Str,
    name: &str,
    read: impl FnOnce(&mut Vm, &mut Reader) -> Result<Option<T>>,
) -> Result<T> {
    let mut reader = reader(vm, text)?;
    if let Some(number) = read(vm, &mut reader)?.filter(|_| reader.is_finished()) {
        return Ok(number);
    }
    let message = match (text.bytes().contains(&0), name) {
        (true, "Float") => "string for Float contains null byte".into(),
        (true, _) => "string contains null byte".into(),
        (false, _) => format!("invalid value for {name}(): {}", vm.inspect(text.into())?.lossy()),
    };
    Err(vm.error(Builtin::ArgumentError, message))
}

#[primitive]
pub fn parse_integer(vm: &mut Vm, text: Str, radix: i32) -> Result<IBig> {
    let radix = check_radix(vm, radix)?;
    strictly(vm, text, "Integer", |vm, reader| reader.integer(vm, radix).transpose())
}

pub fn parse_float(vm: &mut Vm, text: Str) -> Result<f64> {
    strictly(vm, text, "Float", |_, reader| Ok(reader.float(true)))
}

/// Whether `value` is a String that `read` does not take whole. Learning that from an exception is far slower.
fn is_refused_text(value: Value, read: impl FnOnce(&mut Reader) -> bool) -> bool {
    let text = value.cast::<Str>().filter(|text| text.encoding().is_ascii_compatible());
    text.map(|text| Reader(text.bytes())).is_some_and(|mut reader| !(read(&mut reader) && reader.is_finished()))
}

#[primitive(leaf)]
fn is_not_integer_text(value: Value) -> bool {
    is_refused_text(value, |reader| reader.integer_digits(0).is_some())
}

#[primitive(leaf)]
fn is_not_float_text(value: Value) -> bool {
    is_refused_text(value, |reader| reader.float(true).is_some())
}

#[primitive]
fn parse_rational(vm: &mut Vm, text: Str) -> Result<Value> {
    let ratio = strictly(vm, text, "convert", |_, reader| {
        reader.skip_spaces();
        Ok(reader.ratio())
    })?;
    exact_ratio(vm, ratio)
}

#[primitive]
fn parse_complex(vm: &mut Vm, text: Str) -> Result<Value> {
    strictly(vm, text, "convert", |vm, reader| reader.complex(vm))
}

/// `Integer(value)`.
#[primitive]
pub fn explicit_integer(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.is_integer() {
        return Ok(value);
    }
    if let Some(float) = value.as_float() {
        return super::float::to_integer(vm, float);
    }
    if value.is_nil() {
        return Err(vm.error(Builtin::TypeError, "can't convert nil into Integer"));
    }
    let accept = |value: Value| value.is_integer().then_some(value);
    if !value.is::<Str>() {
        let implicit = vm.try_call(value, Name::TO_INT, &[]);
        if let Some(integer) = vm.rescue(implicit, Builtin::StandardError)?.ok().flatten().and_then(accept) {
            return Ok(integer);
        }
    }
    match vm.try_convert::<Str>(value)? {
        Some(text) if let Some(plain) = plain_integer(text, 10).filter(|_| text.bytes()[0] != b'0') => {
            Ok(vm.int(plain))
        }
        Some(text) => parse_integer(vm, text, 0).into_value(vm),
        None => vm.convert_by(value, "Integer", Name::TO_I, accept),
    }
}

/// `Float(value)`.
#[primitive]
pub fn explicit_float(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.as_float().is_some() {
        return Ok(value);
    }
    if let Some(float) = super::approximate(value) {
        return Ok(vm.float(float));
    }
    if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
        return Err(vm.error(Builtin::TypeError, format!("can't convert {} into Float", vm.kind_name(value))));
    }
    match vm.try_convert::<Str>(value)? {
        Some(text) => parse_float(vm, text).into_value(vm),
        None => vm.convert_by(value, "Float", Name::TO_F, |result| result.as_float().and(Some(result))),
    }
}
