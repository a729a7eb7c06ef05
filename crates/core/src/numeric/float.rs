//! Float arithmetic.

use super::{approximate, coerce_and_apply, divided_by_zero};
use balas_vm::*;
use dashu_int::IBig;

/// A finite float as an integer times a power of two.
pub fn decompose(float: f64) -> (i64, i32) {
    let (fraction, exponent) = libm::frexp(float);
    (libm::scalbn(fraction, f64::MANTISSA_DIGITS as i32) as i64, exponent - f64::MANTISSA_DIGITS as i32)
}

/// A finite float that has no fraction.
pub fn exact_integer(whole: f64) -> IBig {
    match decompose(whole) {
        (mantissa, exponent @ 0..) => IBig::from(mantissa) << exponent as usize,
        _ => IBig::from(whole as i64),
    }
}

pub fn check_finite(vm: &mut Vm, float: f64) -> Result<()> {
    if float.is_finite() {
        return Ok(());
    }
    Err(vm.error(Builtin::FloatDomainError, super::text::float_to_text(float, &mut zmij::Buffer::new())))
}

#[method(Float, "to_i" | "to_int", leaf)]
#[inline]
pub fn to_integer(vm: &mut Vm, this: f64) -> Result<Value> {
    if this.abs() < Value::MAX_INT as f64 {
        return Ok(Value::small(this as i64));
    }
    check_finite(vm, this).map(|()| vm.big(&exact_integer(this)))
}

#[primitive(leaf)]
fn float_decompose(vm: &mut Vm, float: f64) -> Result<(i64, i32)> {
    check_finite(vm, float).map(|()| decompose(float))
}

/// An integer that orders as the float does. Neighbouring floats have neighbouring ranks.
#[primitive]
pub fn float_rank(float: f64) -> i64 {
    let magnitude = float.abs().to_bits() as i64;
    if float < 0.0 { -magnitude } else { magnitude }
}

#[primitive(leaf)]
fn float_of_rank(rank: i64) -> f64 {
    f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
}

#[inline(always)]
fn arithmetic(vm: &mut Vm, a: Value, operator: Name, b: Value, apply: fn(f64, f64) -> f64) -> Result<Value> {
    match approximate(a).zip(approximate(b)) {
        Some((a, b)) => Ok(vm.float(apply(a, b))),
        None => coerce_and_apply(vm, a, operator, b),
    }
}

#[method(Float, "+")]
fn add(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    arithmetic(vm, this, Name::PLUS, other, |a, b| a + b)
}

#[method(Float, "-")]
fn subtract(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    arithmetic(vm, this, Name::MINUS, other, |a, b| a - b)
}

#[method(Float, "*")]
fn multiply(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    arithmetic(vm, this, Name::STAR, other, |a, b| a * b)
}

#[method(Float, "/")]
#[method(Float, "quo" | "fdiv")]
fn divide(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    arithmetic(vm, this, Name::SLASH, other, |a, b| a / b)
}

/// The remainder that has the sign of the divisor.
pub fn floored_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    // As in CRuby, the sign stays wrong where the product is too small for a Float.
    if rest * b < 0.0 { rest + b } else { rest }
}

#[method(Float, "%" | "modulo")]
fn modulo(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    if approximate(other) == Some(0.0) {
        return Err(divided_by_zero(vm));
    }
    arithmetic(vm, this, Name::PERCENT, other, floored_remainder)
}

#[method(Float, "divmod")]
pub fn divmod(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let Some((a, b)) = approximate(this).zip(approximate(other)) else {
        let name = vm.intern("divmod");
        return coerce_and_apply(vm, this, name, other);
    };
    if b == 0.0 {
        return Err(divided_by_zero(vm));
    }
    let (rest, floored) = (a % b, floored_remainder(a, b));
    let quotient = if a.is_infinite() && b.is_finite() { a } else { libm::round((a - rest) / b) };
    (to_integer(vm, if floored == rest { quotient } else { quotient - 1.0 })?, floored).into_value(vm)
}

#[method(Float, "**")]
pub fn power(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let Some((base, exponent)) = approximate(this).zip(approximate(other)) else {
        return coerce_and_apply(vm, this, Name::POW, other);
    };
    if base < 0.0 && exponent.is_finite() && exponent != libm::round(exponent) {
        let parts = [vm.float(super::elementary::pow(-base, exponent)), other];
        return crate::runtime::call(vm, "polar_in_half_turns", &parts);
    }
    Ok(vm.float(if exponent == 2.0 { base * base } else { super::elementary::pow(base, exponent) }))
}

#[method(Float, "eql?", leaf)]
fn eql(this: f64, other: Value) -> bool {
    other.as_float() == Some(this)
}

#[method(Float, "-@", leaf)]
fn negate(this: f64) -> f64 {
    -this
}

#[method(Float, "abs" | "magnitude", leaf)]
fn abs(this: f64) -> f64 {
    this.abs()
}

#[method(Float, "zero?", leaf)]
fn is_zero(this: f64) -> bool {
    this == 0.0
}

#[method(Float, "positive?", leaf)]
fn is_positive(this: f64) -> bool {
    this > 0.0
}

#[method(Float, "negative?", leaf)]
fn is_negative(this: f64) -> bool {
    this < 0.0
}

#[method(Float, "nan?", leaf)]
fn is_nan(this: f64) -> bool {
    this.is_nan()
}

#[method(Float, "finite?", leaf)]
fn is_finite(this: f64) -> bool {
    this.is_finite()
}

#[method(Float, "infinite?", leaf)]
fn infinity_sign(this: f64) -> Option<i32> {
    this.is_infinite().then_some(if this < 0.0 { -1 } else { 1 })
}

#[method(Float, "next_float", leaf)]
fn next_float(this: f64) -> f64 {
    this.next_up()
}

#[method(Float, "prev_float", leaf)]
fn prev_float(this: f64) -> f64 {
    this.next_down()
}

/// Whether a number is a Float with its sign bit set, as -0.0 has.
#[primitive(leaf)]
fn has_float_sign(number: Value) -> bool {
    number.as_float().is_some_and(|float| !float.is_nan() && float.is_sign_negative())
}

/// How many steps of `unit` lead from `from` to `to`, allowing for the rounding of each.
#[primitive]
fn float_step_count(from: f64, to: f64, unit: f64, exclusive: bool) -> f64 {
    if unit == 0.0 {
        return f64::INFINITY;
    }
    if unit.is_infinite() {
        return u8::from(if unit > 0.0 { from <= to } else { from >= to }).into();
    }
    let steps = (to - from) / unit;
    if steps < 0.0 || exclusive && steps == 0.0 {
        return 0.0;
    }
    let slack = ((from.abs() + to.abs() + (to - from).abs()) / unit.abs() * f64::EPSILON).min(0.5);
    let last = if !exclusive { libm::floor(steps + slack) } else { libm::floor(steps - slack).max(0.0) };
    let next = (last + 1.0) * unit + from;
    let next_fits = from != to && if next == to { !exclusive } else { (next < to) == (from < to) };
    last + if next_fits { 2.0 } else { 1.0 }
}
