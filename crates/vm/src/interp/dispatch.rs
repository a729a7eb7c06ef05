//! The dispatch loop, with the fast path of each instruction.
//!
//! It trusts the compiler: operands are within their frame and their unit's tables, and control
//! never runs off the end.

use super::Seen;
use super::operators::{FloatResult, Intact, Operator};
use crate::call::Step;
use crate::call::cache::{CallCache, CallCacheData, Path};
use crate::call::special::Special;
use crate::error::JumpTarget;
use crate::exec::code::Side;
use crate::exec::frame::{Activation, Frame, FrameFlags};
use crate::shape::ShapeId;
use crate::tier::LoopOutcome;
use crate::*;
use balas_bytecode::{
    CallSite, Insn, NativeId, Offset, Reg, SiteBlock, SiteId, Span, SwitchKey, SwitchTable, UnitFlags,
};
use core::hint::cold_path;

/// The top frame's position, held in machine registers.
#[derive(Clone, Copy)]
struct Cursor {
    frame: *mut Frame,
    registers: *mut Value,
    pc: *const Insn,
    to_side: isize,
}

// SAFETY of every method: see the top of the file.
impl Cursor {
    #[inline(always)]
    fn at_top(vm: &Vm) -> Cursor {
        let frame = unsafe { &*vm.running.top };
        Cursor { frame: vm.running.top, registers: frame.registers, pc: frame.pc, to_side: frame.code.to_side }
    }

    #[inline(always)]
    fn frame<'a>(self) -> &'a mut Frame {
        unsafe { &mut *self.frame }
    }

    #[inline(always)]
    fn code(self) -> Code {
        self.frame().code
    }

    #[inline(always)]
    fn side<'a>(self) -> &'a Side {
        unsafe { &*self.pc.wrapping_byte_offset(self.to_side).cast() }
    }

    #[inline(always)]
    fn site<'a>(self, site: SiteId) -> &'a CallSite {
        unsafe { self.code().get().unit.sites.get_unchecked(site.index()) }
    }

    #[inline(always)]
    fn slot(self, register: Reg) -> *mut Value {
        unsafe { self.registers.add(register.index()) }
    }

    #[inline(always)]
    fn get(self, register: Reg) -> Value {
        unsafe { *self.slot(register) }
    }

    #[inline(always)]
    fn set(self, register: Reg, value: impl Into<Value>) {
        unsafe { *self.slot(register) = value.into() }
    }

    #[inline(always)]
    fn span<'a>(self, span: Span) -> &'a [Value] {
        unsafe { core::slice::from_raw_parts(self.slot(span.first), span.count as usize) }
    }

    #[inline(always)]
    fn outer(self, depth: u16) -> Env {
        let first = unsafe { self.frame().outer.unwrap_unchecked() };
        (1..depth).fold(first, |env, _| unsafe { env.outer().unwrap_unchecked() })
    }

    /// Publishes the position, before anything that may call or raise.
    #[inline(always)]
    fn save(self) {
        self.frame().pc = self.pc;
    }

    /// As `save`, and returns the position as a number.
    #[inline(always)]
    fn position(self) -> usize {
        self.save();
        self.frame().position()
    }

    /// Moves so that the usual step lands on the target.
    #[inline(always)]
    fn jump(&mut self, to: Offset) {
        self.pc = self.pc.wrapping_offset(to.0 as isize - 1);
    }

    #[inline(always)]
    fn branch(&mut self, taken: bool, to: Offset) {
        if taken {
            Seen::TAKEN.note(self.side());
            self.jump(to);
        } else {
            Seen::FELL_THROUGH.note(self.side());
        }
    }

    /// The block that `site`, whose window is at `window`, passes.
    #[inline(always)]
    fn block(self, vm: &mut Vm, site: &CallSite, window: Reg) -> Block {
        match site.block {
            SiteBlock::None => None,
            SiteBlock::Passed => self.get(window.plus(1 + site.argument_registers())).cast(),
            SiteBlock::Literal(child) => {
                let body = ProcBody::Ruby(self.code().child(vm, child), self.frame().environment(vm));
                Some(Proc::new(vm, body, false))
            }
        }
    }

