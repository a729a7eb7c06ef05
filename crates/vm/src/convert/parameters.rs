//! The Rust types that a method's parameters may have.

use crate::*;
use alloc::format;
use dashu_int::IBig;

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
