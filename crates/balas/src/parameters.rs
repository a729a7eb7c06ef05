//! The parameters of host functions.

use crate::{Error, FromRuby, IntoArguments, Result, Symbol, Value, Vm};
use alloc::{format, vec::Vec};
use balas_vm::{self as raw, Args};

/// What a host function takes: one of these, or a tuple of them in this order.
///
/// | Type | Receives |
/// |---|---|
/// | `()` | Nothing |
/// | A [`FromRuby`] type | A required argument |
/// | `Option` of one | An argument that may be left out or nil |
/// | [`Rest`] | The remaining arguments |
/// | [`Keywords`] | The keywords. Without this they are a last Hash |
/// | [`Block`] | The block |
pub trait Parameters: Sized {
    /// The fewest positional arguments that it takes.
    const MIN: usize = 0;
    /// The most positional arguments that it takes.
    const MAX: usize = 0;
    /// Whether it takes keywords.
    const KEYWORDS: bool = false;

    /// Takes its share of a call's arguments.
    fn take(arguments: &mut Arguments, vm: &Vm) -> Result<Self>;
}

/// The arguments that no [parameter](Parameters) has taken yet.
pub struct Arguments {
    positional: alloc::vec::IntoIter<Value>,
    keywords: Value,
    block: Value,
}

/// How a host function treats its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Callee {
    /// It checks their count.
    Method,
    /// It takes what it can, and spreads a lone Array.
    Block,
}

impl Arguments {
    pub(crate) fn bind<P: Parameters>(host: &Vm, args: Args, block: raw::Block, callee: Callee) -> Result<P> {
        let is_block = callee == Callee::Block;
        let mut arguments = host.enter(|vm| {
            let spread = args.values.first().filter(|_| is_block && P::MAX > 1 && P::MIN > 0 && args.values.len() == 1);
            let given = spread.and_then(|only| only.cast()).map_or(args.positional(), raw::Array::as_slice);
            host.count_copy(vm, given.len() * size_of::<Value>())?;
            let mut positional: Vec<_> = given.iter().map(|&value| host.hold(value)).collect();
            let mut keywords = args.keyword_hash(vm).map(|hash| host.hold(hash));
            positional.extend(keywords.take_if(|_| !P::KEYWORDS));
            if !is_block && !(P::MIN..=P::MAX).contains(&positional.len()) {
                return Err(vm.arity_error(positional.len(), P::MIN, Some(P::MAX).filter(|&max| max < usize::MAX)));
            }
            Ok(Arguments {
                positional: positional.into_iter(),
                keywords: keywords.unwrap_or_default(),
                block: host.hold(block),
            })
        })?;
        P::take(&mut arguments, host)
    }
}

impl<T: FromRuby> Parameters for T {
    const MIN: usize = *T::ARGUMENTS.start();
    const MAX: usize = *T::ARGUMENTS.end();

    fn take(arguments: &mut Arguments, vm: &Vm) -> Result<T> {
        T::from_ruby(&arguments.positional.by_ref().take(Self::MAX).next().unwrap_or_default(), vm)
    }
}

macro_rules! tuples {
    ($(($($type:ident)*))*) => {$(
        impl<$($type: Parameters),*> Parameters for ($($type,)*) {
            const MIN: usize = 0 $(+ $type::MIN)*;
            const MAX: usize = 0usize $(.saturating_add($type::MAX))*;
            const KEYWORDS: bool = $($type::KEYWORDS)||*;

            fn take(arguments: &mut Arguments, vm: &Vm) -> Result<Self> {
                Ok(($($type::take(arguments, vm)?,)*))
            }
        }
    )*};
}

tuples! { (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H) }

/// The remaining positional arguments.
#[derive(Clone, Debug)]
pub struct Rest<T = Value>(pub Vec<T>);

impl<T: FromRuby> Parameters for Rest<T> {
    const MAX: usize = usize::MAX;

    fn take(arguments: &mut Arguments, vm: &Vm) -> Result<Rest<T>> {
        arguments.positional.by_ref().map(|value| T::from_ruby(&value, vm)).collect::<Result<_>>().map(Rest)
    }
}

/// The keyword arguments: a Hash, or nil if there are none.
///
/// ```
/// # #[cfg(feature = "compiler")] {
/// let vm = balas::Vm::new();
/// vm.define_function("greet", |vm, (name, keywords): (String, balas::Keywords)| {
///     let greeting: Option<String> = keywords.take(vm, "with")?;
///     keywords.finish(vm)?;
///     Ok(format!("{}, {name}", greeting.as_deref().unwrap_or("Hello")))
/// })?;
/// assert_eq!(vm.eval::<String>("greet('Ada', with: 'Hi')")?, "Hi, Ada");
/// assert_eq!(vm.eval::<()>("greet('Ada', loud: true)").unwrap_err().to_string(), "unknown keyword: :loud (ArgumentError)");
/// # }
/// # Ok::<(), balas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Keywords(pub Value);

impl Keywords {
    /// Removes and converts one keyword. It is required unless `T` is an `Option`.
    pub fn take<T: FromRuby>(&self, vm: &Vm, name: &str) -> Result<T> {
        let found =
            vm.read(&self.0, |raw, hash| Ok(raw::Keywords(hash.cast()).take(raw, name)?.map(|value| vm.hold(value))))?;
        if found.is_none() && T::MIN > 0 {
            return Err(Error::new(
                "ArgumentError",
                format!("missing keyword: {}", vm.inspect(&vm.value(Symbol(name))?)?),
            ));
        }
        vm.convert(&found.unwrap_or_default())
    }

    /// Gives an ArgumentError for any keyword that has not been taken.
    pub fn finish(&self, vm: &Vm) -> Result<()> {
        vm.read(&self.0, |vm, hash| raw::Keywords(hash.cast()).finish(vm))
    }
}

impl Parameters for Keywords {
    const KEYWORDS: bool = true;

    fn take(arguments: &mut Arguments, _: &Vm) -> Result<Keywords> {
        Ok(Keywords(core::mem::take(&mut arguments.keywords)))
    }
}

/// The block: a Proc, or nil if there is none.
///
/// ```
/// # #[cfg(feature = "compiler")] {
/// let vm = balas::Vm::new();
/// vm.define_function("count_to", |vm, (last, block): (i64, balas::Block)| {
///     (1..=last).try_for_each(|number| block.call(vm, (number,)))
/// })?;
/// assert_eq!(vm.eval::<i64>("count_to(100) { break it if it * it > 50 }")?, 8);
/// # }
/// # Ok::<(), balas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Block(pub Value);

impl Block {
    /// Whether there is one.
    pub fn is_given(&self) -> bool {
        !self.0.is_nil()
    }

    /// Yields to it, and converts its value.
    pub fn call<T: FromRuby>(&self, host: &Vm, arguments: impl IntoArguments) -> Result<T> {
        let arguments = arguments.into_arguments(host)?;
        host.run(|vm| {
            let values = arguments.iter().map(|value| host.open(vm, value)).collect::<raw::Result<Vec<_>>>()?;
            host.open(vm, &self.0).and_then(|block| vm.yield_to(block.cast(), &values))
        })
    }
}

impl Parameters for Block {
    fn take(arguments: &mut Arguments, _: &Vm) -> Result<Block> {
        Ok(Block(core::mem::take(&mut arguments.block)))
    }
}
