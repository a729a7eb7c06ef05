//! Bytes to objects.

use super::source::Source;
use super::{call_regexp, fields, number, path, tag};
use crate::object::is_kind_of;
use crate::structure::declared_members;
use alloc::{format, vec::Vec};
use balas_vm::*;
use core::mem::take;
use dashu_int::{IBig, UBig};

/// The most room that a collection gets on the word of its length.
const TRUSTED_LEN: usize = 64;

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

    fn symbol(&mut self) -> Result<Name> {
        self.vm.check_stack()?;
        let first = self.source.byte(self.vm)?;
        let has_variables = first == tag::VARIABLES;
        match if has_variables { self.source.byte(self.vm)? } else { first } {
            tag::SYMBOL => self.new_symbol(has_variables),
            tag::SYMBOL_LINK if has_variables => Err(self.fault("dump format error (symlink with encoding)")),
            tag::SYMBOL_LINK => self.linked_symbol(),
            tag => Err(self.unknown("dump format error for symbol", tag)),
        }
    }

    fn linked_symbol(&mut self) -> Result<Name> {
        let number = usize::try_from(self.source.long(self.vm)?).ok();
        number.and_then(|number| self.symbols.get(number)?.as_symbol()).ok_or_else(|| self.fault("bad symbol"))
    }

    #[inline(never)]
    fn new_symbol(&mut self, has_variables: bool) -> Result<Name> {
        let (text, number) = (self.source.string(self.vm)?, self.symbols.len());
        self.symbols.push(self.vm, Value::NIL);
        if has_variables {
            self.variables(text.into(), Some(text))?;
        }
        let name: Name = self.vm.convert(text.into())?;
        self.symbols.set(self.vm, number, name.into());
        Ok(name)
    }

    fn class(&mut self) -> Result<Module> {
        let path = self.symbol()?;
        self.class_at(path)
    }

    fn class_at(&mut self, path: Name) -> Result<Module> {
        if let Some(known) = self.classes.get_symbol(self.vm, path).and_then(Value::cast) {
            return Ok(known);
        }
        let class = path::class(self.vm, path)?;
        self.classes.add_symbol(self.vm, path, class.into());
        Ok(class)
    }

    /// Reads the variables of `owner`. An encoding among them belongs to `text`.
    fn variables(&mut self, owner: Value, text: Option<Str>) -> Result<()> {
        self.each_variable(text, |vm, name, value| match (vm.symbols.text(name), owner.cast::<Hash>()) {
            (b"K", Some(hash)) => {
                hash.mark_ruby2_keywords();
                Ok(())
            }
            (b"K", None) => {
                let message = format!("ruby2_keywords flag is given but {} is not a Hash", vm.to_s(owner)?.lossy());
                Err(vm.error(Builtin::ArgumentError, message))
            }
            (b"E" | b"encoding", _) => {
                let message = format!("{} is not enc_capable", vm.to_s(owner)?.lossy());
                Err(vm.error(Builtin::ArgumentError, message))
            }
            _ => fields::write_variable(vm, owner, name, value),
        })
    }

    fn each_variable(&mut self, text: Option<Str>, set: impl Fn(&mut Vm, Name, Value) -> Result<()>) -> Result<()> {
        for _ in 0..self.source.count(self.vm)? {
            let (name, value) = (self.symbol()?, self.value()?);
            match (self.vm.symbols.text(name), text) {
                (b"E", Some(text)) => {
                    text.set_encoding(if value.is_truthy() { Encoding::UTF_8 } else { Encoding::US_ASCII })
                }
                (b"encoding", Some(text)) => text.set_encoding(self.encoding(value)?),
                _ => set(self.vm, name, value)?,
            }
        }
        Ok(())
    }

    fn encoding(&mut self, name: Value) -> Result<Encoding> {
        let name: Str = self.vm.convert(name)?;
        Encoding::find(name.bytes())
            .ok_or_else(|| self.fault(format!("encoding \"{}\" is not registered", name.lossy())))
    }

    #[inline(never)]
    fn number(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let number = if tag == tag::FLOAT {
            let float = number::parse_float(self.source.string(self.vm)?.bytes());
            self.vm.float(float)
        } else {
            let (sign, pairs) = (self.source.byte(self.vm)?, self.source.count(self.vm)?);
            let bytes = self.source.bytes(self.vm, pairs.saturating_mul(2))?;
            crate::numeric::integer::check_bits(self.vm, bytes.len() as u64 * 8)?;
            let magnitude = IBig::from(UBig::from_le_bytes(bytes.bytes()));
            self.vm.big(&if sign == b'-' { -magnitude } else { magnitude })
        };
        Ok(self.begin(number, pending))
    }

    /// An instance of the subclass that a prefix named, if one did.
    fn of_subclass<T: Cast>(&mut self, pending: &Pending) -> Result<Option<T>> {
        let Some(class) = pending.subclass else { return Ok(None) };
        self.vm.allocate(class)?.cast().map(Some).ok_or_else(|| self.fault("dump format error (user class)"))
    }

    #[inline(never)]
    fn string(&mut self, pending: &mut Pending) -> Result<Value> {
        let bytes = self.source.string(self.vm)?;
        let string = self.of_subclass::<Str>(pending)?.inspect(|string| string.replace(self.vm, bytes));
        Ok(self.begin(string.unwrap_or(bytes), pending).into())
    }

    #[inline(never)]
    fn regexp(&mut self, pending: &mut Pending) -> Result<Value> {
        let (mut source, options) = (self.source.string(self.vm)?, self.source.byte(self.vm)?);
        let class = pending.subclass.unwrap_or_else(|| self.vm.class(Builtin::Regexp));
        let regexp = self.vm.allocate(class)?;
        if !is_kind_of(self.vm, regexp, Builtin::Regexp) {
            return Err(self.fault("dump format error (user class)"));
        }
        self.begin(regexp, pending);
        if take(&mut pending.has_variables) {
            self.variables(regexp, Some(source))?;
        }
        if source.encoding() == Encoding::BINARY {
            source = Str::new(self.vm, &without_idle_escapes(source.bytes()), Encoding::BINARY);
        }
        call_regexp(self.vm, regexp, "initialize", &[source.into(), Value::small(options.into())]).map(|_| regexp)
    }

    fn array(&mut self, pending: &mut Pending) -> Result<Value> {
        let len = self.source.count(self.vm)?;
        let array = self.of_subclass(pending)?.unwrap_or_else(|| Array::with_capacity(self.vm, len.min(TRUSTED_LEN)));
        self.begin(array, pending);
        for _ in 0..len {
            let element = self.value()?;
            array.push(self.vm, element);
        }
        Ok(array.into())
    }

    #[inline(never)]
    fn hash(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let len = self.source.count(self.vm)?;
        let hash = self.of_subclass(pending)?.unwrap_or_else(|| Hash::with_capacity(self.vm, len.min(TRUSTED_LEN)));
        if pending.by_identity {
            hash.set_by_identity(self.vm, true)?;
        }
        self.begin(hash, pending);
        for _ in 0..len {
            let (key, value) = (self.value()?, self.value()?);
            hash.insert(self.vm, key, value)?;
        }
        if tag == tag::HASH_WITH_DEFAULT {
            let default = self.value()?;
            hash.set_default(self.vm, default, false);
        }
        Ok(hash.into())
    }

    #[inline(never)]
    fn record(&mut self, pending: &mut Pending) -> Result<Value> {
        let number = self.register(Value::NIL, State::Reserved);
        let (class, len) = (self.class()?, self.source.count(self.vm)?);
        let value = self.vm.allocate(class)?;
        let Some((record, members)) = value.cast::<Object>().zip(declared_members(self.vm, class)) else {
            let message = format!("class {} not a struct", self.vm.module_name(class));
            return Err(self.vm.error(Builtin::TypeError, message));
        };
        let mismatch = |vm: &mut Vm, how: &str| {
            vm.error(Builtin::TypeError, format!("struct {} not compatible ({how})", vm.module_name(class)))
        };
        if members.len() != len {
            return Err(mismatch(self.vm, "struct size differs"));
        }
        self.objects.set(self.vm, number, value);
        (self.states[number], pending.number) = (State::Filling, Some(number));
        for (index, member) in members.iter().filter_map(Value::as_symbol).enumerate() {
            let given = self.symbol()?;
            if given != member {
                let how = format!(":{} for :{}", self.vm.name_text(given), self.vm.name_text(member));
                return Err(mismatch(self.vm, &how));
            }
            let contents = self.value()?;
            record.set(self.vm, index, contents);
        }
        if is_kind_of(self.vm, value, Builtin::Data) {
            self.extend(value, pending)?;
            self.vm.freeze(value);
        }
        Ok(value)
    }

    #[inline(never)]
    fn object(&mut self, pending: &mut Pending) -> Result<Value> {
        let number = self.register(Value::NIL, State::Reserved);
        let class = self.class()?;
        let object = self.vm.allocate(class)?;
        let is_range = self.vm.range_parts(object).is_some();
        if object.heap_type() != Some(Type::Object) && !is_range {
            return Err(self.fault("dump format error"));
        }
        self.objects.set(self.vm, number, object);
        (self.states[number], pending.number) = (State::Filling, Some(number));
        let written = self.written_fields.entry(class).or_insert_with(|| fields::written(self.vm, class)).clone();
        self.each_variable(None, |vm, name, value| match written.iter().find(|row| row.0 == name) {
            Some(&(_, field)) => fields::write(vm, object, field, value),
            None => fields::write_variable(vm, object, name, value),
        })?;
        if let Some((begin, end, exclusive)) = self.vm.range_parts(object) {
            self.vm.new_range(begin, end, exclusive)?;
            self.vm.init_field(object, Name::EXCLUSIVE, exclusive.into());
            if class == self.vm.class(Builtin::Range) {
                self.extend(object, pending)?;
                self.vm.freeze(object);
            }
        }
        Ok(object)
    }

    #[inline(never)]
    fn module(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let text = self.source.string(self.vm)?;
        pending.number = Some(self.register(Value::NIL, State::Reserved));
        if take(&mut pending.has_variables) {
            let kind = if tag == tag::CLASS { "class" } else { "module" };
            self.each_variable(Some(text), |vm, _, _| {
                Err(vm.error(Builtin::ArgumentError, format!("instance variable to {kind} \"{}\"", text.lossy())))
            })?;
        }
        let path = self.vm.convert(text.into())?;
        let module = match tag {
            tag::CLASS => path::class(self.vm, path),
            tag::MODULE => path::module(self.vm, path),
            _ => path::resolve(self.vm, path),
        };
        module.map(Value::from)
    }

    fn require_method(&mut self, receiver: Value, class: Module, kind: &str, name: &str) -> Result<()> {
        if self.vm.respond_to(receiver, name, true)? {
            return Ok(());
        }
        let message = format!("{kind} {} needs to have method '{name}'", self.vm.module_name(class));
        Err(self.vm.error(Builtin::TypeError, message))
    }

    #[inline(never)]
    fn user_bytes(&mut self, pending: &mut Pending) -> Result<Value> {
        let path = self.symbol()?;
        // CRuby wraps a NameError's message in a class of its own. Here it is the String.
        let is_message = self.vm.symbols.text(path) == b"NameError::message";
        let class = if is_message { None } else { Some(self.class_at(path)?) };
        let bytes = self.source.string(self.vm)?;
        if take(&mut pending.has_variables) {
            self.each_variable(Some(bytes), |vm, name, value| vm.set_field(bytes.into(), name, value))?;
        }
        let value = match class {
            None => bytes.into(),
            Some(class) if class == self.vm.class(Builtin::Encoding) => {
                self.encoding(bytes.into())?.into_value(self.vm)?
            }
            Some(class) => {
                self.require_method(class.into(), class, "class", "_load")?;
                self.vm.call(class.into(), "_load", &[bytes.into()])?
            }
        };
        self.register(value, State::Filling);
        Ok(value)
    }

    #[inline(never)]
    fn user_object(&mut self, tag: u8, pending: &mut Pending) -> Result<Value> {
        let class = self.class()?;
        if class == self.vm.class(Builtin::Rational) || class == self.vm.class(Builtin::Complex) {
            return self.pair(class, pending);
        }
        let object = self.vm.allocate(class)?;
        if tag == tag::USER_DATA && object.heap_type() != Some(Type::Data) {
            return Err(self.fault("dump format error"));
        }
        self.extend(object, pending)?;
        let method = if tag == tag::USER_DATA { "_load_data" } else { "marshal_load" };
        self.require_method(object, class, "instance of", method)?;
        self.register(object, State::Filling);
        let contents = self.value()?;
        self.vm.call(object, method, &[contents]).map(|_| object)
    }

    /// A Rational or a Complex.
    fn pair(&mut self, class: Module, pending: &mut Pending) -> Result<Value> {
        pending.number = Some(self.register(Value::NIL, State::Reserved));
        let is_rational = class == self.vm.class(Builtin::Rational);
        let parts = self.value()?;
        let parts: Array = parts.cast().ok_or_else(|| self.vm.wrong_type(parts, "Array"))?;
        let &[first, second] = parts.as_slice() else {
            let kind = if is_rational { "rational" } else { "complex" };
            return Err(
                self.fault(format!("marshaled {kind} must have an array whose length is 2 but {}", parts.len()))
            );
        };
        if is_rational && !(first.is_integer() && second.is_integer()) {
            return Err(self.vm.error(Builtin::TypeError, "not an integer"));
        }
        crate::runtime::call(self.vm, if is_rational { "rational" } else { "complex" }, &[first, second])
    }
}

/// Ruby 1.8 wrote no encoding, and in its patterns a backslash before these letters meant nothing.
fn without_idle_escapes(source: &[u8]) -> Vec<u8> {
    let (mut kept, mut is_escaped) = (Vec::new(), false);
    for &byte in source {
        if is_escaped && b"ghijklmopquyEFHIJKLNOPQRSTUVXY".contains(&byte) {
            kept.pop();
        }
        kept.push(byte);
        is_escaped = byte == b'\\' && !is_escaped;
    }
    kept
}
