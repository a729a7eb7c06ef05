//! Globals and constants, which compiled code assumes to be as it found them.

use super::Builder;
use super::emit::{Around, Operand};
use crate::graph::{Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val};
use balas_bytecode::Reg;
use balas_vm::tier::Dependency;
use balas_vm::*;

impl Builder<'_> {
    pub(super) fn global(&mut self, name: Name, value: Option<Val>, around: Around) -> Val {
        let (code, pc) = (self.code(), self.pc());
        let global = self.vm.global_at(code, pc, name);
        if self.vm.is_guarded() || global.getter.is_some() || global.tracers.is_some() || global.value.is_none() {
            self.provide_env();
            return self.run_insn(runtime::global as _, value.as_slice(), around.result);
        }
        self.depend(Dependency::Constant(name));
        let (object, offset) = (Value::from(global).ssa(self), global.value_offset());
        match value {
            Some(value) => self.store_value(object, object, offset, value, false),
            None => return Val::Tagged(self.load(Width::Word, Ty::Word, object, offset)),
        }
        Val::NIL
    }

    pub(super) fn read_constant(&mut self, scope: Option<Val>, name: Name, dst: Reg) -> Val {
        let side = self.code().side(self.pc());
        if side.word.get() == 0 && self.prune() {
            return Val::NIL;
        }
        if side.word.get() == 0 || scope.is_some() && !self.may_guess() {
            return self.run_insn(runtime::constant as _, scope.as_slice(), Some(dst));
        }
        scope.inspect(|&scope| _ = self.guard_shape(scope, ShapeId(side.word.get()), Reason::OtherShape));
        self.depend(Dependency::Constant(name));
        self.constant(side.value())
    }
}
