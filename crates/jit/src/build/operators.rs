//! The operator instructions: each kind of operand that the profile has seen gets inline code, and
//! the rest is a call.

use super::Builder;
use super::calls::Call;
use super::emit::{Around, Operand, Test};
use super::state::{Fact, State};
use crate::graph::{Arith, Cond, Op, Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val};
use balas_bytecode::Reg;
use balas_vm::interp::Seen;
use balas_vm::interp::operators::{Intact, Operator};
use balas_vm::tier::Dependency;
use balas_vm::{ShapeId, Value};

const INTEGER: Option<ShapeId> = Some(ShapeId::SMALL_INTEGER);
const FLOAT: Option<ShapeId> = Some(ShapeId::FLOAT);

/// Each fast path, with the shapes of its receiver and argument and the methods it stands in for.
const PATHS: [(Seen, [Option<ShapeId>; 2], Intact); 7] = [
    (Seen::INTEGERS, [INTEGER, INTEGER], Intact::INTEGER),
    (Seen::FLOATS, [FLOAT, FLOAT], Intact::FLOAT),
    (Seen::FLOAT_INTEGER, [FLOAT, INTEGER], Intact::FLOAT),
    (Seen::INTEGER_FLOAT, [INTEGER, FLOAT], Intact::INTEGER),
    (Seen::ARRAY, [Some(ShapeId::ARRAY), INTEGER], Intact::ARRAY),
    (Seen::HASH, [Some(ShapeId::HASH), None], Intact::HASH),
    (Seen::STRINGS, [Some(ShapeId::STRING), Some(ShapeId::STRING)], Intact::EQUALITY),
];

fn condition(operator: Operator) -> Option<Cond> {
    Some(match operator {
        Operator::Lt => Cond::Lt,
        Operator::Le => Cond::Le,
        Operator::Gt => Cond::Gt,
        Operator::Ge => Cond::Ge,
        Operator::Eq | Operator::CaseEq => Cond::Eq,
        Operator::Ne => Cond::Ne,
        _ => return None,
    })
}

fn applies(path: Seen, operator: Operator) -> bool {
    match path {
        Seen::INTEGERS => !matches!(operator, Operator::Not | Operator::SetIndex),
        Seen::ARRAY => matches!(operator, Operator::Index | Operator::SetIndex | Operator::Shl),
        Seen::HASH => matches!(operator, Operator::Index | Operator::SetIndex),
        Seen::STRINGS => matches!(condition(operator), Some(Cond::Eq | Cond::Ne)),
        _ => operator.takes_floats(),
    }
}

