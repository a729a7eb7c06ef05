//! Class variables, which a module shares with everything that inherits from it.

use crate::identifier::{self, Kind, list};
use alloc::{format, vec::Vec};
use balas_vm::*;

/// The modules whose variables `module` sees. A class's singleton class sees the class's.
fn sharing(module: Module) -> impl Iterator<Item = Module> {
    let attached = module.attached().and_then(Value::cast::<Module>);
    [module].into_iter().chain(attached.unwrap_or(module).ancestors().filter(move |&other| other != module))
}

pub fn is_defined(module: Module, name: Name) -> bool {
    sharing(module).any(|module| module.class_variables.contains_key(&name))
}

fn holder(vm: &mut Vm, module: Module, name: Name) -> Result<Option<Module>> {
    let mut holders = sharing(module).filter(|module| module.class_variables.contains_key(&name));
    let first = holders.next();
    match (first, holders.last()) {
        (Some(first), Some(last)) if first != last => {
            let [first, last] = [first, last].map(|module| vm.module_name(module));
            let message = format!("class variable {} of {first} is overtaken by {last}", vm.name_text(name));
            Err(vm.error(Builtin::RuntimeError, message))
        }
        _ => Ok(first),
    }
}

pub fn get(vm: &mut Vm, module: Module, name: Name) -> Result<Value> {
    holder(vm, module, name)?.map(|holder| holder.class_variables[&name]).ok_or_else(|| {
        let message = format!("uninitialized class variable {} in {}", vm.name_text(name), vm.module_name(module));
        vm.name_error(message, module.into(), name)
    })
}

pub fn set(vm: &mut Vm, module: Module, name: Name, value: Value) -> Result<()> {
    let holder = holder(vm, module, name)?.unwrap_or(module);
    vm.check_frozen(holder)?;
    holder.edit(vm).class_variables.insert(name, value);
    Ok(())
}

#[method(Module, "class_variable_defined?")]
fn class_variable_defined(vm: &mut Vm, this: Module, name: Value) -> Result<bool> {
    identifier::checked(vm, this, name, Kind::ClassVariable).map(|name| is_defined(this, name))
}

#[method(Module, "class_variable_get")]
fn class_variable_get(vm: &mut Vm, this: Module, name: Value) -> Result<Value> {
    let name = identifier::checked(vm, this, name, Kind::ClassVariable)?;
    get(vm, this, name)
}

#[method(Module, "class_variable_set")]
fn class_variable_set(vm: &mut Vm, this: Module, name: Value, value: Value) -> Result<Value> {
    let name = identifier::checked(vm, this, name, Kind::ClassVariable)?;
    set(vm, this, name, value).map(|()| value)
}

#[method(Module, "class_variables")]
fn class_variables(vm: &mut Vm, this: Module, inherited: Option<bool>) -> Array {
    let mut seen = Set::default();
    let modules = sharing(this).take(if inherited == Some(false) { 1 } else { usize::MAX });
    let names = modules.flat_map(|module| module.get().class_variables.keys().copied());
    list(vm, names.filter(|&name| seen.insert(name)).collect::<Vec<_>>())
}

#[method(Module, "remove_class_variable")]
fn remove_class_variable(vm: &mut Vm, this: Module, name: Value) -> Result<Value> {
    let name = identifier::checked(vm, this, name, Kind::ClassVariable)?;
    vm.check_frozen(this)?;
    this.edit(vm).class_variables.shift_remove(&name).ok_or_else(|| {
        let (variable, module) = (vm.name_text(name), vm.module_name(this));
        let message = if is_defined(this, name) {
            format!("cannot remove {variable} for {module}")
        } else {
            format!("class variable {variable} not defined for {module}")
        };
        vm.name_error(message, this.into(), name)
    })
}
