//! Binding arguments to parameters at compile time.

use super::Builder;
use super::arguments::Arguments;
use super::inline::Callee;
use crate::site::{Reason, Val};
use balas_bytecode::{KeywordRest, UnitFlags};
use balas_vm::tier::Dependency;
use balas_vm::{Code, Name, ShapeId, Value};

impl Builder<'_> {
    /// `self` and the parameters, as the VM's binder would leave them.
    pub(super) fn bind(&mut self, callee: &Callee, mut arguments: Arguments) -> Option<Vec<Val>> {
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
            _ if block.is_simple && self.failures() < 2 => {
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
}
