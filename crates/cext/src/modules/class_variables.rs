//! Class variables.

use crate::prelude::*;

api! {
    fn rb_cvar_defined(vm, module: Module, name: Id) -> Value {
        let has = |module: Module| module.class_variables.contains_key(&name.name());
        Ok((module.ancestors().any(has) || vm.field(module.into(), name.name()).is_some()).into())
    }
}

forward! {
    rb_cvar_get(module, name: Id) = "Runtime.class_variable";
    rb_cvar_set(module, name: Id, value) = "Runtime.set_class_variable";
    rb_cv_get(module, name: Text) = "Module#class_variable_get";
    rb_cv_set(module, name: Text, value) = "Module#class_variable_set";
    rb_define_class_variable(module, name: Text, value) = "Module#class_variable_set";
    rb_mod_class_variables(count: Count, values: Values, module) = "Module#class_variables";
    rb_mod_remove_cvar(module, name) = "Module#remove_class_variable";
}
