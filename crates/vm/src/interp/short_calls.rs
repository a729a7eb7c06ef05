//! The calls that start in place: the callee's frame begins at the caller's window.
//!
//! A function that returns `None` has changed nothing, and the general path takes over.

use super::cursor::Cursor;
use crate::call::cache::{CallCache, CallCacheData, Path};
use crate::call::special::Special;
use crate::call::{Refusal, Step};
use crate::exec::frame::Activation;
use crate::*;
use balas_bytecode::{CallStyle, Insn, Reg, Span, UnitFlags};

/// A call whose receiver and arguments are in place.
#[derive(Clone, Copy)]
pub struct Pending {
    pub result: Reg,
    pub window: Reg,
    /// How many registers hold one positional argument each.
    pub count: usize,
    pub block: Block,
}

#[inline(always)]
fn find(first: Option<CallCache>, wanted: impl FnMut(&CallCache) -> bool) -> Option<CallCache> {
    let cache = CallCache::chain(first).find(wanted).filter(|cache| cache.resolution.valid.get())?;
    cache.hits.set(cache.hits.get().wrapping_add(1));
    Some(cache)
}

#[inline(always)]
fn enter(
    vm: &mut Vm,
    at: Cursor,
    window: Reg,
    activation: Activation,
    arrange: impl FnOnce(*mut Value),
) -> Result<Step> {
    if !vm.fits(at.slot(window), activation.code) {
        return Err(vm.stack_overflow());
    }
    arrange(at.slot(window.plus(1)));
    // SAFETY: the frame fits, and the parameters are in place.
    unsafe { vm.enter(activation, at.slot(window)) }
}

/// Takes a path that needs nothing but the window.
#[inline(always)]
fn follow(vm: &mut Vm, at: Cursor, path: &Path, Pending { window, count, block, .. }: Pending) -> Option<Result<Step>> {
    let this = at.get(window);
    // SAFETY of each: the path was chosen for this receiver's shape and these arguments.
    Some(match *path {
        Path::Direct(code, context) => {
            enter(vm, at, window, Activation { code, context, outer: None, block, lambda: false }, |_| {})
        }
        Path::Arranged(code, context, outer, order) => {
            let activation = Activation { code, context, outer, block, lambda: outer.is_some() };
            enter(vm, at, window, activation, |values| unsafe { order.apply(values) })
        }
        Path::Native(method, native) => {
            let args = at.span(Span { first: window.plus(1), count: count as u16 });
            vm.call_native(method, native, this, args, false, block).map(Step::done)
        }
        Path::Read(place) => Ok(Step::done(unsafe { *Object::from_value_unchecked(this).slot(place) })),
        Path::Write(place) if !this.is_frozen() => {
            let value = at.get(window.plus(1));
            unsafe { *Object::from_value_unchecked(this).slot(place) = value };
            vm.heap.barrier(this, value);
            Ok(Step::done(value))
        }
        _ => return None,
    })
}

#[inline(always)]
pub fn start_call(vm: &mut Vm, at: Cursor, call: &Pending) -> Result<Step> {
    at.save();
    let shape = at.get(call.window).shape();
    // SAFETY: the instruction keeps call caches.
    let cache = find(unsafe { at.side().record::<CallCacheData>() }, |cache| cache.shape == shape);
    match cache.and_then(|cache| follow(vm, at, &cache.path, *call)) {
        Some(started) => started,
        None => start_other(vm, cache, call.window, call.count, call.block),
    }
}

#[inline(never)]
fn start_other(vm: &mut Vm, cache: Option<CallCache>, window: Reg, count: usize, block: Block) -> Result<Step> {
    let (at, call) = (Cursor::at_top(vm), Pending { result: window, window, count, block });
    cache.and_then(|cache| reaim(vm, at, cache, call)).unwrap_or_else(|| call_slowly(vm, at, window, block))
}

