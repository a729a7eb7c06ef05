//! Making, naming and relating classes and modules.

mod class_variables;
mod constants;

use balas_core::class::{as_superclass, check_inheritable};
use balas_vm::module::constants::ConstantScope;

use crate::prelude::*;
use crate::roots::pin;

#[inline]
pub fn as_class(vm: &mut Vm, value: Value) -> Result<Module> {
    value.cast::<Module>().filter(|module| module.is_class()).ok_or_else(|| vm.wrong_type(value, "Class"))
}

fn new_class(vm: &mut Vm, superclass: Value) -> Result<Module> {
    let superclass = as_superclass(vm, superclass)?;
    check_inheritable(vm, superclass).map(|()| vm.new_class(Some(superclass)))
}

/// Opens a class or, with no superclass, a module, as the keywords do.
pub fn open(vm: &mut Vm, outer: Module, name: impl IntoName, superclass: Option<Value>) -> Result<Module> {
    let name = name.into_name(vm);
    let (path, kind) = (vm.constant_path(outer, name), if superclass.is_some() { "class" } else { "module" });
    let existing = vm.find_constant(ConstantScope::Own(outer), name, true)?.and_then(|found| found.value());
    let module = match (existing, existing.and_then(Value::cast::<Module>)) {
        (_, Some(module)) if module.is_class() == superclass.is_some() => {
            if superclass.is_some_and(|given| given != module.superclass().into()) {
                return Err(vm.error(Builtin::TypeError, format!("superclass mismatch for class {path}")));
            }
            module
        }
        (Some(other), _) => {
            return Err(vm.error(Builtin::TypeError, format!("{path} is not a {kind} ({})", vm.class_name_of(other))));
        }
        (None, _) => {
            let module = match superclass {
                Some(Value::FALSE) => {
                    return Err(vm.error(Builtin::ArgumentError, format!("no super class for '{path}'")));
                }
                Some(superclass) => new_class(vm, superclass)?,
                None => vm.new_module(vm.essential(Builtin::Module)),
            };
            vm.assign_constant(outer, name, module.into())?;
            superclass.map(|superclass| vm.call(superclass, Name::INHERITED, &[module.into()])).transpose()?;
            module
        }
    };
    pin(vm, module);
    Ok(module)
}

fn resolve(vm: &mut Vm, path: &str) -> Result<Module> {
    if path.is_empty() || path.starts_with('#') {
        return Err(vm.error(Builtin::ArgumentError, format!("can't retrieve anonymous class {path}")));
    }
    let mut end = 0;
    path.split("::").try_fold(vm.essential(Builtin::Object), |outer, name| {
        end = path.len().min(end + name.len() + 2);
        let name = vm.intern(name);
        match vm.find_constant(ConstantScope::Own(outer), name, true)?.and_then(|found| found.value()) {
            None => Err(vm.error(Builtin::ArgumentError, format!("undefined class/module {}", &path[..end]))),
            Some(value) => value
                .cast()
                .ok_or_else(|| vm.error(Builtin::TypeError, format!("{path} does not refer to class/module"))),
        }
    })
}

fn real(class: Module) -> Module {
    class.lineage().find(|class| class.attached().is_none()).unwrap_or(class)
}

fn path_of(vm: &mut Vm, module: Module) -> Str {
    module.name.unwrap_or_else(|| Str::utf8(vm, &vm.module_name(module)))
}

api! {
    fn rb_define_class(vm, name: Text, superclass: Value) -> Module {
        open(vm, vm.essential(Builtin::Object), name, Some(superclass))
    }

    fn rb_define_class_under(vm, outer: Module, name: Text, superclass: Value) -> Module {
        open(vm, outer, name, Some(superclass))
    }

    fn rb_define_class_id_under(vm, outer: Module, name: Id, superclass: Value) -> Module {
        open(vm, outer, name.name(), Some(superclass))
    }

    fn rb_define_class_id(vm, _name: Id, superclass: Option<Module>) -> Module {
        new_class(vm, superclass.unwrap_or(vm.essential(Builtin::Object)).into())
    }

    fn rb_class_new(vm, superclass: Value) -> Module {
        new_class(vm, superclass)
    }

    fn rb_define_module(vm, name: Text) -> Module {
        open(vm, vm.essential(Builtin::Object), name, None)
    }

    fn rb_define_module_under(vm, outer: Module, name: Text) -> Module {
        open(vm, outer, name, None)
    }

    fn rb_define_module_id_under(vm, outer: Module, name: Id) -> Module {
        open(vm, outer, name.name(), None)
    }

    fn rb_module_new(vm) -> Module {
        Ok(vm.new_module(vm.essential(Builtin::Module)))
    }

    fn rb_include_module(vm, target: Module, module: Value) {
        vm.convert(module).and_then(|module| vm.include(target, module))
    }

    fn rb_prepend_module(vm, target: Module, module: Value) {
        vm.convert(module).and_then(|module| vm.prepend(target, module))
    }

    fn rb_extend_object(vm, object: Value, module: Module) {
        vm.singleton_class(object).and_then(|owner| vm.include(owner, module))
    }

    fn rb_singleton_class(vm, object: Value) -> Module {
        vm.singleton_class(object)
    }

    fn rb_class_real(_, class: Option<Module>) -> Option<Module> {
        Ok(class.map(real))
    }

    fn rb_class_get_superclass(_, class: Option<Module>) -> Option<Module> {
        Ok(class.and_then(|class| class.superclass()))
    }

    fn rb_class_name(vm, class: Module) -> Str {
        Ok(path_of(vm, real(class)))
    }

    fn rb_class_path(vm, class: Module) -> Str {
        Ok(path_of(vm, class))
    }

    fn rb_mod_name(_, module: Module) -> Value {
        Ok(module.name.into())
    }

    /// The text for a class with no name lives only as long as a stack points to it.
    fn rb_class2name(vm, class: Module) -> Text {
        Ok(Text::of(path_of(vm, real(class))))
    }

    fn rb_obj_classname(vm, object: Value) -> Text {
        Ok(Text::of(path_of(vm, vm.class_of(object))))
    }

    fn rb_set_class_path(vm, module: Module, outer: Module, name: Text) {
        let name = name.name(vm);
        let path = vm.frozen_string(vm.constant_path(outer, name).as_bytes(), Encoding::UTF_8);
        let data = module.edit(vm);
        (data.name, data.name_is_permanent) = (Some(path), outer.name_is_permanent);
        Ok(())
    }

    fn rb_path2class(vm, path: Text) -> Module {
        resolve(vm, &path.lossy())
    }

    fn rb_path_to_class(vm, path: Str) -> Module {
        resolve(vm, &String::from(path.lossy()))
    }

    fn rb_check_inheritable(vm, superclass: Value) {
        as_superclass(vm, superclass).and_then(|superclass| check_inheritable(vm, superclass))
    }

    fn rb_set_class_path_string(_, module: Module, outer: Module, name: Str) {
        rb_set_class_path(module, outer, Text::of(name));
        Ok(())
    }
}

aliases! {
    rb_class_path_cached = rb_mod_name;
    rb_define_module_id = rb_module_new;
}

forward! {
    rb_class_superclass(class) = "Class#superclass";
    rb_class_subclasses(class) = "Class#subclasses";
    rb_class_attached_object(class) = "Class#attached_object";
    rb_class_inherited_p(module, other) = "Module#<=";
    rb_mod_ancestors(module) = "Module#ancestors";
    rb_mod_include_p(module, other) = "Module#include?";
    rb_mod_included_modules(module) = "Module#included_modules";
    rb_mod_init_copy(module, original) = "Module#initialize_copy";
}
