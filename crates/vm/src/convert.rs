//! Ruby's coercion rules, each written once, and the Rust types that ask for them.

use crate::interp::operators::Intact;
use crate::*;
use alloc::{format, string::String};
use dashu_int::IBig;

/// A parameter type. It converts as CRuby's methods convert, raising the same errors.
pub trait FromValue: Sized {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self>;
}

/// A result type.
pub trait IntoValue {
    fn into_value(self, vm: &mut Vm) -> Result<Value>;
}

/// A class that other objects can stand in for, by an implicit conversion method.
pub trait Implicit: Cast {
    const CLASS: &'static str;
    const METHOD: Name;
}

macro_rules! implicit {
    ($($type:ty, $class:literal, $method:ident;)*) => {$(
        impl Implicit for $type {
            const CLASS: &'static str = $class;
            const METHOD: Name = Name::$method;
        }

        impl FromValue for $type {
            #[inline(always)]
            fn from_value(vm: &mut Vm, value: Value) -> Result<$type> {
                value.cast().map_or_else(|| vm.convert_by(value, Self::CLASS, Self::METHOD, Value::cast), Ok)
            }
        }
    )*};
}

implicit! {
    Str, "String", TO_STR;
    Array, "Array", TO_ARY;
    Hash, "Hash", TO_HASH;
}

impl Vm {
    #[inline(always)]
    pub fn convert<T: FromValue>(&mut self, value: Value) -> Result<T> {
        T::from_value(self, value)
    }

    /// As `String.try_convert`: `None` unless the value is a `T` or has its conversion method.
    #[inline]
    pub fn try_convert<T: Implicit>(&mut self, value: Value) -> Result<Option<T>> {
        match value.cast() {
            None => self.try_convert_by(value, T::CLASS, T::METHOD, Value::cast),
            found => Ok(found),
        }
    }

