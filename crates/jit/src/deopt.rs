//! Reading a compiled frame: describing its logical frames, making the objects that it left
//! unallocated, and handing it over to the interpreter.

use crate::backend::Registers;
use crate::layout::word;
use crate::machine::{FrameMaps, Machine};
use crate::runtime;
use crate::site::{FrameSnapshot, Located, Reason, Site, SiteId, SiteKind, Spot, Val, VirtualKind};
use balas_bytecode::{HandlerKind, Insn};
use balas_vm::error::{Jump, JumpTarget};
use balas_vm::exec::frame::{Activation, Frame, FrameFlags, Link};
use balas_vm::exec::walk::FrameBody;
use balas_vm::*;

/// What code that took over a loop returns once it has put its frames back on the stack. The
/// second says that they are to be unwound.
pub const RESUME: Outcome = Outcome(0x34);
pub const RESUME_UNWINDING: Outcome = Outcome(0x3c);

/// A compiled frame that is stopped at a site.
#[derive(Clone, Copy)]
pub struct Stopped<'a> {
    area: *mut u64,
    machine: Machine,
    maps: &'a FrameMaps,
    number: SiteId,
    site: Site,
    /// At an exit.
    registers: Option<&'a Registers>,
    snapshot: &'a Located,
}

/// The code that a link belongs to.
pub fn machine_of(link: &Link) -> Machine {
    // SAFETY: compiled code puts it there.
    unsafe { Gc::from_value_unchecked(Value::from_bits((link.data & !(word::DISTURBED | word::HAS_MEMO)) as u64)) }
}

