//! Reaching constants by name.

use crate::identifier::{self, Kind, list};
use alloc::{format, vec::Vec};
use balas_vm::module::constants::{Constant, ConstantScope, ConstantState, Found};
use balas_vm::*;

/// The parts of `A::B::C`.
pub fn segments(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(path);
    core::iter::from_fn(move || {
        let text = rest?;
        let separator = text.windows(2).position(|pair| pair == b"::");
        rest = separator.map(|at| &text[at + 2..]);
        Some(&text[..separator.unwrap_or(text.len())])
    })
}

/// Follows a Symbol, or a String such as `A::B`, up to its last name. `step` reads each one before.
fn follow(
    vm: &mut Vm,
    mut module: Module,
    path: Value,
    inherit: Option<bool>,
    step: fn(&mut Vm, ConstantScope, Name) -> Result<Option<Value>>,
) -> Result<Option<(ConstantScope, Name)>> {
    let first_scope = if inherit == Some(false) { ConstantScope::Own } else { ConstantScope::Inherited };
    if path.as_symbol().is_some() {
        return Ok(Some((first_scope(module), identifier::checked(vm, module, path, Kind::Constant)?)));
    }
    let whole: Name = vm.convert(path)?;
    let (text, encoding) = (vm.symbols.text(whole), vm.symbols.encoding(whole));
    let parts: smallvec::SmallVec<_, 4> = match text.strip_prefix(b"::") {
        Some(absolute) => {
            module = vm.essential(Builtin::Object);
            segments(absolute).collect()
        }
        None => segments(text).collect(),
    };
    for (index, part) in parts.iter().enumerate() {
        let name = vm.symbols.add(part, encoding);
        let is_malformed = part.is_empty() || matches!(parts[index + 1..], [[]]);
        identifier::checked(vm, module, if is_malformed { whole } else { name }.into(), Kind::Constant)?;
        let scope =
            if index == 0 || inherit == Some(false) { first_scope(module) } else { ConstantScope::Qualified(module) };
        if index + 1 == parts.len() {
            return Ok(Some((scope, name)));
        }
        let Some(value) = step(vm, scope, name)? else { break };
        module = value.cast().ok_or_else(|| {
            let message = format!("{} does not refer to class/module", vm.inspect_safely(value));
            vm.error(Builtin::TypeError, message)
        })?;
    }
    Ok(None)
}

fn read(vm: &mut Vm, scope: ConstantScope, name: Name) -> Result<Option<Value>> {
    Ok(Some(vm.read_constant_as(scope, name, true)?.0))
}

fn read_if_defined(vm: &mut Vm, scope: ConstantScope, name: Name) -> Result<Option<Value>> {
    Ok(vm.find_constant(scope, name, true)?.and_then(Found::value))
}

#[method(Module, "const_get")]
fn const_get(vm: &mut Vm, this: Module, path: Value, inherit: Option<bool>) -> Result<Option<Value>> {
    if let Some(value) = path.as_symbol().and_then(|name| this.plain_constant(name)).filter(|_| !vm.is_guarded()) {
        return Ok(Some(value));
    }
    follow(vm, this, path, inherit, read)?.map_or(Ok(None), |(scope, name)| read(vm, scope, name))
}

#[method(Module, "const_defined?")]
fn const_defined(vm: &mut Vm, this: Module, path: Value, inherit: Option<bool>) -> Result<bool> {
    if path.as_symbol().and_then(|name| this.plain_constant(name)).is_some() {
        return Ok(true);
    }
    let Some((scope, name)) = follow(vm, this, path, inherit, read_if_defined)? else { return Ok(false) };
    Ok(vm.find_constant(scope, name, false)?.is_some())
}

#[method(Module, "const_source_location")]
fn const_source_location(vm: &mut Vm, this: Module, path: Value, inherit: Option<bool>) -> Result<Value> {
    let Some((scope, name)) = follow(vm, this, path, inherit, read_if_defined)? else { return Ok(Value::NIL) };
    let found = vm.find_constant(scope, name, false)?.map(|found| found.constant);
    // An autoload that is under way is not found, but still has its place.
    let own = if let ConstantScope::Own(module) | ConstantScope::Inherited(module) = scope {
        vm.own_constant(module, name)?
    } else {
        None
    };
    match found.or(own).map(|constant| constant.location) {
        Some(Some((file, line))) => (vm.name_string(file), line).into_value(vm),
        Some(None) => Ok(Array::new(vm).into()),
        None => Ok(Value::NIL),
    }
}

