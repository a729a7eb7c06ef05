//! Adding nodes to the graph: arithmetic, memory, guards, branches and calls out.

use super::Builder;
use super::state::{Fact, State};
use crate::graph::{Arith, Cond, End, Op, Ssa, Ty, Width};
use crate::site::{Reason, Site, SiteId, SiteKind, Val};
use balas_bytecode::Reg;
use balas_vm::tier::Dependency;
use balas_vm::{Method, Value};
use std::rc::Rc;

/// An operand: a node, or a constant word.
pub trait Operand: Copy {
    fn ssa(self, builder: &mut Builder) -> Ssa;
}

impl Operand for Ssa {
    fn ssa(self, _: &mut Builder) -> Ssa {
        self
    }
}

impl Operand for i64 {
    fn ssa(self, builder: &mut Builder) -> Ssa {
        builder.built.graph.constant(self as u64, false)
    }
}

impl Operand for usize {
    fn ssa(self, builder: &mut Builder) -> Ssa {
        (self as i64).ssa(builder)
    }
}

impl Operand for f64 {
    fn ssa(self, builder: &mut Builder) -> Ssa {
        builder.built.graph.constant(self.to_bits(), true)
    }
}

impl Operand for Value {
    fn ssa(self, builder: &mut Builder) -> Ssa {
        (builder.root(self).bits() as i64).ssa(builder)
    }
}

/// A condition that may be settled already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Always(bool),
    When(Ssa),
}

impl From<Test> for Val {
    fn from(test: Test) -> Val {
        match test {
            Test::Always(truth) => Val::Const(truth.into()),
            Test::When(ssa) => Val::Bool(ssa),
        }
    }
}

/// What happens around a call out of compiled code.
#[derive(Clone, Copy, Default)]
pub struct Around {
    /// Where the interpreter would put the result.
    pub result: Option<Reg>,
    /// The Rust method being called, for backtraces.
    pub native: Option<Method>,
    /// What the result really is, if the callee is an `initialize`.
    pub constructed: Val,
}

impl Around {
    pub fn giving(result: Reg) -> Around {
        Around { result: Some(result), ..Around::default() }
    }
}

