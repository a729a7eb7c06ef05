//! The interpreter. Calls between Ruby methods push frames and stay in one native frame.
//!
//! [`dispatch`] holds the loop, and [`short_paths`] and [`short_calls`] its fast paths. Everything slower is a method of [`Vm`] in a
//! sibling module, where compiled code can call it too.

mod calls;
mod cursor;
mod dispatch;
mod names;
pub mod operators;
mod short_calls;
mod short_paths;
mod stepping;
mod unwind;

pub use short_calls::{Pending, SPARE_SLOTS, call_from_compiled};
pub use short_paths::switch_target;

use crate::exec::code::Side;
use crate::exec::frame::{Activation, Frame, FrameFlags, Link};
use crate::tier::Entry;
use crate::*;

bitflags::bitflags! {
    /// What an instruction has met so far.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Seen: u32 {
        /// Two small integers, with a result that fits.
        const INTEGERS = 1;
        const FLOATS = 1 << 1;
        const INTEGER_FLOAT = 1 << 2;
        const FLOAT_INTEGER = 1 << 3;
        /// An Array, and for indexing an index within it.
        const ARRAY = 1 << 4;
        /// An Array and a small index outside `0...length`.
        const OUTSIDE = 1 << 5;
        /// A Hash. At a call, splatted keywords that were not empty.
const HASH = 1 << 6;
        const STRINGS = 1 << 7;
        /// Operands whose identity settles the answer.
        const IDENTITY = 1 << 8;
        /// Anything with no fast path.
        const OTHER = 1 << 9;
        /// More receivers than call caches list.
        const VARIED = 1 << 10;
        const TAKEN = 1 << 11;
        const FELL_THROUGH = 1 << 12;
        /// The cache holds a value.
        const FILLED = 1 << 13;
        /// What it calls has asked for the frame's environment, as a match does to set `$~`.
        const NEEDS_ENV = 1 << 14;
        /// An exception has come out of the call, to a handler in the same frame.
        const RAISED = 1 << 15;
        /// A bit for each [length](Seen::splat_of) that a splatted array has had.
        const SPLAT_LENGTHS = 0xff << 16;
    }
}

impl Seen {
    /// The profile of a call. Other instructions keep other things in its place.
    fn of_call<'a>(code: Code, pc: usize) -> Option<&'a Side> {
        use balas_bytecode::Insn;
        matches!(
            code.unit.insns[pc],
            Insn::Call { .. } | Insn::Super { .. } | Insn::Yield { .. } | Insn::Rethrow { .. }
        )
        .then(|| code.side(pc))
    }

    pub fn has_raised(code: Code, pc: usize) -> bool {
        Seen::of_call(code, pc).is_some_and(|side| Seen::at(side).contains(Seen::RAISED))
    }

    /// The last bit stands for every longer array too.
    #[inline(always)]
    fn splat_of(length: usize) -> Seen {
        Seen::from_bits_retain(1 << (16 + length.min(7)))
    }

    /// The length that every splatted array has had, if they agree.
    pub fn only_splat_length(self) -> Option<usize> {
        (0..7).find(|&length| self & Seen::SPLAT_LENGTHS == Seen::splat_of(length))
    }

    #[inline(always)]
    pub fn at(side: &Side) -> Seen {
        Seen::from_bits_retain(side.word.get())
    }

    #[inline(always)]
    pub(crate) fn note(self, side: &Side) {
        side.word.set(side.word.get() | self.bits());
    }
}

/// A dispatch loop. It gives [`Value::UNDEF`] when the other one is to go on.
pub(crate) type Loop = unsafe fn(&mut Vm) -> Result<Value>;
pub(crate) const STEPPER: Loop = dispatch::run::<true>;

/// How compiled code enters the interpreter, for a method or proc and for a lambda.
pub(crate) const ENTRIES: [Entry; 2] = [entry::<false>, entry::<true>];

unsafe extern "C" fn entry<const LAMBDA: bool>(
    vm: &mut Vm,
    given: *const Value,
    context: Context,
    block: Block,
    outer: Option<Env>,
    code: Code,
) -> Outcome {
    let mut run = || {
        vm.check_stack()?;
        let registers = vm.free_registers(code)?;
        // SAFETY: the frame fits, and the caller has bound the parameters.
        let step = unsafe {
            (0..=code.bound as usize).for_each(|index| registers.add(index).write_volatile(*given.add(index)));
            vm.enter(Activation { code, context, outer, block, lambda: LAMBDA }, registers)?
        };
        vm.finish(step)
    };
    run().into()
}

impl Vm {
    /// Runs the frame that has just been pushed.
    #[inline(never)]
    pub(crate) fn interpret_top(&mut self) -> Result<Value> {
        // SAFETY: it is on top.
        unsafe { self.interpret(self.running.top, Ok(())) }
    }

    /// Runs the frames from the top down to `first`, starting by unwinding if `state` says so.
    ///
    /// # Safety
    /// No other run of the interpreter owns those frames.
    #[inline(always)]
    pub unsafe fn interpret(&mut self, first: *mut Frame, mut state: Result<()>) -> Result<Value> {
        unsafe { (*first).flags |= FrameFlags::ENTRY };
        self.linked(Link::INTERPRETER, first.wrapping_add(1) as usize, |vm| {
            state = state.and_then(|()| vm.poll());
            loop {
                if let Err(unwind) = state
                    && let Some(result) = vm.unwind(unwind)?
                {
                    return Ok(result);
                }
                // SAFETY: there is a frame, and the compiler's code stays within its registers.
                match unsafe { vm.tracing.stepper.unwrap_or(dispatch::run::<false>)(vm) } {
                    Ok(Value::UNDEF) => state = Ok(()),
                    Ok(result) => return Ok(result),
                    Err(unwind) => state = Err(unwind),
                }
            }
        })
    }
}
