//! Calls: from a site's caches to the methods and blocks that it may reach.

use super::Builder;
use super::arguments::{Arguments, Call};
use super::emit::{Around, Operand};
use super::inline::Callee;
use crate::runtime;
use crate::site::{Reason, Val};
use balas_bytecode::{CallSite, CallStyle, Reg};
use balas_vm::call::cache::CallCache;
use balas_vm::call::special::Special;
use balas_vm::interp::Seen;
use balas_vm::interp::operators::Operator;
use balas_vm::tier::Dependency;
use balas_vm::*;

/// What a site, or the call inside a `send` or `new`, has reached so far.
#[derive(Clone, Copy)]
pub(super) struct Profile {
    pub caches: Option<CallCache>,
    /// Nothing else is expected.
    pub complete: bool,
}

/// A site's caches, or of a table of them the few that take most of its calls.
pub(super) fn likely(first: Option<CallCache>) -> impl Iterator<Item = CallCache> {
    let table = first.and_then(CallCache::table);
    let listed = move || table.into_iter().flat_map(|table| table.get().caches());
    let total: u64 = listed().map(|cache| u64::from(cache.hits.get())).sum();
    let dominant = listed().filter(move |cache| u64::from(cache.hits.get()) * 4 > total);
    CallCache::chain(first.filter(|_| table.is_none())).chain(dominant)
}

