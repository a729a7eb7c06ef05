//! Reading elements and slices.

use super::{checked_size, subarray};
use crate::object::is_kind_of;
use crate::range::{Span, counted_span};
use balas_vm::*;

#[method(Array, "length" | "size", leaf)]
fn length(this: Array) -> Value {
    Value::small(this.len() as i64)
}

#[method(Array, "empty?", leaf)]
fn is_empty(this: Array) -> bool {
    this.is_empty()
}

#[method(Array, "at", leaf)]
fn at(this: Array, index: i64) -> Value {
    this.at(index)
}

#[method(Array, "[]" | "slice")]
fn index(vm: &mut Vm, this: Array, index: Value, len: Option<Value>) -> Result<Value> {
    if let Some(len) = len {
        let (start, len) = (vm.convert::<Index>(index)?, vm.convert::<i64>(len)?);
        return Ok(counted_span(this.len(), start, len).map(|range| this.part(vm, range)).into());
    }
    if let Some(index) = index.as_small() {
        return Ok(this.at(index));
    }
    if let Some(span) = Span::of(vm, index)? {
        return Ok(span.within(this.len()).map(|range| this.part(vm, range)).into());
    }
    if index.is::<Object>() && is_kind_of(vm, index, "Enumerator::ArithmeticSequence") {
        return crate::runtime::call(vm, "slice_by_sequence", &[this.into(), index]);
    }
    vm.convert(index).map(|index| this.at(index))
}

#[method(Array, "first", leaf)]
fn first(vm: &mut Vm, this: Array, count: Option<i64>) -> Result<Value> {
    let Some(count) = count else { return Ok(this.at(0)) };
    checked_size(vm, count, "negative array size").map(|count| subarray(vm, this, 0, count).into())
}

#[method(Array, "last", leaf)]
fn last(vm: &mut Vm, this: Array, count: Option<i64>) -> Result<Value> {
    let Some(count) = count else { return Ok(this.at(-1)) };
    let count = checked_size(vm, count, "negative array size")?;
    Ok(subarray(vm, this, this.len().saturating_sub(count), count).into())
}

#[method(Array, "take", leaf)]
fn take(vm: &mut Vm, this: Array, count: i64) -> Result<Array> {
    checked_size(vm, count, "attempt to take negative size").map(|count| array_take(vm, this, count))
}

#[method(Array, "drop", leaf)]
fn drop(vm: &mut Vm, this: Array, count: i64) -> Result<Array> {
    checked_size(vm, count, "attempt to drop negative size").map(|count| array_drop(vm, this, count))
}

#[primitive(leaf)]
fn array_take(vm: &mut Vm, this: Array, count: usize) -> Array {
    subarray(vm, this, 0, count)
}

#[primitive(leaf)]
fn array_drop(vm: &mut Vm, this: Array, count: usize) -> Array {
    subarray(vm, this, count.min(this.len()), usize::MAX)
}

#[method(Array, "values_at")]
fn values_at(vm: &mut Vm, this: Array, selectors: Rest) -> Result<Array> {
    let result = Array::with_capacity(vm, selectors.len());
    for &selector in selectors.iter() {
        let Some(span) = Span::of(vm, selector)? else {
            let index = vm.convert(selector)?;
            result.push(vm, this.at(index));
            continue;
        };
        let range = span.reaching_past(vm, this.len())?;
        let wanted = result.len().saturating_add(range.len());
        result.extend(vm, &this.as_slice()[range.start.min(this.len())..range.end.min(this.len())]);
        result.resize(vm, wanted, Value::NIL)?;
    }
    Ok(result)
}

#[method(Array, "dig")]
fn dig(vm: &mut Vm, this: Array, index: i64, path: Rest) -> Result<Value> {
    crate::dig::dig(vm, this.at(index), &path)
}

#[method(Array, "to_ary", leaf)]
#[method(Array, "deconstruct", leaf)]
fn to_ary(this: Array) -> Array {
    this
}

#[method(Array, "to_a", leaf)]
fn to_a(vm: &mut Vm, this: Array) -> Array {
    let is_plain = vm.class_of(this.into()) == vm.essential(Builtin::Array);
    if is_plain { this } else { Array::from_slice(vm, this.as_slice()) }
}
