//! A Ruby value in 64 bits, tagged as CRuby tags it.

use crate::object::{Header, Type};
use crate::shape::ShapeId;
use balas_bytecode::Name;

/// An immediate or the address of a heap object. `==` is identity.
///
/// The collector finds a value on a stack, in a heap object or in a [`Record`](crate::Record)'s
/// `trace`. It does not find one in a plain `Vec` or `Box`: collect into an [`Array`](crate::Array).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Value(u64);

impl Default for Value {
    fn default() -> Value {
        Value::NIL
    }
}

impl Value {
    pub const FALSE: Value = Value(0);
    pub const NIL: Value = Value(0x04);
    pub const TRUE: Value = Value(0x14);
    /// Marks an absent value. Ruby code never sees it.
    pub const UNDEF: Value = Value(0x24);

    pub const MAX_INT: i64 = i64::MAX >> 1;
    pub const MIN_INT: i64 = i64::MIN >> 1;
    pub const SYMBOL_TAG: u64 = 0x0c;
    /// Added to a float's bits, this turns two exponent bits into the float tag for zero, the
    /// infinities and magnitudes from 2^-127 to 2^129. A rotation then brings the tag to the bottom.
    pub const FLOAT_BIAS: u64 = (1 << 59) + (2 << 60);
    pub const FLOAT_ROTATION: u32 = 4;

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// # Safety
    /// `bits` must be an immediate or the address of a live object.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Value {
        Value(bits)
    }

    #[inline(always)]
    pub(crate) fn from_pointer<T>(object: *mut T) -> Value {
        Value(object as usize as u64)
    }

    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }

    #[inline(always)]
    pub const fn is_truthy(self) -> bool {
        self.0 & !Value::NIL.0 != 0
    }

    #[inline(always)]
    pub const fn is_nil(self) -> bool {
        self.0 == Value::NIL.0
    }

    #[inline(always)]
    pub fn non_nil(self) -> Option<Value> {
        (!self.is_nil()).then_some(self)
    }

    #[inline(always)]
    pub fn defined(self) -> Option<Value> {
        (self != Value::UNDEF).then_some(self)
    }

    /// An integer that is known to fit 63 bits, such as a length. [`Vm::int`](crate::Vm::int) takes any.
    #[inline(always)]
    pub const fn small(value: i64) -> Value {
        debug_assert!(value >= Value::MIN_INT && value <= Value::MAX_INT);
        Value((value << 1) as u64 | 1)
    }

    #[inline(always)]
    pub const fn try_small(value: i64) -> Option<Value> {
        match value.checked_add(value) {
            Some(doubled) => Some(Value(doubled as u64 | 1)),
            None => None,
        }
    }

    #[inline(always)]
    pub const fn is_small(self) -> bool {
        self.0 & 1 == 1
    }

    /// The value of an immediate integer.
    #[inline(always)]
    pub const fn as_small(self) -> Option<i64> {
        if self.is_small() { Some(self.0 as i64 >> 1) } else { None }
    }

    /// NaN is never immediate, because two of them are not the same object.
    #[inline(always)]
    pub fn immediate_float(value: f64) -> Option<Value> {
        let bits = value.to_bits().wrapping_add(Value::FLOAT_BIAS).rotate_left(Value::FLOAT_ROTATION);
        (bits & 3 == 2 && !value.is_nan()).then_some(Value(bits))
    }

    #[inline(always)]
    pub(crate) fn as_immediate_float(self) -> Option<f64> {
        let bits = self.0.rotate_right(Value::FLOAT_ROTATION).wrapping_sub(Value::FLOAT_BIAS);
        (self.0 & 3 == 2).then_some(f64::from_bits(bits))
    }

    #[inline(always)]
    pub const fn symbol(name: Name) -> Value {
        Value((name.0 as u64) << 8 | Value::SYMBOL_TAG)
    }

    #[inline(always)]
    pub const fn as_symbol(self) -> Option<Name> {
        if self.0 & 0xff == Value::SYMBOL_TAG { Some(Name((self.0 >> 8) as u32)) } else { None }
    }

    #[inline(always)]
    pub const fn is_heap(self) -> bool {
        self.0 & 7 == 0 && self.0 != 0
    }

    #[inline(always)]
    pub fn header<'a>(self) -> Option<&'a Header> {
        // SAFETY: a value that is not immediate is the address of a live object.
        self.is_heap().then(|| unsafe { &*(self.address() as *const Header) })
    }

    /// The type code of a heap object.
    #[inline(always)]
    pub fn heap_type(self) -> Option<Type> {
        self.header().map(Header::type_code)
    }

    #[inline(always)]
    pub fn is_frozen(self) -> bool {
        self.header().is_none_or(|header| header.has(Header::FROZEN))
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        match self.header() {
            Some(header) => header.shape(),
            None => self.immediate_shape(),
        }
    }

    #[inline]
    fn immediate_shape(self) -> ShapeId {
        match self {
            _ if self.is_small() => ShapeId::SMALL_INTEGER,
            _ if self.0 & 3 == 2 => ShapeId::FLOAT,
            Value::NIL => ShapeId::NIL,
            Value::TRUE => ShapeId::TRUE,
            Value::FALSE => ShapeId::FALSE,
            _ => ShapeId::SYMBOL,
        }
    }

    /// This value as a `T` if it is one. No Ruby method is called; [`Vm::convert`](crate::Vm::convert) does that.
    #[inline(always)]
    pub fn cast<T: Cast>(self) -> Option<T> {
        T::cast(self)
    }

    #[inline(always)]
    pub fn is<T: Cast>(self) -> bool {
        T::cast(self).is_some()
    }
}

/// A Rust type that some values already are.
pub trait Cast: Sized {
    fn cast(value: Value) -> Option<Self>;
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Value {
        Value::bool(value)
    }
}

impl From<Name> for Value {
    #[inline(always)]
    fn from(name: Name) -> Value {
        Value::symbol(name)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::NIL, Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyday_floats_are_immediate_and_round_trip() {
        for float in [0.0, -0.0, 1.0, -2.5, 1e-30, 3e38, f64::INFINITY, f64::NEG_INFINITY] {
            let back = Value::immediate_float(float).and_then(Value::as_immediate_float);
            assert_eq!(back.map(f64::to_bits), Some(float.to_bits()));
        }
        for float in [1e100, 1e-100, f64::NAN] {
            assert_eq!(Value::immediate_float(float), None);
        }
    }

    #[test]
    fn small_integers_end_at_63_bits() {
        assert_eq!(Value::try_small(Value::MIN_INT).and_then(Value::as_small), Some(Value::MIN_INT));
        assert_eq!(Value::try_small(Value::MAX_INT + 1), None);
    }
}
