//! Rational and Complex, the numbers made of two others. Their arithmetic is in Ruby.

use super::integer::{self, big, quotient_as_float};
use super::{approximate, divided_by_zero};
use balas_vm::*;

/// A frozen Rational or Complex.
fn new_pair(vm: &mut Vm, class: Builtin, first: Value, second: Value) -> Value {
    let class = vm.class(class);
    let number = vm.allocate_plain(class);
    number.set(vm, 0, first);
    number.set(vm, 1, second);
    vm.freeze(number);
    number.into()
}

/// The Rational of two Integers, in its lowest terms.
#[method(Runtime, "rational", singleton, leaf)]
pub fn rational(vm: &mut Vm, numerator: Value, denominator: Value) -> Result<Value> {
    if denominator == Value::small(0) {
        return Err(divided_by_zero(vm));
    }
    if denominator == Value::small(1) {
        return Ok(new_pair(vm, Builtin::Rational, numerator, denominator));
    }
    let mut divisor = integer::gcd(vm, numerator, denominator)?;
    if integer::is_negative(denominator) {
        divisor = integer::integer_negate(vm, divisor);
    }
    let terms = (integer::divide(vm, numerator, divisor)?, integer::divide(vm, denominator, divisor)?);
    Ok(new_pair(vm, Builtin::Rational, terms.0, terms.1))
}

/// The Rational of two Integers that have no common factor, the second positive.
#[method(Runtime, "lowest_terms", singleton, leaf)]
fn lowest_terms(vm: &mut Vm, numerator: Value, denominator: Value) -> Value {
    new_pair(vm, Builtin::Rational, numerator, denominator)
}

#[method(Rational, "hash", leaf)]
fn rational_hash(vm: &mut Vm, this: Object) -> u64 {
    let terms = [0, 1].map(|at| vm.builtin_hash(this.get(vm, at)).unwrap_or_default());
    crate::equality::mix(vm, terms[0], terms[1])
}

/// Unlike `Integer#fdiv`, this rounds the terms first where it can, as CRuby does.
#[method(Rational, "to_f", leaf)]
fn rational_to_f(vm: &mut Vm, this: Object) -> f64 {
    let (numerator, denominator) = (this.get(vm, 0), this.get(vm, 1));
    match approximate(numerator).filter(|float| float.is_finite()).zip(denominator.as_small()) {
        Some((a, b)) => a / b as f64,
        None => quotient_as_float(big(numerator), big(denominator)),
    }
}

#[primitive]
fn to_rational(vm: &mut Vm, value: Value) -> Result<Value> {
    let accept = |value: Value| (value.heap_type() == Some(Type::Rational)).then_some(value);
    accept(value).map_or_else(|| vm.convert_by(value, "Rational", Name::TO_R, accept), Ok)
}

#[method(Runtime, "complex", singleton, leaf)]
pub fn complex(vm: &mut Vm, real: Value, imaginary: Value) -> Value {
    new_pair(vm, Builtin::Complex, real, imaginary)
}

#[method(Runtime, "imaginary", singleton, leaf)]
fn imaginary(vm: &mut Vm, number: Value) -> Value {
    complex(vm, Value::small(0), number)
}

#[primitive]
fn to_complex(vm: &mut Vm, value: Value) -> Result<Value> {
    let method = vm.intern("to_c");
    vm.convert_by(value, "Complex", method, |value| (value.heap_type() == Some(Type::Complex)).then_some(value))
}