impl<'a> Stopped<'a> {
    fn at(machine: Machine, area: *mut u64, site: usize) -> Stopped<'a> {
        let maps = &machine.get().finished().frames;
        let (number, site) = (SiteId(site as u32), maps.sites[site]);
        Stopped {
            area,
            machine,
            maps,
            number,
            site,
            registers: None,
            snapshot: &maps.snapshots[site.snapshot.0 as usize],
        }
    }

    /// The frame that `link` starts, which is in a call.
    pub fn in_call(link: *const Link) -> Stopped<'a> {
        // SAFETY: the link is the start of the frame's area.
        let (machine, site) = unsafe { (machine_of(&*link), (*link).kind - word::FIRST_SITE) };
        Stopped::at(machine, link.cast_mut().cast(), site)
    }

    fn word(&self, index: u32) -> u64 {
        // SAFETY: the layout's words are in the area.
        unsafe { *self.area.add(index as usize) }
    }

    #[inline]
    fn bits(&self, spot: Spot) -> u64 {
        match spot {
            Spot::Word(index) => self.word(index),
            Spot::Held(ssa) => {
                let (.., register) =
                    self.maps.held[self.maps.held.partition_point(|held| (held.0, held.1) < (self.number, ssa))];
                self.registers.expect("at a call every value is in the frame")[usize::from(register)]
            }
            Spot::Constant(index) => self.maps.constants[index as usize],
        }
    }

    /// What has been made for the frame so far: each frame's environment, then each virtual object.
    fn memo(&self) -> Option<Array> {
        let has_memo =
            matches!(self.site.kind, SiteKind::Call { .. }) && self.word(word::MACHINE) as usize & word::HAS_MEMO != 0;
        // SAFETY: `Thaw::new` put it there.
        has_memo.then(|| unsafe { Value::from_bits(self.word(word::MEMO)) }.cast()).flatten()
    }

    /// A value that exists without being made.
    #[inline]
    fn peek(&self, value: Val<Spot>) -> Option<Value> {
        match value {
            Val::Const(constant) => Some(constant),
            // SAFETY: the code keeps a value there.
            Val::Tagged(spot) => Some(unsafe { Value::from_bits(self.bits(spot)) }),
            _ => None,
        }
    }

    /// The environment of the frame at `depth`, if it has been made.
    #[inline]
    fn existing_env(&self, depth: usize) -> Option<Env> {
        self.peek(self.snapshot.frames[depth].env).or_else(|| self.memo()?.get(depth))?.cast()
    }

    fn context(&self, frame: &FrameSnapshot<Spot>) -> Context {
        let context = match (frame.context, frame.outer) {
            (Val::Unset, Val::Env(depth)) => Some(self.context(&self.snapshot.frames[depth as usize])),
            (Val::Unset, outer) => self.peek(outer).and_then(Value::cast).map(Env::context),
            // SAFETY: the builder keeps nothing else there.
            (context, _) => self.peek(context).map(|context| unsafe { Gc::from_value_unchecked(context) }),
        };
        context.expect("a frame has a context, or an environment with one")
    }

    /// The depth of the `index`th logical frame, counting from the innermost and from any Rust method.
    fn depth(&self, index: usize) -> Option<usize> {
        let in_native = matches!(self.site.kind, SiteKind::Call { native: Some(_), .. });
        (self.snapshot.frames.len() - 1 + usize::from(in_native)).checked_sub(index)
    }

    pub fn describe(&self, index: usize) -> Option<FrameBody> {
        let depth = self.depth(index)?;
        let Some(frame) = self.snapshot.frames.get(depth) else {
            return if let SiteKind::Call { native, .. } = self.site.kind {
                native.map(FrameBody::Native)
            } else {
                None
            };
        };
        let env = self.existing_env(depth);
        Some(FrameBody::Ruby { code: frame.code, pc: frame.pc as usize, context: self.context(frame), env })
    }

    pub fn caller_environment(&self) -> Option<Env> {
        self.peek(self.snapshot.caller_env)?.cast()
    }

    /// The environment of a logical frame. The code did not expect that, and leaves after its call.
    pub fn environment(self, vm: &mut Vm, index: usize) -> Env {
        let thaw = Thaw::new(vm, self);
        // SAFETY: the frame is in a call, so it has these words.
        unsafe {
            *self.area.add(word::MEMO as usize) = Value::from(thaw.memo).bits();
            *self.area.add(word::MACHINE as usize) |= (word::DISTURBED | word::HAS_MEMO) as u64;
        }
        thaw.env(vm, self.depth(index).expect("the walker found this frame"))
    }

    /// Whether compiling again would give the call a handler that it lacks.
    fn is_newly_rescued(&self) -> bool {
        let has_handler =
            |frame: &&FrameSnapshot<Spot>| frame.code.unit.handlers_at(frame.pc as usize).next().is_some();
        let is_noted = |frame: &FrameSnapshot<Spot>| interp::Seen::has_raised(frame.code, frame.pc as usize);
        matches!(self.site.kind, SiteKind::Call { catches: false, .. })
            && self.snapshot.frames.iter().map(|frame| &**frame).rfind(has_handler).is_some_and(is_noted)
    }

    /// What the frame gives if unwinding runs none of its code: it passes through, or is a `return` from the outermost.
    fn unwound(&self, thrown: Value) -> Option<Option<Value>> {
        let jump = thrown.cast::<Gc<Jump>>();
        for (depth, frame) in self.snapshot.frames.iter().enumerate().rev() {
            let mut handlers = frame.code.unit.handlers_at(frame.pc as usize);
            if handlers.any(|handler| jump.is_none() || handler.kind == HandlerKind::Ensure) {
                return None;
            }
            match jump.map(|jump| (jump.target, jump.value)) {
                Some((JumpTarget::Return(env), value)) if depth == 0 && self.existing_env(0) == Some(env) => {
                    return Some(Some(value));
                }
                Some((JumpTarget::Return(env) | JumpTarget::Break(env), _))
                    if self.existing_env(depth) == Some(env) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        Some(None)
    }
}

/// Makes what a frame left unallocated, each object once.
struct Thaw<'a> {
    frame: Stopped<'a>,
    memo: Array,
}

