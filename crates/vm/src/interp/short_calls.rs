//! The calls that need nothing but a cache and a window, which holds the receiver and the arguments.
//!
//! A function that returns `None` has changed nothing, and the general path takes over.

use super::Seen;
use super::cursor::Cursor;
use crate::call::Step;
use crate::call::cache::{CallCache, CallCacheData, Path};
use crate::call::special::Special;
use crate::exec::code::Side;
use crate::exec::frame::{Activation, Link};
use crate::*;
use balas_bytecode::{CallSite, Insn, Reg, SiteKeywords, UnitFlags};

/// A call whose receiver and arguments are in place.
#[derive(Clone, Copy)]
pub struct Pending {
    pub window: *mut Value,
    /// How many slots after the receiver hold one positional argument each.
    pub count: usize,
    pub block: Block,
}

/// Where the window is, which decides how the callee starts.
trait Caller {
    /// Whether the window has room for the parameters of `code`.
    fn has_room(vm: &Vm, window: *mut Value, code: Code) -> bool;

    /// # Safety
    /// There is room, and the window holds `self` and the parameters.
    unsafe fn enter(vm: &mut Vm, activation: Activation, window: *mut Value) -> Result<Step>;
}

/// The window is among its registers, and the callee's frame begins there.
struct Interpreter;

impl Caller for Interpreter {
    #[inline(always)]
    fn has_room(vm: &Vm, window: *mut Value, code: Code) -> bool {
        vm.fits(window, code)
    }

    #[inline(always)]
    unsafe fn enter(vm: &mut Vm, activation: Activation, window: *mut Value) -> Result<Step> {
        unsafe { vm.enter(activation, window) }
    }
}

/// The window is on the native stack, with [`SPARE_SLOTS`] after the arguments.
struct Compiled;

pub const SPARE_SLOTS: usize = 9;

impl Caller for Compiled {
    #[inline(always)]
    fn has_room(_: &Vm, _: *mut Value, code: Code) -> bool {
        (code.bound as usize) < SPARE_SLOTS
    }

    #[inline(always)]
    unsafe fn enter(vm: &mut Vm, activation: Activation, window: *mut Value) -> Result<Step> {
        let Activation { code, context, outer, block, lambda } = activation;
        unsafe { code.entries[lambda as usize].get()(vm, window, context, block, outer, code) }
            .into_result()
            .map(Step::done)
    }
}

// SAFETY of every method: the window has the receiver, the arguments and room for one more.
impl Pending {
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        unsafe { *self.window.add(index) }
    }

    #[inline(always)]
    fn set(self, index: usize, value: impl Into<Value>) {
        unsafe { *self.window.add(index) = value.into() }
    }

    #[inline(always)]
    fn arguments<'a>(self) -> &'a [Value] {
        unsafe { core::slice::from_raw_parts(self.window.add(1), self.count) }
    }
}

#[inline(always)]
fn hit(cache: Option<CallCache>) -> Option<CallCache> {
    cache.inspect(|cache| cache.hits.set(cache.hits.get().wrapping_add(1)))
}

/// Takes a path that needs nothing but the window.
#[inline(always)]
fn follow<C: Caller>(vm: &mut Vm, path: &Path, call: Pending) -> Option<Result<Step>> {
    let (this, Pending { window, block, .. }) = (call.get(0), call);
    // SAFETY of each: the path was chosen for this receiver's shape and these arguments.
    Some(match *path {
        Path::Direct(code, context) if C::has_room(vm, window, code) => unsafe {
            C::enter(vm, Activation { code, context, outer: None, block, lambda: false }, window)
        },
        Path::Arranged(code, context, outer, order) if C::has_room(vm, window, code) => unsafe {
            order.apply(window.add(1));
            C::enter(vm, Activation { code, context, outer, block, lambda: outer.is_some() }, window)
        },
        Path::Native(method, native) => {
            vm.call_native(method, native, this, call.arguments(), false, block).map(Step::done)
        }
        Path::Foreign(method) if let Body::Foreign(foreign) = method.body => {
            let run = |vm: &mut Vm| (foreign.call)(vm, foreign, this, Args::new(call.arguments()), block);
            vm.linked(Link::NATIVE, Value::from(method).address(), run).map(Step::done)
        }
        Path::Read(place) => Ok(Step::done(unsafe { *Object::from_value_unchecked(this).slot(place) })),
        Path::Write(place) if !this.is_frozen() => {
            let value = call.get(1);
            unsafe { *Object::from_value_unchecked(this).slot(place) = value };
            vm.heap.barrier(this, value);
            Ok(Step::done(value))
        }
        _ => return None,
    })
}

