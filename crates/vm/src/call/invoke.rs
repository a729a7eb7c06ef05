//! Starting a call to each kind of callee.

use super::special::Special;
use super::{Access, ArgBuffer, Args, Refusal};
use crate::exec::frame::{Activation, FrameFlags, Link};
use crate::*;

/// A call that has started: it has its result, or has pushed a frame that the caller must run next.
#[derive(Clone, Copy)]
#[must_use]
pub struct Step(Value);

impl Step {
    pub(crate) const ENTERED: Step = Step(Value::UNDEF);

    #[inline(always)]
    pub(crate) fn done(result: Value) -> Step {
        Step(result)
    }

    #[inline(always)]
    pub fn result(self) -> Option<Value> {
        self.0.defined()
    }
}

impl Vm {
    /// Runs a call that has started to its end.
    #[inline(always)]
    pub fn finish(&mut self, step: Step) -> Result<Value> {
        step.result().map_or_else(|| self.interpret_top(), Ok)
    }

    /// Makes `object` the result of the `initialize` call that has just started.
    #[inline(always)]
    pub(crate) fn construct(&mut self, step: Step, object: Value) -> Result<Step> {
        // SAFETY: a step with no result has pushed a frame.
        match step.result().is_none().then(|| unsafe { &mut *self.running.top }) {
            Some(frame) if frame.this() == object => {
                frame.flags |= FrameFlags::CONSTRUCTOR;
                Ok(step)
            }
            _ => self.finish(step).map(|_| Step::done(object)),
        }
    }

    #[inline]
    pub(crate) fn invoke_named(
        &mut self,
        access: Access,
        this: Value,
        name: Name,
        args: Args,
        block: Block,
    ) -> Result<Step> {
        let method = self.method_of(this, name);
        self.invoke_checked(access, method, this, name, args, block)
    }

    #[inline(always)]
    pub(super) fn admit(&self, method: Option<Method>, access: Access) -> core::result::Result<Method, Refusal> {
        let method = method.ok_or(access.when_undefined())?;
        match (method.visibility, access) {
            (Visibility::Public, _) | (_, Access::Any | Access::Bare) => Ok(method),
            (Visibility::Protected, Access::From(caller)) if self.is_a(caller, method.owner) => Ok(method),
            (Visibility::Protected, _) => Err(Refusal::Protected),
            (Visibility::Private, _) => Err(Refusal::Private),
        }
    }

    pub fn invoke(&mut self, method: Method, this: Value, args: Args, block: Block) -> Result<Step> {
        let result = match (method.body, method.context) {
            (Body::Ruby(code), Some(context)) => {
                let code = if args.has_keywords() { code } else { code.for_count(self, args.values.len()) };
                return self.invoke_code(Activation { code, context, outer: None, block, lambda: false }, this, args);
            }
            (Body::Proc(proc), Some(context)) => {
                let Some((code, env)) = proc.closure() else { return self.invoke_proc(proc, args, block) };
                return self.invoke_code(
                    Activation { code, context, outer: Some(env), block, lambda: true },
                    this,
                    args,
                );
            }
            (Body::Native(native), _) => match Special::of(native) {
                Some(special) => return self.invoke_special(special, this, args, block),
                None if !args.has_keywords() && native.accepts(args.values.len()) => {
                    self.call_native(method, native, this, args.values, false, block)
                }
                None => self.call_native_any(method, native, this, args, block),
            },
            (Body::Foreign(foreign), _) => self.linked(Link::NATIVE, Value::from(method).address(), |vm| {
                let mut buffer = ArgBuffer::new();
                let args = args.with_own_hash(vm, &mut buffer);
                if !foreign.accepts(args.values.len()) {
                    return Err(vm.arity_error(
                        args.values.len(),
                        foreign.arity as usize,
                        Some(foreign.arity as usize),
                    ));
                }
                (foreign.call)(vm, foreign, this, args, block)
            }),
            (Body::Reader(field), _) => self.exactly::<0>(args).map(|_| self.field(this, field).unwrap_or_default()),
            (Body::Writer(field), _) => {
                self.exactly(args).and_then(|[value]| self.set_field(this, field, value).map(|()| value))
            }
            _ => return self.invoke_missing(Refusal::Undefined, this, method.name, args, block),
        };
        result.map(Step::done)
    }

