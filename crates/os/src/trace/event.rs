//! What a TracePoint's block may ask about the event that it is handling.

use balas_core::{Parameters, binding, ruby_vm};
use balas_vm::trace::{Event, Events};
use balas_vm::*;

/// The event being handled, which must be one of `kinds`.
fn current(vm: &mut Vm, kinds: Events) -> Result<Event> {
    match vm.event() {
        Some(event) if kinds.contains(event.kind) => Ok(event),
        Some(_) => Err(vm.error(Builtin::RuntimeError, "not supported by this event")),
        None => Err(vm.error(Builtin::RuntimeError, "access from outside")),
    }
}

fn current_method(vm: &mut Vm) -> Result<Option<Method>> {
    let Event { callee, frame, .. } = current(vm, Events::all())?;
    Ok(callee.map(|(_, method)| method).or(frame.and_then(|frame| frame.context.method)))
}

#[method(TracePoint, "event")]
fn event(vm: &mut Vm) -> Result<Option<Name>> {
    Ok(current(vm, Events::all())?.kind.iter_names().next().map(|(name, _)| vm.intern(&name.to_lowercase())))
}

#[method(TracePoint, "lineno")]
fn lineno(vm: &mut Vm) -> Result<i32> {
    Ok(current(vm, Events::all())?.line)
}

#[method(TracePoint, "path")]
fn path(vm: &mut Vm) -> Result<Option<Str>> {
    Ok(current(vm, Events::all())?.frame.map(|frame| vm.name_string(frame.code.unit.file)))
}

#[method(TracePoint, "method_id")]
fn method_id(vm: &mut Vm) -> Result<Option<Name>> {
    Ok(current_method(vm)?.map(|method| method.original_name))
}

#[method(TracePoint, "callee_id")]
fn callee_id(vm: &mut Vm) -> Result<Option<Name>> {
    Ok(current_method(vm)?.map(|method| method.name))
}

#[method(TracePoint, "defined_class")]
fn defined_class(vm: &mut Vm) -> Result<Option<Module>> {
    Ok(current_method(vm)?.map(|method| method.origin))
}

#[method(TracePoint, "self")]
fn receiver(vm: &mut Vm) -> Result<Value> {
    let Event { callee, frame, .. } = current(vm, Events::all())?;
    Ok(callee.map(|(this, _)| this).or_else(|| frame.map(|frame| frame.env(vm).this())).unwrap_or(vm.thread()))
}

#[method(TracePoint, "binding")]
fn binding(vm: &mut Vm) -> Result<Option<binding::Binding>> {
    let Event { callee, frame, line, .. } = current(vm, Events::all())?;
    Ok(frame.filter(|_| callee.is_none()).map(|frame| {
        let env = frame.env(vm);
        binding::new(vm, env, frame.code.unit.file, line)
    }))
}

#[method(TracePoint, "parameters")]
fn parameters(vm: &mut Vm) -> Result<Array> {
    let parameters = match current(vm, Events::CALLS | Events::RETURNS)? {
        Event { callee: None, frame: Some(frame), .. } => {
            Parameters::of_code(frame.code, !frame.code.unit.is_nested() || frame.env(vm).is_lambda())
        }
        Event { callee, .. } => Parameters::of_arity(callee.map_or(0, |(_, method)| method.arity())),
    };
    Ok(parameters.to_array(vm))
}

#[method(TracePoint, "return_value")]
fn return_value(vm: &mut Vm) -> Result<Value> {
    Ok(current(vm, Events::RETURNS)?.value)
}

#[method(TracePoint, "raised_exception")]
fn raised_exception(vm: &mut Vm) -> Result<Value> {
    Ok(current(vm, Events::RAISE | Events::RESCUE)?.value)
}

#[method(TracePoint, "eval_script")]
fn eval_script(vm: &mut Vm) -> Result<Value> {
    let compiled = current(vm, Events::SCRIPT_COMPILED)?.value;
    Ok(vm.convert::<Array>(compiled)?.at(0))
}

#[method(TracePoint, "instruction_sequence")]
fn instruction_sequence(vm: &mut Vm) -> Result<Value> {
    let compiled = current(vm, Events::SCRIPT_COMPILED)?.value;
    let code = vm.convert::<Array>(compiled)?.at(1);
    Ok(code.cast::<Code>().map(|code| ruby_vm::sequence(vm, code.unit.clone())).into())
}
