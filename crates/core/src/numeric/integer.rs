//! Integer arithmetic. Each operation tries two small integers, then two of any size, then a Float.

use super::{approximate, coerce_and_apply, divided_by_zero, float, words};
use alloc::format;
use balas_vm::*;
use dashu_int::ops::{BitTest, DivRem, Gcd, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig, fast_div::ConstDivisor};

/// The most bits that a product, a power or a shift may give. The bignum library aborts when memory runs out.
pub const MAX_BITS: u64 = if usize::BITS == 64 { 1 << 30 } else { 1 << 24 };

/// The same in a bounded VM, where no operation on such numbers may take long.
const BOUNDED_BITS: u64 = 1 << 18;

/// Refuses to make an Integer of `bits` if the VM's limits could not hold meanwhile.
pub fn check_bits(vm: &mut Vm, bits: u64) -> Result<()> {
    if vm.limits.bounded && bits > BOUNDED_BITS {
        return Err(vm.error(Builtin::RangeError, format!("integer would be over the limit of {BOUNDED_BITS} bits")));
    }
    // The operands are copied, and multiplying takes scratch space.
    vm.check_memory(usize::try_from(bits / 2).unwrap_or(usize::MAX))
}

/// As [`check_bits`], for a number of digits.
pub fn check_digits(vm: &mut Vm, digits: u64, radix: u32) -> Result<()> {
    check_bits(vm, digits.saturating_mul(u64::from(radix).pow(10).ilog2().into()) / 10)
}

const ZERO: Value = Value::small(0);

#[inline(always)]
fn smalls(a: Value, b: Value) -> Option<(i64, i64)> {
    a.as_small().zip(b.as_small())
}

/// An operation on two Integers, if they and its result fit 128 bits.
#[inline(always)]
pub(super) fn on_wide(a: Value, b: Value, operation: impl FnOnce(i128, i128) -> Option<i128>) -> Option<i128> {
    operation(a.as_wide()?, b.as_wide()?)
}

/// Two big Integers, if the first is too long for the library to take without allocating.
pub(super) fn long_pair(a: Value, b: Value) -> Option<(Bignum, Bignum)> {
    a.cast().filter(|a: &Bignum| a.words().len() > 2).zip(b.cast())
}

pub fn big(integer: Value) -> IBig {
    integer.as_big().unwrap_or_default()
}

pub fn is_negative(integer: Value) -> bool {
    integer.as_small().map_or_else(|| integer.cast().is_some_and(Bignum::is_negative), |small| small < 0)
}

fn stored_bits(value: Value) -> u64 {
    value.cast().map_or(0, |big: Bignum| size_of_val(big.words()) as u64 * 8)
}

/// An operation that is not on two small integers.
fn widely(
    vm: &mut Vm,
    (a, operator, b): (Value, Name, Value),
    on_integers: fn(IBig, IBig) -> IBig,
    on_floats: fn(f64, f64) -> f64,
) -> Result<Value> {
    if let Some(b) = b.as_big() {
        return Ok(vm.big(&on_integers(big(a), b)));
    }
    match approximate(a).zip(b.as_float()) {
        Some((a, b)) => Ok(vm.float(on_floats(a, b))),
        None => coerce_and_apply(vm, a, operator, b),
    }
}

#[method(Integer, "+")]
#[inline]
pub fn add(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match smalls(this, other) {
        Some((a, b)) => Ok(vm.int(a + b)),
        None if let Some(sum) = on_wide(this, other, i128::checked_add) => Ok(vm.wide(sum)),
        None if let Some((a, b)) = long_pair(this, other) => Ok(words::sum(vm, a, b, false)),
        None => widely(vm, (this, Name::PLUS, other), |a, b| a + b, |a, b| a + b),
    }
}

#[method(Integer, "-")]
pub fn subtract(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match smalls(this, other) {
        Some((a, b)) => Ok(vm.int(a - b)),
        None if let Some(difference) = on_wide(this, other, i128::checked_sub) => Ok(vm.wide(difference)),
        None if let Some((a, b)) = long_pair(this, other) => Ok(words::sum(vm, a, b, true)),
        None => widely(vm, (this, Name::MINUS, other), |a, b| a - b, |a, b| a - b),
    }
}

