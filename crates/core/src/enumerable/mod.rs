//! The primitives of Enumerable.

mod sum;

use crate::method::is_core;
use balas_vm::interp::operators::{Intact, Operator};
use balas_vm::*;

/// What a block's `*values` stand for as one element: nil, the only one, or all of them.
#[primitive(leaf)]
fn pack_values(values: Array) -> Value {
    if values.len() > 1 { values.into() } else { values.at(0) }
}

/// Whether `each` is a core class's own that is known to yield one value at a time.
#[primitive(leaf)]
fn each_yields_one_value(vm: &mut Vm, this: Value) -> bool {
    let is_known = matches!(this.heap_type(), Some(Type::Array | Type::Hash | Type::Struct));
    is_known && is_core(vm, this, Name::EACH)
}

#[primitive(leaf)]
fn is_plain_regexp(vm: &mut Vm, pattern: Value) -> bool {
    pattern.heap_type() == Some(Type::Regexp) && is_core(vm, pattern, Name::CASE_EQ)
}

/// Appends the elements of `value` if it is an array, and `value` itself if not.
#[primitive]
fn append_flattened(vm: &mut Vm, array: Array, value: Value) -> Result<()> {
    match vm.try_convert::<Array>(value)? {
        Some(elements) => array.extend(vm, elements.as_slice()),
        None => array.push(vm, value),
    }
    Ok(())
}

/// Whether a value is an Array whose `each` has not been replaced.
#[primitive(leaf)]
pub fn is_plain_array(vm: &mut Vm, value: Value) -> bool {
    value.is::<Array>() && each_yields_one_value(vm, value)
}

/// `array.inject(total, operator)`, starting from the first element if there is `no_total`.
#[primitive]
fn fold_array(vm: &mut Vm, array: Array, operator: Symbol, no_total: bool, total: Value) -> Result<Value> {
    let (mut first, mut from) = if no_total { (array.at(0), array.len().min(1)) } else { (total, 0) };
    if operator.0 == Name::PLUS && is_core(vm, first, Name::PLUS) {
        let (sum, added) = sum::add_small(first, &array.as_slice()[from..]);
        (first, from) = (sum, from + added);
    }
    (from..).map_while(|at| array.get(at)).try_fold(first, |total, term| apply_operator(vm, total, operator, term))
}

/// `a.public_send(operator, b)`.
#[primitive]
#[inline]
fn apply_operator(vm: &mut Vm, a: Value, operator: Symbol, b: Value) -> Result<Value> {
    if a.is_small() && b.is_small() && vm.intact.contains(Intact::INTEGER) {
        let quick = match operator.0 {
            Name::PLUS => Operator::Add.on_integers(a, b),
            Name::STAR => Operator::Mul.on_integers(a, b),
            _ => None,
        };
        if let Some(result) = quick {
            return Ok(result);
        }
    }
    vm.call_as(Access::Public, a, operator.0, Args::new(&[b]), None)
}

#[primitive(leaf)]
fn is_lambda_of_pair(block: Proc) -> bool {
    block.is_lambda() && crate::proc::arity(block) == 2
}
