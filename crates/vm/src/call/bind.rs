//! The one binder: from any arguments to any parameters.

use super::{ArgBuffer, Args, KeywordStyle};
use crate::error::arity_message;
use crate::exec::backtrace::{Backtrace, Location};
use crate::exec::frame::Activation;
use crate::*;
use alloc::{format, vec::Vec};
use balas_bytecode::{KeywordRest, Params, UnitFlags};

impl Args<'_> {
    #[inline]
    fn keyword(self, vm: &Vm, name: Name) -> Option<Value> {
        let given = &self.values[self.positional().len()..];
        match self.keywords {
            KeywordStyle::None => None,
            KeywordStyle::Named(names) => names.iter().position(|&other| other == name).map(|index| given[index]),
            KeywordStyle::Hash => given[0].cast::<Hash>()?.get_symbol(vm, name),
        }
    }

    fn keyword_count(self) -> usize {
        match self.keywords {
            KeywordStyle::None => 0,
            KeywordStyle::Named(names) => names.len(),
            KeywordStyle::Hash => self.values.last().and_then(|hash| hash.cast()).map_or(0, Hash::len),
        }
    }
}

/// What the binder would do with a site's arguments, when that is only to move them: for each
/// parameter, four bits that say which argument it gets.
#[derive(Clone, Copy)]
pub struct Arrangement {
    sources: u32,
    parameters: u8,
    /// How many arguments there are.
    pub arguments: u8,
    is_in_order: bool,
}

impl Arrangement {
    const MAX: usize = 8;
    const MISSING: u32 = 0xf;

    /// For a method or a lambda. `None` if binding would allocate or raise.
    pub(super) fn of(params: &Params, args: Args) -> Option<Arrangement> {
        let (count, names) =
            (args.positional().len(), if let KeywordStyle::Named(names) = args.keywords { names } else { &[] });
        let is_taken = |name: &Name| params.keywords.iter().any(|keyword| keyword.name == *name);
        let only_moves =
            !params.rest && params.keyword_rest != KeywordRest::Collected && args.keywords != KeywordStyle::Hash;
        if !only_moves || !params.accepts(count) || params.bound() > Arrangement::MAX || !names.iter().all(is_taken) {
            return None;
        }
        let spread = params.spread(count);
        let leading = spread.required + spread.optional;
        let left_out = (spread.optional..params.optional.into()).map(|_| None);
        let mut sources: Vec<Option<usize>> =
            (0..leading).map(Some).chain(left_out).chain((leading..count).map(Some)).collect();
        for keyword in &params.keywords {
            let given = names.iter().position(|&name| name == keyword.name);
            sources.push(if keyword.required { Some(count + given?) } else { given.map(|index| count + index) });
        }
        Some(Arrangement {
            sources: sources
                .iter()
                .rfold(0, |bits, source| bits << 4 | source.map_or(Arrangement::MISSING, |index| index as u32)),
            parameters: sources.len() as u8,
            arguments: args.values.len() as u8,
            is_in_order: sources
                .iter()
                .take(args.values.len())
                .enumerate()
                .all(|(index, &source)| source == Some(index)),
        })
    }

    /// Turns the arguments at `values` into the parameters.
    ///
    /// # Safety
    /// There is room there for the parameters.
    #[inline(always)]
    pub(crate) unsafe fn apply(self, values: *mut Value) {
        // Volatile, or these become calls that cost more than the few moves.
        unsafe {
            if self.is_in_order {
                return (self.arguments..self.parameters)
                    .for_each(|index| values.add(index.into()).write_volatile(Value::UNDEF));
            }
            let mut given = [Value::UNDEF; Arrangement::MAX + 1];
            (0..self.arguments.into()).for_each(|index| given[index] = values.add(index).read_volatile());
            for index in 0..self.parameters.into() {
                values
                    .add(index)
                    .write_volatile(given[((self.sources >> (4 * index) & 0xf) as usize).min(Arrangement::MAX)]);
            }
        }
    }
}

impl Vm {
    /// Writes `self` and the parameters to the free registers, and returns where those are. Nothing
    /// may be allocated until they are in a frame.
    #[inline(always)]
    pub(super) fn bind(&mut self, activation: &Activation, this: Value, args: Args) -> Result<*mut Value> {
        let code = activation.code;
        let spreads = code.spreads_array && !activation.lambda;
        if !code.is_simple
            || args.has_keywords()
            || args.values.len() != code.bound as usize
            || spreads && code.bound == 1
        {
            return self.bind_any(activation, this, args);
        }
        let registers = self.free_registers(code)?;
        // SAFETY: the frame fits.
        unsafe {
            registers.write(this);
            args.values.iter().enumerate().for_each(|(index, &value)| registers.add(1 + index).write_volatile(value));
        }
        Ok(registers)
    }

