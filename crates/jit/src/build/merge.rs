//! Joining the states of several paths.

use super::Builder;
use super::emit::Test;
use super::state::{Fact, Slot, State};
use crate::graph::{BlockId, End, Op, Ssa, Ty};
use crate::site::Val;
use balas_vm::{ShapeId, Value};
use std::rc::Rc;

/// What one slot holds on each path.
type Values = smallvec::SmallVec<Val, 4>;

/// How a slot whose value differs between paths is carried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Small,
    Float,
    Bool,
    /// Tagged, and known to have this shape.
    Shaped(ShapeId),
    Tagged,
    /// Not at all: nothing reads it, or it can be read from memory.
    Memory,
}

impl Carrier {
    pub fn widen(self, other: Carrier) -> Carrier {
        match (self, other) {
            _ if self == other => self,
            (Carrier::Memory, _) | (_, Carrier::Memory) => Carrier::Memory,
            _ => Carrier::Tagged,
        }
    }
}

impl Builder<'_> {
    /// The best way to carry `value` as it is known in the current state.
    pub(super) fn carrier(&mut self, value: Val) -> Carrier {
        match (value, self.shape(value)) {
            (Val::Unset | Val::InEnv | Val::Parked(_), _) => Carrier::Memory,
            (Val::Bool(_) | Val::Const(Value::TRUE | Value::FALSE), _) => Carrier::Bool,
            (Val::Const(Value::NIL | Value::UNDEF), _) | (_, None | Some(ShapeId::HIDDEN)) => Carrier::Tagged,
            (_, Some(ShapeId::SMALL_INTEGER)) => Carrier::Small,
            (Val::Const(constant), _) if constant.as_float().is_some_and(f64::is_nan) => Carrier::Tagged,
            (_, Some(ShapeId::FLOAT)) if self.policy.keeps_boxes => Carrier::Tagged,
            (_, Some(ShapeId::FLOAT)) => Carrier::Float,
            (_, Some(shape)) => Carrier::Shaped(shape),
        }
    }

    /// Whether `slot` is a local that no instruction will read from `pc` on.
    pub(super) fn is_dead_local(&self, slot: Slot, pc: usize) -> bool {
        let Slot::Register(depth, register) = slot else { return false };
        let (scope, index) = (&self.scopes[depth as usize], register.index());
        let live = &scope.analysis.live;
        let is_read = if depth as usize == self.depth() { live[pc].has(index) } else { live[scope.pc].has(index) };
        index != 0 && register.0 < scope.code.locals && !is_read && !scope.analysis.captured.has(index)
    }

    /// Puts the value of `slot` where [`Carrier::Memory`] says it is, and returns that.
    pub(super) fn set_aside(&mut self, slot: Slot) -> Val {
        let Slot::Register(depth, register) = slot else { return Val::Unset };
        let (scope, value) = (&mut self.scopes[depth as usize], self.state.get(slot));
        if register.0 >= scope.code.locals {
            return Val::Unset;
        }
        if self.state.frames[depth as usize].env != Val::Unset {
            return Val::InEnv;
        }
        let parked = &mut self.built.graph.parked;
        let place = *scope.parking.entry(register).or_insert_with(|| std::mem::replace(parked, *parked + 1));
        if value != Val::Parked(place) {
            let word = if let Val::Float(float) = value { float } else { self.tagged(value) };
            self.emit(Op::Park(place), Ty::Nothing, &[word]);
            self.state.checkpoint = None;
        }
        Val::Parked(place)
    }

    /// The input that `value` gives to a phi.
    pub(super) fn carry(&mut self, value: Val, carrier: Carrier) -> Ssa {
        match (carrier, value) {
            (Carrier::Float, _) => self.float(value),
            (Carrier::Bool, _) => match self.is_truthy(value) {
                Test::When(truth) => truth,
                Test::Always(truth) => self.built.graph.constant(truth.into(), false),
            },
            _ => self.tagged(value),
        }
    }

    /// Adds a phi to the current block.
    pub(super) fn phi(&mut self, block: BlockId, carrier: Carrier, range: Ty, inputs: &[Ssa]) -> Val {
        let ty = match carrier {
            Carrier::Small => range,
            Carrier::Float => Ty::Float,
            Carrier::Bool => Ty::Bool,
            Carrier::Shaped(shape) if shape != ShapeId::SYMBOL => Ty::Heap,
            _ => Ty::Word,
        };
        let phi = self.built.graph.add(Op::Phi, ty, inputs);
        self.built.graph.block(block).phis.push(phi);
        match carrier {
            Carrier::Float => return Val::Float(phi),
            Carrier::Bool => return Val::Bool(phi),
            Carrier::Shaped(shape) => self.state.learn(Fact::Shape(phi, shape), Val::Unset),
            _ => {}
        }
        Val::Tagged(phi)
    }

    /// Joins the paths of one operation, and returns its value.
    pub(super) fn join(&mut self, edges: Vec<State>) -> Val {
        self.merge(self.pc(), edges);
        match std::mem::take(&mut self.state.result) {
            value if self.is_reachable() => value,
            _ => Val::NIL,
        }
    }

    /// Joins the jumps to `pc`.
    pub(super) fn merge_at(&mut self, pc: usize, mut edges: Vec<State>) {
        let (locals, analysis) = (self.code().locals as usize, self.scope().analysis.clone());
        edges.iter_mut().for_each(|edge| edge.keep_only(locals, &analysis.live[pc]));
        self.merge(pc, edges);
    }

    fn merge(&mut self, pc: usize, mut edges: Vec<State>) {
        edges.retain(|edge| edge.block.is_some());
        if edges.len() < 2 {
            self.state.block = None;
            self.state = edges.pop().unwrap_or_else(|| self.state.clone());
            return;
        }
        while self.agree_on_virtuals(&mut edges) {}
        let (slots, mut merged) = (edges[0].slots_unlike(&edges[1..]), edges[0].clone());
        let mut phis = Vec::new();
        for slot in slots {
            let values: Values = edges.iter().map(|edge| edge.get(slot)).collect();
            if values.iter().all(|&value| value == values[0]) {
                // An object that has been allocated on every path is replaced by the real one.
                if !matches!(values[0], Val::Virtual(_)) {
                    merged.set(slot, values[0]);
                }
                continue;
            }
            let carriers =
                edges.iter_mut().zip(&values).map(|(edge, &value)| self.on_edge(edge, |this| this.carrier(value)));
            let carrier = match carriers.reduce(Carrier::widen) {
                _ if self.is_dead_local(slot, pc) => Carrier::Memory,
                // Boxed floats stay boxed: they may be going straight back to memory.
                Some(Carrier::Float) if values.iter().all(|value| matches!(value, Val::Tagged(_))) => Carrier::Tagged,
                carrier => carrier.unwrap_or(Carrier::Tagged),
            };
            if carrier == Carrier::Memory {
                edges.iter_mut().for_each(|edge| merged.set(slot, self.on_edge(edge, |this| this.set_aside(slot))));
                continue;
            }
            let (mut inputs, mut range) = (Vec::new(), (i64::MAX, i64::MIN));
            for (edge, &value) in edges.iter_mut().zip(&values) {
                let (input, own) =
                    self.on_edge(edge, |this| (this.carry(value, carrier), this.range(value).unwrap_or_default()));
                inputs.push(input);
                range = (range.0.min(own.0), range.1.max(own.1));
            }
            phis.push((slot, carrier, Ty::Small(range.0, range.1), inputs));
        }
        for edge in &edges[1..] {
            // Most of what two paths know, they knew before they parted.
            let shared = merged.facts.iter().zip(edge.facts.iter()).take_while(|(a, b)| a == b).count();
            if shared < merged.facts.len() {
                let facts = Rc::make_mut(&mut merged.facts);
                facts.extract_if(shared.., |fact| !edge.facts[shared..].contains(fact)).for_each(drop);
            }
        }
        merged.checkpoint =
            edges[0].checkpoint.filter(|_| edges.iter().all(|edge| edge.checkpoint == edges[0].checkpoint));
        let block = self.built.graph.add_block(edges.iter().filter_map(|edge| edge.block));
        for (index, edge) in edges.iter().enumerate() {
            edge.block.inspect(|&from| self.built.graph.block(from).end = End::Jump { to: block, edge: index });
        }
        self.state = State { block: Some(block), ..merged };
        let mut made: Vec<(Carrier, Vec<Ssa>, Val)> = Vec::new();
        for (slot, carrier, range, inputs) in phis {
            let same = made.iter().find(|other| other.0 == carrier && other.1 == inputs).map(|other| other.2);
            let phi = same.unwrap_or_else(|| self.phi(block, carrier, range, &inputs));
            made.push((carrier, inputs, phi));
            self.state.set(slot, phi);
        }
    }

    /// Allocates something that is not the same virtual object on every path, and says if it did.
    fn agree_on_virtuals(&mut self, edges: &mut [State]) -> bool {
        let mut changed = false;
        for slot in edges[0].slots_unlike(&edges[1..]) {
            let values: Values = edges.iter().map(|edge| edge.get(slot)).collect();
            let layout = |edge: &State, id| (edge.object(id).kind, edge.object(id).fields.len());
            let agrees = values.iter().zip(edges.iter()).all(|(&value, edge)| match (slot, value) {
                (Slot::Env(_), _) => (value == Val::Unset) == (values[0] == Val::Unset),
                (_, Val::Virtual(id)) => value == values[0] && layout(edge, id) == layout(&edges[0], id),
                (_, Val::Env(_)) => value == values[0],
                _ => !matches!(values[0], Val::Virtual(_) | Val::Env(_)),
            });
            if agrees {
                continue;
            }
            for (edge, value) in edges.iter_mut().zip(values) {
                self.on_edge(edge, |this| match (slot, value) {
                    (Slot::Env(depth), _) => _ = this.materialize_env(depth as usize),
                    (_, Val::Virtual(_) | Val::Env(_)) => {
                        let object = this.tagged(value);
                        this.state.set(slot, Val::Tagged(object));
                    }
                    _ => {}
                });
            }
            changed = true;
            // The fields of what has just been allocated are slots no more.
            break;
        }
        changed
    }
}
