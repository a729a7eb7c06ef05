//! The interpreter's place in the running frame.

use super::Seen;
use crate::exec::code::Side;
use crate::exec::frame::Frame;
use crate::*;
use balas_bytecode::{CallSite, Insn, NativeId, Offset, Reg, SiteBlock, SiteId, Span};

/// The top frame's position, held in machine registers.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub frame: *mut Frame,
    pub registers: *mut Value,
    pub pc: *const Insn,
    pub to_side: isize,
}

// SAFETY of every method: the compiler keeps operands within their frame and their unit's tables.
impl Cursor {
    #[inline(always)]
    pub fn at_top(vm: &Vm) -> Cursor {
        let frame = unsafe { &*vm.running.top };
        Cursor { frame: vm.running.top, registers: frame.registers, pc: frame.pc, to_side: frame.code.to_side }
    }

    #[inline(always)]
    pub fn frame<'a>(self) -> &'a mut Frame {
        unsafe { &mut *self.frame }
    }

    #[inline(always)]
    pub fn code(self) -> Code {
        self.frame().code
    }

    #[inline(always)]
    pub fn side<'a>(self) -> &'a Side {
        unsafe { &*self.pc.wrapping_byte_offset(self.to_side).cast() }
    }

    #[inline(always)]
    pub fn site<'a>(self, site: SiteId) -> &'a CallSite {
        unsafe { self.code().get().unit.sites.get_unchecked(site.index()) }
    }

    #[inline(always)]
    pub fn slot(self, register: Reg) -> *mut Value {
        unsafe { self.registers.add(register.index()) }
    }

    #[inline(always)]
    pub fn get(self, register: Reg) -> Value {
        unsafe { *self.slot(register) }
    }

    #[inline(always)]
    pub fn set(self, register: Reg, value: impl Into<Value>) {
        unsafe { *self.slot(register) = value.into() }
    }

    #[inline(always)]
    pub fn span<'a>(self, span: Span) -> &'a [Value] {
        unsafe { core::slice::from_raw_parts(self.slot(span.first), span.count as usize) }
    }

    #[inline(always)]
    pub fn outer(self, depth: u16) -> Env {
        let first = unsafe { self.frame().outer.unwrap_unchecked() };
        (1..depth).fold(first, |env, _| unsafe { env.outer().unwrap_unchecked() })
    }

    /// Publishes the position, before anything that may call or raise.
    #[inline(always)]
    pub fn save(self) {
        self.frame().pc = self.pc;
    }

    /// As `save`, and returns the position as a number.
    #[inline(always)]
    pub fn position(self) -> usize {
        self.save();
        self.frame().position()
    }

    /// Moves so that the usual step lands on the target.
    #[inline(always)]
    pub fn jump(&mut self, to: Offset) {
        self.pc = self.pc.wrapping_offset(to.0 as isize - 1);
    }

    #[inline(always)]
    pub fn branch(&mut self, taken: bool, to: Offset) {
        if taken {
            Seen::TAKEN.note(self.side());
            self.jump(to);
        } else {
            Seen::FELL_THROUGH.note(self.side());
        }
    }

    /// Does the next instruction too, if it only branches on the `value` just put in `register`.
    #[inline(always)]
    pub fn follow_test(&mut self, register: Reg, value: Value) {
        let (test, to, when) = match unsafe { *self.pc.add(1) } {
            Insn::JumpUnless { test, to } => (test, to, false),
            Insn::JumpIf { test, to } => (test, to, true),
            _ => return,
        };
        if test == register {
            self.pc = self.pc.wrapping_add(1);
            self.branch(value.is_truthy() == when, to);
        }
    }

    /// After a jump back, does the `loop` there too, if all it has to do is count.
    #[inline(always)]
    pub fn pass_loop(&mut self, vm: &Vm) {
        let header = Cursor { pc: self.pc.wrapping_add(1), ..*self };
        let turns = header.side().word.get().wrapping_add(1);
        if turns as i32 <= vm.thresholds.turns && !vm.is_interrupted() {
            header.side().word.set(turns);
            *self = header;
        }
    }

    /// The block that `site`, whose window is at `window`, passes.
    #[inline(always)]
    pub fn block(self, vm: &mut Vm, site: &CallSite, window: Reg) -> Block {
        match site.block {
            SiteBlock::None => None,
            SiteBlock::Passed => self.get(window.plus(1 + site.argument_registers())).cast(),
            SiteBlock::Literal(child) => {
                let body = ProcBody::Ruby(self.code().child(vm, child), self.frame().environment(vm));
                Some(Proc::new(vm, body, false))
            }
        }
    }

    /// Calls a primitive.
    #[inline(always)]
    pub fn primitive(self, vm: &mut Vm, primitive: NativeId, args: Span) -> Result<Value> {
        self.save();
        let (native, info) = (vm.natives[primitive.index()], ArgInfo::new(args.count as usize, false));
        unsafe { (native.call)(vm, self.get(Reg::SELF), self.slot(args.first), info, self.frame().method_block()) }
            .into_result()
    }
}
