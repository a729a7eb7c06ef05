//! Calls: from a site's caches to the methods and blocks that it may reach.

use super::Builder;
use super::emit::{Around, Operand, Test};
use super::hashes::Pairs;
use super::inline::Callee;
use crate::graph::{Arith, Cond, Ty};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_bytecode::{CallSite, CallStyle, Insn, Reg, SiteBlock, SiteKeywords};
use balas_vm::call::Refusal;
use balas_vm::call::cache::CallCache;
use balas_vm::call::special::Special;
use balas_vm::interp::Seen;
use balas_vm::interp::operators::Operator;
use balas_vm::tier::Dependency;
use balas_vm::*;

/// A call as its instruction makes it, which the VM's general path can always take over.
pub struct Call {
    /// The receiver and the argument registers.
    pub window: Vec<Val>,
    /// The block that is passed or yielded to.
    pub block: Val,
    pub result: Option<Reg>,
}

impl Call {
    pub fn operator(operands: &[Val], result: Option<Reg>) -> Call {
        Call { window: operands.to_vec(), block: Val::NO_BLOCK, result }
    }
}

/// Arguments on their way to a callee.
#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Val>,
    /// An Array of further positional arguments.
    pub splat: Option<Val>,
    pub keywords: Pairs,
    pub block: Val,
    /// The callee is `initialize`, and the call's value is its receiver.
    pub constructs: bool,
}

impl Arguments {
    pub fn is_plain(&self) -> bool {
        self.splat.is_none() && self.keywords.is_empty()
    }

    fn shift(&self) -> Option<(Val, Arguments)> {
        let (&first, rest) = self.positional.split_first()?;
        Some((first, Arguments { positional: rest.to_vec(), ..self.clone() }))
    }
}

/// What a site, or the call inside a `send` or `new`, has reached so far.
#[derive(Clone, Copy)]
struct Profile {
    caches: Option<CallCache>,
    /// Nothing else is expected.
    complete: bool,
}

/// A site's caches, or of a table of them the few that take most of its calls.
fn likely(first: Option<CallCache>) -> impl Iterator<Item = CallCache> {
    let table = first.and_then(CallCache::table);
    let listed = move || table.into_iter().flat_map(|table| table.get().caches());
    let total: u64 = listed().map(|cache| u64::from(cache.hits.get())).sum();
    let dominant = listed().filter(move |cache| u64::from(cache.hits.get()) * 4 > total);
    CallCache::chain(first.filter(|_| table.is_none())).chain(dominant)
}

