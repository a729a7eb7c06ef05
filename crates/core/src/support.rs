//! Small primitives that the collections' Ruby shares.

use alloc::{format, string::String};
use balas_vm::*;

#[primitive]
fn to_long(value: i64) -> i64 {
    value
}

/// The name by which the core method that is running was called. `__callee__` looks past such methods.
#[primitive(reads_caller)]
fn callee(vm: &mut Vm) -> Option<Name> {
    Some(vm.frames().ruby().next()?.context.method?.name)
}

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

/// The result of the method `name` if the object responds to it, and `otherwise` if not.
#[primitive]
fn call_if_present(vm: &mut Vm, object: Value, name: Symbol, otherwise: Value) -> Result<Value> {
    Ok(vm.try_call(object, name.0, &[])?.unwrap_or(otherwise))
}

#[primitive]
fn inspect_of(vm: &mut Vm, value: Value) -> Result<Str> {
    vm.inspect(value)
}

#[primitive]
fn warn_always(vm: &mut Vm, message: Str) -> Result<()> {
    vm.warn(message.lossy())
}

#[primitive]
fn warn_if_verbose(vm: &mut Vm, message: Str) -> Result<()> {
    vm.warn_verbose(message.lossy())
}

#[primitive]
fn warn_of_deprecation(vm: &mut Vm, message: Str) -> Result<()> {
    vm.warn_deprecated(message.lossy())
}

/// Follows `path` down from `value`, as the rest of a `dig`.
pub fn dig(vm: &mut Vm, value: Value, path: &[Value]) -> Result<Value> {
    if path.is_empty() || value.is_nil() {
        return Ok(value);
    }
    if matches!(value.shape(), ShapeId::ARRAY | ShapeId::HASH)
        && vm.method_of(value, Name::DIG).is_some_and(|method| method.is_core)
    {
        vm.check_stack()?;
        let found = match value.cast::<Array>() {
            Some(array) => array.at(vm.convert(path[0])?),
            None => vm.convert::<Hash>(value)?.fetch_or_default(vm, path[0])?,
        };
        return dig(vm, found, &path[1..]);
    }
    vm.try_call(value, Name::DIG, path)?
        .ok_or_else(|| vm.error(Builtin::TypeError, format!("{} does not have #dig method", vm.class_name_of(value))))
}

/// Appends the `inspect` of a part to that of its container, whose encoding the first part decides.
pub fn append_inspected(vm: &mut Vm, text: Str, part: Value, is_first: bool) -> Result<()> {
    let mut shown = vm.inspect(part)?;
    if !shown.is_ascii() && shown.encoding() != vm.encodings().for_inspect() {
        shown = escaped(vm, shown);
    }
    if is_first {
        text.set_encoding(shown.encoding());
    }
    text.append(vm, shown)
}

/// Text with everything but ASCII written as escapes.
fn escaped(vm: &mut Vm, text: Str) -> Str {
    let mut result = String::new();
    for char in text.encoding().chars(text.bytes()) {
        match char.code {
            Some(code @ ..0x80) => result.push((code as u8).into()),
            Some(code) if text.encoding().is_unicode() => result += &crate::string::inspect::unicode_escape(code),
            Some(code @ 0x100..) => result += &format!("\\x{{{code:X}}}"),
            _ => result.extend(char.bytes.iter().map(|byte| format!("\\x{byte:02X}"))),
        }
    }
    Str::ascii(vm, &result)
}
