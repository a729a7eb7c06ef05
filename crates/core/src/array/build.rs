//! Making new arrays, from nothing or from others.

use super::{checked_size, modify::replace};
use crate::range::Span;
use alloc::{format, vec::Vec};
use balas_vm::*;

#[method(Array, "[]", singleton, leaf)]
fn from_elements(vm: &mut Vm, this: Module, elements: Rest) -> Array {
    let array = Array::with_class(vm, this);
    array.extend(vm, &elements);
    array
}

#[method(Array, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Array>> {
    vm.try_convert(value)
}

#[method(Kernel, "Array", module_function)]
fn kernel_array(vm: &mut Vm, value: Value) -> Result<Array> {
    vm.try_convert(value)?.map_or_else(|| vm.splat(value), Ok)
}

/// Does all of `initialize` but the yielding, and returns how many elements the block is to make.
#[primitive]
fn array_initialize(vm: &mut Vm, this: Array, size: Value, value: Value, no_value: bool, block: bool) -> Result<usize> {
    vm.check_frozen(this)?;
    if no_value
        && !size.is_small()
        && let Some(source) = vm.try_convert(size)?
    {
        return replace(vm, this, source).map(|_| 0);
    }
    let size = vm.convert(size)?;
    let size = checked_size(vm, size, "negative array size")?;
    if block && !no_value {
        vm.warn("block supersedes default value argument")?;
    }
    // A conversion may have frozen it.
    vm.check_frozen(this)?;
    this.truncate(0);
    if block { this.reserve(vm, size).map(|()| size) } else { this.resize(vm, size, value).map(|()| 0) }
}

/// The positions that the arguments of `fill` after its value select. The array grows to hold them.
fn fill_range(vm: &mut Vm, array: Array, arguments: &[Value]) -> Result<core::ops::Range<usize>> {
    let span = if let [only] = *arguments { Span::of(vm, only)? } else { None };
    let range = if let Some(span) = span {
        span.reaching_past(vm, array.len())?
    } else {
        let argument = |vm: &mut Vm, at: usize| vm.convert::<Nilable<i64>>(arguments.get(at).copied().into());
        let start = Index(argument(vm, 0)?.0.unwrap_or(0)).from_start(array.len()).unwrap_or(0);
        let len = argument(vm, 1)?.0.unwrap_or(array.len() as i64 - start as i64);
        if len > i64::MAX / 8 - start as i64 {
            return Err(vm.error(Builtin::ArgumentError, "argument too big"));
        }
        start..start.saturating_add(len.max(0) as usize)
    };
    vm.check_frozen(array)?;
    if range.is_empty() {
        return Ok(0..0);
    }
    array.resize(vm, array.len().max(range.end), Value::NIL).map(|()| range)
}

#[primitive]
fn array_fill(vm: &mut Vm, this: Array, arguments: Array) -> Result<Array> {
    if !(1..=3).contains(&arguments.len()) {
        return Err(vm.arity_error(arguments.len(), 1, Some(3)));
    }
    let range = fill_range(vm, this, &arguments.as_slice()[1..])?;
    this.as_mut_slice(vm)[range].fill(arguments.at(0));
    Ok(this)
}

#[primitive]
fn array_fill_span(vm: &mut Vm, this: Array, arguments: Array) -> Result<(usize, usize)> {
    if arguments.len() > 2 {
        return Err(vm.arity_error(arguments.len(), 0, Some(2)));
    }
    fill_range(vm, this, arguments.as_slice()).map(|range| (range.start, range.end))
}

fn joined(vm: &mut Vm, front: &[Value], back: &[Value]) -> Array {
    let result = Array::with_capacity(vm, front.len() + back.len());
    result.extend(vm, front);
    result.extend(vm, back);
    result
}

#[method(Array, "+", leaf)]
fn plus(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    vm.check_memory((this.len() + other.len()) * size_of::<Value>())?;
    Ok(joined(vm, this.as_slice(), other.as_slice()))
}

#[method(Array, "*")]
fn times(vm: &mut Vm, this: Array, count: Value) -> Result<Value> {
    if !count.is_small()
        && let Some(separator) = vm.try_convert::<Str>(count)?
    {
        return super::text::join(vm, this, Some(separator.into())).map(Value::from);
    }
    let count = vm.convert(count)?;
    let len = checked_size(vm, count, "negative argument")?.saturating_mul(this.len());
    if len as u64 > i64::MAX as u64 / 8 {
        return Err(vm.error(Builtin::ArgumentError, "argument too big"));
    }
    let result = Array::new(vm);
    result.resize(vm, len, this.at(0))?;
    if this.len() > 1 {
        result.as_mut_slice(vm).chunks_exact_mut(this.len()).for_each(|chunk| chunk.copy_from_slice(this.as_slice()));
    }
    Ok(result.into())
}

