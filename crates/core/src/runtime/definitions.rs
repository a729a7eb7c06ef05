//! `class`, `module`, `alias`, `undef`, and assignment to constants and class variables.

use crate::class;
use crate::module::definition;
use alloc::format;
use balas_vm::module::constants::{ConstantScope, Found};
use balas_vm::*;

/// The lexical scope of the code that called a method of `Runtime`, core code included.
pub fn lexical_scope(vm: &Vm) -> Lexical {
    vm.frames().ruby().next().map_or(vm.top_level(), |frame| frame.code.lexical)
}

#[method(Runtime, "lexical_module", singleton, reads_caller)]
fn lexical_module(vm: &mut Vm) -> Module {
    lexical_scope(vm).module
}

pub fn namespace(vm: &mut Vm, scope: Value) -> Result<Module> {
    scope.cast().ok_or_else(|| {
        let message = format!("{} is not a class/module", vm.inspect_safely(scope));
        vm.error(Builtin::TypeError, message)
    })
}

#[method(Runtime, "set_constant", singleton)]
fn set_constant(vm: &mut Vm, scope: Value, name: Name, value: Value) -> Result<()> {
    let scope = namespace(vm, scope)?;
    vm.assign_constant(scope, name, value)
}

/// The class or module that a definition reopens, if there is one.
fn existing(vm: &mut Vm, scope: Module, name: Name, qualified: bool, is_class: bool) -> Result<Option<Module>> {
    let search = ConstantScope::Own(scope);
    let Some(found @ Found { constant, .. }) = vm.find_constant(search, name, true)? else { return Ok(None) };
    if qualified && constant.private {
        vm.read_constant(search, name)?;
    }
    let module = found.value().and_then(Value::cast::<Module>).filter(|module| module.is_class() == is_class);
    module.map(Some).ok_or_else(|| {
        let name = vm.name_text(name);
        let mut message = format!("{name} is not a {}", if is_class { "class" } else { "module" });
        if let Some((file, line)) = constant.location {
            message += &format!("\n{}:{line}: previous definition of {name} was here", vm.name_text(file));
        }
        vm.error(Builtin::TypeError, message)
    })
}

#[method(Runtime, "open_class", singleton)]
fn open_class(vm: &mut Vm, scope: Value, name: Name, qualified: bool, superclass: Option<Value>) -> Result<Module> {
    let scope = namespace(vm, scope)?;
    let superclass = superclass.map(|superclass| class::as_superclass(vm, superclass)).transpose()?;
    if let Some(class) = existing(vm, scope, name, qualified, true)? {
        if superclass.is_some_and(|superclass| class.superclass() != Some(superclass)) {
            return Err(vm.error(Builtin::TypeError, format!("superclass mismatch for class {}", vm.name_text(name))));
        }
        return Ok(class);
    }
    let superclass = superclass.unwrap_or(vm.essential(Builtin::Object));
    class::check_inheritable(vm, superclass)?;
    let class = vm.new_class(Some(superclass));
    vm.assign_constant(scope, name, class.into())?;
    vm.call(superclass.into(), Name::INHERITED, &[class.into()])?;
    Ok(class)
}

#[method(Runtime, "open_module", singleton)]
fn open_module(vm: &mut Vm, scope: Value, name: Name, qualified: bool) -> Result<Module> {
    let scope = namespace(vm, scope)?;
    if let Some(module) = existing(vm, scope, name, qualified, false)? {
        return Ok(module);
    }
    let module = vm.new_module(vm.essential(Builtin::Module));
    vm.assign_constant(scope, name, module.into())?;
    Ok(module)
}

#[method(Runtime, "open_singleton_class", singleton)]
fn open_singleton_class(vm: &mut Vm, object: Value) -> Result<Module> {
    vm.singleton_class(object)
}

fn definee(vm: &mut Vm) -> Result<Module> {
    let frame = vm.frames().ruby().next();
    frame.map_or(Definee::Module(vm.essential(Builtin::Object)), |frame| frame.context.definee).module(vm)
}

#[method(Runtime, "define_alias", singleton, reads_caller)]
fn define_alias(vm: &mut Vm, new: Name, old: Name) -> Result<()> {
    let module = definee(vm)?;
    definition::alias_method(vm, module, new, old).map(drop)
}

#[method(Runtime, "undefine", singleton, reads_caller)]
fn undefine(vm: &mut Vm, name: Name) -> Result<()> {
    let module = definee(vm)?;
    definition::undefine(vm, module, name)
}

#[method(Runtime, "alias_global", singleton)]
fn alias_global(vm: &mut Vm, new: Name, old: Name) {
    vm.alias_global(new, old);
}

/// Whose class variables the caller sees: the innermost class or module that is not a singleton.
pub fn variable_scope(vm: &Vm) -> Option<Module> {
    lexical_scope(vm).nesting().find(|module| module.attached().is_none())
}

#[method(Runtime, "variable_scope", singleton, reads_caller)]
fn required_variable_scope(vm: &mut Vm) -> Result<Module> {
    variable_scope(vm).ok_or_else(|| vm.error(Builtin::RuntimeError, "class variable access from toplevel"))
}