    fn exactly<const COUNT: usize>(&mut self, args: Args) -> Result<[Value; COUNT]> {
        let mut buffer = ArgBuffer::new();
        let values = args.with_own_hash(self, &mut buffer).values;
        values.try_into().map_err(|_| self.arity_error(values.len(), COUNT, Some(COUNT)))
    }

    /// `values` are as many as `native` accepts.
    #[inline(always)]
    pub(crate) fn call_native(
        &mut self,
        method: Method,
        native: &Native,
        this: Value,
        values: &[Value],
        keywords: bool,
        block: Block,
    ) -> Result<Value> {
        let info = ArgInfo::new(values.len(), keywords);
        // SAFETY: the count is the slice's.
        let call = |vm: &mut Vm| unsafe { (native.call)(vm, this, values.as_ptr(), info, block) };
        self.linked(Link::NATIVE, Value::from(method).address(), call).into_result()
    }

    #[inline(never)]
    fn call_native_any(
        &mut self,
        method: Method,
        native: &Native,
        this: Value,
        args: Args,
        block: Block,
    ) -> Result<Value> {
        let mut buffer = ArgBuffer::new();
        let args = args.with_own_hash(self, &mut buffer);
        let count = if native.keywords { args.positional() } else { args.values }.len();
        if !native.accepts(count) {
            let raise = |vm: &mut Vm| vm.arity_error(count, native.required as usize, native.max());
            return Err(self.linked(Link::NATIVE, Value::from(method).address(), raise));
        }
        self.call_native(method, native, this, args.values, args.has_keywords(), block)
    }

    pub fn invoke_proc(&mut self, proc: Proc, args: Args, block: Block) -> Result<Step> {
        match proc.body() {
            ProcBody::Ruby(code, env) => {
                let activation =
                    Activation { code, context: env.context(), outer: Some(env), block, lambda: proc.is_lambda() };
                self.invoke_code(activation, env.this(), args)
            }
            ProcBody::Symbol(name) => match args.shift() {
                Some((receiver, args)) => self.invoke_named(Access::Public, receiver, name, args, block),
                None => Err(self.error(Builtin::ArgumentError, "no receiver given")),
            },
            ProcBody::Method(bound) => self.invoke(bound.method, bound.receiver, args, block),
            ProcBody::Function(function) => (function.call)(self, function.get(), args, block).map(Step::done),
        }
    }

    #[inline(always)]
    pub(super) fn invoke_code(&mut self, activation: Activation, this: Value, args: Args) -> Result<Step> {
        let registers = self.bind(&activation, this, args)?;
        // SAFETY: the binder has checked the room and written the parameters.
        unsafe { self.enter(activation, registers) }
    }

    /// Runs compiled code for the activation if there is some, and otherwise pushes its frame.
    ///
    /// # Safety
    /// The frame fits at `registers`, which hold `self` and the bound parameters.
    #[inline(always)]
    pub(crate) unsafe fn enter(&mut self, activation: Activation, registers: *mut Value) -> Result<Step> {
        let Activation { code, context, outer, block, lambda } = activation;
        let countdown = code.countdown.get() - 1;
        if countdown < 0 && code.compiled[lambda as usize].get() {
            unsafe { self.scrub(registers.add(1 + code.bound as usize)) };
            let entry = code.entries[lambda as usize].get();
            return unsafe { entry(self, registers, context, block, outer, code) }.into_result().map(Step::done);
        }
        unsafe {
            // Volatile, or this becomes a call that costs more than the few stores.
            (code.bound + 1..code.locals).for_each(|local| registers.add(local as usize).write_volatile(Value::NIL));
            self.push_frame(activation, registers);
        }
        code.countdown.set(countdown.max(0));
        code.runs.set(code.runs.get().wrapping_add(1));
        if countdown < 0 {
            self.became_hot(code, lambda);
        }
        Ok(Step::ENTERED)
    }

    /// The frame is pushed, so its registers are safe from the collector.
    #[cold]
    fn became_hot(&mut self, code: Code, lambda: bool) {
        code.countdown.set(if code.compiled[!lambda as usize].get() { 0 } else { self.thresholds.calls });
        if let Some(tier) = self.tier.clone().filter(|_| !self.tracing.forbids_compiling()) {
            tier.hot_entry(self, code, lambda);
        }
    }
}
