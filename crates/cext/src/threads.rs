//! Fibers and mutexes.

use balas_os::thread::mutex::{self, Mutex};
use balas_vm::*;

api! {
    fn rb_fiber_current(vm) -> Value {
        Ok(vm.stack().owner)
    }

    fn rb_mutex_new(vm) -> Value {
        let class = vm.class("Thread::Mutex");
        vm.allocate(class)
    }

    fn rb_mutex_lock(vm, lock: Mutex) -> Mutex {
        mutex::mutex_lock(vm, lock)
    }

    fn rb_mutex_trylock(vm, lock: Mutex) -> Value {
        Ok(mutex::try_lock(vm, lock).into())
    }

    fn rb_mutex_unlock(vm, lock: Mutex) -> Mutex {
        mutex::mutex_unlock(vm, lock)
    }

    fn rb_mutex_locked_p(_, lock: Mutex) -> Value {
        Ok(mutex::is_locked(lock).into())
    }
}
