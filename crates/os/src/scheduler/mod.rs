//! Fiber schedulers: a fiber that is not blocking asks its thread's scheduler to wait in its place.

use balas_vm::*;

use crate::fiber;
use crate::thread;

/// The scheduler that the running fiber is to use.
#[method(Fiber, "current_scheduler", singleton, leaf)]
#[inline]
pub fn current(vm: &Vm) -> Option<Value> {
    thread::current(vm).scheduler.filter(|_| !fiber::is_blocking(fiber::current(vm)))
}

/// That scheduler, if it has the optional method `hook`.
#[inline]
pub fn with_hook(vm: &mut Vm, hook: &str) -> Result<Option<Value>> {
    let Some(scheduler) = current(vm) else { return Ok(None) };
    let hook = vm.intern(hook);
    Ok(vm.respond_to(scheduler, hook, false)?.then_some(scheduler))
}

#[primitive]
fn scheduler_with(vm: &mut Vm, hook: Symbol) -> Result<Option<Value>> {
    with_hook(vm, &vm.name_text(hook.0))
}

#[method(Fiber, "scheduler", singleton, leaf)]
pub fn of_thread(vm: &Vm) -> Option<Value> {
    thread::current(vm).scheduler
}

/// Lets the thread's scheduler finish its fibers, and puts `next` in its place.
#[primitive]
pub fn replace_scheduler(vm: &mut Vm, next: Nilable<Value>) -> Result<()> {
    let thread = thread::current(vm);
    let closed = thread.scheduler.map_or(Ok(()), |old| match vm.try_call(old, "scheduler_close", &[])? {
        None => vm.try_call(old, "close", &[]).map(drop),
        Some(_) => Ok(()),
    });
    thread.edit(vm).scheduler = next.0;
    closed
}

/// Ends the thread's scheduler, once its body has ended with `result`.
pub fn finish<T>(vm: &mut Vm, result: Result<T>) -> Result<T> {
    vm.ensure(result, |vm| replace_scheduler(vm, Nilable(None)))
}
