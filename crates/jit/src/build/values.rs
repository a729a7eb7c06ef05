//! Types and representations: what a value is known to be, checking it, and converting it.

use super::Builder;
use super::emit::{Operand, Test};
use super::state::Fact;
use crate::graph::{Arith, Cond, Op, Ssa, Ty, Width};
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::{Header, ShapeId, Type, Value};

impl Builder<'_> {
    pub(super) fn constant(&mut self, value: impl Into<Value>) -> Val {
        Val::Const(self.root(value))
    }

    /// The value as a Ruby value in a word, allocating it if need be.
    pub(super) fn tagged(&mut self, value: Val) -> Ssa {
        match value {
            Val::Const(value) => value.ssa(self),
            Val::Tagged(ssa) => ssa,
            Val::Float(float) => self.state.known(Fact::Boxed(float)).and_then(Val::ssa).unwrap_or_else(|| {
                let boxed = self.emit(Op::BoxFloat { may_be_nan: false }, Ty::Word, &[float]);
                self.state.learn(Fact::Boxed(float), Val::Tagged(boxed));
                boxed
            }),
            Val::Bool(truth) => self.select(Test::When(truth), Ty::Word, Value::TRUE, Value::FALSE),
            Val::Virtual(id) => self.materialize(id),
            Val::Env(depth) => self.materialize_env(depth as usize),
            Val::Parked(place) => self.emit(Op::Unpark(place), Ty::Word, &[]),
            Val::Unset | Val::InEnv => Value::FALSE.ssa(self),
        }
    }

    /// The range of a value that is known to be a small integer.
    pub(super) fn range(&self, value: Val) -> Option<(i64, i64)> {
        match value {
            Val::Const(value) => value.as_small().map(|small| (small, small)),
            Val::Tagged(ssa) => match self.ty(ssa) {
                Ty::Small(min, max) => Some((min, max)),
                _ => self.state.knows(Fact::Small(ssa)).then_some((Value::MIN_INT, Value::MAX_INT)),
            }
            .map(|(min, max)| {
                (min, if self.state.knows(Fact::BelowMax(ssa)) { max.min(Value::MAX_INT - 1) } else { max })
            }),
            _ => None,
        }
    }

    /// The value's shape, if that is known without a check.
    pub(super) fn shape(&mut self, value: Val) -> Option<ShapeId> {
        match self.state.resolve(value) {
            Val::Const(constant) if !constant.is_heap() || self.is_stable(constant.shape()) => Some(constant.shape()),
            Val::Const(constant) => {
                let object = constant.ssa(self);
                self.state.shape(object)
            }
            Val::Tagged(_) if self.range(value).is_some() => Some(ShapeId::SMALL_INTEGER),
            Val::Tagged(ssa) => self.state.shape(ssa),
            Val::Float(_) => Some(ShapeId::FLOAT),
            Val::Virtual(id) => Some(match self.state.object(id).kind {
                VirtualKind::Object { shape, .. } => shape,
                VirtualKind::Array => ShapeId::ARRAY,
                VirtualKind::Hash { .. } => ShapeId::HASH,
                VirtualKind::Closure { .. } => ShapeId::PROC,
                VirtualKind::Jump { .. } => ShapeId::HIDDEN,
            }),
            _ => None,
        }
    }

    pub(super) fn may_be_young(&mut self, value: Val) -> bool {
        match self.state.resolve(value) {
            Val::Const(constant) => constant.header().is_some_and(|header| !header.has(Header::OLD)),
            Val::Bool(_) => false,
            other => self.range(other).is_none() && self.shape(other) != Some(ShapeId::SYMBOL),
        }
    }

    pub(super) fn is_heap(&mut self, value: Val) -> Test {
        let ssa = match self.state.resolve(value) {
            Val::Const(constant) => return Test::Always(constant.is_heap()),
            Val::Bool(_) => return Test::Always(false),
            other if self.range(other).is_some() => return Test::Always(false),
            other => self.tagged(other),
        };
        if self.ty(ssa) == Ty::Heap || self.state.knows(Fact::Heap(ssa)) {
            return Test::Always(true);
        }
        let lowest = self.lowest_bit(ssa);
        self.compare(Cond::Below, 7i64, lowest)
    }

    /// It tells tags apart: 0 for false, 1 for an integer, 2 for a float, 4 for the other immediates.
    pub(super) fn lowest_bit(&mut self, word: Ssa) -> Ssa {
        let negated = self.arith(Arith::Sub, 0i64, word);
        self.arith(Arith::And, word, negated)
    }

    pub(super) fn flags(&mut self, object: Ssa) -> Ssa {
        self.load(Width::U32, Ty::Word, object, 0)
    }

    /// A test on a value's header flags, which is false for an immediate.
    pub(super) fn has_flags(&mut self, value: Val, mask: u32, bits: u32) -> Test {
        let is_heap = self.is_heap(value);
        let on_heap = |this: &mut Self| {
            let object = this.tagged(value);
            let flags = this.flags(object);
            this.has_bits(flags, mask.into(), bits.into()).into()
        };
        let truth = self.either(is_heap, on_heap, |_| Val::Const(Value::FALSE));
        self.is_truthy(truth)
    }

    pub(super) fn has_shape(&mut self, value: Val, shape: ShapeId) -> Test {
        if let Some(known) = self.shape(value) {
            return Test::Always(known == shape);
        }
        if let Some(only) = only_value(shape) {
            return self.is_identical(value, Val::Const(only));
        }
        let word = self.tagged(value);
        let header_shape = |this: &mut Self| {
            let found = this.load(Width::U32, Ty::Word, word, Header::SHAPE);
            this.compare(Cond::Eq, found, shape.0 as usize).into()
        };
        let truth = match shape {
            ShapeId::SMALL_INTEGER => return self.has_bits(word, 1, 1),
            ShapeId::SYMBOL => return self.has_bits(word, 0xff, Value::SYMBOL_TAG as i64),
            ShapeId::FLOAT => {
                let immediate = self.has_bits(word, 3, 2);
                let boxed = |this: &mut Self| this.has_flags(value, Header::TYPE_MASK, Type::Float as u32).into();
                self.either(immediate, |_| Val::Const(Value::TRUE), boxed)
            }
            _ => {
                let is_heap = self.is_heap(value);
                self.either(is_heap, header_shape, |_| Val::Const(Value::FALSE))
            }
        };
        self.is_truthy(truth)
    }

    /// Notes that a test has shown the value's shape, and returns the value with that knowledge.
    pub(super) fn assume_shape(&mut self, value: Val, shape: ShapeId) -> Val {
        self.built.shapes.insert(shape);
        let value = only_value(shape).or(self.vm.only_object(shape)).map_or(self.state.resolve(value), |only| {
            let constant = self.constant(only);
            self.replace(value, constant);
            constant
        });
        if matches!(value, Val::Tagged(_) | Val::Const(_)) && self.shape(value).is_none() {
            let ssa = self.tagged(value);
            match shape {
                ShapeId::SMALL_INTEGER => self.state.learn(Fact::Small(ssa), Val::Unset),
                ShapeId::FLOAT => _ = self.float(value),
                ShapeId::SYMBOL => self.state.learn(Fact::Shape(ssa, shape), Val::Unset),
                _ => [Fact::Heap(ssa), Fact::Shape(ssa, shape)]
                    .into_iter()
                    .for_each(|fact| self.state.learn(fact, Val::Unset)),
            }
        }
        value
    }

    /// Puts what a value has turned out to be in the innermost frame's registers.
    pub(super) fn replace(&mut self, old: Val, new: Val) {
        let depth = self.state.frames.len() - 1;
        if old.ssa().is_some() && self.state.frames[depth].registers.contains(&old) {
            let registers = self.state.frame_mut(depth).registers.iter_mut();
            registers.filter(|value| **value == old).for_each(|value| *value = new);
        }
    }

    pub(super) fn guard_shape(&mut self, value: Val, shape: ShapeId, reason: Reason) -> Val {
        let is_immediate = matches!(shape, ShapeId::SMALL_INTEGER | ShapeId::SYMBOL) || only_value(shape).is_some();
        if self.shape(value).is_some() || is_immediate {
            let test = self.has_shape(value, shape);
            self.guard(test, reason);
        } else if shape == ShapeId::FLOAT {
            self.unbox(value, reason);
        } else {
            let (is_heap, object) = (self.is_heap(value), self.tagged(value));
            self.guard(is_heap, reason);
            let found = self.load(Width::U32, Ty::Word, object, Header::SHAPE);
            self.guard_compare(Cond::Eq, found, shape.0 as usize, reason);
        }
        self.assume_shape(value, shape)
    }

    /// The value as a tagged small integer, leaving if it is not one.
    pub(super) fn small(&mut self, value: Val) -> Ssa {
        self.guard_shape(value, ShapeId::SMALL_INTEGER, Reason::NotInteger);
        self.tagged(value)
    }

    /// The value as a machine integer, leaving if it is not a small one.
    pub(super) fn untagged(&mut self, value: Val) -> Ssa {
        let small = self.small(value);
        self.arith(Arith::Shr, small, 1i64)
    }

    /// A machine integer that is within this range, as a value.
    pub(super) fn retag(&mut self, word: Ssa, min: i64, max: i64) -> Val {
        let doubled = self.binary(Op::Arith(Arith::Shl), Ty::Doubled, word, 1i64);
        Val::Tagged(self.binary(Op::Arith(Arith::Add), Ty::Small(min, max), doubled, 1i64))
    }

    pub(super) fn is_truthy(&mut self, value: Val) -> Test {
        match self.state.resolve(value) {
            Val::Const(constant) => Test::Always(constant.is_truthy()),
            Val::Bool(truth) => Test::When(truth),
            Val::Tagged(ssa)
                if self.ty(ssa) != Ty::Heap && !self.state.knows(Fact::Heap(ssa)) && self.shape(value).is_none() =>
            {
                let rest = self.arith(Arith::And, ssa, !(Value::NIL.bits() as i64));
                self.compare(Cond::Ne, rest, 0i64)
            }
            _ => Test::Always(true),
        }
    }

    pub(super) fn is_identical(&mut self, a: Val, b: Val) -> Test {
        let (a, b) = (self.state.resolve(a), self.state.resolve(b));
        let shapes = self.shape(a).zip(self.shape(b));
        match (a, b) {
            (Val::Const(_), Val::Const(_)) | (Val::Virtual(_), _) | (_, Val::Virtual(_)) => Test::Always(a == b),
            _ if shapes.is_some_and(|(a, b)| a != b) => Test::Always(false),
            (Val::Bool(truth), Val::Const(constant)) | (Val::Const(constant), Val::Bool(truth)) => match constant {
                Value::TRUE => Test::When(truth),
                Value::FALSE => self.not(Test::When(truth)),
                _ => Test::Always(false),
            },
            _ => {
                let (a, b) = (self.tagged(a), self.tagged(b));
                self.compare(Cond::Eq, a, b)
            }
        }
    }

    /// Leaves if `object` is frozen.
    pub(super) fn guard_not_frozen(&mut self, object: Ssa) {
        if !self.state.knows(Fact::NotFrozen(object)) {
            let flags = self.flags(object);
            let frozen = self.has_bits(flags, Header::FROZEN.into(), Header::FROZEN.into());
            self.guard_is(frozen, false, Reason::Frozen);
            self.state.learn(Fact::NotFrozen(object), Val::Unset);
        }
    }
}

fn only_value(shape: ShapeId) -> Option<Value> {
    [Value::NIL, Value::TRUE, Value::FALSE].into_iter().find(|value| value.shape() == shape)
}

impl Builder<'_> {
    /// Makes sure that `value` has `shape`, if it is known to or that is a guess worth making.
    pub(super) fn guess(&mut self, value: Val, shape: ShapeId) -> Option<Val> {
        let plausible = self.shape(value).map_or(self.may_guess(), |known| known == shape);
        plausible.then(|| self.guard_shape(value, shape, Reason::OtherShape))
    }
}
