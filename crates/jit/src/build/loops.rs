//! Loops. The header assumes that nothing changes unless a hint from an earlier attempt says so.

use super::Builder;
use super::merge::Carrier;
use super::state::{Fact, Slot, State};
use crate::graph::{Arith, BlockId, Cond, End, Ssa, Ty, Width};
use crate::site::{Reason, Val};
use balas_bytecode::UnitFlags;
use balas_vm::{Map, Set, ShapeId};

/// A slot, named so that it is the same in every attempt.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Slot(Slot),
    Field(u64, usize),
}

#[derive(Default)]
pub struct LoopHint {
    /// How to carry the slots that the loop changes.
    carriers: Map<Key, Carrier>,
    /// What every turn checks of a slot, and so is better checked once before the loop.
    checks: Map<Key, Option<ShapeId>>,
    /// The origins of virtual objects, and the frames whose environments, must be allocated first.
    escaping: Set<u64>,
    envs: Set<u16>,
    /// The loop may change shapes or freeze objects.
    clobbers: bool,
}

pub struct OpenLoop {
    pub header: usize,
    key: u64,
    block: BlockId,
    /// The state at the header, which each jump back must fit.
    assumed: State,
    carried: Vec<(Slot, Carrier, Option<Ssa>)>,
    edges: usize,
}

fn key(state: &State, slot: Slot) -> Key {
    match slot {
        Slot::Field(id, index) => Key::Field(state.object(id).origin, index),
        _ => Key::Slot(slot),
    }
}

