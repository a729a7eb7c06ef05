//! The VM's implicit conversions and calls, for core Ruby. Each `try_` form gives nil where the other raises.

use balas_vm::*;

#[primitive]
fn to_int(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.to_integer(value)
}

#[primitive]
fn try_integer(vm: &mut Vm, value: Value) -> Result<Option<Value>> {
    let accept = |value: Value| value.is_integer().then_some(value);
    accept(value).map_or_else(|| vm.try_convert_by(value, "Integer", Name::TO_INT, accept), |it| Ok(Some(it)))
}

#[primitive]
fn to_str(value: Str) -> Str {
    value
}

#[primitive]
fn try_string(vm: &mut Vm, value: Value) -> Result<Option<Str>> {
    vm.try_convert(value)
}

#[primitive]
fn to_array(value: Array) -> Array {
    value
}

#[primitive]
fn try_array(vm: &mut Vm, value: Value) -> Result<Option<Array>> {
    vm.try_convert(value)
}

#[primitive]
fn to_hash(value: Hash) -> Hash {
    value
}

#[primitive]
fn try_hash(vm: &mut Vm, value: Value) -> Result<Option<Hash>> {
    vm.try_convert(value)
}

#[primitive]
fn to_symbol(value: Name) -> Name {
    value
}

/// `#<Class:0x...>`.
#[primitive(leaf)]
fn default_to_s(vm: &mut Vm, value: Value) -> Str {
    vm.default_to_s(value)
}

#[primitive]
fn to_long(value: i64) -> i64 {
    value
}

#[primitive]
fn inspect_of(vm: &mut Vm, value: Value) -> Result<Str> {
    vm.inspect(value)
}

/// Raises the TypeError for an argument that is no `expected`.
#[primitive]
fn refuse_type(vm: &mut Vm, value: Value, expected: Symbol) -> Unwind {
    let expected = vm.name_text(expected.0);
    vm.wrong_type(value, &expected)
}

/// The result of the method `name` if the object responds to it, and `otherwise` if not.
#[primitive]
fn call_if_present(vm: &mut Vm, object: Value, name: Symbol, otherwise: Value) -> Result<Value> {
    Ok(vm.try_call(object, name.0, &[])?.unwrap_or(otherwise))
}

#[primitive]
fn to_double(value: f64) -> f64 {
    value
}
