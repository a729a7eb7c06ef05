//! Objects to bytes.

use super::{VERSION, call_regexp, fields, number, path, tag};
use crate::object::is_kind_of;
use crate::structure::declared_members;
use alloc::{format, vec::Vec};
use balas_vm::*;
use dashu_int::{IBig, Sign};

/// How many more levels may be entered. Negative for any number.
type Limit = i32;

struct Dumper<'vm> {
    vm: &'vm mut Vm,
    out: Vec<u8>,
    /// Each object's number, by identity. It is nil while the object's `_dump` is being written.
    objects: Hash,
    object_count: i64,
    /// Their numbers. In a Hash, so that a name is not freed and its number given to another.
    symbols: Hash,
    /// Each module's path, by identity.
    paths: Hash,
    written_fields: Map<Module, fields::Written>,
    /// The number of the String that names each encoding.
    encodings: Map<Encoding, usize>,
    marshal_dump: Name,
    user_dump: Name,
}

/// What follows a value whose tag has the `VARIABLES` prefix.
#[derive(Clone, Copy, Default)]
struct Variables {
    encoding: Option<Encoding>,
    /// Names and values in turn.
    pairs: Option<Array>,
}

impl Variables {
    fn encoded(encoding: Encoding) -> Variables {
        Variables { encoding: (encoding != Encoding::BINARY).then_some(encoding), pairs: None }
    }

    fn len(self) -> usize {
        usize::from(self.encoding.is_some()) + self.pairs.map_or(0, |pairs| pairs.len() / 2)
    }

    fn push(&mut self, vm: &mut Vm, name: Name, value: Value) {
        self.pairs.get_or_insert_with(|| Array::new(vm)).extend(vm, &[name.into(), value]);
    }

    fn with_fields(mut self, vm: &mut Vm, owner: Value, wanted: fn(&Vm, Name) -> bool) -> Variables {
        for name in vm.field_names(owner) {
            if let Some(value) = vm.field(owner, name).filter(|_| wanted(vm, name)) {
                self.push(vm, name, value);
            }
        }
        self
    }
}

pub fn dump(vm: &mut Vm, value: Value, limit: Limit) -> Result<Str> {
    let (objects, paths) = (Hash::new(vm), Hash::new(vm));
    objects.set_by_identity(vm, true)?;
    paths.set_by_identity(vm, true)?;
    let mut dumper = Dumper {
        out: VERSION.into(),
        objects,
        object_count: 0,
        symbols: Hash::new(vm),
        paths,
        written_fields: Map::default(),
        encodings: Map::default(),
        marshal_dump: vm.intern("marshal_dump"),
        user_dump: vm.intern("_dump"),
        vm,
    };
    dumper.value(value, limit)?;
    Ok(Str::new(dumper.vm, &dumper.out, Encoding::BINARY))
}

