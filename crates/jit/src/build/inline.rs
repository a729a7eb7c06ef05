//! Calling known code: binding its parameters at compile time, then inlining it or calling its entry.

use super::Builder;
use super::calls::{Arguments, Call};
use super::emit::{Around, Operand};
use super::state::FrameState;
use crate::graph::{Ty, Width};
use crate::site::{Reason, Val};
use balas_bytecode::{KeywordRest, Reg, UnitFlags};
use balas_vm::call::cache::CallCache;
use balas_vm::tier::Dependency;
use balas_vm::{Code, Env, Name, ShapeId, Value};

pub struct Callee {
    pub code: Code,
    /// Unset for a block that has its environment's.
    pub context: Val,
    pub outer: Val,
    pub lambda: bool,
    pub this: Val,
}

impl Builder<'_> {
    /// Unless the arguments need the VM's binder.
    pub(super) fn call_code(
        &mut self,
        call: &Call,
        callee: Callee,
        cache: Option<CallCache>,
        arguments: &Arguments,
    ) -> Option<Val> {
        let parameters = self.bind(&callee, arguments.clone())?;
        if !self.is_reachable() {
            return Some(Val::NIL);
        }
        if callee.code.unit.is_core() {
            self.provide_env();
        }
        let frequency = self.frequency(cache);
        if self.should_inline(&callee, frequency, &parameters, arguments.block) {
            return Some(self.inline(call, callee, frequency, parameters, arguments));
        }
        let context = match callee.outer {
            _ if callee.context != Val::Unset => callee.context,
            Val::Env(depth) => self.context(depth as usize),
            outer => {
                let outer = self.tagged(outer);
                Val::Tagged(self.load_fixed(Ty::Heap, outer, Env::CONTEXT))
            }
        };
        let [context, block, outer] = [context, arguments.block, callee.outer].map(|value| self.tagged(value));
        let (registers, code) = (self.buffer(&parameters), Value::from(callee.code).ssa(self));
        let entry =
            self.load(Width::Word, Ty::Word, code, Code::ENTRIES + usize::from(callee.lambda) * size_of::<usize>());
        let constructed = if arguments.constructs { callee.this } else { Val::Unset };
        Some(self.call_out(
            entry,
            &[registers, context, block, outer, code],
            Around { result: call.result, native: None, constructed },
        ))
    }

    /// `self` and the parameters, as the VM's binder would leave them.
    fn bind(&mut self, callee: &Callee, mut arguments: Arguments) -> Option<Vec<Val>> {
        let unit = &callee.code.get().unit;
        let (params, strict) = (&unit.params, callee.lambda || !unit.is_nested());
        if let Some(array) = arguments.splat {
            let count =
                params.min().checked_sub(arguments.positional.len()).filter(|_| params.max() == Some(params.min()))?;
            if !strict || !self.may_guess() || !arguments.keywords.is_empty() {
                return None;
            }
            let items = self.exact_items(array, count);
            self.spread(&mut arguments, items, false)?;
        }
        let has_keywords = !arguments.keywords.is_empty();
        let is_taken = |given: &(Name, Val)| params.keywords.iter().any(|keyword| keyword.name == given.0);
        let others: Vec<_> = arguments.keywords.iter().copied().filter(|given| !is_taken(given)).collect();
        let is_given = |name: Name| arguments.keywords.iter().any(|given| given.0 == name);
        let refuses = params.keyword_rest == KeywordRest::Refused
            || params.takes_keywords() && params.keyword_rest == KeywordRest::Absent;
        if refuses && !others.is_empty()
            || params.keywords.iter().any(|keyword| keyword.required && !is_given(keyword.name))
        {
            return None;
        }
        let mut positional = arguments.positional;
        if has_keywords && !params.takes_keywords() {
            (strict && !unit.flags.contains(UnitFlags::PACKED)).then_some(())?;
            self.depend(Dependency::Keywords(callee.code));
            positional.push(self.virtual_hash(&others, callee.code.ruby2_keywords.get()));
        }
        if unit.flags.contains(UnitFlags::PACKED) && positional.len() > 1 {
            positional = vec![self.new_array(positional)];
        } else if let ([only], false, true) = (&positional[..], strict || has_keywords, params.spreads_array) {
            positional = self.spread_over_block(callee.code, *only)?;
        }
        if strict && !params.accepts(positional.len()) {
            return None;
        }
        let spread = params.spread(positional.len());
        let mut given = positional.into_iter();
        let mut take = |count: usize, slots: u16, missing: Value| {
            let taken: Vec<Val> = given.by_ref().take(count).collect();
            taken
                .into_iter()
                .chain(std::iter::repeat(Val::Const(missing)))
                .take(count.max(slots.into()))
                .collect::<Vec<Val>>()
        };
        let mut bound = [
            vec![callee.this],
            take(spread.required, params.required, Value::NIL),
            take(spread.optional, params.optional, Value::UNDEF),
        ]
        .concat();
        let rest = take(spread.rest, 0, Value::NIL);
        bound.extend(params.rest.then(|| self.new_array(rest)));
        bound.extend(take(spread.post, params.post, Value::NIL));
        for keyword in &params.keywords {
            bound.push(
                arguments
                    .keywords
                    .iter()
                    .find(|given| given.0 == keyword.name)
                    .map_or(Val::Const(Value::UNDEF), |given| given.1),
            );
        }
        if params.keyword_rest == KeywordRest::Collected {
            bound.push(self.virtual_hash(&others, false));
        }
        Some(bound)
    }

    /// The arguments that a block which spreads an array gets from `only`.
    fn spread_over_block(&mut self, block: Code, only: Val) -> Option<Vec<Val>> {
        if let Some(items) = self.virtual_items(only) {
            return Some(items);
        }
        match self.shape(only) {
            Some(shape) if shape != ShapeId::ARRAY => self.lacks_conversion(shape, Name::TO_ARY).then(|| vec![only]),
            _ if block.is_simple && self.history.failures(self.code(), self.pc()) < 2 => {
                let array = self.guard_shape(only, ShapeId::ARRAY, Reason::OtherShape);
                Some(self.array_prefix(array, block.unit.params.required.into(), !self.may_guess()))
            }
            _ => None,
        }
    }

    /// Whether objects of `shape` certainly do not answer to an implicit conversion.
    pub(super) fn lacks_conversion(&mut self, shape: ShapeId, conversion: Name) -> bool {
        let hooks = [Name::RESPOND_TO, Name::RESPOND_TO_MISSING, Name::METHOD_MISSING];
        self.code().lexical.refinements.is_empty()
            && self.find_method(shape, conversion, None).is_none()
            && hooks.into_iter().all(|hook| self.find_method(shape, hook, None).is_none_or(|method| method.is_core))
    }

    fn inline(
        &mut self,
        call: &Call,
        callee: Callee,
        frequency: f32,
        mut registers: Vec<Val>,
        arguments: &Arguments,
    ) -> Val {
        let (Callee { code, context, outer, lambda, .. }, caller, pc) = (callee, self.code(), self.pc());
        self.built.inlined += self.history.executed_size(code);
        let live = self.scope().analysis.live_across(&caller.unit, pc);
        self.state.keep_only(caller.locals as usize, &live);
        registers.resize(code.locals as usize, Val::NIL);
        registers.resize(code.unit.registers as usize, Val::Unset);
        self.push_scope(code, context, outer, FrameState { registers, block: arguments.block, env: Val::Unset });
        let scope = self.scope();
        (scope.lambda, scope.constructor, scope.frequency) = (lambda, arguments.constructs, frequency);
        scope.result = call.result.unwrap_or(Reg(caller.unit.registers));
        self.build_scope();
        let mut ends = self.scopes.pop().map(|scope| scope.returns).unwrap_or_default();
        ends.append(&mut self.scope().breaks);
        self.state.frames.truncate(self.scopes.len());
        self.join(ends)
    }
}
