//! Powers and roots of Integers.

use super::divide::{check_divisor, floored};
use super::{MAX_BITS, big, check_bits, integer_negate, is_negative, smalls, stored_bits};
use crate::numeric::{coerce_and_apply, float, rational};
use alloc::format;
use balas_vm::*;
use dashu_int::ops::{BitTest, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, Sign, fast_div::ConstDivisor};

#[method(Integer, "**")]
fn power(vm: &mut Vm, this: Value, exponent: Value) -> Result<Value> {
    if exponent.as_float().is_some() {
        return float::power(vm, this, exponent);
    }
    if !exponent.is_integer() {
        return coerce_and_apply(vm, this, Name::POW, exponent);
    }
    if is_negative(exponent) {
        let opposite = integer_negate(vm, exponent);
        let denominator = power(vm, this, opposite)?;
        let is_unit = matches!(this.as_small(), Some(1 | -1));
        return if is_unit { Ok(denominator) } else { rational(vm, Value::small(1), denominator) };
    }
    if let Some(result) = smalls(this, exponent).and_then(|(base, times)| base.checked_pow(times.try_into().ok()?)) {
        return Ok(vm.int(result));
    }
    match this.as_small() {
        Some(0 | 1) => return Ok(this),
        Some(-1) => return Ok(if big(exponent).bit(0) { this } else { Value::small(1) }),
        _ => {}
    }
    let base = big(this);
    let bits = (&base).unsigned_abs().bit_len() as u64;
    match exponent.as_small().filter(|&times| bits.saturating_mul(times as u64) <= MAX_BITS) {
        Some(times) => check_bits(vm, (bits - 1) * times as u64).map(|()| vm.big(&base.pow(times as usize))),
        None => Err(vm.error(Builtin::ArgumentError, "exponent is too large")),
    }
}

#[method(Integer, "pow")]
fn pow(vm: &mut Vm, this: Value, exponent: Value, modulus: Option<Value>) -> Result<Value> {
    let Some(modulus) = modulus else { return power(vm, this, exponent) };
    let refusal = "Integer#pow() 2nd argument not allowed unless";
    if !exponent.is_integer() {
        return Err(vm.error(Builtin::TypeError, format!("{refusal} a 1st argument is integer")));
    }
    if is_negative(exponent) {
        let message = "Integer#pow() 1st argument cannot be negative when 2nd argument specified";
        return Err(vm.error(Builtin::RangeError, message));
    }
    if !modulus.is_integer() {
        return Err(vm.error(Builtin::TypeError, format!("{refusal} all arguments are integers")));
    }
    check_divisor(vm, modulus)?;
    // It multiplies once or twice for each bit of the exponent.
    let (words, rounds) = (stored_bits(modulus) / 64 + 1, stored_bits(exponent) + 64);
    if vm.limits.bounded && words * words * rounds > 1 << 25 {
        return Err(vm.error(Builtin::RangeError, "modular power would take too long for the limits"));
    }
    if let (Some((base, mut times)), Some(modulus @ 1..0x8000_0000)) = (smalls(this, exponent), modulus.as_small()) {
        let (mut result, mut square) = (1 % modulus, base.rem_euclid(modulus));
        while times > 0 {
            result = if times & 1 == 1 { result * square % modulus } else { result };
            (square, times) = (square * square % modulus, times >> 1);
        }
        return Ok(Value::small(result));
    }
    let ring = ConstDivisor::new(big(modulus).unsigned_abs());
    let residue = ring.reduce(big(this)).pow(&big(exponent).unsigned_abs()).residue();
    Ok(vm.big(&floored(residue.into(), &big(modulus)).1))
}

#[method(Integer, "sqrt", singleton)]
fn sqrt(vm: &mut Vm, number: Value) -> Result<Value> {
    if let Some(root) = number.as_small().and_then(i64::checked_isqrt) {
        return Ok(Value::small(root));
    }
    let number: IBig = vm.convert(number)?;
    if number.sign() == Sign::Negative {
        return Err(vm.error("Math::DomainError", "Numerical argument is out of domain - \"isqrt\""));
    }
    Ok(vm.big(&number.unsigned_abs().sqrt().into()))
}
