//! Handing a compiled frame over to the interpreter.

mod stopped;
mod thaw;

pub use stopped::{Stopped, machine_of};

use crate::backend::Registers;
use crate::layout::word;
use crate::machine::Machine;
use crate::site::{Reason, SiteKind, Val};
use balas_bytecode::Insn;
use balas_vm::exec::frame::{Frame, FrameFlags, Link};
use balas_vm::*;
use thaw::Thaw;

/// What code that took over a loop returns once it has put its frames back on the stack. The
/// second says that they are to be unwound.
pub const RESUME: Outcome = Outcome(0x34);
pub const RESUME_UNWINDING: Outcome = Outcome(0x3c);

fn unlink(vm: &mut Vm, frame: Stopped) {
    if frame.maps.makes_calls {
        vm.running.link = frame.word(word::PREVIOUS) as *const Link;
    }
}

/// Goes on with frames that have been pushed.
fn resume(vm: &mut Vm, machine: Machine, first: *mut Frame, state: Result<()>) -> Outcome {
    match (machine.target.start, state) {
        (crate::build::Start::Call, state) => {
            // SAFETY: they were pushed for this.
            let outcome = unsafe { vm.interpret(first, state) }.into();
            // The code is still on the native stack, and must not be collected before this returns to it.
            std::hint::black_box(machine);
            outcome
        }
        (_, Ok(())) => RESUME,
        (_, Err(_)) => RESUME_UNWINDING,
    }
}

/// Where a guard that fails goes.
///
/// # Safety
/// `area` is a compiled frame that has written its machine and its site there.
pub unsafe extern "C" fn exit(registers: &Registers, area: *mut u64) -> Outcome {
    let (machine, site) = unsafe { (machine_of(&*area.cast()), *area.add(word::EXIT as usize) as usize) };
    let (vm, mut frame) = (unsafe { &mut *machine.vm }, Stopped::at(machine, area, site));
    frame.registers = Some(registers);
    unlink(vm, frame);
    let Ok(first) = Thaw::new(vm, frame).push_frames(vm) else { return Outcome::UNWIND };
    if let (Some(jit), SiteKind::Exit { reason, code, pc }) = (machine.jit.upgrade(), frame.site.kind) {
        jit.exited(machine, site, reason, (code, pc));
    }
    resume(vm, machine, first, Ok(()))
}

/// Where a call goes that has raised, or during which the frame was disturbed.
pub extern "C" fn after_call(vm: &mut Vm, area: *mut u64, outcome: Outcome) -> Outcome {
    let frame @ Stopped { machine, .. } = Stopped::in_call(area.cast());
    unlink(vm, frame);
    let result = outcome.into_result().map_err(|unwind| vm.catch(unwind));
    if let Err(thrown) = result
        && machine.target.start == crate::build::Start::Call
        && let Some(returned) = frame.unwound(thrown)
    {
        return returned.ok_or_else(|| vm.rethrow(thrown)).into();
    }
    let thaw = Thaw::new(vm, frame);
    let result = result.map(|value| {
        if frame.snapshot.constructed == Val::Unset { value } else { thaw.value(vm, frame.snapshot.constructed) }
    });
    let Ok(first) = thaw.push_frames(vm) else { return Outcome::UNWIND };
    if let (Some(jit), Some(innermost)) = (machine.jit.upgrade(), frame.snapshot.frames.last()) {
        let reason = match result {
            _ if frame.memo().is_some() => Reason::Inspected,
            Ok(_) => Reason::Invalidated,
            Err(thrown) if thrown.shape().is_visible() && frame.is_newly_rescued() => Reason::Rescued,
            Err(_) => Reason::Unwinding,
        };
        jit.exited(machine, frame.word(word::SITE) as usize - word::FIRST_SITE, reason, (innermost.code, innermost.pc));
    }
    let value = match result {
        Ok(value) => value,
        Err(thrown) => {
            let unwind = vm.rethrow(thrown);
            return resume(vm, machine, first, Err(unwind));
        }
    };
    // SAFETY: the frames have just been pushed, and an instruction's operands are within its frame.
    unsafe {
        let top = &mut *vm.running.top;
        match (*top.pc, frame.site.kind) {
            (Insn::DelegateLeave { .. }, _) => {
                (*first).flags |= FrameFlags::ENTRY;
                if let Some(result) = vm.leave(value) {
                    return Ok(result).into();
                }
                (*first).flags.remove(FrameFlags::ENTRY);
            }
            (Insn::Destructure { into, .. } | Insn::DestructureRest { into, .. }, _) => {
                let values = value.cast::<Array>().into_iter().flat_map(Array::iter);
                into.range().zip(values).for_each(|(index, value)| *top.registers.add(index) = value);
            }
            (_, SiteKind::Call { result: Some(result), .. }) => *top.registers.add(result.index()) = value,
            _ => {}
        }
        (*vm.running.top).pc = (*vm.running.top).pc.add(1);
    }
    resume(vm, machine, first, Ok(()))
}