    #[inline(never)]
    fn bind_any(&mut self, activation: &Activation, this: Value, args: Args) -> Result<*mut Value> {
        let unit = &activation.code.get().unit;
        let params = &unit.params;
        let strict = activation.lambda || !unit.is_nested();
        let (mut buffer, packed) =
            (ArgBuffer::new(), unit.flags.contains(UnitFlags::PACKED).then(|| [args.packed(self)]));
        let mut args = args;
        if let Some(packed) = &packed {
            args = Args::new(packed);
        } else if args.has_keywords() && !params.takes_keywords() {
            if params.keyword_rest == KeywordRest::Refused {
                return Err(self.refuse(activation, |vm| vm.error(Builtin::ArgumentError, "no keywords accepted")));
            }
            args = Args::new(args.with_own_hash(self, &mut buffer).values);
            if activation.code.ruby2_keywords.get() {
                args.values.last().and_then(|hash| hash.cast()).inspect(|&hash| Hash::mark_ruby2_keywords(hash));
            }
        }
        let mut positional = args.positional();
        if let ([only], false, true) = (args.values, strict || args.has_keywords(), params.spreads_array)
            && let Some(array) = self.try_convert::<Array>(*only)?
        {
            positional = array.as_slice();
        }
        if strict && !params.accepts(positional.len()) {
            return Err(self.refuse(activation, |vm| vm.wrong_count(params, positional.len(), args)));
        }
        let other_keywords = if params.takes_keywords() { self.check_keywords(activation, args)? } else { None };
        let spread = params.spread(positional.len());
        let (required, positional) = positional.split_at(spread.required);
        let (optional, positional) = positional.split_at(spread.optional);
        let (rest, post) = positional.split_at(spread.rest);
        let rest = params.rest.then(|| Array::from_slice(self, rest));

        let registers = self.free_registers(activation.code)?;
        let mut next = registers;
        // SAFETY: the frame fits, and this writes one value for `self` and for each bound parameter.
        let mut put = |value: Value| unsafe {
            next.write(value);
            next = next.add(1);
        };
        put(this);
        (0..params.required as usize).for_each(|index| put(required.get(index).copied().unwrap_or(Value::NIL)));
        (0..params.optional as usize).for_each(|index| put(optional.get(index).copied().unwrap_or(Value::UNDEF)));
        rest.inspect(|&rest| put(rest.into()));
        (0..params.post as usize).for_each(|index| put(post.get(index).copied().unwrap_or(Value::NIL)));
        params.keywords.iter().for_each(|keyword| put(args.keyword(self, keyword.name).unwrap_or(Value::UNDEF)));
        other_keywords.inspect(|&hash| put(hash.into()));
        Ok(registers)
    }

    /// Checks that no keyword is missing or unknown, and returns the Hash for `**rest` if there is one.
    fn check_keywords(&mut self, activation: &Activation, args: Args) -> Result<Option<Hash>> {
        let params = &activation.code.get().unit.params;
        let (mut taken, mut missing) = (0, Vec::new());
        for keyword in &params.keywords {
            match args.keyword(self, keyword.name) {
                Some(_) => taken += 1,
                None if keyword.required => missing.push(keyword.name),
                None => {}
            }
        }
        if !missing.is_empty() {
            return Err(
                self.refuse(activation, |vm| vm.keyword_error("missing", missing.into_iter().map(Value::symbol)))
            );
        }
        let collects = params.keyword_rest == KeywordRest::Collected;
        let Some(others) = (taken < args.keyword_count()).then(|| args.keyword_hash(self)).flatten() else {
            return Ok(collects.then(|| Hash::new(self)));
        };
        for keyword in &params.keywords {
            others.remove(self, keyword.name.into())?;
        }
        if !collects {
            return Err(self.refuse(activation, |vm| vm.keyword_error("unknown", others.iter().map(|(key, _)| key))));
        }
        Ok(Some(others))
    }

    #[cold]
    fn wrong_count(&mut self, params: &Params, given: usize, args: Args) -> Unwind {
        let required = params.keywords.iter().filter(|keyword| keyword.required && !args.has_keywords());
        let required: Vec<_> = required.map(|keyword| self.name_text(keyword.name)).collect();
        let keywords = match required.len() {
            0 => Default::default(),
            1 => format!("; required keyword: {}", required[0]),
            _ => format!("; required keywords: {}", required.join(", ")),
        };
        self.error(Builtin::ArgumentError, format!("{}{keywords})", arity_message(given, params.min(), params.max())))
    }

    /// Raises an error whose backtrace starts in the callee, although that has no frame.
    #[cold]
    fn refuse(&mut self, activation: &Activation, raise: impl FnOnce(&mut Vm) -> Unwind) -> Unwind {
        let unwind = raise(self);
        let backtrace = self.field(self.roots.unwinding, Name::LOCATIONS).and_then(Value::cast::<Gc<Backtrace>>);
        if let Some(backtrace) = backtrace {
            let is_core = activation.code.unit.is_core();
            let place = if is_core {
                backtrace.0.first().and_then(|caller| caller.place)
            } else {
                Some((activation.code, u32::MAX))
            };
            backtrace.edit(self).0.insert(0, Location { place, method: activation.context.method, is_core });
        }
        unwind
    }
}
