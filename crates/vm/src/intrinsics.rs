//! The primitives that core Ruby code builds its loops from. Compiled code does each of them inline.

use crate::*;

#[primitive(leaf)]
fn array_length(this: Array) -> Value {
    Value::small(this.len() as i64)
}

#[primitive(leaf)]
fn array_at(this: Array, index: i64) -> Value {
    this.at(index)
}

#[primitive(leaf)]
fn array_store(vm: &mut Vm, this: Array, index: usize, value: Value) -> Result<Value> {
    vm.check_frozen(this)?;
    this.store(vm, index, value).map(|()| value)
}

/// Appends to an array that the caller knows is not frozen.
#[primitive(leaf)]
fn array_push(vm: &mut Vm, array: Array, value: Value) -> Result<Array> {
    array.try_push(vm, value).map(|()| array)
}

#[primitive(leaf)]
fn array_with_capacity(vm: &mut Vm, capacity: usize) -> Result<Array> {
    let array = Array::with_capacity(vm, if capacity <= Array::MAX_INLINE { capacity } else { 0 });
    array.reserve(vm, capacity).map(|()| array)
}

#[primitive(leaf)]
fn identical(a: Value, b: Value) -> bool {
    a == b
}

#[primitive(leaf)]
fn is_a(vm: &mut Vm, value: Value, module: Module) -> bool {
    vm.is_a(value, module)
}

#[primitive(leaf)]
fn class_of(vm: &mut Vm, value: Value) -> Module {
    vm.class_of(value)
}

#[primitive(leaf)]
fn is_small_integer(value: Value) -> bool {
    value.is_small()
}

#[primitive]
fn check_frozen(vm: &mut Vm, this: Value) -> Result<()> {
    vm.check_frozen(this)
}

#[primitive(leaf)]
fn get_fixed(vm: &mut Vm, this: Object, index: usize) -> Value {
    this.get(vm, index)
}

/// Sets a fixed field, frozen or not.
#[primitive(leaf)]
fn set_fixed(vm: &mut Vm, this: Object, index: usize, value: Value) -> Value {
    this.set(vm, index, value);
    value
}
