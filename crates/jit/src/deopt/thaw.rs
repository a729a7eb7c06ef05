//! Making the objects, environments and interpreter frames that compiled code did without.

use super::stopped::Stopped;
use crate::runtime;
use crate::site::{FrameSnapshot, Spot, Val, VirtualKind};
use balas_vm::exec::frame::{Activation, Frame, FrameFlags};
use balas_vm::*;

/// Makes what a frame left unallocated, each object once.
pub(super) struct Thaw<'a> {
    frame: Stopped<'a>,
    pub memo: Array,
}

impl<'a> Thaw<'a> {
    pub(super) fn new(vm: &mut Vm, frame: Stopped<'a>) -> Thaw<'a> {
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

    pub(super) fn value(&self, vm: &mut Vm, value: Val<Spot>) -> Value {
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

    pub(super) fn env(&self, vm: &mut Vm, depth: usize) -> Env {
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
    pub(super) fn push_frames(&self, vm: &mut Vm) -> Result<*mut Frame> {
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
