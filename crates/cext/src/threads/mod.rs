//! Threads, fibers and mutexes.

mod native;
mod ractors;
mod scheduler;
pub mod unlocked;

use balas_os::thread::interrupts::{self, Moment};
use balas_os::thread::mutex::{self, Mutex};
use balas_os::thread::{self, Thread, wait};

use crate::blocks::{BlockFunction, CBody, c_proc};
use crate::prelude::*;

fn sleep(vm: &mut Vm, seconds: Option<f64>) -> Result<()> {
    let seconds = seconds.map(|seconds| vm.float(seconds.max(0.0)));
    core_method!("Kernel.sleep").call(vm, seconds.as_slice()).map(drop)
}

api! {
    fn rb_thread_current(vm) -> Thread {
        Ok(thread::current(vm))
    }

    fn rb_thread_create(vm, function: Callback, data: Word) -> Value {
        let block = c_proc(vm, Invocation::default(), CBody::Thunk(function, data));
        core_method!("Thread.start").call_with(vm, Args::NONE, Some(block))
    }

    fn rb_thread_check_ints(vm) {
        vm.poll().and_then(|()| interrupts::serve(vm, Moment::Blocked))
    }

    fn rb_thread_interrupted(vm, thread: Thread) -> Truth {
        Ok(interrupts::is_due(vm, thread).into())
    }

    fn rb_thread_schedule(vm) {
        wait::pass(vm)
    }

    fn rb_thread_wait_for(vm, time: libc::timeval) {
        sleep(vm, Some(crate::time::seconds(&time)))
    }

    fn rb_thread_sleep(vm, seconds: c_int) {
        sleep(vm, Some(seconds.into()))
    }

    fn rb_thread_sleep_forever(vm) {
        sleep(vm, None)
    }

    fn rb_thread_atfork(vm) {
        balas_os::process::after_fork(vm);
        Ok(())
    }

    fn rb_fiber_current(vm) -> Value {
        Ok(vm.stack().owner)
    }

    fn rb_fiber_new(vm, function: BlockFunction, data: Word) -> Value {
        let (class, block) = (vm.class("Fiber"), c_proc(vm, Invocation::default(), CBody::Block(function, data)));
        vm.instantiate(class, Args::NONE, Some(block))
    }

    fn rb_obj_is_fiber(vm, object: Value) -> Value {
        let class = vm.class("Fiber");
        Ok(vm.is_a(object, class).into())
    }

    fn rb_mutex_new(vm) -> Value {
        let class = vm.class("Thread::Mutex");
        vm.allocate(class)
    }

    fn rb_mutex_lock(vm, lock: Value) -> Mutex {
        vm.convert(lock).and_then(|lock| mutex::mutex_lock(vm, lock))
    }

    fn rb_mutex_trylock(vm, lock: Value) -> Value {
        vm.convert(lock).map(|lock| mutex::try_lock(vm, lock).into())
    }

    fn rb_mutex_unlock(vm, lock: Value) -> Mutex {
        vm.convert(lock).and_then(|lock| mutex::mutex_unlock(vm, lock))
    }

    fn rb_mutex_locked_p(vm, lock: Value) -> Value {
        vm.convert(lock).map(|lock| mutex::is_locked(lock).into())
    }

    fn rb_mutex_synchronize(vm, lock: Value, body: Callback, data: Word) -> Value {
        let (invocation, lock) = (invocation(), vm.convert(lock)?);
        mutex::mutex_lock(vm, lock)?;
        let result = call_c(vm, invocation, || body(data));
        vm.ensure(result, |vm| mutex::mutex_unlock(vm, lock).map(drop))
    }
}

pure! {
    /// A Ruby thread never leaves its native one.
    fn rb_thread_lock_native_thread() -> bool {
        false
    }
}

aliases! {
    rb_thread_sleep_deadly = rb_thread_stop;
}

forward! {
    rb_thread_main() = "Thread.main";
    rb_thread_stop() = "Thread.stop";
    rb_thread_alone() -> Truth;
    rb_thread_kill(thread) = "Thread#kill";
    rb_thread_run(thread) = "Thread#run";
    rb_thread_wakeup(thread) = "Thread#wakeup";
    rb_thread_wakeup_alive(thread);
    rb_thread_local_aref(thread, key: Id) = "Thread#[]";
    rb_thread_local_aset(thread, key: Id, value) = "Thread#[]=";
    rb_mutex_sleep(lock, timeout) = "Thread::Mutex#sleep";
    rb_fiber_alive_p(fiber) = "Fiber#alive?";
    rb_fiber_raise(fiber, count: Count, values: Values) = "Fiber#raise";
    rb_fiber_resume(fiber, count: Count, values: Values) = "Fiber#resume";
    rb_fiber_resume_kw(fiber, count: Count, values: Values, splat: Splat) = "Fiber#resume";
    rb_fiber_transfer(fiber, count: Count, values: Values) = "Fiber#transfer";
    rb_fiber_transfer_kw(fiber, count: Count, values: Values, splat: Splat) = "Fiber#transfer";
    rb_fiber_yield(count: Count, values: Values) = "Fiber.yield";
    rb_fiber_yield_kw(count: Count, values: Values, splat: Splat) = "Fiber.yield";
}
