//! Values and errors: making them, and reading them.

use std::cell::OnceCell;
use std::ffi::{CString, c_char};
use std::ptr;

use balas::{Bytes, Error, FromRuby, Halt, IntoRuby, Result, Symbol, Value, Vm};

use crate::{items, text};

/// A Ruby value, which this keeps alive, or an error.
pub struct balas_value {
    pub(crate) result: Result<Value>,
    /// What has been lent to C, which lasts as long as this does.
    bytes: OnceCell<Option<Vec<u8>>>,
    error: OnceCell<Box<(balas_error, [CString; 3])>>,
}

/// A borrowed argument.
pub(crate) type Given<'a> = Option<&'a balas_value>;

impl balas_value {
    pub(crate) fn new(result: Result<Value>) -> balas_value {
        balas_value { result, bytes: OnceCell::new(), error: OnceCell::new() }
    }
}

pub(crate) fn give(make: impl FnOnce() -> Result<Value>) -> Box<balas_value> {
    Box::new(balas_value::new(make()))
}

/// Gives nil or an error.
pub(crate) fn perform(action: impl FnOnce() -> Result<()>) -> Box<balas_value> {
    give(|| action().map(|()| Value::NIL))
}

pub(crate) fn take(value: Given) -> Result<Value> {
    value.map_or(Ok(Value::NIL), |value| value.result.clone())
}

/// # Safety
/// `values` has `count` pointers, each null or to a value.
pub(crate) unsafe fn take_all(values: *const *const balas_value, count: usize) -> Result<Vec<Value>> {
    unsafe { items(values, count) }.iter().map(|value| take(unsafe { value.as_ref() })).collect()
}

#[repr(C)]
pub enum balas_error_kind {
    BALAS_EXCEPTION,
    /// A `break`, `return` or `throw` is passing through a host function, which should return this.
    BALAS_JUMP,
    BALAS_MEMORY_LIMIT,
    BALAS_STEP_LIMIT,
    BALAS_TIME_LIMIT,
    BALAS_INTERRUPTED,
}

#[repr(C)]
pub struct balas_error {
    pub kind: balas_error_kind,
    /// Empty unless it is an exception.
    pub class_name: *const c_char,
    pub message: *const c_char,
    /// A line for each frame, innermost first.
    pub backtrace: *const c_char,
}

fn describe(error: &Error) -> (balas_error, [CString; 3]) {
    use balas_error_kind::*;
    let kind = match error {
        Error::Jump(_) => BALAS_JUMP,
        Error::Halted(Halt::Memory) => BALAS_MEMORY_LIMIT,
        Error::Halted(Halt::Steps) => BALAS_STEP_LIMIT,
        Error::Halted(Halt::Time) => BALAS_TIME_LIMIT,
        Error::Halted(Halt::Interrupt) => BALAS_INTERRUPTED,
        _ => BALAS_EXCEPTION,
    };
    let texts = match error.exception() {
        Some(exception) => [exception.class.clone(), exception.message.clone(), exception.backtrace.join("\n")],
        None => [String::new(), error.to_string(), String::new()],
    };
    let texts = texts.map(|text| CString::new(text.replace('\0', "\\0")).unwrap_or_default());
    let [class_name, message, backtrace] = texts.each_ref().map(|text| text.as_ptr());
    (balas_error { kind, class_name, message, backtrace }, texts)
}

/// NULL unless `value` is an error. The result lasts as long as `value`.
#[unsafe(no_mangle)]
pub extern "C" fn balas_error_of(value: Option<&balas_value>) -> Option<&balas_error> {
    let (cell, error) = (&value?.error, value?.result.as_ref().err()?);
    Some(&cell.get_or_init(|| describe(error).into()).0)
}

/// An exception, for a host function to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_exception(class_name: *const c_char, message: *const c_char) -> Box<balas_value> {
    give(|| Err(unsafe { Error::new(text(class_name)?, text(message)?) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn balas_free(value: Option<Box<balas_value>>) {
    drop(value);
}

/// Another handle to the same object, as for keeping or returning an argument.
#[unsafe(no_mangle)]
pub extern "C" fn balas_keep(value: Option<&balas_value>) -> Box<balas_value> {
    give(|| take(value))
}

#[unsafe(no_mangle)]
pub extern "C" fn balas_bool(vm: &Vm, truth: bool) -> Box<balas_value> {
    give(|| truth.into_ruby(vm))
}

#[unsafe(no_mangle)]
pub extern "C" fn balas_integer(vm: &Vm, number: i64) -> Box<balas_value> {
    give(|| number.into_ruby(vm))
}

#[unsafe(no_mangle)]
pub extern "C" fn balas_float(vm: &Vm, number: f64) -> Box<balas_value> {
    give(|| number.into_ruby(vm))
}

/// A UTF-8 String.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_string(vm: &Vm, contents: *const c_char) -> Box<balas_value> {
    give(|| vm.value(unsafe { text(contents) }?))
}

/// A binary String.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_bytes(vm: &Vm, bytes: *const c_char, length: usize) -> Box<balas_value> {
    give(|| vm.value(Bytes(unsafe { items(bytes.cast::<u8>(), length) })))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_symbol(vm: &Vm, name: *const c_char) -> Box<balas_value> {
    give(|| vm.value(Symbol(unsafe { text(name) }?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_array(vm: &Vm, values: *const *const balas_value, count: usize) -> Box<balas_value> {
    give(|| vm.array(unsafe { take_all(values, count) }?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_hash(
    vm: &Vm,
    keys: *const *const balas_value,
    values: *const *const balas_value,
    count: usize,
) -> Box<balas_value> {
    give(|| vm.hash(unsafe { take_all(keys, count)?.into_iter().zip(take_all(values, count)?) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn balas_is_nil(value: Option<&balas_value>) -> bool {
    take(value).is_ok_and(|value| value.is_nil())
}

/// False for nil, false and errors.
#[unsafe(no_mangle)]
pub extern "C" fn balas_is_truthy(value: Option<&balas_value>) -> bool {
    take(value).is_ok_and(|value| value.is_truthy())
}

fn store<T: FromRuby>(vm: &Vm, value: Given, into: &mut std::mem::MaybeUninit<T>) -> bool {
    take(value).and_then(|value| T::from_ruby(&value, vm)).map(|converted| into.write(converted)).is_ok()
}

/// Converts as core methods do, and says whether that worked.
#[unsafe(no_mangle)]
pub extern "C" fn balas_to_integer(
    vm: &Vm,
    value: Option<&balas_value>,
    number: &mut std::mem::MaybeUninit<i64>,
) -> bool {
    store(vm, value, number)
}

/// Converts as core methods do, and says whether that worked.
#[unsafe(no_mangle)]
pub extern "C" fn balas_to_float(
    vm: &Vm,
    value: Option<&balas_value>,
    number: &mut std::mem::MaybeUninit<f64>,
) -> bool {
    store(vm, value, number)
}

/// A String's bytes and then a zero, or NULL for anything else. They are copied at the first call, and last
/// as long as `value`. `length` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_to_string(vm: &Vm, value: Option<&balas_value>, length: *mut usize) -> *const c_char {
    let copy =
        || take(value).and_then(|value| vm.convert(&value)).ok().map(|Bytes(bytes): Bytes| [bytes, vec![0]].concat());
    let Some(Some(bytes)) = value.map(|value| value.bytes.get_or_init(copy)) else { return ptr::null() };
    if !length.is_null() {
        unsafe { length.write(bytes.len() - 1) };
    }
    bytes.as_ptr().cast()
}