impl Builder<'_> {
    pub(super) fn emit(&mut self, op: Op, ty: Ty, inputs: &[Ssa]) -> Ssa {
        let (graph, computed) = (&mut self.built.graph, &mut self.built.computed);
        let Some(block) = self.state.block else { return graph.add(op, ty, inputs) };
        let key = if let (Op::Arith(arith), &[a, b]) = (op, inputs) { Some((arith, [a, b])) } else { None };
        if let Some(&(earlier, place)) = key.and_then(|key| computed.get(&key))
            && graph[earlier].ty == ty
            && graph.common_dominator(place, block) == place
        {
            return earlier;
        }
        let ssa = graph.add(op, ty, inputs);
        graph.block(block).nodes.push(ssa);
        computed.extend(key.map(|key| (key, (ssa, block))));
        ssa
    }

    pub(super) fn end(&mut self, end: End) {
        if let Some(block) = self.state.block.take() {
            self.built.graph.block(block).end = end;
        }
    }

    pub(super) fn ty(&self, ssa: Ssa) -> Ty {
        self.built.graph[ssa].ty
    }

    pub(super) fn vm_address(&mut self) -> Ssa {
        (&raw const *self.vm as usize).ssa(self)
    }

    pub(super) fn binary(&mut self, op: Op, ty: Ty, a: impl Operand, b: impl Operand) -> Ssa {
        let inputs = [a.ssa(self), b.ssa(self)];
        self.emit(op, ty, &inputs)
    }

    pub(super) fn arith(&mut self, arith: Arith, a: impl Operand, b: impl Operand) -> Ssa {
        let (a, b) = (a.ssa(self), b.ssa(self));
        let graph = &self.built.graph;
        match (arith, graph.bits(a).map(|a| a as i64), graph.bits(b).map(|b| b as i64)) {
            (Arith::Add, Some(a), Some(b)) => a.wrapping_add(b).ssa(self),
            (Arith::Sub, Some(a), Some(b)) => a.wrapping_sub(b).ssa(self),
            (Arith::Shl, Some(a), Some(b @ 0..64)) => (a << b).ssa(self),
            (Arith::Shr, Some(a), Some(b @ 0..64)) => (a >> b).ssa(self),
            (Arith::Add | Arith::Sub | Arith::Xor | Arith::Shl | Arith::Shr, _, Some(0)) => a,
            (Arith::And, _, Some(0)) => b,
            (Arith::Sub, _, Some(b)) => self.arith(Arith::Add, a, b.wrapping_neg()),
            (Arith::Add, _, Some(b)) if let Some((inner, more)) = self.with_constant(a, Arith::Add) => {
                self.arith(arith, inner, b.wrapping_add(more))
            }
            // What `retag` makes, which loses no bits.
            (Arith::Shr, _, Some(1))
                if let Some((doubled, 1)) = self.with_constant(a, Arith::Add)
                    && let Some((word, 1)) = self.with_constant(doubled, Arith::Shl)
                    && self.ty(doubled) == Ty::Doubled =>
            {
                word
            }
            _ => self.emit(Op::Arith(arith), Ty::Word, &[a, b]),
        }
    }

    /// The other operand, and the constant, if `word` is this operation with a constant.
    fn with_constant(&self, word: Ssa, arith: Arith) -> Option<(Ssa, i64)> {
        let (graph, node) = (&self.built.graph, &self.built.graph[word]);
        (node.op == Op::Arith(arith)).then(|| Some((node.inputs[0], graph.bits(node.inputs[1])? as i64)))?
    }

    pub(super) fn compare(&mut self, cond: Cond, a: impl Operand, b: impl Operand) -> Test {
        Test::When(self.binary(Op::Compare(cond), Ty::Bool, a, b))
    }

    /// Whether the bits of `word` under `mask` are `bits`.
    pub(super) fn has_bits(&mut self, word: Ssa, mask: i64, bits: i64) -> Test {
        let masked = self.arith(Arith::And, word, mask);
        if mask == bits && mask.count_ones() == 1 {
            self.compare(Cond::Ne, masked, 0i64)
        } else {
            self.compare(Cond::Eq, masked, bits)
        }
    }

    pub(super) fn not(&mut self, test: Test) -> Test {
        let Test::When(ssa) = test else { return Test::Always(test == Test::Always(false)) };
        let node = self.built.graph[ssa].clone();
        Test::When(match node.op {
            Op::Compare(Cond::Eq) => self.emit(Op::Compare(Cond::Ne), Ty::Bool, &node.inputs),
            Op::Compare(Cond::Ne) => self.emit(Op::Compare(Cond::Eq), Ty::Bool, &node.inputs),
            _ => self.emit(Op::Not, Ty::Bool, &[ssa]),
        })
    }

    pub(super) fn both(&mut self, a: Test, b: Test) -> Test {
        match (a, b) {
            (Test::Always(true), other) | (other, Test::Always(true)) => other,
            (Test::When(a), Test::When(b)) => Test::When(self.binary(Op::Arith(Arith::And), Ty::Bool, a, b)),
            _ => Test::Always(false),
        }
    }

    pub(super) fn select(&mut self, test: Test, ty: Ty, yes: impl Operand, no: impl Operand) -> Ssa {
        let (yes, no) = (yes.ssa(self), no.ssa(self));
        match test {
            Test::Always(truth) => {
                if truth {
                    yes
                } else {
                    no
                }
            }
            Test::When(test) => self.emit(Op::Select, ty, &[test, yes, no]),
        }
    }

    pub(super) fn load(&mut self, width: Width, ty: Ty, base: impl Operand, offset: usize) -> Ssa {
        let base = base.ssa(self);
        self.emit(Op::Load(width, offset as i32), ty, &[base])
    }

    /// Loads a word unless `fact` says that it has been loaded.
    pub(super) fn load_once(&mut self, fact: Fact, ty: Ty, base: Ssa, offset: usize) -> Ssa {
        self.state.known(fact).and_then(Val::ssa).unwrap_or_else(|| {
            let word = self.load(Width::Word, ty, base, offset);
            self.state.learn(fact, Val::Tagged(word));
            word
        })
    }

    /// Loads a word that never changes.
    pub(super) fn load_fixed(&mut self, ty: Ty, object: Ssa, offset: usize) -> Ssa {
        self.load_once(Fact::Fixed(object, offset as u32), ty, object, offset)
    }

    /// Writes to memory that nothing else can see yet.
    pub(super) fn initialize(&mut self, width: Width, base: impl Operand, offset: usize, value: impl Operand) {
        self.binary(Op::Store(width, offset as i32), Ty::Nothing, base, value);
    }

    pub(super) fn store(&mut self, width: Width, base: impl Operand, offset: usize, value: impl Operand) {
        self.initialize(width, base, offset, value);
        self.state.checkpoint = None;
    }

    /// Stores a Ruby value in `owner`, at `base + offset`, with the write barrier.
    pub(super) fn store_value(&mut self, owner: Ssa, base: Ssa, offset: usize, value: Val, is_element: bool) {
        let word = self.tagged(value);
        self.store(Width::Word, base, offset, word);
        if self.may_be_young(value) {
            let slot = is_element.then(|| self.arith(Arith::Add, base, offset));
            self.emit(Op::Barrier, Ty::Nothing, &[owner, word].into_iter().chain(slot).collect::<Vec<_>>());
        }
    }

    fn add_site(&mut self, site: Site) -> SiteId {
        self.built.graph.sites.push(site);
        SiteId(self.built.graph.sites.len() as u32 - 1)
    }

    pub(super) fn exit_site(&mut self, reason: Reason) -> SiteId {
        let site = Site {
            snapshot: self.checkpoint(),
            kind: SiteKind::Exit { reason, code: self.code(), pc: self.pc() as u32 },
        };
        self.add_site(site)
    }

    pub(super) fn exit(&mut self, reason: Reason) {
        if self.is_reachable() {
            let site = self.exit_site(reason);
            self.end(End::Exit(site));
        }
    }

    pub(super) fn guard(&mut self, test: Test, reason: Reason) {
        self.guard_is(test, true, reason);
    }

    pub(super) fn guard_is(&mut self, test: Test, expected: bool, reason: Reason) {
        match test {
            Test::Always(truth) if truth == expected => {}
            Test::When(test) if self.is_reachable() => {
                let exit = self.exit_site(reason);
                self.emit(Op::Guard { expected, exit }, Ty::Nothing, &[test]);
            }
            _ => self.exit(reason),
        }
    }

    pub(super) fn guard_compare(&mut self, cond: Cond, a: impl Operand, b: impl Operand, reason: Reason) {
        let test = self.compare(cond, a, b);
        self.guard(test, reason);
    }

    /// Goes on where `test` holds, and returns the state where it does not.
    pub(super) fn split(&mut self, test: Test) -> State {
        let mut other = self.state.clone();
        match test {
            Test::Always(true) => other.block = None,
            Test::When(test) if self.is_reachable() => {
                let (yes, no) =
                    (self.built.graph.add_block(self.state.block), self.built.graph.add_block(self.state.block));
                self.end(End::Branch { test, yes, no });
                (self.state.block, other.block) = (Some(yes), Some(no));
            }
            _ => self.state.block = None,
        }
        other
    }

    /// Builds `arm` where `test` holds and adds its end to `done`, then goes on where it does not.
    pub(super) fn when(&mut self, test: Test, done: &mut Vec<State>, arm: impl FnOnce(&mut Self) -> Val) {
        let other = self.split(test);
        self.finish_arm(done, arm);
        self.state = other;
    }

    pub(super) fn finish_arm(&mut self, done: &mut Vec<State>, arm: impl FnOnce(&mut Self) -> Val) {
        if self.is_reachable() {
            self.state.result = arm(self);
            done.push(self.take_state());
        }
    }

    /// Builds `last` here, and joins it with the arms in `done`.
    pub(super) fn otherwise(&mut self, mut done: Vec<State>, last: impl FnOnce(&mut Self) -> Val) -> Val {
        self.finish_arm(&mut done, last);
        self.join(done)
    }

    pub(super) fn either(
        &mut self,
        test: Test,
        yes: impl FnOnce(&mut Self) -> Val,
        no: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        let mut done = Vec::new();
        self.when(test, &mut done, yes);
        self.otherwise(done, no)
    }

    /// Puts values side by side in the frame, and returns their address.
    pub(super) fn buffer(&mut self, values: &[Val]) -> Ssa {
        let words: Vec<Ssa> = values.iter().map(|&value| self.tagged(value)).collect();
        let buffer = self.emit(Op::Buffer, Ty::Word, &[]);
        self.built.graph.buffer_words = self.built.graph.buffer_words.max(words.len() as u32);
        for (index, word) in words.into_iter().enumerate() {
            self.initialize(Width::Word, buffer, index * size_of::<Value>(), word);
        }
        buffer
    }

    /// Calls a function of the runtime that has no effect, with the VM and `arguments`.
    pub(super) fn call_leaf(&mut self, function: *const (), ty: Ty, arguments: &[Ssa]) -> Ssa {
        let inputs = [&[self.vm_address()], arguments].concat();
        self.emit(Op::Leaf(function as usize), ty, &inputs)
    }

    /// Calls `function` with the VM and `arguments`, and forgets whatever Ruby code could change.
    pub(super) fn call_out(&mut self, function: impl Operand, arguments: &[Ssa], around: Around) -> Val {
        let (code, pc) = (self.code(), self.pc());
        let live = self.scope().analysis.live_across(&code.unit, pc);
        let snapshot = self.snapshot(&live, around.constructed);
        around.native.inspect(|&native| _ = self.root(native));
        self.built.calls += 1;
        self.built.computed.clear();
        let handler = self.handler_in_use();
        let kind = SiteKind::Call { result: around.result, native: around.native, catches: handler.is_some() };
        let site = self.add_site(Site { snapshot, kind });
        let inputs = [&[function.ssa(self), self.vm_address()], arguments].concat();
        let result = self.emit(Op::Call(site), Ty::Word, &inputs);
        self.state.checkpoint = None;
        self.keep_lasting_facts();
        for (scope, frame) in
            self.scopes.iter().zip(&mut self.state.frames).filter(|(_, frame)| frame.env != Val::Unset)
        {
            let may_change = |&index: &usize| scope.code.is_bound.get() || scope.analysis.assigned_by_blocks.has(index);
            for index in (1..scope.code.locals as usize).filter(may_change) {
                if frame.registers[index] != Val::InEnv {
                    Rc::make_mut(frame).registers[index] = Val::InEnv;
                }
            }
        }
        handler.inspect(|&handler| self.catch(result, handler));
        if around.constructed == Val::Unset { Val::Tagged(result) } else { around.constructed }
    }

    /// Keeps the facts that no Ruby code can undo without invalidating this code.
    pub(super) fn keep_lasting_facts(&mut self) {
        let mut facts = Rc::unwrap_or_clone(std::mem::take(&mut self.state.facts));
        facts.retain(|&(fact, _)| match fact {
            Fact::Shape(_, shape) => self.is_stable(shape),
            // A float is cheaper to unbox again than to save and restore.
            Fact::Unboxed(_) | Fact::Fixed(..) => false,
            _ => fact.is_permanent(),
        });
        self.state.facts = facts.into();
    }

    /// Whether objects that have this shape can be assumed to keep it.
    pub(super) fn is_stable(&mut self, shape: balas_vm::ShapeId) -> bool {
        let stable = self.vm.shapes.is_stable(shape);
        if stable {
            self.depend(Dependency::Shape(shape));
        }
        stable
    }
}
