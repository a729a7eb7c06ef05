//! Starting threads, ending them and waiting for them.

use std::sync::Arc;

use balas_vm::*;

use super::interrupts::{self, Moment};
use super::lock::VmLock;
use super::wait::{self, Deadline};
use super::{Status, Thread, ThreadData, Threads, current, mutex, thread_error};
use crate::fiber;

/// What a new native thread may touch once its turn has come.
struct Start(*mut Vm, Thread);

// SAFETY: it is used only under the VM's lock.
unsafe impl Send for Start {}

#[primitive]
fn thread_allocate(vm: &mut Vm, this: Module) -> Thread {
    Gc::new(vm, this, ThreadData::default())
}

#[method(Thread, "<allocate>", singleton)]
fn refuse_to_allocate(vm: &mut Vm, this: Module) -> Unwind {
    vm.error(Builtin::TypeError, format!("allocator undefined for {}", vm.module_name(this)))
}

#[primitive(leaf)]
fn thread_is_started(thread: Thread) -> bool {
    thread.status != Status::Unstarted
}

#[primitive]
fn thread_start(vm: &mut Vm, this: Thread, body: Proc, arguments: Array) -> Result<()> {
    // Rust aborts if a new thread cannot map its signal stack, so the last of the address space is not for threads.
    const HEADROOM: usize = 16 << 20;
    let has_room = crate::platform::can_map(crate::stacks::THREAD.native() + HEADROOM);
    let stack = has_room.then(|| Stack::create(vm, crate::stacks::THREAD.for_frames())).flatten();
    let stack = stack.ok_or_else(|| vm.error(Builtin::ThreadError, "can't create Thread: Cannot allocate memory"))?;
    stack.edit(vm).home = body.env().map(Env::home);
    fiber::make_root(vm, this, stack);
    arguments.unshift(vm, &[body.into()]);
    let masks = current(vm).masks.clone();
    let data = this.edit(vm);
    (data.work, data.masks, data.ractor) = (arguments.into(), masks, current(vm).ractor);

    let threads = vm.state::<Threads>().edit(vm);
    let lock = threads.lock.get_or_insert_with(|| Arc::new(VmLock::held(vm.interrupt()))).clone();
    let (start, turn) = (Start(vm, this), lock.clone());
    let spawned = std::thread::Builder::new().stack_size(crate::stacks::THREAD.native()).spawn(move || {
        let _signal_stack = crate::crash::SignalStack::new();
        turn.await_turn();
        run(start);
        turn.release();
    });
    let handle = spawned.map_err(|error| thread_error(vm, format!("can't create Thread: {error}")))?;
    lock.enqueue(handle.thread().clone());
    vm.state::<Threads>().edit(vm).living.push(this);
    this.edit(vm).status = Status::Runnable;
    Ok(())
}

fn run(Start(vm, thread): Start) {
    // SAFETY: we hold the lock, and a VM ends its threads before it goes.
    let vm = unsafe { &mut *vm };
    super::IS_OURS.set(true);
    let root = thread.root.expect("a started thread has a root fiber");
    // SAFETY: every other stack is parked, and this one is reset before the native thread ends.
    unsafe { vm.enter_stack(fiber::stack_of(root), vm.platform.native_stack()) };
    vm.set_thread(thread.into());
    thread.edit(vm).native_id = Some(rustix::thread::gettid().as_raw_pid());

    let result = call_body(vm, thread);
    let result = crate::scheduler::finish(vm, result);
    let result = vm.catch_tag(result, thread.into());
    if thread == super::main(vm) {
        // It forked, and this is the child.
        crate::exit::finish(vm, result.map(drop)).exit();
    }
    let data = thread.edit(vm);
    data.pending.clear();
    data.work = result.unwrap_or_else(|unwind| {
        let error = vm.catch(unwind);
        let kept = error.shape().is_visible().then(|| vm.call(thread.into(), "__failed", &[error]));
        thread.edit(vm).error =
            kept.map_or(Value::NIL, |kept| kept.unwrap_or_else(|unwind| (vm.catch(unwind), error).1));
        Value::NIL
    });
    thread.edit(vm).dying = true;
    _ = bury(vm, thread).map_err(|unwind| vm.catch(unwind));
    thread.parker.retire();
    _ = wait::check_deadlock(vm).map_err(|unwind| vm.catch(unwind));
    fiber::end(vm, root);
}

