//! The threads, and fibers under a scheduler, that wait for one object: the blocker.

use std::cell::RefCell;
use std::collections::VecDeque;

use balas_vm::*;

use super::wait::{self, Deadline};
use super::{Status, Thread, current};
use crate::fiber::{self, Fiber};
use crate::scheduler;

#[derive(Clone, Copy, PartialEq)]
struct Waiter {
    thread: Thread,
    /// The fiber, if its scheduler is waiting in its place.
    fiber: Option<Fiber>,
}

impl Waiter {
    /// The dead are those that `fork` left behind.
    fn is_alive(&self) -> bool {
        self.thread.status != Status::Dead
    }

    fn wake(self, vm: &mut Vm, blocker: Value) -> Result<()> {
        match self.thread.scheduler.zip(self.fiber) {
            Some((scheduler, fiber)) => vm.call(scheduler, "unblock", &[blocker, fiber.into()]).map(drop),
            None => {
                wait::wake(vm, self.thread);
                Ok(())
            }
        }
    }
}

/// Adding to it needs no write barrier, because a thread is a root and a fiber is tenured.
#[derive(Default)]
pub struct Waiters(RefCell<VecDeque<Waiter>>);

impl Waiters {
    /// Waits until `ready`, and says whether that was before the deadline.
    #[inline]
    pub fn wait_for(
        &self,
        vm: &mut Vm,
        blocker: impl Into<Value>,
        deadline: Deadline,
        ready: impl Fn() -> bool,
    ) -> Result<bool> {
        let blocker = blocker.into();
        while !ready() {
            if deadline.has_passed() {
                return Ok(false);
            }
            self.among(vm, blocker, |vm| match scheduler::current(vm) {
                Some(scheduler) => {
                    let timeout = deadline.remaining().map(|time| time.as_secs_f64()).into_value(vm)?;
                    vm.call(scheduler, "block", &[blocker, timeout]).map(drop)
                }
                None => wait::pause(vm, deadline, Status::Stuck),
            })?;
        }
        Ok(true)
    }

    /// Runs `wait` with the current thread or fiber in the list.
    pub fn among<T>(
        &self,
        vm: &mut Vm,
        blocker: impl Into<Value>,
        wait: impl FnOnce(&mut Vm) -> Result<T>,
    ) -> Result<T> {
        let waiter = Waiter { thread: current(vm), fiber: scheduler::current(vm).map(|_| fiber::current(vm)) };
        vm.heap.tenure(waiter.fiber.into());
        self.0.borrow_mut().push_back(waiter);
        let result = wait(vm);
        let place = self.0.borrow().iter().position(|&other| other == waiter);
        match place {
            Some(place) => _ = self.0.borrow_mut().remove(place),
            // It was chosen, but will not take its turn.
            None if result.is_err() => return vm.ensure(result, |vm| self.wake_one(vm, blocker)),
            None => {}
        }
        result
    }

    #[inline]
    pub fn wake_one(&self, vm: &mut Vm, blocker: impl Into<Value>) -> Result<()> {
        let next = std::iter::from_fn(|| self.pop()).find(Waiter::is_alive);
        next.map_or(Ok(()), |waiter| waiter.wake(vm, blocker.into()))
    }

    pub fn wake_all(&self, vm: &mut Vm, blocker: impl Into<Value> + Copy) -> Result<()> {
        let count = self.0.borrow().len();
        (0..count).try_for_each(|_| self.wake_one(vm, blocker))
    }

    /// Has the scheduler of each fiber raise `error` in it.
    pub fn interrupt_fibers(&self, vm: &mut Vm, error: Value) -> Result<()> {
        while let Some(waiter) = self.pop() {
            if let Some((scheduler, fiber)) = waiter.thread.scheduler.zip(waiter.fiber) {
                vm.try_call(scheduler, "fiber_interrupt", &[fiber.into(), error])?;
            }
        }
        Ok(())
    }

    fn pop(&self) -> Option<Waiter> {
        self.0.borrow_mut().pop_front()
    }

    pub fn count(&self) -> usize {
        self.0.borrow().iter().filter(|waiter| waiter.is_alive()).count()
    }

    pub fn trace(&self, marker: &mut Marker) {
        self.0
            .borrow()
            .iter()
            .for_each(|waiter| marker.mark_all::<Value>(&[waiter.thread.into(), waiter.fiber.into()]));
    }
}
