//! Array. This file has what the others share, and the primitives of its Ruby half.

mod access;
mod build;
mod equality;
mod modify;
mod search;
mod sets;
mod sort;
mod text;

pub use build::flattened;

use alloc::format;
use balas_vm::*;

/// A length or count that must not be negative.
fn checked_size(vm: &mut Vm, size: i64, complaint: &str) -> Result<usize> {
    if size < 0 {
        return Err(vm.error(Builtin::ArgumentError, complaint));
    }
    Ok(usize::try_from(size).unwrap_or(usize::MAX))
}

/// Up to `len` elements from `start`, which is within the array or at its end.
fn subarray(vm: &mut Vm, array: Array, start: usize, len: usize) -> Array {
    array.part(vm, start..start + len.min(array.len() - start))
}

/// The position that writing at `index` means, which may be past the end.
fn write_position(vm: &mut Vm, array: Array, index: i64) -> Result<usize> {
    if index >= i64::MAX / 8 {
        return Err(vm.error(Builtin::IndexError, format!("index {index} too big")));
    }
    Index(index).from_start(array.len()).ok_or_else(|| {
        vm.error(Builtin::IndexError, format!("index {index} too small for array; minimum: {}", -(array.len() as i64)))
    })
}

#[primitive(leaf)]
fn length_of(array: Array) -> usize {
    array.len()
}

#[primitive(leaf)]
fn element_of(array: Array, index: i64) -> Value {
    array.at(index)
}

#[primitive]
fn store_element(vm: &mut Vm, array: Array, index: usize, value: Value) -> Result<()> {
    vm.check_frozen(array)?;
    array.store(vm, index, value)
}

/// Removes whichever of the elements in `from...to` still exist.
#[primitive]
fn remove_elements(vm: &mut Vm, array: Array, from: usize, to: usize) -> Result<()> {
    vm.check_frozen(array)?;
    array.splice(vm, from.min(array.len())..to.min(array.len()), &[]);
    Ok(())
}

#[primitive(leaf)]
fn elements_at(vm: &mut Vm, array: Array, indexes: Array) -> Array {
    let picked = Array::with_capacity(vm, indexes.len());
    indexes.iter().filter_map(Value::as_small).for_each(|index| picked.push(vm, array.at(index)));
    picked
}

#[primitive(leaf)]
fn copy_of(vm: &mut Vm, array: Array) -> Array {
    array.part(vm, 0..array.len())
}

#[primitive(leaf)]
fn array_copy(vm: &mut Vm, this: Array) -> Array {
    copy_of(vm, this)
}