#[method(Integer, "*")]
fn multiply(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match on_wide(this, other, i128::checked_mul) {
        Some(product) => Ok(vm.wide(product)),
        None if stored_bits(this) + stored_bits(other) > MAX_BITS => {
            Err(vm.error(Builtin::RangeError, "product is too large"))
        }
        None => {
            check_bits(vm, stored_bits(this) + stored_bits(other))?;
            widely(vm, (this, Name::STAR, other), |a, b| a * b, |a, b| a * b)
        }
    }
}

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

fn check_divisor(vm: &mut Vm, divisor: Value) -> Result<()> {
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
fn quotient_as_float(a: IBig, b: IBig) -> f64 {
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

/// Unlike `fdiv`, this rounds the terms first where it can, as CRuby does.
#[method(Rational, "to_f", leaf)]
fn rational_to_f(vm: &mut Vm, this: Object) -> f64 {
    let (numerator, denominator) = (this.get(vm, 0), this.get(vm, 1));
    match approximate(numerator).filter(|float| float.is_finite()).zip(denominator.as_small()) {
        Some((a, b)) => a / b as f64,
        None => quotient_as_float(big(numerator), big(denominator)),
    }
}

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
        return if is_unit { Ok(denominator) } else { super::rational(vm, Value::small(1), denominator) };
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

#[primitive(leaf)]
pub fn integer_negate(vm: &mut Vm, this: Value) -> Value {
    match this.as_small() {
        Some(small) => vm.int(-small),
        None => vm.big(&-big(this)),
    }
}

#[method(Integer, "abs" | "magnitude", leaf)]
pub fn abs(vm: &mut Vm, this: Value) -> Value {
    if is_negative(this) { integer_negate(vm, this) } else { this }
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

#[method(Integer, "to_f", leaf)]
fn to_f(this: Value) -> Option<f64> {
    approximate(this)
}

#[method(Integer, "to_i", leaf)]
#[method(Integer, "to_int", leaf)]
#[method(Integer, "ord", leaf)]
#[method(Integer, "numerator", leaf)]
#[method(Float, "to_f", leaf)]
fn itself(this: Value) -> Value {
    this
}

#[method(Integer, "zero?", leaf)]
fn is_zero(this: Value) -> bool {
    this == ZERO
}

#[method(Integer, "odd?", leaf)]
fn is_odd(this: Value) -> bool {
    let low_word_is_odd = || this.cast().is_some_and(|big: Bignum| big.words()[0] & 1 == 1);
    this.as_small().map_or_else(low_word_is_odd, |small| small & 1 == 1)
}

#[method(Integer, "even?", leaf)]
fn is_even(this: Value) -> bool {
    !is_odd(this)
}

#[method(Integer, "digits", leaf)]
fn digits(vm: &mut Vm, this: Value, base: Option<IBig>) -> Result<Array> {
    let base = base.unwrap_or(10.into());
    if base < 2.into() {
        let message =
            if base.sign() == Sign::Negative { "negative radix".into() } else { format!("invalid radix {base}") };
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if is_negative(this) {
        return Err(vm.error("Math::DomainError", "out of domain"));
    }
    let (digits, number) = (Array::new(vm), big(this));
    if let (Some(small), Ok(base)) = (this.as_small(), i64::try_from(&base)) {
        let quotients = core::iter::successors(Some(small), |rest| Some(rest / base).filter(|&rest| rest > 0));
        quotients.for_each(|rest| digits.push(vm, Value::small(rest % base)));
        return Ok(digits);
    }
    let mut powers = alloc::vec![base];
    while let Some(last) = powers.last().filter(|&last| *last <= number) {
        powers.push(last * last);
    }
    push_digits(vm, digits, number, &powers[..powers.len() - 1]);
    while digits.len() > 1 && digits.at(-1) == ZERO {
        digits.pop();
    }
    Ok(digits)
}

/// Splits in halves by the base's repeated squares, since peeling one digit at a time is quadratic.
fn push_digits(vm: &mut Vm, digits: Array, number: IBig, powers: &[IBig]) {
    let Some((power, lower)) = powers.split_last() else {
        let digit = vm.big(&number);
        return digits.push(vm, digit);
    };
    let (high, low) = number.div_rem(power);
    push_digits(vm, digits, low, lower);
    push_digits(vm, digits, high, lower);
}
