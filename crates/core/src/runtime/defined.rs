//! The tests that `defined?` and `||=` make.

use super::definitions::{lexical_scope, namespace, variable_scope};
use crate::module::class_variables;
use balas_vm::module::constants::ConstantScope;
use balas_vm::*;

#[method(Runtime, "field_defined?", singleton, leaf)]
fn field_defined(vm: &mut Vm, object: Value, name: Name) -> bool {
    vm.field(object, name).is_some()
}

#[method(Runtime, "global_defined?", singleton)]
fn global_defined(vm: &mut Vm, name: Name) -> bool {
    vm.global(name).is_defined()
}

#[method(Runtime, "class_variable_set?", singleton, reads_caller)]
fn class_variable_set(vm: &mut Vm, name: Name) -> bool {
    class_variables::is_defined(variable_scope(vm).unwrap_or(vm.essential(Builtin::Object)), name)
}

#[method(Runtime, "constant_defined?", singleton, reads_caller)]
fn constant_defined(vm: &mut Vm, name: Name) -> Result<bool> {
    Ok(vm.find_constant(ConstantScope::Lexical(lexical_scope(vm)), name, false)?.is_some())
}

#[method(Runtime, "scoped_constant_defined?", singleton)]
fn scoped_constant_defined(vm: &mut Vm, scope: Value, name: Name) -> Result<bool> {
    let scope = ConstantScope::Qualified(namespace(vm, scope)?);
    Ok(vm.find_constant(scope, name, false)?.is_some_and(|found| !found.constant.private))
}

#[method(Runtime, "function_defined?", singleton)]
fn function_defined(vm: &mut Vm, receiver: Value, name: Name) -> Result<bool> {
    vm.has_method(receiver, name, true)
}

#[method(Runtime, "callable?", singleton)]
fn callable(vm: &mut Vm, receiver: Value, name: Name, caller: Value) -> Result<bool> {
    match vm.method_of(receiver, name) {
        Some(method) if method.visibility == Visibility::Protected => Ok(vm.is_a(caller, method.owner)),
        Some(method) => Ok(method.visibility == Visibility::Public),
        None => vm.has_method(receiver, name, false),
    }
}

#[method(Runtime, "super_defined?", singleton, reads_caller)]
fn super_defined(vm: &mut Vm) -> Result<bool> {
    let Some(env) = vm.frames().ruby().next().map(|frame| frame.env(vm)) else { return Ok(false) };
    let Some(method) = env.context().method else { return Ok(false) };
    let (this, lexical) = (env.this(), env.code().lexical);
    if vm.super_method(vm.dispatch_class(this), method, &lexical.refinements).is_some() {
        return Ok(true);
    }
    Ok(vm
        .try_call(this, Name::RESPOND_TO_MISSING, &[method.original_name.into(), Value::FALSE])?
        .is_some_and(Value::is_truthy))
}
