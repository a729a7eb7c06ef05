//! Which methods a module has.

use crate::identifier::list;
use alloc::{format, vec::Vec};
use balas_vm::*;

/// The names whose first entry in `modules` has a `wanted` visibility.
pub fn method_names(vm: &mut Vm, modules: impl Iterator<Item = Module>, wanted: fn(Visibility) -> bool) -> Array {
    let (names, mut seen) = (Array::new(vm), Set::default());
    for module in modules {
        for name in module.method_names().into_iter().filter(|&name| seen.insert(name)) {
            let method = vm.own_method(module, name).filter(|method| !matches!(method.body, Body::Undefined));
            if method.is_some_and(|method| wanted(method.visibility)) {
                names.push(vm, name);
            }
        }
    }
    names
}

fn instance_methods_where(vm: &mut Vm, this: Module, inherited: Option<bool>, wanted: fn(Visibility) -> bool) -> Array {
    if inherited == Some(false) {
        method_names(vm, [this].into_iter(), wanted)
    } else {
        method_names(vm, this.ancestors().chain(this.refined().into_iter().flat_map(Module::ancestors)), wanted)
    }
}

#[method(Module, "instance_methods")]
fn instance_methods(vm: &mut Vm, this: Module, inherited: Option<bool>) -> Array {
    instance_methods_where(vm, this, inherited, |visibility| visibility != Visibility::Private)
}

#[method(Module, "public_instance_methods")]
fn public_instance_methods(vm: &mut Vm, this: Module, inherited: Option<bool>) -> Array {
    instance_methods_where(vm, this, inherited, |visibility| visibility == Visibility::Public)
}

#[method(Module, "protected_instance_methods")]
fn protected_instance_methods(vm: &mut Vm, this: Module, inherited: Option<bool>) -> Array {
    instance_methods_where(vm, this, inherited, |visibility| visibility == Visibility::Protected)
}

#[method(Module, "private_instance_methods")]
fn private_instance_methods(vm: &mut Vm, this: Module, inherited: Option<bool>) -> Array {
    instance_methods_where(vm, this, inherited, |visibility| visibility == Visibility::Private)
}

#[method(Module, "undefined_instance_methods")]
fn undefined_instance_methods(vm: &mut Vm, this: Module) -> Array {
    let is_undefined = |&name: &Name| vm.own_method(this, name).is_some_and(|own| matches!(own.body, Body::Undefined));
    let names: Vec<_> = this.method_names().into_iter().filter(is_undefined).collect();
    list(vm, names)
}

fn visibility_of(vm: &mut Vm, module: Module, name: Name, inherited: Option<bool>) -> Option<Visibility> {
    let method = if inherited == Some(false) { vm.own_method(module, name) } else { vm.find_method(module, name) };
    method.filter(|method| !matches!(method.body, Body::Undefined)).map(|method| method.visibility)
}

#[method(Module, "method_defined?")]
fn method_defined(vm: &mut Vm, this: Module, name: Name, inherited: Option<bool>) -> bool {
    visibility_of(vm, this, name, inherited).is_some_and(|visibility| visibility != Visibility::Private)
}

#[method(Module, "public_method_defined?")]
fn public_method_defined(vm: &mut Vm, this: Module, name: Name, inherited: Option<bool>) -> bool {
    visibility_of(vm, this, name, inherited) == Some(Visibility::Public)
}

#[method(Module, "protected_method_defined?")]
fn protected_method_defined(vm: &mut Vm, this: Module, name: Name, inherited: Option<bool>) -> bool {
    visibility_of(vm, this, name, inherited) == Some(Visibility::Protected)
}

#[method(Module, "private_method_defined?")]
fn private_method_defined(vm: &mut Vm, this: Module, name: Name, inherited: Option<bool>) -> bool {
    visibility_of(vm, this, name, inherited) == Some(Visibility::Private)
}

/// `class 'Name'` or `module 'Name'`.
pub fn describe(vm: &mut Vm, module: Module) -> alloc::string::String {
    format!("{} '{}'", if module.is_class() { "class" } else { "module" }, vm.display_name(module))
}

pub fn undefined_method(vm: &mut Vm, module: Module, name: Name) -> Unwind {
    let message = format!("undefined method '{}' for {}", vm.name_text(name), describe(vm, module));
    vm.name_error(message, module.into(), name)
}

/// The method that `alias` or `private` in `module` refers to. A module can also name Object's.
pub fn named_method(vm: &mut Vm, module: Module, name: Name) -> Result<Method> {
    let fallback = module.refined().or((!module.is_class()).then(|| vm.essential(Builtin::Object)));
    let method = vm.find_method(module, name).or_else(|| vm.find_method(fallback?, name));
    method.ok_or_else(|| undefined_method(vm, module, name))
}