    /// Calls `method` if the value responds to it. A result other than nil must pass `accept`.
    pub fn try_convert_by<T>(
        &mut self,
        value: Value,
        class: &str,
        method: Name,
        accept: fn(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(result) = self.try_call(value, method, &[])?.and_then(Value::non_nil) else { return Ok(None) };
        accept(result).map(Some).ok_or_else(|| self.wrong_conversion(value, class, method, result))
    }

    /// Calls `method`, which the value must respond to, and whose result must pass `accept`.
    #[inline(never)]
    pub fn convert_by<T>(
        &mut self,
        value: Value,
        class: &str,
        method: Name,
        accept: fn(Value) -> Option<T>,
    ) -> Result<T> {
        let Some(result) = self.try_call(value, method, &[])? else {
            let implicit =
                [Name::TO_INT, Name::TO_STR, Name::TO_ARY, Name::TO_HASH, Name::TO_SYM, Name::TO_PROC, Name::TO_IO];
            let verb = if implicit.contains(&method) { "no implicit conversion of" } else { "can't convert" };
            return Err(self.error(Builtin::TypeError, format!("{verb} {} into {class}", self.kind_name(value))));
        };
        accept(result).ok_or_else(|| self.wrong_conversion(value, class, method, result))
    }

    #[cold]
    pub fn wrong_conversion(&mut self, value: Value, class: &str, method: Name, result: Value) -> Unwind {
        let (from, method, got) = (self.class_name_of(value), self.name_text(method), self.class_name_of(result));
        self.error(Builtin::TypeError, format!("can't convert {from} to {class} ({from}#{method} gives {got})"))
    }

    /// `nil`, `true`, `false`, or the name of the value's class.
    pub fn kind_name(&self, value: Value) -> String {
        match value {
            Value::NIL => "nil".into(),
            Value::TRUE => "true".into(),
            Value::FALSE => "false".into(),
            _ => self.class_name_of(value),
        }
    }

    /// An Integer of any size, through `to_int`.
    #[inline]
    pub fn to_integer(&mut self, value: Value) -> Result<Value> {
        let accept = |value: Value| value.is_integer().then_some(value);
        accept(value).map_or_else(|| self.convert_by(value, "Integer", Name::TO_INT, accept), Ok)
    }

    /// `*value`, which may be `value` itself.
    #[inline]
    pub fn splat(&mut self, value: Value) -> Result<Array> {
        if let Some(array) = value.cast() {
            return Ok(array);
        }
        if value.is_nil() {
            return Ok(Array::new(self));
        }
        let converted = self.try_convert_by(value, "Array", Name::TO_A, Value::cast)?;
        Ok(converted.unwrap_or_else(|| Array::from_slice(self, &[value])))
    }

    /// The value as string interpolation shows it.
    pub fn to_s(&mut self, value: Value) -> Result<Str> {
        if let Some(string) = value.cast() {
            return Ok(string);
        }
        if let Some(name) = value.as_symbol().filter(|_| self.intact.contains(Intact::TO_S)) {
            return Ok(self.name_string(name));
        }
        let text = self.call(value, Name::TO_S, &[])?;
        Ok(text.cast().unwrap_or_else(|| self.default_to_s(value)))
    }

    /// `#<Class:0x...>`.
    pub fn default_to_s(&mut self, value: Value) -> Str {
        Str::utf8(self, &format!("#<{}:{:#018x}>", self.class_name_of(value), value.bits()))
    }

    pub fn inspect(&mut self, value: Value) -> Result<Str> {
        let text = self.call(value, Name::INSPECT, &[])?;
        self.to_s(text)
    }

    #[cold]
    fn to_long(&mut self, value: Value) -> Result<i64> {
        if value.is_nil() {
            return Err(self.error(Builtin::TypeError, "no implicit conversion from nil to integer"));
        }
        if let Some(float) = value.as_float() {
            if (-(2.0 * (1u64 << 62) as f64)..2.0 * (1u64 << 62) as f64).contains(&float) {
                return Ok(float as i64);
            }
            let shown = self.inspect(value)?.lossy().replace("Infinity", "Inf");
            return Err(self.error(Builtin::RangeError, format!("float {shown} out of range of integer")));
        }
        let long = self.to_integer(value)?.as_big().and_then(|big| i64::try_from(&big).ok());
        long.ok_or_else(|| self.error(Builtin::RangeError, "bignum too big to convert into 'long'"))
    }

    #[cold]
    fn to_double(&mut self, value: Value) -> Result<f64> {
        if let Some(big) = value.as_big() {
            return Ok(big.to_f64().value());
        }
        if value.is::<Str>() || matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
            let kind = if value.is_heap() { "string".into() } else { self.kind_name(value) };
            return Err(self.error(Builtin::TypeError, format!("no implicit conversion to float from {kind}")));
        }
        self.convert_by(value, "Float", Name::TO_F, Value::as_float)
    }
}

impl FromValue for Value {
    #[inline(always)]
    fn from_value(_: &mut Vm, value: Value) -> Result<Value> {
        Ok(value)
    }
}

/// Truthiness.
impl FromValue for bool {
    #[inline(always)]
    fn from_value(_: &mut Vm, value: Value) -> Result<bool> {
        Ok(value.is_truthy())
    }
}

impl FromValue for i64 {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<i64> {
        value.as_small().map_or_else(|| vm.to_long(value), Ok)
    }
}

impl FromValue for i32 {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<i32> {
        let long = i64::from_value(vm, value)?;
        i32::try_from(long).map_err(|_| {
            let size = if long < 0 { "small" } else { "big" };
            vm.error(Builtin::RangeError, format!("integer {long} too {size} to convert to 'int'"))
        })
    }
}

/// For a primitive whose caller passes a count or a position.
impl FromValue for usize {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<usize> {
        usize::try_from(i64::from_value(vm, value)?).map_err(|_| vm.error(Builtin::ArgumentError, "negative argument"))
    }
}

impl FromValue for f64 {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<f64> {
        let quick = value.as_float().or_else(|| value.as_small().map(|small| small as f64));
        quick.map_or_else(|| vm.to_double(value), Ok)
    }
}

impl FromValue for IBig {
    fn from_value(vm: &mut Vm, value: Value) -> Result<IBig> {
        Ok(vm.to_integer(value)?.as_big().unwrap_or_default())
    }
}

