//! `public`, `protected`, `private` and `module_function`.

use super::{mixins::top_level_module, reflection::named_method};
use alloc::format;
use balas_vm::*;

fn change(vm: &mut Vm, module: Module, name: Name, visibility: Visibility) -> Result<()> {
    vm.check_open(module)?;
    if let Some(own) = vm.own_method(module, name).filter(|own| !matches!(own.body, Body::Undefined)) {
        if own.visibility != visibility {
            vm.add_method(MethodData { visibility, ..*own });
        }
    } else if named_method(vm, module, name)?.visibility != visibility {
        let entry = MethodData::new(module, name, Body::Inherited, visibility);
        // `define_method` would keep `initialize` and its like private.
        vm.define_method(entry)?;
        vm.add_method(entry);
    }
    Ok(())
}

/// The names may come as one Array.
fn change_all(vm: &mut Vm, module: Module, names: &[Value], visibility: Visibility) -> Result<()> {
    let listed = if let [only] = names { only.cast::<Array>() } else { None };
    for name in listed.unwrap_or_else(|| Array::from_slice(vm, names)).iter() {
        let name = vm.convert(name)?;
        change(vm, module, name, visibility)?;
    }
    Ok(())
}

/// Sets the visibility of the methods that the caller defines from here on.
fn set_default(vm: &mut Vm, visibility: DefaultVisibility, word: &str) -> Result<Value> {
    match vm.caller().map(|caller| caller.context) {
        // Every call of a method shares its context.
        Some(context) if context.method.is_some_and(|method| method.context == Some(context)) => {
            vm.warn(format!("calling {word} without arguments inside a method may not have the intended effect"))?;
        }
        Some(context) => context.edit(vm).visibility = visibility,
        None => {}
    }
    Ok(Value::NIL)
}

fn declare(vm: &mut Vm, module: Module, names: Rest, visibility: Visibility) -> Result<Value> {
    match (names.is_empty(), visibility) {
        (true, Visibility::Public) => set_default(vm, DefaultVisibility::Public, "public"),
        (true, Visibility::Protected) => set_default(vm, DefaultVisibility::Protected, "protected"),
        (true, Visibility::Private) => set_default(vm, DefaultVisibility::Private, "private"),
        (false, _) => change_all(vm, module, &names, visibility).map(|()| names.args().packed(vm)),
    }
}

#[method(Module, "public", private, reads_caller)]
fn public(vm: &mut Vm, this: Module, names: Rest) -> Result<Value> {
    declare(vm, this, names, Visibility::Public)
}

#[method(Module, "protected", private, reads_caller)]
fn protected(vm: &mut Vm, this: Module, names: Rest) -> Result<Value> {
    declare(vm, this, names, Visibility::Protected)
}

#[method(Module, "private", private, reads_caller)]
fn private(vm: &mut Vm, this: Module, names: Rest) -> Result<Value> {
    declare(vm, this, names, Visibility::Private)
}

#[method(Main, "public", private, reads_caller)]
fn public_at_top(vm: &mut Vm, names: Rest) -> Result<Value> {
    public(vm, top_level_module(vm), names)
}

#[method(Main, "private", private, reads_caller)]
fn private_at_top(vm: &mut Vm, names: Rest) -> Result<Value> {
    private(vm, top_level_module(vm), names)
}

#[method(Module, "public_class_method")]
fn public_class_method(vm: &mut Vm, this: Value, names: Rest) -> Result<Value> {
    let singleton = vm.singleton_class(this)?;
    change_all(vm, singleton, &names, Visibility::Public).map(|()| this)
}

#[method(Module, "private_class_method")]
fn private_class_method(vm: &mut Vm, this: Value, names: Rest) -> Result<Value> {
    let singleton = vm.singleton_class(this)?;
    change_all(vm, singleton, &names, Visibility::Private).map(|()| this)
}

#[method(Module, "module_function", private, reads_caller)]
fn module_function(vm: &mut Vm, this: Module, names: Rest) -> Result<Value> {
    if this.is_class() {
        return Err(vm.error(Builtin::TypeError, "module_function must be called for modules"));
    }
    if names.is_empty() {
        return set_default(vm, DefaultVisibility::ModuleFunction, "module_function");
    }
    let owner = vm.singleton_class(this.into())?;
    for &name in &*names {
        let name = vm.convert(name)?;
        change(vm, this, name, Visibility::Private)?;
        let own = vm.own_method(this, name).filter(|own| !matches!(own.body, Body::Inherited));
        let method = own.map_or_else(|| named_method(vm, this, name), Ok)?;
        let copy = MethodData { owner, origin: owner, visibility: Visibility::Public, ..vm.share_method(method) };
        vm.define_method(copy)?;
    }
    Ok(names.args().packed(vm))
}
