//! Module: a module's name, its order among others, and copying it. The rest is by topic.

mod autoload;
pub mod class_variables;
pub mod constants;
pub mod definition;
pub mod mixins;
mod refinements;
pub mod reflection;
mod visibility;

use crate::identifier::{self, Kind};
use alloc::format;
use balas_vm::module::constants::ConstantState;
use balas_vm::*;
use core::cmp::Ordering;

#[method(Module, "initialize")]
pub fn initialize(vm: &mut Vm, this: Module, block: Block) -> Result<()> {
    let Some(block) = block else { return Ok(()) };
    vm.call_proc_as(block, this.into(), Definee::Module(this), Args::new(&[this.into()]), None).map(drop)
}

/// Gives `to` the mixins, methods, constants and class variables of `from`.
pub fn copy_members(vm: &mut Vm, from: Module, to: Module) -> Result<()> {
    let chain = from.chain().to_vec();
    let own = chain.iter().position(|&module| module == from).unwrap_or_default();
    chain[own + 1..].iter().rev().try_for_each(|&included| vm.include(to, included))?;
    chain[..own].iter().rev().try_for_each(|&prepended| vm.prepend(to, prepended))?;
    for name in from.method_names().into_iter().chain([Name::ALLOCATOR]) {
        let Some(method) = vm.own_method(from, name) else { continue };
        let origin = if method.origin == from { to } else { method.origin };
        vm.add_method(MethodData { owner: to, origin, ..*method });
    }
    for name in from.constant_names() {
        vm.own_constant(from, name)?.inspect(|&constant| vm.put_constant(to, name, constant));
    }
    to.edit(vm).class_variables = from.class_variables.clone();
    Ok(())
}

#[method(Module, "initialize_copy")]
fn initialize_copy(vm: &mut Vm, this: Module, original: Module) -> Result<Module> {
    let refusal = if original == vm.essential(Builtin::BasicObject) {
        Some("can't copy the root class")
    } else if this.is_class() && crate::class::is_initialized(vm, this) {
        Some("already initialized class")
    } else {
        original.attached().map(|_| "can't copy singleton class")
    };
    if let Some(message) = refusal {
        return Err(vm.error(Builtin::TypeError, message));
    }
    if let Some(superclass) = original.superclass().filter(|_| this.is_class()) {
        vm.set_superclass(this, superclass);
        vm.copy_layout(original, this);
    }
    copy_members(vm, original, this)?;
    let (from, to) = (vm.singleton_class(original.into())?, vm.singleton_class(this.into())?);
    copy_members(vm, from, to)?;
    Ok(this)
}

#[method(Module, "name", leaf)]
fn name(this: Module) -> Option<Str> {
    this.name
}

#[method(Module, "to_s" | "inspect")]
fn to_s(vm: &mut Vm, this: Module) -> Result<Str> {
    let text = match (this.attached(), this.name) {
        (Some(attached), _) if attached.is::<Module>() => format!("#<Class:{}>", vm.inspect(attached)?.lossy()),
        (None, Some(name)) if this.refined().is_none() => return Ok(name.copy(vm)),
        _ => vm.module_name(this),
    };
    Ok(if text.is_ascii() { Str::ascii(vm, &text) } else { Str::utf8(vm, &text) })
}

#[method(Module, "set_temporary_name")]
fn set_temporary_name(vm: &mut Vm, this: Module, name: Nilable<Str>) -> Result<Module> {
    if this.name_is_permanent {
        return Err(vm.error(Builtin::RuntimeError, "can't change permanent name"));
    }
    if let Some(name) = name.0 {
        let is_constant = |part: &[u8]| identifier::kind_of_text(part, name.encoding()) == Some(Kind::Constant);
        if name.is_empty() {
            return Err(vm.error(Builtin::ArgumentError, "empty class/module name"));
        }
        if constants::segments(name.bytes().strip_prefix(b"::").unwrap_or(name.bytes())).all(is_constant) {
            return Err(
                vm.error(Builtin::ArgumentError, "the temporary name must not be a constant path to avoid confusion")
            );
        }
    }
    rename(vm, this, name.0, &mut Set::default())?;
    Ok(this)
}

/// Changes the temporary name of a module and of those inside it.
fn rename(vm: &mut Vm, module: Module, name: Option<Str>, seen: &mut Set<Module>) -> Result<()> {
    vm.check_stack()?;
    if module.name_is_permanent || !seen.insert(module) {
        return Ok(());
    }
    module.edit(vm).name = name.map(|name| vm.frozen_string(name.bytes(), name.encoding()));
    for constant in module.constant_names() {
        if let Some(ConstantState::Set(value)) = vm.own_constant(module, constant)?.map(|own| own.state)
            && let Some(inner) = value.cast()
        {
            let path = name.map(|name| Str::utf8(vm, &format!("{}::{}", name.lossy(), vm.name_text(constant))));
            rename(vm, inner, path, seen)?;
        }
    }
    Ok(())
}

#[method(Module, "singleton_class?", leaf)]
fn is_singleton_class(this: Module) -> bool {
    this.attached().is_some()
}

#[method(Module, "<=>", leaf)]
fn compare(this: Module, other: Value) -> Option<Ordering> {
    match other.cast::<Module>()? {
        other if other == this => Some(Ordering::Equal),
        other if this.inherits(other) => Some(Ordering::Less),
        other => other.inherits(this).then_some(Ordering::Greater),
    }
}

fn relation(vm: &mut Vm, this: Module, other: Value, holds: fn(Ordering) -> bool) -> Result<Option<bool>> {
    if !other.is::<Module>() {
        return Err(vm.error(Builtin::TypeError, "compared with non class/module"));
    }
    Ok(compare(this, other).map(holds))
}

#[method(Module, "<", leaf)]
fn is_below(vm: &mut Vm, this: Module, other: Value) -> Result<Option<bool>> {
    relation(vm, this, other, Ordering::is_lt)
}

#[method(Module, "<=", leaf)]
fn is_at_or_below(vm: &mut Vm, this: Module, other: Value) -> Result<Option<bool>> {
    relation(vm, this, other, Ordering::is_le)
}

#[method(Module, ">", leaf)]
fn is_above(vm: &mut Vm, this: Module, other: Value) -> Result<Option<bool>> {
    relation(vm, this, other, Ordering::is_gt)
}

#[method(Module, ">=", leaf)]
fn is_at_or_above(vm: &mut Vm, this: Module, other: Value) -> Result<Option<bool>> {
    relation(vm, this, other, Ordering::is_ge)
}
