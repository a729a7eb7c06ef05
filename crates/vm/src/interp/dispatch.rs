//! The dispatch loop.
//!
//! It trusts the compiler: operands are within their frame and their unit's tables, and control
//! never runs off the end.

use super::Seen;
use super::cursor::Cursor;
use super::operators::Operator;
use super::short_calls::{Pending, start_call, start_other, start_yield};
use super::short_paths::{destructure, get_field, literal, operate, set_field, splat, switch_target, text_operand};
use crate::error::JumpTarget;
use crate::exec::frame::FrameFlags;
use crate::tier::LoopOutcome;
use crate::*;
use balas_bytecode::{Insn, Reg, UnitFlags};
use core::hint::cold_path;

/// Runs until the entry frame returns. An error leaves the frames for the caller to unwind.
#[inline(never)]
pub unsafe fn run<const STEPS: bool>(vm: &mut Vm) -> Result<Value> {
    let (mut at, mut last) = (Cursor::at_top(vm), None);
    loop {
        if STEPS {
            if vm.tracing.stepper.is_none() {
                at.save();
                return Ok(Value::UNDEF);
            }
            super::stepping::before(vm, at, last.replace(at))?;
        }
        // Three ways out of an instruction: on to the next, into a call, or out of the frame.
        'next: {
            let returned = 'leave: {
                let (result, step) = 'started: {
                    let (result, call) = 'call: {
                        macro_rules! operator {
                            ($operator:ident, $dst:expr, $a:expr $(, $b:expr)*) => {{
                                let operands = [at.get($a) $(, $b)*];
                                if let Some(value) = operate(vm, at, Operator::$operator, &operands)? {
                                    $dst.inspect(|&dst| at.set(dst, value));
                                    if let Some(dst) = $dst.filter(|_| !STEPS && Operator::$operator.is_test()) {
                                        at.follow_test(dst, value);
                                    }
                                    break 'next;
                                }
                                Seen::OTHER.note(at.side());
                                let window = Reg(at.code().registers);
                                operands.iter().enumerate().for_each(|(index, &value)| at.set(window.plus(index), value));
                                break 'call ($dst.unwrap_or(window), Pending { window: at.slot(window), count: operands.len() - 1, block: None });
                            }};
                        }
                        // Matched in place, so that each arm loads only its own operands.
                        let insn = unsafe { &*at.pc };
                        match *insn {
                            Insn::Move { dst, src } => at.set(dst, at.get(src)),
                            Insn::LoadNil { dst } => at.set(dst, Value::NIL),
                            Insn::LoadBool { dst, value } => at.set(dst, value),
                            Insn::LoadInt { dst, value } => at.set(dst, Value::small(value.into())),
                            Insn::LoadSymbol { dst, name } => at.set(dst, name),
                            Insn::LoadLiteral { dst, .. } => at.set(dst, literal(vm, at)),
                            Insn::LoadBuiltin { dst, class } => at.set(dst, vm.class(class)),
                            Insn::Recall { dst, to } => {
                                if Seen::at(at.side()).contains(Seen::FILLED) {
                                    at.set(dst, at.side().value());
                                    at.jump(to);
                                }
                            }
                            Insn::Remember { src, at: recall } => {
                                let side = at.code().side(recall.from(at.position()));
                                side.set_value(vm, at.code(), at.get(src));
                                Seen::FILLED.note(side);
                            }

                            Insn::GetOuter { dst, depth, local } => {
                                at.set(dst, unsafe { *at.outer(depth).slot(local) })
                            }
                            Insn::SetOuter { src, depth, local } => {
                                let (env, value) = (at.outer(depth), at.get(src));
                                unsafe { *env.slot(local) = value };
                                vm.heap.barrier(env.into(), value);
                            }
                            Insn::GetField { dst, name } => at.set(dst, get_field(vm, at, name)),
                            Insn::SetField { src, name } => set_field(vm, at, name, at.get(src))?,
                            Insn::GetGlobal { dst, name } => {
                                at.set(dst, vm.read_global(at.code(), at.position(), name)?)
                            }
                            Insn::SetGlobal { src, name } => {
                                vm.global_at(at.code(), at.position(), name).write_as(vm, name, at.get(src))?
                            }
                            Insn::GetConstant { dst, name } => match at.side().word.get() {
                                0 => at.set(dst, vm.lexical_constant(at.code(), at.position(), name)?),
                                _ => at.set(dst, at.side().value()),
                            },
                            Insn::GetScoped { dst, scope, name } => match at.get(scope) {
                                scope if scope.shape().0 == at.side().word.get() => at.set(dst, at.side().value()),
                                scope => at.set(dst, vm.scoped_constant(at.code(), at.position(), scope, name)?),
                            },
                            Insn::GetBlock { dst } => at.set(dst, at.frame().method_block()),
                            Insn::GetOwnBlock { dst } => at.set(dst, at.frame().block),

                            Insn::NewString { dst, chilled, .. } => {
                                let literal = literal(vm, at);
                                at.set(dst, literal.cast::<Str>().map(|literal| literal.copy_literal(vm, chilled)));
                            }
                            Insn::ToText { dst, src } => match text_operand(at, src) {
                                text if vm.is_text(text) => at.set(dst, text),
                                other => at.set(dst, vm.to_text(at.code(), at.position(), other)?),
                            },
                            Insn::Interpolate { dst, parts } => {
                                at.save();
                                at.set(dst, vm.interpolate(at.span(parts), at.code().encoding)?);
                            }
                            Insn::NewArray { dst, items } => at.set(dst, Array::literal(vm, at.span(items))),
                            Insn::Append { array, items } => {
                                at.get(array).cast::<Array>().inspect(|array| array.extend(vm, at.span(items)));
                            }
                            Insn::AppendSplat { array, src } => {
                                let items = splat(vm, at, src)?;
                                vm.convert::<Array>(at.get(array))?.try_extend(vm, items.as_slice())?;
                            }
                            Insn::Splat { dst, src } => at.set(dst, splat(vm, at, src)?),
                            Insn::Destructure { src, into } => destructure(vm, at, src, into, None)?,
                            Insn::DestructureRest { src, into, before } => {
                                destructure(vm, at, src, into, Some(before.into()))?
                            }
                            Insn::NewHash { dst, pairs } => {
                                at.save();
                                at.set(dst, Hash::from_pairs(vm, at.span(pairs))?);
                            }
                            Insn::NewRange { dst, a, b, exclusive } => {
                                at.save();
                                let small = at.get(a).is_small() && at.get(b).is_small();
                                if small { Seen::INTEGERS } else { Seen::OTHER }.note(at.side());
                                at.set(dst, vm.new_range(at.get(a), at.get(b), exclusive)?);
                            }
                            Insn::NewLambda { dst, body } => {
                                let body = ProcBody::Ruby(at.code().child(vm, body), at.frame().environment(vm));
                                at.set(dst, Proc::new(vm, body, true));
                            }
                            Insn::ToBlock { dst, src } => {
                                at.save();
                                at.set(dst, vm.to_block_in(at.code().lexical, at.get(src))?);
                            }

                            Insn::Add { dst, a, b } => operator!(Add, Some(dst), a, at.get(b)),
                            Insn::Sub { dst, a, b } => operator!(Sub, Some(dst), a, at.get(b)),
                            Insn::Mul { dst, a, b } => operator!(Mul, Some(dst), a, at.get(b)),
                            Insn::Div { dst, a, b } => operator!(Div, Some(dst), a, at.get(b)),
                            Insn::Mod { dst, a, b } => operator!(Mod, Some(dst), a, at.get(b)),
                            Insn::And { dst, a, b } => operator!(And, Some(dst), a, at.get(b)),
                            Insn::Or { dst, a, b } => operator!(Or, Some(dst), a, at.get(b)),
                            Insn::Xor { dst, a, b } => operator!(Xor, Some(dst), a, at.get(b)),
                            Insn::Shl { dst, a, b } => operator!(Shl, Some(dst), a, at.get(b)),
                            Insn::Shr { dst, a, b } => operator!(Shr, Some(dst), a, at.get(b)),
                            Insn::Lt { dst, a, b } => operator!(Lt, Some(dst), a, at.get(b)),
                            Insn::Le { dst, a, b } => operator!(Le, Some(dst), a, at.get(b)),
                            Insn::Gt { dst, a, b } => operator!(Gt, Some(dst), a, at.get(b)),
                            Insn::Ge { dst, a, b } => operator!(Ge, Some(dst), a, at.get(b)),
                            Insn::Eq { dst, a, b } => operator!(Eq, Some(dst), a, at.get(b)),
                            Insn::Ne { dst, a, b } => operator!(Ne, Some(dst), a, at.get(b)),
                            Insn::CaseEq { dst, a, b } => operator!(CaseEq, Some(dst), a, at.get(b)),
                            Insn::AddInt { dst, a, b } => operator!(Add, Some(dst), a, Value::small(b.into())),
                            Insn::SubInt { dst, a, b } => operator!(Sub, Some(dst), a, Value::small(b.into())),
                            Insn::Not { dst, a } => operator!(Not, Some(dst), a),
                            Insn::Index { dst, a, b } => operator!(Index, Some(dst), a, at.get(b)),
                            Insn::SetIndex { a, b, c } => operator!(SetIndex, None::<Reg>, a, at.get(b), at.get(c)),

                            Insn::Call { dst, receiver, window, site } => {
                                let site = at.site(site);
                                at.set(window, at.get(receiver));
                                let (count, block) = (site.positional as usize, at.block(vm, site, window));
                                break 'call (dst, Pending { window: at.slot(window), count, block });
                            }
                            Insn::Super { dst, window, site } => {
                                at.set(window, at.get(Reg::SELF));
                                at.save();
                                let site = at.site(site);
                                let block = at.block(vm, site, window);
                                break 'started (dst, start_other(vm, at.slot(window), site.positional.into(), block)?);
                            }
                            Insn::Yield { dst, window, site } => {
                                let (site, block) = (at.site(site), at.frame().method_block());
                                let call = Pending { window: at.slot(window), count: site.positional.into(), block };
                                break 'started (dst, start_yield(vm, at, site, call)?);
                            }
                            Insn::InvokeBuiltin { dst, args, primitive } | Insn::Delegate { dst, args, primitive } => {
                                at.set(dst, at.primitive(vm, primitive, args)?);
                            }
                            Insn::ArrayLength { dst, args, primitive } => match at.get(Reg::SELF).cast::<Array>() {
                                Some(array) => at.set(dst, Value::small(array.len() as i64)),
                                None => at.set(dst, at.primitive(vm, primitive, args)?),
                            },
                            Insn::ArrayAt { dst, args, primitive } => {
                                match (at.get(Reg::SELF).cast::<Array>(), at.get(args.first).as_small()) {
                                    (Some(array), Some(index)) => at.set(dst, array.at(index)),
                                    _ => at.set(dst, at.primitive(vm, primitive, args)?),
                                }
                            }
                            Insn::DelegateLeave { args, primitive } => {
                                break 'leave at.primitive(vm, primitive, args)?;
                            }

                            Insn::DefineMethod { body } => define(vm, at, body, None)?,
                            Insn::DefineSingleton { target, body } => define(vm, at, body, Some(at.get(target)))?,
                            Insn::RunBody { dst, module, body } => at.set(dst, run_body(vm, at, at.get(module), body)?),

                            Insn::Loop {} => {
                                let turns = at.side().word.get().wrapping_add(1);
                                at.side().word.set(turns);
                                if turns as i32 > vm.thresholds.turns || vm.is_interrupted() {
                                    cold_path();
                                    if let Some(value) = loop_header(vm, at)? {
                                        break 'leave value;
                                    }
                                    at = Cursor::at_top(vm);
                                    at.pc = at.pc.wrapping_sub(!matches!(unsafe { *at.pc }, Insn::Loop {}) as usize);
                                }
                            }
                            Insn::Jump { to } => {
                                at.jump(to);
                                if !STEPS && to.0 <= 0 {
                                    at.pass_loop(vm);
                                }
                            }
                            Insn::JumpIf { test, to } => at.branch(at.get(test).is_truthy(), to),
                            Insn::JumpUnless { test, to } => at.branch(!at.get(test).is_truthy(), to),
                            Insn::JumpIfNil { test, to } => at.branch(at.get(test).is_nil(), to),
                            Insn::JumpIfGiven { param, to } => {
                                let given = at.get(param).defined();
                                at.set(param, given);
                                at.branch(given.is_some(), to);
                            }
                            Insn::Switch { test, table } => {
                                match switch_target(vm, &at.code().get().unit.switches[table.index()], at.get(test)) {
                                    Some(to) => at.branch(true, to),
                                    None => Seen::FELL_THROUGH.note(at.side()),
                                }
                            }

                            Insn::Return { src } => break 'leave at.get(src),
                            Insn::ReturnOuter { src } => break 'leave leave_block(vm, at, at.get(src), false)?,
                            Insn::Break { src } => break 'leave leave_block(vm, at, at.get(src), true)?,
                            Insn::Rethrow { src } => {
                                at.save();
                                return Err(vm.rethrow(at.get(src)));
                            }
                            Insn::SwapError { dst, src } => {
                                let error = at.get(src);
                                at.set(dst, vm.running.error);
                                if error.shape().is_visible() {
                                    vm.running.error = error;
                                }
                            }
                        }
                        break 'next;
                    };
                    (result, if STEPS { super::stepping::call(vm, at, call) } else { start_call(vm, at, call) }?)
                };
                if let Some(value) = step.result() {
                    at.set(result, value);
                    if !STEPS && vm.tracing.stepper.is_some() {
                        cold_path();
                        at.frame().pc = at.pc.wrapping_add(1);
                        return Ok(Value::UNDEF);
                    }
                    break 'next;
                }
                at = Cursor::at_top(vm);
                at.frame().result = result;
                // Recursion is a loop too.
                vm.poll()?;
                at.pc = at.pc.wrapping_sub(1);
                break 'next;
            };
            if STEPS {
                super::stepping::leaving(vm, returned)?;
            }
            if let Some(value) = vm.leave(returned) {
                return Ok(value);
            }
            at = Cursor::at_top(vm);
        }
        at.pc = at.pc.wrapping_add(1);
    }
}

