//! Converting any serde type.

use crate::{Bytes, Error, FromRuby, IntoRuby, Result, Symbol, Value, Vm};
use alloc::{format, string::String, vec::Vec};
use balas_vm::{self as raw, Array, Builtin, Hash, Str};
use core::fmt::Display;
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde::ser::{self, Serialize};

/// Converts a `T` by its `Serialize` or `Deserialize`.
///
/// A struct is a Hash with Symbol keys. A variant of an enum is its name as a Symbol, or a Hash from that
/// to its contents. Strings are read wherever Symbols are. Reading stops at 128 levels of nesting.
///
/// ```
/// # #[cfg(feature = "compiler")] {
/// use balas::{Serde, Vm};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Order { item: String, count: u32 }
///
/// let vm = Vm::new();
/// vm.set_global("$order", Serde(Order { item: "tea".into(), count: 2 }))?;
/// let Serde(order): Serde<Order> = vm.eval("$order.merge(count: $order[:count] * 3)")?;
/// assert_eq!(order.count, 6);
/// # }
/// # Ok::<(), balas::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Serde<T>(pub T);

const MAX_DEPTH: usize = 128;

impl<T: Serialize> IntoRuby for Serde<T> {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        self.0.serialize(Writer(vm))
    }
}

impl<T: DeserializeOwned> FromRuby for Serde<T> {
    fn from_ruby(value: &Value, vm: &Vm) -> Result<Serde<T>> {
        T::deserialize(Reader { vm, value: value.clone(), depth: 0 }).map(Serde)
    }
}

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new("TypeError", message)
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new("TypeError", message)
    }
}

#[derive(Clone, Copy)]
struct Writer<'a>(&'a Vm);

/// An Array or a Hash that is being filled.
struct Collection<'a> {
    vm: &'a Vm,
    object: Value,
    key: Value,
    variant: Option<&'static str>,
}

