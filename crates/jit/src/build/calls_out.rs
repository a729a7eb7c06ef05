//! Calls that leave the graph: to the runtime, to Rust methods, and to the VM's general path.

use super::Builder;
use super::arguments::Call;
use super::emit::{Around, Operand};
use super::state::Fact;
use crate::graph::{Op, Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Site, SiteKind, Val};
use balas_bytecode::{Insn, Reg};
use balas_vm::interp::Seen;
use balas_vm::tier::Dependency;
use balas_vm::*;
use std::rc::Rc;

impl Builder<'_> {
    /// Gives the frame its environment if what this instruction calls has asked for it before.
    pub(super) fn provide_env(&mut self) {
        if self.seen().contains(Seen::NEEDS_ENV) {
            self.materialize_env(self.depth());
        }
    }

    /// Leaves the whole call to the VM.
    pub(super) fn call_generally(&mut self, call: &Call) -> Val {
        self.provide_env();
        // Only `super` needs the context, and `yield` does not ask who calls.
        let prefix = match self.code().unit.insns[self.pc()] {
            Insn::Yield { .. } => [Val::NIL; 2],
            Insn::Super { .. } => [Val::NIL, self.context(self.depth())],
            _ => [self.get(Reg::SELF), Val::NIL],
        };
        let block = self.tagged(call.block);
        let operands = [&prefix, &call.window[..]].concat();
        let count = self.code().unit.site_at(self.pc()).map_or(call.window.len() - 1, |site| site.positional.into());
        let arguments =
            [Value::from(self.code()).ssa(self), self.pc().ssa(self), self.buffer(&operands), count.ssa(self), block];
        let room = &mut self.built.graph.buffer_words;
        *room = (*room).max((operands.len() + balas_vm::interp::SPARE_SLOTS) as u32);
        self.call_out(
            runtime::call as *const () as usize,
            &arguments,
            Around { result: call.result, ..Around::default() },
        )
    }

    pub(super) fn call_native(
        &mut self,
        native: &Native,
        receiver: Val,
        arguments: &[Val],
        block: Val,
        around: Around,
    ) -> Val {
        self.call_native_with(native, receiver, (arguments, false), block, around)
    }

    /// With `keywords`, the last argument is a Hash of them.
    pub(super) fn call_native_with(
        &mut self,
        native: &Native,
        receiver: Val,
        (arguments, keywords): (&[Val], bool),
        block: Val,
        around: Around,
    ) -> Val {
        self.provide_env();
        let (receiver, block) = (self.tagged(receiver), self.tagged(block));
        let inputs = [receiver, self.buffer(arguments), ArgInfo::new(arguments.len(), keywords).0.ssa(self), block];
        self.call_out(native.call as usize, &inputs, around)
    }

    /// Puts values side by side in the frame, and returns their address.
    pub(super) fn buffer(&mut self, values: &[Val]) -> Ssa {
        let words: Vec<Ssa> = values.iter().map(|&value| self.tagged(value)).collect();
        let buffer = self.emit(Op::Buffer, Ty::Word, &[]);
        self.built.graph.buffer_words = self.built.graph.buffer_words.max(words.len() as u32);
        for (index, word) in words.into_iter().enumerate() {
            self.initialize(Width::Word, buffer, index * size_of::<Value>(), word);
        }
        buffer
    }

    /// Calls a function of the runtime that has no effect, with the VM and `arguments`.
    pub(super) fn call_leaf(&mut self, function: *const (), ty: Ty, arguments: &[Ssa]) -> Ssa {
        let inputs = [&[self.vm_address()], arguments].concat();
        self.emit(Op::Leaf(function as usize), ty, &inputs)
    }

    /// Calls `function` with the VM and `arguments`, and forgets whatever Ruby code could change.
    pub(super) fn call_out(&mut self, function: impl Operand, arguments: &[Ssa], around: Around) -> Val {
        let (code, pc) = (self.code(), self.pc());
        let live = self.scope().analysis.live_across(&code.unit, pc);
        let snapshot = self.snapshot(&live, around.constructed);
        around.native.inspect(|&native| _ = self.root(native));
        self.built.calls += 1;
        self.built.computed.clear();
        let handler = self.handler_in_use();
        let kind = SiteKind::Call { result: around.result, native: around.native, catches: handler.is_some() };
        let site = self.add_site(Site { snapshot, kind });
        let inputs = [&[function.ssa(self), self.vm_address()], arguments].concat();
        let result = self.emit(Op::Call(site), Ty::Word, &inputs);
        self.state.checkpoint = None;
        self.keep_lasting_facts();
        for (scope, frame) in
            self.scopes.iter().zip(&mut self.state.frames).filter(|(_, frame)| frame.env != Val::Unset)
        {
            let may_change = |&index: &usize| scope.code.is_bound.get() || scope.analysis.assigned_by_blocks.has(index);
            for index in (1..scope.code.locals as usize).filter(may_change) {
                if frame.registers[index] != Val::InEnv {
                    Rc::make_mut(frame).registers[index] = Val::InEnv;
                }
            }
        }
        handler.inspect(|&handler| self.catch(result, handler));
        if around.constructed == Val::Unset { Val::Tagged(result) } else { around.constructed }
    }

    /// Keeps the facts that no Ruby code can undo without invalidating this code.
    pub(super) fn keep_lasting_facts(&mut self) {
        let mut facts = Rc::unwrap_or_clone(std::mem::take(&mut self.state.facts));
        facts.retain(|&(fact, _)| match fact {
            Fact::Shape(_, shape) => self.is_stable(shape),
            // A float is cheaper to unbox again than to save and restore.
            Fact::Unboxed(_) | Fact::Fixed(..) => false,
            _ => fact.is_permanent(),
        });
        self.state.facts = facts.into();
    }

    /// Whether objects that have this shape can be assumed to keep it.
    pub(super) fn is_stable(&mut self, shape: balas_vm::ShapeId) -> bool {
        let stable = self.vm.shapes.is_stable(shape);
        if stable {
            self.depend(Dependency::Shape(shape));
        }
        stable
    }

    /// Has a [`runtime::Instruction`] do the current instruction on `operands`.
    pub(super) fn run_insn(&mut self, function: runtime::Instruction, operands: &[Val], result: Option<Reg>) -> Val {
        let arguments =
            [Value::from(self.code()).ssa(self), self.pc().ssa(self), self.buffer(operands), operands.len().ssa(self)];
        self.call_out(function as usize, &arguments, Around { result, ..Around::default() })
    }
}