impl Builder<'_> {
    pub(super) fn open_loop(&mut self) {
        let (header, depth, analysis) = (self.pc(), self.depth(), self.scope().analysis.clone());
        let Some(body) = analysis.loops.get(&header) else { return };
        let loop_key = self.place_key();
        let mut hint = self.hints.remove(&loop_key).unwrap_or_default();
        self.state.keep_only(self.scopes[depth].code.locals as usize, &analysis.live[header]);
        self.prepare_loop(&hint);
        let mut carried = Vec::new();
        let slots = self.state.slots();
        for &slot in &slots {
            let (value, key) = (self.state.get(slot), key(&self.state, slot));
            let is_written = matches!(slot, Slot::Register(of, register) if of as usize == depth && body.written.has(register.index()));
            if !is_written && !hint.carriers.contains_key(&key) {
                continue;
            }
            let own = if self.is_dead_local(slot, header) { Carrier::Memory } else { self.carrier(value) };
            let carrier = hint.carriers.get(&key).map_or(own, |&known| known.widen(own));
            if let Val::Virtual(id) = value {
                self.retry |= hint.escaping.insert(self.state.object(id).origin);
            }
            carried.push((slot, carrier, (carrier != Carrier::Memory).then(|| self.carry(value, carrier))));
        }
        for &(slot, ..) in carried.iter().filter(|entry| entry.1 == Carrier::Memory) {
            let aside = self.set_aside(slot);
            self.state.set(slot, aside);
        }
        if !self.is_reachable() {
            self.hints.insert(loop_key, hint);
            return;
        }
        let block = self.built.graph.add_block(self.state.block);
        self.end(End::Jump { to: block, edge: 0 });
        (self.state.block, self.state.checkpoint) = (Some(block), None);
        for (slot, carrier, input) in &mut carried {
            if let Some(first) = *input {
                let phi = self.phi(block, *carrier, Ty::SMALL, &[first]);
                self.state.set(*slot, phi);
                *input = phi.ssa();
            }
        }
        if hint.clobbers {
            self.keep_lasting_facts();
        }
        self.state.forget(|fact| !fact.is_permanent() && !matches!(fact, Fact::Shape(..) | Fact::NotFrozen(_)));
        self.hints.insert(loop_key, hint);
        let open = OpenLoop { header, key: loop_key, block, assumed: self.state.clone(), carried, edges: 1 };
        self.scope().loops.push(open);
        self.poll();
    }

    pub(super) fn poll(&mut self) {
        if !self.code().unit.flags.contains(UnitFlags::ATOMIC) {
            let flag = self.load(Width::U8, Ty::Word, std::ptr::from_ref(self.vm.interrupt()) as usize, 0);
            let Some(counter) = self.vm.limits.step_counter() else {
                return self.guard_compare(Cond::Eq, flag, 0i64, Reason::Interrupt);
            };
            let is_quiet = self.has_bits(flag, balas_vm::Interrupt::REQUESTED.into(), 0);
            self.guard(is_quiet, Reason::Interrupt);
            let steps = self.load(Width::Word, Ty::Word, counter as usize, 0);
            self.guard_compare(Cond::Gt, steps, 0i64, Reason::Interrupt);
            let left = self.arith(Arith::Sub, steps, 1i64);
            self.initialize(Width::Word, counter as usize, 0, left);
        }
    }

    /// Does before the loop what the hint says it needs.
    fn prepare_loop(&mut self, hint: &LoopHint) {
        hint.envs.iter().for_each(|&depth| _ = self.materialize_env(depth as usize));
        for slot in self.state.slots() {
            let value = self.state.get(slot);
            if self.as_virtual(value).is_some_and(|object| hint.escaping.contains(&object.origin)) {
                self.tagged(value);
            }
        }
        for slot in self.state.slots().into_iter().filter(|_| self.may_guess()).collect::<Vec<_>>() {
            let Some(&Some(shape)) = hint.checks.get(&key(&self.state, slot)) else { continue };
            let value = match slot {
                Slot::Register(depth, register) => self.local(depth as usize, register),
                _ => self.state.get(slot),
            };
            if matches!(value, Val::Tagged(_)) && self.shape(value).is_none() {
                self.guard_shape(value, shape, Reason::LoopEntry);
            }
        }
    }

    /// Ends the current block with a jump back to the `index`th open loop.
    pub(super) fn close_loop(&mut self, index: usize) {
        let mut open = self.scope().loops.remove(index);
        let mut hint = self.hints.remove(&open.key).unwrap_or_default();
        let (locals, analysis) = (self.code().locals as usize, self.scope().analysis.clone());
        self.state.keep_only(locals, &analysis.live[open.header]);
        let mut fits = true;
        for &(slot, carrier, phi) in &open.carried {
            let value = self.state.get(slot);
            let own = self.carrier(value);
            if carrier.widen(own) != carrier {
                hint.carriers.insert(key(&open.assumed, slot), carrier.widen(own));
                fits = false;
            } else if let Some(phi) = phi {
                let input = self.carry(value, carrier);
                self.built.graph.nodes[phi.0 as usize].inputs.push(input);
            }
        }
        for &(slot, ..) in open.carried.iter().filter(|entry| entry.1 == Carrier::Memory) {
            self.set_aside(slot);
        }
        for slot in open.assumed.slots() {
            fits &= self.check_slot(&open, &mut hint, slot);
        }
        // What the header knows of its own phis, the carriers have seen to.
        let is_phi = |ssa: Ssa| open.carried.iter().any(|entry| entry.2 == Some(ssa));
        for &(fact, _) in open.assumed.facts.iter() {
            let holds = match fact {
                Fact::Shape(object, shape) => is_phi(object) || self.state.knows(fact) || self.is_stable(shape),
                _ => fact.is_permanent() || self.state.knows(fact),
            };
            hint.clobbers |= !holds;
            fits &= holds;
        }
        self.retry |= !fits;
        self.end(End::Jump { to: open.block, edge: open.edges });
        open.edges += 1;
        self.hints.insert(open.key, hint);
        self.scope().loops.insert(index, open);
    }

    /// Whether what the header assumed of `slot` holds at a jump back, and cannot be bettered.
    fn check_slot(&mut self, open: &OpenLoop, hint: &mut LoopHint, slot: Slot) -> bool {
        let (assumed, value, key) = (open.assumed.get(slot), self.state.get(slot), key(&open.assumed, slot));
        let carrier = open.carried.iter().find(|entry| entry.0 == slot).map(|entry| entry.1);
        if let Val::Virtual(id) = assumed {
            let (before, now) = (open.assumed.object(id), self.state.object(id));
            let same = value == assumed && (before.kind, before.fields.len()) == (now.kind, now.fields.len());
            if !same {
                hint.escaping.insert(before.origin);
            }
            return same;
        }
        if let (Slot::Env(depth), true) = (slot, value != assumed) {
            hint.envs.insert(depth);
            return false;
        }
        // A local that is reloaded each turn may as well be.
        let is_reloaded = matches!(assumed, Val::InEnv) && carrier.is_none();
        // A check may have replaced a value by the one constant that it can be.
        let is_refined =
            matches!(value, Val::Const(_)) && matches!(slot, Slot::Register(_, register) if register.0 == 0);
        if carrier.is_none() && value != assumed && !is_reloaded && !is_refined {
            hint.carriers.insert(key, self.carrier(value));
            return false;
        }
        let was_unknown = matches!(assumed, Val::Tagged(ssa) if self.ty(ssa) == Ty::Word || self.ty(ssa) == Ty::Heap)
            && assumed.ssa().is_some_and(|ssa| {
                open.assumed.shape(ssa).is_none()
                    && ![Fact::Small(ssa), Fact::Unboxed(ssa)].iter().any(|&fact| open.assumed.knows(fact))
            });
        let shape = self.shape(value).filter(|&shape| shape != ShapeId::NIL && shape.is_visible());
        let is_lasting = shape.is_some_and(|shape| !hint.clobbers || self.vm.shapes.is_stable(shape));
        let wanted = shape.filter(|_| is_lasting && !matches!(self.carrier(value), Carrier::Bool | Carrier::Tagged));
        match hint.checks.get(&key) {
            None if was_unknown => hint.checks.insert(key, wanted).is_none() && wanted.is_none(),
            Some(&Some(checked)) if wanted != Some(checked) && !is_reloaded => hint.checks.insert(key, None).is_none(),
            _ => true,
        }
    }
}
