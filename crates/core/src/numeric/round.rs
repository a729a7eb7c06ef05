//! Rounding Integers, Floats and Rationals to a number of decimal digits.

use super::float::{check_finite, decompose, exact_integer, to_integer};
use super::integer::{big, floored};
use alloc::format;
use balas_vm::*;
use core::cmp::Ordering;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign};

/// The largest power of ten that rounding will compute.
const MAX_DIGITS: i32 = 1 << 21;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Floor,
    Ceil,
    Truncate,
    HalfUp,
    HalfEven,
    HalfDown,
}

impl Mode {
    fn from_keywords(vm: &mut Vm, keywords: Keywords) -> Result<Mode> {
        let half = keywords.take(vm, "half")?.and_then(Value::non_nil);
        keywords.finish(vm)?;
        let Some(half) = half else { return Ok(Mode::HalfUp) };
        let text = if half.is::<Symbol>() { Some(vm.to_s(half)?) } else { vm.try_convert(half)? };
        match text.map(|text: Str| text.bytes().to_ascii_lowercase()).as_deref() {
            Some(b"up") => Ok(Mode::HalfUp),
            Some(b"even") => Ok(Mode::HalfEven),
            Some(b"down") => Ok(Mode::HalfDown),
            _ => {
                let shown = vm.to_s(half)?.lossy();
                Err(vm.error(Builtin::ArgumentError, format!("invalid rounding mode: {shown}")))
            }
        }
    }

    /// `numerator / denominator`, which is positive, rounded to an integer.
    fn divide(self, numerator: IBig, denominator: &IBig) -> IBig {
        let (below, rest) = floored(numerator, denominator);
        let goes_up =
            !rest.is_zero() && self.goes_up((rest << 1).cmp(denominator), below.sign() == Sign::Negative, below.bit(0));
        below + u8::from(goes_up)
    }

    /// As `divide`, for small Integers.
    fn divide_small(self, numerator: i64, denominator: i64) -> i64 {
        let (below, rest) = (numerator.div_euclid(denominator), numerator.rem_euclid(denominator));
        below + i64::from(rest != 0 && self.goes_up((2 * rest).cmp(&denominator), below < 0, below & 1 == 1))
    }

    /// Whether to leave the integer below for the one above, given which `side` of the half a fraction is on.
    fn goes_up(self, side: Ordering, is_negative: bool, is_odd: bool) -> bool {
        match (self, side) {
            (Mode::Floor, _) => false,
            (Mode::Ceil, _) => true,
            (Mode::Truncate, _) | (Mode::HalfDown, Ordering::Equal) => is_negative,
            (Mode::HalfUp, Ordering::Equal) => !is_negative,
            (Mode::HalfEven, Ordering::Equal) => is_odd,
            (_, side) => side.is_gt(),
        }
    }

    #[inline]
    fn to_whole(self, float: f64) -> f64 {
        match self {
            Mode::Floor => libm::floor(float),
            Mode::Ceil => libm::ceil(float),
            Mode::HalfEven => libm::roundeven(float),
            Mode::HalfDown if (float - libm::trunc(float)).abs() == 0.5 => libm::trunc(float),
            Mode::Truncate => libm::trunc(float),
            Mode::HalfUp | Mode::HalfDown => libm::round(float),
        }
    }
}

fn power_of_ten(digits: i32) -> IBig {
    IBig::from(10).pow(digits.unsigned_abs() as usize)
}

/// `numerator / denominator` as a multiple of `10 ** -digits`, where `digits` is not positive.
fn to_multiple(vm: &mut Vm, numerator: IBig, denominator: IBig, digits: i32, mode: Mode) -> Result<Value> {
    let goes_outward = mode == if numerator.sign() == Sign::Negative { Mode::Floor } else { Mode::Ceil };
    let is_dwarfed = digits.unsigned_abs() as usize > (&numerator).unsigned_abs().bit_len();
    if numerator.is_zero() || is_dwarfed && !goes_outward {
        return Ok(Value::small(0));
    }
    if is_dwarfed && digits < -MAX_DIGITS {
        return Err(vm.error(Builtin::ArgumentError, "exponent is too large"));
    }
    super::integer::check_digits(vm, digits.unsigned_abs().into(), 10)?;
    let unit = power_of_ten(digits);
    Ok(vm.big(&(mode.divide(numerator, &(denominator * &unit)) * unit)))
}

/// Scales by a power of ten and rounds, correcting where the scaling itself rounded across a boundary.
fn round_scaled(float: f64, scale: f64, mode: Mode) -> f64 {
    let (size, scaled) = (float.abs(), float.abs() * scale);
    let whole = match mode {
        Mode::HalfUp => {
            let whole = libm::round(scaled);
            if (whole + 0.5) / scale <= size { whole + 1.0 } else { whole }
        }
        Mode::HalfDown => {
            let whole = libm::round(scaled);
            if (whole - 0.5) / scale >= size { whole - 1.0 } else { whole }
        }
        Mode::HalfEven => {
            let (units, fraction) = (libm::trunc(size) * scale, (size - libm::trunc(size)) * scale);
            let below = libm::floor(fraction);
            let (whole, excess) = (units + below, fraction - below);
            let is_tie = excess == 0.5 || (whole + 0.5) / scale <= size;
            whole
                + if excess > 0.5 {
                    1.0
                } else if is_tie {
                    whole % 2.0
                } else {
                    0.0
                }
        }
        _ if mode == Mode::Ceil || mode == Mode::Truncate && float < 0.0 => return libm::ceil(float * scale) / scale,
        _ => {
            let whole = libm::floor(float * scale);
            return if (whole + 1.0) / scale <= float { whole + 1.0 } else { whole } / scale;
        }
    };
    (whole / scale).copysign(float)
}

