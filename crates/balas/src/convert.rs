//! Copying values between Ruby and Rust.

use crate::{Error, Result, Value, Vm};
use alloc::{collections::BTreeMap, string::String, vec::Vec};
use balas_vm::{self as raw, Array, Builtin, Encoding, Hash, IntoValue, Str};
use core::ops::RangeInclusive;

/// A Rust type that can become a Ruby value.
pub trait IntoRuby {
    /// Makes the value in `vm`.
    fn into_ruby(self, vm: &Vm) -> Result<Value>;
}

/// A Rust type that a Ruby value can be read as. The built-in ones convert as core methods do.
pub trait FromRuby: Sized {
    /// How many arguments it takes as a parameter.
    #[doc(hidden)]
    const ARGUMENTS: RangeInclusive<usize> = 1..=1;

    /// Reads `value`, or gives the TypeError or RangeError that Ruby would.
    fn from_ruby(value: &Value, vm: &Vm) -> Result<Self>;
}

/// The name of a Symbol.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol<T = String>(pub T);

/// The bytes of a String in any encoding. One made from it is binary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes<T = Vec<u8>>(pub T);

impl Vm {
    /// Makes a Ruby value.
    pub fn value(&self, value: impl IntoRuby) -> Result<Value> {
        self.limited(|| value.into_ruby(self))
    }

    /// Reads a Ruby value.
    ///
    /// ```
    /// # #[cfg(feature = "std")] {
    /// let vm = balas::Vm::new();
    /// let list = vm.value([Some(1.5), None])?;
    /// assert_eq!(vm.inspect(&list)?, "[1.5, nil]");
    /// assert_eq!(vm.convert::<Vec<Option<f64>>>(&list)?, [Some(1.5), None]);
    /// # }
    /// # Ok::<(), balas::Error>(())
    /// ```
    pub fn convert<T: FromRuby>(&self, value: &Value) -> Result<T> {
        self.limited(|| T::from_ruby(value, self))
    }

    /// What `inspect` gives.
    pub fn inspect(&self, value: &Value) -> Result<String> {
        self.read(value, |vm, value| Ok(vm.inspect(value)?.lossy().into_owned()))
    }

    pub(crate) fn make<T: IntoValue>(&self, make: impl FnOnce(&mut raw::Vm) -> T) -> Result<Value> {
        self.enter(|vm| make(vm).into_value(vm).map(|value| self.hold(value)))
    }

    pub(crate) fn read<T>(
        &self,
        value: &Value,
        read: impl FnOnce(&mut raw::Vm, raw::Value) -> raw::Result<T>,
    ) -> Result<T> {
        self.enter(|vm| self.open(vm, value).and_then(|value| read(vm, value)))
    }

    /// Holds a copy to the limits. A small value can stand for a huge one, by having one part many times.
    pub(crate) fn count_copy(&self, vm: &mut raw::Vm, bytes: usize) -> raw::Result<()> {
        self.shared.copied.set(self.shared.copied.get().saturating_add(bytes));
        vm.check_memory(self.shared.copied.get())?;
        vm.check_limits()
    }

    pub(crate) fn copy_bytes(&self, vm: &mut raw::Vm, text: Str) -> raw::Result<Vec<u8>> {
        self.count_copy(vm, text.len()).map(|()| text.bytes().to_vec())
    }

    pub(crate) fn copy_text(&self, vm: &mut raw::Vm, mut text: Str) -> raw::Result<String> {
        if !text.is_ascii() && ![Encoding::UTF_8, Encoding::BINARY].contains(&text.encoding()) {
            let name = Str::ascii(vm, "UTF-8");
            text = vm.call(text.into(), "encode", &[name.into()]).and_then(|text| vm.convert(text))?;
        }
        String::from_utf8(self.copy_bytes(vm, text)?)
            .map_err(|_| vm.error(Builtin::ArgumentError, "invalid byte sequence in UTF-8"))
    }

