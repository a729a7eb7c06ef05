//! Changing an array in place.

use super::{build, checked_size, subarray, write_position};
use crate::range::{Span, counted_span};
use alloc::format;
use balas_vm::*;

#[method(Array, "<<", leaf)]
fn append(vm: &mut Vm, this: Array, value: Value) -> Result<Array> {
    vm.check_frozen(this)?;
    this.try_push(vm, value).map(|()| this)
}

#[method(Array, "push" | "append", leaf)]
fn push(vm: &mut Vm, this: Array, values: Rest) -> Result<Array> {
    vm.check_frozen(this)?;
    values.iter().try_for_each(|&value| this.try_push(vm, value)).map(|()| this)
}

#[method(Array, "unshift" | "prepend", leaf)]
fn unshift(vm: &mut Vm, this: Array, values: Rest) -> Result<Array> {
    vm.check_frozen(this)?;
    this.unshift(vm, &values);
    Ok(this)
}

#[method(Array, "pop", leaf)]
fn pop(vm: &mut Vm, this: Array, count: Option<i64>) -> Result<Value> {
    vm.check_frozen(this)?;
    let Some(count) = count else { return Ok(this.pop().into()) };
    let start = this.len().saturating_sub(checked_size(vm, count, "negative array size")?);
    let popped = subarray(vm, this, start, usize::MAX);
    this.truncate(start);
    Ok(popped.into())
}

#[method(Array, "shift", leaf)]
fn shift(vm: &mut Vm, this: Array, count: Option<i64>) -> Result<Value> {
    vm.check_frozen(this)?;
    let Some(count) = count else { return Ok(this.shift().into()) };
    let count = checked_size(vm, count, "negative array size")?;
    let shifted = subarray(vm, this, 0, count);
    this.drop_front(count);
    Ok(shifted.into())
}

/// Replaces up to `len` elements from `start`, padding with nil if that is past the end.
fn splice(vm: &mut Vm, array: Array, start: usize, len: usize, values: &[Value]) -> Result<()> {
    vm.check_frozen(array)?;
    if start > array.len() {
        array.resize(vm, start, Value::NIL)?;
    }
    array.splice(vm, start..start.saturating_add(len).min(array.len()), values);
    Ok(())
}

#[method(Array, "[]=")]
fn set(vm: &mut Vm, this: Array, index: Value, second: Value, third: Option<Value>) -> Result<Value> {
    vm.check_frozen(this)?;
    let value = third.unwrap_or(second);
    let (start, len) = if third.is_some() {
        let (start, len) = (vm.convert(index)?, vm.convert::<i64>(second)?);
        if len < 0 {
            return Err(vm.error(Builtin::IndexError, format!("negative length ({len})")));
        }
        (write_position(vm, this, start)?, len as usize)
    } else if let Some(span) = Span::of(vm, index)? {
        let range = span.reaching_past(vm, this.len())?;
        (write_position(vm, this, range.start as i64)?, range.len())
    } else {
        let index = vm.convert(index)?;
        let at = write_position(vm, this, index)?;
        return super::store_element(vm, this, at, value).map(|()| value);
    };
    match vm.try_convert::<Array>(value)? {
        Some(own) if own == this => {
            let copy = Array::from_slice(vm, this.as_slice());
            splice(vm, this, start, len, copy.as_slice())
        }
        Some(values) => splice(vm, this, start, len, values.as_slice()),
        None => splice(vm, this, start, len, &[value]),
    }
    .map(|()| value)
}

#[method(Array, "insert", leaf)]
fn insert(vm: &mut Vm, this: Array, index: i64, values: Rest) -> Result<Array> {
    vm.check_frozen(this)?;
    if values.is_empty() {
        return Ok(this);
    }
    let Some(at) = Index(index).from_start(this.len() + 1) else {
        let message = format!("index {index} too small for array; minimum: -{}", this.len() + 1);
        return Err(vm.error(Builtin::IndexError, message));
    };
    let at = write_position(vm, this, at as i64)?;
    splice(vm, this, at, 0, &values).map(|()| this)
}

#[method(Array, "concat")]
fn concat(vm: &mut Vm, this: Array, others: Rest) -> Result<Array> {
    vm.check_frozen(this)?;
    let tail = if let [only] = *others {
        vm.convert(only)?
    } else {
        // Gathered first, since this array may be among them.
        let gathered = Array::new(vm);
        for &other in others.iter() {
            let other: Array = vm.convert(other)?;
            gathered.try_extend(vm, other.as_slice())?;
        }
        gathered
    };
    // A conversion may have frozen it.
    vm.check_frozen(this)?;
    this.reserve(vm, tail.len())?;
    this.extend(vm, tail.as_slice());
    Ok(this)
}

