//! Calling known code: inlining it, or calling its entry.

use super::Builder;
use super::arguments::{Arguments, Call};
use super::emit::{Around, Operand};
use super::state::FrameState;
use crate::graph::{Ty, Width};
use crate::site::Val;
use balas_bytecode::Reg;
use balas_vm::call::cache::CallCache;
use balas_vm::{Code, Env, Value};

pub struct Callee {
    pub code: Code,
    /// Unset for a block that has its environment's.
    pub context: Val,
    pub outer: Val,
    pub lambda: bool,
    pub this: Val,
}

impl Builder<'_> {
    /// Unless the arguments need the VM's binder.
    pub(super) fn call_code(
        &mut self,
        call: &Call,
        callee: Callee,
        cache: Option<CallCache>,
        arguments: &Arguments,
    ) -> Option<Val> {
        let parameters = self.bind(&callee, arguments.clone())?;
        if !self.is_reachable() {
            return Some(Val::NIL);
        }
        if callee.code.unit.is_core() {
            self.provide_env();
        }
        let frequency = self.frequency(cache);
        if self.should_inline(&callee, frequency, &parameters, arguments.block) {
            return Some(self.inline(call, callee, frequency, parameters, arguments));
        }
        let context = match callee.outer {
            _ if callee.context != Val::Unset => callee.context,
            Val::Env(depth) => self.context(depth as usize),
            outer => {
                let outer = self.tagged(outer);
                Val::Tagged(self.load_fixed(Ty::Heap, outer, Env::CONTEXT))
            }
        };
        let [context, block, outer] = [context, arguments.block, callee.outer].map(|value| self.tagged(value));
        let (registers, code) = (self.buffer(&parameters), Value::from(callee.code).ssa(self));
        let entry =
            self.load(Width::Word, Ty::Word, code, Code::ENTRIES + usize::from(callee.lambda) * size_of::<usize>());
        let constructed = if arguments.constructs { callee.this } else { Val::Unset };
        Some(self.call_out(
            entry,
            &[registers, context, block, outer, code],
            Around { result: call.result, native: None, constructed },
        ))
    }

    fn inline(
        &mut self,
        call: &Call,
        callee: Callee,
        frequency: f32,
        mut registers: Vec<Val>,
        arguments: &Arguments,
    ) -> Val {
        let (Callee { code, context, outer, lambda, .. }, caller, pc) = (callee, self.code(), self.pc());
        self.built.inlined += self.history.executed_size(code);
        let live = self.scope().analysis.live_across(&caller.unit, pc);
        self.state.keep_only(caller.locals as usize, &live);
        registers.resize(code.locals as usize, Val::NIL);
        registers.resize(code.unit.registers as usize, Val::Unset);
        self.push_scope(code, context, outer, FrameState { registers, block: arguments.block, env: Val::Unset });
        let scope = self.scope();
        (scope.lambda, scope.constructor, scope.frequency) = (lambda, arguments.constructs, frequency);
        scope.result = call.result.unwrap_or(Reg(caller.unit.registers));
        self.build_scope();
        let mut ends = self.scopes.pop().map(|scope| scope.returns).unwrap_or_default();
        ends.append(&mut self.scope().breaks);
        self.state.frames.truncate(self.scopes.len());
        self.join(ends)
    }
}
