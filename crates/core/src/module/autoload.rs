//! Registering constants that load a file when they are first used. The VM does the loading.

use crate::identifier::{self, Kind};
use alloc::format;
use balas_vm::module::constants::{Constant, ConstantScope, ConstantState};
use balas_vm::*;

#[method(Module, "autoload")]
fn autoload(vm: &mut Vm, this: Module, name: Name, path: Value) -> Result<()> {
    let path = vm.try_call(path, Name::TO_PATH, &[])?.unwrap_or(path);
    let path: Str = vm.convert(path)?;
    if identifier::kind(vm, name) != Some(Kind::Constant) {
        return Err(vm.name_error(
            format!("autoload must be constant name: {}", vm.name_text(name)),
            this.into(),
            name,
        ));
    }
    if path.is_empty() {
        return Err(vm.error(Builtin::ArgumentError, "empty file name"));
    }
    vm.check_frozen(this)?;
    if vm
        .own_constant(this, name)?
        .is_some_and(|own| !matches!(own.state, ConstantState::Autoload { loader: None, .. }))
    {
        return Ok(());
    }
    let state =
        ConstantState::Autoload { path: vm.frozen_string(path.bytes(), path.encoding()), loader: None, pending: None };
    let location = vm.caller().map(|caller| (caller.code.unit.file, caller.line()));
    vm.put_constant(this, name, Constant { state, private: false, deprecated: false, location });
    vm.call(this.into(), Name::CONST_ADDED, &[name.into()]).map(drop)
}

#[method(Module, "autoload?")]
fn autoload_path(vm: &mut Vm, this: Module, name: Name, inherit: Option<bool>) -> Result<Option<Str>> {
    let scope = if inherit == Some(false) { ConstantScope::Own(this) } else { ConstantScope::Qualified(this) };
    Ok(match vm.find_constant(scope, name, false)?.map(|found| found.constant.state) {
        Some(ConstantState::Autoload { path, .. }) => Some(path),
        _ => None,
    })
}

/// The class or module whose body the caller is in.
fn caller_module(vm: &Vm) -> Module {
    let module = match vm.caller().map(|caller| (caller.context.definee, caller.code.lexical.module)) {
        Some((Definee::Module(module), _) | (_, module)) => module,
        None => vm.essential(Builtin::Object),
    };
    module.lineage().find(|module| module.attached().is_none()).unwrap_or(module)
}

#[method(Kernel, "autoload", module_function, reads_caller)]
fn autoload_here(vm: &mut Vm, name: Name, path: Value) -> Result<()> {
    autoload(vm, caller_module(vm), name, path)
}

#[method(Kernel, "autoload?", module_function, reads_caller)]
fn autoload_path_here(vm: &mut Vm, name: Name, inherit: Option<bool>) -> Result<Option<Str>> {
    autoload_path(vm, caller_module(vm), name, inherit)
}
