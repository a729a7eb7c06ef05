//! Numbers: what Integer and Float share, and the `coerce` protocol by which other kinds join in.

mod bits;
pub mod float;
pub mod integer;
mod math;
pub mod parse;
mod round;
pub mod text;
pub(crate) mod words;

use crate::compare::{comparison_failed, operand_name};
use crate::object::is_kind_of;
use alloc::format;
use balas_vm::*;
use core::cmp::Ordering;
use dashu_int::IBig;

fn coerced_pair(vm: &mut Vm, result: Value) -> Result<(Value, Value)> {
    match result.cast().map(Array::as_slice) {
        Some(&[a, b]) => Ok((a, b)),
        _ => Err(vm.error(Builtin::TypeError, "coerce must return [x, y]")),
    }
}

/// `b.coerce(a)`, which must work.
#[primitive]
fn coerce(vm: &mut Vm, a: Value, b: Value) -> Result<(Value, Value)> {
    let result = vm.try_call(b, Name::COERCE, &[a])?.ok_or_else(|| coercion_failed(vm, a, b))?;
    coerced_pair(vm, result)
}

fn coercion_failed(vm: &mut Vm, a: Value, b: Value) -> Unwind {
    let other = operand_name(vm, b);
    vm.error(Builtin::TypeError, format!("{other} can't be coerced into {}", vm.class_name_of(a)))
}

/// `a operator b`, once `b` has made them a pair of one kind.
#[primitive]
fn coerce_and_apply(vm: &mut Vm, a: Value, operator: Name, b: Value) -> Result<Value> {
    let (a, b) = coerce(vm, a, b)?;
    vm.call(a, operator, &[b])
}

/// As [`coerce_and_apply`], but nil if `b` will not be coerced.
#[primitive]
fn coerce_and_compare(vm: &mut Vm, a: Value, operator: Name, b: Value) -> Result<Value> {
    let Some(result) = vm.try_call(b, Name::COERCE, &[a])?.and_then(Value::non_nil) else { return Ok(Value::NIL) };
    let (a, b) = coerced_pair(vm, result)?;
    vm.call(a, operator, &[b])
}

/// The nearest Float to an Integer or a Float.
#[inline(always)]
fn approximate(number: Value) -> Option<f64> {
    let quick = number.as_float().or_else(|| number.as_small().map(|small| small as f64));
    quick.or_else(|| number.cast().map(|big: Bignum| big.to_big().to_f64().value()))
}

/// Whether a value is an Integer or a Rational.
#[inline]
pub(crate) fn is_exact(value: Value) -> bool {
    value.is_integer() || value.heap_type() == Some(Type::Rational)
}

/// A Numeric, as a float.
#[derive(Clone, Copy)]
pub(crate) struct Real(pub f64);

impl FromValue for Real {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Real> {
        if let Some(float) = approximate(value) {
            return Ok(Real(float));
        }
        if !is_kind_of(vm, value, Builtin::Numeric) {
            return Err(vm.error(Builtin::TypeError, format!("can't convert {} into Float", vm.kind_name(value))));
        }
        vm.convert(value).map(Real)
    }
}

fn order_with_float(integer: &IBig, float: f64) -> Option<Ordering> {
    if !float.is_finite() {
        return 0.0.partial_cmp(&float);
    }
    let whole = libm::trunc(float);
    Some(integer.cmp(&float::exact_integer(whole)).then(whole.partial_cmp(&float)?))
}

/// The exact order of two Integers or Floats, which a NaN does not have. The outer `None` is for any other kind.
#[inline]
fn builtin_order(a: Value, b: Value) -> Option<Option<Ordering>> {
    if let (Some(a), Some(b)) = (a.as_small(), b.as_small()) {
        return Some(Some(a.cmp(&b)));
    }
    if let Some(order) = words::order(a, b) {
        return Some(Some(order));
    }
    let exact = |it: Value| it.as_float().or_else(|| it.as_small().filter(|it| it.abs() < 1 << 53).map(|it| it as f64));
    if let (Some(a), Some(b)) = (exact(a), exact(b)) {
        return Some(a.partial_cmp(&b));
    }
    Some(match (a.as_float(), b.as_float()) {
        (Some(a), _) => order_with_float(&b.as_big()?, a).map(Ordering::reverse),
        (_, Some(b)) => order_with_float(&a.as_big()?, b),
        _ => return None,
    })
}