impl Builder<'_> {
    /// Whether the methods in `group` are the core ones, which the code then depends on.
    pub(super) fn is_intact(&mut self, group: Intact) -> bool {
        let intact = self.vm.intact.contains(group);
        if intact {
            group.iter().for_each(|one| self.depend(Dependency::Operators(one)));
        }
        intact
    }

    pub(super) fn operator(&mut self, operator: Operator, operands: &[Val], result: Option<Reg>) -> Val {
        let mut seen = Seen::at(self.code().side(self.pc()));
        if operator == Operator::Not && self.is_intact(Intact::NOT) {
            let truth = self.is_truthy(operands[0]);
            return self.not(truth).into();
        }
        if condition(operator).is_some() {
            // A guard on the result then goes back to here, and needs no more than the processor's flags.
            self.checkpoint();
        }
        let (mut done, call) = (Vec::new(), Call::operator(operands, result));
        let complete = self.trusts_profile() && !seen.contains(Seen::OTHER);
        if seen.contains(Seen::OUTSIDE) {
            seen |= Seen::ARRAY;
        }
        if !self.policy.prunes && !seen.intersects(!Seen::NEEDS_ENV) {
            seen |= Seen::INTEGERS;
        }
        if let Some(equal) = self.identity_path(operator, operands, seen, complete, &mut done) {
            return equal;
        }
        let known = [operands[0], operands.get(1).copied().unwrap_or_default()].map(|operand| self.shape(operand));
        let mut paths = Vec::new();
        for (path, mut shapes, group) in PATHS.into_iter().filter(|path| applies(path.0, operator)) {
            if path == Seen::ARRAY && operator == Operator::Shl {
                shapes[1] = None;
            }
            let pairs = || shapes.iter().zip(&known).filter(|pair| pair.0.is_some());
            let (possible, certain) = (pairs().all(|(a, b)| b.is_none() || a == b), pairs().all(|(a, b)| a == b));
            let in_core = path == Seen::INTEGERS && self.code().unit.is_core();
            if possible
                && (certain || seen.contains(path) || in_core && !self.vm.intact.contains(group))
                && (in_core || self.is_intact(group))
            {
                paths.push((path, shapes));
            }
        }
        let mut declined = Vec::new();
        for (index, &(path, shapes)) in paths.iter().enumerate() {
            let guards = complete && index + 1 == paths.len();
            let mut others = Vec::new();
            for (&operand, shape) in operands.iter().zip(shapes).filter_map(|(operand, shape)| Some((operand, shape?)))
            {
                if guards {
                    let reason = match Some(shape) {
                        INTEGER => Reason::NotInteger,
                        FLOAT => Reason::NotFloat,
                        _ => Reason::OtherShape,
                    };
                    self.guard_shape(operand, shape, reason);
                } else {
                    let test = self.has_shape(operand, shape);
                    others.push(self.split(test));
                    self.assume_shape(operand, shape);
                }
            }
            let mut escape = Escape((!complete).then_some(&mut declined));
            self.finish_arm(&mut done, |this| this.fast_path(path, operator, &call, seen, &mut escape));
            self.join(others);
        }
        let had_declined = declined.iter().any(|state| state.block.is_some());
        declined.push(self.take_state());
        self.join(declined);
        let is_listed = !had_declined && self.trusts_profile();
        self.otherwise(done, |this| this.call_operator(operator, &call, is_listed))
    }

    /// `==` and its kin where identity settles the answer. Returns the value if that is all there is.
    fn identity_path(
        &mut self,
        operator: Operator,
        operands: &[Val],
        seen: Seen,
        complete: bool,
        done: &mut Vec<State>,
    ) -> Option<Val> {
        let cond = condition(operator).filter(|cond| matches!(cond, Cond::Eq | Cond::Ne))?;
        let (a, b) = (operands[0], operands[1]);
        let is_certain = matches!(self.shape(a), Some(ShapeId::SYMBOL | ShapeId::NIL | ShapeId::TRUE | ShapeId::FALSE));
        if !(is_certain || seen.contains(Seen::IDENTITY)) || !self.is_intact(Intact::EQUALITY | Intact::INTEGER) {
            return None;
        }
        let mut settled = Test::Always(true);
        for operand in [a, b].into_iter().filter(|_| !is_certain) {
            let is_unique = match self.shape(operand) {
                Some(shape) => Test::Always(shape <= ShapeId::SMALL_INTEGER || shape == ShapeId::SYMBOL),
                None if matches!(operand, Val::Bool(_)) => Test::Always(true),
                None => {
                    let word = self.tagged(operand);
                    let lowest = self.lowest_bit(word);
                    self.has_bits(lowest, !5, 0)
                }
            };
            settled = self.both(settled, is_unique);
        }
        let compare = |this: &mut Self| {
            let same = this.is_identical(a, b);
            Val::from(if cond == Cond::Ne { this.not(same) } else { same })
        };
        let only_path = complete && self.may_guess() && (Seen::IDENTITY | Seen::INTEGERS).contains(seen);
        if settled == Test::Always(true) || only_path && settled != Test::Always(false) {
            self.guard(settled, Reason::OtherShape);
            return Some(compare(self));
        }
        self.when(settled, done, compare);
        None
    }

    fn fast_path(&mut self, path: Seen, operator: Operator, call: &Call, seen: Seen, escape: &mut Escape) -> Val {
        let (a, b) = (call.window[0], call.window[1]);
        match (path, operator) {
            (Seen::INTEGERS, _) => self.integer_operator(operator, a, b, escape),
            (Seen::ARRAY, Operator::Index) => {
                self.array_at(a, b, seen.contains(Seen::OUTSIDE) || !self.trusts_profile())
            }
            (Seen::ARRAY, Operator::SetIndex) => {
                let within = self.has_index(a, b);
                self.require(within, Reason::OutOfRange, escape);
                self.array_set(a, b, call.window[2]);
                Val::NIL
            }
            (Seen::ARRAY, _) => {
                self.array_push(a, b);
                a
            }
            (Seen::HASH, _) => self.index_hash(&call.window, Around { result: call.result, ..Around::default() }),
            (Seen::STRINGS, _) => {
                let strings = [self.tagged(a), self.tagged(b)];
                let [x, y] = strings.map(|string| self.load(Width::Word, Ty::Word, string, balas_vm::Str::LEN));
                let by_bytes = |this: &mut Self| {
                    let equal = this.call_leaf(runtime::strings_equal as _, Ty::Word, &strings);
                    this.compare(if operator == Operator::Ne { Cond::Eq } else { Cond::Ne }, equal, 0i64).into()
                };
                let same_length = self.compare(Cond::Eq, x, y);
                self.either(same_length, by_bytes, |_| Val::Const((operator == Operator::Ne).into()))
            }
            _ => self.float_operator(operator, a, b, escape),
        }
    }

    /// Goes on where `test` holds. Elsewhere it takes the slow path if there is one, or leaves.
    pub(super) fn require(&mut self, test: Test, reason: Reason, escape: &mut Escape) {
        match &mut escape.0 {
            Some(declined) => declined.push(self.split(test)),
            None => self.guard(test, reason),
        }
    }

    /// An operator on two numbers whose shapes are known, at least one a Float.
    pub(super) fn float_operator(&mut self, operator: Operator, a: Val, b: Val, escape: &mut Escape) -> Val {
        let cond = condition(operator);
        let [x, y] = [a, b].map(|operand| match self.range(operand) {
            None => self.float(operand),
            Some((min, max)) => {
                // Arithmetic rounds the integer anyway, but a comparison is exact.
                if cond.is_some() && min.abs().max(max) > Operator::EXACT_IN_FLOAT {
                    let integer = self.untagged(operand);
                    let shifted = self.arith(Arith::Add, integer, Operator::EXACT_IN_FLOAT);
                    let exact = self.compare(Cond::Below, shifted, 2 * Operator::EXACT_IN_FLOAT + 1);
                    self.require(exact, Reason::OutOfRange, escape);
                }
                self.int_to_float(operand)
            }
        });
        let arith = match (cond, operator) {
            (Some(cond), _) => return self.compare(cond, x, y).into(),
            (_, Operator::Add) => Arith::Add,
            (_, Operator::Sub) => Arith::Sub,
            (_, Operator::Mul) => Arith::Mul,
            _ => Arith::Div,
        };
        Val::Float(self.emit(Op::Arith(arith), Ty::Float, &[x, y]))
    }

    /// An operator on two values that are known to be small integers.
    pub(super) fn integer_operator(&mut self, operator: Operator, a: Val, b: Val, escape: &mut Escape) -> Val {
        if let (Val::Const(a), Val::Const(b)) = (a, b)
            && let Some(folded) = operator.on_integers(a, b)
        {
            return Val::Const(folded);
        }
        let full = (Value::MIN_INT, Value::MAX_INT);
        let ((a_min, a_max), (b_min, b_max)) = (self.range(a).unwrap_or(full), self.range(b).unwrap_or(full));
        let (x, y) = (self.tagged(a), self.tagged(b));
        let corners = |combine: fn(i128, i128) -> i128| {
            let all = [(a_min, b_min), (a_min, b_max), (a_max, b_min), (a_max, b_max)]
                .map(|(a, b)| combine(a.into(), b.into()));
            (all.into_iter().min().unwrap_or_default(), all.into_iter().max().unwrap_or_default())
        };
        let mask = |max: i64| (max as u64 + 1).next_power_of_two() as i64 - 1;
        let (arith, left, right, (min, max)) = match operator {
            Operator::Add | Operator::Sub => {
                let (arith, range) = if operator == Operator::Add {
                    (Arith::Add, corners(|a, b| a + b))
                } else {
                    (Arith::Sub, corners(|a, b| a - b))
                };
                let right = self.arith(Arith::Sub, y, 1i64);
                return Val::Tagged(self.checked(arith, x, right, range, escape));
            }
            Operator::Mul => {
                let (left, right) = (self.arith(Arith::Sub, x, 1i64), self.untagged(b));
                let product = self.checked(Arith::Mul, left, right, corners(|a, b| a * b), escape);
                return Val::Tagged(self.binary(Op::Arith(Arith::Add), self.ty(product), product, 1i64));
            }
            Operator::Div | Operator::Mod => return self.divide(operator, a, b, escape),
            Operator::Shl | Operator::Shr | Operator::Index => return self.shift(operator, a, b, escape),
            Operator::And => {
                let bound = [(a_min, a_max), (b_min, b_max)]
                    .into_iter()
                    .filter(|range| range.0 >= 0)
                    .map(|range| range.1)
                    .min();
                (Arith::And, x, y, bound.map_or(full, |max| (0, max)))
            }
            Operator::Or | Operator::Xor => {
                let range = if a_min.min(b_min) >= 0 { (0, mask(a_max.max(b_max))) } else { full };
                if operator == Operator::Or {
                    (Arith::Or, x, y, range)
                } else {
                    (Arith::Xor, x, self.arith(Arith::Sub, y, 1i64), range)
                }
            }
            _ => return self.compare(condition(operator).unwrap_or(Cond::Eq), x, y).into(),
        };
        Val::Tagged(self.binary(Op::Arith(arith), Ty::Small(min, max), left, right))
    }

    /// Arithmetic whose result, as a small integer, would be in `range`.
    fn checked(&mut self, arith: Arith, x: Ssa, y: Ssa, range: (i128, i128), escape: &mut Escape) -> Ssa {
        let clamp = |bound: i128| bound.clamp(Value::MIN_INT.into(), Value::MAX_INT.into()) as i64;
        let ty = Ty::Small(clamp(range.0), clamp(range.1));
        if (i128::from(clamp(range.0)), i128::from(clamp(range.1))) == range {
            return self.emit(Op::Arith(arith), ty, &[x, y]);
        }
        let result = self.emit(Op::Checked(arith), ty, &[x, y]);
        let overflowed = Test::When(self.emit(Op::Overflowed, Ty::Bool, &[result]));
        if escape.0.is_some() {
            let fits = self.not(overflowed);
            self.require(fits, Reason::Overflow, escape);
        } else {
            self.guard_is(overflowed, false, Reason::Overflow);
        }
        result
    }

    fn divide(&mut self, operator: Operator, a: Val, b: Val, escape: &mut Escape) -> Val {
        let ((a_min, a_max), (b_min, b_max)) = (self.range(a).unwrap_or_default(), self.range(b).unwrap_or_default());
        let is_div = operator == Operator::Div;
        if b_min == b_max && b_min > 0 && b_min.count_ones() == 1 {
            let (operator, by) =
                if is_div { (Operator::Shr, b_min.ilog2().into()) } else { (Operator::And, b_min - 1) };
            return self.integer_operator(operator, a, Val::Const(Value::small(by)), escape);
        }
        let (x, y) = (self.untagged(a), self.untagged(b));
        if b_min <= 0 {
            // Negative divisors are rare enough to leave to the method.
            let positive = if b_max <= 0 { Test::Always(false) } else { self.compare(Cond::Gt, y, 0i64) };
            let declines = escape.0.is_some();
            self.require(positive, if declines { Reason::OutOfRange } else { Reason::NotInteger }, escape);
        }
        // Flooring is truncating, once a negative dividend is complemented before and after.
        let sign = if a_min >= 0 { 0i64.ssa(self) } else { self.arith(Arith::Shr, x, 63i64) };
        let magnitude = self.arith(Arith::Xor, x, sign);
        let result = self.arith(if is_div { Arith::Div } else { Arith::Rem }, magnitude, y);
        let result = self.arith(Arith::Xor, result, sign);
        if is_div {
            return self.retag(result, a_min.min(0), a_max.max(0));
        }
        let correction = self.arith(Arith::And, y, sign);
        let remainder = self.arith(Arith::Add, result, correction);
        self.retag(remainder, 0, b_max.max(1) - 1)
    }

    fn shift(&mut self, operator: Operator, a: Val, b: Val, escape: &mut Escape) -> Val {
        let ((a_min, a_max), (b_min, b_max)) = (self.range(a).unwrap_or_default(), self.range(b).unwrap_or_default());
        let (x, count) = (self.tagged(a), self.untagged(b));
        if b_min < 0 || b_max > 62 {
            let modest = self.is_below_constant(count, 63);
            self.require(modest, Reason::OutOfRange, escape);
        }
        let (least, most) = (b_min.clamp(0, 62), b_max.clamp(0, 62));
        if operator != Operator::Shl {
            let shifted = self.arith(Arith::Shr, x, count);
            let range = Ty::Small((a_min >> least).min(a_min >> most), (a_max >> least).max(a_max >> most));
            let result = Val::Tagged(self.binary(Op::Arith(Arith::Or), range, shifted, 1i64));
            return if operator == Operator::Shr {
                result
            } else {
                self.integer_operator(Operator::And, result, Val::Const(Value::small(1)), escape)
            };
        }
        let (min, max) = (i128::from(a_min.min(0)) << most, i128::from(a_max.max(0)) << most);
        let doubled = self.arith(Arith::Sub, x, 1i64);
        let shifted = self.arith(Arith::Shl, doubled, count);
        if min < Value::MIN_INT.into() || max > Value::MAX_INT.into() {
            let back = self.arith(Arith::Shr, shifted, count);
            let exact = self.compare(Cond::Eq, back, doubled);
            self.require(exact, Reason::Overflow, escape);
        }
        let range = Ty::Small(min.max(Value::MIN_INT.into()) as i64, max.min(Value::MAX_INT.into()) as i64);
        Val::Tagged(self.binary(Op::Arith(Arith::Add), range, shifted, 1i64))
    }

    fn is_below_constant(&mut self, word: Ssa, limit: usize) -> Test {
        let limit = limit.ssa(self);
        self.is_below(word, limit)
    }

    /// Notes what follows from a comparison having come out as `truth`.
    pub(super) fn learn_from(&mut self, test: Ssa, truth: bool) {
        let node = &self.built.graph[test];
        let lesser = match (node.op, truth) {
            (Op::Compare(Cond::Lt), true) | (Op::Compare(Cond::Ge), false) => node.inputs[0],
            (Op::Compare(Cond::Gt), true) | (Op::Compare(Cond::Le), false) => node.inputs[1],
            _ => return,
        };
        if self.range(Val::Tagged(lesser)).is_some() {
            self.state.learn(Fact::BelowMax(lesser), Val::Unset);
        }
    }
}

/// Where a fast path sends what it cannot do: to a slow path if there is one, or out of the code.
pub struct Escape<'a>(pub Option<&'a mut Vec<State>>);
