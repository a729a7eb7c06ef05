//! Fibers, and the state of each.

mod backtrace;
mod control;
mod storage;
mod switch;

use std::cell::Cell;

use balas_vm::*;

use crate::thread::{self, Thread};
use storage::lend_storage;
use switch::Machine;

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
