//! What the builder knows at one point of the program, and snapshots of it.

use super::Builder;
use crate::analysis::Registers;
use crate::graph::{BlockId, Ssa};
use crate::site::{FrameSnapshot, Snapshot, SnapshotId, Val, VirtualKind};
use balas_bytecode::Reg;
use balas_vm::{Name, ShapeId};
use smallvec::SmallVec;
use std::rc::Rc;

/// It is copied at every branch, so its parts are shared until they are written.
#[derive(Clone, Default)]
pub struct State {
    /// `None` where control does not reach.
    pub block: Option<BlockId>,
    pub frames: SmallVec<Rc<FrameState>, 8>,
    pub virtuals: Rc<Vec<Rc<Virtual>>>,
    pub facts: Rc<Vec<(Fact, Val)>>,
    /// A snapshot since which nothing visible has happened, and that guards may therefore share.
    pub checkpoint: Option<SnapshotId>,
    /// The value of an operation, while its several paths come together.
    pub result: Val,
}

#[derive(Clone)]
pub struct FrameState {
    pub registers: Vec<Val>,
    pub block: Val,
    /// Once it is set, every write to a local goes there too.
    pub env: Val,
}

#[derive(Clone)]
pub struct Virtual {
    pub id: u32,
    /// The place that made it.
    pub origin: u64,
    pub kind: VirtualKind,
    pub fields: Vec<Val>,
    /// The real object, once something has needed it.
    pub escaped: Option<Ssa>,
}

/// Something that has been checked or loaded, and need not be again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Small(Ssa),
    /// A small integer that has compared less than another, so adding one cannot overflow.
    BelowMax(Ssa),
    Heap(Ssa),
    IsArray(Ssa),
    ProcOrNil(Ssa),
    Unboxed(Ssa),
    Boxed(Ssa),
    /// A word of an object that never changes.
    Fixed(Ssa, u32),
    Shape(Ssa, ShapeId),
    NotFrozen(Ssa),
    Field(Ssa, Name),
    /// The length of an array, or where its elements are.
    Storage(Ssa, u32),
    /// A local of an environment, or with `Reg::SELF` where its locals are.
    Local(Ssa, Reg),
}

impl Fact {
    pub fn is_permanent(self) -> bool {
        use Fact::*;
        matches!(self, Small(_) | BelowMax(_) | Heap(_) | IsArray(_) | ProcOrNil(_) | Unboxed(_) | Boxed(_) | Fixed(..))
    }
}

/// A place in a [`State`] that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Register(u16, Reg),
    Block(u16),
    Env(u16),
    Field(u32, usize),
    Result,
}

/// Old facts are forgotten beyond this many, which also keeps values from living too long.
const MAX_FACTS: usize = 80;

impl State {
    pub fn object(&self, id: u32) -> &Virtual {
        self.virtuals.iter().rfind(|object| object.id == id).expect("a virtual object outlives its uses")
    }

    pub fn object_mut(&mut self, id: u32) -> &mut Virtual {
        let object = Rc::make_mut(&mut self.virtuals).iter_mut().rfind(|object| object.id == id);
        Rc::make_mut(object.expect("a virtual object outlives its uses"))
    }

    pub fn frame_mut(&mut self, depth: usize) -> &mut FrameState {
        Rc::make_mut(&mut self.frames[depth])
    }

    /// The same value, as the real object if it has become one.
    pub fn resolve(&self, value: Val) -> Val {
        match value {
            Val::Virtual(id) => self.object(id).escaped.map_or(value, Val::Tagged),
            _ => value,
        }
    }

    pub fn get(&self, slot: Slot) -> Val {
        self.resolve(match slot {
            Slot::Register(depth, register) => self.frames[depth as usize].registers[register.index()],
            Slot::Block(depth) => self.frames[depth as usize].block,
            Slot::Env(depth) => self.frames[depth as usize].env,
            Slot::Field(id, index) => self.object(id).fields.get(index).copied().unwrap_or_default(),
            Slot::Result => self.result,
        })
    }

    pub fn set(&mut self, slot: Slot, value: Val) {
        *match slot {
            Slot::Register(depth, register) => &mut self.frame_mut(depth.into()).registers[register.index()],
            Slot::Block(depth) => &mut self.frame_mut(depth.into()).block,
            Slot::Env(depth) => &mut self.frame_mut(depth.into()).env,
            Slot::Field(id, index) => &mut self.object_mut(id).fields[index],
            Slot::Result => &mut self.result,
        } = value;
    }

    /// Every slot that is set, each object's fields after a slot that holds it.
    pub fn slots(&self) -> Vec<Slot> {
        self.slots_where(|_, _| true)
    }

    /// Those of the [slots](State::slots) that may hold something else in one of `others`.
    pub fn slots_unlike(&self, others: &[State]) -> Vec<Slot> {
        self.slots_where(|depth, read| {
            let (frame, value) = (&self.frames[depth], read(&self.frames[depth]));
            let differs =
                |other: &State| !Rc::ptr_eq(frame, &other.frames[depth]) && read(&other.frames[depth]) != value;
            matches!(value, Val::Virtual(_)) || others.iter().any(differs)
        })
    }