impl Dumper<'_> {
    fn value(&mut self, value: Value, limit: Limit) -> Result<()> {
        self.vm.check_halt()?;
        self.vm.check_memory(self.out.len())?;
        if limit == 0 {
            return Err(self.vm.error(Builtin::ArgumentError, "exceed depth limit"));
        }
        match value {
            Value::NIL => self.out.push(tag::NIL),
            Value::TRUE => self.out.push(tag::TRUE),
            Value::FALSE => self.out.push(tag::FALSE),
            _ if let Some(small) = value.as_small() => self.small(small)?,
            _ if let Some(name) = value.as_symbol() => self.symbol(name)?,
            _ if let Some(number) = self.objects.get(self.vm, value)? => self.link(number)?,
            _ => return self.first_sight(value, if limit > 0 { limit - 1 } else { limit }),
        }
        Ok(())
    }

    fn first_sight(&mut self, value: Value, limit: Limit) -> Result<()> {
        self.vm.check_stack()?;
        if let Some(float) = value.as_float() {
            self.remember(value)?;
            return self.float(float);
        }
        if self.vm.respond_to(value, self.marshal_dump, true)? {
            self.remember(value)?;
            let contents = self.vm.call(value, self.marshal_dump, &[])?;
            self.class(tag::USER_OBJECT, value)?;
            return self.value(contents, limit);
        }
        if self.vm.respond_to(value, self.user_dump, true)? {
            return self.user_bytes(value, limit);
        }
        self.remember(value)?;
        match value {
            _ if let Some(string) = value.cast() => self.string(string, limit),
            _ if let Some(array) = value.cast() => self.array(array, limit),
            _ if let Some(hash) = value.cast() => self.hash(hash, limit),
            _ if let Some(object) = value.cast() => self.object(object, limit),
            _ if let Some(module) = value.cast() => self.module(module),
            _ if let Some(big) = value.cast::<Bignum>() => self.big(big.to_big()),
            _ => match value.heap_type() {
                Some(Type::Regexp) => self.regexp(value, limit),
                _ => self.user_data(value, limit),
            },
        }
    }

    fn remember(&mut self, value: Value) -> Result<()> {
        self.object_count += 1;
        self.objects.insert(self.vm, value, Value::small(self.object_count - 1))
    }

    fn link(&mut self, number: Value) -> Result<()> {
        let Some(number) = number.as_small() else {
            return Err(self.vm.error(Builtin::RuntimeError, "can't dump recursive object using _dump"));
        };
        self.out.push(tag::LINK);
        self.count(number as usize)
    }

    fn count(&mut self, count: usize) -> Result<()> {
        let count = i32::try_from(count).map_err(|_| self.vm.error(Builtin::ArgumentError, "long too big to dump"))?;
        number::write_long(&mut self.out, count);
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.vm.check_memory(self.out.len() + bytes.len())?;
        self.count(bytes.len()).map(|()| self.out.extend_from_slice(bytes))
    }

    fn small(&mut self, small: i64) -> Result<()> {
        if !(-1 << 30..1 << 30).contains(&small) {
            self.object_count += 1;
            return self.big(small.into());
        }
        self.out.push(tag::FIXNUM);
        number::write_long(&mut self.out, small as i32);
        Ok(())
    }

    #[inline(never)]
    fn big(&mut self, big: IBig) -> Result<()> {
        let (sign, magnitude) = big.into_parts();
        let bytes = magnitude.to_le_bytes();
        self.out.extend([tag::BIGNUM, if sign == Sign::Negative { b'-' } else { b'+' }]);
        self.count(bytes.len().div_ceil(2))?;
        self.out.extend_from_slice(&bytes);
        self.out.extend((bytes.len() % 2 == 1).then_some(0));
        Ok(())
    }

    #[inline(never)]
    fn float(&mut self, float: f64) -> Result<()> {
        self.out.push(tag::FLOAT);
        self.bytes(number::float_text(float).as_bytes())
    }

    fn symbol(&mut self, name: Name) -> Result<()> {
        if let Some(number) = self.symbols.get_symbol(self.vm, name).and_then(Value::as_small) {
            self.out.push(tag::SYMBOL_LINK);
            return self.count(number as usize);
        }
        self.symbols.add_symbol(self.vm, name, Value::small(self.symbols.len() as i64));
        self.name(tag::SYMBOL, name)
    }

    fn name(&mut self, tag: u8, name: Name) -> Result<()> {
        let encoding = self.vm.symbols.encoding(name);
        let variables = Variables::encoded(if encoding == Encoding::US_ASCII { Encoding::BINARY } else { encoding });
        self.announce(variables);
        self.out.push(tag);
        self.bytes(self.vm.symbols.text(name))?;
        self.trailer(variables, -1)
    }

    fn path(&mut self, module: Module) -> Result<Name> {
        if let Some(known) = self.paths.get(self.vm, module.into())?.and_then(Value::as_symbol) {
            return Ok(known);
        }
        let path = path::of(self.vm, module, "class")?;
        self.paths.insert(self.vm, module.into(), path.into()).map(|()| path)
    }

    fn tagged_path(&mut self, tag: u8, module: Module) -> Result<()> {
        let path = self.path(module)?;
        self.out.push(tag);
        self.symbol(path)
    }

    fn class(&mut self, tag: u8, value: Value) -> Result<()> {
        self.tagged_path(tag, self.vm.class_of(value))
    }

    fn module(&mut self, module: Module) -> Result<()> {
        if module.attached().is_some() {
            return Err(self.vm.error(Builtin::TypeError, "singleton class can't be dumped"));
        }
        let (tag, kind) = if module.is_class() { (tag::CLASS, "class") } else { (tag::MODULE, "module") };
        let path = path::of(self.vm, module, kind)?;
        self.name(tag, path)
    }

    #[inline(never)]
    fn extensions(&mut self, value: Value) -> Result<()> {
        let Some(singleton) = self.vm.existing_singleton(value) else { return Ok(()) };
        if !singleton.method_names().is_empty() || !self.vm.field_names(singleton.into()).is_empty() {
            return Err(self.vm.error(Builtin::TypeError, "singleton can't be dumped"));
        }
        let modules = singleton.chain().to_vec();
        modules.into_iter().filter(|&it| it != singleton).try_for_each(|it| self.tagged_path(tag::EXTENDED, it))
    }

    fn announce(&mut self, variables: Variables) {
        self.out.extend((variables.len() > 0).then_some(tag::VARIABLES));
    }

    /// Writes the prefixes of a String, Regexp, Array or Hash, and returns what must follow it.
    fn prefixes(&mut self, value: Value, plain: Builtin, variables: Variables) -> Result<Variables> {
        let variables = variables.with_fields(self.vm, value, fields::is_variable);
        self.announce(variables);
        self.extensions(value)?;
        if self.vm.class_of(value) != self.vm.class(plain) {
            self.class(tag::SUBCLASS, value)?;
        }
        Ok(variables)
    }

    fn trailer(&mut self, variables: Variables, limit: Limit) -> Result<()> {
        if variables.len() == 0 { Ok(()) } else { self.variables(variables, limit) }
    }

    fn variables(&mut self, variables: Variables, limit: Limit) -> Result<()> {
        self.count(variables.len())?;
        variables.encoding.map_or(Ok(()), |encoding| self.encoding(encoding))?;
        variables.pairs.into_iter().flat_map(Array::iter).try_for_each(|part| self.value(part, limit))
    }

    fn encoding(&mut self, encoding: Encoding) -> Result<()> {
        let is_short = encoding == Encoding::UTF_8 || encoding == Encoding::US_ASCII;
        let key = self.vm.intern(if is_short { "E" } else { "encoding" });
        self.symbol(key)?;
        if is_short {
            return self.value((encoding == Encoding::UTF_8).into(), -1);
        }
        if let Some(&number) = self.encodings.get(&encoding) {
            self.out.push(tag::LINK);
            return self.count(number);
        }
        self.encodings.insert(encoding, self.object_count as usize);
        self.object_count += 1;
        self.out.push(tag::STRING);
        self.bytes(encoding.name().as_bytes())
    }

    fn string(&mut self, string: Str, limit: Limit) -> Result<()> {
        let variables = self.prefixes(string.into(), Builtin::String, Variables::encoded(string.encoding()))?;
        self.out.push(tag::STRING);
        self.bytes(string.bytes())?;
        self.trailer(variables, limit)
    }

    #[inline(never)]
    fn regexp(&mut self, regexp: Value, limit: Limit) -> Result<()> {
        let (source, options) =
            (call_regexp(self.vm, regexp, "source", &[])?, call_regexp(self.vm, regexp, "options", &[])?);
        let (source, options): (Str, i32) = (self.vm.convert(source)?, self.vm.convert(options)?);
        let variables = self.prefixes(regexp, Builtin::Regexp, Variables::encoded(source.encoding()))?;
        self.out.push(tag::REGEXP);
        self.bytes(source.bytes())?;
        self.out.push(options as u8);
        self.trailer(variables, limit)
    }

    fn array(&mut self, array: Array, limit: Limit) -> Result<()> {
        let (variables, len) = (self.prefixes(array.into(), Builtin::Array, Variables::default())?, array.len());
        self.out.push(tag::ARRAY);
        self.count(len)?;
        for index in 0..len {
            self.value(array.get(index).into(), limit)?;
            if array.len() != len {
                return Err(self.vm.error(Builtin::RuntimeError, "array modified during dump"));
            }
        }
        self.trailer(variables, limit)
    }

    #[inline(never)]
    fn hash(&mut self, hash: Hash, limit: Limit) -> Result<()> {
        if hash.default_is_proc() {
            return Err(self.vm.error(Builtin::TypeError, "can't dump hash with default proc"));
        }
        let mut variables = Variables::default();
        if hash.is_ruby2_keywords() {
            let key = self.vm.intern("K");
            variables.push(self.vm, key, Value::TRUE);
        }
        let variables = self.prefixes(hash.into(), Builtin::Hash, variables)?;
        if hash.is_by_identity() {
            let class = self.vm.class(Builtin::Hash);
            self.tagged_path(tag::SUBCLASS, class)?;
        }
        let (default, len) = (hash.default().non_nil(), hash.len());
        self.out.push(if default.is_some() { tag::HASH_WITH_DEFAULT } else { tag::HASH });
        self.count(len)?;
        hash.begin_iteration();
        let written = hash.iter().try_fold(0, |written, (key, value)| {
            self.value(key, limit)?;
            self.value(value, limit).map(|()| written + 1)
        });
        hash.end_iteration();
        if written? != len {
            return Err(self.vm.error(Builtin::RuntimeError, "hash modified during dump"));
        }
        default.map_or(Ok(()), |default| self.value(default, limit))?;
        self.trailer(variables, limit)
    }

    #[inline(never)]
    fn object(&mut self, object: Object, limit: Limit) -> Result<()> {
        let (value, class) = (object.into(), self.vm.class_of(object.into()));
        if let Some(members) = declared_members(self.vm, class) {
            return self.record(object, members, limit);
        }
        // This also roots the class while it is a key below.
        self.path(class)?;
        let written = self.written_fields.entry(class).or_insert_with(|| fields::written(self.vm, class));
        let is_own = |name| fields::is_variable(self.vm, name);
        if written.is_empty() && !self.vm.field_names(value).into_iter().all(is_own) {
            return self.user_data(value, limit);
        }
        let mut variables = Variables::default();
        for &(key, field) in &*written {
            if let Some(contents) = fields::read(self.vm, value, field)? {
                variables.push(self.vm, key, contents);
            }
        }
        let variables = variables.with_fields(self.vm, value, fields::is_variable);
        self.extensions(value)?;
        self.class(tag::OBJECT, value)?;
        self.variables(variables, limit)
    }

    fn record(&mut self, record: Object, members: Array, limit: Limit) -> Result<()> {
        let variables = self.typed(tag::STRUCT, record.into())?;
        self.count(members.len())?;
        for (index, member) in members.iter().enumerate() {
            self.value(member, -1)?;
            self.value(record.get(self.vm, index), limit)?;
        }
        self.trailer(variables, limit)
    }

    /// Writes the prefixes, the tag and the class, and returns what must follow the contents.
    fn typed(&mut self, tag: u8, value: Value) -> Result<Variables> {
        let variables = Variables::default().with_fields(self.vm, value, fields::is_variable);
        self.announce(variables);
        self.extensions(value)?;
        self.class(tag, value).map(|()| variables)
    }

    #[inline(never)]
    fn user_bytes(&mut self, value: Value, limit: Limit) -> Result<()> {
        let Some(bytes) = self.vm.call(value, self.user_dump, &[Value::small(limit.into())])?.cast::<Str>() else {
            return Err(self.vm.error(Builtin::TypeError, "_dump() must return string"));
        };
        // Time keeps its zone in the String's hidden fields.
        let variables = Variables::encoded(bytes.encoding()).with_fields(self.vm, bytes.into(), |_, _| true);
        self.announce(variables);
        self.class(tag::USER_BYTES, value)?;
        self.bytes(bytes.bytes())?;
        // A loader has no object to number until it has read the variables.
        self.objects.insert(self.vm, value, Value::NIL)?;
        self.trailer(variables, limit)?;
        self.remember(value)
    }

    #[inline(never)]
    fn user_data(&mut self, value: Value, limit: Limit) -> Result<()> {
        let refusal = if value.heap_type() == Some(Type::File) {
            "can't dump IO".into()
        } else if is_kind_of(self.vm, value, Builtin::MatchData) {
            "can't dump MatchData".into()
        } else if !self.vm.respond_to(value, "_dump_data", true)? {
            format!("no _dump_data is defined for class {}", self.vm.class_name_of(value))
        } else {
            let contents = self.vm.call(value, "_dump_data", &[])?;
            let variables = self.typed(tag::USER_DATA, value)?;
            self.value(contents, limit)?;
            return self.trailer(variables, limit);
        };
        Err(self.vm.error(Builtin::TypeError, refusal))
    }
}
