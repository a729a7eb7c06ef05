//! Blocks: passing one as a value, and calling the one that a `yield` or `Proc#call` has been seen to reach.

use super::Builder;
use super::arguments::{Arguments, Call};
use super::calls::{Profile, likely};
use super::inline::Callee;
use super::state::Fact;
use crate::graph::{Cond, Ty};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_bytecode::Reg;
use balas_vm::call::cache::CallCache;
use balas_vm::interp::operators::Intact;
use balas_vm::*;

impl Builder<'_> {
    pub(super) fn call_block(&mut self, mut call: Call, arguments: Option<Arguments>) -> Val {
        call.block = self.method_block(self.depth());
        let holder = self.profile().caches;
        match arguments {
            _ if holder.is_none() && self.prune() => Val::NIL,
            Some(arguments) if call.block != Val::NO_BLOCK => self.call_proc(&call, call.block, holder, &arguments),
            _ => self.call_generally(&call),
        }
    }

    /// Calls `proc`, which is a Proc or, for a missing block, false. `holder` has the site's profile.
    pub(super) fn call_proc(
        &mut self,
        call: &Call,
        proc: Val,
        holder: Option<CallCache>,
        arguments: &Arguments,
    ) -> Val {
        let (mut proc, profile) = (self.state.resolve(proc), self.inner_profile(holder));
        let seen_code = holder.and_then(|holder| Some((holder.proc_code?, holder.proc_is_lambda)));
        let guesses = profile.complete && matches!(proc, Val::Tagged(_));
        if let Some(only) = profile.caches.filter(|first| {
            guesses && seen_code.is_none() && CallCache::chain(Some(*first)).all(|cache| cache.name == first.name)
        }) {
            let expected = self.vm.symbol_proc(only.name);
            let expected = self.constant(expected);
            let same = self.is_identical(proc, expected);
            self.guard(same, Reason::OtherTarget);
            proc = expected;
        }
        let closure = match (proc, seen_code) {
            (Val::Virtual(id), _) => match self.state.object(id).kind {
                VirtualKind::Closure { code, lambda } => Some((code, lambda, self.state.object(id).fields[0])),
                _ => None,
            },
            (Val::Const(constant), _) => match constant.cast::<Proc>().map(|proc| (proc.body(), proc.is_lambda())) {
                Some((ProcBody::Ruby(code, env), lambda)) => Some((code, lambda, self.constant(env))),
                Some((ProcBody::Symbol(name), _)) => {
                    let Some((receiver, arguments)) = arguments.shift() else { return self.call_generally(call) };
                    let complete = profile.complete && likely(profile.caches).any(|cache| cache.name == name);
                    return self.dispatch(
                        call,
                        Profile { complete, ..profile },
                        Access::Public,
                        receiver,
                        name,
                        &arguments,
                    );
                }
                _ => None,
            },
            (Val::Tagged(object), Some((code, lambda))) if guesses && profile.caches.is_none() => {
                let exists = self.is_truthy(proc);
                self.guard(exists, Reason::OtherTarget);
                let (found, flags) = (self.load_fixed(Ty::Word, object, Proc::CODE), self.flags(object));
                self.guard_compare(Cond::Eq, found, Value::from(code), Reason::OtherTarget);
                let is_lambda = self.has_bits(flags, Proc::LAMBDA.into(), Proc::LAMBDA.into());
                self.guard_is(is_lambda, lambda, Reason::OtherTarget);
                Some((code, lambda, Val::Tagged(self.load_fixed(Ty::Heap, object, Proc::ENV))))
            }
            _ => None,
        };
        let inline = closure.and_then(|(code, lambda, outer)| {
            let callee = Callee { code, context: Val::Unset, outer, lambda, this: self.env_local(outer, Reg::SELF) };
            self.call_code(call, callee, holder, arguments)
        });
        inline.unwrap_or_else(|| self.call_generally(call))
    }

    pub(super) fn block_as_value(&mut self, block: Val) -> Val {
        match self.state.resolve(block) {
            Val::NO_BLOCK => Val::NIL,
            Val::Tagged(pointer) => {
                let exists = self.is_truthy(block);
                let value = self.select(exists, Ty::Word, pointer, Value::NIL);
                self.state.learn(Fact::ProcOrNil(value), Val::Unset);
                Val::Tagged(value)
            }
            known => known,
        }
    }

    pub(super) fn to_block(&mut self, value: Val, dst: Reg) -> Val {
        match (value, self.shape(value)) {
            (_, Some(ShapeId::NIL | ShapeId::PROC)) => value,
            (Val::Tagged(ssa), _) if self.state.knows(Fact::ProcOrNil(ssa)) => value,
            (Val::Const(symbol), Some(ShapeId::SYMBOL))
                if self.code().lexical.refinements.is_empty() && self.is_intact(Intact::TO_PROC) =>
            {
                let proc = symbol.as_symbol().map(|name| self.vm.symbol_proc(name));
                self.constant(proc)
            }
            _ => self.run_insn(runtime::to_block as _, &[value], Some(dst)),
        }
    }

    /// `lambda { }` and `proc { }`.
    pub(super) fn literal_block(&mut self, block: Val, lambda: bool) -> Option<Val> {
        let closure = self.as_virtual(block).filter(|closure| closure.origin == self.place_key())?;
        let VirtualKind::Closure { code, .. } = closure.kind else { return None };
        Some(self.new_closure(code, lambda))
    }
}
