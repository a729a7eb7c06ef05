//! C's types, as they appear in the signatures of entry points.

use std::cell::Cell;
use std::ffi::CStr;

use crate::prelude::*;

/// `ID`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Id(usize);

impl Id {
    pub const NONE: Id = Id(0);

    #[inline(always)]
    pub fn name(self) -> Name {
        Name(self.0 as u32)
    }

    /// An extension may keep an ID anywhere, so its name is never collected.
    pub fn pinned(vm: &mut Vm, name: Name) -> Id {
        vm.symbols.pin(name);
        Id(name.0 as usize)
    }
}

impl IntoValue for Id {
    fn into_value(self, _: &mut Vm) -> Result<Value> {
        Ok(self.name().into())
    }
}

impl FromValue for Id {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Id> {
        vm.convert(value).map(|name| Id::pinned(vm, name))
    }
}

/// A C string, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(pub *const c_char);

impl Text {
    pub const NULL: Text = Text(std::ptr::null());

    /// The bytes of a String that outlives C's use of them.
    pub fn of(string: Str) -> Text {
        Text(string.bytes().as_ptr().cast())
    }

    pub fn bytes<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: extensions pass null or a string that ends in a zero.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn required<'a>(self, vm: &mut Vm) -> Result<&'a [u8]> {
        self.bytes().ok_or_else(|| vm.error(Builtin::ArgumentError, "NULL pointer given"))
    }

    pub fn lossy<'a>(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.bytes().unwrap_or_default())
    }

    pub fn name(self, vm: &mut Vm) -> Name {
        vm.symbols.add(self.bytes().unwrap_or_default(), Encoding::UTF_8)
    }
}

impl IntoValue for Text {
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        Ok(self.bytes().map(|bytes| Str::new(vm, bytes, Encoding::UTF_8)).into())
    }
}

/// An `int` that is zero or not.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Truth(c_int);

impl Truth {
    pub fn holds(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        Truth(holds.into())
    }
}

impl IntoValue for Truth {
    fn into_value(self, _: &mut Vm) -> Result<Value> {
        Ok(self.holds().into())
    }
}

impl FromValue for Truth {
    fn from_value(_: &mut Vm, value: Value) -> Result<Truth> {
        Ok(value.is_truthy().into())
    }
}

/// A word that C passes to its own callback. It may be a value, a pointer or a number.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Word(pub usize);

impl Word {
    /// What must be kept alive for the word to stay meaningful.
    pub fn referent(self, vm: &Vm) -> Value {
        // SAFETY: it is used only as a symbol, which is immediate.
        let symbol = unsafe { Value::from_bits(self.0 as u64) }.as_symbol();
        vm.heap.object_at(self.0).unwrap_or(symbol.into())
    }
}

pub type Callback = unsafe extern "C" fn(Word) -> Value;

/// How many values there are behind the [`Values`] that follow.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Count(pub c_int);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Values(pub *const Value);

impl Values {
    /// # Safety
    /// There are that many.
    #[inline(always)]
    pub unsafe fn take<'a>(self, count: Count) -> &'a [Value] {
        unsafe { slice(self.0, count.0) }
    }
}

/// Whether a call's last argument is keywords: never, always, or as in the call to C.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Splat(c_int);

impl Splat {
    pub const NEVER: Splat = Splat(0);
    pub const AS_CALLED: Splat = Splat(3);

    /// Ask before calling any Ruby code.
    pub fn args<'a>(self, vm: &mut Vm, values: &'a [Value]) -> Result<Args<'a>> {
        let keywords = if self.0 == Splat::AS_CALLED.0 { invocation().keywords } else { self.0 != 0 };
        let Some((&last, positional)) = values.split_last().filter(|_| keywords) else { return Ok(Args::new(values)) };
        if last.is::<Hash>() {
            return Ok(Args::with_keyword_hash(values));
        }
        let (hash, converted): (Hash, _) = (vm.convert(last)?, Array::from_slice(vm, positional));
        converted.push(vm, hash);
        Ok(Args::with_keyword_hash(converted.as_slice()))
    }
}

/// What the callback of a `foreach` function answers.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Verdict(c_int);

impl Verdict {
    pub const CONTINUE: Verdict = Verdict(0);
    pub const STOP: Verdict = Verdict(1);
    pub const DELETE: Verdict = Verdict(2);
}

/// Reading variable arguments.
pub trait Arguments {
    /// # Safety
    /// The next argument is a `T`: an integer or a pointer.
    unsafe fn word<T: Copy>(&mut self) -> T;

    /// # Safety
    /// The next `count` arguments are values.
    #[inline(always)]
    unsafe fn values<'a>(&mut self, vm: &mut Vm, count: usize, buffer: &'a mut [Value; 8]) -> &'a [Value] {
        if let Some(values) = buffer.get_mut(..count) {
            values.fill_with(|| unsafe { self.word() });
            return values;
        }
        let array = Array::with_capacity(vm, count);
        (0..count).for_each(|_| array.push(vm, unsafe { self.word::<Value>() }));
        array.as_slice()
    }
}

impl Arguments for VaList<'_> {
    #[inline(always)]
    unsafe fn word<T: Copy>(&mut self) -> T {
        unsafe { std::mem::transmute_copy(&self.next_arg::<usize>()) }
    }
}

/// Where C wants a result, if it does.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const UNWANTED: Out<T> = Out(std::ptr::null_mut());

    /// # Safety
    /// It is null or a place for a `T`.
    pub unsafe fn at(place: *mut T) -> Out<T> {
        Out(place)
    }

    #[inline(always)]
    pub fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: extensions pass null or a place for a `T`.
            unsafe { self.0.write(value) }
        }
    }
}

/// # Safety
/// `start` has `count` items, unless there are none.
#[inline(always)]
pub unsafe fn slice<'a, T>(start: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count @ 1..) => unsafe { std::slice::from_raw_parts(start, count) },
        _ => &[],
    }
}

/// # Safety
/// The two are the ends of some bytes.
#[inline(always)]
pub unsafe fn between<'a>(start: *const u8, end: *const u8) -> &'a [u8] {
    unsafe { slice(start, (end as isize).wrapping_sub(start as isize)) }
}

/// `struct RBasic`, for the few changes that extensions make to a header and the VM does not.
#[repr(C)]
pub struct Basic {
    pub flags: Cell<u32>,
    shape: u32,
    pub class: Cell<Value>,
}

impl Basic {
    pub fn of<'a>(object: Value) -> Option<&'a Basic> {
        // SAFETY: the two have one layout.
        object.header().map(|header| unsafe { &*std::ptr::from_ref(header).cast() })
    }
}

pub fn errno() -> c_int {
    // SAFETY: each thread has one.
    unsafe { *libc::__errno_location() }
}

pub fn set_errno(number: c_int) {
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = number }
}