#[method(Array, "reverse", leaf)]
fn reverse(vm: &mut Vm, this: Array) -> Array {
    let result = Array::from_slice(vm, this.as_slice());
    result.as_mut_slice(vm).reverse();
    result
}

/// How far left a rotation by `count` moves the elements.
pub fn rotation(array: Array, count: Option<i64>) -> usize {
    count.unwrap_or(1).checked_rem_euclid(array.len() as i64).unwrap_or(0) as usize
}

#[method(Array, "rotate", leaf)]
fn rotate(vm: &mut Vm, this: Array, count: Option<i64>) -> Array {
    let (back, front) = this.as_slice().split_at(rotation(this, count));
    joined(vm, front, back)
}

#[method(Array, "compact", leaf)]
pub fn compact(vm: &mut Vm, this: Array) -> Array {
    Array::collect(vm, this.len(), this.as_slice().iter().copied().filter_map(Value::non_nil))
}

/// The elements flattened `depth` levels, or all the way if that is negative, unless none of them is an array.
pub fn flattened(vm: &mut Vm, array: Array, depth: i64) -> Result<Option<Array>> {
    /// Only nesting deeper than this is checked for a cycle, which nests without end.
    const TRUSTED_DEPTH: usize = 16;
    /// A cycle is unrolled to the depth asked for, unless that is greater than this.
    const MAX_CYCLIC_DEPTH: i64 = 1 << 20;
    let result = Array::with_capacity(vm, array.len());
    let (parents, mut positions, mut deep) = (Array::new(vm), Vec::new(), Set::default());
    let (mut current, mut at, mut changed) = (array, 0, false);
    loop {
        let Some(element) = current.get(at) else {
            let Some(parent) = parents.pop().and_then(Value::cast) else { return Ok(changed.then_some(result)) };
            if parents.len() >= TRUSTED_DEPTH {
                deep.remove(&Value::from(current));
            }
            (current, at) = (parent, positions.pop().unwrap_or_default());
            continue;
        };
        at += 1;
        let may_open = crate::equality::may_contain(element) && parents.len() as i64 != depth;
        let Some(nested) = (if may_open { vm.try_convert::<Array>(element)? } else { None }) else {
            result.try_push(vm, element)?;
            continue;
        };
        vm.check_limits()?;
        if !(0..=MAX_CYCLIC_DEPTH).contains(&depth)
            && parents.len() >= TRUSTED_DEPTH
            && !deep.insert(Value::from(nested))
        {
            return Err(vm.error(Builtin::ArgumentError, "tried to flatten recursive array"));
        }
        parents.push(vm, current);
        positions.push(at);
        (current, at, changed) = (nested, 0, true);
    }
}

#[method(Array, "flatten")]
fn flatten(vm: &mut Vm, this: Array, depth: Option<Nilable<i32>>) -> Result<Array> {
    let flat = flattened(vm, this, depth.unwrap_or_default().0.unwrap_or(-1).into())?;
    Ok(flat.unwrap_or_else(|| Array::from_slice(vm, this.as_slice())))
}

#[method(Array, "transpose")]
fn transpose(vm: &mut Vm, this: Array) -> Result<Array> {
    let columns = Array::new(vm);
    for (at, row) in this.iter().enumerate() {
        let row: Array = vm.convert(row)?;
        while at == 0 && columns.len() < row.len() {
            let column = Array::with_capacity(vm, this.len());
            columns.push(vm, column);
            vm.check_halt()?;
        }
        if row.len() != columns.len() {
            let message = format!("element size differs ({} should be {})", row.len(), columns.len());
            return Err(vm.error(Builtin::IndexError, message));
        }
        columns.iter().filter_map(Value::cast::<Array>).zip(row.iter()).for_each(|(column, it)| column.push(vm, it));
    }
    Ok(columns)
}

/// `first`, then the element at `index` of each of `columns`.
#[primitive(leaf)]
fn zipped_row(vm: &mut Vm, first: Value, columns: Array, index: i64) -> Array {
    let row = Array::with_capacity(vm, columns.len() + 1);
    row.push(vm, first);
    columns.iter().filter_map(Value::cast::<Array>).for_each(|column| row.push(vm, column.at(index)));
    row
}

#[primitive(leaf)]
fn array_zip(vm: &mut Vm, this: Array, columns: Array) -> Result<Array> {
    let rows = Array::with_capacity(vm, this.len());
    for (index, element) in this.iter().enumerate() {
        let row = zipped_row(vm, element, columns, index as i64);
        rows.push(vm, row);
        vm.check_halt()?;
    }
    Ok(rows)
}