    /// Calls a primitive.
    #[inline(always)]
    fn primitive(self, vm: &mut Vm, primitive: NativeId, args: Span) -> Result<Value> {
        self.save();
        let (native, info) = (vm.natives[primitive.index()], ArgInfo::new(args.count as usize, false));
        unsafe { (native.call)(vm, self.get(Reg::SELF), self.slot(args.first), info, self.frame().method_block()) }
            .into_result()
    }
}

/// A call whose receiver and arguments are in place.
struct Pending {
    result: Reg,
    window: Reg,
    count: usize,
    block: Block,
}

/// Runs until the entry frame returns. An error leaves the frames for the caller to unwind.
#[inline(never)]
pub unsafe fn run(vm: &mut Vm) -> Result<Value> {
    let mut at = Cursor::at_top(vm);
    loop {
        // Three ways out of an instruction: on to the next, into a call, or out of the frame.
        'next: {
            let returned = 'leave: {
                let (result, step) = 'started: {
                    let call = 'call: {
                        macro_rules! operator {
                            ($operator:ident, $dst:expr, $a:expr $(, $b:expr)*) => {{
                                let operands = [at.get($a) $(, $b)*];
                                if let Some(value) = operate(vm, at, Operator::$operator, &operands)? {
                                    $dst.inspect(|&dst| at.set(dst, value));
                                    break 'next;
                                }
                                Seen::OTHER.note(at.side());
                                let window = Reg(at.code().registers);
                                operands.iter().enumerate().for_each(|(index, &value)| at.set(window.plus(index), value));
                                break 'call Pending { result: $dst.unwrap_or(window), window, count: operands.len() - 1, block: None };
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
                            Insn::ToText { dst, src } => match at.get(src) {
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
                                at.get(array).cast::<Array>().inspect(|array| array.extend(vm, items.as_slice()));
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
                                break 'call Pending { result: dst, window, count, block };
                            }
                            Insn::Super { dst, window, site } => {
                                at.set(window, at.get(Reg::SELF));
                                let block = at.block(vm, at.site(site), window);
                                break 'started (dst, call_slowly(vm, at, window, block)?);
                            }
                            Insn::Yield { dst, window, site } => {
                                at.save();
                                let (site, block) = (at.site(site), at.frame().method_block());
                                let quick = block.and_then(|proc| {
                                    call_block(vm, at, site, window, proc, unsafe { at.side().record() }?)
                                });
                                break 'started (dst, quick.unwrap_or_else(|| call_slowly(vm, at, window, block))?);
                            }
                            Insn::InvokeBuiltin { dst, args, primitive } | Insn::Delegate { dst, args, primitive } => {
                                at.set(dst, at.primitive(vm, primitive, args)?);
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
                                if turns as i32 > vm.thresholds.1 || vm.is_interrupted() {
                                    cold_path();
                                    if let Some(value) = loop_header(vm, at)? {
                                        break 'leave value;
                                    }
                                    at = Cursor::at_top(vm);
                                    at.pc = at.pc.wrapping_sub(!matches!(unsafe { *at.pc }, Insn::Loop {}) as usize);
                                }
                            }
                            Insn::Jump { to } => at.jump(to),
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
                    (call.result, start_call(vm, at, &call)?)
                };
                if let Some(value) = step.result() {
                    at.set(result, value);
                    break 'next;
                }
                at = Cursor::at_top(vm);
                at.frame().result = result;
                // Recursion is a loop too.
                vm.poll()?;
                at.pc = at.pc.wrapping_sub(1);
                break 'next;
            };
            if let Some(value) = vm.leave(returned) {
                return Ok(value);
            }
            at = Cursor::at_top(vm);
        }
        at.pc = at.pc.wrapping_add(1);
    }
}

