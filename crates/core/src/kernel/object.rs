//! What every object can say about itself: its class, its methods and its instance variables.

use crate::identifier::{self, Kind, list};
use crate::module::{mixins, reflection};
use alloc::format;
use balas_vm::*;

fn class_or_module(vm: &mut Vm, value: Value) -> Result<Module> {
    value.cast().ok_or_else(|| vm.error(Builtin::TypeError, "class or module required"))
}

#[method(Kernel, "is_a?" | "kind_of?", leaf)]
fn is_a(vm: &mut Vm, this: Value, module: Value) -> Result<bool> {
    class_or_module(vm, module).map(|module| vm.is_a(this, module))
}

#[method(Kernel, "instance_of?", leaf)]
fn instance_of(vm: &mut Vm, this: Value, class: Value) -> Result<bool> {
    class_or_module(vm, class).map(|class| vm.class_of(this) == class)
}

#[method(Kernel, "singleton_class")]
fn singleton_class(vm: &mut Vm, this: Value) -> Result<Module> {
    vm.singleton_class(this)
}

#[method(Kernel, "freeze", leaf)]
fn freeze(vm: &mut Vm, this: Value) -> Value {
    vm.freeze(this);
    this
}

#[method(Kernel, "frozen?", leaf)]
fn is_frozen(this: Value) -> bool {
    this.is_frozen()
}

#[method(Kernel, "hash", leaf)]
fn hash(vm: &mut Vm, this: Value) -> Value {
    Value::small(vm.builtin_hash(this).unwrap_or_else(|| vm.hash_word(this.bits()) >> 2) as i64)
}

#[method(Kernel, "to_s", leaf)]
fn to_s(vm: &mut Vm, this: Value) -> Str {
    vm.default_to_s(this)
}

#[method(Kernel, "inspect")]
fn inspect(vm: &mut Vm, this: Value) -> Result<Str> {
    let shown = match vm.try_call(this, "instance_variables_to_inspect", &[])?.and_then(Value::non_nil) {
        Some(names) => Some(names.cast::<Array>().ok_or_else(|| {
            let class = vm.class_name_of(names);
            let message =
                format!("Expected #instance_variables_to_inspect to return an Array or nil, but it returned {class}");
            vm.error(Builtin::TypeError, message)
        })?),
        None => None,
    };
    let (text, names) = (vm.default_to_s(this), instance_variables(vm, this));
    text.truncate(vm, text.len() - 1);
    let names = names.iter().filter(|name| shown.is_none_or(|shown| shown.as_slice().contains(name)));
    let finished = crate::recursion::guard(vm, Name::INSPECT, this, Value::NIL, |vm| {
        for (index, name) in names.filter_map(Value::as_symbol).enumerate() {
            let value = vm.inspect(vm.field(this, name).unwrap_or_default())?;
            text.extend(vm, format!("{} {}=", if index == 0 { "" } else { "," }, vm.name_text(name)).as_bytes());
            text.append(vm, value)?;
        }
        Ok(())
    })?;
    text.extend_ascii(vm, if finished.is_some() { b">" } else { b" ...>" });
    Ok(text)
}

#[method(Kernel, "String", module_function)]
fn string(vm: &mut Vm, value: Value) -> Result<Str> {
    vm.try_convert(value)?.map_or_else(|| vm.convert_by(value, "String", Name::TO_S, Value::cast), Ok)
}

#[method(Kernel, "respond_to?")]
fn respond_to(vm: &mut Vm, this: Value, name: Name, include_all: Option<bool>) -> Result<bool> {
    let include_all = include_all.unwrap_or(false);
    let is_callable = |method: Method| include_all || method.visibility == Visibility::Public;
    Ok(vm.has_method(this, name, include_all)?
        || vm.may_be_refined(name) && crate::method::search(vm, vm.dispatch_class(this), name).is_some_and(is_callable))
}

