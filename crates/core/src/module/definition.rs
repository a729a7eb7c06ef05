//! Defining, aliasing and removing methods by name.

use super::reflection::{named_method, undefined_method};
use crate::identifier::{self, Kind};
use crate::method::{Target, Unbound, check_bindable};
use alloc::format;
use balas_vm::*;

/// Defines a method with the caller's default visibility, if the caller is in the body of its owner.
fn define_as_caller(vm: &mut Vm, data: MethodData) -> Result<()> {
    let in_body = |context: &Context| {
        context.definee == Definee::Module(data.owner) && context.visibility != DefaultVisibility::Public
    };
    match vm.caller().filter(|caller| in_body(&caller.context)).map(|caller| caller.env(vm)) {
        Some(env) if env.this() == data.owner.into() => vm.define_in(env.context(), data),
        _ => vm.define_method(data).map(drop),
    }
}

fn method_from(vm: &mut Vm, owner: Module, name: Name, body: Option<Value>, block: Block) -> Result<MethodData> {
    let body = body.map_or_else(|| crate::proc::required(vm, block).map(Value::from), Ok)?;
    if let Some(proc) = body.cast() {
        return Ok(MethodData::new(owner, name, Body::Proc(proc), Visibility::Public));
    }
    let method = body
        .cast::<Gc<BoundMethod>>()
        .map(|bound| bound.method)
        .or(body.cast::<Unbound>().map(|unbound| unbound.method));
    let method = method.ok_or_else(|| {
        let message = format!("wrong argument type {} (expected Proc/Method/UnboundMethod)", vm.class_name_of(body));
        vm.error(Builtin::TypeError, message)
    })?;
    check_bindable(vm, method, owner, Target::Subclass)?;
    Ok(MethodData {
        name,
        owner,
        origin: owner,
        occurrence: 0,
        visibility: Visibility::Public,
        ..vm.share_method(method)
    })
}

#[method(Module, "define_method", reads_caller)]
fn define_method(vm: &mut Vm, this: Module, name: Name, body: Option<Value>, block: Block) -> Result<Name> {
    let data = method_from(vm, this, name, body, block)?;
    define_as_caller(vm, data).map(|()| name)
}

#[method(Main, "define_method", private)]
fn define_method_at_top(vm: &mut Vm, name: Name, body: Option<Value>, block: Block) -> Result<Name> {
    let data = method_from(vm, super::mixins::top_level_module(vm), name, body, block)?;
    vm.define_method(data).map(|_| name)
}