    #[inline(always)]
    fn slots_where(&self, wanted: impl Fn(usize, &dyn Fn(&FrameState) -> Val) -> bool) -> Vec<Slot> {
        let mut slots = Vec::with_capacity(32);
        slots.push(Slot::Result);
        for (depth, frame) in self.frames.iter().enumerate() {
            slots.extend(wanted(depth, &|frame| frame.env).then_some(Slot::Env(depth as u16)));
            slots.extend(wanted(depth, &|frame| frame.block).then_some(Slot::Block(depth as u16)));
            for (index, &value) in frame.registers.iter().enumerate() {
                if !matches!(value, Val::Unset) && wanted(depth, &|frame| frame.registers[index]) {
                    slots.push(Slot::Register(depth as u16, Reg(index as u16)));
                }
            }
        }
        let mut next = 0;
        while let Some(&slot) = slots.get(next) {
            if let Val::Virtual(id) = self.get(slot)
                && !slots.contains(&Slot::Field(id, 0))
            {
                slots.extend((0..self.object(id).fields.len()).map(|index| Slot::Field(id, index)));
            }
            next += 1;
        }
        slots
    }

    pub fn known(&self, fact: Fact) -> Option<Val> {
        self.facts.iter().rfind(|entry| entry.0 == fact).map(|entry| entry.1)
    }

    pub fn knows(&self, fact: Fact) -> bool {
        self.known(fact).is_some()
    }

    pub fn learn(&mut self, fact: Fact, value: Val) {
        let facts = Rc::make_mut(&mut self.facts);
        if facts.len() >= MAX_FACTS {
            let oldest_load = facts.iter().position(|entry| matches!(entry.0, Fact::Field(..) | Fact::Storage(..)));
            facts.remove(oldest_load.filter(|&index| index < MAX_FACTS / 2).unwrap_or(MAX_FACTS / 4));
        }
        facts.push((fact, value));
    }

    pub fn forget(&mut self, stale: impl Fn(Fact) -> bool) {
        if self.facts.iter().any(|entry| stale(entry.0)) {
            Rc::make_mut(&mut self.facts).retain(|entry| !stale(entry.0));
        }
    }

    pub fn shape(&self, object: Ssa) -> Option<ShapeId> {
        self.facts.iter().rev().find_map(|entry| match entry.0 {
            Fact::Shape(known, shape) if known == object => Some(shape),
            Fact::Unboxed(known) if known == object => Some(ShapeId::FLOAT),
            _ => None,
        })
    }

    /// Unsets the innermost frame's temporaries that are not in `live`.
    pub fn keep_only(&mut self, locals: usize, live: &Registers) {
        let depth = self.frames.len() - 1;
        for index in locals..self.frames[depth].registers.len() {
            if !live.has(index) && self.frames[depth].registers[index] != Val::Unset {
                self.frame_mut(depth).registers[index] = Val::Unset;
            }
        }
    }
}

impl Builder<'_> {
    pub(super) fn is_reachable(&self) -> bool {
        self.state.block.is_some()
    }

    /// The state so far. What remains is unreachable.
    pub(super) fn take_state(&mut self) -> State {
        let state = self.state.clone();
        self.state.block = None;
        state
    }

    /// Runs `work` with `state` as the current one.
    pub(super) fn on_edge<T>(&mut self, state: &mut State, work: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.state, state);
        let result = work(self);
        std::mem::swap(&mut self.state, state);
        result
    }

    /// A snapshot from which the interpreter would come to the current instruction.
    pub(super) fn checkpoint(&mut self) -> SnapshotId {
        self.state.checkpoint.unwrap_or_else(|| {
            let (analysis, pc) = (self.scope().analysis.clone(), self.pc());
            let snapshot = self.snapshot(&analysis.live[pc], Val::Unset);
            *self.state.checkpoint.insert(snapshot)
        })
    }

    /// Records every frame, the innermost with the temporaries in `live`.
    pub(super) fn snapshot(&mut self, live: &Registers, constructed: Val) -> SnapshotId {
        let state = &self.state;
        let frames = Vec::with_capacity(self.scopes.len());
        let mut snapshot = Snapshot { frames, constructed: state.resolve(constructed), ..Snapshot::default() };
        for (depth, (scope, frame)) in self.scopes.iter().zip(&state.frames).enumerate() {
            let is_needed = |&(index, value): &(usize, &Val)| match index < scope.code.locals as usize {
                true => frame.env == Val::Unset && *value != Val::NIL,
                false => *value != Val::Unset && (depth < self.depth() || live.has(index)),
            };
            let needed = frame.registers.iter().enumerate().filter(is_needed);
            let registers: SmallVec<_, 24> =
                needed.map(|(index, &value)| (Reg(index as u16), state.resolve(value))).collect();
            if !scope.code.unit.is_core() {
                snapshot.caller_env = frame.env;
            }
            snapshot.frames.push(FrameSnapshot {
                code: scope.code,
                pc: scope.pc as u32,
                lambda: scope.lambda,
                constructor: scope.constructor,
                result: scope.result,
                context: scope.context,
                outer: scope.outer,
                block: state.resolve(frame.block),
                env: frame.env,
                registers: registers.as_slice().into(),
            });
        }
        let roots =
            snapshot.frames.iter().flat_map(|frame| frame.registers.iter().map(|entry| entry.1).chain([frame.block]));
        let mut pending: Vec<Val> =
            roots.chain([snapshot.constructed]).filter(|value| matches!(value, Val::Virtual(_))).collect();
        while let Some(value) = pending.pop() {
            if let Val::Virtual(id) = value
                && snapshot.virtuals.iter().all(|object| object.0 != id)
            {
                let fields: Vec<Val> = state.object(id).fields.iter().map(|&field| state.resolve(field)).collect();
                pending.extend(&fields);
                snapshot.virtuals.push((id, state.object(id).kind, fields));
            }
        }
        self.built.graph.snapshots.push(snapshot);
        SnapshotId(self.built.graph.snapshots.len() as u32 - 1)
    }
}
