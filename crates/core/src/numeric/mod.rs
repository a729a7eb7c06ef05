//! Numbers. This file tells their kinds apart.

mod coerce;
mod elementary;
pub mod float;
pub mod integer;
mod math;
mod order;
mod pair;
pub mod parse;
mod round;
pub mod text;
pub(crate) mod words;

pub use pair::rational;

use crate::object::is_kind_of;
use alloc::format;
use balas_vm::*;
use coerce::{coerce, coerce_and_apply, coerce_and_compare, coercion_failed};
use pair::complex;

/// The nearest Float to an Integer or a Float.
#[inline(always)]
fn approximate(number: Value) -> Option<f64> {
    let quick = number.as_float().or_else(|| number.as_small().map(|small| small as f64));
    quick.or_else(|| number.cast().map(|big: Bignum| big.to_big().to_f64().value()))
}

/// Whether a value is an Integer or a Rational.
#[inline]
pub(crate) fn is_exact(value: Value) -> bool {
    value.is_integer() || value.heap_type() == Some(Type::Rational)
}

/// A Numeric, as a float.
#[derive(Clone, Copy)]
pub(crate) struct Real(pub f64);

impl FromValue for Real {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Real> {
        if let Some(float) = approximate(value) {
            return Ok(Real(float));
        }
        if !is_kind_of(vm, value, Builtin::Numeric) {
            return Err(vm.error(Builtin::TypeError, format!("can't convert {} into Float", vm.kind_name(value))));
        }
        vm.convert(value).map(Real)
    }
}

fn divided_by_zero(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::ZeroDivisionError, "divided by 0")
}