impl Builder<'_> {
    pub(super) fn profile(&self) -> Profile {
        let side = self.code().side(self.pc());
        Profile { caches: side.calls(), complete: self.trusts_profile() && !Seen::at(side).contains(Seen::VARIED) }
    }

    pub(super) fn inner_profile(&self, outer: Option<CallCache>) -> Profile {
        let complete = self.trusts_profile() && outer.is_some_and(|outer| !outer.varied.get());
        Profile { caches: outer.and_then(|outer| outer.inner), complete }
    }

    pub(super) fn call_site(&mut self, site: &CallSite, call: &Call, arguments: Option<Arguments>) -> Val {
        let access = Access::of(site.style, Value::NIL);
        match arguments {
            Some(arguments) => self.dispatch(call, self.profile(), access, call.window[0], site.name, &arguments),
            None => self.call_generally(call),
        }
    }

    /// The call behind an operator. `is_listed` says that the caches have every receiver that gets here.
    pub(super) fn call_operator(&mut self, operator: Operator, call: &Call, is_listed: bool) -> Val {
        for &operand in &call.window {
            if let Val::Float(number) = operand {
                self.guard_ordered(number);
            }
        }
        let on_self =
            Operator::of(self.code().unit.insns[self.pc()]).is_some_and(|(_, receiver)| receiver == Reg::SELF);
        let access = if on_self || operator == Operator::CaseEq { Access::Any } else { Access::From(Value::NIL) };
        let arguments =
            Arguments { positional: call.window[1..].to_vec(), block: Val::NO_BLOCK, ..Arguments::default() };
        let profile = self.profile();
        self.dispatch(
            call,
            Profile { complete: profile.complete && is_listed, ..profile },
            access,
            call.window[0],
            operator.name(),
            &arguments,
        )
    }

    pub(super) fn dispatch(
        &mut self,
        call: &Call,
        profile: Profile,
        access: Access,
        receiver: Val,
        name: Name,
        arguments: &Arguments,
    ) -> Val {
        let mut caches: Vec<CallCache> = likely(profile.caches).filter(|cache| cache.name == name).collect();
        caches.sort_by_key(|cache| std::cmp::Reverse(cache.hits.get()));
        let mut shapes: Vec<ShapeId> = Vec::new();
        caches.iter().for_each(|cache| _ = (!shapes.contains(&cache.shape)).then(|| shapes.push(cache.shape)));
        if let Val::Const(constant) = receiver
            && self.may_guess()
        {
            shapes = vec![constant.shape()];
        }
        let is_unreached = caches.is_empty() && profile.complete;
        let call_one = |this: &mut Self, receiver, shape| {
            let cache = caches.iter().copied().find(|cache| cache.shape == shape && cache.resolution.valid.get());
            let method = this.find_method(shape, name, cache);
            if let (None, Some(cache)) = (method, cache)
                && let Some(value) = this.call_missing(call, cache, access, receiver, arguments)
            {
                return value;
            }
            let method = method.filter(|&method| this.may_call(method, access));
            let inline =
                method.and_then(|method| this.call_method(call, method, cache, receiver, arguments, is_unreached));
            inline.unwrap_or_else(|| if is_unreached && this.prune() { Val::NIL } else { this.call_generally(call) })
        };
        self.for_each_shape(receiver, &shapes, profile.complete, call_one, |this| this.call_generally(call))
    }

    /// Calls the `method_missing` that the receiver has been seen to use.
    fn call_missing(
        &mut self,
        call: &Call,
        cache: CallCache,
        access: Access,
        receiver: Val,
        arguments: &Arguments,
    ) -> Option<Val> {
        let inner = cache.inner.filter(|inner| inner.resolution.valid.get())?;
        let handler =
            self.find_method(cache.shape, Name::METHOD_MISSING, Some(inner)).filter(|handler| !handler.is_core)?;
        // Its `super` reads this. Writing it again after an exit does no harm.
        let refusal = access.when_undefined();
        self.initialize(crate::graph::Width::U32, &raw const self.vm.refusal as usize, 0, refusal as usize);
        let positional = [&[self.constant(cache.name)], &arguments.positional[..]].concat();
        self.call_method(call, handler, Some(inner), receiver, &Arguments { positional, ..arguments.clone() }, false)
    }

    /// The method that objects of `shape` have for `name` at this site, which the code then depends on.
    pub(super) fn find_method(&mut self, shape: ShapeId, name: Name, cache: Option<CallCache>) -> Option<Method> {
        let resolution = self.vm.resolve_shape(shape, name);
        self.depend(Dependency::Method(resolution));
        if self.code().lexical.refinements.is_empty() { resolution.method } else { cache?.method }
    }

    fn may_call(&mut self, method: Method, access: Access) -> bool {
        match (method.visibility, access) {
            (Visibility::Public, _) | (_, Access::Any | Access::Bare) => true,
            (Visibility::Protected, Access::From(_)) => {
                let caller = self.get(Reg::SELF);
                self.shape(caller).is_some_and(|shape| self.vm.shapes.class(shape).inherits(method.owner))
            }
            _ => false,
        }
    }

    /// Calls a known method on a receiver whose shape is known, unless only the general path can.
    pub(super) fn call_method(
        &mut self,
        call: &Call,
        method: Method,
        cache: Option<CallCache>,
        receiver: Val,
        arguments: &Arguments,
        is_unreached: bool,
    ) -> Option<Val> {
        let (block, count) = (arguments.block, arguments.is_plain().then_some(arguments.positional.len()));
        let constructed = if arguments.constructs { receiver } else { Val::Unset };
        let value = match (method.body, method.context) {
            (Body::Reader(field), _) if count == Some(0) => {
                let shape = self.shape(receiver)?;
                self.field(receiver, shape, field, None)?
            }
            (Body::Writer(field), _) if count == Some(1) => {
                let shape = self.shape(receiver)?;
                self.field(receiver, shape, field, Some(arguments.positional[0]))?
            }
            (Body::Native(native), _) if let Some(record) = self.record_constructor(native, receiver, arguments) => {
                record
            }
            (Body::Native(native), _) => match Special::of(native) {
                Some(special) if !arguments.constructs && !is_unreached => {
                    self.call_special(call, special, cache, receiver, arguments)?
                }
                None if count.is_some_and(|count| native.accepts(count)) => {
                    let around = Around { result: call.result, native: Some(method), constructed };
                    let inline = self.intrinsic(native, Some(method), receiver, &arguments.positional, block);
                    inline.or_else(|| {
                        (!is_unreached)
                            .then(|| self.call_native(native, receiver, &arguments.positional, block, around))
                    })?
                }
                None if arguments.splat.is_none() && !arguments.keywords.is_empty() && !is_unreached => {
                    native.accepts(arguments.positional.len() + usize::from(!native.keywords)).then_some(())?;
                    let values = [&arguments.positional[..], &[self.virtual_hash(&arguments.keywords, false)]].concat();
                    let around = Around { result: call.result, native: Some(method), constructed };
                    self.call_native_with(native, receiver, (&values, true), block, around)
                }
                _ => return None,
            },
            _ if is_unreached => return None,
            (Body::Foreign(foreign), _) if let Some(count) = count.filter(|&count| foreign.accepts(count)) => {
                self.provide_env();
                let (block, window) =
                    (self.tagged(block), self.buffer(&[&[receiver], &arguments.positional[..]].concat()));
                let inputs = [Value::from(method).ssa(self), window, count.ssa(self), block];
                let around = Around { result: call.result, native: Some(method), constructed };
                self.call_out(runtime::call_foreign as *const () as usize, &inputs, around)
            }
            (Body::Ruby(code), Some(context)) => {
                let code = cache
                    .and_then(|cache| cache.path.code())
                    .unwrap_or_else(|| count.map_or(code, |count| code.for_count(self.vm, count)));
                let callee =
                    Callee { code, context: self.constant(context), outer: Val::Unset, lambda: false, this: receiver };
                self.call_code(call, callee, cache, arguments)?
            }
            (Body::Proc(proc), Some(context)) => {
                let (code, env) = proc.closure()?;
                let callee = Callee {
                    code,
                    context: self.constant(context),
                    outer: self.constant(env),
                    lambda: true,
                    this: receiver,
                };
                self.call_code(call, callee, cache, arguments)?
            }
            _ => return None,
        };
        Some(if arguments.constructs && !matches!(method.body, Body::Ruby(_) | Body::Proc(_)) {
            receiver
        } else {
            value
        })
    }

    pub(super) fn call_super(&mut self, site: &CallSite, call: &Call, arguments: Option<Arguments>) -> Val {
        let (profile, context) = (self.profile(), self.context(self.depth()));
        let current = match context {
            Val::Const(context) => context.cast::<Context>().and_then(|context| context.method),
            _ => profile.caches.and_then(|cache| cache.key).filter(|_| self.may_guess()),
        };
        let usable = current.filter(|current| site.style != CallStyle::Bare || !matches!(current.body, Body::Proc(_)));
        let (Some(current), Some(arguments)) = (usable, arguments) else { return self.call_generally(call) };
        let expected = self.constant(current.context);
        if !matches!(context, Val::Const(_)) {
            let same = self.is_identical(context, expected);
            self.guard(same, Reason::OtherTarget);
        }
        let is_current = |cache: &CallCache| cache.key == Some(current) && cache.resolution.valid.get();
        let caches: Vec<CallCache> = likely(profile.caches).filter(is_current).collect();
        let call_one = |this: &mut Self, receiver, shape| {
            let inline = caches.iter().find(|cache| cache.shape == shape).and_then(|&cache| {
                this.depend(Dependency::Method(cache.resolution));
                this.call_method(call, cache.method?, Some(cache), receiver, &arguments, false)
            });
            inline.unwrap_or_else(|| this.call_generally(call))
        };
        let shapes: Vec<ShapeId> = caches.iter().map(|cache| cache.shape).collect();
        self.for_each_shape(call.window[0], &shapes, profile.complete, call_one, |this| this.call_generally(call))
    }
}