fn round_to_fraction(vm: &mut Vm, float: f64, digits: i32, mode: Mode) -> Result<Value> {
    /// Up to here a power of ten leaves a Float enough digits to round by.
    const MAX_SCALED: i32 = 14;
    let exponent = libm::frexp(float).1;
    let least_decimal_exponent = if exponent > 0 { exponent / 4 } else { exponent / 3 - 1 };
    if !float.is_finite() || float == 0.0 || digits >= f64::DIGITS as i32 + 2 - least_decimal_exponent {
        return Ok(vm.float(float));
    }
    if digits <= MAX_SCALED {
        return Ok(vm.float(round_scaled(float, 10i64.pow(digits as u32) as f64, mode)));
    }
    let ((mantissa, exponent), scale) = (decompose(float), power_of_ten(digits));
    let scaled = (IBig::from(mantissa) * &scale) << exponent.max(0) as usize;
    let whole = mode.divide(scaled, &(IBig::ONE << (-exponent).max(0) as usize));
    let terms = (vm.big(&whole), vm.big(&scale));
    super::rational(vm, terms.0, terms.1).and_then(|rounded| vm.call(rounded, Name::TO_F, &[]))
}

#[inline]
fn round_number(vm: &mut Vm, number: Value, digits: Option<Value>, mode: Mode) -> Result<Value> {
    if let Some(rational) = number.cast::<Object>() {
        return round_rational(vm, rational, digits, mode);
    }
    let digits: i32 = digits.map_or(Ok(0), |digits| vm.convert(digits))?;
    let whole = match number.as_float() {
        None if digits >= 0 => return Ok(number),
        None if let (Some(small), -18..) = (number.as_small(), digits) => {
            let unit = 10i64.pow(digits.unsigned_abs());
            return Ok(vm.int(mode.divide_small(small, unit) * unit));
        }
        None => big(number),
        Some(float) if digits == 0 => return to_integer(vm, mode.to_whole(float)),
        Some(float) if digits > 0 => return round_to_fraction(vm, float, digits, mode),
        Some(float) => {
            check_finite(vm, float)?;
            exact_integer(if matches!(mode, Mode::Floor | Mode::Ceil) { mode } else { Mode::Truncate }.to_whole(float))
        }
    };
    to_multiple(vm, whole, IBig::ONE, digits, mode)
}

fn round_rational(vm: &mut Vm, rational: Object, digits: Option<Value>, mode: Mode) -> Result<Value> {
    if digits.is_some_and(|digits| !digits.is_integer()) {
        return Err(vm.error(Builtin::TypeError, "not an integer"));
    }
    let (numerator, denominator) = (rational.get(vm, 0), rational.get(vm, 1));
    if let (Some(numerator), Some(denominator), None) = (numerator.as_small(), denominator.as_small(), digits) {
        return Ok(vm.int(mode.divide_small(numerator, denominator)));
    }
    let (numerator, denominator) = (big(numerator), big(denominator));
    match digits.map_or(Ok(0), |digits| vm.convert(digits))? {
        digits @ ..=0 => to_multiple(vm, numerator, denominator, digits, mode),
        MAX_DIGITS.. => Ok(rational.into()),
        digits => {
            let scale = power_of_ten(digits);
            let terms = (vm.big(&mode.divide(numerator * &scale, &denominator)), vm.big(&scale));
            super::rational(vm, terms.0, terms.1)
        }
    }
}

#[method(Integer, "floor")]
#[method(Float, "floor")]
#[method(Rational, "floor")]
fn floor(vm: &mut Vm, this: Value, digits: Option<Value>) -> Result<Value> {
    round_number(vm, this, digits, Mode::Floor)
}

#[method(Integer, "ceil")]
#[method(Float, "ceil")]
#[method(Rational, "ceil")]
fn ceil(vm: &mut Vm, this: Value, digits: Option<Value>) -> Result<Value> {
    round_number(vm, this, digits, Mode::Ceil)
}

#[method(Integer, "truncate")]
#[method(Float, "truncate")]
#[method(Rational, "truncate")]
fn truncate(vm: &mut Vm, this: Value, digits: Option<Value>) -> Result<Value> {
    round_number(vm, this, digits, Mode::Truncate)
}

#[method(Integer, "round")]
#[method(Float, "round")]
#[method(Rational, "round")]
fn round(vm: &mut Vm, this: Value, digits: Option<Value>, keywords: Keywords) -> Result<Value> {
    let mode = Mode::from_keywords(vm, keywords)?;
    round_number(vm, this, digits, mode)
}