/// An operator's result, if it needs no call.
#[inline(always)]
fn operate(vm: &mut Vm, at: Cursor, operator: Operator, operands: &[Value]) -> Result<Option<Value>> {
    let noted = |seen: Seen, value: Value| {
        seen.note(at.side());
        value
    };
    let (a, Some(&b)) = (operands[0], operands.get(1)) else {
        return Ok(vm.intact.contains(Intact::NOT).then(|| noted(Seen::IDENTITY, (!operands[0].is_truthy()).into())));
    };
    if operator != Operator::SetIndex && a.bits() & b.bits() & vm.intact.bits() & Intact::INTEGER.bits() != 0 {
        return Ok(operator.on_integers(a, b).map(|value| noted(Seen::INTEGERS, value)));
    }
    if operator.takes_floats()
        && let Some((x, y, seen)) = float_operands(vm, a, b)
    {
        return Ok(operator.on_floats(x, y).map(|result| match result {
            FloatResult::Number(number) => noted(seen, vm.float(number)),
            FloatResult::Truth(truth) => noted(seen, truth.into()),
        }));
    }
    let array = a.cast::<Array>().filter(|_| a.shape() == ShapeId::ARRAY && vm.intact.contains(Intact::ARRAY));
    let hash = |vm: &Vm| a.cast::<Hash>().filter(|_| a.shape() == ShapeId::HASH && vm.intact.contains(Intact::HASH));
    Ok(match (operator, array, b.as_small()) {
        (Operator::Eq | Operator::CaseEq | Operator::Ne, ..) => vm.builtin_equal(a, b).map(|equal| {
            let seen = if a.is_heap() { Seen::STRINGS } else { Seen::IDENTITY };
            noted(seen, (equal != (operator == Operator::Ne)).into())
        }),
        (Operator::Index, Some(array), Some(index)) => {
            Some(match usize::try_from(index).ok().and_then(|index| array.get(index)) {
                Some(element) => noted(Seen::ARRAY, element),
                None => noted(Seen::OUTSIDE, array.at(index)),
            })
        }
        (Operator::SetIndex, Some(array), Some(index)) if (index as u64) < array.len() as u64 && !a.is_frozen() => {
            array.set(vm, index as usize, operands[2]);
            Some(noted(Seen::ARRAY, Value::NIL))
        }
        (Operator::Shl, Some(array), _) if !a.is_frozen() => {
            array.push(vm, b);
            Some(noted(Seen::ARRAY, a))
        }
        (Operator::Index | Operator::SetIndex, None, _) if operator == Operator::Index || !a.is_frozen() => {
            match hash(vm) {
                Some(hash) => Some(noted(Seen::HASH, index_hash(vm, at, hash, b, operands.get(2).copied())?)),
                None => None,
            }
        }
        _ => None,
    })
}

#[inline(never)]
fn index_hash(vm: &mut Vm, at: Cursor, hash: Hash, key: Value, value: Option<Value>) -> Result<Value> {
    at.save();
    match value {
        None => hash.fetch_or_default(vm, key),
        Some(value) => hash.insert(vm, key, value).map(|()| value),
    }
}

#[inline(always)]
fn float_operands(vm: &Vm, a: Value, b: Value) -> Option<(f64, f64, Seen)> {
    let exact = |value: Value| {
        value.as_small().filter(|small| small.abs() <= Operator::EXACT_IN_FLOAT).map(|small| small as f64)
    };
    match a.as_float() {
        Some(x) if vm.intact.contains(Intact::FLOAT) => match b.as_float() {
            Some(y) => Some((x, y, Seen::FLOATS)),
            None => Some((x, exact(b)?, Seen::FLOAT_INTEGER)),
        },
        None if vm.intact.contains(Intact::INTEGER) => Some((exact(a)?, b.as_float()?, Seen::INTEGER_FLOAT)),
        _ => None,
    }
}

