//! Making the library's node objects.

use balas_vm::*;
use dashu_int::{IBig, UBig};
use ruby_prism::{ConstantId, ConstantList, Integer, Location, NodeList};
use ruby_prism_sys::pm_node_t;

use crate::parse::Parsed;

pub struct Builder<'a> {
    pub vm: &'a mut Vm,
    prism: Module,
    /// Each node type's class, once it has been met.
    classes: Array,
    source: Value,
    encoding: Encoding,
    freeze: bool,
}

/// The tree of `parsed`, whose nodes refer to the `Prism::Source` that is given.
#[primitive]
fn prism_tree(vm: &mut Vm, parsed: Gc<Parsed>, prism: Module, source: Value, freeze: bool) -> Result<Value> {
    let (classes, encoding) = (Array::new(vm), parsed.encoding());
    let tree = parsed.root().build(&mut Builder { vm, prism, classes, source, encoding, freeze });
    // Its destructor frees the parser's nodes.
    std::hint::black_box(parsed);
    tree
}

impl Builder<'_> {
    pub fn node(&mut self, class_name: &str, base: &pm_node_t, fields: &[Value]) -> Result<Value> {
        let class = match self.classes.get(base.type_.into()).and_then(Value::non_nil) {
            Some(class) => class,
            None => {
                let class = self.class(class_name)?;
                self.classes.store(self.vm, base.type_.into(), class)?;
                class
            }
        };
        let location = self.location(base.location.start, base.location.length)?;
        let common = [self.source, Value::small(base.node_id.into()), location, Value::small(base.flags.into())];
        let mut arguments = [Value::NIL; 16];
        arguments[..common.len()].copy_from_slice(&common);
        arguments[common.len()..][..fields.len()].copy_from_slice(fields);
        let node = self.vm.call(class, Name::NEW, &arguments[..common.len() + fields.len()])?;
        Ok(self.finish(node))
    }

    /// What stands where the source has an error.
    pub fn missing(&mut self, base: &pm_node_t) -> Result<Value> {
        self.node("MissingNode", base, &[])
    }

    fn class(&mut self, name: &str) -> Result<Value> {
        let name = self.vm.intern(name);
        self.vm.call(self.prism.into(), "const_get", &[name.into()])
    }

    /// A node makes its Location objects from packed numbers on demand, which a frozen one cannot.
    fn location(&mut self, start: u32, length: u32) -> Result<Value> {
        if !self.freeze {
            return Ok(self.vm.int(i64::from(start) << 32 | i64::from(length)));
        }
        let (class, arguments) =
            (self.class("Location")?, [self.source, Value::small(start.into()), Value::small(length.into())]);
        let location = self.vm.call(class, Name::NEW, &arguments)?;
        Ok(self.finish(location))
    }

    fn list<T: Field>(&mut self, len: usize, items: impl Iterator<Item = T>) -> Result<Value> {
        let list = Array::with_capacity(self.vm, len);
        for item in items {
            let item = item.build(self)?;
            list.push(self.vm, item);
        }
        Ok(self.finish(list.into()))
    }

    fn finish(&mut self, object: Value) -> Value {
        if self.freeze {
            self.vm.freeze(object);
        }
        object
    }
}

pub trait Field {
    fn build(self, builder: &mut Builder) -> Result<Value>;
}

impl<T: Field> Field for Option<T> {
    fn build(self, builder: &mut Builder) -> Result<Value> {
        self.map_or(Ok(Value::NIL), |field| field.build(builder))
    }
}

macro_rules! fields {
    ($($type:ty => |$field:ident, $builder:pat_param| $body:expr;)*) => {$(
        impl Field for $type {
            fn build(self, $builder: &mut Builder) -> Result<Value> {
                let $field = self;
                $body
            }
        }
    )*};
}

fields! {
    u8 => |number, _| Ok(Value::small(number.into()));
    u32 => |number, _| Ok(Value::small(number.into()));
    f64 => |number, builder| Ok(builder.vm.float(number));
    &[u8] => |bytes, builder| {
        let string = Str::new(builder.vm, bytes, builder.encoding);
        builder.vm.freeze(string);
        Ok(string.into())
    };
    Location<'_> => |place, builder| builder.location(place.start(), place.end() - place.start());
    NodeList<'_> => |list, builder| builder.list(list.len(), list.iter());
    ConstantList<'_> => |list, builder| builder.list(list.len(), list.iter());
    ConstantId<'_> => |name, builder| Ok(builder.vm.symbols.add(name.as_slice(), builder.encoding).into());
    Integer<'_> => |integer, builder| {
        let (negative, digits) = integer.to_u32_digits();
        let bytes: Vec<u8> = digits.iter().flat_map(|digit| digit.to_le_bytes()).collect();
        let size = IBig::from(UBig::from_le_bytes(&bytes));
        Ok(builder.vm.big(&if negative { -size } else { size }))
    };
}
