//! The order of any two values, by `<=>`.

use crate::recursion::guard;
use alloc::format;
use balas_vm::shape::ShapeId;
use balas_vm::*;
use core::cmp::Ordering;

/// `a <=> b`, if that can be told without a call.
#[inline(always)]
pub fn builtin_order(a: Value, b: Value) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (a.as_small(), b.as_small()) {
        return Some(a.cmp(&b));
    }
    match a.shape() {
        ShapeId::FLOAT => a.as_float()?.partial_cmp(&b.as_float()?),
        ShapeId::BIG_INTEGER | ShapeId::SMALL_INTEGER => crate::numeric::words::order(a, b),
        ShapeId::STRING => {
            let (a, b) = (a.cast::<Str>()?, b.cast::<Str>()?);
            Some(crate::string::compare(a, b))
        }
        _ => None,
    }
}

/// `a <=> b`, raising if they have no order.
#[primitive]
#[inline]
pub fn compare(vm: &mut Vm, a: Value, b: Value) -> Result<Ordering> {
    vm.check_halt()?;
    if let Some(order) = builtin_order(a, b) {
        return Ok(order);
    }
    let result = vm.call(a, Name::CMP, &[b])?;
    order_of(vm, result, a, b)
}

/// What the `result` of comparing `a` with `b` means.
#[primitive]
#[inline]
pub fn order_of(vm: &mut Vm, result: Value, a: Value, b: Value) -> Result<Ordering> {
    if let Some(small) = result.as_small() {
        return Ok(small.cmp(&0));
    }
    if result.is_nil() {
        return Err(comparison_failed(vm, a, b));
    }
    Ok(if vm.call(result, Name::GT, &[Value::small(0)])?.is_truthy() {
        Ordering::Greater
    } else if vm.call(result, Name::LT, &[Value::small(0)])?.is_truthy() {
        Ordering::Less
    } else {
        Ordering::Equal
    })
}

/// How an error message names an operand: an immediate as itself, anything else by its class.
pub fn operand_name(vm: &mut Vm, value: Value) -> alloc::string::String {
    if value.is_heap() && value.as_float().is_none() { vm.class_name_of(value) } else { vm.inspect_safely(value) }
}

#[cold]
pub fn comparison_failed(vm: &mut Vm, a: Value, b: Value) -> Unwind {
    let other = operand_name(vm, b);
    vm.error(Builtin::ArgumentError, format!("comparison of {} with {other} failed", vm.class_name_of(a)))
}

#[method(Comparable, "==")]
fn comparable_equal(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
    if this == other {
        return Ok(true);
    }
    let result = guard(vm, Name::EQ, this, other, |vm| vm.call(this, Name::CMP, &[other]))?;
    result.and_then(Value::non_nil).map_or(Ok(false), |result| Ok(order_of(vm, result, this, other)?.is_eq()))
}