    pub(crate) fn hold_all(&self, vm: &mut raw::Vm, array: Array) -> raw::Result<Vec<Value>> {
        self.count_copy(vm, array.len() * size_of::<Value>())?;
        Ok(array.iter().map(|item| self.hold(item)).collect())
    }

    pub(crate) fn hold_pairs(&self, vm: &mut raw::Vm, hash: Hash) -> raw::Result<Vec<(Value, Value)>> {
        self.count_copy(vm, hash.len() * size_of::<[Value; 2]>())?;
        Ok(hash.iter().map(|(key, value)| (self.hold(key), self.hold(value))).collect())
    }

    /// Makes an Array.
    pub fn array(&self, items: impl IntoIterator<Item: IntoRuby>) -> Result<Value> {
        self.limited(|| {
            let array = self.make(Array::new)?;
            items.into_iter().try_for_each(|item| self.push(&array, &item.into_ruby(self)?)).map(|()| array)
        })
    }

    /// Makes a Hash.
    pub fn hash(&self, pairs: impl IntoIterator<Item = (impl IntoRuby, impl IntoRuby)>) -> Result<Value> {
        self.limited(|| {
            let hash = self.make(Hash::new)?;
            for (key, value) in pairs {
                self.insert(&hash, &key.into_ruby(self)?, &value.into_ruby(self)?)?;
            }
            Ok(hash)
        })
    }

    pub(crate) fn push(&self, array: &Value, item: &Value) -> Result<()> {
        self.read(array, |vm, array| {
            let item = self.open(vm, item)?;
            vm.convert::<Array>(array)?.try_push(vm, item)
        })
    }

    pub(crate) fn insert(&self, hash: &Value, key: &Value, value: &Value) -> Result<()> {
        self.read(hash, |vm, hash| {
            let (key, value) = (self.open(vm, key)?, self.open(vm, value)?);
            vm.convert::<Hash>(hash)?.insert(vm, key, value)
        })
    }

    fn pairs<K: FromRuby, V: FromRuby, C: FromIterator<(K, V)>>(&self, hash: &Value) -> Result<C> {
        let pairs = self.read(hash, |vm, hash| vm.convert(hash).and_then(|hash| self.hold_pairs(vm, hash)))?;
        pairs.iter().map(|(key, value)| Ok((K::from_ruby(key, self)?, V::from_ruby(value, self)?))).collect()
    }
}

macro_rules! into_ruby {
    ($([$($generics:tt)*] $type:ty => |$value:pat_param, $vm:pat_param| $body:expr;)*) => {$(
        impl<$($generics)*> IntoRuby for $type {
            fn into_ruby(self, $vm: &Vm) -> Result<Value> {
                let $value = self;
                $body
            }
        }
    )*};
}

into_ruby! {
    [] Value => |value, _| Ok(value);
    [] &Value => |value, _| Ok(value.clone());
    [] () => |(), _| Ok(Value::NIL);
    [] bool => |truth, _| Ok(Value::immediate(truth.into()));
    [] f32 => |number, vm| f64::from(number).into_ruby(vm);
    [] f64 => |number, vm| raw::Value::immediate_float(number).map_or_else(|| vm.make(|_| number), |it| Ok(Value::immediate(it)));
    [] &str => |text, vm| vm.make(|vm| string(vm, text.as_bytes(), Encoding::UTF_8));
    [] String => |text, vm| text.as_str().into_ruby(vm);
    [] &String => |text, vm| text.as_str().into_ruby(vm);
    [T: AsRef<[u8]>] Bytes<T> => |Bytes(bytes), vm| {
        let bytes = bytes.as_ref();
        vm.make(|vm| string(vm, bytes, Encoding::BINARY))
    };
    [T: AsRef<str>] Symbol<T> => |Symbol(name), vm| {
        let name = name.as_ref();
        vm.make(|vm| vm.intern(name))
    };
    [T: IntoRuby] Option<T> => |value, vm| value.map_or(Ok(Value::NIL), |value| value.into_ruby(vm));
    [T: IntoRuby] Vec<T> => |items, vm| vm.array(items);
    [T: IntoRuby, const N: usize] [T; N] => |items, vm| vm.array(items);
    [T: IntoRuby + Clone] &[T] => |items, vm| vm.array(items.iter().cloned());
    [K: IntoRuby, V: IntoRuby] BTreeMap<K, V> => |pairs, vm| vm.hash(pairs);
}

