//! Exceptions, and `break` and `return` out of blocks, which become plain jumps when their target is in the graph.

use super::Builder;
use super::emit::{Around, Operand};
use crate::graph::{Cond, Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_bytecode::{Handler, HandlerKind, UnitKind};
use balas_vm::interp::Seen;
use balas_vm::{Outcome, Value};

impl Builder<'_> {
    pub(super) fn leave_block(&mut self, value: Val, is_break: bool) {
        let own = self.depth();
        let (mut target, mut outer) = (own, self.scopes[own].outer);
        while !self.scopes[target].lambda && outer != Val::Unset && (!is_break || target == own) {
            let Val::Env(depth) = outer else {
                // No lambda of ours is in the way, so the search goes on from this environment.
                let arguments = [
                    Value::from(self.code()).ssa(self),
                    self.tagged(outer),
                    self.tagged(value),
                    usize::from(is_break).ssa(self),
                ];
                self.call_out(runtime::leave_block as *const () as usize, &arguments, Around::default());
                return self.exit(Reason::Unsupported);
            };
            (target, outer) = (depth as usize, self.scopes[depth as usize].outer);
        }
        let (breaks_out, unit) = (is_break && target != own, &self.scopes[target].code.unit);
        let is_valid = match breaks_out {
            true => unit.passes_block(self.scopes[target].pc, &self.code().unit),
            false => !matches!(unit.kind, UnitKind::Class | UnitKind::Module),
        };
        if is_valid { self.unwind_to(target, value, breaks_out) } else { self.exit(Reason::Unsupported) }
    }

    /// Ends the frame at `target`, or the call that it is making, by way of any `ensure` clauses.
    fn unwind_to(&mut self, target: usize, value: Val, is_break: bool) {
        for depth in (target + usize::from(is_break)..self.scopes.len()).rev() {
            let (unit, pc) = (&self.scopes[depth].code.get().unit, self.scopes[depth].pc);
            let Some(handler) = unit.handlers_at(pc).find(|handler| handler.kind == HandlerKind::Ensure) else {
                continue;
            };
            if handler.target as usize <= pc {
                return self.exit(Reason::Unsupported);
            }
            let jump = self.new_virtual(VirtualKind::Jump { is_break }, vec![Val::Env(target as u16), value]);
            return self.enter_handler((depth, *handler), jump);
        }
        if !is_break {
            return self.leave(target, value);
        }
        let state = self.pop_to(target + 1, value);
        self.scopes[target].breaks.push(state);
    }

    fn enter_handler(&mut self, (depth, handler): (usize, Handler), thrown: Val) {
        let mut state = self.pop_to(depth + 1, thrown);
        state.frame_mut(depth).registers[handler.caught.index()] = std::mem::take(&mut state.result);
        self.scopes[depth].pending.entry(handler.target as usize).or_default().push(state);
    }

    /// The handler that an exception would go to from here, with its frame's depth, if one has gone there before.
    pub(super) fn handler_in_use(&self) -> Option<(usize, Handler)> {
        let mut scopes = self.scopes.iter().enumerate().rev();
        let (depth, scope, handler) =
            scopes.find_map(|(depth, scope)| Some((depth, scope, *scope.code.unit.handlers_at(scope.pc).next()?)))?;
        (Seen::has_raised(scope.code, scope.pc) && handler.target as usize > scope.pc).then_some((depth, handler))
    }

    /// Goes to the handler if a call's `outcome` says that it raised.
    pub(super) fn catch(&mut self, outcome: Ssa, handler: (usize, Handler)) {
        let raised = self.compare(Cond::Eq, outcome, Outcome::UNWIND.0 as i64);
        let returned = self.split(raised);
        if self.is_reachable() {
            let address = self.vm.unwinding_address() as usize;
            let exception = self.load(Width::Word, Ty::Heap, address, 0);
            self.initialize(Width::Word, address, 0, Value::NIL);
            self.enter_handler(handler, Val::Tagged(exception));
        }
        self.state = returned;
    }

    /// The end of an `ensure` clause. Only a jump that is still virtual is followed further.
    pub(super) fn rethrow(&mut self, thrown: Val) {
        match self.as_virtual(thrown).map(|jump| (jump.kind, &jump.fields[..])) {
            Some((VirtualKind::Jump { is_break }, &[Val::Env(target), value])) => {
                self.unwind_to(target.into(), value, is_break)
            }
            _ => {
                let thrown = self.tagged(thrown);
                self.call_out(runtime::rethrow as *const () as usize, &[thrown], Around::default());
                self.exit(Reason::Unsupported)
            }
        }
    }

    /// Returns `$!`, having set it to `error` unless that is a jump.
    pub(super) fn swap_error(&mut self, error: Val) -> Val {
        let address = &raw const self.vm.running.error as usize;
        let previous = Val::Tagged(self.load(Width::Word, Ty::Word, address, 0));
        if self.as_virtual(error).is_none() {
            let is_jump = self.has_shape(error, balas_vm::ShapeId::HIDDEN);
            self.guard_is(is_jump, false, Reason::Unsupported);
            let error = self.tagged(error);
            self.store(Width::Word, address, 0, error);
        }
        previous
    }
}
