//! Binding: a frame's variables, kept for `eval`.

use crate::identifier::{self, Kind, list};
use crate::kernel::{copy, eval};
use alloc::{format, rc::Rc, vec, vec::Vec};
use balas_bytecode::{Reg, Unit, UnitFlags, UnitKind};
use balas_vm::*;

pub type Binding = Gc<BindingData>;

#[derive(Clone, Copy)]
pub struct BindingData {
    /// Each `eval` or `local_variable_set` that adds variables puts another environment inside it.
    pub env: Env,
    pub lexical: Lexical,
    file: Name,
    line: i32,
}

impl Record for BindingData {
    const NAME: &'static str = "binding";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.env);
        marker.mark(self.lexical);
        marker.mark(self.file);
    }
}

pub fn new(vm: &mut Vm, env: Env, file: Name, line: i32) -> Binding {
    env.bind(vm);
    let class = vm.class(Builtin::Binding);
    Gc::new(vm, class, BindingData { env, lexical: env.code().lexical, file, line })
}

/// Puts a binding, with the variables that were added to it, inside `env` instead.
pub fn move_into(vm: &mut Vm, binding: Binding, env: Env) {
    let (old, data) = (binding.env, binding.edit(vm));
    (data.env, data.lexical) = (env, env.code().lexical);
    env.bind(vm);
    for name in visible_names(vm, old).iter().filter_map(Value::as_symbol) {
        assign(vm, binding, name, old.find(name).map(|(owner, local)| owner.get(local)).into());
    }
}

#[method(Kernel, "binding", module_function, reads_caller)]
pub fn of_caller(vm: &mut Vm) -> Result<Binding> {
    let caller = vm.caller();
    let caller =
        caller.ok_or_else(|| vm.error(Builtin::RuntimeError, "Cannot create Binding object for non-Ruby caller"))?;
    let env = caller.env(vm);
    Ok(new(vm, env, caller.code.unit.file, caller.line()))
}

fn is_numbered_parameter(vm: &Vm, name: Name) -> bool {
    matches!(vm.symbols.text(name), [b'_', b'1'..=b'9'])
}

fn visible_names(vm: &mut Vm, env: Env) -> Array {
    let mut seen = Set::default();
    let names = env.chain().flat_map(|env| &env.code().get().unit.locals).copied();
    let named = |&name: &Name| identifier::kind(vm, name) == Some(Kind::Local) && !is_numbered_parameter(vm, name);
    let names: Vec<Name> = names.filter(named).filter(|&name| seen.insert(name)).collect();
    list(vm, names)
}

#[method(Kernel, "local_variables", module_function, reads_caller)]
fn caller_variables(vm: &mut Vm) -> Result<Array> {
    of_caller(vm).map(|binding| local_variables(vm, binding))
}

#[method(Binding, "local_variables")]
fn local_variables(vm: &mut Vm, this: Binding) -> Array {
    visible_names(vm, this.env)
}

fn local_name(vm: &mut Vm, binding: Binding, name: Value) -> Result<Name> {
    let name = identifier::checked(vm, binding, name, Kind::Local)?;
    if is_numbered_parameter(vm, name) {
        let message = format!("numbered parameter '{}' is not a local variable", vm.name_text(name));
        return Err(vm.name_error(message, binding.into(), name));
    }
    Ok(name)
}

fn undefined(vm: &mut Vm, binding: Binding, kind: &str, name: Name) -> Unwind {
    let shown = vm.inspect_safely(binding.into());
    vm.name_error(format!("{kind} '{}' is not defined for {shown}", vm.name_text(name)), binding.into(), name)
}

#[method(Binding, "local_variable_defined?")]
fn local_variable_defined(vm: &mut Vm, this: Binding, name: Value) -> Result<bool> {
    local_name(vm, this, name).map(|name| this.env.find(name).is_some())
}

#[method(Binding, "local_variable_get")]
fn local_variable_get(vm: &mut Vm, this: Binding, name: Value) -> Result<Value> {
    let name = local_name(vm, this, name)?;
    this.env.find(name).map(|(env, local)| env.get(local)).ok_or_else(|| undefined(vm, this, "local variable", name))
}

