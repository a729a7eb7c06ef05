//! Mutex and ConditionVariable.

use balas_vm::*;

use super::wait::{self, Deadline};
use super::waiters::Waiters;
use super::{Status, current, thread_error};
use crate::fiber::{self, Fiber};

pub type Mutex = Gc<MutexData>;

#[derive(Default)]
pub struct MutexData {
    owner: Option<Fiber>,
    waiters: Waiters,
}

impl Record for MutexData {
    const NAME: &'static str = "Thread::Mutex";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.owner);
        self.waiters.trace(marker);
    }
}

#[method(Thread::Mutex, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Mutex {
    Gc::new(vm, this, MutexData::default())
}

#[method(Thread::Mutex, "locked?", leaf)]
pub fn is_locked(this: Mutex) -> bool {
    this.owner.is_some()
}

#[method(Thread::Mutex, "owned?", leaf)]
fn is_owned(vm: &Vm, this: Mutex) -> bool {
    this.owner == Some(fiber::current(vm))
}

#[method(Thread::Mutex, "try_lock", leaf)]
pub fn try_lock(vm: &mut Vm, this: Mutex) -> bool {
    let free = this.owner.is_none();
    if free {
        this.edit(vm).owner = Some(fiber::current(vm));
        current(vm).edit(vm).held.push(this);
    }
    free
}

#[method(Thread::Mutex, "lock")]
#[primitive]
pub fn mutex_lock(vm: &mut Vm, this: Mutex) -> Result<Mutex> {
    if crate::signal::is_handling(vm) {
        return Err(thread_error(vm, "can't be called from trap context"));
    }
    acquire(vm, this).map(|()| this)
}

/// Whether the holder is a fiber of this thread, which cannot run while this one waits.
fn is_held_by_sibling(vm: &Vm, mutex: Mutex) -> bool {
    mutex.owner.is_some_and(|owner| owner.thread == Some(current(vm))) && crate::scheduler::current(vm).is_none()
}

fn acquire(vm: &mut Vm, mutex: Mutex) -> Result<()> {
    while !try_lock(vm, mutex) {
        if is_owned(vm, mutex) {
            return Err(thread_error(vm, "deadlock; recursive locking"));
        }
        if is_held_by_sibling(vm, mutex) {
            return Err(thread_error(vm, "deadlock; lock already owned by another fiber belonging to the same thread"));
        }
        mutex.waiters.wait_for(vm, mutex, Deadline::NEVER, || mutex.owner.is_none())?;
    }
    Ok(())
}

#[method(Thread::Mutex, "unlock")]
#[primitive]
pub fn mutex_unlock(vm: &mut Vm, this: Mutex) -> Result<Mutex> {
    match this.owner {
        None => return Err(thread_error(vm, "Attempt to unlock a mutex which is not locked")),
        _ if is_owned(vm, this) => release(vm, this)?,
        _ => return Err(thread_error(vm, "Attempt to unlock a mutex which is locked by another thread/fiber")),
    }
    Ok(this)
}

pub(super) fn release(vm: &mut Vm, mutex: Mutex) -> Result<()> {
    if let Some(thread) = mutex.edit(vm).owner.take().and_then(|owner| owner.thread)
        && let Some(at) = thread.held.iter().rposition(|&held| held == mutex)
    {
        thread.edit(vm).held.swap_remove(at);
    }
    mutex.waiters.wake_one(vm, mutex)
}

#[method(Thread::Mutex, "sleep")]
fn sleep(vm: &mut Vm, this: Mutex, duration: Option<Value>) -> Result<Option<u64>> {
    vm.convert::<Deadline>(duration.into())?;
    mutex_unlock(vm, this)?;
    let slept = wait::timed(|| wait::sleep_for(vm, Some(duration.into()), Status::Stuck));
    let (woken, seconds) = vm.ensure(slept, |vm| reacquire(vm, this))?;
    Ok(woken.then_some(seconds))
}

/// The caller's `ensure` will unlock, so an interrupt must wait until the lock is back.
fn reacquire(vm: &mut Vm, mutex: Mutex) -> Result<()> {
    let mut first = None;
    while let Err(unwind) = acquire(vm, mutex) {
        let caught = vm.catch(unwind);
        first.get_or_insert(caught);
        if vm.is_halt_due() || is_owned(vm, mutex) || is_held_by_sibling(vm, mutex) {
            break;
        }
    }
    first.map_or(Ok(()), |caught| Err(vm.rethrow(caught)))
}

type Condition = Gc<ConditionData>;

#[derive(Default)]
struct ConditionData(Waiters);

impl Record for ConditionData {
    const NAME: &'static str = "Thread::ConditionVariable";

    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}

#[method(Thread::ConditionVariable, "<allocate>", singleton)]
fn allocate_condition(vm: &mut Vm, this: Module) -> Condition {
    Gc::new(vm, this, ConditionData::default())
}

#[method(Thread::ConditionVariable, "wait", arity = -2)]
fn wait(vm: &mut Vm, this: Condition, mutex: Value, timeout: Option<Value>) -> Result<Value> {
    this.0.among(vm, this, |vm| vm.call(mutex, "sleep", &[timeout.into()]))
}

#[method(Thread::ConditionVariable, "signal")]
fn signal(vm: &mut Vm, this: Condition) -> Result<Condition> {
    this.0.wake_one(vm, this).map(|()| this)
}

#[method(Thread::ConditionVariable, "broadcast")]
fn broadcast(vm: &mut Vm, this: Condition) -> Result<Condition> {
    this.0.wake_all(vm, this).map(|()| this)
}
