//! Comparing and hashing Integers and Floats.

use super::{coerce_and_compare, float, words};
use crate::compare::comparison_failed;
use balas_vm::*;
use core::cmp::Ordering;
use dashu_int::IBig;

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
