//! What a Method or an UnboundMethod says about its definition.

use super::AnyMethod;
use crate::parameters::Parameters;
use crate::proc;
use alloc::{format, string::String};
use balas_vm::*;

#[method(Method, "name")]
#[method(UnboundMethod, "name")]
fn name(this: AnyMethod) -> Name {
    this.method.name
}

#[method(Method, "original_name")]
#[method(UnboundMethod, "original_name")]
fn original_name(this: AnyMethod) -> Name {
    this.method.original_name
}

#[method(Method, "owner")]
#[method(UnboundMethod, "owner")]
fn owner(this: AnyMethod) -> Module {
    this.method.owner
}

pub fn arity_of(method: Method) -> i32 {
    match method.body {
        Body::Proc(proc) if proc.code().is_none() => proc::arity(proc),
        _ => method.arity(),
    }
}

#[method(Method, "arity")]
#[method(UnboundMethod, "arity")]
fn arity(this: AnyMethod) -> i32 {
    arity_of(this.method)
}

pub fn parameters_of(method: Method) -> Parameters {
    match method.body {
        Body::Proc(proc) => proc::parameters_of(proc, true),
        Body::Ruby(code) if !code.unit.is_core() => Parameters::of_code(code, true),
        _ => Parameters::of_arity(method.arity()),
    }
}

#[method(Method, "parameters")]
#[method(UnboundMethod, "parameters")]
fn parameters(vm: &mut Vm, this: AnyMethod) -> Array {
    parameters_of(this.method).to_array(vm)
}

pub fn location_of(method: Method) -> Option<(Name, i32)> {
    match method.body {
        Body::Proc(proc) => proc::location_of(proc),
        Body::Ruby(code) if !code.unit.is_core() => Some((code.unit.file, code.unit.first_line)),
        _ => method.location,
    }
}

#[method(Method, "source_location")]
#[method(UnboundMethod, "source_location")]
fn source_location(vm: &mut Vm, this: AnyMethod) -> Option<(Str, i32)> {
    location_of(this.method).map(|(file, line)| (vm.name_string(file), line))
}

#[method(Method, "super_method")]
#[method(UnboundMethod, "super_method")]
fn super_method(vm: &mut Vm, this: AnyMethod) -> Option<AnyMethod> {
    Some(AnyMethod { method: vm.super_method(this.class, this.method, &[])?, ..this })
}

/// What goes before the name in `inspect`: `Class(Owner)#` or `object.`.
fn qualifier(vm: &mut Vm, this: AnyMethod) -> Result<String> {
    let mut show = |value: Value| Ok(vm.inspect(value)?.lossy().into_owned());
    let owner = this.method.owner;
    Ok(match (this.receiver, owner.attached()) {
        (None, _) => format!("{}#", show(owner.into())?),
        (Some(receiver), Some(attached)) if receiver == attached => format!("{}.", show(receiver)?),
        (Some(receiver), Some(attached)) => format!("{}({}).", show(receiver)?, show(attached)?),
        (Some(receiver), None) => {
            let shown = this.class.lineage().find(|class| receiver.is::<Module>() || class.attached().is_none());
            match shown.filter(|&class| class != owner) {
                Some(class) => format!("{}({})#", show(class.into())?, show(owner.into())?),
                None => format!("{}#", show(owner.into())?),
            }
        }
    })
}

#[method(Method, "inspect" | "to_s")]
#[method(UnboundMethod, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: AnyMethod) -> Result<String> {
    let (method, kind) = (this.method, if this.receiver.is_some() { "Method" } else { "UnboundMethod" });
    let mut text = format!("#<{kind}: {}{}", qualifier(vm, this)?, vm.name_text(method.name));
    if method.original_name != method.name {
        text += &format!("({})", vm.name_text(method.original_name));
    }
    text += &format!("({})", parameters_of(method).signature(vm));
    if let Some((file, line)) = location_of(method) {
        text += &format!(" {}:{line}", vm.name_text(file));
    }
    Ok(text + ">")
}
