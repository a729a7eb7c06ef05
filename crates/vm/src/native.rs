//! Methods and primitives written in Rust.
//!
//! `#[method]` and `#[primitive]` turn a typed function into a [`Native`]. A parameter is any
//! [`FromValue`] type, `Option` of one if it may be left out, [`Rest`], [`Keywords`] or
//! [`Block`]. The result is any [`IntoValue`] type, or a [`Result`] of one.

use crate::{Args, Block, FromValue, Hash, IntoName, Result, Unwind, Value, Vm};

pub struct Native {
    /// `String#getbyte`, `Math.sqrt`, or a primitive's bare name.
    pub name: &'static str,
    pub required: u8,
    pub optional: u8,
    pub rest: bool,
    pub keywords: bool,
    pub declared_arity: Option<i8>,
    pub effects: Effects,
    /// The caller has checked the number of arguments.
    pub call: unsafe extern "C" fn(&mut Vm, Value, *const Value, ArgInfo, Block) -> Outcome,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// Calls no Ruby code once its arguments have the types it asks for. It may allocate and raise.
        const LEAF = 1;
        /// Reads or writes its caller's frame.
        const READS_CALLER = 1 << 1;
        /// Looks at `self`, or at the block. Compiled code need not allocate what it does not.
        const TAKES_SELF = 1 << 2;
        const TAKES_BLOCK = 1 << 3;
    }
}

impl Native {
    pub fn max(&self) -> Option<usize> {
        (!self.rest).then_some((self.required + self.optional) as usize)
    }

    pub fn accepts(&self, count: usize) -> bool {
        count >= self.required as usize && self.max().is_none_or(|max| count <= max)
    }

    /// What `Method#arity` reports.
    pub fn arity(&self) -> i32 {
        let fixed = self.optional == 0 && !self.rest && !self.keywords;
        self.declared_arity.map_or(if fixed { self.required as i32 } else { -1 }, i32::from)
    }
}

/// How many arguments there are, and whether the last is a Hash of keywords.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ArgInfo(pub usize);

impl ArgInfo {
    #[inline(always)]
    pub const fn new(count: usize, keywords: bool) -> ArgInfo {
        ArgInfo(count << 1 | keywords as usize)
    }
}

/// A `Result<Value>` in one word, for the C calling convention.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Outcome(pub u64);

impl Outcome {
    /// No value has these bits.
    pub const UNWIND: Outcome = Outcome(0x2c);

    #[inline(always)]
    pub fn into_result(self) -> Result<Value> {
        // SAFETY: anything else is a value.
        if self == Outcome::UNWIND { Err(Unwind::PENDING) } else { Ok(unsafe { Value::from_bits(self.0) }) }
    }
}

impl From<Result<Value>> for Outcome {
    #[inline(always)]
    fn from(result: Result<Value>) -> Outcome {
        result.map_or(Outcome::UNWIND, |value| Outcome(value.bits()))
    }
}

/// The remaining arguments. Keywords that no [`Keywords`] parameter took are a last Hash.
#[derive(Clone, Copy)]
pub struct Rest<'a> {
    values: &'a [Value],
    keywords: bool,
}

impl<'a> Rest<'a> {
    /// The same arguments, keywords still keywords, for passing on.
    pub fn args(self) -> Args<'a> {
        if self.keywords { Args::with_keyword_hash(self.values) } else { Args::new(self.values) }
    }

    pub fn as_slice(self) -> &'a [Value] {
        self.values
    }
}

impl core::ops::Deref for Rest<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.values
    }
}

/// The keywords of a call, as a Hash that the method may keep or change. Building it costs an
/// allocation, so a method whose keywords are on a hot path is better written in Ruby.
#[derive(Clone, Copy, Default)]
pub struct Keywords(pub Option<Hash>);

impl Keywords {
    /// Removes and returns one keyword.
    pub fn take(self, vm: &mut Vm, name: impl IntoName) -> Result<Option<Value>> {
        let Some(hash) = self.0 else { return Ok(None) };
        let name = name.into_name(vm);
        hash.remove(vm, name.into())
    }

    /// Raises ArgumentError for any keyword that has not been taken.
    pub fn finish(self, vm: &mut Vm) -> Result<()> {
        match self.0.filter(|hash| !hash.is_empty()) {
            Some(hash) => Err(vm.keyword_error("unknown", hash.iter().map(|(key, _)| key))),
            None => Ok(()),
        }
    }
}

/// Hands arguments to the code that the macros generate.
pub struct NativeCall<'a> {
    rest: Rest<'a>,
    block: Block,
}

impl<'a> NativeCall<'a> {
    /// # Safety
    /// `argv` has as many values as `info` says.
    #[inline(always)]
    pub unsafe fn run(
        vm: &mut Vm,
        argv: *const Value,
        info: ArgInfo,
        block: Block,
        body: impl FnOnce(&mut Vm, &mut NativeCall<'a>) -> Result<Value>,
    ) -> Outcome {
        let rest =
            Rest { values: unsafe { core::slice::from_raw_parts(argv, info.0 >> 1) }, keywords: info.0 & 1 == 1 };
        body(vm, &mut NativeCall { rest, block }).into()
    }

    #[inline(always)]
    pub fn keywords(&mut self) -> Keywords {
        let last = core::mem::take(&mut self.rest.keywords).then(|| self.rest.values.split_off_last());
        Keywords(last.flatten().and_then(|hash| hash.cast()))
    }

    #[inline(always)]
    pub fn required<T: FromValue>(&mut self, vm: &mut Vm) -> Result<T> {
        T::from_value(vm, self.rest.values.split_off_first().copied().unwrap_or_default())
    }

    #[inline(always)]
    pub fn optional<T: FromValue>(&mut self, vm: &mut Vm) -> Result<Option<T>> {
        self.rest.values.split_off_first().map(|&value| T::from_value(vm, value)).transpose()
    }

    #[inline(always)]
    pub fn rest(&mut self) -> Rest<'a> {
        Rest { keywords: self.rest.keywords && !self.rest.values.is_empty(), ..self.rest }
    }

    #[inline(always)]
    pub fn block(&self) -> Block {
        self.block
    }
}
