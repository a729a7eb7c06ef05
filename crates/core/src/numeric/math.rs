//! Math's functions, and their domains.

use super::Real;
use super::elementary::*;
use alloc::format;
use balas_vm::*;
use core::f64::consts::{LN_2, LOG10_2, PI};
use dashu_int::ops::{BitTest, UnsignedAbs};

#[inline(always)]
fn check_domain(vm: &mut Vm, name: &str, is_outside: bool) -> Result<()> {
    if is_outside {
        return Err(vm.error("Math::DomainError", format!("Numerical argument is out of domain - {name}")));
    }
    Ok(())
}

#[method(Math, "asinh", module_function, leaf)]
fn math_asinh(x: Real) -> f64 {
    asinh(x.0)
}

#[method(Math, "atan", module_function, leaf)]
fn math_atan(x: Real) -> f64 {
    atan(x.0)
}

#[method(Math, "cos", module_function, leaf)]
fn math_cos(x: Real) -> f64 {
    cos(x.0)
}

#[method(Math, "cosh", module_function, leaf)]
fn math_cosh(x: Real) -> f64 {
    cosh(x.0)
}

#[method(Math, "erf", module_function, leaf)]
fn math_erf(x: Real) -> f64 {
    erf(x.0)
}

#[method(Math, "erfc", module_function, leaf)]
fn math_erfc(x: Real) -> f64 {
    erfc(x.0)
}

#[method(Math, "exp", module_function, leaf)]
fn math_exp(x: Real) -> f64 {
    exp(x.0)
}

#[method(Math, "expm1", module_function, leaf)]
fn math_expm1(x: Real) -> f64 {
    expm1(x.0)
}

#[method(Math, "sin", module_function, leaf)]
fn math_sin(x: Real) -> f64 {
    sin(x.0)
}

#[method(Math, "sinh", module_function, leaf)]
fn math_sinh(x: Real) -> f64 {
    sinh(x.0)
}

#[method(Math, "tan", module_function, leaf)]
fn math_tan(x: Real) -> f64 {
    tan(x.0)
}

#[method(Math, "tanh", module_function, leaf)]
fn math_tanh(x: Real) -> f64 {
    tanh(x.0)
}

#[method(Math, "acos", module_function, leaf)]
fn math_acos(vm: &mut Vm, x: Real) -> Result<f64> {
    check_domain(vm, "acos", x.0.abs() > 1.0).map(|()| acos(x.0))
}

#[method(Math, "asin", module_function, leaf)]
fn math_asin(vm: &mut Vm, x: Real) -> Result<f64> {
    check_domain(vm, "asin", x.0.abs() > 1.0).map(|()| asin(x.0))
}

#[method(Math, "atanh", module_function, leaf)]
fn math_atanh(vm: &mut Vm, x: Real) -> Result<f64> {
    check_domain(vm, "atanh", x.0.abs() > 1.0).map(|()| atanh(x.0))
}

#[method(Math, "acosh", module_function, leaf)]
fn math_acosh(vm: &mut Vm, x: Real) -> Result<f64> {
    check_domain(vm, "acosh", x.0 < 1.0).map(|()| acosh(x.0))
}

#[method(Math, "log1p", module_function, leaf)]
fn math_log1p(vm: &mut Vm, x: Real) -> Result<f64> {
    check_domain(vm, "log1p", x.0 < -1.0).map(|()| log1p(x.0))
}

#[method(Math, "atan2", module_function, leaf)]
fn math_atan2(y: Real, x: Real) -> f64 {
    if x.0 == 0.0 && y.0 == 0.0 && x.0.is_sign_negative() { PI.copysign(y.0) } else { atan2(y.0, x.0) }
}

#[method(Math, "hypot", module_function, leaf)]
fn math_hypot(x: Real, y: Real) -> f64 {
    hypot(x.0, y.0)
}

#[method(Math, "sqrt", module_function, leaf)]
fn sqrt(vm: &mut Vm, x: Real) -> Result<f64> {
    // Adding zero turns -0.0 into 0.0.
    check_domain(vm, "sqrt", x.0 < 0.0).map(|()| libm::sqrt(x.0) + 0.0)
}

#[method(Math, "cbrt", module_function, leaf)]
fn math_cbrt(x: Real) -> f64 {
    let root = cbrt(x.0);
    // A Newton step, since some libraries are a digit off even for exact cubes.
    if root.is_finite() && root != 0.0 { (2.0 * root + x.0 / root / root) / 3.0 } else { root }
}

/// The argument of a logarithm as a float times a power of two, so that no Integer is too large.
fn scaled(vm: &mut Vm, name: &str, number: Value) -> Result<(f64, f64)> {
    let is_huge = |big: &Bignum| 8 * size_of_val(big.words()) >= f64::MAX_EXP as usize - 1;
    let (float, twos) = match number.cast().filter(is_huge).map(Bignum::to_big) {
        Some(big) if (&big).unsigned_abs().bit_len() >= f64::MAX_EXP as usize - 1 => {
            let excess = (&big).unsigned_abs().bit_len() - f64::MANTISSA_DIGITS as usize;
            ((big >> excess).to_f64().value(), excess as f64)
        }
        _ => (vm.convert::<Real>(number)?.0, 0.0),
    };
    check_domain(vm, name, float < 0.0).map(|()| (float, twos))
}

#[method(Math, "log", module_function)]
fn math_log(vm: &mut Vm, x: Value, base: Option<Value>) -> Result<f64> {
    let (float, twos) = scaled(vm, "log", x)?;
    let Some(base) = base else { return Ok(log(float) + twos * LN_2) };
    scaled(vm, "log", base).map(|(base, base_twos)| (log2(float) + twos) / (log2(base) + base_twos))
}

#[method(Math, "log2", module_function)]
fn math_log2(vm: &mut Vm, x: Value) -> Result<f64> {
    scaled(vm, "log2", x).map(|(float, twos)| log2(float) + twos)
}

#[method(Math, "log10", module_function)]
fn math_log10(vm: &mut Vm, x: Value) -> Result<f64> {
    scaled(vm, "log10", x).map(|(float, twos)| log10(float) + twos * LOG10_2)
}

#[method(Math, "frexp", module_function, leaf)]
fn frexp(x: Real) -> (f64, i32) {
    libm::frexp(x.0)
}

#[method(Math, "ldexp", module_function, leaf)]
fn ldexp(x: Real, exponent: i32) -> f64 {
    libm::scalbn(x.0, exponent)
}

#[method(Math, "gamma", module_function, leaf)]
fn gamma(vm: &mut Vm, x: Real) -> Result<f64> {
    let is_whole = x.0 == libm::floor(x.0);
    check_domain(vm, "gamma", is_whole && x.0 < 0.0)?;
    // These factorials are exact in a Float.
    Ok(if is_whole && (1.0..=23.0).contains(&x.0) { (1..x.0 as u32).map(f64::from).product() } else { tgamma(x.0) })
}

#[method(Math, "lgamma", module_function, leaf)]
fn lgamma(vm: &mut Vm, x: Real) -> Result<(f64, i32)> {
    check_domain(vm, "lgamma", x.0 == f64::NEG_INFINITY).map(|()| libm::lgamma_r(x.0))
}
