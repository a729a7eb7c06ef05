//! Bytes to objects. This file reads the prefixes and the tag of each value, and keeps the numbering.

mod builtins;
mod names;
mod objects;

use super::source::Source;
use super::{fields, path, tag};
use alloc::{format, vec::Vec};
use balas_vm::*;
use core::mem::take;

struct Loader<'vm> {
    vm: &'vm mut Vm,
    source: Source,
    proc: Option<Value>,
    freeze: bool,
    /// The objects by number.
    objects: Array,
    states: Vec<State>,
    /// The symbols by number. One is nil while its encoding is being read.
    symbols: Array,
    /// The classes by path.
    classes: Hash,
    written_fields: Map<Module, fields::Written>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// There is no object yet to link to.
    Reserved,
    /// A link to it does not go through the proc.
    Filling,
    Done,
}

/// What the prefixes said about the value being read, and its number once it has one.
#[derive(Default)]
struct Pending {
    has_variables: bool,
    by_identity: bool,
    subclass: Option<Module>,
    extensions: Option<Array>,
    number: Option<usize>,
}

pub fn load(vm: &mut Vm, source: Source, proc: Option<Value>, freeze: bool) -> Result<Value> {
    let (objects, classes) = (Array::new(vm), Hash::new(vm));
    let (symbols, (states, written_fields)) = (Array::new(vm), Default::default());
    Loader { vm, source, proc, freeze, objects, states, symbols, classes, written_fields }.value()
}

impl Loader<'_> {
    #[cold]
    fn fault(&mut self, message: impl AsRef<str>) -> Unwind {
        self.vm.error(Builtin::ArgumentError, message)
    }

    fn value(&mut self) -> Result<Value> {
        self.vm.check_stack()?;
        self.vm.check_halt()?;
        let mut pending = Pending::default();
        let tag = self.prefixes(&mut pending)?;
        let value = match tag {
            tag::NIL => Value::NIL,
            tag::TRUE => Value::TRUE,
            tag::FALSE => Value::FALSE,
            tag::FIXNUM => Value::small(self.source.long(self.vm)?),
            tag::SYMBOL => self.new_symbol(take(&mut pending.has_variables))?.into(),
            tag::SYMBOL_LINK => return self.linked_symbol().map(Value::from),
            tag::LINK => return self.link(),
            tag::FLOAT | tag::BIGNUM => self.number(tag, &mut pending)?,
            tag::STRING => self.string(&mut pending)?,
            tag::REGEXP => self.regexp(&mut pending)?,
            tag::ARRAY => self.array(&mut pending)?,
            tag::HASH | tag::HASH_WITH_DEFAULT => self.hash(tag, &mut pending)?,
            tag::STRUCT => self.record(&mut pending)?,
            tag::OBJECT => self.object(&mut pending)?,
            tag::CLASS | tag::MODULE | tag::CLASS_OR_MODULE => self.module(tag, &mut pending)?,
            tag::USER_BYTES => self.user_bytes(&mut pending)?,
            tag::USER_OBJECT | tag::USER_DATA => self.user_object(tag, &mut pending)?,
            _ => return Err(self.unknown("dump format error", tag)),
        };
        self.finish(value, &mut pending)
    }

    #[cold]
    fn unknown(&mut self, message: &str, tag: u8) -> Unwind {
        self.fault(format!("{message}({tag:#x})"))
    }

    /// Reads up to the value's own tag.
    #[inline(never)]
    fn prefixes(&mut self, pending: &mut Pending) -> Result<u8> {
        loop {
            match self.source.byte(self.vm)? {
                tag::VARIABLES => pending.has_variables = true,
                tag::EXTENDED => {
                    let path = self.symbol()?;
                    let module = path::module(self.vm, path)?;
                    pending.extensions.get_or_insert_with(|| Array::new(self.vm)).push(self.vm, module);
                }
                tag::SUBCLASS => match self.class()? {
                    class if class == self.vm.class(Builtin::Hash) => pending.by_identity = true,
                    class => pending.subclass = Some(class),
                },
                tag => {
                    let is_hash = matches!(tag, tag::HASH | tag::HASH_WITH_DEFAULT);
                    let has_subclasses = is_hash || matches!(tag, tag::STRING | tag::REGEXP | tag::ARRAY);
                    if pending.by_identity && !is_hash || pending.subclass.is_some() && !has_subclasses {
                        return Err(self.fault("dump format error (user class)"));
                    }
                    return Ok(tag);
                }
            }
        }
    }

    #[inline(never)]
    fn finish(&mut self, mut value: Value, pending: &mut Pending) -> Result<Value> {
        if pending.has_variables {
            self.variables(value, value.cast())?;
        }
        self.extend(value, pending)?;
        if self.freeze && !value.is::<Module>() {
            value = self.frozen(value);
        }
        if let Some(number) = pending.number {
            self.objects.set(self.vm, number, value);
            self.states[number] = State::Done;
        }
        self.through_proc(value)
    }

    fn frozen(&mut self, value: Value) -> Value {
        if let Some(string) = value.cast::<Str>()
            && self.vm.dispatch_class(value) == self.vm.class(Builtin::String)
            && self.vm.field_names(value).is_empty()
        {
            return self.vm.frozen_string(string.bytes(), string.encoding()).into();
        }
        self.vm.freeze(value);
        value
    }

    fn through_proc(&mut self, value: Value) -> Result<Value> {
        self.proc.map_or(Ok(value), |proc| self.vm.call(proc, Name::CALL, &[value]))
    }

    fn extend(&mut self, value: Value, pending: &mut Pending) -> Result<()> {
        while let Some(module) = pending.extensions.and_then(Array::pop).and_then(Value::cast) {
            let singleton = self.vm.singleton_class(value)?;
            self.vm.include(singleton, module)?;
        }
        Ok(())
    }

    fn register(&mut self, value: impl Into<Value>, state: State) -> usize {
        self.objects.push(self.vm, value);
        self.states.push(state);
        self.states.len() - 1
    }

    fn begin<T: Into<Value> + Copy>(&mut self, value: T, pending: &mut Pending) -> T {
        pending.number = Some(self.register(value, State::Filling));
        value
    }

    fn link(&mut self) -> Result<Value> {
        let number = usize::try_from(self.source.long(self.vm)?).unwrap_or(usize::MAX);
        match self.objects.get(number).zip(self.states.get(number)) {
            Some((value, State::Done)) => self.through_proc(value),
            Some((value, State::Filling)) => Ok(value),
            _ => Err(self.fault("dump format error (unlinked)")),
        }
    }
}