/// `break` or `return` in a block. In a lambda either gives a value to return at once.
#[inline(never)]
fn leave_block(vm: &mut Vm, at: Cursor, value: Value, is_break: bool) -> Result<Value> {
    let (frame, position) = (at.frame(), at.position());
    match frame.outer.filter(|_| !frame.flags.contains(FrameFlags::LAMBDA)) {
        Some(outer) if is_break => Err(vm.start_break(frame.code, outer, value)),
        Some(outer) => Err(vm.start_return(outer, value)),
        None if frame.code.unit.kind == balas_bytecode::UnitKind::SingletonClass => Err(vm.return_past_body(value)),
        None if frame.code.unit.handlers_at(position).next().is_none() => Ok(value),
        None => {
            let own = frame.environment(vm);
            Err(vm.jump(JumpTarget::Return(own), value))
        }
    }
}

#[inline(never)]
fn define(vm: &mut Vm, at: Cursor, body: balas_bytecode::ChildId, target: Option<Value>) -> Result<()> {
    at.save();
    let code = at.code().child(vm, body);
    vm.run_def(code, at.frame().context, target)
}

#[inline(never)]
fn run_body(vm: &mut Vm, at: Cursor, module: Value, body: balas_bytecode::ChildId) -> Result<Value> {
    at.save();
    vm.check_stack()?;
    let module: Module = vm.convert(module)?;
    let lexical = at.code().lexical.nest(vm, module);
    let code = Code::create(vm, at.code().unit.children[body.index()].clone(), lexical, None);
    vm.run_body(code, module.into(), Definee::Module(module), DefaultVisibility::Public)
}

/// Serves interrupts, and lets the tier run a hot loop. Returns the frame's result if that ended it.
#[inline(never)]
fn loop_header(vm: &mut Vm, at: Cursor) -> Result<Option<Value>> {
    at.save();
    if !at.code().unit.flags.contains(UnitFlags::ATOMIC) {
        vm.poll()?;
    }
    // SAFETY: these are the registers after the top frame's.
    unsafe { vm.scrub(vm.running.free_registers()) };
    match vm
        .tier
        .clone()
        .filter(|_| at.side().word.get() as i32 > vm.thresholds.turns && !vm.tracing.forbids_compiling())
        .map(|tier| tier.hot_loop(vm))
        .transpose()?
    {
        Some(LoopOutcome::Returned(value)) => Ok(Some(value)),
        Some(LoopOutcome::Resume) | None => Ok(None),
    }
}
