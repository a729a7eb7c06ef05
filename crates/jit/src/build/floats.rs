//! Unboxed floats.
//!
//! A NaN equals nothing, so only its identity finds it in an Array or a Hash, and boxing it twice would show. So
//! none is held unboxed beyond the expression that computes it: code leaves on meeting one, and is then compiled
//! again to [keep](super::Policy::keeps_boxes) every float in its box.

use super::Builder;
use super::emit::Operand;
use super::state::Fact;
use crate::graph::{Cond, Op, Ssa, Ty};
use crate::site::{Reason, Val};
use balas_bytecode::Insn;

impl Builder<'_> {
    /// The result of the current instruction, which has had no effect.
    pub(super) fn compute(&mut self, op: Op, inputs: &[Ssa]) -> Val {
        let number = self.emit(op, Ty::Float, inputs);
        if self.policy.keeps_boxes {
            let boxed = self.emit(Op::BoxFloat { may_be_nan: true }, Ty::Word, &[number]);
            self.state.learn(Fact::Unboxed(boxed), Val::Float(number));
            return Val::Tagged(boxed);
        }
        // These give a NaN only for one, and their operand has been checked.
        if !matches!(op, Op::Unary(_)) && !self.feeds_arithmetic() {
            self.guard_ordered(number);
        }
        Val::Float(number)
    }

    pub(super) fn guard_ordered(&mut self, number: Ssa) {
        let is_nan = self.compare(Cond::Unordered, number, number);
        self.guard_is(is_nan, false, Reason::NotANumber);
    }

    /// Whether the current instruction's result is a temporary that only a later operator reads.
    fn feeds_arithmetic(&self) -> bool {
        use Insn::*;
        let (unit, pc) = (&self.code().get().unit, self.pc());
        let Some(result) = crate::analysis::result_of(unit.insns[pc]).filter(|result| result.0 >= self.code().locals)
        else {
            return false;
        };
        let reader = crate::analysis::next_reader(unit, pc, result);
        matches!(
            reader,
            Some(Add { .. } | Sub { .. } | Mul { .. } | Div { .. } | Lt { .. } | Le { .. } | Gt { .. } | Ge { .. })
        )
    }

    /// The value as a machine float, leaving if it is not a Float.
    pub(super) fn float(&mut self, value: Val) -> Ssa {
        self.unbox(value, Reason::NotFloat)
    }

    pub(super) fn unbox(&mut self, value: Val, reason: Reason) -> Ssa {
        match value {
            Val::Float(float) => return float,
            Val::Const(constant) => match constant.as_float() {
                Some(float) if float.is_nan() && !self.policy.keeps_boxes => self.exit(Reason::NotANumber),
                Some(float) => return float.ssa(self),
                None => self.exit(reason),
            },
            Val::Tagged(boxed) if self.is_reachable() => {
                return self.state.known(Fact::Unboxed(boxed)).and_then(Val::ssa).unwrap_or_else(|| {
                    let (exit, nan) = (
                        self.exit_site(reason),
                        (!self.policy.keeps_boxes).then(|| self.exit_site(Reason::NotANumber)),
                    );
                    let float = self.emit(Op::UnboxFloat { exit, nan }, Ty::Float, &[boxed]);
                    self.state.learn(Fact::Unboxed(boxed), Val::Float(float));
                    float
                });
            }
            _ => self.exit(reason),
        }
        0f64.ssa(self)
    }

    pub(super) fn int_to_float(&mut self, value: Val) -> Ssa {
        let integer = self.untagged(value);
        match self.built.graph.bits(integer) {
            Some(bits) => (bits as i64 as f64).ssa(self),
            None => self.emit(Op::IntToFloat, Ty::Float, &[integer]),
        }
    }
}
