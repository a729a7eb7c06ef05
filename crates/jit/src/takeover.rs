//! Handing an interpreted frame over to compiled code at a loop header.

use crate::deopt;
use balas_vm::exec::frame::{Activation, Frame, FrameFlags};
use balas_vm::tier::{Entry, LoopOutcome};
use balas_vm::*;

/// Takes the top frame off the stack while `entry` runs, and leaves one there again for the interpreter.
///
/// # Safety
/// `frame` is a copy of the top frame, and `entry` was compiled for the loop header that it is at.
pub unsafe fn run(vm: &mut Vm, frame: Frame, entry: Entry) -> Result<LoopOutcome> {
    let this = frame.this();
    frame.env.inspect(|env| env.close(vm));
    vm.running.top = vm.running.top.wrapping_add(1);
    let root = vm.running.top.wrapping_sub(1);
    // SAFETY: at a loop the last parameter is the environment, and the registers are read at once.
    let outcome = unsafe {
        type AtLoop = unsafe extern "C" fn(&mut Vm, *const Value, Context, Block, Option<Env>, Option<Env>) -> Outcome;
        std::mem::transmute::<Entry, AtLoop>(entry)(
            vm,
            frame.registers,
            frame.context,
            frame.block,
            frame.outer,
            frame.env,
        )
    };
    // SAFETY: the frame goes back where it was, or takes on the place that it had among its callers.
    unsafe {
        if outcome != deopt::RESUME && outcome != deopt::RESUME_UNWINDING {
            let lambda = frame.flags.contains(FrameFlags::LAMBDA);
            let activation =
                Activation { code: frame.code, context: frame.context, outer: frame.outer, block: frame.block, lambda };
            *frame.registers = this;
            vm.push_frame(activation, frame.registers);
        }
        ((*root).result, (*root).flags) = (frame.result, frame.flags);
    }
    match outcome {
        deopt::RESUME => vm.poll().map(|()| LoopOutcome::Resume),
        deopt::RESUME_UNWINDING => Outcome::UNWIND.into_result().map(LoopOutcome::Returned),
        _ => outcome.into_result().map(LoopOutcome::Returned),
    }
}
