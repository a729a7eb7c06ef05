//! The operator instructions: each kind of operand that the profile has seen gets inline code, and
//! the rest is a call.

use super::Builder;
use super::arguments::Call;
use super::emit::{Around, Test};
use super::state::State;
use crate::graph::{Cond, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val};
use balas_bytecode::Reg;
use balas_vm::ShapeId;
use balas_vm::interp::Seen;
use balas_vm::interp::operators::{Intact, Operator};
use balas_vm::tier::Dependency;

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

pub(super) fn condition(operator: Operator) -> Option<Cond> {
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
        let mut seen = self.seen();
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
}

/// Where a fast path sends what it cannot do: to a slow path if there is one, or out of the code.
pub struct Escape<'a>(pub Option<&'a mut Vec<State>>);
