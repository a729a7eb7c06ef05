//! Finding a method by name, and the ways to get a Method or an UnboundMethod.

use super::AnyMethod;
use crate::module::reflection::{describe, undefined_method};
use alloc::format;
use balas_vm::call::Refusal;
use balas_vm::module::method::Foreign;
use balas_vm::*;

/// Looks a method up as the caller would, through its refinements.
pub fn search(vm: &mut Vm, class: Module, name: Name) -> Option<Method> {
    let caller = vm.may_be_refined(name).then(|| vm.caller()).flatten();
    match caller.map(|caller| &caller.code.lexical.get().refinements[..]) {
        None | Some([]) => vm.find_method(class, name),
        Some(refinements) => vm.search(class, 0, name, refinements),
    }
}

/// Whether `receiver` answers `name` with the core library's own method.
#[inline]
pub fn is_core(vm: &mut Vm, receiver: Value, name: Name) -> bool {
    vm.method_of(receiver, name).is_some_and(|method| method.is_core)
}

/// A method that only `respond_to_missing?` vouches for.
fn missing_method(vm: &mut Vm, class: Module, name: Name) -> Method {
    fn call(vm: &mut Vm, foreign: Foreign, this: Value, args: Args, block: Block) -> Result<Value> {
        let name = vm.convert(foreign.data)?;
        let step = vm.invoke_missing(Refusal::Undefined, this, name, args, block)?;
        vm.finish(step)
    }
    let body = Body::Foreign(Foreign { call, function: core::ptr::null(), data: name.into(), arity: -1 });
    vm.new_method(MethodData::new(class, name, body, Visibility::Public))
}

fn check_public(vm: &mut Vm, found: AnyMethod) -> Result<AnyMethod> {
    let visibility = match found.method.visibility {
        Visibility::Public => return Ok(found),
        Visibility::Protected => "protected",
        Visibility::Private => "private",
    };
    let (name, module) = (found.method.name, describe(vm, found.class));
    Err(vm.name_error(
        format!("method '{}' for {module} is {visibility}", vm.name_text(name)),
        found.class.into(),
        name,
    ))
}

fn bound_method(vm: &mut Vm, receiver: Value, name: Name, include_all: bool) -> Result<AnyMethod> {
    let class = vm.dispatch_class(receiver);
    let method = match search(vm, class, name) {
        Some(method) => method,
        None if vm.has_method(receiver, name, include_all)? => missing_method(vm, class, name),
        None => {
            let message = format!("undefined method '{}' for {}", vm.name_text(name), vm.describe_receiver(receiver));
            return Err(vm.name_error(message, receiver, name));
        }
    };
    Ok(AnyMethod { method, class, receiver: Some(receiver) })
}

#[method(Kernel, "method", reads_caller)]
fn any_method(vm: &mut Vm, this: Value, name: Name) -> Result<AnyMethod> {
    bound_method(vm, this, name, true)
}

#[method(Kernel, "public_method", reads_caller)]
fn public_method(vm: &mut Vm, this: Value, name: Name) -> Result<AnyMethod> {
    let found = bound_method(vm, this, name, false)?;
    check_public(vm, found)
}

#[method(Kernel, "singleton_method")]
fn singleton_method(vm: &mut Vm, this: Value, name: Name) -> Result<AnyMethod> {
    let found = vm.existing_singleton(this).and_then(|class| {
        let method = vm.find_method(class, name).filter(|method| class.chain().contains(&method.owner))?;
        Some(AnyMethod { method, class, receiver: Some(this) })
    });
    found.ok_or_else(|| {
        let shown = vm.inspect_safely(this);
        vm.name_error(format!("undefined singleton method '{}' for {shown}", vm.name_text(name)), this, name)
    })
}

#[method(Module, "instance_method", reads_caller)]
fn instance_method(vm: &mut Vm, this: Module, name: Name) -> Result<AnyMethod> {
    let method = search(vm, this, name).or_else(|| vm.find_method(this.refined()?, name));
    Ok(AnyMethod { method: method.ok_or_else(|| undefined_method(vm, this, name))?, class: this, receiver: None })
}

#[method(Module, "public_instance_method", reads_caller)]
fn public_instance_method(vm: &mut Vm, this: Module, name: Name) -> Result<AnyMethod> {
    let found = instance_method(vm, this, name)?;
    check_public(vm, found)
}