#[method(Binding, "local_variable_set")]
fn local_variable_set(vm: &mut Vm, this: Binding, name: Value, value: Value) -> Result<Value> {
    let name = local_name(vm, this, name)?;
    vm.check_frozen(this)?;
    assign(vm, this, name, value);
    Ok(value)
}

fn assign(vm: &mut Vm, this: Binding, name: Name, value: Value) {
    let (env, local) = this.env.find(name).unwrap_or_else(|| {
        let outer = this.env;
        let unit = Unit { locals: vec![name], registers: 2, ..Unit::empty(UnitKind::Eval) };
        let code = Code::create(vm, Rc::new(unit), this.lexical, Some(outer.code()));
        this.edit(vm).env = Env::new(vm, code, outer.this(), outer.context(), Some(outer), None);
        (this.env, Reg(1))
    });
    env.set(vm, local, value);
}

/// `it` or the numbered parameters of the binding's own block, with their values.
fn implicit_parameters(vm: &mut Vm, binding: Binding) -> Vec<(Name, Value)> {
    let Some(env) = binding.env.chain().find(|env| env.code().unit.kind != UnitKind::Eval) else { return Vec::new() };
    let unit = &env.code().get().unit;
    if unit.flags.contains(UnitFlags::IT_PARAMETER) {
        return vec![(vm.intern("it"), env.get(Reg(1)))];
    }
    let locals = unit.locals.iter().zip(1..).filter(|&(&name, _)| is_numbered_parameter(vm, name));
    locals.map(|(&name, local)| (name, env.get(Reg(local)))).collect()
}

fn implicit_parameter(vm: &mut Vm, binding: Binding, name: Name) -> Result<Option<Value>> {
    if !is_numbered_parameter(vm, name) && vm.symbols.text(name) != b"it" {
        return Err(vm.name_error(
            format!("'{}' is not an implicit parameter", vm.name_text(name)),
            binding.into(),
            name,
        ));
    }
    Ok(implicit_parameters(vm, binding).into_iter().find_map(|(own, value)| (own == name).then_some(value)))
}

#[method(Binding, "implicit_parameters")]
fn implicit_parameter_names(vm: &mut Vm, this: Binding) -> Array {
    let parameters = implicit_parameters(vm, this);
    list(vm, parameters.into_iter().map(|(name, _)| name))
}

#[method(Binding, "implicit_parameter_defined?")]
fn implicit_parameter_defined(vm: &mut Vm, this: Binding, name: Name) -> Result<bool> {
    Ok(implicit_parameter(vm, this, name)?.is_some())
}

#[method(Binding, "implicit_parameter_get")]
fn implicit_parameter_get(vm: &mut Vm, this: Binding, name: Name) -> Result<Value> {
    implicit_parameter(vm, this, name)?.ok_or_else(|| undefined(vm, this, "implicit parameter", name))
}

#[method(Binding, "eval")]
fn eval_source(
    vm: &mut Vm,
    this: Binding,
    text: Str,
    file: Option<Nilable<Str>>,
    line: Option<Nilable<i32>>,
) -> Result<Value> {
    eval::eval_in(vm, this, this.env.this(), &eval::Source::new(text, file, line))
}

#[method(Binding, "receiver")]
fn receiver(this: Binding) -> Value {
    this.env.this()
}

#[method(Binding, "source_location")]
fn source_location(vm: &mut Vm, this: Binding) -> (Str, i32) {
    (vm.name_string(this.file), this.line)
}

#[method(Binding, "dup")]
fn dup(vm: &mut Vm, this: Binding) -> Result<Value> {
    let twin = Gc::new(vm, vm.class_of(this.into()), *this);
    copy::finish_dup(vm, this.into(), twin.into())
}

#[method(Binding, "clone")]
fn clone(vm: &mut Vm, this: Binding) -> Result<Value> {
    let twin = Gc::new(vm, vm.class_of(this.into()), *this);
    copy::finish_clone(vm, this.into(), twin.into(), None)
}
