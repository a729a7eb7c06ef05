//! Interpreted frames, and the chain that interleaves them with native and compiled ones.

use crate::*;
use balas_bytecode::{Insn, Reg};
use core::sync::atomic::{Ordering::Release, compiler_fence};

/// Frames grow down from the end of a stack's memory while their registers grow up from its start.
#[repr(C)]
pub struct Frame {
    pub registers: *mut Value,
    /// The instruction under way. It is written before anything that may call or raise.
    pub pc: *const Insn,
    pub code: Code,
    pub context: Context,
    /// The environment around a block.
    pub outer: Option<Env>,
    /// The block passed to this frame.
    pub block: Block,
    pub env: Option<Env>,
    /// The caller's register for the result.
    pub result: Reg,
    pub flags: FrameFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FrameFlags: u16 {
        /// A block that runs as a lambda.
        const LAMBDA = 1;
        /// An `initialize` that `new` called: its result is `self`.
        const CONSTRUCTOR = 1 << 1;
        /// It returns to Rust or to compiled code.
        const ENTRY = 1 << 2;
    }
}

/// What a frame needs besides its registers.
#[derive(Clone, Copy)]
pub struct Activation {
    pub code: Code,
    pub context: Context,
    pub outer: Option<Env>,
    pub block: Block,
    pub lambda: bool,
}

/// A record on the native stack, for each Rust method, run of the interpreter and compiled frame.
#[repr(C)]
pub struct Link {
    pub previous: *const Link,
    /// [`Link::NATIVE`], [`Link::INTERPRETER`], or an address that means something to the tier.
    pub kind: usize,
    /// The method, the top frame from before the run, or the tier's own.
    pub data: usize,
}

impl Link {
    pub const NATIVE: usize = 0;
    pub const INTERPRETER: usize = 1;

    pub fn is_compiled(&self) -> bool {
        self.kind > Link::INTERPRETER
    }
}

impl Frame {
    pub fn position(&self) -> usize {
        (self.pc as usize - self.code.insns as usize) / size_of::<Insn>()
    }

    pub fn jump_to(&mut self, position: usize) {
        self.pc = &self.code.get().unit.insns[position];
    }

    #[inline(always)]
    pub fn this(&self) -> Value {
        // SAFETY: every frame has this register.
        unsafe { *self.registers }
    }

    /// The block of the enclosing method.
    #[inline(always)]
    pub fn method_block(&self) -> Block {
        self.outer.map_or(self.block, Env::block)
    }

    /// Its environment, made now if need be. The frame is on the running stack.
    #[inline(always)]
    pub fn environment(&mut self, vm: &mut Vm) -> Env {
        self.env.unwrap_or_else(|| {
            let env = Env::allocate(
                vm,
                self.code,
                self.context,
                self.outer,
                self.block,
                self.flags.contains(FrameFlags::LAMBDA),
            );
            // SAFETY: the frame closes it when it is popped.
            unsafe { env.open(vm, self.registers) };
            *self.env.insert(env)
        })
    }
}

impl Vm {
    /// Registers past a frame's own that it may use to pass an operator's arguments.
    pub(crate) const SCRATCH: usize = 4;

    /// The first register that no frame is using, if a frame for `code` fits there.
    #[inline(always)]
    pub fn free_registers(&mut self, code: Code) -> Result<*mut Value> {
        let registers = self.running.free_registers();
        if self.fits(registers, code) { Ok(registers) } else { Err(self.stack_overflow()) }
    }

    /// Raises SystemStackError unless frames for all these fit, one above another.
    pub fn check_room(&mut self, codes: impl Iterator<Item = Code>) -> Result<()> {
        let needed: usize =
            codes.map(|code| (code.registers as usize + Vm::SCRATCH) * size_of::<Value>() + size_of::<Frame>()).sum();
        let room = (self.running.top as usize).saturating_sub(self.running.free_registers() as usize);
        if needed <= room { Ok(()) } else { Err(self.stack_overflow()) }
    }

    #[inline(always)]
    pub(crate) fn fits(&self, registers: *mut Value, code: Code) -> bool {
        registers.wrapping_add(code.registers as usize + Vm::SCRATCH) <= self.running.top.wrapping_sub(1).cast()
    }

    /// Pushes a frame at its first instruction.
    ///
    /// # Safety
    /// The frame [fits](Vm::free_registers), and its locals are written before anything is allocated.
    #[inline(always)]
    pub unsafe fn push_frame<'a>(&mut self, activation: Activation, registers: *mut Value) -> &'a mut Frame {
        let Activation { code, context, outer, block, lambda } = activation;
        let flags = if lambda { FrameFlags::LAMBDA } else { FrameFlags::empty() };
        unsafe {
            let frame = self.running.top.sub(1);
            frame.write(Frame {
                registers,
                pc: code.insns,
                code,
                context,
                outer,
                block,
                env: None,
                result: Reg::SELF,
                flags,
            });
            // A profiler's signal must never find a frame or a link that is half written.
            compiler_fence(Release);
            self.running.top = frame;
            &mut *frame
        }
    }

    /// Runs `body` with a link on the chain.
    #[inline(always)]
    pub(crate) fn linked<T>(&mut self, kind: usize, data: usize, body: impl FnOnce(&mut Vm) -> T) -> T {
        let link = Link { previous: self.running.link, kind, data };
        compiler_fence(Release);
        self.running.link = &link;
        let result = body(self);
        self.running.link = link.previous;
        result
    }
}
