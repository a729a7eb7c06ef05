//! What the core does to any object without calling its methods: allocating, freezing and reaching hidden fields.

use balas_vm::*;

#[primitive]
fn check_frozen_object(vm: &mut Vm, object: Value) -> Result<()> {
    vm.check_frozen(object)
}

#[primitive(leaf)]
fn freeze_object(vm: &mut Vm, object: Value) -> Value {
    vm.freeze(object);
    object
}

/// A hidden field of another object.
#[primitive(leaf)]
fn field_of(vm: &mut Vm, object: Value, name: Symbol) -> Option<Value> {
    vm.field(object, name.0)
}

#[primitive]
fn set_field_of(vm: &mut Vm, object: Value, name: Symbol, value: Value) -> Result<Value> {
    vm.set_field(object, name.0, value).map(|()| value)
}

/// An instance of a class that has plain ones, whether or not users may allocate it.
#[primitive(leaf)]
fn allocate_plain(vm: &mut Vm, class: Module) -> Object {
    vm.allocate_plain(class)
}

/// What a hidden field holds, which `make` gives on first use.
#[inline]
pub fn field_or_init<T: Cast + Copy + Into<Value>>(
    vm: &mut Vm,
    object: Value,
    name: Name,
    make: impl FnOnce(&mut Vm) -> T,
) -> T {
    vm.field(object, name).and_then(Value::cast).unwrap_or_else(|| {
        let fresh = make(vm);
        vm.init_field(object, name, fresh.into());
        fresh
    })
}

/// `value.is_a?(class)`, for a class that may not have been made yet.
#[inline]
pub fn is_kind_of(vm: &mut Vm, value: Value, class: impl ClassRef) -> bool {
    let class = vm.class(class);
    vm.is_a(value, class)
}
