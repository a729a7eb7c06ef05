//! `Integer()`, `Float()`, `Rational()` and `Complex()`, which insist that only spaces follow the number.

use super::{Reader, check_radix, plain_integer, reader};
use crate::numeric::{approximate, float};
use alloc::format;
use balas_vm::*;
use dashu_int::IBig;

/// Reads all of `text`, for the conversion function `name`.
fn strictly<T>(
    vm: &mut Vm,
    text: Str,
    name: &str,
    read: impl FnOnce(&mut Vm, &mut Reader) -> Result<Option<T>>,
) -> Result<T> {
    let mut reader = reader(vm, text)?;
    if let Some(number) = read(vm, &mut reader)?.filter(|_| reader.is_finished()) {
        return Ok(number);
    }
    let message = match (text.bytes().contains(&0), name) {
        (true, "Float") => "string for Float contains null byte".into(),
        (true, _) => "string contains null byte".into(),
        (false, _) => format!("invalid value for {name}(): {}", vm.inspect(text.into())?.lossy()),
    };
    Err(vm.error(Builtin::ArgumentError, message))
}

#[primitive]
pub fn parse_integer(vm: &mut Vm, text: Str, radix: i32) -> Result<IBig> {
    let radix = check_radix(vm, radix)?;
    strictly(vm, text, "Integer", |vm, reader| reader.integer(vm, radix).transpose())
}

pub fn parse_float(vm: &mut Vm, text: Str) -> Result<f64> {
    strictly(vm, text, "Float", |_, reader| Ok(reader.float(true)))
}

/// Whether `value` is a String that `read` does not take whole. Learning that from an exception is far slower.
fn is_refused_text(value: Value, read: impl FnOnce(&mut Reader) -> bool) -> bool {
    let text = value.cast::<Str>().filter(|text| text.encoding().is_ascii_compatible());
    text.map(|text| Reader(text.bytes())).is_some_and(|mut reader| !(read(&mut reader) && reader.is_finished()))
}

#[primitive(leaf)]
fn is_not_integer_text(value: Value) -> bool {
    is_refused_text(value, |reader| reader.integer_digits(0).is_some())
}

#[primitive(leaf)]
fn is_not_float_text(value: Value) -> bool {
    is_refused_text(value, |reader| reader.float(true).is_some())
}

#[primitive]
fn parse_rational(vm: &mut Vm, text: Str) -> Result<Value> {
    let ratio = strictly(vm, text, "convert", |_, reader| {
        reader.skip_spaces();
        Ok(reader.ratio())
    })?;
    ratio.to_rational(vm)
}

#[primitive]
fn parse_complex(vm: &mut Vm, text: Str) -> Result<Value> {
    strictly(vm, text, "convert", |vm, reader| reader.complex(vm))
}

/// `Integer(value)`.
#[primitive]
pub fn explicit_integer(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.is_integer() {
        return Ok(value);
    }
    if let Some(float) = value.as_float() {
        return float::to_integer(vm, float);
    }
    if value.is_nil() {
        return Err(vm.error(Builtin::TypeError, "can't convert nil into Integer"));
    }
    let accept = |value: Value| value.is_integer().then_some(value);
    if !value.is::<Str>() {
        let implicit = vm.try_call(value, Name::TO_INT, &[]);
        if let Some(integer) = vm.rescue(implicit, Builtin::StandardError)?.ok().flatten().and_then(accept) {
            return Ok(integer);
        }
    }
    match vm.try_convert::<Str>(value)? {
        Some(text) if let Some(plain) = plain_integer(text, 10).filter(|_| text.bytes()[0] != b'0') => {
            Ok(vm.int(plain))
        }
        Some(text) => parse_integer(vm, text, 0).into_value(vm),
        None => vm.convert_by(value, "Integer", Name::TO_I, accept),
    }
}

/// `Float(value)`.
#[primitive]
pub fn explicit_float(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.as_float().is_some() {
        return Ok(value);
    }
    if let Some(float) = approximate(value) {
        return Ok(vm.float(float));
    }
    if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
        return Err(vm.error(Builtin::TypeError, format!("can't convert {} into Float", vm.kind_name(value))));
    }
    match vm.try_convert::<Str>(value)? {
        Some(text) => parse_float(vm, text).into_value(vm),
        None => vm.convert_by(value, "Float", Name::TO_F, |result| result.as_float().and(Some(result))),
    }
}
