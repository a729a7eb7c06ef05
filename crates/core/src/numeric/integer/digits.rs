//! `Integer#digits`.

use super::{ZERO, big, is_negative};
use alloc::format;
use balas_vm::*;
use dashu_int::{IBig, Sign, ops::DivRem};

#[method(Integer, "digits", leaf)]
fn digits(vm: &mut Vm, this: Value, base: Option<IBig>) -> Result<Array> {
    let base = base.unwrap_or(10.into());
    if base < 2.into() {
        let message =
            if base.sign() == Sign::Negative { "negative radix".into() } else { format!("invalid radix {base}") };
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if is_negative(this) {
        return Err(vm.error("Math::DomainError", "out of domain"));
    }
    let (digits, number) = (Array::new(vm), big(this));
    if let (Some(small), Ok(base)) = (this.as_small(), i64::try_from(&base)) {
        let quotients = core::iter::successors(Some(small), |rest| Some(rest / base).filter(|&rest| rest > 0));
        quotients.for_each(|rest| digits.push(vm, Value::small(rest % base)));
        return Ok(digits);
    }
    let mut powers = alloc::vec![base];
    while let Some(last) = powers.last().filter(|&last| *last <= number) {
        powers.push(last * last);
    }
    push_digits(vm, digits, number, &powers[..powers.len() - 1]);
    while digits.len() > 1 && digits.at(-1) == ZERO {
        digits.pop();
    }
    Ok(digits)
}

/// Splits in halves by the base's repeated squares, since peeling one digit at a time is quadratic.
fn push_digits(vm: &mut Vm, digits: Array, number: IBig, powers: &[IBig]) {
    let Some((power, lower)) = powers.split_last() else {
        let digit = vm.big(&number);
        return digits.push(vm, digit);
    };
    let (high, low) = number.div_rem(power);
    push_digits(vm, digits, low, lower);
    push_digits(vm, digits, high, lower);
}
