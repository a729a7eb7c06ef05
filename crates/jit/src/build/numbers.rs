//! The methods of Integer, Float and Math that become inline code.

use super::Builder;
use super::operators::Escape;
use crate::graph::{Arith, Cond, Op, Ssa, Ty, Unary};
use crate::site::{Reason, Val};
use balas_vm::interp::operators::Operator;
use balas_vm::*;

// The functions that Math and `**` call.
unsafe extern "C" {
    safe fn sin(x: f64) -> f64;
    safe fn cos(x: f64) -> f64;
    safe fn tan(x: f64) -> f64;
    safe fn exp(x: f64) -> f64;
    safe fn log(x: f64) -> f64;
    safe fn pow(x: f64, y: f64) -> f64;
}

impl Builder<'_> {
    pub(super) fn math_function(&mut self, name: &str, argument: Val) -> Option<Val> {
        let function = match name {
            "sqrt" => None,
            "sin" => Some(sin as extern "C" fn(f64) -> f64),
            "cos" => Some(cos as _),
            "tan" => Some(tan as _),
            "exp" => Some(exp as _),
            "log" => Some(log as _),
            _ => return None,
        };
        let number = self.number(argument)?;
        if matches!(name, "sqrt" | "log") {
            self.guard_compare(Cond::Ge, number, 0.0, Reason::OutOfRange);
        }
        Some(match function {
            Some(function) => self.compute(Op::Leaf(function as usize), &[number]),
            None => {
                // Adding zero turns the root of -0.0 into 0.0.
                let number = self.binary(Op::Arith(Arith::Add), Ty::Float, number, 0.0);
                self.unary(Unary::Sqrt, number)
            }
        })
    }

    fn unary(&mut self, unary: Unary, number: Ssa) -> Val {
        self.compute(Op::Unary(unary), &[number])
    }

    /// An argument as a float. One of unknown type is guessed to be a Float.
    fn number(&mut self, value: Val) -> Option<Ssa> {
        self.may_guess().then_some(())?;
        if self.range(value).is_some() {
            return Some(self.int_to_float(value));
        }
        self.guess(value, ShapeId::FLOAT).map(|float| self.float(float))
    }

    pub(super) fn numeric_operator(&mut self, operator: Operator, this: Val, other: Val) -> Option<Val> {
        self.may_guess().then_some(())?;
        let own = self.shape(this)?;
        let theirs = self.shape(other).unwrap_or(own);
        let escape = &mut Escape(None);
        match (own, theirs) {
            (ShapeId::SMALL_INTEGER, ShapeId::SMALL_INTEGER) => {
                self.small(other);
                Some(self.integer_operator(operator, this, other, escape))
            }
            (_, ShapeId::SMALL_INTEGER | ShapeId::FLOAT) if operator.takes_floats() => {
                Some(self.float_operator(operator, this, other, escape))
            }
            _ => None,
        }
    }

    pub(super) fn integer_method(
        &mut self,
        name: &str,
        operator: Option<Operator>,
        this: Val,
        args: &[Val],
    ) -> Option<Val> {
        let mut apply = |operator, a, b| self.numeric_operator(operator, a, b);
        match (name, args) {
            (_, &[other]) if operator.is_some() => apply(operator?, this, other),
            ("to_i" | "to_int" | "floor" | "ceil" | "round" | "truncate" | "ord", []) => Some(this),
            ("succ" | "next", []) => apply(Operator::Add, this, Val::small(1)),
            ("pred", []) => apply(Operator::Sub, this, Val::small(1)),
            ("~", []) => apply(Operator::Xor, this, Val::small(-1)),
            ("zero?", []) => apply(Operator::Eq, this, Val::small(0)),
            ("positive?", []) => apply(Operator::Gt, this, Val::small(0)),
            ("negative?", []) => apply(Operator::Lt, this, Val::small(0)),
            ("**" | "pow", &[exponent]) if exponent == Val::small(2) => apply(Operator::Mul, this, this),
            ("even?" | "odd?", []) => {
                let bit = apply(Operator::And, this, Val::small(1))?;
                apply(Operator::Eq, bit, Val::small((name == "odd?").into()))
            }
            ("abs" | "magnitude", []) => {
                let negated = apply(Operator::Sub, Val::small(0), this)?;
                let (negated, own) = (self.tagged(negated), self.tagged(this));
                let negative = self.compare(Cond::Lt, own, 0i64);
                Some(Val::Tagged(self.select(negative, Ty::Small(0, Value::MAX_INT), negated, own)))
            }
            ("<=>", &[other]) => {
                let other = self.guess(other, ShapeId::SMALL_INTEGER)?;
                let (a, b) = (self.tagged(this), self.tagged(other));
                Some(self.ordering(a, b))
            }
            ("to_f", []) => Some(Val::Float(self.int_to_float(this))),
            _ => None,
        }
    }

    fn ordering(&mut self, a: Ssa, b: Ssa) -> Val {
        let (less, greater) = (self.compare(Cond::Lt, a, b), self.compare(Cond::Gt, a, b));
        let otherwise = self.select(greater, Ty::Small(0, 1), Value::small(1), Value::small(0));
        Val::Tagged(self.select(less, Ty::Small(-1, 1), Value::small(-1), otherwise))
    }

    pub(super) fn float_method(
        &mut self,
        name: &str,
        operator: Option<Operator>,
        this: Val,
        args: &[Val],
    ) -> Option<Val> {
        let number = self.float(this);
        Some(match (name, args) {
            (_, &[other]) if operator.is_some() => self.numeric_operator(operator?, this, other)?,
            ("to_f", []) => this,
            ("-@", []) => self.unary(Unary::Neg, number),
            ("abs" | "magnitude", []) => self.unary(Unary::Abs, number),
            ("zero?", []) => self.compare(Cond::Eq, number, 0.0).into(),
            ("positive?", []) => self.compare(Cond::Gt, number, 0.0).into(),
            ("negative?", []) => self.compare(Cond::Lt, number, 0.0).into(),
            ("nan?", []) => self.compare(Cond::Unordered, number, number).into(),
            ("finite?", []) => {
                let magnitude = self.emit(Op::Unary(Unary::Abs), Ty::Float, &[number]);
                self.compare(Cond::Lt, magnitude, f64::INFINITY).into()
            }
            ("**" | "pow", &[exponent]) if exponent == Val::small(2) => {
                self.compute(Op::Arith(Arith::Mul), &[number, number])
            }
            ("**", &[exponent]) => {
                let power = self.number(exponent)?;
                if self.range(exponent).is_none() {
                    // A negative base may give a Complex.
                    self.guard_compare(Cond::Ge, number, 0.0, Reason::OutOfRange);
                }
                self.compute(Op::Leaf(pow as *const () as usize), &[number, power])
            }
            ("<=>", &[other]) if self.may_guess() => {
                let other = self.guess(other, ShapeId::FLOAT).map(|other| self.float(other))?;
                [number, other]
                    .into_iter()
                    .for_each(|side| self.guard_compare(Cond::Eq, side, side, Reason::OutOfRange));
                self.ordering(number, other)
            }
            ("to_i" | "to_int" | "truncate" | "floor" | "ceil", []) if self.may_guess() => {
                const LIMIT: i64 = 1 << 61;
                let magnitude = self.emit(Op::Unary(Unary::Abs), Ty::Float, &[number]);
                self.guard_compare(Cond::Lt, magnitude, LIMIT as f64, Reason::OutOfRange);
                let rounded = match name {
                    "floor" => self.emit(Op::Unary(Unary::Floor), Ty::Float, &[number]),
                    "ceil" => self.emit(Op::Unary(Unary::Ceil), Ty::Float, &[number]),
                    _ => number,
                };
                let integer = self.emit(Op::FloatToInt, Ty::Word, &[rounded]);
                self.retag(integer, -LIMIT, LIMIT)
            }
            _ => return None,
        })
    }
}
