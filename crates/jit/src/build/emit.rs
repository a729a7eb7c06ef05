//! Adding nodes to the graph: arithmetic, comparisons and memory.

use super::Builder;
use super::state::Fact;
use crate::graph::{Arith, Cond, End, Op, Ssa, Ty, Width};
use crate::site::Val;
use balas_bytecode::Reg;
use balas_vm::{Method, Value};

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
}
