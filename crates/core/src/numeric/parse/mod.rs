//! Reading numbers from text. This file has String's lenient conversions, which ignore what follows the number.

mod reader;
mod strict;
mod value;

pub use strict::{explicit_float, explicit_integer, parse_float, parse_integer};

use super::{complex, rational};
use alloc::format;
use balas_vm::*;
use dashu_int::IBig;
use reader::Reader;

fn reader<'a>(vm: &mut Vm, text: Str) -> Result<Reader<'a>> {
    crate::encoding::check_ascii_compatible(vm, text).map(|()| Reader(text.bytes()))
}

fn check_radix(vm: &mut Vm, radix: i32) -> Result<i32> {
    if matches!(radix, -36..=0 | 2..=36) {
        return Ok(radix);
    }
    Err(vm.error(Builtin::ArgumentError, format!("invalid radix {}", radix.unsigned_abs())))
}

fn leading_integer(vm: &mut Vm, text: Str, radix: i32) -> Result<IBig> {
    reader(vm, text)?.integer(vm, radix).unwrap_or(Ok(IBig::ZERO))
}

#[method(String, "to_i", leaf)]
fn to_i(vm: &mut Vm, this: Str, radix: Option<i32>) -> Result<Value> {
    match radix.unwrap_or(10) {
        radix @ ..0 => Err(vm.error(Builtin::ArgumentError, format!("invalid radix {radix}"))),
        radix @ 2..=36 if let Some(plain) = plain_integer(this, radix as u32) => Ok(Value::small(plain)),
        radix => check_radix(vm, radix).and_then(|radix| leading_integer(vm, this, radix)).into_value(vm),
    }
}

/// The usual case: nothing but digits, too few to overflow a small Integer.
#[inline]
fn plain_integer(text: Str, radix: u32) -> Option<i64> {
    let add = |sum: i64, &digit: &u8| Some(sum * i64::from(radix) + i64::from(char::from(digit).to_digit(radix)?));
    let is_short =
        (1..=if radix <= 10 { 18 } else { 11 }).contains(&text.len()) && text.encoding().is_ascii_compatible();
    is_short.then(|| text.bytes().iter().try_fold(0, add))?
}

#[method(String, "hex", leaf)]
fn hex(vm: &mut Vm, this: Str) -> Result<IBig> {
    leading_integer(vm, this, 16)
}

#[method(String, "oct", leaf)]
fn oct(vm: &mut Vm, this: Str) -> Result<IBig> {
    leading_integer(vm, this, -8)
}

#[method(String, "to_f", leaf)]
fn to_f(vm: &mut Vm, this: Str) -> Result<f64> {
    Ok(reader(vm, this)?.float(false).unwrap_or_default())
}

#[method(String, "to_r", leaf)]
fn to_r(vm: &mut Vm, this: Str) -> Result<Value> {
    if let Some(plain) = plain_integer(this, 10) {
        return rational(vm, Value::small(plain), Value::small(1));
    }
    let mut reader = reader(vm, this)?;
    reader.skip_spaces();
    match reader.ratio() {
        Some(ratio) => ratio.to_rational(vm),
        None => rational(vm, Value::small(0), Value::small(1)),
    }
}

#[method(String, "to_c")]
fn to_c(vm: &mut Vm, this: Str) -> Result<Value> {
    let number = reader(vm, this)?.complex(vm)?;
    Ok(number.unwrap_or_else(|| complex(vm, Value::small(0), Value::small(0))))
}