#[method(Kernel, "extend")]
fn extend(vm: &mut Vm, this: Value, modules: Rest) -> Result<Value> {
    mixins::mix_each(vm, this, &modules, mixins::Mixing::Extend)
}

#[method(Kernel, "instance_variables")]
fn instance_variables(vm: &mut Vm, this: Value) -> Array {
    let mut names = vm.field_names(this);
    names.retain(|&name| vm.symbols.text(name).starts_with(b"@"));
    list(vm, names)
}

#[method(Kernel, "instance_variable_get")]
fn instance_variable_get(vm: &mut Vm, this: Value, name: Value) -> Result<Option<Value>> {
    if let Some(name) = name.as_symbol()
        && let Some(value) = vm.field(this, name).filter(|_| vm.symbols.text(name).starts_with(b"@"))
    {
        return Ok(Some(value));
    }
    identifier::checked(vm, this, name, Kind::InstanceVariable).map(|name| vm.field(this, name))
}

#[method(Kernel, "instance_variable_defined?")]
fn instance_variable_defined(vm: &mut Vm, this: Value, name: Value) -> Result<bool> {
    Ok(instance_variable_get(vm, this, name)?.is_some())
}

#[method(Kernel, "instance_variable_set")]
fn instance_variable_set(vm: &mut Vm, this: Value, name: Value, value: Value) -> Result<Value> {
    let name = identifier::checked(vm, this, name, Kind::InstanceVariable)?;
    vm.set_field(this, name, value).map(|()| value)
}

#[method(Kernel, "remove_instance_variable")]
fn remove_instance_variable(vm: &mut Vm, this: Value, name: Value) -> Result<Value> {
    let name = identifier::checked(vm, this, name, Kind::InstanceVariable)?;
    vm.check_frozen(this)?;
    vm.remove_field(this, name).ok_or_else(|| {
        let object = vm.default_to_s(this).lossy();
        vm.name_error(format!("instance variable {} not defined for {object}", vm.name_text(name)), this, name)
    })
}

/// Without `inherited`, the search ends with the object's class.
fn methods_where(vm: &mut Vm, this: Value, inherited: Option<bool>, wanted: fn(Visibility) -> bool) -> Array {
    let (class, mut past_class) = (vm.class_of(this), false);
    let modules = vm
        .dispatch_class(this)
        .ancestors()
        .take_while(|&module| inherited != Some(false) || !core::mem::replace(&mut past_class, module == class));
    reflection::method_names(vm, modules, wanted)
}

#[method(Kernel, "methods")]
fn methods(vm: &mut Vm, this: Value, regular: Option<bool>) -> Array {
    if regular == Some(false) {
        return singleton_methods(vm, this, regular);
    }
    methods_where(vm, this, None, |visibility| visibility != Visibility::Private)
}

#[method(Kernel, "public_methods")]
fn public_methods(vm: &mut Vm, this: Value, inherited: Option<bool>) -> Array {
    methods_where(vm, this, inherited, |visibility| visibility == Visibility::Public)
}

#[method(Kernel, "protected_methods")]
fn protected_methods(vm: &mut Vm, this: Value, inherited: Option<bool>) -> Array {
    methods_where(vm, this, inherited, |visibility| visibility == Visibility::Protected)
}

#[method(Kernel, "private_methods")]
fn private_methods(vm: &mut Vm, this: Value, inherited: Option<bool>) -> Array {
    methods_where(vm, this, inherited, |visibility| visibility == Visibility::Private)
}

#[method(Kernel, "singleton_methods")]
fn singleton_methods(vm: &mut Vm, this: Value, inherited: Option<bool>) -> Array {
    let singletons = vm.dispatch_class(this).lineage().take_while(|class| class.attached().is_some());
    let modules = singletons.flat_map(|singleton| singleton.chain().to_vec());
    let modules = modules.filter(|module| inherited != Some(false) || module.attached() == Some(this));
    reflection::method_names(vm, modules, |visibility| visibility != Visibility::Private)
}