#[method(Kernel, "define_singleton_method")]
fn define_singleton_method(vm: &mut Vm, this: Value, name: Name, body: Option<Value>, block: Block) -> Result<Name> {
    let singleton = vm.singleton_class(this)?;
    let data = method_from(vm, singleton, name, body, block)?;
    vm.define_method(data).map(|_| name)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Accessors {
    Reader,
    Writer,
    Both,
}

fn attributes(vm: &mut Vm, owner: Module, names: &[Value], accessors: Accessors) -> Result<Array> {
    let (readable, writable) = (accessors != Accessors::Writer, accessors != Accessors::Reader);
    let defined = Array::new(vm);
    let location = vm.caller().map(|caller| (caller.code.unit.file, caller.line()));
    for &name in names {
        let name = vm.convert(name)?;
        if !matches!(identifier::kind(vm, name), Some(Kind::Local | Kind::Constant)) {
            return Err(vm.name_error(format!("invalid attribute name '{}'", vm.name_text(name)), owner.into(), name));
        }
        let (text, encoding) = (vm.symbols.text(name), vm.symbols.encoding(name));
        let field = vm.symbols.add(&[b"@", text].concat(), encoding);
        let writer = writable.then(|| (vm.symbols.add(&[text, b"="].concat(), encoding), Body::Writer(field)));
        for (name, body) in readable.then_some((name, Body::Reader(field))).into_iter().chain(writer) {
            define_as_caller(vm, MethodData { location, ..MethodData::new(owner, name, body, Visibility::Public) })?;
            defined.push(vm, name);
        }
    }
    Ok(defined)
}

#[method(Module, "attr_reader", reads_caller)]
fn attr_reader(vm: &mut Vm, this: Module, names: Rest) -> Result<Array> {
    attributes(vm, this, &names, Accessors::Reader)
}

#[method(Module, "attr_writer", reads_caller)]
fn attr_writer(vm: &mut Vm, this: Module, names: Rest) -> Result<Array> {
    attributes(vm, this, &names, Accessors::Writer)
}

#[method(Module, "attr_accessor", reads_caller)]
fn attr_accessor(vm: &mut Vm, this: Module, names: Rest) -> Result<Array> {
    attributes(vm, this, &names, Accessors::Both)
}

#[method(Module, "attr", reads_caller)]
fn attr(vm: &mut Vm, this: Module, names: Rest) -> Result<Array> {
    let [name, writable @ (Value::TRUE | Value::FALSE)] = *names else { return attr_reader(vm, this, names) };
    vm.warn_deprecated("optional boolean argument is obsoleted")?;
    attributes(vm, this, &[name], if writable.is_truthy() { Accessors::Both } else { Accessors::Reader })
}

#[method(Module, "alias_method")]
pub fn alias_method(vm: &mut Vm, this: Module, new: Name, old: Name) -> Result<Name> {
    vm.check_open(this)?;
    let method = named_method(vm, this, old)?;
    let alias = MethodData { name: new, owner: this, ..vm.share_method(method) };
    vm.define_method(alias).map(|_| new)
}

/// Calls `method_removed` or the like, or for a singleton class its `singleton_` form.
fn notify(vm: &mut Vm, module: Module, hook: &str, name: Name) -> Result<()> {
    match module.attached() {
        Some(object) => vm.call(object, &*format!("singleton_{hook}"), &[name.into()]),
        None => vm.call(module.into(), hook, &[name.into()]),
    }
    .map(drop)
}

fn warn_if_vital(vm: &mut Vm, verb: &str, name: Name) -> Result<()> {
    match &*vm.name_text(name) {
        name @ ("object_id" | "__id__" | "__send__" | "initialize") => {
            vm.warn(format!("{verb} '{name}' may cause serious problems"))
        }
        _ => Ok(()),
    }
}

pub fn undefine(vm: &mut Vm, module: Module, name: Name) -> Result<()> {
    vm.check_open(module)?;
    warn_if_vital(vm, "undefining", name)?;
    if vm.find_method(module, name).or_else(|| vm.find_method(module.refined()?, name)).is_none() {
        return Err(undefined_method(vm, module.attached().and_then(Value::cast).unwrap_or(module), name));
    }
    vm.add_method(MethodData::new(module, name, Body::Undefined, Visibility::Public));
    notify(vm, module, "method_undefined", name)
}

#[method(Module, "undef_method")]
fn undef_method(vm: &mut Vm, this: Module, names: Rest) -> Result<Module> {
    for &name in &*names {
        let name = vm.convert(name)?;
        undefine(vm, this, name)?;
    }
    Ok(this)
}

#[method(Module, "remove_method")]
fn remove_method(vm: &mut Vm, this: Module, names: Rest) -> Result<Module> {
    for &name in &*names {
        let name = vm.convert(name)?;
        vm.check_open(this)?;
        warn_if_vital(vm, "removing", name)?;
        if vm.own_method(this, name).is_none_or(|method| matches!(method.body, Body::Undefined)) {
            let message = format!("method '{}' not defined in {}", vm.name_text(name), vm.module_name(this));
            return Err(vm.name_error(message, this.into(), name));
        }
        vm.remove_method(this, name);
        notify(vm, this, "method_removed", name)?;
    }
    Ok(this)
}

#[method(Module, "ruby2_keywords", private)]
fn ruby2_keywords(vm: &mut Vm, this: Module, names: Rest) -> Result<()> {
    vm.check_frozen(this)?;
    for &name in &*names {
        let name = vm.convert(name)?;
        named_method(vm, this, name)?;
        let reason = match vm.own_method(this, name).map(|method| method.code().filter(|code| !code.unit.is_core())) {
            None => "can only set in method defining module",
            Some(None) => "method not defined in Ruby",
            Some(Some(code)) if crate::proc::flag_keywords(vm, code) => continue,
            Some(Some(_)) => "method accepts keywords or post arguments or method does not accept argument splat",
        };
        vm.warn(format!("Skipping set of ruby2_keywords flag for {} ({reason})", vm.name_text(name)))?;
    }
    Ok(())
}

#[method(Main, "ruby2_keywords", private)]
fn ruby2_keywords_at_top(vm: &mut Vm, names: Rest) -> Result<()> {
    ruby2_keywords(vm, super::mixins::top_level_module(vm), names)
}
