//! The backtrace of any fiber or thread.

use balas_core::exception::backtrace::{self, Form};
use balas_vm::*;

use super::{Fiber, is_alive};
use crate::thread::{self, Thread};

fn backtrace(vm: &mut Vm, fiber: Fiber, start: Option<Value>, length: Option<Value>, form: Form) -> Result<Value> {
    match fiber.stack {
        Some(stack) => backtrace::select(vm, stack, 0, start.unwrap_or(Value::small(0)), length, form),
        None => Ok(is_alive(fiber).then(|| Array::new(vm)).into()),
    }
}

/// A fiber, or the one that a thread is running.
struct Traced(Option<Fiber>);

impl FromValue for Traced {
    fn from_value(_: &mut Vm, value: Value) -> Result<Traced> {
        let running = || value.cast::<Thread>().filter(|thread| thread.status != thread::Status::Dead)?.fiber;
        Ok(Traced(value.cast().or_else(running)))
    }
}

#[method(Fiber, "backtrace")]
#[method(Thread, "backtrace")]
fn backtrace_strings(vm: &mut Vm, this: Traced, start: Option<Value>, length: Option<Value>) -> Result<Value> {
    this.0.map_or(Ok(Value::NIL), |fiber| backtrace(vm, fiber, start, length, Form::Strings))
}

#[method(Fiber, "backtrace_locations")]
#[method(Thread, "backtrace_locations")]
fn backtrace_locations(vm: &mut Vm, this: Traced, start: Option<Value>, length: Option<Value>) -> Result<Value> {
    this.0.map_or(Ok(Value::NIL), |fiber| backtrace(vm, fiber, start, length, Form::Locations))
}

#[primitive]
fn thread_caller_locations(vm: &mut Vm, start: Value, length: Value) -> Result<Value> {
    backtrace::select(vm, vm.stack(), 1, start, Some(length), Form::Locations)
}