/// A Symbol or a String.
impl FromValue for Name {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Name> {
        if let Some(name) = value.as_symbol() {
            return Ok(name);
        }
        let Some(text) = vm.try_convert::<Str>(value)? else {
            let shown = vm.inspect(value)?.lossy();
            return Err(vm.error(Builtin::TypeError, format!("{shown} is not a symbol nor a string")));
        };
        if text.code_range() == CodeRange::Broken {
            let (encoding, shown) = (text.encoding().name(), vm.inspect(text.into())?.lossy());
            return Err(vm.error(Builtin::EncodingError, format!("invalid symbol in encoding {encoding} :{shown}")));
        }
        Ok(vm.symbols.add(text.bytes(), text.encoding()))
    }
}

macro_rules! exact {
    ($($type:ty, $class:literal;)*) => {$(
        impl FromValue for $type {
            #[inline(always)]
            fn from_value(vm: &mut Vm, value: Value) -> Result<$type> {
                value.cast().ok_or_else(|| vm.wrong_type(value, $class))
            }
        }
    )*};
}

exact! {
    Symbol, "Symbol";
    Proc, "Proc";
    Object, "Object";
    Bignum, "Integer";
}

impl<T: Record> FromValue for Gc<T> {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Gc<T>> {
        value.cast().ok_or_else(|| vm.wrong_type(value, T::NAME))
    }
}

/// A `T`, or nil.
#[derive(Clone, Copy, Default)]
pub struct Nilable<T>(pub Option<T>);

impl<T: FromValue> FromValue for Nilable<T> {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Nilable<T>> {
        value.non_nil().map(|value| T::from_value(vm, value)).transpose().map(Nilable)
    }
}

/// A position that counts from the end when negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index(pub i64);

impl Index {
    /// The position in a sequence of `len`, unless it is before the start.
    #[inline(always)]
    pub fn from_start(self, len: usize) -> Option<usize> {
        usize::try_from(if self.0 < 0 { self.0 + len as i64 } else { self.0 }).ok()
    }

    /// The position of an element.
    #[inline(always)]
    pub fn within(self, len: usize) -> Option<usize> {
        self.from_start(len).filter(|&at| at < len)
    }

    /// The position of an element, or of the end.
    #[inline(always)]
    pub fn up_to(self, len: usize) -> Option<usize> {
        self.from_start(len).filter(|&at| at <= len)
    }
}

impl FromValue for Index {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Index> {
        i64::from_value(vm, value).map(Index)
    }
}

macro_rules! results {
    ($($($type:ty),* => |$value:pat_param, $vm:pat_param| $body:expr;)*) => {$($(
        impl IntoValue for $type {
            #[inline(always)]
            fn into_value(self, $vm: &mut Vm) -> Result<Value> {
                let $value = self;
                Ok($body)
            }
        }
    )*)*};
}

results! {
    Value => |value, _| value;
    bool, Name, Symbol, Str, Array, Hash, Proc, Object, Bignum => |value, _| value.into();
    () => |(), _| Value::NIL;
    u8, i8, u16, i16, u32, i32 => |number, _| Value::small(number.into());
    i64 => |number, vm| vm.int(number);
    isize => |number, vm| vm.int(number as i64);
    u64, usize => |number, vm| match i64::try_from(number) { Ok(long) => vm.int(long), Err(_) => vm.big(&number.into()) };
    i128 => |number, vm| vm.wide(number);
    u128 => |number, vm| vm.big(&number.into());
    IBig => |number, vm| vm.big(&number);
    f64 => |number, vm| vm.float(number);
    core::cmp::Ordering => |order, _| Value::small(order as i64);
    &str => |text, vm| Str::utf8(vm, text).into();
    String => |text, vm| Str::utf8(vm, &text).into();
}

impl<T> IntoValue for Gc<T> {
    #[inline(always)]
    fn into_value(self, _: &mut Vm) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    #[inline(always)]
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        self.map_or(Ok(Value::NIL), |value| value.into_value(vm))
    }
}

impl<T: IntoValue> IntoValue for Result<T> {
    #[inline(always)]
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        self?.into_value(vm)
    }
}

/// A method that always raises.
impl IntoValue for Unwind {
    fn into_value(self, _: &mut Vm) -> Result<Value> {
        Err(self)
    }
}

/// An Array of two.
impl<A: IntoValue, B: IntoValue> IntoValue for (A, B) {
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        let pair = [self.0.into_value(vm)?, self.1.into_value(vm)?];
        Ok(Array::from_slice(vm, &pair).into())
    }
}
