//! Finding an element by its value.

use crate::compare::compare;
use balas_vm::*;
use core::cmp::Ordering;

#[primitive]
fn array_index(vm: &mut Vm, this: Array, value: Value) -> Result<Option<usize>> {
    for (at, element) in this.iter().enumerate() {
        if vm.equal(element, value)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

#[primitive]
fn array_count(vm: &mut Vm, this: Array, value: Value) -> Result<usize> {
    this.iter().try_fold(0, |count, element| Ok(count + usize::from(vm.equal(element, value)?)))
}

#[method(Array, "include?")]
fn includes(vm: &mut Vm, this: Array, value: Value) -> Result<bool> {
    array_index(vm, this, value).map(|found| found.is_some())
}

/// The first element that is an array with `value` at `position`.
fn association(vm: &mut Vm, array: Array, position: usize, value: Value) -> Result<Option<Array>> {
    for element in array.iter() {
        let Some(pair) = vm.try_convert::<Array>(element)? else { continue };
        if pair.get(position).map_or(Ok(false), |candidate| vm.equal(candidate, value))? {
            return Ok(Some(pair));
        }
    }
    Ok(None)
}

#[method(Array, "assoc")]
fn assoc(vm: &mut Vm, this: Array, key: Value) -> Result<Option<Array>> {
    association(vm, this, 0, key)
}

#[method(Array, "rassoc")]
fn rassoc(vm: &mut Vm, this: Array, value: Value) -> Result<Option<Array>> {
    association(vm, this, 1, value)
}

/// The first of the greatest elements if `sign` is positive, and of the least if not.
#[primitive]
fn array_extreme(vm: &mut Vm, this: Array, sign: i64) -> Result<Value> {
    let better = if sign > 0 { Ordering::Greater } else { Ordering::Less };
    if this.at(0).is_small() {
        // Flipping the bits turns the order round. One pass with no branch also finds whether all are small.
        let flip = if sign > 0 { 0 } else { -1 };
        let step = |(best, tags): (i64, u64), it: &Value| (best.max(it.bits() as i64 ^ flip), tags & it.bits());
        if let (best, 1) = this.as_slice().iter().fold((i64::MIN, 1), step) {
            return Ok(Value::small((best ^ flip) >> 1));
        }
    }
    this.iter()
        .skip(1)
        .try_fold(this.at(0), |best, element| Ok(if compare(vm, element, best)? == better { element } else { best }))
}
