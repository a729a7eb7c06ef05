//! The `coerce` protocol, by which other kinds of number join in arithmetic.

use crate::compare::operand_name;
use alloc::format;
use balas_vm::*;

fn coerced_pair(vm: &mut Vm, result: Value) -> Result<(Value, Value)> {
    match result.cast().map(Array::as_slice) {
        Some(&[a, b]) => Ok((a, b)),
        _ => Err(vm.error(Builtin::TypeError, "coerce must return [x, y]")),
    }
}

/// `b.coerce(a)`, which must work.
#[primitive]
pub fn coerce(vm: &mut Vm, a: Value, b: Value) -> Result<(Value, Value)> {
    let result = vm.try_call(b, Name::COERCE, &[a])?.ok_or_else(|| coercion_failed(vm, a, b))?;
    coerced_pair(vm, result)
}

pub fn coercion_failed(vm: &mut Vm, a: Value, b: Value) -> Unwind {
    let other = operand_name(vm, b);
    vm.error(Builtin::TypeError, format!("{other} can't be coerced into {}", vm.class_name_of(a)))
}

/// `a operator b`, once `b` has made them a pair of one kind.
#[primitive]
pub fn coerce_and_apply(vm: &mut Vm, a: Value, operator: Name, b: Value) -> Result<Value> {
    let (a, b) = coerce(vm, a, b)?;
    vm.call(a, operator, &[b])
}

/// As [`coerce_and_apply`], but nil if `b` will not be coerced.
#[primitive]
pub fn coerce_and_compare(vm: &mut Vm, a: Value, operator: Name, b: Value) -> Result<Value> {
    let Some(result) = vm.try_call(b, Name::COERCE, &[a])?.and_then(Value::non_nil) else { return Ok(Value::NIL) };
    let (a, b) = coerced_pair(vm, result)?;
    vm.call(a, operator, &[b])
}