#[inline(always)]
pub(super) fn start_call(vm: &mut Vm, at: Cursor, call: Pending) -> Result<Step> {
    at.save();
    let shape = call.get(0).shape();
    // SAFETY: the instruction keeps call caches.
    let mut chain = CallCache::chain(unsafe { at.side().record::<CallCacheData>() });
    let cache = hit(chain.find(|cache| cache.shape == shape).filter(|cache| cache.resolution.valid.get()));
    match cache.and_then(|cache| follow::<Interpreter>(vm, &cache.path, call)) {
        Some(started) => started,
        None => start_other(vm, call.window, call.count, call.block),
    }
}

#[inline(never)]
pub(super) fn start_other(vm: &mut Vm, window: *mut Value, count: usize, block: Block) -> Result<Step> {
    let (at, call) = (Cursor::at_top(vm), Pending { window, count, block });
    let caller = (at.get(Reg::SELF), Some(at.frame().context));
    // SAFETY: the window is filled.
    unsafe { start_any::<Interpreter>(vm, at.code(), at.position(), caller, call) }
}

/// Makes the whole of the call at `pc` for compiled code, whose `self` and context are `caller`.
///
/// # Safety
/// The window is filled, and has [`SPARE_SLOTS`] more. For `yield`, the block is the one to call.
#[inline(always)]
pub unsafe fn call_from_compiled(
    vm: &mut Vm,
    code: Code,
    pc: usize,
    caller: (Value, Option<Context>),
    call: Pending,
) -> Result<Value> {
    unsafe { start_any::<Compiled>(vm, code, pc, caller, call) }.and_then(|step| vm.finish(step))
}

#[inline(always)]
unsafe fn start_any<C: Caller>(
    vm: &mut Vm,
    code: Code,
    pc: usize,
    caller: (Value, Option<Context>),
    call: Pending,
) -> Result<Step> {
    // SAFETY: the instruction keeps call caches.
    let (insn, first) = unsafe { (&*code.insns.add(pc), code.side(pc).record::<CallCacheData>()) };
    let site = || code.get().unit.site_at(pc);
    let short = first.and_then(|first| {
        let key = match insn {
            Insn::Yield { .. } if !site()?.is_plain() => return None,
            Insn::Yield { .. } => return start_proc::<C>(vm, Pending { block: None, ..call }, call.block?, first),
            Insn::Super { .. } => Some(caller.1?.method.filter(|method| !matches!(method.body, Body::Proc(_)))?),
            _ => None,
        };
        let cache = hit(first.find(call.get(0).shape(), key.map_or(first.name, |key| key.original_name), key))?;
        follow::<C>(vm, &cache.path, call).or_else(|| match cache.path {
            Path::Bound(callee, context) => spread::<C>(vm, site()?, code.side(pc), (callee, context), call),
            _ => reaim::<C>(vm, site(), cache, call),
        })
    });
    short.unwrap_or_else(|| unsafe { vm.invoke_insn(code, pc, caller, call.window, call.block) })
}

