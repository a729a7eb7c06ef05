//! Fibers: which may run next, and where control goes when one yields or ends.

mod switch;

use std::cell::Cell;

use balas_core::exception::backtrace::{self, Form};
use balas_vm::error::JumpTarget;
use balas_vm::*;

use crate::thread::{self, Thread};
use switch::{Machine, switch};

pub type Fiber = Gc<FiberData>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Uninitialized,
    Created,
    /// Running, or suspended by resuming or transferring to another.
    Started,
    Yielded,
    Ended,
}

#[derive(Default)]
pub struct FiberData {
    pub thread: Option<Thread>,
    status: Cell<Status>,
    body: Option<Proc>,
    stack: Option<Stack>,
    resumer: Option<Fiber>,
    resuming: Option<Fiber>,
    /// What `Thread#[]` sees.
    locals: Option<Hash>,
    /// What `Fiber.[]` sees. Children share it until either side changes it.
    storage: Option<Hash>,
    owns_storage: Cell<bool>,
    blocking: bool,
    machine: Machine,
}

impl Record for FiberData {
    const NAME: &'static str = "Fiber";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all::<Value>(&[self.thread.into(), self.body.into(), self.stack.into()]);
        marker.mark_all(&[self.resumer, self.resuming]);
        marker.mark_all(&[self.locals, self.storage]);
        marker.count(self.machine.charge.get());
    }
}

/// Makes the fiber that `thread` starts in.
pub fn make_root(vm: &mut Vm, thread: Thread, stack: Stack) {
    let storage = vm.stack().owner.cast::<Fiber>().and_then(lend_storage);
    let status = Status::Started.into();
    let data =
        FiberData { thread: Some(thread), status, stack: Some(stack), storage, blocking: true, ..FiberData::default() };
    let class = vm.class("Fiber");
    let root = Gc::new(vm, class, data);
    stack.edit(vm).owner = root.into();
    let thread = thread.edit(vm);
    (thread.root, thread.fiber) = (Some(root), Some(root));
}

pub fn stack_of(fiber: Fiber) -> Stack {
    fiber.stack.expect("a fiber that has started has a stack")
}

/// Ends a fiber that will not run again.
pub fn end(vm: &mut Vm, fiber: Fiber) {
    fiber.status.set(Status::Ended);
    fiber.edit(vm).stack.take().inspect(|stack| stack.reset(vm));
}

#[method(Fiber, "current", singleton, leaf)]
#[inline(always)]
pub fn current(vm: &Vm) -> Fiber {
    // SAFETY: every stack is given a fiber before it runs Ruby code.
    unsafe { Gc::from_value_unchecked(vm.stack().owner) }
}

#[method(Fiber, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Fiber {
    Gc::new(vm, this, FiberData::default())
}

#[primitive]
fn fiber_initialize(vm: &mut Vm, this: Fiber, body: Proc, blocking: bool, storage: Nilable<Hash>) -> Result<()> {
    if this.status.get() != Status::Uninitialized {
        return Err(vm.error(Builtin::RuntimeError, "cannot initialize twice"));
    }
    let data = this.edit(vm);
    (data.thread, data.body, data.blocking, data.storage) =
        (Some(thread::current(vm)), Some(body), blocking, storage.0);
    data.status.set(Status::Created);
    Ok(())
}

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

#[method(Fiber, "alive?", leaf)]
fn is_alive(this: Fiber) -> bool {
    this.status.get() != Status::Ended
}

#[method(Fiber, "blocking?", leaf)]
pub fn is_blocking(this: Fiber) -> bool {
    this.blocking
}

#[primitive(leaf)]
fn fiber_set_blocking(vm: &mut Vm, fiber: Fiber, blocking: bool) {
    fiber.edit(vm).blocking = blocking;
}

#[primitive]
fn fiber_description(vm: &mut Vm, this: Fiber) -> (&'static str, Option<Proc>) {
    let state = match this.status.get() {
        Status::Uninitialized | Status::Created => "created",
        Status::Ended => "terminated",
        _ if this == current(vm) => "resumed",
        _ => "suspended",
    };
    (state, this.body)
}

#[primitive]
fn fiber_locals(vm: &mut Vm, fiber: Fiber) -> Hash {
    let locals = fiber.locals.unwrap_or_else(|| Hash::new(vm));
    *fiber.edit(vm).locals.insert(locals)
}

#[primitive(leaf)]
fn fiber_storage(vm: &Vm) -> Option<Hash> {
    current(vm).storage
}

#[primitive(leaf)]
fn lend_storage(fiber: Fiber) -> Option<Hash> {
    fiber.owns_storage.set(false);
    fiber.storage
}

#[primitive(leaf)]
fn fiber_own_storage(vm: &mut Vm) -> Option<Hash> {
    let fiber = current(vm);
    if !fiber.owns_storage.replace(true) || fiber.storage.is_none() {
        let own = match fiber.storage {
            Some(shared) => shared.copy(vm),
            None => Hash::new(vm),
        };
        fiber.edit(vm).storage = Some(own);
    }
    fiber.storage
}

#[primitive(leaf)]
fn fiber_set_storage(vm: &mut Vm, storage: Nilable<Hash>) {
    current(vm).edit(vm).storage = storage.0;
}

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
