//! Objects to bytes. This file picks the form of each value, and numbers objects and symbols.

mod builtins;
mod objects;
mod variables;

use super::{VERSION, fields, number, path, tag};
use alloc::vec::Vec;
use balas_vm::*;
use variables::Variables;

/// How many more levels may be entered. Negative for any number.
type Limit = i32;

pub const UNLIMITED: Limit = -1;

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
        self.trailer(variables, UNLIMITED)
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
}