/// Starts a method whose parameters are all required, and are just what the site's splat makes up.
#[inline(never)]
fn spread<C: Caller>(
    vm: &mut Vm,
    site: &CallSite,
    side: &Side,
    (code, context): (Code, Context),
    call: Pending,
) -> Option<Result<Step>> {
    let is_plain = site.splat && site.keywords == SiteKeywords::None && code.is_simple && !vm.stress_arguments;
    let items = is_plain.then(|| call.get(1 + call.count).cast::<Array>())??.as_slice();
    let fits = call.count + items.len() == code.bound as usize && C::has_room(vm, call.window, code);
    if !fits || items.last().or(call.arguments().last()).is_some_and(|last| last.is::<Hash>()) {
        return None;
    }
    Seen::splat_of(items.len()).note(side);
    items.iter().enumerate().for_each(|(index, &item)| call.set(1 + call.count + index, item));
    // SAFETY: there is room, and the parameters are in place.
    Some(unsafe {
        C::enter(vm, Activation { code, context, outer: None, block: call.block, lambda: false }, call.window)
    })
}

/// Starts the call that `new`, `send` and their like make in turn, by moving the window. An operator has no `site`.
#[inline(never)]
fn reaim<C: Caller>(vm: &mut Vm, site: Option<&CallSite>, cache: CallCache, mut call: Pending) -> Option<Result<Step>> {
    let (this, first) = (call.get(0), call.arguments().first().copied());
    let shifted = Pending { window: call.window.wrapping_add(1), count: call.count.saturating_sub(1), ..call };
    let inner = |shape: ShapeId, name: Name, key: Option<Method>| {
        let found = cache.inner?.find(shape, name, key)?;
        let is_short = match found.path {
            Path::Direct(code, _) | Path::Arranged(code, ..) => C::has_room(vm, shifted.window, code),
            path => matches!(path, Path::Native(..) | Path::Foreign(_) | Path::Read(_)),
        };
        hit(is_short.then_some(found))
    };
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
                return site.is_none_or(CallSite::is_plain).then(|| start_proc::<C>(vm, call, proc, cache))?;
            };
            call = shifted;
            (inner(first?.shape(), name, None)?, first?)
        }
        Path::Missing => {
            let (target, site) = (inner(cache.shape, Name::METHOD_MISSING, None)?, site?);
            vm.refusal = Access::of(site.style, this).when_undefined();
            (1..=site.argument_registers()).rev().for_each(|index| call.set(index + 1, call.get(index)));
            call.set(1, cache.name);
            call.count += 1;
            (target, this)
        }
        _ => return None,
    };
    call.set(0, receiver);
    let started = follow::<C>(vm, &target.path, call)?;
    Some(match cache.path {
        Path::Special(Special::New) => started.and_then(|step| vm.construct(step, receiver)),
        _ => started,
    })
}

/// `yield`, whose block is that of `call`.
#[inline(always)]
pub(super) fn start_yield(vm: &mut Vm, at: Cursor, site: &CallSite, call: Pending) -> Result<Step> {
    at.save();
    // SAFETY: the instruction keeps call caches.
    let ready = call.block.filter(|_| site.is_plain()).zip(unsafe { at.side().record() });
    if let Some((proc, holder)) = ready
        && let Some(started) = start_proc::<Interpreter>(vm, Pending { block: None, ..call }, proc, holder)
    {
        return started;
    }
    start_other(vm, call.window, call.count, call.block)
}

/// Starts a block whose parameters are all required, given plain arguments. `holder` keeps the site's profile.
#[inline(always)]
fn start_proc<C: Caller>(vm: &mut Vm, call: Pending, proc: Proc, holder: CallCache) -> Option<Result<Step>> {
    let (Pending { window, count, block }, lambda) = (call, proc.is_lambda());
    let (code, env) = proc.closure().filter(|&(code, _)| code.is_simple && C::has_room(vm, window, code))?;
    let parameters = 0..code.bound as usize;
    if count == 1 && code.spreads_array && !lambda {
        let array = call.get(1).cast::<Array>()?;
        parameters.for_each(|index| call.set(1 + index, array.get(index)));
    } else if count != code.bound as usize {
        if lambda || code.unit.flags.contains(UnitFlags::PACKED) {
            return None;
        }
        parameters.skip(count).for_each(|index| call.set(1 + index, Value::NIL));
    }
    vm.note_proc(holder, code, lambda);
    call.set(0, env.this());
    // SAFETY: there is room, and the parameters are in place.
    Some(unsafe { C::enter(vm, Activation { code, context: env.context(), outer: Some(env), block, lambda }, window) })
}
