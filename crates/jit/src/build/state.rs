//! What the builder knows at one point of the program, and snapshots of it.

use super::Builder;
use crate::analysis::Registers;
use crate::graph::{BlockId, Ssa};
use crate::site::{FrameSnapshot, Snapshot, SnapshotId, Val, VirtualKind};
use balas_bytecode::Reg;
use balas_vm::{Name, ShapeId};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct State {
    /// `None` where control does not reach.
    pub block: Option<BlockId>,
    pub frames: Vec<FrameState>,
    /// Shared, since a state is copied at every branch.
    pub virtuals: Vec<Rc<Virtual>>,
    pub facts: Vec<(Fact, Val)>,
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
        Rc::make_mut(
            self.virtuals.iter_mut().rfind(|object| object.id == id).expect("a virtual object outlives its uses"),
        )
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
            Slot::Register(depth, register) => &mut self.frames[depth as usize].registers[register.index()],
            Slot::Block(depth) => &mut self.frames[depth as usize].block,
            Slot::Env(depth) => &mut self.frames[depth as usize].env,
            Slot::Field(id, index) => &mut self.object_mut(id).fields[index],
            Slot::Result => &mut self.result,
        } = value;
    }

    /// Every slot that is set, each object's fields after a slot that holds it.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = vec![Slot::Result];
        for (depth, frame) in (0..).zip(&self.frames) {
            slots.extend([Slot::Env(depth), Slot::Block(depth)]);
            let registers = (0..).zip(&frame.registers).filter(|(_, value)| **value != Val::Unset);
            slots.extend(registers.map(|(index, _)| Slot::Register(depth, Reg(index))));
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
        if self.facts.len() >= MAX_FACTS {
            let oldest_load =
                self.facts.iter().position(|entry| matches!(entry.0, Fact::Field(..) | Fact::Storage(..)));
            self.facts.remove(oldest_load.filter(|&index| index < MAX_FACTS / 2).unwrap_or(MAX_FACTS / 4));
        }
        self.facts.push((fact, value));
    }

    pub fn forget(&mut self, stale: impl Fn(Fact) -> bool) {
        self.facts.retain(|entry| !stale(entry.0));
    }

    pub fn shape(&self, object: Ssa) -> Option<ShapeId> {
        self.facts.iter().rev().find_map(|entry| match entry.0 {
            Fact::Shape(known, shape) if known == object => Some(shape),
            _ => None,
        })
    }

    /// Unsets the innermost frame's temporaries that are not in `live`.
    pub fn keep_only(&mut self, locals: usize, live: &Registers) {
        let registers = self.frames.last_mut().into_iter().flat_map(|frame| frame.registers.iter_mut().enumerate());
        registers.skip(locals).filter(|(index, _)| !live.has(*index)).for_each(|(_, value)| *value = Val::Unset);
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
        let mut snapshot = Snapshot { constructed: state.resolve(constructed), ..Snapshot::default() };
        for (depth, (scope, frame)) in self.scopes.iter().zip(&state.frames).enumerate() {
            let is_needed = |&(index, value): &(usize, &Val)| match index < scope.code.locals as usize {
                true => frame.env == Val::Unset && *value != Val::NIL,
                false => *value != Val::Unset && (depth < self.depth() || live.has(index)),
            };
            let registers = frame.registers.iter().enumerate().filter(is_needed);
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
                registers: registers.map(|(index, &value)| (Reg(index as u16), state.resolve(value))).collect(),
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
