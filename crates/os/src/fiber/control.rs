//! Which fiber may run next, and where control goes when one yields or ends.

use balas_vm::error::JumpTarget;
use balas_vm::*;

use super::switch::{self, switch};
use super::{Fiber, Status, current, end};
use crate::thread;

#[cold]
fn refuse(vm: &mut Vm, message: &str) -> Unwind {
    vm.error(Builtin::FiberError, message)
}

/// Checks that `target` may run, and makes the message that carries `args` to it.
#[inline(always)]
fn address(vm: &mut Vm, target: Fiber, args: Args) -> Result<Value> {
    match target.status.get() {
        Status::Uninitialized => Err(refuse(vm, "uninitialized Fiber")),
        _ if target.thread != Some(thread::current(vm)) => Err(refuse(vm, "fiber called across threads")),
        Status::Ended => Err(refuse(vm, "dead fiber called")),
        Status::Created if target.stack.is_none() => {
            let stack = switch::prepare(vm, target, run)?;
            let data = stack.edit(vm);
            (data.owner, data.home) = (target.into(), target.body.and_then(Proc::env).map(Env::home));
            target.edit(vm).stack = Some(stack);
            Ok(args.to_array(vm).into())
        }
        _ => Ok(args.packed(vm)),
    }
}

#[inline(always)]
fn make_current(vm: &mut Vm, fiber: Fiber) {
    fiber.status.set(Status::Started);
    thread::current(vm).edit(vm).fiber = Some(fiber);
}

/// The life of a fiber, on its own stack.
fn run(vm: &mut Vm, fiber: Fiber, message: Result<Value>) -> (Fiber, Result<Value>) {
    let result = message.and_then(|arguments| {
        let (body, arguments) = (vm.need_block(fiber.body)?, vm.convert::<Array>(arguments)?);
        vm.call_proc(body, Args::splatted(arguments.as_slice()), None)
    });
    let result = vm.catch_tag(result, fiber.into());
    let successor = leave(vm, fiber).unwrap_or_else(|| {
        // One that was transferred to goes back to the end of the root's chain of resumptions.
        let chain = std::iter::successors(thread::current(vm).root, |fiber| fiber.resuming);
        chain.last().expect("a running thread has a root")
    });
    make_current(vm, successor);
    (successor, result)
}

/// Unlinks `fiber` from its resumer, and returns that.
#[inline(always)]
fn leave(vm: &mut Vm, fiber: Fiber) -> Option<Fiber> {
    fiber.edit(vm).resumer.take().inspect(|resumer| resumer.edit(vm).resuming = None)
}

#[inline(always)]
fn check_resumable(vm: &mut Vm, target: Fiber) -> Result<()> {
    let fault = match target.status.get() {
        Status::Ended => "attempt to resume a terminated fiber",
        Status::Started if target == current(vm) => "attempt to resume the current fiber",
        Status::Started if target.resumer.is_some() => "attempt to resume a resumed fiber (double resume)",
        Status::Started if target.resuming.is_some() => "attempt to resume a resuming fiber",
        Status::Started if target.thread == Some(thread::current(vm)) => "attempt to resume a transferring fiber",
        _ => return Ok(()),
    };
    Err(refuse(vm, fault))
}

#[inline(always)]
fn resume_with(vm: &mut Vm, target: Fiber, message: Result<Value>) -> Result<Value> {
    let this = current(vm);
    this.edit(vm).resuming = Some(target);
    target.edit(vm).resumer = Some(this);
    make_current(vm, target);
    switch(vm, target, message)
}

#[method(Fiber, "resume")]
fn resume(vm: &mut Vm, this: Fiber, arguments: Rest) -> Result<Value> {
    check_resumable(vm, this)?;
    let message = address(vm, this, arguments.args())?;
    resume_with(vm, this, Ok(message))
}

#[method(Fiber, "yield", singleton)]
fn yield_(vm: &mut Vm, arguments: Rest) -> Result<Value> {
    let (this, message) = (current(vm), arguments.args().packed(vm));
    let resumer = leave(vm, this).ok_or_else(|| refuse(vm, "attempt to yield on a not resumed fiber"))?;
    this.status.set(Status::Yielded);
    make_current(vm, resumer);
    switch(vm, resumer, Ok(message))
}

#[method(Fiber, "transfer")]
fn transfer(vm: &mut Vm, this: Fiber, arguments: Rest) -> Result<Value> {
    if this.resuming.is_some() {
        return Err(refuse(vm, "attempt to transfer to a resuming fiber"));
    }
    if this.status.get() == Status::Yielded {
        return Err(refuse(vm, "attempt to transfer to a yielding fiber"));
    }
    let message = address(vm, this, arguments.args())?;
    make_current(vm, this);
    if this == current(vm) { Ok(message) } else { switch(vm, this, Ok(message)) }
}

/// Unwinds `target`, or the fiber that it is waiting for, with an exception or a jump.
fn throw(vm: &mut Vm, target: Fiber, thrown: Value) -> Result<Value> {
    let target = std::iter::successors(Some(target), |fiber| fiber.resuming).last().unwrap_or(target);
    address(vm, target, Args::NONE)?;
    let message = Err(vm.rethrow(thrown));
    match target.status.get() {
        _ if target == current(vm) => message,
        Status::Started => {
            make_current(vm, target);
            switch(vm, target, message)
        }
        _ => resume_with(vm, target, message),
    }
}

#[method(Fiber, "raise")]
fn raise(vm: &mut Vm, this: Fiber, arguments: Rest) -> Result<Value> {
    let exception = balas_core::exception::from_arguments(vm, arguments.args())?;
    if this.status.get() == Status::Created {
        return Err(refuse(vm, "cannot raise exception on unborn fiber"));
    }
    if let Some(stack) = this.stack.filter(|_| vm.field(exception, Name::LOCATIONS).is_none_or(Value::is_nil)) {
        let backtrace = vm.backtrace_of(stack, 0, usize::MAX);
        vm.init_field(exception, Name::LOCATIONS, backtrace.into());
    }
    let raised = vm.raise(exception);
    let exception = vm.catch(raised);
    throw(vm, this, exception)
}

#[method(Fiber, "kill")]
fn kill(vm: &mut Vm, this: Fiber) -> Result<Fiber> {
    match this.status.get() {
        Status::Ended => {}
        Status::Created => end(vm, this),
        _ if this.thread != Some(thread::current(vm)) => {
            return Err(refuse(vm, "Attempt to kill a fiber belonging to another thread"));
        }
        _ => {
            // The root's end is its thread's.
            let tag = if this.body.is_some() { this.into() } else { vm.thread() };
            let jump = vm.jump(JumpTarget::Tag(tag), Value::NIL);
            let jump = vm.catch(jump);
            throw(vm, this, jump)?;
        }
    }
    Ok(this)
}
