//! Reading a compiled frame, and describing its logical frames.

use super::thaw::Thaw;
use crate::backend::Registers;
use crate::layout::word;
use crate::machine::{FrameMaps, Machine};
use crate::site::{FrameSnapshot, Located, Site, SiteId, SiteKind, Spot, Val};
use balas_bytecode::HandlerKind;
use balas_vm::error::{Jump, JumpTarget};
use balas_vm::exec::frame::Link;
use balas_vm::exec::walk::FrameBody;
use balas_vm::*;

/// A compiled frame that is stopped at a site.
#[derive(Clone, Copy)]
pub struct Stopped<'a> {
    area: *mut u64,
    pub(super) machine: Machine,
    pub(super) maps: &'a FrameMaps,
    number: SiteId,
    pub(super) site: Site,
    /// At an exit.
    pub(super) registers: Option<&'a Registers>,
    pub(super) snapshot: &'a Located,
}

/// The code that a link belongs to.
pub fn machine_of(link: &Link) -> Machine {
    // SAFETY: compiled code puts it there.
    unsafe { Gc::from_value_unchecked(Value::from_bits((link.data & !(word::DISTURBED | word::HAS_MEMO)) as u64)) }
}

impl<'a> Stopped<'a> {
    pub(super) fn at(machine: Machine, area: *mut u64, site: usize) -> Stopped<'a> {
        let maps = &machine.get().finished().frames;
        let (number, site) = (SiteId(site as u32), maps.sites[site]);
        Stopped { area, machine, maps, number, site, registers: None, snapshot: &maps.snapshots[site.snapshot.index()] }
    }

    /// The frame that `link` starts, which is in a call.
    pub fn in_call(link: *const Link) -> Stopped<'a> {
        // SAFETY: the link is the start of the frame's area.
        let (machine, site) = unsafe { (machine_of(&*link), (*link).kind - word::FIRST_SITE) };
        Stopped::at(machine, link.cast_mut().cast(), site)
    }

    pub(super) fn word(&self, index: u32) -> u64 {
        // SAFETY: the layout's words are in the area.
        unsafe { *self.area.add(index as usize) }
    }

    #[inline]
    pub(super) fn bits(&self, spot: Spot) -> u64 {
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
    pub(super) fn memo(&self) -> Option<Array> {
        let has_memo =
            matches!(self.site.kind, SiteKind::Call { .. }) && self.word(word::MACHINE) as usize & word::HAS_MEMO != 0;
        // SAFETY: `Thaw::new` put it there.
        has_memo.then(|| unsafe { Value::from_bits(self.word(word::MEMO)) }.cast()).flatten()
    }

    /// A value that exists without being made.
    #[inline]
    pub(super) fn peek(&self, value: Val<Spot>) -> Option<Value> {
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

    pub(super) fn context(&self, frame: &FrameSnapshot<Spot>) -> Context {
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
    pub(super) fn is_newly_rescued(&self) -> bool {
        let has_handler =
            |frame: &&FrameSnapshot<Spot>| frame.code.unit.handlers_at(frame.pc as usize).next().is_some();
        let is_noted = |frame: &FrameSnapshot<Spot>| interp::Seen::has_raised(frame.code, frame.pc as usize);
        matches!(self.site.kind, SiteKind::Call { catches: false, .. })
            && self.snapshot.frames.iter().map(|frame| &**frame).rfind(has_handler).is_some_and(is_noted)
    }

    /// What the frame gives if unwinding runs none of its code: it passes through, or is a `return` from the outermost.
    pub(super) fn unwound(&self, thrown: Value) -> Option<Option<Value>> {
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