#[inline(always)]
fn literal(vm: &mut Vm, at: Cursor) -> Value {
    match at.side().value() {
        Value::FALSE => at.code().literal(vm, at.position()),
        cached => cached,
    }
}

/// `self`, if the instruction has cached its shape. Only plain objects are cached.
#[inline(always)]
fn cached_self(at: Cursor) -> Option<Object> {
    let this = at.get(Reg::SELF);
    // SAFETY: a shape implies a layout.
    (this.header()?.shape().0 == at.side().word.get()).then(|| unsafe { Object::from_value_unchecked(this) })
}

#[inline(always)]
fn get_field(vm: &mut Vm, at: Cursor, name: Name) -> Value {
    match cached_self(at) {
        // SAFETY: the place is from this shape.
        Some(object) => at.side().place().map_or(Value::NIL, |place| unsafe { *object.slot(place) }),
        None => vm.read_field(at.code(), at.position(), at.get(Reg::SELF), name),
    }
}

#[inline(always)]
fn set_field(vm: &mut Vm, at: Cursor, name: Name, value: Value) -> Result<()> {
    let writable = cached_self(at).filter(|object| !object.header().has(Header::FROZEN));
    let Some((object, place)) = writable.zip(at.side().place()) else {
        return vm.write_field(at.code(), at.position(), at.get(Reg::SELF), name, value);
    };
    // SAFETY: the place is from the next shape, and is inline if that is a new one.
    unsafe { *object.slot(place) = value };
    object.header().set_shape(at.side().next_shape());
    vm.heap.barrier(object.into(), value);
    Ok(())
}

#[inline(always)]
fn splat(vm: &mut Vm, at: Cursor, src: Reg) -> Result<Array> {
    at.save();
    if at.get(src).shape() == ShapeId::ARRAY { Seen::ARRAY } else { Seen::OTHER }.note(at.side());
    vm.splat(at.get(src))
}

#[inline(always)]
fn destructure(vm: &mut Vm, at: Cursor, src: Reg, into: Span, rest: Option<usize>) -> Result<()> {
    let source = at.get(src);
    if let (Some(array), ShapeId::ARRAY, None) = (source.cast::<Array>(), source.shape(), rest) {
        if array.len() >= into.count as usize { Seen::ARRAY } else { Seen::OUTSIDE }.note(at.side());
        (0..into.count as usize).for_each(|index| at.set(into.first.plus(index), array.get(index)));
        return Ok(());
    }
    at.save();
    Seen::OTHER.note(at.side());
    vm.destructure(source, into.count.into(), rest, |_, index, value| at.set(into.first.plus(index), value))
}

/// Where a `switch` goes, unless the value needs the `case_eq` tests.
#[inline]
pub fn switch_target(vm: &Vm, table: &SwitchTable, value: Value) -> Option<Offset> {
    if !vm.intact.contains(Intact::INTEGER | Intact::EQUALITY) {
        return None;
    }
    let key = match value.as_small() {
        Some(small) => i32::try_from(small).ok().map(SwitchKey::Integer),
        None => Some(SwitchKey::Symbol(value.as_symbol()?)),
    };
    let found = key.and_then(|key| table.cases.binary_search_by_key(&key, |case| case.0).ok());
    Some(found.map_or(table.otherwise, |index| table.cases[index].1))
}

#[inline(always)]
fn cache_for(first: Option<CallCache>, receiver: Value) -> Option<CallCache> {
    let shape = receiver.shape();
    let cache =
        CallCache::chain(first).find(|cache| cache.shape == shape).filter(|cache| cache.resolution.valid.get())?;
    cache.hits.set(cache.hits.get().wrapping_add(1));
    Some(cache)
}

