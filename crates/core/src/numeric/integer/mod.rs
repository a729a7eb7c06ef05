//! Integer arithmetic. Each operation tries two small integers, then two of any size, then a Float.

mod bits;
mod digits;
mod divide;
mod limits;
mod power;

pub(super) use divide::quotient_as_float;
pub use divide::{divide, floored, gcd};
pub use limits::{MAX_BITS, check_bits, check_digits};

use super::{approximate, coerce_and_apply, words};
use balas_vm::*;
use dashu_int::IBig;

const ZERO: Value = Value::small(0);

#[inline(always)]
fn smalls(a: Value, b: Value) -> Option<(i64, i64)> {
    a.as_small().zip(b.as_small())
}

/// An operation on two Integers, if they and its result fit 128 bits.
#[inline(always)]
fn on_wide(a: Value, b: Value, operation: impl FnOnce(i128, i128) -> Option<i128>) -> Option<i128> {
    operation(a.as_wide()?, b.as_wide()?)
}

/// Two big Integers, if the first is too long for the library to take without allocating.
fn long_pair(a: Value, b: Value) -> Option<(Bignum, Bignum)> {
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
