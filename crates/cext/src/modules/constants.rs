//! Constants.

use balas_core::identifier::{self, Kind};
use balas_vm::module::constants::ConstantScope;

use crate::prelude::*;
use crate::roots::pin;

fn define_constant(vm: &mut Vm, owner: Module, name: Text, value: Value) -> Result<()> {
    let name = name.name(vm);
    if identifier::kind(vm, name) != Some(Kind::Constant) {
        vm.warn(format!("rb_define_const: invalid name '{}' for constant", vm.name_text(name)))?;
    }
    pin(vm, value);
    vm.assign_constant(owner, name, value)
}

fn constant(vm: &mut Vm, scope: ConstantScope, name: Id) -> Result<Value> {
    Ok(vm.read_constant_as(scope, name.name(), true)?.0)
}

fn is_defined(vm: &mut Vm, scope: ConstantScope, name: Id) -> Result<Truth> {
    Ok(vm.find_constant(scope, name.name(), false)?.is_some().into())
}

api! {
    fn rb_define_const(vm, owner: Module, name: Text, value: Value) {
        define_constant(vm, owner, name, value)
    }

    fn rb_define_global_const(vm, name: Text, value: Value) {
        define_constant(vm, vm.essential(Builtin::Object), name, value)
    }

    fn rb_const_set(vm, owner: Module, name: Id, value: Value) {
        vm.assign_constant(owner, name.name(), value)
    }

    fn rb_const_get(vm, owner: Module, name: Id) -> Value {
        constant(vm, ConstantScope::Inherited(owner), name)
    }

    fn rb_const_get_from(vm, owner: Module, name: Id) -> Value {
        constant(vm, ConstantScope::Qualified(owner), name)
    }

    fn rb_const_get_at(vm, owner: Module, name: Id) -> Value {
        constant(vm, ConstantScope::Own(owner), name)
    }

    fn rb_const_defined(vm, owner: Module, name: Id) -> Truth {
        is_defined(vm, ConstantScope::Inherited(owner), name)
    }

    fn rb_const_defined_from(vm, owner: Module, name: Id) -> Truth {
        is_defined(vm, ConstantScope::Qualified(owner), name)
    }

    fn rb_const_defined_at(vm, owner: Module, name: Id) -> Truth {
        is_defined(vm, ConstantScope::Own(owner), name)
    }

    fn rb_autoload_load(vm, owner: Module, name: Id) -> Value {
        let is_waiting = rb_autoload_p(owner.into(), name).is_truthy();
        Ok((is_waiting && vm.find_constant(ConstantScope::Own(owner), name.name(), true)?.is_some()).into())
    }
}

forward! {
    rb_mod_constants(count: Count, values: Values, module) = "Module#constants";
    rb_mod_remove_const(module, name) = "Module#remove_const";
    rb_const_remove(module, name: Id) = "Module#remove_const";
    rb_deprecate_constant(module, name: Text) = "Module#deprecate_constant";
    rb_autoload_p(module, name: Id) = "Module#autoload?";
}
