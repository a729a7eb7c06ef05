//! Listing and tracing global variables.

use crate::identifier::list;
use alloc::{format, vec::Vec};
use balas_vm::*;

#[method(Kernel, "global_variables", module_function)]
fn global_variables(vm: &mut Vm) -> Array {
    for name in vm.class(Builtin::Globals).method_names() {
        if !matches!(vm.symbols.text(name), [b'$', _, .., b'=']) {
            vm.global(name);
        }
    }
    let mut names: Vec<Name> = vm.global_names().collect();
    names.extend((1..=9).map(|group| vm.intern(&format!("${group}"))));
    list(vm, names)
}

#[method(Kernel, "trace_var", module_function)]
fn trace_var(vm: &mut Vm, name: Name, command: Option<Value>, block: Block) -> Result<Option<Array>> {
    let tracer = match command {
        Some(Value::NIL) => return untrace_var(vm, name, None),
        Some(command) => command,
        None => crate::proc::required(vm, block)?.into(),
    };
    let global = vm.global(name);
    let tracers = global.tracers.unwrap_or_else(|| Array::new(vm));
    tracers.unshift(vm, &[tracer]);
    global.set_tracers(vm, Some(tracers));
    Ok(None)
}

#[method(Kernel, "untrace_var", module_function)]
fn untrace_var(vm: &mut Vm, name: Name, command: Option<Nilable<Value>>) -> Result<Option<Array>> {
    if vm.global_names().all(|known| known != name) {
        return Err(vm.name_error(format!("undefined global variable {}", vm.name_text(name)), Value::NIL, name));
    }
    let global = vm.global(name);
    let tracers = global.tracers.unwrap_or_else(|| Array::new(vm));
    let Some(Nilable(Some(command))) = command else {
        global.set_tracers(vm, None);
        return Ok(Some(tracers));
    };
    Ok(tracers.iter().position(|tracer| tracer == command).map(|at| {
        tracers.splice(vm, at..at + 1, &[]);
        Array::from_slice(vm, &[command])
    }))
}
