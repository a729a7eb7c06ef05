//! Calling Ruby methods.

use crate::{FromRuby, IntoRuby, Result, Symbol, Value, Vm};
use alloc::vec::Vec;
use balas_vm::{self as raw, Args};

/// The positional arguments of a call: a tuple of [`IntoRuby`] types, or a `Vec` of one.
pub trait IntoArguments {
    /// Makes the arguments in `vm`.
    fn into_arguments(self, vm: &Vm) -> Result<Vec<Value>>;
}

impl<T: IntoRuby> IntoArguments for Vec<T> {
    fn into_arguments(self, vm: &Vm) -> Result<Vec<Value>> {
        self.into_iter().map(|argument| argument.into_ruby(vm)).collect()
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt)*))*) => {$(
        impl<$($type: IntoRuby),*> IntoArguments for ($($type,)*) {
            fn into_arguments(self, _vm: &Vm) -> Result<Vec<Value>> {
                Ok(alloc::vec![$(self.$index.into_ruby(_vm)?),*])
            }
        }
    )*};
}

tuples! { () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5) }

/// A call that is being put together. See [`Vm::prepare`].
#[must_use]
pub struct Call<'a> {
    vm: &'a Vm,
    name: &'a str,
    /// The first conversion to fail is reported by [`call`](Call::call).
    parts: Result<Parts>,
}

struct Parts {
    receiver: Value,
    arguments: Vec<Value>,
    keywords: Option<Value>,
    block: Value,
}

impl Vm {
    /// Calls a method, even a private one.
    ///
    /// ```
    /// # #[cfg(feature = "std")] {
    /// let vm = balas::Vm::new();
    /// assert_eq!(vm.call::<String>("ruby", "center", (8, "*"))?, "**ruby**");
    /// # }
    /// # Ok::<(), balas::Error>(())
    /// ```
    pub fn call<T: FromRuby>(&self, receiver: impl IntoRuby, name: &str, arguments: impl IntoArguments) -> Result<T> {
        self.limited(|| self.prepare(receiver, name, arguments).call())
    }

    /// Starts on a call that has keywords or a block.
    ///
    /// ```
    /// # #[cfg(feature = "std")] {
    /// let vm = balas::Vm::new();
    /// assert_eq!(vm.prepare(2.5, "round", ()).keyword("half", balas::Symbol("even")).call::<i64>()?, 2);
    ///
    /// let square = vm.proc(|_, number: i64| Ok(number * number))?;
    /// assert_eq!(vm.prepare([1, 2, 3], "map", ()).block(square).call::<Vec<i64>>()?, [1, 4, 9]);
    /// # }
    /// # Ok::<(), balas::Error>(())
    /// ```
    pub fn prepare<'a>(&'a self, receiver: impl IntoRuby, name: &'a str, arguments: impl IntoArguments) -> Call<'a> {
        let parts = receiver.into_ruby(self).and_then(|receiver| {
            Ok(Parts { receiver, arguments: arguments.into_arguments(self)?, keywords: None, block: Value::NIL })
        });
        Call { vm: self, name, parts }
    }

    /// The top-level `self`, on which top-level methods are called.
    pub fn main(&self) -> Value {
        self.hold(self.inner().main())
    }
}

impl Call<'_> {
    /// Adds a keyword argument.
    pub fn keyword(mut self, name: &str, value: impl IntoRuby) -> Self {
        self.parts = self.parts.and_then(|parts| {
            let keywords = parts.keywords.map_or_else(|| self.vm.make(raw::Hash::new), Ok)?;
            self.vm.insert(&keywords, &Symbol(name).into_ruby(self.vm)?, &value.into_ruby(self.vm)?)?;
            Ok(Parts { keywords: Some(keywords), ..parts })
        });
        self
    }

    /// Sets the block, to anything that could follow `&`.
    pub fn block(mut self, block: impl IntoRuby) -> Self {
        self.parts = self.parts.and_then(|parts| Ok(Parts { block: block.into_ruby(self.vm)?, ..parts }));
        self
    }

    /// Makes the call, and converts its result.
    pub fn call<T: FromRuby>(self) -> Result<T> {
        let (host, parts) = (self.vm, self.parts?);
        host.run(|vm| {
            let values = parts.arguments.iter().chain(&parts.keywords).map(|value| host.open(vm, value));
            let values = values.collect::<raw::Result<Vec<_>>>()?;
            let args = if parts.keywords.is_some() { Args::with_keyword_hash(&values) } else { Args::new(&values) };
            let (receiver, block) = (host.open(vm, &parts.receiver)?, host.open(vm, &parts.block)?);
            let block = vm.to_block(block)?;
            vm.call_with(receiver, self.name, args, block)
        })
    }
}
