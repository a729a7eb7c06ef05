//! Moving from one fiber's stacks to another's.
//!
//! Only a thread's root fiber resumes coroutines. Any other fiber names its successor and suspends,
//! and the root resumes that one, so `transfer` is no different from `resume`.

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

use balas_vm::*;
use corosensei::stack::{DefaultStack, Stack as _};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::{Fiber, current, end, stack_of};

const NATIVE_STACK: usize = 512 << 10;
const VM_STACK: usize = 256 << 10;
const POOL_SIZE: usize = 256;

/// Control on its way to `target`, with a value to return there or an exception to raise.
struct Baton {
    vm: *mut Vm,
    target: Fiber,
    message: Result<Value>,
}

#[derive(Default)]
pub struct Machine {
    coroutine: UnsafeCell<Option<Coroutine<Baton, Baton, Baton>>>,
    yielder: Cell<Option<NonNull<Yielder<Baton, Baton>>>>,
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(coroutine) = self.coroutine.get_mut() {
            // SAFETY: unwinding could cross compiled or C frames. What the stack owned is leaked.
            unsafe { coroutine.force_reset() };
        }
    }
}

/// Stacks that finished fibers left, with their pages still committed.
#[derive(Default)]
struct Pool(Vec<(Stack, DefaultStack)>);

impl Record for Pool {
    const NAME: &'static str = "fiber stacks";

    fn trace(&self, marker: &mut Marker) {
        self.0.iter().for_each(|&(stack, _)| marker.mark(stack));
    }
}

/// Gets a fiber's first message, and says where its last one goes.
type Life = fn(&mut Vm, Fiber, Result<Value>) -> (Fiber, Result<Value>);

/// Gives `fiber` its stacks.
#[cold]
pub fn prepare(vm: &mut Vm, fiber: Fiber, run: Life) -> Result<Stack> {
    let (stack, native) = match vm.state::<Pool>().edit(vm).0.pop() {
        Some(pair) => pair,
        None => {
            let native = DefaultStack::new(NATIVE_STACK).or_else(|_| {
                vm.collect(true);
                DefaultStack::new(NATIVE_STACK)
            });
            let native =
                native.map_err(|error| vm.error(Builtin::FiberError, format!("can't allocate a stack: {error}")))?;
            (Stack::create(vm, VM_STACK), native)
        }
    };
    let base = native.base().get();
    let coroutine = Coroutine::with_stack(native, move |yielder, Baton { vm, target: fiber, message }| {
        // SAFETY: the baton's holder has the VM to itself, and the fiber owns this native stack.
        let vm = unsafe { &mut *vm };
        unsafe { vm.enter_stack(stack_of(fiber), base - NATIVE_STACK..base) };
        fiber.machine.yielder.set(Some(yielder.into()));
        let (target, message) = run(vm, fiber, message);
        Baton { vm, target, message }
    });
    // SAFETY: the fiber has not run, so nothing else refers to its coroutine.
    unsafe { *fiber.machine.coroutine.get() = Some(coroutine) };
    Ok(stack)
}

/// Runs `target` until some fiber switches back to this one, and returns that fiber's message.
#[inline(always)]
pub fn switch(vm: &mut Vm, target: Fiber, message: Result<Value>) -> Result<Value> {
    let this = current(vm);
    vm.parked(|vm| {
        let mut baton = Baton { vm, target, message };
        if let Some(yielder) = this.machine.yielder.get() {
            // SAFETY: the yielder lives at the base of the stack that we are on.
            return unsafe { yielder.as_ref() }.suspend(baton).message;
        }
        while baton.target != this {
            let fiber = baton.target;
            // SAFETY: only the root resumes, one fiber at a time, and only those that `prepare` has seen.
            let slot = unsafe { &mut *fiber.machine.coroutine.get() };
            baton = match unsafe { slot.as_mut().unwrap_unchecked() }.resume(baton) {
                CoroutineResult::Yield(baton) => baton,
                CoroutineResult::Return(baton) => {
                    // SAFETY: as above.
                    recycle(unsafe { &mut *baton.vm }, fiber, slot.take().map(Coroutine::into_stack));
                    baton
                }
            };
        }
        baton.message
    })
}

/// No stack is running, so this must not allocate from the heap.
#[cold]
fn recycle(vm: &mut Vm, fiber: Fiber, native: Option<DefaultStack>) {
    let (stack, pool) = (stack_of(fiber), vm.state::<Pool>().edit(vm));
    end(vm, fiber);
    pool.0.extend(native.filter(|_| pool.0.len() < POOL_SIZE).map(|native| (stack, native)));
}
