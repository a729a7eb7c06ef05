//! Integers as endless strings of two's complement bits.

use super::{MAX_BITS, big, check_bits, is_negative, long_pair, on_wide};
use crate::numeric::{coerce, coercion_failed, words};
use balas_vm::interp::operators::Operator;
use balas_vm::*;
use core::ops::{BitAnd, BitOr, BitXor};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig, Word};

#[inline(always)]
fn combine<T: BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>>(a: T, operator: Operator, b: T) -> T {
    match operator {
        Operator::And => a & b,
        Operator::Or => a | b,
        _ => a ^ b,
    }
}

#[inline(always)]
fn bitwise(vm: &mut Vm, a: Value, operator: Operator, b: Value) -> Result<Value> {
    if let Some(bits) = on_wide(a, b, |a, b| Some(combine(a, operator, b))) {
        return Ok(vm.wide(bits));
    }
    if let Some((a, b)) = long_pair(a, b).filter(|(a, b)| !a.is_negative() && !b.is_negative()) {
        return Ok(words::bitwise(vm, a, b, |a, b| combine(a, operator, b)));
    }
    match b.as_big() {
        Some(b) => Ok(vm.big(&combine(big(a), operator, b))),
        None => match coerce(vm, a, b)? {
            (x, y) if vm.respond_to(x, operator.name(), false)? => vm.call(x, operator.name(), &[y]),
            _ => Err(coercion_failed(vm, a, b)),
        },
    }
}

#[method(Integer, "&")]
fn and(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    bitwise(vm, this, Operator::And, other)
}

#[method(Integer, "|")]
fn or(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    bitwise(vm, this, Operator::Or, other)
}

#[method(Integer, "^")]
fn xor(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    bitwise(vm, this, Operator::Xor, other)
}

#[method(Integer, "~", leaf)]
fn not(vm: &mut Vm, this: Value) -> Value {
    this.as_small().map_or_else(|| vm.big(&!big(this)), |small| Value::small(!small))
}

fn shifted(vm: &mut Vm, number: IBig, left: IBig) -> Result<IBig> {
    let distance = usize::try_from((&left).unsigned_abs()).unwrap_or(usize::MAX);
    if left.sign() == Sign::Negative || number.is_zero() {
        let all_bits = (&number).unsigned_abs().bit_len();
        return Ok(number >> distance.min(all_bits));
    }
    if distance as u64 >= MAX_BITS {
        return Err(vm.error(Builtin::RangeError, "shift width too big"));
    }
    check_bits(vm, (distance + size_of_val(number.as_sign_words().1) * 8) as u64)?;
    Ok(number << distance)
}

#[method(Integer, "<<")]
fn shift_left(vm: &mut Vm, this: Value, distance: Value) -> Result<Value> {
    let fitting = |number: i128, distance| Some(number.checked_shl(distance)?).filter(|&it| it >> distance == number);
    if let Some(result) = on_wide(this, distance, |number, distance| fitting(number, distance.try_into().ok()?)) {
        return Ok(vm.wide(result));
    }
    let distance: IBig = vm.convert(distance)?;
    match this.cast::<Bignum>().filter(|big| big.words().len() > 2).zip(u16::try_from(&distance).ok()) {
        Some((number, distance)) => Ok(words::shift_left(vm, number, distance.into())),
        None => shifted(vm, big(this), distance).into_value(vm),
    }
}

#[method(Integer, ">>")]
fn shift_right(vm: &mut Vm, this: Value, distance: Value) -> Result<Value> {
    if let Some(result) = on_wide(this, distance, |number, distance| number.checked_shr(distance.try_into().ok()?)) {
        return Ok(vm.wide(result));
    }
    let distance: IBig = vm.convert(distance)?;
    shifted(vm, big(this), -distance).into_value(vm)
}

#[method(Integer, "[]")]
fn bits(vm: &mut Vm, this: Value, index: Value, len: Option<Value>) -> Result<Value> {
    if len.is_some() || vm.range_parts(index).is_some() {
        return match len {
            Some(len) => crate::runtime::call(vm, "bit_field", &[this, index, len]),
            None => crate::runtime::call(vm, "bit_range", &[this, index]),
        };
    }
    let index = vm.to_integer(index)?;
    let position = index.as_small().and_then(|index| usize::try_from(index).ok());
    let is_set = !is_negative(index)
        && position.map_or(is_negative(this), |position| match this.cast::<Bignum>() {
            // Reading each bit of a long number must not copy it each time.
            Some(big) if !big.is_negative() => big
                .words()
                .get(position / Word::BITS as usize)
                .is_some_and(|word| word >> (position % Word::BITS as usize) & 1 == 1),
            _ => big(this).bit(position),
        });
    Ok(Value::small(is_set.into()))
}

/// A number whose lowest `len` bits are those of a long, positive `number` from `start` on. It reads no others.
#[primitive(leaf)]
fn shift_for_field(vm: &mut Vm, number: Value, start: Value, len: Value) -> Option<Value> {
    let words = number.cast().filter(|number: &Bignum| !number.is_negative())?.words();
    let (start, len) = (usize::try_from(start.as_small()?).ok()?, usize::try_from(len.as_small()?).ok()?);
    let width = Word::BITS as usize;
    let field = words.get(start / width..=start.checked_add(len)? / width)?;
    Some(vm.big(&(UBig::from_words(field) >> (start % width)).into()))
}

#[method(Integer, "bit_length", leaf)]
fn bit_length(this: Value) -> usize {
    if let Some(small) = this.as_small() {
        return (i64::BITS - (small ^ small >> 63).leading_zeros()) as usize;
    }
    let words = this.cast().map_or(&[][..], Bignum::words);
    // The two's complement of a negative power of two needs one bit less.
    let is_power =
        || words.split_last().is_some_and(|(top, low)| top.is_power_of_two() && low.iter().all(|&word| word == 0));
    magnitude_bits(words) - usize::from(is_negative(this) && is_power())
}

fn magnitude_bits(words: &[Word]) -> usize {
    words.last().map_or(0, |top| words.len() * Word::BITS as usize - top.leading_zeros() as usize)
}

#[method(Integer, "size", leaf)]
fn size(this: Value) -> usize {
    this.cast().map_or(8, |big: Bignum| magnitude_bits(big.words()).div_ceil(8))
}