impl Builder<'_> {
    fn profile(&self) -> Profile {
        let side = self.code().side(self.pc());
        Profile { caches: side.calls(), complete: self.trusts_profile() && !Seen::at(side).contains(Seen::VARIED) }
    }

    fn inner_profile(&self, outer: Option<CallCache>) -> Profile {
        let complete = self.trusts_profile() && outer.is_some_and(|outer| !outer.varied.get());
        Profile { caches: outer.and_then(|outer| outer.inner), complete }
    }

    /// Gathers a site's operands. The arguments are `None` if only the general path can sort them out.
    pub(super) fn prepare_call(
        &mut self,
        site: &CallSite,
        receiver: Val,
        window: Reg,
        result: Reg,
    ) -> (Call, Option<Arguments>) {
        let registers: Vec<Val> = (1..=site.argument_registers()).map(|offset| self.get(window.plus(offset))).collect();
        let block = match site.block {
            SiteBlock::None => Val::NO_BLOCK,
            SiteBlock::Literal(child) => {
                let code = self.code().child(self.vm, child);
                self.new_closure(code, false)
            }
            SiteBlock::Passed => match self.get(window.plus(1 + registers.len())) {
                Val::NIL => Val::NO_BLOCK,
                passed @ Val::Tagged(ssa) if self.shape(passed).is_none() => {
                    Val::Tagged(self.arith(Arith::And, ssa, !(Value::NIL.bits() as i64)))
                }
                passed => passed,
            },
        };
        let (positional, rest) = registers.split_at(site.positional as usize);
        let (splat, keywords) = rest.split_at(site.splat.into());
        let mut arguments =
            Arguments { positional: positional.to_vec(), splat: splat.first().copied(), block, ..Arguments::default() };
        let call = Call { window: [&[receiver], &registers[..]].concat(), block, result: Some(result) };
        let seen = Seen::at(self.code().side(self.pc()));
        match &site.keywords {
            SiteKeywords::Named(names) => {
                arguments.keywords = names.iter().copied().zip(keywords.iter().copied()).collect()
            }
            SiteKeywords::Splat => match self.splatted_keywords(keywords[0], seen) {
                Some(pairs) => arguments.keywords = pairs,
                None => return (call, None),
            },
            SiteKeywords::None => {}
        }
        let items = arguments.splat.and_then(|splat| {
            let length = seen.only_splat_length().filter(|_| self.may_guess() && !seen.contains(Seen::HASH));
            self.virtual_items(splat).or_else(|| length.map(|length| self.exact_items(splat, length)))
        });
        let has_keywords = site.keywords != SiteKeywords::None;
        let is_known = match items {
            Some(items) => self.spread(&mut arguments, items, has_keywords).is_some(),
            None => arguments.splat.is_none() || site.keywords != SiteKeywords::Splat,
        };
        (call, is_known.then_some(arguments))
    }

    /// The keywords that `**hash` passes, if they are known or there have never been any.
    fn splatted_keywords(&mut self, hash: Val, seen: Seen) -> Option<Pairs> {
        if let Some(pairs) = if hash == Val::NIL { Some(Vec::new()) } else { self.virtual_pairs(hash) } {
            return Some(pairs);
        }
        (self.may_guess() && !seen.contains(Seen::HASH)).then_some(())?;
        let hash = self.guard_shape(hash, ShapeId::HASH, Reason::OtherShape);
        let is_empty = self.hash_method("empty?", hash, &[])?;
        let is_empty = self.is_truthy(is_empty);
        self.guard(is_empty, Reason::OutOfRange);
        Some(Vec::new())
    }

    /// The elements of an array, leaving unless there are `count`.
    pub(super) fn exact_items(&mut self, array: Val, count: usize) -> Vec<Val> {
        let len = self.array_len(array);
        self.guard_compare(Cond::Eq, len, count, Reason::OutOfRange);
        let positions: Vec<_> = (0..count).map(|index| index.ssa(self)).collect();
        positions.into_iter().map(|position| self.element(array, position)).collect()
    }

    /// Replaces the splat by its items. Unless the call `has_keywords`, a last Hash might become them.
    pub(super) fn spread(&mut self, arguments: &mut Arguments, items: Vec<Val>, has_keywords: bool) -> Option<()> {
        arguments.positional.extend(items);
        arguments.splat = None;
        let Some(&last) = arguments.positional.last().filter(|_| !has_keywords) else { return Some(()) };
        if let Some(VirtualKind::Hash { flagged }) = self.as_virtual(last).map(|object| object.kind) {
            if flagged {
                arguments.keywords = self.virtual_pairs(last)?;
                arguments.positional.pop();
            }
            return Some(());
        }
        let is_hash = match self.shape(last) {
            Some(shape) => Test::Always(self.vm.shapes.class(shape).inherits(self.vm.essential(Builtin::Hash))),
            None if self.may_guess() => self.has_flags(last, Header::TYPE_MASK, Type::Hash as u32),
            None => return None,
        };
        (is_hash != Test::Always(true)).then(|| self.guard_is(is_hash, false, Reason::OtherShape))
    }

    /// Gives the frame its environment if what this instruction calls has asked for it before.
    pub(super) fn provide_env(&mut self) {
        if Seen::at(self.code().side(self.pc())).contains(Seen::NEEDS_ENV) {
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
        let count = match self.code().unit.insns[self.pc()] {
            Insn::Call { site, .. } | Insn::Super { site, .. } | Insn::Yield { site, .. } => {
                self.code().unit.sites[site.index()].positional.into()
            }
            _ => call.window.len() - 1,
        };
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

    pub(super) fn call_site(&mut self, site: &CallSite, call: &Call, arguments: Option<Arguments>) -> Val {
        let access = match site.style {
            CallStyle::Public => Access::From(Value::NIL),
            CallStyle::Function => Access::Any,
            CallStyle::Bare => Access::Bare,
        };
        match arguments {
            Some(arguments) => self.dispatch(call, self.profile(), access, call.window[0], site.name, &arguments),
            None => self.call_generally(call),
        }
    }

    /// The call behind an operator. `is_listed` says that the caches have every receiver that gets here.
    pub(super) fn call_operator(&mut self, operator: Operator, call: &Call, is_listed: bool) -> Val {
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

    fn dispatch(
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
        let refusal = if access == Access::Bare { Refusal::Bare } else { Refusal::Undefined };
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
    fn call_method(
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
    fn call_native_with(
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

    fn call_special(
        &mut self,
        call: &Call,
        special: Special,
        cache: Option<CallCache>,
        receiver: Val,
        arguments: &Arguments,
    ) -> Option<Val> {
        let profile = self.inner_profile(cache);
        match special {
            Special::Send | Special::PublicSend => {
                let access = if special == Special::Send { Access::Any } else { Access::Public };
                let (sent, arguments) = arguments.shift()?;
                let mut names: Vec<Name> = likely(profile.caches).map(|cache| cache.name).collect();
                names.sort_unstable();
                names.dedup();
                if let Val::Const(constant) = sent {
                    names = constant.as_symbol().into_iter().collect();
                }
                let mut done = Vec::new();
                for name in names {
                    let symbol = self.constant(name);
                    let test = self.is_identical(sent, symbol);
                    let profile = Profile {
                        complete: profile.complete && likely(profile.caches).any(|cache| cache.name == name),
                        ..profile
                    };
                    self.when(test, &mut done, |this| this.dispatch(call, profile, access, receiver, name, &arguments));
                }
                Some(self.otherwise(done, |this| this.call_unlisted(call, profile)))
            }
            Special::New => {
                let Val::Const(class) = receiver else { return None };
                let class: Module = class.cast()?;
                let (shape, type_code) = class.plain_instances()?;
                self.depend(Dependency::InstanceShape(class));
                let initialize = self.find_method(shape, Name::INITIALIZE, None)?;
                let kind = VirtualKind::Object { shape, flags: type_code as u32 };
                let object = self.new_virtual(kind, vec![Val::NIL; self.vm.shapes.count(shape)]);
                let cache = likely(profile.caches).find(|cache| cache.method == Some(initialize));
                self.call_method(
                    call,
                    initialize,
                    cache,
                    object,
                    &Arguments { constructs: true, ..arguments.clone() },
                    false,
                )
            }
            Special::CallProc => Some(self.call_proc(call, receiver, cache, arguments)),
            Special::CallMethod => {
                let (bound, mut done) = (self.tagged(receiver), Vec::new());
                let field = |offset| Gc::<BoundMethod>::OFFSET + offset;
                let method = self.load_fixed(Ty::Heap, bound, field(std::mem::offset_of!(BoundMethod, method)));
                let receiver =
                    Val::Tagged(self.load_fixed(Ty::Word, bound, field(std::mem::offset_of!(BoundMethod, receiver))));
                for (cache, target) in likely(profile.caches).filter_map(|cache| Some((cache, cache.key?))) {
                    let test = self.compare(Cond::Eq, method, Value::from(target));
                    self.when(test, &mut done, |this| {
                        let call_one = |this: &mut Self, receiver, _| {
                            this.call_method(call, target, Some(cache), receiver, arguments, false)
                                .unwrap_or_else(|| this.call_generally(call))
                        };
                        this.for_each_shape(receiver, &[cache.shape], this.may_guess(), call_one, |this| {
                            this.call_generally(call)
                        })
                    });
                }
                Some(self.otherwise(done, |this| this.call_generally(call)))
            }
        }
    }

    /// What to do when the target is none of those that the profile lists.
    fn call_unlisted(&mut self, call: &Call, profile: Profile) -> Val {
        if !profile.complete {
            return self.call_generally(call);
        }
        self.exit(Reason::OtherTarget);
        Val::NIL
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
    fn call_proc(&mut self, call: &Call, proc: Val, holder: Option<CallCache>, arguments: &Arguments) -> Val {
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
}
