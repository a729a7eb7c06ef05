//! Moving from one fiber's stacks to another's.
//!
//! Only a thread's root fiber resumes coroutines. Any other fiber names its successor and suspends,
//! and the root resumes that one, so `transfer` is no different from `resume`.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr::NonNull;
use std::rc::Rc;

use balas_vm::*;
use corosensei::stack::{DefaultStack, Stack as _};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::{Fiber, current, end, stack_of};
use crate::stacks::FIBER;
use crate::thread;

/// Spare stacks count against no budget, so under one few are kept.
fn pool_size(charge: usize) -> usize {
    if charge == 0 { 512 } else { 1 }
}

/// Only the VM crosses a switch, since one word travels in a register.
type Runner = Coroutine<*mut Vm, *mut Vm, *mut Vm>;
/// Native stacks that are free, with their pages still committed.
type Spares = Rc<RefCell<Vec<DefaultStack>>>;

#[derive(Default)]
pub struct Machine {
    coroutine: UnsafeCell<Option<(Runner, Spares)>>,
    yielder: Cell<Option<NonNull<Yielder<*mut Vm, *mut Vm>>>>,
    /// The [`Outcome`] that it wakes up to. Nothing is collected while one is on its way.
    message: Cell<u64>,
    /// The bytes that it counts for while it has stacks.
    pub charge: Cell<usize>,
}

impl Machine {
    fn send(&self, message: Result<Value>) {
        self.message.set(Outcome::from(message).0);
    }

    fn receive(&self) -> Result<Value> {
        Outcome(self.message.get()).into_result()
    }

    /// # Safety
    /// The fiber is not running, and never will again.
    unsafe fn release(&self) {
        let Some((mut coroutine, spares)) = (unsafe { &mut *self.coroutine.get() }).take() else { return };
        // Unwinding could cross compiled or C frames, so what the stack owned is leaked.
        unsafe { coroutine.force_reset() };
        let mut spares = spares.borrow_mut();
        if spares.len() < pool_size(self.charge.take()) {
            spares.push(coroutine.into_stack());
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: nothing can reach the fiber.
        unsafe { self.release() }
    }
}

#[derive(Default)]
struct Pool {
    stacks: Vec<Stack>,
    native: Spares,
}

impl Record for Pool {
    const NAME: &'static str = "fiber stacks";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.stacks);
    }
}

/// Gets a fiber's first message, and says where its last one goes.
type Life = fn(&mut Vm, Fiber, Result<Value>) -> (Fiber, Result<Value>);

/// What a fiber counts for against a budget: all of its stacks, since it may touch them unseen.
fn charge(vm: &Vm) -> usize {
    if vm.heap.budget == heap::Budget::Unlimited { 0 } else { FIBER.native() + FIBER.for_frames() }
}

/// Gives `fiber` its stacks.
#[cold]
pub fn prepare(vm: &mut Vm, fiber: Fiber, run: Life) -> Result<Stack> {
    vm.heap.add_pressure(charge(vm));
    vm.check_memory(charge(vm))?;
    let pool = vm.state::<Pool>();
    let find_native = || pool.native.borrow_mut().pop().map_or_else(|| DefaultStack::new(FIBER.native()), Ok);
    let native = find_native().or_else(|_| {
        vm.collect(true);
        find_native()
    });
    let native = native.map_err(|error| {
        vm.error(Builtin::FiberError, format!("can't allocate a stack: {}", crate::error::describe(&error)))
    })?;
    let stack = pool.edit(vm).stacks.pop().or_else(|| Stack::create(vm, FIBER.for_frames()));
    let stack = stack.ok_or_else(|| vm.error(Builtin::FiberError, "can't allocate a stack: Cannot allocate memory"))?;
    let base = native.base().get();
    let coroutine = Coroutine::with_stack(native, move |yielder, vm: *mut Vm| {
        // SAFETY: whoever is switched to has the VM to itself, and the fiber owns this native stack.
        let (vm, fiber) = unsafe { (&mut *vm, chosen(vm)) };
        unsafe { vm.enter_stack(stack_of(fiber), base - FIBER.native()..base) };
        fiber.machine.yielder.set(Some(yielder.into()));
        let first =
            fiber.machine.receive().and_then(|first| vm.emit(trace::Events::FIBER_SWITCH, Value::NIL).map(|()| first));
        let (successor, message) = run(vm, fiber, first);
        successor.machine.send(message);
        vm as *mut Vm
    });
    fiber.machine.charge.set(charge(vm));
    // SAFETY: the fiber has not run, so nothing else refers to its coroutine.
    unsafe { *fiber.machine.coroutine.get() = Some((coroutine, pool.native.clone())) };
    Ok(stack)
}

/// The fiber that the current thread is to run.
///
/// # Safety
/// The caller has the VM to itself, and the thread has started.
#[inline(always)]
unsafe fn chosen(vm: *mut Vm) -> Fiber {
    unsafe { thread::current(&*vm).fiber.unwrap_unchecked() }
}

/// Runs `target`, which has been made its thread's fiber, until some fiber switches back to this one.
/// Returns that fiber's message.
#[inline(always)]
pub fn switch(vm: &mut Vm, target: Fiber, message: Result<Value>) -> Result<Value> {
    let this = current(vm);
    target.machine.send(message);
    vm.parked(
        #[inline(always)]
        |vm| {
            let mut vm: *mut Vm = vm;
            if let Some(yielder) = this.machine.yielder.get() {
                // SAFETY: the yielder lives at the base of the stack that we are on.
                unsafe { yielder.as_ref() }.suspend(vm);
                return;
            }
            // SAFETY: only the root resumes, one fiber at a time, and only those that `prepare` has seen.
            unsafe {
                while let fiber = chosen(vm)
                    && fiber != this
                {
                    vm = match (*fiber.machine.coroutine.get()).as_mut().unwrap_unchecked().0.resume(vm) {
                        CoroutineResult::Yield(vm) => vm,
                        CoroutineResult::Return(vm) => {
                            recycle(&mut *vm, fiber);
                            vm
                        }
                    };
                }
            }
        },
    );
    let message = this.machine.receive()?;
    vm.emit(trace::Events::FIBER_SWITCH, Value::NIL).map(|()| message)
}

/// No stack is running, so this must not allocate from the heap.
#[cold]
fn recycle(vm: &mut Vm, fiber: Fiber) {
    let (stack, pool) = (stack_of(fiber), vm.state::<Pool>().edit(vm));
    end(vm, fiber);
    pool.stacks.extend((pool.stacks.len() < pool_size(fiber.machine.charge.get())).then_some(stack));
    // SAFETY: its coroutine has returned.
    unsafe { fiber.machine.release() };
}