impl<'a> Writer<'a> {
    fn start<T: raw::IntoValue>(
        self,
        new: fn(&mut raw::Vm) -> T,
        variant: Option<&'static str>,
    ) -> Result<Collection<'a>> {
        Ok(Collection { vm: self.0, object: self.0.make(new)?, key: Value::NIL, variant })
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty)*) => {$(
        fn $method(self, value: $type) -> Result<Value> {
            value.into_ruby(self.0)
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Collection<'a>;
    type SerializeTuple = Collection<'a>;
    type SerializeTupleStruct = Collection<'a>;
    type SerializeTupleVariant = Collection<'a>;
    type SerializeMap = Collection<'a>;
    type SerializeStruct = Collection<'a>;
    type SerializeStructVariant = Collection<'a>;

    scalars! {
        serialize_bool bool serialize_f32 f32 serialize_f64 f64 serialize_str &str
        serialize_i8 i8 serialize_i16 i16 serialize_i32 i32 serialize_i64 i64 serialize_i128 i128
        serialize_u8 u8 serialize_u16 u16 serialize_u32 u32 serialize_u64 u64 serialize_u128 u128
    }

    fn serialize_char(self, value: char) -> Result<Value> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Value> {
        Bytes(value).into_ruby(self.0)
    }

    fn serialize_none(self) -> Result<Value> {
        Ok(Value::NIL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value> {
        Ok(Value::NIL)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Value> {
        Ok(Value::NIL)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Value> {
        Symbol(variant).into_ruby(self.0)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Value> {
        self.0.hash([(Symbol(variant), Serde(value))])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Collection<'a>> {
        self.start(Array::new, None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Collection<'a>> {
        self.start(Array::new, None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Collection<'a>> {
        self.start(Array::new, None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Collection<'a>> {
        self.start(Array::new, Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Collection<'a>> {
        self.start(Hash::new, None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Collection<'a>> {
        self.start(Hash::new, None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Collection<'a>> {
        self.start(Hash::new, Some(variant))
    }
}

macro_rules! collections {
    ($($trait:ident |$this:ident, $item:ident| { $($method:ident($($name:ident)?) $body:expr;)* })*) => {$(
        impl ser::$trait for Collection<'_> {
            type Ok = Value;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? item: &T) -> Result<()> {
                let ($item, $this) = (item.serialize(Writer(self.vm))?, self);
                $body
            })*

            fn end(self) -> Result<Value> {
                match self.variant {
                    Some(variant) => self.vm.hash([(Symbol(variant), self.object)]),
                    None => Ok(self.object),
                }
            }
        }
    )*};
}

collections! {
    SerializeSeq |this, item| { serialize_element() this.vm.push(&this.object, &item); }
    SerializeTuple |this, item| { serialize_element() this.vm.push(&this.object, &item); }
    SerializeTupleStruct |this, item| { serialize_field() this.vm.push(&this.object, &item); }
    SerializeTupleVariant |this, item| { serialize_field() this.vm.push(&this.object, &item); }
    SerializeStruct |this, item| { serialize_field(name) this.vm.insert(&this.object, &this.vm.value(Symbol(name))?, &item); }
    SerializeStructVariant |this, item| { serialize_field(name) this.vm.insert(&this.object, &this.vm.value(Symbol(name))?, &item); }
    SerializeMap |this, item| {
        serialize_key() { this.key = item; Ok(()) };
        serialize_value() this.vm.insert(&this.object, &this.key, &item);
    }
}

struct Reader<'a> {
    vm: &'a Vm,
    value: Value,
    depth: usize,
}

/// One level of a Ruby value.
enum Level {
    Nil,
    Bool(bool),
    Integer(i128),
    Huge(u128),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Items(Vec<Value>),
    Pairs(Vec<(Value, Value)>),
}

impl<'a> Reader<'a> {
    fn inner(&self, value: Value) -> Reader<'a> {
        Reader { vm: self.vm, value, depth: self.depth + 1 }
    }

    fn level(&self) -> Result<Level> {
        let host = self.vm;
        host.read(&self.value, |vm, value| {
            if self.depth > MAX_DEPTH {
                return Err(vm.error(Builtin::ArgumentError, format!("nesting of more than {MAX_DEPTH} is too deep")));
            }
            let text = value.cast::<Str>().or_else(|| value.as_symbol().map(|name| vm.name_string(name)));
            Ok(match (value, text) {
                (raw::Value::NIL, _) => Level::Nil,
                (raw::Value::TRUE | raw::Value::FALSE, _) => Level::Bool(value.is_truthy()),
                (_, Some(text)) if text.encoding() == raw::Encoding::BINARY => Level::Bytes(host.copy_bytes(vm, text)?),
                (_, Some(text)) => Level::Text(host.copy_text(vm, text)?),
                _ if let Some(float) = value.as_float() => Level::Float(float),
                _ if let Some(array) = value.cast() => Level::Items(host.hold_all(vm, array)?),
                _ if let Some(hash) = value.cast() => Level::Pairs(host.hold_pairs(vm, hash)?),
                _ if let Some(big) = value.as_big() => {
                    let number = (&big).try_into().map(Level::Integer).or_else(|_| big.try_into().map(Level::Huge));
                    number.map_err(|_| vm.error(Builtin::RangeError, "integer does not fit in 128 bits"))?
                }
                _ => return Err(vm.wrong_type(value, "plain data")),
            })
        })
    }

    fn entries(&self, pairs: Vec<(Value, Value)>) -> impl Iterator<Item = (Reader<'a>, Reader<'a>)> {
        pairs.into_iter().map(|(key, value)| (self.inner(key), self.inner(value)))
    }
}

impl<'de> IntoDeserializer<'de, Error> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.level()? {
            Level::Nil => visitor.visit_unit(),
            Level::Bool(truth) => visitor.visit_bool(truth),
            Level::Integer(number) if let Ok(number) = number.try_into() => visitor.visit_u64(number),
            Level::Integer(number) if let Ok(number) = number.try_into() => visitor.visit_i64(number),
            Level::Integer(number) => visitor.visit_i128(number),
            Level::Huge(number) => visitor.visit_u128(number),
            Level::Float(number) => visitor.visit_f64(number),
            Level::Text(text) => visitor.visit_string(text),
            Level::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            Level::Items(items) => {
                SeqDeserializer::new(items.into_iter().map(|item| self.inner(item))).deserialize_any(visitor)
            }
            Level::Pairs(pairs) => MapDeserializer::new(self.entries(pairs)).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value.is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.level()? {
            Level::Text(variant) => visitor.visit_enum(variant.into_deserializer()),
            Level::Pairs(pairs) if pairs.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(self.entries(pairs))))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}
