//! Strings: interpolation, and the methods that only read a length or a byte.

use super::Builder;
use super::emit::Operand;
use crate::graph::{Arith, Cond, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val};
use balas_bytecode::Reg;
use balas_vm::interp::Seen;
use balas_vm::interp::operators::Intact;
use balas_vm::*;

impl Builder<'_> {
    pub(super) fn to_text(&mut self, value: Val, seen: Seen, dst: Reg) -> Val {
        let mut done = Vec::new();
        for (kind, shape) in [
            (Seen::STRINGS, ShapeId::STRING),
            (Seen::INTEGERS, ShapeId::SMALL_INTEGER),
            (Seen::IDENTITY, ShapeId::SYMBOL),
        ] {
            if !seen.contains(kind) || shape != ShapeId::STRING && !self.is_intact(Intact::TO_S) {
                continue;
            }
            if seen == kind && self.trusts_profile() {
                return self.guard_shape(value, shape, Reason::OtherShape);
            }
            let test = self.has_shape(value, shape);
            self.when(test, &mut done, |_| value);
        }
        self.otherwise(done, |this| this.run_insn(runtime::to_text as _, &[value], Some(dst)))
    }

    pub(super) fn string_method(&mut self, name: &str, shape: ShapeId, this: Val, args: &[Val]) -> Option<Val> {
        let len = |builder: &mut Self| {
            let object = builder.tagged(this);
            builder.load(Width::Word, Ty::Word, object, Str::LEN)
        };
        Some(match (name, args) {
            ("to_s" | "to_str", []) if shape == ShapeId::STRING => this,
            ("+@", []) if shape == ShapeId::STRING && matches!(this, Val::Const(literal) if literal.is_frozen()) => {
                let arguments = [self.tagged(this), 0i64.ssa(self)];
                let copy = self.call_leaf(runtime::new_string as _, Ty::Heap, &arguments);
                self.assume_shape(Val::Tagged(copy), ShapeId::STRING)
            }
            ("bytesize", []) => {
                let len = len(self);
                self.retag(len, 0, 1 << 48)
            }
            ("empty?", []) => {
                let len = len(self);
                self.compare(Cond::Eq, len, 0i64).into()
            }
            ("getbyte", &[index]) if self.may_guess() => {
                let index = self.guess(index, ShapeId::SMALL_INTEGER).map(|index| self.untagged(index))?;
                let (len, string) = (len(self), self.tagged(this));
                self.guard_compare(Cond::Below, index, len, Reason::OutOfRange);
                let bytes = self.load(Width::Word, Ty::Word, string, Str::BYTES);
                let address = self.arith(Arith::Add, bytes, index);
                let byte = self.load(Width::U8, Ty::Word, address, 0);
                self.retag(byte, 0, 255)
            }
            _ => return None,
        })
    }
}
