//! The interpreter. Calls between Ruby methods push frames and stay in one native frame.
//!
//! [`dispatch`] holds the loop, and [`short_paths`] and [`short_calls`] its fast paths. Everything slower is a
//! method of [`Vm`] in a sibling module, where compiled code can call it too.

mod calls;
mod cursor;
mod dispatch;
mod names;
pub mod operators;
mod seen;
mod short_calls;
mod short_paths;
mod stepping;
mod unwind;

pub use seen::Seen;
pub use short_calls::{Pending, SPARE_SLOTS, call_from_compiled};
pub use short_paths::switch_target;

use crate::exec::frame::{Activation, Frame, FrameFlags, Link};
use crate::tier::Entry;
use crate::*;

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