#[inline]
fn relate(vm: &mut Vm, a: Value, operator: Name, b: Value, holds: fn(Ordering) -> bool) -> Result<Value> {
    match builtin_order(a, b) {
        Some(order) => Ok(order.is_some_and(holds).into()),
        None => coerce_and_compare(vm, a, operator, b)?.non_nil().ok_or_else(|| comparison_failed(vm, a, b)),
    }
}

#[method(Integer, "<")]
#[method(Float, "<")]
fn less(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    relate(vm, this, Name::LT, other, Ordering::is_lt)
}

#[method(Integer, "<=")]
#[method(Float, "<=")]
fn less_or_equal(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    relate(vm, this, Name::LE, other, Ordering::is_le)
}

#[method(Integer, ">")]
#[method(Float, ">")]
fn greater(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    relate(vm, this, Name::GT, other, Ordering::is_gt)
}

#[method(Integer, ">=")]
#[method(Float, ">=")]
fn greater_or_equal(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    relate(vm, this, Name::GE, other, Ordering::is_ge)
}

#[method(Integer, "==" | "===")]
#[method(Float, "==" | "===")]
fn equal(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
    match builtin_order(this, other) {
        Some(order) => Ok(order == Some(Ordering::Equal)),
        None => vm.call(other, Name::EQ, &[this]).map(Value::is_truthy),
    }
}

#[method(Integer, "<=>")]
#[method(Float, "<=>")]
fn order(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    if let Some(order) = builtin_order(this, other) {
        return order.into_value(vm);
    }
    if let Some(infinity) = this.as_float().filter(|float| float.is_infinite())
        && let Some(theirs) = vm.try_call(other, "infinite?", &[])?
    {
        let own = if infinity > 0.0 { Ordering::Greater } else { Ordering::Less };
        let is_same = theirs.is_truthy() && crate::compare::order_of(vm, theirs, this, other)?.is_lt() == own.is_lt();
        return Ok(Value::small(if is_same { 0 } else { own as i64 }));
    }
    coerce_and_compare(vm, this, Name::CMP, other)
}

#[method(Float, "hash", leaf)]
#[method(Integer, "hash", leaf)]
fn hash(vm: &mut Vm, this: Value) -> Option<u64> {
    vm.builtin_hash(this)
}

fn divided_by_zero(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::ZeroDivisionError, "divided by 0")
}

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
    crate::compare::mix(vm, terms[0], terms[1])
}

#[method(Runtime, "complex", singleton, leaf)]
fn complex(vm: &mut Vm, real: Value, imaginary: Value) -> Value {
    new_pair(vm, Builtin::Complex, real, imaginary)
}

#[method(Runtime, "imaginary", singleton, leaf)]
fn imaginary(vm: &mut Vm, number: Value) -> Value {
    complex(vm, Value::small(0), number)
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

#[primitive]
fn to_double(value: f64) -> f64 {
    value
}

#[primitive]
fn to_rational(vm: &mut Vm, value: Value) -> Result<Value> {
    let accept = |value: Value| (value.heap_type() == Some(Type::Rational)).then_some(value);
    accept(value).map_or_else(|| vm.convert_by(value, "Rational", Name::TO_R, accept), Ok)
}

#[primitive]
fn to_complex(vm: &mut Vm, value: Value) -> Result<Value> {
    let method = vm.intern("to_c");
    vm.convert_by(value, "Complex", method, |value| (value.heap_type() == Some(Type::Complex)).then_some(value))
}
