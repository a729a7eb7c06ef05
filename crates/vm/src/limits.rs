//! Interrupts, and the limits that stop a program.
//!
//! Reaching a limit *halts*: a [`Jump`](crate::error::Jump) unwinds past every handler that is not
//! the core library's. Halting lasts until the host [ends it](Vm::end_halt), and each poll
//! meanwhile throws it again, so nothing can swallow it.

use crate::error::JumpTarget;
use crate::*;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU8};

/// Why a program was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It needed more memory than it may have.
    Memory,
    /// It made more calls and turns of loops than it may.
    Steps,
    /// It ran past its deadline.
    Time,
    /// The host asked for it to stop.
    Interrupt,
}

/// Asks a VM to [poll](Vm::poll), from any thread or signal handler. It is only ever loaded and
/// stored, since some processors can do no more.
#[derive(Default)]
#[repr(C)]
pub struct Interrupt {
    state: AtomicU8,
    overdue: AtomicBool,
    cancelled: AtomicBool,
}

impl Interrupt {
    /// The bit of the first byte that compiled code tests.
    pub const REQUESTED: u8 = 1;
    /// Sends the interpreter's every poll down the slow path, where it is counted.
    const METERED: u8 = 2;

    /// This clears `METERED`, which serving the request puts back.
    pub fn raise(&self) {
        self.state.store(Interrupt::REQUESTED, SeqCst);
    }

    /// Halts the program with [`Halt::Time`].
    pub fn expire(&self) {
        self.overdue.store(true, SeqCst);
        self.raise();
    }

    /// Halts the program with [`Halt::Interrupt`].
    pub fn cancel(&self) {
        self.cancelled.store(true, SeqCst);
        self.raise();
    }

    fn wanted_halt(&self) -> Option<Halt> {
        self.cancelled.load(SeqCst).then_some(Halt::Interrupt).or(self.overdue.load(SeqCst).then_some(Halt::Time))
    }
}

/// How many polls the core library's clean-up may take before the halt is thrown at it too.
const GRACE: u32 = 1000;

#[derive(Default)]
pub struct Limits {
    /// Work that cannot be interrupted refuses input that would make it long.
    pub bounded: bool,
    metered: bool,
    /// Compiled code counts these down in place.
    steps_left: i64,
    halt: Option<Halt>,
    grace: u32,
    /// The next poll raises NoMemoryError.
    pub(crate) out_of_memory: bool,
}

impl Limits {
    /// The most source that a bounded VM compiles at once.
    pub const MAX_SOURCE_BYTES: usize = 128 << 10;

    pub fn halt(&self) -> Option<Halt> {
        self.halt
    }

    /// Where the steps that are left are kept, if they are counted.
    pub fn step_counter(&self) -> Option<*const i64> {
        self.metered.then_some(&raw const self.steps_left)
    }
}

impl Vm {
    /// It stays where it is while the VM lives.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// Serves interrupts. Long loops in Rust call it, and must expect any Ruby code to run.
    #[inline(always)]
    pub fn poll(&mut self) -> Result<()> {
        if self.is_interrupted() { self.serve_interrupt() } else { Ok(()) }
    }

    /// The part of a [poll](Vm::poll) that runs no Ruby code: it counts a step, and may halt.
    #[inline(always)]
    pub fn check_limits(&mut self) -> Result<()> {
        if self.is_interrupted() { self.enforce_limits() } else { Ok(()) }
    }

    /// As `check_limits` without the step, for each turn of a loop that the size of its data bounds.
    #[inline(always)]
    pub fn check_halt(&mut self) -> Result<()> {
        if self.interrupt.state.load(Relaxed) & Interrupt::REQUESTED != 0 { self.enforce_limits() } else { Ok(()) }
    }

    #[inline(always)]
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.state.load(Relaxed) != 0
    }

    #[cold]
    fn serve_interrupt(&mut self) -> Result<()> {
        let requested = self.interrupt.state.load(Relaxed) & Interrupt::REQUESTED != 0;
        if requested {
            self.interrupt.state.store(if self.limits.metered { Interrupt::METERED } else { 0 }, SeqCst);
        }
        let outcome = self.enforce_limits();
        if !requested || self.limits.halt.is_some() {
            return outcome;
        }
        // The request is still to be served.
        outcome.inspect_err(|_| self.interrupt.raise())?;
        self.after_collection.map_or(Ok(()), |hook| hook(self))?;
        self.heap.foreign_hooks.map_or(Ok(()), |hooks| (hooks.polled)(self))?;
        self.platform.interrupted(self)
    }

    #[cold]
    fn enforce_limits(&mut self) -> Result<()> {
        let limits = &mut self.limits;
        limits.steps_left -= i64::from(limits.metered);
        let spent = (limits.steps_left < 0).then_some(Halt::Steps);
        let Some(halt) = limits.halt.or_else(|| self.interrupt.wanted_halt()).or(spent) else {
            return if limits.out_of_memory { Err(self.no_memory()) } else { Ok(()) };
        };
        self.start_halt(halt);
        if self.limits.grace > 0 && self.frames().ruby().next().is_some_and(|frame| frame.code.unit.is_core()) {
            self.limits.grace -= 1;
            return Ok(());
        }
        Err(self.halt(halt))
    }

    /// Makes every poll throw, compiled code's too.
    pub(crate) fn start_halt(&mut self, halt: Halt) {
        self.limits.halt.get_or_insert(halt);
        self.interrupt.raise();
    }

    #[cold]
    pub fn halt(&mut self, halt: Halt) -> Unwind {
        self.start_halt(halt);
        self.limits.grace = GRACE;
        self.jump(JumpTarget::Halt, Value::NIL)
    }

    /// Whether a thread that is about to block should halt instead.
    pub fn is_halt_due(&self) -> bool {
        self.limits.halt.or(self.interrupt.wanted_halt()).is_some()
    }

    /// Lets code run again, and says why it was stopped. Call when nothing is left to unwind, and the
    /// deadline can no longer expire.
    pub fn end_halt(&mut self) -> Option<Halt> {
        self.interrupt.overdue.store(false, Relaxed);
        let halt = self.limits.halt.take()?;
        self.interrupt.cancelled.store(false, SeqCst);
        // The handlers that would have restored `$!` were skipped.
        (self.running.error, self.limits.grace, self.limits.out_of_memory) = (Value::NIL, 0, false);
        Some(halt)
    }

    /// Halts the program after this many more polls.
    pub fn set_steps(&mut self, steps: Option<u64>) {
        self.limits.steps_left = steps.map_or(0, |steps| steps.try_into().unwrap_or(i64::MAX));
        if core::mem::replace(&mut self.limits.metered, steps.is_some()) != steps.is_some() {
            self.invalidate(tier::Dependency::Everything);
            self.interrupt.raise();
        }
    }
}
