//! Ruby's coercion rules, each written once.

mod parameters;
mod results;

pub use parameters::{Index, Nilable};

use crate::interp::operators::Intact;
use crate::*;
use alloc::{format, string::String};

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
        Str::utf8(self, &self.address_text(value))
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
            let format = Str::ascii(self, "%.10g");
            let shown = self.call(format.into(), Name::PERCENT, &[value])?;
            let shown = self.to_s(shown)?.lossy();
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