#[primitive]
fn array_replace(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    replace(vm, this, other)
}

#[method(Array, "replace")]
#[method(Array, "initialize_copy", private)]
fn replace_converted(vm: &mut Vm, this: Array, other: Value) -> Result<Array> {
    vm.check_frozen(this)?;
    let other = vm.convert(other)?;
    replace(vm, this, other)
}

pub fn replace(vm: &mut Vm, array: Array, other: Array) -> Result<Array> {
    vm.check_frozen(array)?;
    array.replace(vm, other);
    Ok(array)
}

#[method(Array, "clear", leaf)]
fn clear(vm: &mut Vm, this: Array) -> Result<Array> {
    vm.check_frozen(this)?;
    this.truncate(0);
    Ok(this)
}

fn remove(vm: &mut Vm, array: Array, range: core::ops::Range<usize>) {
    if range.start == 0 { array.drop_front(range.end) } else { array.splice(vm, range, &[]) }
}

#[method(Array, "delete_at", leaf)]
fn delete_at(vm: &mut Vm, this: Array, index: Index) -> Result<Option<Value>> {
    vm.check_frozen(this)?;
    let Some(at) = index.within(this.len()) else { return Ok(None) };
    let element = this.get(at);
    remove(vm, this, at..at + 1);
    Ok(element)
}

#[method(Array, "slice!")]
fn cut(vm: &mut Vm, this: Array, index: Value, len: Option<Value>) -> Result<Option<Value>> {
    vm.check_frozen(this)?;
    let range = if let Some(len) = len {
        let (start, len) = (vm.convert::<Index>(index)?, vm.convert::<i64>(len)?);
        counted_span(this.len(), start, len)
    } else if let Some(span) = Span::of(vm, index)? {
        span.within(this.len())
    } else {
        let index = vm.convert(index)?;
        return delete_at(vm, this, index);
    };
    // A conversion may have frozen it.
    vm.check_frozen(this)?;
    Ok(range.map(|range| {
        let removed = subarray(vm, this, range.start, range.len());
        remove(vm, this, range);
        removed.into()
    }))
}

#[method(Array, "delete")]
fn delete(vm: &mut Vm, this: Array, value: Value, block: Block) -> Result<Value> {
    let (mut found, mut kept) = (None, 0);
    for element in this.iter() {
        if vm.equal(element, value)? {
            vm.check_frozen(this)?;
            found = Some(element);
            continue;
        }
        if found.is_some() {
            this.store(vm, kept, element)?;
        }
        kept += 1;
    }
    match found {
        Some(_) => this.truncate(kept),
        None if block.is_some() => return vm.yield_to(block, &[value]),
        None => {}
    }
    Ok(found.into())
}

#[method(Array, "compact!", leaf)]
fn compact(vm: &mut Vm, this: Array) -> Result<Option<Array>> {
    vm.check_frozen(this)?;
    if !this.as_slice().contains(&Value::NIL) {
        return Ok(None);
    }
    let (elements, mut len) = (this.as_mut_slice(vm), 0);
    for at in 0..elements.len() {
        elements[len] = elements[at];
        len += usize::from(!elements[len].is_nil());
    }
    this.truncate(len);
    Ok(Some(this))
}

#[method(Array, "flatten!")]
fn flatten(vm: &mut Vm, this: Array, depth: Option<Nilable<i32>>) -> Result<Option<Array>> {
    vm.check_frozen(this)?;
    let flat = build::flattened(vm, this, depth.unwrap_or_default().0.unwrap_or(-1).into())?;
    flat.map(|flat| replace(vm, this, flat)).transpose()
}

#[method(Array, "reverse!", leaf)]
fn reverse(vm: &mut Vm, this: Array) -> Result<Array> {
    vm.check_frozen(this)?;
    this.as_mut_slice(vm).reverse();
    Ok(this)
}

#[method(Array, "rotate!", leaf)]
fn rotate(vm: &mut Vm, this: Array, count: Option<i64>) -> Result<Array> {
    vm.check_frozen(this)?;
    this.as_mut_slice(vm).rotate_left(build::rotation(this, count));
    Ok(this)
}

#[method(Array, "freeze", leaf)]
#[method(Hash, "freeze", leaf)]
fn freeze(vm: &mut Vm, this: Value) -> Value {
    vm.freeze(this);
    this
}
