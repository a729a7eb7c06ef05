//! What other threads and signals ask of a thread, and when it complies.

use balas_vm::error::JumpTarget;
use balas_vm::*;

use super::{Status, Thread, Threads, current, wait};
use crate::signal;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Running,
    Blocked,
}

/// The VM's poll.
pub fn poll(vm: &mut Vm) -> Result<()> {
    let threads = vm.state::<Threads>();
    let main_is_wanted = signal::any_pending() && current(vm) != threads.living[0];
    if threads.lock.as_ref().is_some_and(|lock| lock.slice_is_over() || main_is_wanted) {
        wait::unlocked(vm, || ());
    }
    serve(vm, Moment::Running)
}

/// Runs signal handlers, and raises what `Thread.handle_interrupt` lets through.
pub fn serve(vm: &mut Vm, moment: Moment) -> Result<()> {
    let thread = current(vm);
    if vm.is_halt_due() {
        vm.check_limits()?;
    }
    signal::run_handlers(vm)?;
    let Some(at) = next(vm, thread, moment) else { return Ok(()) };
    let interrupt = thread.edit(vm).pending.remove(at);
    if interrupt == thread.into() {
        return Err(die(vm, thread));
    }
    let exception = balas_core::exception::from_arguments(vm, Args::new(&[interrupt]))?;
    Err(vm.raise(exception))
}

/// Whether a thread that is about to block has something to serve first.
pub fn is_due(vm: &mut Vm, thread: Thread) -> bool {
    vm.is_halt_due() || signal::is_due(vm) || next(vm, thread, Moment::Blocked).is_some()
}

fn next(vm: &mut Vm, thread: Thread, moment: Moment) -> Option<usize> {
    thread.pending.iter().position(|&interrupt| {
        // A request to die is masked as any object would be.
        let class = if interrupt == thread.into() { vm.essential(Builtin::Integer) } else { vm.class_of(interrupt) };
        let timing = thread.masks.iter().rev().find_map(|mask| {
            class.ancestors().find_map(|ancestor| mask.iter().find(|&(key, _)| key == ancestor.into())?.1.as_symbol())
        });
        match timing.map(|timing| vm.symbols.text(timing)) {
            Some(b"never") => false,
            Some(b"on_blocking") => moment == Moment::Blocked,
            _ => true,
        }
    })
}

pub fn post(vm: &mut Vm, thread: Thread, interrupt: Value) {
    if thread.status != Status::Dead {
        thread.edit(vm).pending.push(interrupt);
        wait::rouse(vm, thread);
    }
}

fn die(vm: &mut Vm, thread: Thread) -> Unwind {
    let data = thread.edit(vm);
    data.dying = true;
    data.pending.clear();
    vm.jump(JumpTarget::Tag(thread.into()), Value::NIL)
}

#[method(Thread, "kill" | "terminate" | "exit")]
pub(super) fn kill(vm: &mut Vm, this: Thread) -> Result<Thread> {
    if this.dying || this.status == Status::Dead {
        return Ok(this);
    }
    if this == super::main(vm) {
        let kernel = vm.class(Builtin::Kernel);
        vm.call(kernel.into(), "exit", &[])?;
    }
    if this == current(vm) {
        return Err(die(vm, this));
    }
    post(vm, this, this.into());
    Ok(this)
}

#[primitive]
fn thread_post(vm: &mut Vm, thread: Thread, exception: Value) -> Result<()> {
    // Its cause is what the sender is handling, not what the receiver is.
    if vm.field(exception, Name::CAUSE).is_none() && vm.running.error != exception {
        vm.init_field(exception, Name::CAUSE, vm.running.error);
    }
    post(vm, thread, exception);
    if thread == current(vm) { serve(vm, Moment::Running) } else { wait::pass(vm) }
}

#[primitive]
fn thread_pending(vm: &mut Vm, thread: Thread) -> Array {
    Array::from_slice(vm, &thread.pending)
}

/// Calls the block under `mask`. It is Rust so that no interrupt can come between it and the block.
#[primitive]
fn thread_masked(vm: &mut Vm, mask: Hash, block: Proc) -> Result<Value> {
    let thread = current(vm);
    thread.edit(vm).masks.push(mask);
    let result = serve(vm, Moment::Running).and_then(|()| vm.yield_to(Some(block), &[Value::NIL]));
    thread.edit(vm).masks.pop();
    vm.ensure(result, |vm| serve(vm, Moment::Running))
}