/// Starts the call that `new`, `send` and their like make in turn, by moving the window.
#[inline(always)]
fn reaim(vm: &mut Vm, at: Cursor, cache: CallCache, mut call: Pending) -> Option<Result<Step>> {
    let (this, first) = (at.get(call.window), (call.count > 0).then(|| at.get(call.window.plus(1))));
    let inner = |shape: ShapeId, name: Name, key: Option<Method>| {
        let found = find(cache.inner, |inner| inner.shape == shape && inner.name == name && inner.key == key)?;
        matches!(found.path, Path::Direct(..) | Path::Arranged(..) | Path::Native(..) | Path::Read(_)).then_some(found)
    };
    let shifted = Pending { window: call.window.plus(1), count: call.count.saturating_sub(1), ..call };
    let (target, receiver) = match cache.path {
        Path::Special(Special::Send | Special::PublicSend) => {
            call = shifted;
            (inner(cache.shape, first?.as_symbol()?, None)?, this)
        }
        Path::Special(Special::New) => {
            let (shape, type_code) = this.cast::<Module>()?.plain_instances()?;
            (inner(shape, Name::INITIALIZE, None)?, Object::allocate(vm, type_code, shape).into())
        }
        Path::Special(Special::CallMethod) => {
            // SAFETY: a Method cannot be allocated, so whatever has its methods is one.
            let BoundMethod { receiver, method, .. } = *unsafe { Gc::<BoundMethod>::from_value_unchecked(this) };
            (inner(receiver.shape(), method.name, Some(method))?, receiver)
        }
        Path::Special(Special::CallProc) => {
            let proc = this.cast::<Proc>()?;
            let ProcBody::Symbol(name) = proc.body() else {
                return at
                    .call_site()
                    .is_none_or(|site| site.is_plain())
                    .then(|| call_block(vm, at, &call, proc, cache))?;
            };
            call = shifted;
            (inner(first?.shape(), name, None)?, first?)
        }
        Path::Missing => {
            let (target, site) = (inner(cache.shape, Name::METHOD_MISSING, None)?, at.call_site()?);
            vm.refusal = if site.style == CallStyle::Bare { Refusal::Bare } else { Refusal::Undefined };
            (1..=site.argument_registers())
                .rev()
                .for_each(|index| at.set(call.window.plus(index + 1), at.get(call.window.plus(index))));
            at.set(call.window.plus(1), cache.name);
            call.count += 1;
            (target, this)
        }
        _ => return None,
    };
    at.set(call.window, receiver);
    let started = follow(vm, at, &target.path, call)?;
    Some(if let Path::Special(Special::New) = cache.path {
        started.and_then(|step| vm.construct(step, receiver))
    } else {
        started
    })
}

impl Cursor {
    /// `None` at an operator.
    #[inline(always)]
    fn call_site<'a>(self) -> Option<&'a balas_bytecode::CallSite> {
        // SAFETY: the cursor is at an instruction.
        if let Insn::Call { site, .. } = unsafe { *self.pc } { Some(self.site(site)) } else { None }
    }
}

/// Starts a block whose parameters are all required, given plain arguments. `holder` keeps the site's profile.
#[inline(always)]
pub fn call_block(vm: &mut Vm, at: Cursor, call: &Pending, proc: Proc, holder: CallCache) -> Option<Result<Step>> {
    let (&Pending { window, count, block, .. }, lambda) = (call, proc.is_lambda());
    let (code, env) = proc.closure().filter(|&(code, _)| code.is_simple && vm.fits(at.slot(window), code))?;
    let parameters = (0..code.bound as usize).map(|index| (index, window.plus(1 + index)));
    if count == 1 && code.spreads_array && !lambda {
        let array = at.get(window.plus(1)).cast::<Array>()?;
        parameters.for_each(|(index, parameter)| at.set(parameter, array.get(index)));
    } else if count != code.bound as usize {
        if lambda || code.unit.flags.contains(UnitFlags::PACKED) {
            return None;
        }
        parameters.skip(count).for_each(|(_, parameter)| at.set(parameter, Value::NIL));
    }
    vm.note_proc(holder, code, lambda);
    at.set(window, env.this());
    // SAFETY: the frame fits, and the parameters are in place.
    Some(unsafe {
        vm.enter(Activation { code, context: env.context(), outer: Some(env), block, lambda }, at.slot(window))
    })
}

#[inline(always)]
pub fn call_slowly(vm: &mut Vm, at: Cursor, window: Reg, block: Block) -> Result<Step> {
    // SAFETY: the window is filled.
    unsafe {
        vm.invoke_insn(at.code(), at.position(), (at.get(Reg::SELF), Some(at.frame().context)), at.slot(window), block)
    }
}
