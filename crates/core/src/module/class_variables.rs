//! Class variables, which a module shares with everything that inherits from it.

use crate::identifier::{self, Kind, list};
use alloc::{format, vec::Vec};
use balas_vm::*;

/// The modules whose variables `module` sees. A class's singleton class sees the class's.
fn each_sharing(module: Module, mut visit: impl FnMut(Module)) {
    visit(module);
    for class in module.attached().and_then(Value::cast).unwrap_or(module).lineage() {
        class.chain().iter().filter(|&&other| other != module).for_each(|&other| visit(other));
    }
}

pub fn is_defined(module: Module, name: Name) -> bool {
    let mut found = false;
    each_sharing(module, |other| found |= other.class_variables.contains_key(&name));
    found
}

fn holder(vm: &mut Vm, module: Module, name: Name) -> Result<Option<Module>> {
    vm.check_shared(guard::SharedAccess::ClassVariable(module, name))?;
    let (mut first, mut last) = (None, None);
    each_sharing(module, |other| {
        if other.class_variables.contains_key(&name) {
            (first, last) = (first.or(Some(other)), Some(other));
        }
    });
    match (first, last) {
        (Some(first), Some(last)) if first != last => {
            let [first, last] = [first, last].map(|module| vm.module_name(module));
            let message = format!("class variable {} of {first} is overtaken by {last}", vm.name_text(name));
            Err(vm.error(Builtin::RuntimeError, message))
        }
        _ => Ok(first),
    }
}

#[method(Runtime, "class_variable", singleton, leaf)]
fn get(vm: &mut Vm, module: Module, name: Name) -> Result<Value> {
    holder(vm, module, name)?.map(|holder| holder.class_variables[&name]).ok_or_else(|| {
        let message = format!("uninitialized class variable {} in {}", vm.name_text(name), vm.module_name(module));
        vm.name_error(message, module.into(), name)
    })
}

#[method(Runtime, "set_class_variable", singleton)]
fn set(vm: &mut Vm, module: Module, name: Name, value: Value) -> Result<()> {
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
    let (mut names, mut seen) = (Vec::new(), Set::default());
    each_sharing(this, |module| {
        if module == this || inherited != Some(false) {
            names.extend(module.class_variables.keys().copied().filter(|&name| seen.insert(name)));
        }
    });
    list(vm, names)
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
