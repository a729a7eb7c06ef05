//! Fiber schedulers.

use crate::prelude::*;

/// Declares entry points that call a scheduler's hook with their other arguments.
macro_rules! hooks {
    ($($name:ident($($parameter:ident),*) = $hook:literal;)*) => {api! {$(
        fn $name(vm, scheduler: Value $(, $parameter: Value)*) -> Value {
            vm.call(scheduler, $hook, &[$($parameter),*])
        }
    )*}};
}

hooks! {
    rb_fiber_scheduler_block(blocker, timeout) = "block";
    rb_fiber_scheduler_unblock(blocker, fiber) = "unblock";
    rb_fiber_scheduler_kernel_sleep(duration) = "kernel_sleep";
    rb_fiber_scheduler_io_wait(io, events, timeout) = "io_wait";
}

api! {
    fn rb_fiber_scheduler_current(vm) -> Value {
        Ok(balas_os::scheduler::current(vm).into())
    }

    fn rb_fiber_scheduler_address_resolve(vm, scheduler: Value, name: Value) -> Value {
        Ok(vm.try_call(scheduler, "address_resolve", &[name])?.unwrap_or(Value::UNDEF))
    }

    fn rb_fiber_scheduler_make_timeout(vm, time: Option<&libc::timeval>) -> Value {
        time.map(crate::time::seconds).into_value(vm)
    }

    fn rb_fiber_scheduler_io_wait_readable(_, scheduler: Value, io: balas_os::io::Io) -> Value {
        Ok(rb_fiber_scheduler_io_wait(scheduler, io.into(), Value::small(libc::POLLIN.into()), io.timeout))
    }

    fn rb_fiber_scheduler_io_wait_writable(_, scheduler: Value, io: balas_os::io::Io) -> Value {
        Ok(rb_fiber_scheduler_io_wait(scheduler, io.into(), Value::small(libc::POLLOUT.into()), io.timeout))
    }
}

forward! {
    rb_fiber_scheduler_get() = "Fiber.scheduler";
    rb_fiber_scheduler_set(scheduler) = "Fiber.set_scheduler";
}
