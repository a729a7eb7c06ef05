//! Leaving frames: by returning, and by unwinding to a handler or a jump's target.

use crate::error::{Jump, JumpTarget};
use crate::exec::frame::{Frame, FrameFlags};
use crate::*;
use balas_bytecode::{HandlerKind, Insn, UnitKind};

impl Vm {
    /// # Safety
    /// There is a frame. It is good until the next is pushed.
    #[inline(always)]
    unsafe fn pop_frame<'a>(&mut self) -> &'a Frame {
        let frame = unsafe { &*self.running.top };
        if let Some(env) = frame.env {
            env.close(self);
        }
        self.running.top = self.running.top.wrapping_add(1);
        frame
    }

    /// Pops the top frame. Returns its result if that goes to Rust; otherwise the caller has it, and
    /// is still at its call.
    #[inline(always)]
    pub fn leave(&mut self, mut value: Value) -> Option<Value> {
        // SAFETY: there is a frame, and one below it unless it is an entry.
        unsafe {
            let frame = self.pop_frame();
            if frame.flags.intersects(FrameFlags::CONSTRUCTOR | FrameFlags::ENTRY) {
                if frame.flags.contains(FrameFlags::CONSTRUCTOR) {
                    value = frame.this();
                }
                if frame.flags.contains(FrameFlags::ENTRY) {
                    return Some(value);
                }
            }
            *(*self.running.top).registers.add(frame.result.index()) = value;
        }
        None
    }

    /// Pops frames until one takes the exception or jump. `Ok(None)` means that the top frame is
    /// ready to go on; otherwise the entry frame has returned or been unwound.
    #[inline(never)]
    pub(super) fn unwind(&mut self, unwind: Unwind) -> Result<Option<Value>> {
        let mut thrown = self.catch(unwind);
        loop {
            let jump = thrown.cast::<Gc<Jump>>();
            // SAFETY: the loop ends at the entry frame, and operands are within their frame.
            unsafe {
                let frame = &mut *self.running.top;
                let arrives =
                    |target: fn(Env) -> JumpTarget| jump.filter(|jump| frame.env.map(target) == Some(jump.target));
                if let (Some(jump), Insn::Call { dst, .. } | Insn::Super { dst, .. }) =
                    (arrives(JumpTarget::Break), *frame.pc)
                {
                    *frame.registers.add(dst.index()) = jump.value;
                    frame.pc = frame.pc.add(1);
                    return Ok(None);
                }
                let (returning, mut handlers) =
                    (arrives(JumpTarget::Return), frame.code.get().unit.handlers_at(frame.position()));
                let may_handle = self.limits.halt().is_none() || frame.code.unit.is_core();
                if let Some(handler) =
                    handlers.find(|handler| may_handle && (jump.is_none() || handler.kind == HandlerKind::Ensure))
                {
                    super::Seen::of_call(frame.code, frame.position())
                        .filter(|_| jump.is_none())
                        .inspect(|side| super::Seen::RAISED.note(side));
                    *frame.registers.add(handler.caught.index()) = thrown;
                    frame.jump_to(handler.target as usize);
                    return Ok(None);
                }
                if self.tracing.stepper.is_some()
                    && let Err(unwind) = super::stepping::leaving(self, returning.map_or(Value::NIL, |jump| jump.value))
                {
                    thrown = self.catch(unwind);
                } else if let Some(jump) = returning {
                    let result = self.leave(jump.value);
                    if result.is_none() {
                        (*self.running.top).pc = (*self.running.top).pc.add(1);
                    }
                    return Ok(result);
                }
                if self.pop_frame().flags.contains(FrameFlags::ENTRY) {
                    return Err(self.rethrow(thrown));
                }
            }
        }
    }

    /// `break` in the block `code`, which is not running as a lambda, written in `outer`.
    pub fn start_break(&mut self, code: Code, outer: Env, value: Value) -> Unwind {
        let giver = self.frames().ruby().find(|frame| frame.existing_env() == Some(outer));
        if giver.is_some_and(|frame| frame.code.unit.passes_block(frame.pc, &code.unit)) {
            return self.jump(JumpTarget::Break(outer), value);
        }
        self.local_jump_error("break from proc-closure", "break", value)
    }

    /// `return` in a block that is not running as a lambda, written in `outer`.
    pub fn start_return(&mut self, outer: Env, value: Value) -> Unwind {
        let is_running = |&target: &Env| self.frames().ruby().any(|frame| frame.existing_env() == Some(target));
        let top = self.frames().ruby().next().map(|frame| frame.code.unit.kind);
        let evals_out_of_file = |target: &Env| {
            top == Some(UnitKind::Eval) && matches!(target.code().unit.kind, UnitKind::Main | UnitKind::File)
        };
        match outer.return_target().filter(is_running).filter(|target| !evals_out_of_file(target)) {
            Some(target) => self.jump(JumpTarget::Return(target), value),
            None => self.local_jump_error("unexpected return", "return", value),
        }
    }

    /// `return` in a `class <<` body, which acts as if it were in the code that runs the body.
    pub(super) fn return_past_body(&mut self, value: Value) -> Unwind {
        match self.frames().ruby().find(|frame| frame.code.unit.kind != UnitKind::SingletonClass) {
            Some(frame) => {
                let env = frame.env(self);
                self.start_return(env, value)
            }
            None => self.local_jump_error("unexpected return", "return", value),
        }
    }
}
