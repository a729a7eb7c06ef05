//! What each instruction does to the builder's state.

use super::Builder;
use super::emit::{Around, Operand, Test};
use crate::graph::{Arith, Cond, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_bytecode::{Insn, NativeId, Reg, Span};
use balas_vm::interp::Seen;
use balas_vm::interp::operators::{Intact, Operator};
use balas_vm::*;

impl Builder<'_> {
    pub(super) fn build_insn(&mut self) {
        let (code, pc, depth) = (self.code(), self.pc(), self.depth());
        let (unit, side) = (&code.get().unit, code.side(pc));
        let (insn, seen) = (unit.insns[pc], Seen::at(side));
        if insn.flow() == balas_bytecode::Flow::Calls {
            self.maybe_force_exit();
        }
        let (dst, value) = match insn {
            Insn::Move { dst, src } => (dst, self.get(src)),
            Insn::LoadNil { dst } => (dst, Val::NIL),
            Insn::LoadBool { dst, value } => (dst, self.constant(value)),
            Insn::LoadInt { dst, value } => (dst, Val::small(value.into())),
            Insn::LoadSymbol { dst, name } => (dst, self.constant(name)),
            Insn::LoadLiteral { dst, .. } => (dst, self.literal()),
            Insn::LoadBuiltin { dst, class } => {
                let class = self.vm.class(class);
                (dst, self.constant(class))
            }
            Insn::Recall { dst, to } if seen.contains(Seen::FILLED) => {
                let value = self.constant(side.value());
                self.set(dst, value);
                return self.goto(to.from(pc));
            }
            Insn::Recall { .. } => return self.exit(Reason::Unreached),

            Insn::GetOuter { dst, depth: levels, local } => {
                let env = self.outer_env(depth, levels);
                (dst, self.env_local(env, local))
            }
            Insn::SetOuter { src, depth: levels, local } => {
                let (env, value) = (self.outer_env(depth, levels), self.get(src));
                return self.set_env_local(env, local, value);
            }
            Insn::GetField { dst, name } => (dst, self.access_field(name, None, Around::giving(dst))),
            Insn::SetField { src, name } => {
                let value = self.get(src);
                self.access_field(name, Some(value), Around::default());
                return;
            }
            Insn::GetGlobal { dst, name } => (dst, self.global(name, None, Around::giving(dst))),
            Insn::SetGlobal { src, name } => {
                let value = self.get(src);
                self.global(name, Some(value), Around::default());
                return;
            }
            Insn::GetConstant { dst, name } => (dst, self.read_constant(None, name, dst)),
            Insn::GetScoped { dst, scope, name } => {
                let scope = self.get(scope);
                (dst, self.read_constant(Some(scope), name, dst))
            }
            Insn::GetBlock { dst } => {
                let block = self.method_block(depth);
                (dst, self.block_as_value(block))
            }
            Insn::GetOwnBlock { dst } => (dst, self.block_as_value(self.state.frames[depth].block)),

            Insn::NewString { dst, chilled, .. } => {
                let literal = self.literal();
                let arguments = [self.tagged(literal), usize::from(chilled).ssa(self)];
                let string = self.call_leaf(runtime::new_string as _, Ty::Heap, &arguments);
                (dst, self.assume_shape(Val::Tagged(string), ShapeId::STRING))
            }
            Insn::ToText { dst, src } => match self.get(src) {
                text if self.shape(text) == Some(ShapeId::STRING)
                    || self.range(text).is_some() && self.is_intact(Intact::TO_S) =>
                {
                    (dst, text)
                }
                other => (dst, self.to_text(other, seen, dst)),
            },
            Insn::Interpolate { dst, parts } => {
                let parts = self.span(parts);
                let string = self.run_insn(runtime::interpolate as _, &parts, Some(dst));
                (dst, self.assume_shape(string, ShapeId::STRING))
            }
            Insn::NewArray { dst, items } => {
                let items = self.span(items);
                (dst, self.new_array(items))
            }
            Insn::Append { array, items } => {
                let (array, items) = (self.get(array), self.span(items));
                return self.append(array, items);
            }
            Insn::AppendSplat { array, src } => {
                let (array, source) = (self.get(array), self.get(src));
                return match self.virtual_items(source) {
                    Some(items) => self.append(array, items),
                    None => _ = self.run_insn(runtime::append_splat as _, &[array, source], None),
                };
            }
            Insn::Splat { dst, src } => match self.get(src) {
                array if self.expects(array, seen, Seen::ARRAY) => {
                    (dst, self.guard_shape(array, ShapeId::ARRAY, Reason::OtherShape))
                }
                other => (dst, self.run_insn(runtime::splat as _, &[other], Some(dst))),
            },
            Insn::Destructure { src, into } => return self.destructure(src, into, None),
            Insn::DestructureRest { src, into, before } => return self.destructure(src, into, Some(before.into())),
            Insn::NewHash { dst, pairs } => {
                let pairs = self.span(pairs);
                let hash = self
                    .symbol_literal(&pairs)
                    .unwrap_or_else(|| self.run_insn(runtime::new_hash as _, &pairs, Some(dst)));
                (dst, self.assume_shape(hash, ShapeId::HASH))
            }
            Insn::NewRange { dst, a, b, exclusive } => {
                let parts = [self.get(a), self.get(b), self.constant(exclusive)];
                (dst, self.new_range(parts, seen, dst))
            }
            Insn::NewLambda { dst, body } => {
                let body = code.child(self.vm, body);
                (dst, self.new_closure(body, true))
            }
            Insn::ToBlock { dst, src } => {
                let value = self.get(src);
                (dst, self.to_block(value, dst))
            }

            Insn::Add { dst, a, b }
            | Insn::Sub { dst, a, b }
            | Insn::Mul { dst, a, b }
            | Insn::Div { dst, a, b }
            | Insn::Mod { dst, a, b }
            | Insn::And { dst, a, b }
            | Insn::Or { dst, a, b }
            | Insn::Xor { dst, a, b }
            | Insn::Shl { dst, a, b }
            | Insn::Shr { dst, a, b }
            | Insn::Lt { dst, a, b }
            | Insn::Le { dst, a, b }
            | Insn::Gt { dst, a, b }
            | Insn::Ge { dst, a, b }
            | Insn::Eq { dst, a, b }
            | Insn::Ne { dst, a, b }
            | Insn::CaseEq { dst, a, b }
            | Insn::Index { dst, a, b } => (dst, self.operator_insn(insn, &[a, b], None, Some(dst))),
            Insn::AddInt { dst, a, b } | Insn::SubInt { dst, a, b } => {
                (dst, self.operator_insn(insn, &[a], Some(b), Some(dst)))
            }
            Insn::Not { dst, a } => (dst, self.operator_insn(insn, &[a], None, Some(dst))),
            Insn::SetIndex { a, b, c } => {
                self.operator_insn(insn, &[a, b, c], None, None);
                return;
            }

            Insn::Call { dst, receiver, window, site } => {
                let (site, receiver) = (&unit.sites[site.index()], self.get(receiver));
                let (call, arguments) = self.prepare_call(site, receiver, window, dst);
                (dst, self.call_site(site, &call, arguments))
            }
            Insn::Super { dst, window, site } => {
                let (site, receiver) = (&unit.sites[site.index()], self.get(Reg::SELF));
                let (call, arguments) = self.prepare_call(site, receiver, window, dst);
                (dst, self.call_super(site, &call, arguments))
            }
            Insn::Yield { dst, window, site } => {
                let (call, arguments) = self.prepare_call(&unit.sites[site.index()], Val::NIL, window, dst);
                (dst, self.call_block(call, arguments))
            }
            Insn::InvokeBuiltin { dst, args, primitive }
            | Insn::ArrayLength { dst, args, primitive }
            | Insn::ArrayAt { dst, args, primitive }
            | Insn::Delegate { dst, args, primitive } => (dst, self.primitive(primitive, args, Some(dst))),
            Insn::DelegateLeave { args, primitive } => {
                let value = self.primitive(primitive, args, None);
                return self.leave(depth, value);
            }

            Insn::Loop {} => return self.open_loop(),
            Insn::Jump { to } => return self.goto(to.from(pc)),
            Insn::JumpIf { test, to } | Insn::JumpUnless { test, to } => {
                let value = self.get(test);
                let truth = self.is_truthy(value);
                return self.branch(truth, matches!(insn, Insn::JumpIf { .. }), to, |this, truth| {
                    if let Val::Bool(_) = value {
                        this.replace(value, Val::Const(truth.into()));
                    }
                });
            }
            Insn::JumpIfNil { test, to } => {
                let value = self.get(test);
                let is_nil = self.is_identical(value, Val::NIL);
                return self.branch(is_nil, true, to, |_, _| {});
            }
            Insn::JumpIfGiven { param, to } => {
                let missing = match self.get(param) {
                    Val::Tagged(given) if depth == 0 => self.compare(Cond::Eq, given, Value::UNDEF),
                    other => Test::Always(other == Val::Const(Value::UNDEF)),
                };
                return self.branch(missing, false, to, |this, missing| _ = missing.then(|| this.set(param, Val::NIL)));
            }
            Insn::Switch { test, table } => return self.switch(test, &unit.switches[table.index()], seen),

            Insn::Return { src } => {
                let value = self.get(src);
                return self.leave(depth, value);
            }
            Insn::ReturnOuter { src } | Insn::Break { src } => {
                let value = self.get(src);
                return self.leave_block(value, matches!(insn, Insn::Break { .. }));
            }
            Insn::Rethrow { src } => {
                let thrown = self.get(src);
                return self.rethrow(thrown);
            }
            Insn::SwapError { dst, src } => {
                let error = self.get(src);
                (dst, self.swap_error(error))
            }
            Insn::Remember { .. } | Insn::DefineMethod { .. } | Insn::DefineSingleton { .. } | Insn::RunBody { .. } => {
                return self.exit(Reason::Unsupported);
            }
        };
        self.set(dst, value);
    }

    /// Under `--stress=jit`, leaves at one in every few of the places that could.
    fn maybe_force_exit(&mut self) {
        let Some(counter) = self.policy.forced_exits.filter(|_| self.place_key().is_multiple_of(3)) else { return };
        let count = self.load(Width::Word, Ty::Word, counter, 0);
        let next = self.arith(Arith::Add, count, 1i64);
        self.initialize(Width::Word, counter, 0, next);
        let remainder = self.arith(Arith::Rem, next, 37i64);
        self.guard_compare(Cond::Ne, remainder, 0i64, Reason::Forced);
    }

    fn literal(&mut self) -> Val {
        let literal = self.code().literal(self.vm, self.pc());
        self.constant(literal)
    }

    fn span(&mut self, span: Span) -> Vec<Val> {
        span.range().map(|index| self.get(Reg(index as u16))).collect()
    }

    /// Whether `value` is a plain Array, or the profile says it will be and no more than `allowed`.
    fn expects(&mut self, value: Val, seen: Seen, allowed: Seen) -> bool {
        self.shape(value).map_or(allowed.contains(seen) && self.trusts_profile(), |shape| shape == ShapeId::ARRAY)
    }

    fn operator_insn(&mut self, insn: Insn, registers: &[Reg], literal: Option<i32>, result: Option<Reg>) -> Val {
        let mut operands: Vec<Val> = registers.iter().map(|&register| self.get(register)).collect();
        operands.extend(literal.map(|literal| Val::small(literal.into())));
        Operator::of(insn).map_or(Val::NIL, |(operator, _)| self.operator(operator, &operands, result))
    }

    fn destructure(&mut self, src: Reg, into: Span, rest: Option<usize>) {
        let (source, count, seen) = (self.get(src), into.count as usize, self.seen());
        let values = match (rest, self.shape(source)) {
            (None, _) if self.expects(source, seen, Seen::ARRAY | Seen::OUTSIDE) => {
                let array = self.guard_shape(source, ShapeId::ARRAY, Reason::OtherShape);
                self.array_prefix(array, count, seen.contains(Seen::OUTSIDE) || !self.may_guess())
            }
            (None, Some(shape)) if self.lacks_conversion(shape, Name::TO_ARY) => {
                [source].into_iter().chain(std::iter::repeat(Val::NIL)).take(count).collect()
            }
            _ => {
                let array = self.run_insn(runtime::destructure as _, &[source], None);
                self.leading_items(array, count)
            }
        };
        values.into_iter().enumerate().for_each(|(index, value)| self.set(into.first.plus(index), value));
    }

    fn new_range(&mut self, parts: [Val; 3], seen: Seen, dst: Reg) -> Val {
        if seen != Seen::INTEGERS || !self.trusts_profile() {
            return self.run_insn(runtime::new_range as _, &parts, Some(dst));
        }
        parts[..2].iter().for_each(|&bound| _ = self.small(bound));
        let class = self.vm.class(Builtin::Range);
        let shape = Value::from(self.vm.allocate_plain(class)).shape();
        self.new_virtual(VirtualKind::Object { shape, flags: Type::Struct as u32 | Header::FROZEN }, parts.to_vec())
    }

    fn primitive(&mut self, primitive: NativeId, args: Span, result: Option<Reg>) -> Val {
        let (native, this, arguments) = (self.vm.natives[primitive.index()], self.get(Reg::SELF), self.span(args));
        let block =
            if native.effects.contains(Effects::TAKES_BLOCK) { self.method_block(self.depth()) } else { Val::NO_BLOCK };
        self.intrinsic(native, None, this, &arguments, block).unwrap_or_else(|| {
            let this = if native.effects.contains(Effects::TAKES_SELF) { this } else { Val::NIL };
            self.call_native(native, this, &arguments, block, Around { result, ..Around::default() })
        })
    }
}
