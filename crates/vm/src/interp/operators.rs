//! The operators that have fast paths, and whether a program has redefined them.

use crate::shape::ShapeId;
use crate::tier::Dependency;
use crate::*;
use balas_bytecode::{Insn, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    CaseEq,
    Not,
    Index,
    SetIndex,
}

/// The result of an operator on floats.
pub enum FloatResult {
    Number(f64),
    Truth(bool),
}

impl Operator {
    pub const ALL: [Operator; 20] = {
        use Operator::*;
        [Add, Sub, Mul, Div, Mod, And, Or, Xor, Shl, Shr, Lt, Le, Gt, Ge, Eq, Ne, CaseEq, Not, Index, SetIndex]
    };

    /// An operator instruction's operator and receiver.
    pub fn of(insn: Insn) -> Option<(Operator, Reg)> {
        Some(match insn {
            Insn::Add { a, .. } | Insn::AddInt { a, .. } => (Operator::Add, a),
            Insn::Sub { a, .. } | Insn::SubInt { a, .. } => (Operator::Sub, a),
            Insn::Mul { a, .. } => (Operator::Mul, a),
            Insn::Div { a, .. } => (Operator::Div, a),
            Insn::Mod { a, .. } => (Operator::Mod, a),
            Insn::And { a, .. } => (Operator::And, a),
            Insn::Or { a, .. } => (Operator::Or, a),
            Insn::Xor { a, .. } => (Operator::Xor, a),
            Insn::Shl { a, .. } => (Operator::Shl, a),
            Insn::Shr { a, .. } => (Operator::Shr, a),
            Insn::Lt { a, .. } => (Operator::Lt, a),
            Insn::Le { a, .. } => (Operator::Le, a),
            Insn::Gt { a, .. } => (Operator::Gt, a),
            Insn::Ge { a, .. } => (Operator::Ge, a),
            Insn::Eq { a, .. } => (Operator::Eq, a),
            Insn::Ne { a, .. } => (Operator::Ne, a),
            Insn::CaseEq { a, .. } => (Operator::CaseEq, a),
            Insn::Not { a, .. } => (Operator::Not, a),
            Insn::Index { a, .. } => (Operator::Index, a),
            Insn::SetIndex { a, .. } => (Operator::SetIndex, a),
            _ => return None,
        })
    }

    pub fn name(self) -> Name {
        const NAMES: [Name; 20] = [
            Name::PLUS,
            Name::MINUS,
            Name::STAR,
            Name::SLASH,
            Name::PERCENT,
            Name::AMPERSAND,
            Name::PIPE,
            Name::CARET,
            Name::SHL,
            Name::SHR,
            Name::LT,
            Name::LE,
            Name::GT,
            Name::GE,
            Name::EQ,
            Name::NE,
            Name::CASE_EQ,
            Name::NOT,
            Name::INDEX,
            Name::SET_INDEX,
        ];
        NAMES[self as usize]
    }

    #[inline(always)]
    pub(super) fn is_test(self) -> bool {
        use Operator::*;
        matches!(self, Lt | Le | Gt | Ge | Eq | Ne | CaseEq | Not)
    }

    pub fn argument_count(self) -> usize {
        match self {
            Operator::Not => 0,
            Operator::SetIndex => 2,
            _ => 1,
        }
    }

    /// On two small integers, unless it raises or the result is not immediate.
    #[inline(always)]
    pub fn on_integers(self, a: Value, b: Value) -> Option<Value> {
        let (tagged_a, tagged_b) = (a.bits() as i64, b.bits() as i64);
        let (x, y) = (tagged_a >> 1, tagged_b >> 1);
        // SAFETY: each result below has the integer tag.
        let tagged = |bits: i64| unsafe { Value::from_bits(bits as u64) };
        let shift = |left: i64| match left {
            ..0 => Some(Value::small(x >> left.unsigned_abs().min(63))),
            0..63 if (x << left) >> left == x => Value::try_small(x << left),
            _ => None,
        };
        Some(match self {
            Operator::Add => tagged(tagged_a.checked_add(tagged_b - 1)?),
            Operator::Sub => tagged(tagged_a.checked_sub(tagged_b - 1)?),
            Operator::Mul => tagged((tagged_a - 1).checked_mul(y)? + 1),
            Operator::Div => Value::try_small(x.checked_div(y)? - (x % y != 0 && (x ^ y) < 0) as i64)?,
            Operator::Mod => {
                Value::small(x.checked_rem(y).map(|rest| if rest != 0 && (rest ^ y) < 0 { rest + y } else { rest })?)
            }
            Operator::And => tagged(tagged_a & tagged_b),
            Operator::Or => tagged(tagged_a | tagged_b),
            Operator::Xor => tagged(tagged_a ^ tagged_b | 1),
            Operator::Shl => shift(y)?,
            Operator::Shr => shift(-y)?,
            Operator::Index if y >= 0 => Value::small(x >> y.min(63) & 1),
            Operator::Lt => Value::bool(tagged_a < tagged_b),
            Operator::Le => Value::bool(tagged_a <= tagged_b),
            Operator::Gt => Value::bool(tagged_a > tagged_b),
            Operator::Ge => Value::bool(tagged_a >= tagged_b),
            Operator::Eq | Operator::CaseEq => Value::bool(a == b),
            Operator::Ne => Value::bool(a != b),
            Operator::Not | Operator::Index | Operator::SetIndex => return None,
        })
    }