#[inline(always)]
fn start_call(vm: &mut Vm, at: Cursor, call: &Pending) -> Result<Step> {
    at.save();
    let (&Pending { window, count, block, .. }, this) = (call, at.get(call.window));
    let direct = |vm: &mut Vm, code: Code, context: Context| {
        let activation = Activation { code, context, outer: None, block, lambda: false };
        // SAFETY: the path says that the arguments are the parameters.
        if vm.fits(at.slot(window), code) {
            unsafe { vm.enter(activation, at.slot(window)) }
        } else {
            Err(vm.stack_overflow())
        }
    };
    // SAFETY: the instruction keeps call caches, and each path below was chosen for this shape.
    unsafe {
        let Some(cache) = cache_for(at.side().record::<CallCacheData>(), this) else {
            return call_slowly(vm, at, window, block);
        };
        match cache.path {
            Path::Direct(code, context) => return direct(vm, code, context),
            Path::Native(method, native) => {
                let args = at.span(Span { first: window.plus(1), count: count as u16 });
                return vm.call_native(method, native, this, args, false, block).map(Step::done);
            }
            Path::Read(place) => return Ok(Step::done(*Object::from_value_unchecked(this).slot(place))),
            Path::Write(place) if !this.is_frozen() => {
                let value = at.get(window.plus(1));
                *Object::from_value_unchecked(this).slot(place) = value;
                vm.heap.barrier(this, value);
                return Ok(Step::done(value));
            }
            Path::Special(Special::New) => {
                if let Some((shape, type_code)) = Module::from_value_unchecked(this).plain_instances()
                    && let Some(inner) =
                        cache.inner.filter(|inner| inner.shape == shape && inner.resolution.valid.get())
                    && let Path::Direct(code, context) = inner.path
                {
                    let object = Object::allocate(vm, type_code, shape).into();
                    at.set(window, object);
                    let step = direct(vm, code, context)?;
                    return vm.construct(step, object);
                }
            }
            _ => {}
        }
    }
    call_slowly(vm, at, window, block)
}

/// Starts a block whose parameters are all required, in place. `holder` keeps the site's profile.
#[inline(always)]
fn call_block(
    vm: &mut Vm,
    at: Cursor,
    site: &CallSite,
    window: Reg,
    proc: Proc,
    holder: CallCache,
) -> Option<Result<Step>> {
    let (code, env) =
        proc.closure().filter(|&(code, _)| code.is_simple && site.is_plain() && vm.fits(at.slot(window), code))?;
    let parameters = (0..code.bound as usize).map(|index| (index, window.plus(1 + index)));
    if site.positional == 1 && code.spreads_array && !proc.is_lambda() {
        let array = at.get(window.plus(1)).cast::<Array>()?;
        parameters.for_each(|(index, parameter)| at.set(parameter, array.get(index)));
    } else if site.positional != code.bound {
        if proc.is_lambda() || code.unit.flags.contains(UnitFlags::PACKED) {
            return None;
        }
        parameters.skip(site.positional as usize).for_each(|(_, parameter)| at.set(parameter, Value::NIL));
    }
    vm.note_proc(holder, code, proc.is_lambda());
    at.set(window, env.this());
    let activation =
        Activation { code, context: env.context(), outer: Some(env), block: None, lambda: proc.is_lambda() };
    // SAFETY: the frame fits, and the parameters are in place.
    Some(unsafe { vm.enter(activation, at.slot(window)) })
}

#[inline(always)]
fn call_slowly(vm: &mut Vm, at: Cursor, window: Reg, block: Block) -> Result<Step> {
    // SAFETY: the window is filled.
    unsafe {
        vm.invoke_insn(at.code(), at.position(), (at.get(Reg::SELF), Some(at.frame().context)), at.slot(window), block)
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
    match vm
        .tier
        .clone()
        .filter(|_| at.side().word.get() as i32 > vm.thresholds.1)
        .map(|tier| tier.hot_loop(vm))
        .transpose()?
    {
        Some(LoopOutcome::Returned(value)) => Ok(Some(value)),
        Some(LoopOutcome::Resume) | None => Ok(None),
    }
}
