//! Quotients and remainders of Integers.

use super::{ZERO, big, on_wide, smalls, widely};
use crate::numeric::{approximate, coerce_and_apply, divided_by_zero, float};
use balas_vm::*;
use dashu_int::ops::{BitTest, DivRem, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// The quotient rounded down, and the remainder that goes with it.
pub fn floored(a: IBig, b: &IBig) -> (IBig, IBig) {
    let (quotient, rest) = a.div_rem(b);
    if !rest.is_zero() && rest.sign() != b.sign() { (quotient - 1, rest + b) } else { (quotient, rest) }
}

#[inline]
fn floored_small(a: i64, b: i64) -> (i64, i64) {
    let (quotient, rest) = (a / b, a % b);
    if rest != 0 && (rest ^ b) < 0 { (quotient - 1, rest + b) } else { (quotient, rest) }
}

pub fn check_divisor(vm: &mut Vm, divisor: Value) -> Result<()> {
    if divisor == ZERO || divisor.as_float() == Some(0.0) { Err(divided_by_zero(vm)) } else { Ok(()) }
}

#[method(Integer, "/")]
pub fn divide(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match smalls(this, other) {
        _ if other == ZERO => Err(divided_by_zero(vm)),
        Some((a, b)) => Ok(vm.int(floored_small(a, b).0)),
        None => widely(vm, (this, Name::SLASH, other), |a, b| floored(a, &b).0, |a, b| a / b),
    }
}

#[method(Integer, "%" | "modulo")]
fn modulo(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    check_divisor(vm, other)?;
    match smalls(this, other) {
        Some((a, b)) => Ok(Value::small(floored_small(a, b).1)),
        None if let Some(rest) = on_wide(this, other, |a, b| (b > 0).then(|| a.rem_euclid(b))) => Ok(vm.wide(rest)),
        None => widely(vm, (this, Name::PERCENT, other), |a, b| floored(a, &b).1, float::floored_remainder),
    }
}

#[method(Integer, "div")]
fn div(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    check_divisor(vm, other)?;
    if other.is_integer() {
        return divide(vm, this, other);
    }
    if let Some((a, b)) = approximate(this).zip(other.as_float()) {
        return float::to_integer(vm, libm::floor(a / b));
    }
    let name = vm.intern("div");
    coerce_and_apply(vm, this, name, other)
}

#[method(Integer, "divmod")]
fn divmod(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    check_divisor(vm, other)?;
    match smalls(this, other) {
        Some((a, b)) => floored_small(a, b).into_value(vm),
        None if other.is_integer() => floored(big(this), &big(other)).into_value(vm),
        None => float::divmod(vm, this, other),
    }
}

#[primitive(leaf)]
fn integer_remainder(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    check_divisor(vm, other)?;
    smalls(this, other).map_or_else(|| Ok(vm.big(&(big(this) % big(other)))), |(a, b)| Ok(Value::small(a % b)))
}

/// The Float nearest to `a / b`, however large they are.
pub fn quotient_as_float(a: IBig, b: IBig) -> f64 {
    if a.is_zero() || b.is_zero() {
        return a.signum().to_f64().value() / b.signum().to_f64().value();
    }
    let (sign, a, b) = (if a.sign() == b.sign() { 1.0 } else { -1.0 }, a.unsigned_abs(), b.unsigned_abs());
    // Enough bits that rounding needs only to know whether anything was left over.
    let shift = 66 + b.bit_len() as isize - a.bit_len() as isize;
    let (quotient, rest) = if shift >= 0 { (a << shift as usize).div_rem(b) } else { a.div_rem(b << -shift as usize) };
    let sticky = quotient | UBig::from(!rest.is_zero());
    sign * libm::scalbn(sticky.to_f64().value(), -shift.clamp(-9999, 9999) as i32)
}

#[method(Integer, "fdiv")]
fn fdiv(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    if let Some((a, b)) = approximate(this).zip(approximate(other)) {
        let is_rounded = other.is_integer() && a.abs().max(b.abs()) >= (1u64 << f64::MANTISSA_DIGITS) as f64;
        return Ok(vm.float(if is_rounded { quotient_as_float(big(this), big(other)) } else { a / b }));
    }
    let name = vm.intern("fdiv");
    coerce_and_apply(vm, this, name, other)
}

#[method(Integer, "gcd", leaf)]
pub fn gcd(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match smalls(this, other) {
        _ if !other.is_integer() => Err(vm.error(Builtin::TypeError, "not an integer")),
        Some((0, 0)) => Ok(ZERO),
        Some((a, b)) => a.unsigned_abs().gcd(b.unsigned_abs()).into_value(vm),
        None => Ok(vm.big(&big(this).gcd(big(other)).into())),
    }
}