    #[inline(always)]
    pub fn on_floats(self, x: f64, y: f64) -> Option<FloatResult> {
        Some(match self {
            Operator::Add => FloatResult::Number(x + y),
            Operator::Sub => FloatResult::Number(x - y),
            Operator::Mul => FloatResult::Number(x * y),
            Operator::Div => FloatResult::Number(x / y),
            Operator::Lt => FloatResult::Truth(x < y),
            Operator::Le => FloatResult::Truth(x <= y),
            Operator::Gt => FloatResult::Truth(x > y),
            Operator::Ge => FloatResult::Truth(x >= y),
            Operator::Eq | Operator::CaseEq => FloatResult::Truth(x == y),
            Operator::Ne => FloatResult::Truth(x != y),
            _ => return None,
        })
    }

    /// Whether it gives a Float or a truth on floats.
    #[inline(always)]
    pub fn takes_floats(self) -> bool {
        self.on_floats(0.0, 0.0).is_some()
    }

    /// Up to this magnitude an integer mixes with a float as if it were one.
    pub const EXACT_IN_FLOAT: i64 = 1 << 53;
}

bitflags::bitflags! {
    /// Groups of core methods that no program has redefined or refined, so that fast paths may stand
    /// in for them. Once a bit is clear, those operators are ordinary calls.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct Intact: u64 {
        /// The lowest bit, so that one `and` tests it together with two integer tags.
        const INTEGER = 1;
        const FLOAT = 1 << 1;
        /// `[]`, `[]=` and `<<`.
        const ARRAY = 1 << 2;
        /// `[]` and `[]=`.
        const HASH = 1 << 3;
        /// `==`, `!=` and `===` of String, Symbol, nil, true and false.
        const EQUALITY = 1 << 4;
        /// `!` of anything.
        const NOT = 1 << 5;
        /// `to_s` of Integer and Symbol.
        const TO_S = 1 << 6;
        /// `Symbol#to_proc`.
        const TO_PROC = 1 << 7;
        /// `Hash#default`.
        const DEFAULT = 1 << 8;
    }
}

impl Vm {
    /// Clears the bits that a change to `name` in `module` has made untrue.
    pub(crate) fn check_operators(&mut self, module: Module, name: Name) {
        use Builtin::*;
        let numeric = Operator::ALL.iter().any(|operator| operator.name() == name);
        let groups: [(Intact, &[Builtin], bool); 8] = [
            (Intact::INTEGER, &[Integer], numeric),
            (Intact::FLOAT, &[Float], numeric),
            (Intact::ARRAY, &[Array], [Name::INDEX, Name::SET_INDEX, Name::SHL].contains(&name)),
            (Intact::HASH, &[Hash], [Name::INDEX, Name::SET_INDEX].contains(&name)),
            (
                Intact::EQUALITY,
                &[String, Symbol, NilClass, TrueClass, FalseClass],
                [Name::EQ, Name::NE, Name::CASE_EQ].contains(&name),
            ),
            (Intact::TO_S, &[Integer, Symbol], name == Name::TO_S),
            (Intact::TO_PROC, &[Symbol], name == Name::TO_PROC),
            (Intact::DEFAULT, &[Hash], name == Name::DEFAULT),
        ];
        let mut broken = if name == Name::NOT { Intact::NOT } else { Intact::empty() };
        for (group, classes, _) in groups.into_iter().filter(|group| group.2) {
            for class in classes.iter().map(|&class| self.essential(class)).collect::<alloc::vec::Vec<_>>() {
                let is_original = |method: crate::Method| method.is_core && method.visibility == Visibility::Public;
                let replaced = class.inherits(module) && !self.find_method(class, name).is_some_and(is_original);
                if replaced || module.refined().is_some_and(|refined| class.inherits(refined)) {
                    broken |= group;
                }
            }
        }
        for group in (broken & self.intact).iter() {
            self.intact.remove(group);
            self.invalidate(Dependency::Operators(group));
        }
    }

    /// `a == b`, if that can be told without a call.
    #[inline(always)]
    pub fn builtin_equal(&self, a: Value, b: Value) -> Option<bool> {
        let is_unique = |value: Value| !value.is_heap() && value.as_immediate_float().is_none();
        if a.is_small() {
            return (is_unique(b) && self.intact.contains(Intact::INTEGER | Intact::EQUALITY)).then_some(a == b);
        }
        if !self.intact.contains(Intact::EQUALITY) {
            return None;
        }
        if is_unique(a) {
            return Some(a == b);
        }
        let a = a.cast::<Str>().filter(|_| a.shape() == ShapeId::STRING)?;
        b.cast().map(|b| a.equals(b))
    }

    #[inline(always)]
    pub(crate) fn has_builtin_default(&self, hash: Hash) -> bool {
        Value::from(hash).shape() == ShapeId::HASH && self.intact.contains(Intact::DEFAULT)
    }
}
