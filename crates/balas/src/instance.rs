//! A VM as its host holds it, and the way in: every call from the host passes through [`Vm::limited`].

use crate::console::{Console, Sink};
use crate::error::Recent;
use crate::value::Handles;
use crate::{Error, Limits, Result};
use alloc::{boxed::Box, rc::Rc, vec::Vec};
use balas_vm::heap::Budget;
use balas_vm::{self as raw, Marker, Record};
use core::any::Any;
use core::cell::{Cell, RefCell};
use core::ptr::NonNull;

/// One Ruby world. It stays on the thread that opened it, and a process may have any number.
pub struct Vm {
    raw: NonNull<raw::Vm>,
    pub(crate) shared: Rc<Shared>,
    /// The others are lent to host functions.
    is_owner: bool,
}

#[derive(Default)]
pub(crate) struct Shared {
    pub handles: Rc<Handles>,
    pub recent: Recent,
    pub console: Console,
    /// The host's values that the collector is done with. Their destructors may do anything, so they
    /// wait here for a moment when that is safe.
    pub discarded: RefCell<Vec<Rc<dyn Any>>>,
    /// The bytes that conversions have copied out since Ruby code last ran.
    pub copied: Cell<usize>,
    /// Whether the program has an end to run: `at_exit` blocks, threads and streams.
    pub has_os: Cell<bool>,
    is_sandbox: bool,
    limits: Cell<Limits>,
    is_running: Cell<bool>,
    #[cfg(feature = "std")]
    pub remote: core::cell::OnceCell<crate::Interrupter>,
}

/// How the VM's heap reaches what the host holds.
#[derive(Default)]
struct Link(Option<Rc<Shared>>);

impl Record for Link {
    const NAME: &'static str = "host";

    fn trace(&self, marker: &mut Marker) {
        self.0.iter().for_each(|shared| shared.handles.trace(marker));
    }
}

/// What a VM's programs can get at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Sandbox,
    #[cfg(feature = "host")]
    Os,
}

/// The outermost call from the host. Its deadline goes first, so that none expires once a halt has been ended.
struct Outermost<'a> {
    #[cfg(feature = "std")]
    _deadline: Option<crate::watchdog::Deadline>,
    _running: Running<'a>,
}

/// Dropping it leaves the VM ready for the next call, even in a panic.
struct Running<'a>(&'a Vm);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.inner().end_halt();
        self.0.shared.is_running.set(false);
    }
}

impl Vm {
    pub(crate) fn around(mut raw: Box<raw::Vm>, reach: Reach, output: Option<Sink>, limits: Limits) -> Vm {
        let (recent, is_sandbox) = (Recent::starting_at(raw.platform.entropy()), reach == Reach::Sandbox);
        let shared = Rc::new(Shared { recent, is_sandbox, has_os: (!is_sandbox).into(), ..Shared::default() });
        let link = raw.state::<Link>();
        link.edit(&mut raw).0 = Some(shared.clone());
        raw.heap.unprotect(link.into());
        let vm = Vm { raw: Box::leak(raw).into(), shared, is_owner: true };
        output.into_iter().for_each(|sink| vm.send_output_to(sink));
        vm.set_limits(limits);
        vm
    }

    /// The host's view of a VM that is calling it.
    pub(crate) fn lent(raw: &mut raw::Vm) -> Vm {
        let shared = raw.state::<Link>().0.clone().expect("`around` has linked it");
        Vm { raw: raw.into(), shared, is_owner: false }
    }

    /// Do not keep the result across the host's code, or allocate outside [`enter`](Vm::enter).
    #[allow(clippy::mut_from_ref)]
    pub(crate) fn inner(&self) -> &mut raw::Vm {
        // SAFETY: the VM outlives `self` and is on this thread, and callers keep to the rule above.
        unsafe { &mut *self.raw.as_ptr() }
    }

    /// Runs `body` as one call from the host, unless it is part of one already.
    pub(crate) fn limited<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        // The collector scans the stack that it knows of, and another coroutine's is not that one.
        if !self.inner().is_on_own_stack() {
            return Err(Error::new("FiberError", "a VM cannot be used from another coroutine's stack"));
        }
        let outermost = (!self.shared.is_running.replace(true)).then(|| self.begin()).transpose()?;
        let result = self.unless_halted().and_then(|()| body());
        let result = self.unless_halted().and(result);
        if let Some(outermost) = outermost {
            drop(outermost);
            self.drop_discarded();
        }
        result
    }

    fn begin(&self) -> Result<Outermost<'_>> {
        let (running, limits) = (Running(self), self.shared.limits.get());
        self.shared.copied.set(0);
        self.inner().set_steps(limits.steps);
        Ok(Outermost {
            #[cfg(feature = "std")]
            _deadline: limits
                .time
                .map_or(Ok(None), |time| crate::watchdog::Deadline::after(time, self.interrupter()))?,
            _running: running,
        })
    }

    fn unless_halted(&self) -> Result<()> {
        self.inner().limits.halt().map_or(Ok(()), |halt| Err(Error::Halted(halt)))
    }

    /// Runs `body` on the VM's insides. It must not run the host's code, which may panic.
    pub(crate) fn enter<T>(&self, body: impl FnOnce(&mut raw::Vm) -> raw::Result<T>) -> Result<T> {
        self.limited(|| body(self.inner()).map_err(|unwind| self.caught(unwind)))
    }

    pub(crate) fn drop_discarded(&self) {
        drop(self.shared.discarded.take());
    }

    /// Changes the limits. The new steps and time apply from the host's next call.
    pub fn set_limits(&self, limits: Limits) {
        let unlimited = if cfg!(feature = "std") { Budget::Unlimited } else { Budget::Allocator };
        self.shared.limits.set(limits);
        self.inner().heap.budget = limits.memory.map_or(unlimited, Budget::Bytes);
        self.inner().limits.bounded = self.shared.is_sandbox || limits != Limits::default();
    }

    /// The bytes that count against [`Limits::memory`], garbage included.
    pub fn memory_used(&self) -> usize {
        self.inner().memory_used()
    }

    /// Frees whatever neither Ruby code nor a [`Value`](crate::Value) can reach.
    pub fn collect_garbage(&self) -> Result<()> {
        self.enter(|vm| {
            vm.collect(true);
            Ok(())
        })
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        if !self.is_owner {
            return;
        }
        #[cfg(feature = "host")]
        if !self.leave_os() {
            return;
        }
        #[cfg(feature = "std")]
        self.shared.remote.get().into_iter().for_each(crate::Interrupter::disconnect);
        // SAFETY: `around` leaked it, and no call into it is under way, since each borrows `self`.
        drop(unsafe { Box::from_raw(self.raw.as_ptr()) });
    }
}