#[method(Module, "const_set")]
fn const_set(vm: &mut Vm, this: Module, name: Value, value: Value) -> Result<Value> {
    let name = identifier::checked(vm, this, name, Kind::Constant)?;
    vm.assign_constant(this, name, value).map(|()| value)
}

#[method(Module, "const_missing")]
fn const_missing(vm: &mut Vm, this: Module, name: Name) -> Unwind {
    let scope = if this == vm.essential(Builtin::Object) { Default::default() } else { vm.display_name(this) + "::" };
    vm.name_error(format!("uninitialized constant {scope}{}", vm.name_text(name)), this.into(), name)
}

fn not_defined(vm: &mut Vm, module: Module, name: Name) -> Unwind {
    let message = format!("constant {}::{} not defined", vm.module_name(module), vm.name_text(name));
    vm.name_error(message, module.into(), name)
}

#[method(Module, "remove_const", private)]
fn remove_const(vm: &mut Vm, this: Module, name: Name) -> Result<Value> {
    if identifier::kind(vm, name) != Some(Kind::Constant) {
        let message = format!("'{}' is not allowed as a constant name", vm.name_text(name));
        return Err(vm.name_error(message, this.into(), name));
    }
    vm.check_frozen(this)?;
    let constant = vm.remove_constant(this, name)?.ok_or_else(|| not_defined(vm, this, name))?;
    if constant.deprecated {
        vm.warn_deprecated(format!("constant {} is deprecated", vm.constant_path(this, name)))?;
    }
    Ok(if let ConstantState::Set(value) = constant.state { value } else { Value::NIL })
}

fn public_names(modules: impl Iterator<Item = Module>) -> Vec<Name> {
    let mut seen = Set::default();
    let all = modules.flat_map(|module| module.constant_names().into_iter().map(move |name| (module, name)));
    all.filter(|&(module, name)| seen.insert(name) && !module.is_constant_private(name)).map(|(_, name)| name).collect()
}

#[method(Module, "constants")]
fn constants(vm: &mut Vm, this: Module, inherit: Option<bool>) -> Array {
    let object = vm.essential(Builtin::Object);
    let inherited =
        this.ancestors().take_while(|&module| inherit != Some(false) && (module != object || this == object));
    list(vm, public_names([this].into_iter().chain(inherited)))
}

/// `Module.constants` lists those that the caller can see.
#[method(Module, "constants", singleton, reads_caller)]
fn visible_constants(vm: &mut Vm, this: Module, inherit: Option<bool>) -> Array {
    if inherit.is_some() || this != vm.essential(Builtin::Module) {
        return constants(vm, this, inherit);
    }
    let lexical = vm.caller().map_or(vm.top_level(), |caller| caller.code.lexical);
    list(vm, public_names(lexical.nesting().chain(lexical.module.ancestors()).chain([vm.essential(Builtin::Object)])))
}

#[method(Module, "nesting", singleton, reads_caller)]
fn nesting(vm: &mut Vm) -> Array {
    list(vm, vm.caller().map(|caller| caller.code.lexical).into_iter().flat_map(Lexical::nesting))
}

fn mark(vm: &mut Vm, module: Module, names: &[Value], change: fn(&mut Constant)) -> Result<()> {
    vm.check_open(module)?;
    for &name in names {
        let name = vm.convert(name)?;
        let mut constant = vm.own_constant(module, name)?.ok_or_else(|| not_defined(vm, module, name))?;
        change(&mut constant);
        vm.put_constant(module, name, constant);
    }
    Ok(())
}

#[method(Module, "private_constant")]
fn private_constant(vm: &mut Vm, this: Module, names: Rest) -> Result<Module> {
    mark(vm, this, &names, |constant| constant.private = true).map(|()| this)
}

#[method(Module, "public_constant")]
fn public_constant(vm: &mut Vm, this: Module, names: Rest) -> Result<Module> {
    mark(vm, this, &names, |constant| constant.private = false).map(|()| this)
}

#[method(Module, "deprecate_constant")]
fn deprecate_constant(vm: &mut Vm, this: Module, names: Rest) -> Result<Module> {
    mark(vm, this, &names, |constant| constant.deprecated = true).map(|()| this)
}
