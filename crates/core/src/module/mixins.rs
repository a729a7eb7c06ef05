//! `include`, `prepend` and `extend`, and the ancestors that result.

use crate::identifier::list;
use alloc::format;
use balas_vm::*;

pub fn as_mixin(vm: &mut Vm, value: Value) -> Result<Module> {
    value.cast::<Module>().filter(|module| !module.is_class()).ok_or_else(|| vm.wrong_type(value, "Module"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mixing {
    Include,
    Prepend,
    Extend,
}

/// Has each of `modules`, last first, mix itself into `target` and then hear that it did.
pub fn mix_each(vm: &mut Vm, target: Value, modules: &[Value], mixing: Mixing) -> Result<Value> {
    let (verb, hooks) = match mixing {
        Mixing::Include => ("include", ["append_features", "included"]),
        Mixing::Prepend => ("prepend", ["prepend_features", "prepended"]),
        Mixing::Extend => ("extend object with", ["extend_object", "extended"]),
    };
    if modules.is_empty() {
        return Err(vm.arity_error(0, 1, None));
    }
    if mixing != Mixing::Extend && target.cast::<Module>().is_some_and(|target| target.refined().is_some()) {
        return Err(vm.error(Builtin::TypeError, format!("Refinement#{verb} has been removed")));
    }
    for &module in modules {
        if as_mixin(vm, module)?.refined().is_some() {
            return Err(vm.error(Builtin::TypeError, format!("Cannot {verb} refinement")));
        }
    }
    for &module in modules.iter().rev() {
        hooks.iter().try_for_each(|&hook| vm.call(module, hook, &[target]).map(drop))?;
    }
    Ok(target)
}

#[method(Module, "include")]
fn include(vm: &mut Vm, this: Value, modules: Rest) -> Result<Value> {
    mix_each(vm, this, &modules, Mixing::Include)
}

#[method(Main, "include", private, reads_caller)]
fn include_at_top(vm: &mut Vm, modules: Rest) -> Result<Value> {
    let target = top_level_module(vm);
    include(vm, target.into(), modules)
}

/// Object, or the module that `load` has wrapped the calling file in.
pub fn top_level_module(vm: &Vm) -> Module {
    let is_file = |frame: &exec::walk::RubyFrame| frame.code.unit.kind == balas_bytecode::UnitKind::File;
    vm.caller().filter(is_file).map_or(vm.essential(Builtin::Object), |frame| frame.code.lexical.module)
}

#[method(Module, "prepend")]
fn prepend(vm: &mut Vm, this: Value, modules: Rest) -> Result<Value> {
    mix_each(vm, this, &modules, Mixing::Prepend)
}

#[method(Module, "append_features", private)]
fn append_features(vm: &mut Vm, this: Value, target: Module) -> Result<Module> {
    let module = as_mixin(vm, this)?;
    vm.include(target, module).map(|()| module)
}

#[method(Module, "prepend_features", private)]
fn prepend_features(vm: &mut Vm, this: Value, target: Module) -> Result<Module> {
    let module = as_mixin(vm, this)?;
    vm.prepend(target, module).map(|()| module)
}

#[method(Module, "extend_object", private)]
fn extend_object(vm: &mut Vm, this: Value, object: Value) -> Result<Value> {
    let (module, singleton) = (as_mixin(vm, this)?, vm.singleton_class(object)?);
    vm.include(singleton, module).map(|()| object)
}

#[method(Module, "include?")]
fn includes(vm: &mut Vm, this: Module, module: Value) -> Result<bool> {
    as_mixin(vm, module).map(|module| module != this && this.inherits(module))
}

#[method(Module, "ancestors")]
fn ancestors(vm: &mut Vm, this: Module) -> Array {
    list(vm, this.ancestors())
}

#[method(Module, "included_modules")]
fn included_modules(vm: &mut Vm, this: Module) -> Array {
    list(vm, this.ancestors().filter(|&module| module != this && !module.is_class()))
}
