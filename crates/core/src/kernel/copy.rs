//! `dup` and `clone`.

use crate::module::copy_members;
use alloc::format;
use balas_vm::*;

/// Values that are their own copies.
fn is_unique(value: Value) -> bool {
    value.heap_type().is_none_or(|kind| matches!(kind, Type::Float | Type::Bignum | Type::Rational | Type::Complex))
}

/// Completes a `dup` whose new object has been made.
pub fn finish_dup(vm: &mut Vm, original: Value, copy: Value) -> Result<Value> {
    vm.copy_fields(original, copy);
    crate::object_space::finalizers::copy(vm, original, copy);
    vm.call(copy, Name::INITIALIZE_DUP, &[original]).map(|_| copy)
}

/// Completes a `clone` whose new object has been made.
pub fn finish_clone(vm: &mut Vm, original: Value, copy: Value, freeze: Option<bool>) -> Result<Value> {
    // A module's singleton class is copied by its `initialize_copy`, since `dup` keeps it too.
    if let Some(singleton) = vm.existing_singleton(original).filter(|_| !original.is::<Module>()) {
        let own = vm.singleton_class(copy)?;
        copy_members(vm, singleton, own)?;
    }
    vm.copy_fields(original, copy);
    crate::object_space::finalizers::copy(vm, original, copy);
    let (values, names) = ([original, freeze.into()], [vm.intern("freeze")]);
    let args = if freeze.is_some() { Args::with_names(&values, &names) } else { Args::new(&values[..1]) };
    vm.call_with(copy, Name::INITIALIZE_CLONE, args, None)?;
    if freeze.unwrap_or(original.is_frozen()) {
        vm.freeze(copy);
    }
    Ok(copy)
}

#[method(Kernel, "dup")]
fn dup(vm: &mut Vm, this: Value) -> Result<Value> {
    if is_unique(this) {
        return Ok(this);
    }
    let copy = vm.allocate(vm.class_of(this))?;
    finish_dup(vm, this, copy)
}

#[method(Kernel, "clone")]
fn clone(vm: &mut Vm, this: Value, keywords: Keywords) -> Result<Value> {
    let freeze = match keywords.take(vm, "freeze")?.unwrap_or_default() {
        Value::NIL => None,
        choice @ (Value::TRUE | Value::FALSE) => Some(choice.is_truthy()),
        other => {
            let message = format!("unexpected value for freeze: {}", vm.class_name_of(other));
            return Err(vm.error(Builtin::ArgumentError, message));
        }
    };
    keywords.finish(vm)?;
    if !is_unique(this) {
        let copy = vm.allocate(vm.class_of(this))?;
        finish_clone(vm, this, copy, freeze)?;
        if let (None, Some(text), Some(original)) = (freeze, copy.cast::<Str>(), this.header()) {
            text.chill(original.flags());
        }
        return Ok(copy);
    }
    if freeze == Some(false) {
        return Err(vm.error(Builtin::ArgumentError, format!("can't unfreeze {}", vm.class_name_of(this))));
    }
    Ok(this)
}

/// Raises unless `copy` may take on the contents of `original`.
#[primitive]
pub fn check_copyable(vm: &mut Vm, original: Value, copy: Value) -> Result<()> {
    vm.check_frozen(copy)?;
    if vm.class_of(copy) != vm.class_of(original) {
        return Err(vm.error(Builtin::TypeError, "initialize_copy should take same class object"));
    }
    Ok(())
}

#[method(Kernel, "initialize_copy")]
fn initialize_copy(vm: &mut Vm, this: Value, original: Value) -> Result<Value> {
    if this != original {
        check_copyable(vm, original, this)?;
    }
    Ok(this)
}