impl<'a> Thaw<'a> {
    fn new(vm: &mut Vm, frame: Stopped<'a>) -> Thaw<'a> {
        let memo = frame.memo().unwrap_or_else(|| {
            let count = frame.snapshot.frames.len() + frame.snapshot.virtuals.len();
            let memo = Array::with_capacity(vm, count);
            (0..count).for_each(|_| memo.push(vm, Value::NIL));
            memo
        });
        Thaw { frame, memo }
    }

    fn made(&self, index: usize) -> Option<Value> {
        self.memo.get(index)?.non_nil()
    }

    fn value(&self, vm: &mut Vm, value: Val<Spot>) -> Value {
        match value {
            Val::Float(spot) => vm.float(f64::from_bits(self.frame.bits(spot))),
            Val::Bool(spot) => Value::bool(self.frame.bits(spot) as u8 != 0),
            Val::Parked(place) => {
                let word = self.frame.maps.parking + 2 * place;
                runtime::unpark(vm, &[self.frame.word(word), self.frame.word(word + 1)])
            }
            Val::Env(depth) => self.env(vm, depth.into()).into(),
            Val::Virtual(id) => self.object(vm, id),
            _ => self.frame.peek(value).unwrap_or_default(),
        }
    }

    fn object(&self, vm: &mut Vm, id: u32) -> Value {
        let snapshot = self.frame.snapshot;
        let position = snapshot.virtuals.iter().position(|object| object.0 == id).expect("a snapshot has its objects");
        let (index, (_, kind, fields)) = (snapshot.frames.len() + position, &snapshot.virtuals[position]);
        let values = Array::with_capacity(vm, fields.len());
        for &field in fields.iter().filter(|_| self.made(index).is_none()) {
            let value = self.value(vm, field);
            values.push(vm, value);
        }
        // Making a closure's environment may have made the closure.
        self.made(index).unwrap_or_else(|| {
            let object = match (*kind, values.get(0).and_then(Value::cast)) {
                (VirtualKind::Closure { code, lambda }, Some(env)) => {
                    Proc::new(vm, ProcBody::Ruby(code, env), lambda).into()
                }
                (VirtualKind::Jump { is_break }, Some(env)) => {
                    runtime::new_jump(vm, env, values.at(1), is_break.into()).into()
                }
                (VirtualKind::Object { shape, flags }, _) => {
                    Object::with_fields(vm, flags, shape, values.as_slice()).into()
                }
                (VirtualKind::Hash { flagged }, _) => runtime::symbol_hash(vm, values.as_slice(), flagged).into(),
                _ => values.into(),
            };
            self.memo.set(vm, index, object);
            object
        })
    }

    fn existing_env(&self, depth: usize) -> Option<Env> {
        self.frame.peek(self.frame.snapshot.frames[depth].env).or_else(|| self.made(depth))?.cast()
    }

    fn activation(&self, vm: &mut Vm, frame: &FrameSnapshot<Spot>) -> Activation {
        let (outer, block) = (self.value(vm, frame.outer).cast(), self.value(vm, frame.block).cast());
        Activation { code: frame.code, context: self.frame.context(frame), outer, block, lambda: frame.lambda }
    }

    fn env(&self, vm: &mut Vm, depth: usize) -> Env {
        let frame = &self.frame.snapshot.frames[depth];
        let Activation { code, context, outer, block, lambda } = self.activation(vm, frame);
        self.existing_env(depth).unwrap_or_else(|| {
            let env = Env::new(vm, code, Value::NIL, context, outer, block);
            if lambda {
                env.mark_lambda();
            }
            self.memo.set(vm, depth, env.into());
            for &(register, value) in frame.registers.iter().filter(|entry| entry.0.0 < code.locals) {
                let value = self.value(vm, value);
                env.set(vm, register, value);
            }
            env
        })
    }

    /// Pushes an interpreter frame for each logical one, and returns the outermost.
    fn push_frames(&self, vm: &mut Vm) -> Result<*mut Frame> {
        let frames = &self.frame.snapshot.frames;
        // Everything is made first, since that decides which frames have environments.
        let (held, mut activations) = (Array::with_capacity(vm, 0), Vec::new());
        for frame in frames {
            activations.push(self.activation(vm, frame));
            for &(_, value) in &frame.registers {
                let value = self.value(vm, value);
                held.push(vm, value);
            }
        }
        let (first, mut values) = (vm.running.top.wrapping_sub(1), held.iter());
        vm.check_room(frames.iter().map(|frame| frame.code))?;
        for (depth, (frame, activation)) in frames.iter().zip(activations).enumerate() {
            let (registers, env) = (vm.free_registers(frame.code)?, self.existing_env(depth));
            // SAFETY: the frame fits, and these registers are its own.
            unsafe {
                std::slice::from_raw_parts_mut(registers, frame.code.locals.into()).fill(Value::NIL);
                frame
                    .registers
                    .iter()
                    .zip(&mut values)
                    .for_each(|(entry, value)| *registers.add(entry.0.index()) = value);
                let pushed = vm.push_frame(activation, registers);
                pushed.jump_to(frame.pc as usize);
                pushed.flags.set(FrameFlags::CONSTRUCTOR, frame.constructor);
                (pushed.result, pushed.env) = (frame.result, env);
                if let Some(env) = env {
                    registers.copy_from_nonoverlapping(env.slots().as_ptr(), env.slots().len());
                    env.open(vm, registers);
                }
            }
        }
        Ok(first)
    }
}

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
    let (vm, frame) =
        (unsafe { &mut *machine.vm }, Stopped { registers: Some(registers), ..Stopped::at(machine, area, site) });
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