fn string(vm: &mut raw::Vm, bytes: &[u8], encoding: Encoding) -> raw::Result<Str> {
    vm.check_memory(bytes.len()).map(|()| Str::new(vm, bytes, encoding))
}

macro_rules! from_ruby {
    ($([$($generics:tt)*] $type:ty $(, $count:expr)? => |$value:pat_param, $vm:pat_param| $body:expr;)*) => {$(
        impl<$($generics)*> FromRuby for $type {
            $(const ARGUMENTS: RangeInclusive<usize> = $count;)?

            fn from_ruby($value: &Value, $vm: &Vm) -> Result<Self> {
                $body
            }
        }
    )*};
}

from_ruby! {
    [] Value => |value, _| Ok(value.clone());
    [] (), 0..=0 => |_, _| Ok(());
    [] bool => |value, _| Ok(value.is_truthy());
    [] f32 => |value, vm| f64::from_ruby(value, vm).map(|number| number as f32);
    [] f64 => |value, vm| value.as_immediate().and_then(raw::Value::as_float).map_or_else(|| vm.read(value, raw::Vm::convert), Ok);
    [] String => |value, host| host.read(value, |vm, value| vm.convert(value).and_then(|text| host.copy_text(vm, text)));
    [] Bytes => |value, host| host.read(value, |vm, value| vm.convert(value).and_then(|text| host.copy_bytes(vm, text))).map(Bytes);
    [] Symbol => |value, host| host.read(value, |vm, value| {
        let text = vm.convert(value).map(|name| vm.name_string(name))?;
        host.copy_text(vm, text).map(Symbol)
    });
    [T: FromRuby] Option<T>, 0..=1 => |value, vm| (!value.is_nil()).then(|| T::from_ruby(value, vm)).transpose();
    [T: FromRuby] Vec<T> => |value, host| {
        let items = host.read(value, |vm, value| vm.convert(value).and_then(|array| host.hold_all(vm, array)))?;
        items.iter().map(|item| T::from_ruby(item, host)).collect()
    };
    [K: FromRuby + Ord, V: FromRuby] BTreeMap<K, V> => |value, vm| vm.pairs(value);
}

#[cfg(feature = "std")]
into_ruby! {
    [K: IntoRuby, V: IntoRuby, S] std::collections::HashMap<K, V, S> => |pairs, vm| vm.hash(pairs);
}

#[cfg(feature = "std")]
from_ruby! {
    [K: FromRuby + Eq + core::hash::Hash, V: FromRuby] std::collections::HashMap<K, V> => |value, vm| vm.pairs(value);
}

macro_rules! integers {
    ($($type:ty: $wide:ty),*) => {$(
        into_ruby! {
            [] $type => |number, vm| match i64::try_from(number).ok().and_then(raw::Value::try_small) {
                Some(small) => Ok(Value::immediate(small)),
                None => vm.make(|_| number as $wide),
            };
        }

        from_ruby! {
            [] $type => |value, vm| {
                let number = match value.as_immediate().and_then(raw::Value::as_small) {
                    Some(small) => small.try_into().ok(),
                    None => vm.read(value, |vm, value| Ok(vm.to_integer(value)?.as_big().and_then(|big| big.try_into().ok())))?,
                };
                number.ok_or_else(|| Error::new("RangeError", concat!("integer does not fit in ", stringify!($type))))
            };
        }
    )*};
}

integers!(i8: i128, i16: i128, i32: i128, i64: i128, i128: i128, isize: i128);
integers!(u8: u128, u16: u128, u32: u128, u64: u128, u128: u128, usize: u128);
