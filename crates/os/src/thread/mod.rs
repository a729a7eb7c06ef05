//! Ruby's threads: native ones that take turns with the VM.
//!
//! [`wait`] has every way to block. Whoever wants a thread to stop waiting changes what it waits
//! for, or queues an [interrupt](interrupts), and then wakes it.

pub mod interrupts;
mod life;
mod lock;
pub mod mutex;
pub mod parker;
mod queue;
mod unblock;
pub mod wait;
pub mod waiters;

use std::os::fd::RawFd;
use std::sync::Arc;

use balas_vm::*;

use crate::fiber::Fiber;
use lock::VmLock;
use mutex::Mutex;
use parker::Parker;

pub use life::{after_fork, end_others};
pub use unblock::Unblock;

pub type Thread = Gc<ThreadData>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Status {
    #[default]
    Unstarted,
    Runnable,
    /// Waiting for time to pass or for the outside world.
    Sleeping,
    /// Waiting for what only another thread can do.
    Stuck,
    Dead,
}

#[derive(Default)]
pub struct ThreadData {
    pub parker: Arc<Parker>,
    pub status: Status,
    pub root: Option<Fiber>,
    /// The fiber that it is running.
    pub fiber: Option<Fiber>,
    /// `$?`.
    pub last_status: Value,
    pub scheduler: Option<Value>,
    /// Nil in the main Ractor.
    pub ractor: Value,
    /// The descriptor that it is blocked on, until another thread closes that.
    pub descriptor: Option<RawFd>,
    /// Whether [`wait::wake`] was called since it began to wait.
    woken: bool,
    dying: bool,
    /// It has its value, and only has its joiners left to wake.
    ended: bool,
    /// Exceptions to raise in it, and the thread itself for a request to die.
    pending: Vec<Value>,
    /// The hashes of `Thread.handle_interrupt`, innermost last.
    masks: Vec<Hash>,
    held: Vec<Mutex>,
    joiners: waiters::Waiters,
    /// Its block and arguments until it starts, and its value once it has ended.
    work: Value,
    error: Value,
    native_id: Option<i32>,
}

impl Record for ThreadData {
    const NAME: &'static str = "Thread";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all::<Value>(&[self.root.into(), self.fiber.into(), self.last_status, self.work, self.error]);
        marker.mark_all(&[self.scheduler.into(), self.ractor]);
        marker.mark_all(&self.pending);
        marker.mark_all(&self.masks);
        marker.mark_all(&self.held);
        self.joiners.trace(marker);
    }
}

#[derive(Default)]
pub struct Threads {
    /// The main thread first.
    pub living: Vec<Thread>,
    /// How many are [`Status::Stuck`].
    stuck: usize,
    /// Made with the second thread.
    lock: Option<Arc<VmLock>>,
}

impl Record for Threads {
    const NAME: &'static str = "threads";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.living);
    }
}

thread_local! {
    static IS_OURS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether the calling native thread runs a Ruby thread.
pub fn is_ours() -> bool {
    IS_OURS.get()
}

/// Makes the calling thread the main one of a new VM.
pub fn start_main(vm: &mut Vm) {
    IS_OURS.set(true);
    let class = vm.class("Thread");
    let native_id = Some(rustix::thread::gettid().as_raw_pid());
    let main = Gc::new(vm, class, ThreadData { status: Status::Runnable, native_id, ..ThreadData::default() });
    vm.set_thread(main.into());
    vm.state::<Threads>().edit(vm).living.push(main);
    let stack = vm.stack();
    crate::fiber::make_root(vm, main, stack);
}

#[method(Thread, "current", singleton, leaf)]
#[inline]
pub fn current(vm: &Vm) -> Thread {
    // SAFETY: only this module sets the VM's thread, and does so before any Ruby code runs.
    unsafe { Gc::from_value_unchecked(vm.thread()) }
}

pub fn main(vm: &mut Vm) -> Thread {
    vm.state::<Threads>().living[0]
}

/// The threads of the running Ractor.
fn neighbours(vm: &mut Vm) -> impl Iterator<Item = Thread> + use<> {
    let ractor = current(vm).ractor;
    vm.state::<Threads>().get().living.iter().copied().filter(move |thread| thread.ractor == ractor)
}

#[method(Thread, "main", singleton, leaf)]
fn first_of_ractor(vm: &mut Vm) -> Option<Thread> {
    neighbours(vm).next()
}

#[method(Thread, "list", singleton)]
fn list(vm: &mut Vm) -> Array {
    let list = Array::new(vm);
    neighbours(vm).for_each(|thread| list.push(vm, thread));
    list
}

#[method(Thread, "alive?", leaf)]
fn is_alive(this: Thread) -> bool {
    !this.ended
}

#[method(Thread, "stop?", leaf)]
fn is_stopped(this: Thread) -> bool {
    this.status != Status::Runnable
}

#[method(Thread, "status")]
fn status(vm: &mut Vm, this: Thread) -> Value {
    let word = match this.status {
        Status::Dead => return if this.error.is_nil() { Value::FALSE } else { Value::NIL },
        Status::Sleeping | Status::Stuck => "sleep",
        _ if this.dying => "aborting",
        _ => "run",
    };
    Str::ascii(vm, word).into()
}

#[method(Thread, "native_thread_id", leaf)]
pub fn native_thread_id(this: Thread) -> Option<i32> {
    this.native_id
}

#[primitive(leaf)]
fn thread_fiber(thread: Thread) -> Option<Fiber> {
    thread.fiber
}

#[primitive(leaf)]
fn thread_is_stuck(thread: Thread) -> bool {
    thread.status == Status::Stuck
}

fn thread_error(vm: &mut Vm, message: impl AsRef<str>) -> Unwind {
    vm.error(Builtin::ThreadError, message)
}
