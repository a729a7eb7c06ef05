//! Operators on numbers whose shapes are known. An integer's range follows it, to spare checks for overflow.

use super::Builder;
use super::emit::{Operand, Test};
use super::operators::{Escape, condition};
use super::state::Fact;
use crate::graph::{Arith, Cond, Op, Ssa, Ty};
use crate::site::{Reason, Val};
use balas_vm::Value;
use balas_vm::interp::operators::Operator;

impl Builder<'_> {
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
        self.compute(Op::Arith(arith), &[x, y])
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
            return self.integer_operator(operator, a, Val::small(by), escape);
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
            let limit = 63usize.ssa(self);
            let modest = self.is_below(count, limit);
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
                self.integer_operator(Operator::And, result, Val::small(1), escape)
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