fn call_body(vm: &mut Vm, thread: Thread) -> Result<Value> {
    let work: Array = vm.convert(thread.work)?;
    let body = vm.convert(work.at(0))?;
    interrupts::serve(vm, Moment::Running)?;
    vm.emit(trace::Events::THREAD_BEGIN, Value::NIL)?;
    let result = vm.call_proc(body, Args::splatted(&work.as_slice()[1..]), None);
    vm.ensure(result, |vm| vm.emit(trace::Events::THREAD_END, Value::NIL))
}

fn bury(vm: &mut Vm, thread: Thread) -> Result<()> {
    let mut woken = Ok(());
    while let Some(&held) = thread.held.last() {
        woken = vm.ensure(woken, |vm| mutex::release(vm, held));
    }
    // Waking a fiber runs its scheduler's code, which may block, so the thread leaves the list last.
    thread.edit(vm).ended = true;
    woken = vm.ensure(woken, |vm| thread.joiners.wake_all(vm, thread));
    wait::set_status(vm, thread, Status::Dead);
    vm.state::<Threads>().edit(vm).living.retain(|&other| other != thread);
    let data = thread.edit(vm);
    data.native_id = None;
    data.pending.clear();
    woken
}

/// Forgets the threads that a child process does not have.
pub fn after_fork(vm: &mut Vm) {
    let (survivor, threads) = (current(vm), vm.state::<Threads>());
    survivor.parker.forget_timer();
    survivor.edit(vm).native_id = Some(rustix::thread::gettid().as_raw_pid());
    survivor.edit(vm).pending.clear();
    survivor.edit(vm).scheduler = None;
    let lost: Vec<Thread> = threads.living.iter().copied().filter(|&thread| thread != survivor).collect();
    // None of them may be woken, so all are dead before any lock is released.
    lost.iter().for_each(|&thread| wait::set_status(vm, thread, Status::Dead));
    for thread in lost {
        _ = bury(vm, thread).map_err(|unwind| vm.catch(unwind));
        thread.edit(vm).work = Value::NIL;
        thread.root.inspect(|&root| fiber::end(vm, root));
    }
    // Another thread may have been inside the old lock.
    std::mem::forget(threads.edit(vm).lock.take());
}

/// Kills every other thread, and waits for them to finish.
pub fn end_others(vm: &mut Vm) -> Result<()> {
    let (result, threads) = (kill_others(vm), vm.state::<Threads>());
    // A halting VM cannot wait as usual, but each thread ends as soon as it runs.
    while vm.limits.halt().is_some() && threads.living.len() > 1 {
        threads.living[1..].iter().for_each(|&thread| wait::rouse(vm, thread));
        wait::unlocked(vm, std::thread::yield_now);
    }
    result
}

fn kill_others(vm: &mut Vm) -> Result<()> {
    let threads = vm.state::<Threads>();
    while let Some(&last) = threads.living[1..].last() {
        threads.living[1..].iter().copied().try_for_each(|thread| interrupts::kill(vm, thread).map(drop))?;
        // One that sleeps in an `ensure` is killed again.
        if !last.joiners.wait_for(vm, last, Deadline::after_seconds(Some(1.0)), || last.ended)? {
            last.edit(vm).dying = false;
        }
    }
    Ok(())
}

#[method(Thread, "join")]
fn join(vm: &mut Vm, this: Thread, limit: Option<Value>) -> Result<Option<Thread>> {
    let (limit, numeric) = (limit.and_then(Value::non_nil), vm.class(Builtin::Numeric));
    if let Some(limit) = limit.filter(|&limit| !vm.is_a(limit, numeric)) {
        let message = format!("timeout must be non-negative Float or Integer: {}", vm.class_name_of(limit));
        return Err(vm.error(Builtin::TypeError, message));
    }
    let deadline = Deadline::after_seconds(limit.map(|limit| vm.convert(limit)).transpose()?);
    if this == current(vm) {
        return Err(thread_error(vm, "Target thread must not be current thread"));
    }
    if this == super::main(vm) {
        return Err(thread_error(vm, "Target thread must not be main thread"));
    }
    if deadline.has_passed() {
        wait::pass(vm)?;
    }
    match this.joiners.wait_for(vm, this, deadline, || this.ended)? {
        true if !this.error.is_nil() => Err(vm.raise(this.error)),
        ended => Ok(ended.then_some(this)),
    }
}

#[method(Thread, "value")]
fn value(vm: &mut Vm, this: Thread) -> Result<Value> {
    join(vm, this, None).map(|_| this.work)
}
