//! Comparing and hashing arrays.

use crate::compare::builtin_order;
use crate::equality::{Likeness, is_long, ordered_hash};
use crate::recursion::guard;
use balas_vm::*;

/// At least how many leading elements are the very same values. Whole blocks compare in a few instructions.
fn identical_prefix(a: &[Value], b: &[Value]) -> usize {
    let is_same =
        |(a, b): &(&[Value; 8], &[Value; 8])| a.iter().zip(*b).fold(0, |bits, (a, b)| bits | a.bits() ^ b.bits()) == 0;
    8 * a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(is_same).count()
}

fn are_alike(vm: &mut Vm, a: Array, b: Array, likeness: Likeness) -> Result<bool> {
    if a == b || a.len() != b.len() {
        return Ok(a == b);
    }
    let same = identical_prefix(a.as_slice(), b.as_slice());
    let pair = |_: &Vm, at| a.get(same + at).zip(b.get(same + at));
    Ok(likeness.holds_for_parts(vm, (a.into(), b.into()), pair)? && a.len() == b.len())
}

#[method(Array, "==")]
fn equal(vm: &mut Vm, this: Array, other: Value) -> Result<bool> {
    match other.cast() {
        Some(other) => are_alike(vm, this, other, Likeness::Equal),
        None => Ok(vm.respond_to(other, Name::TO_ARY, false)? && vm.equal(other, this.into())?),
    }
}

#[method(Array, "eql?")]
fn eql(vm: &mut Vm, this: Array, other: Value) -> Result<bool> {
    other.cast().map_or(Ok(false), |other| are_alike(vm, this, other, Likeness::Eql))
}

#[method(Array, "hash")]
fn hash(vm: &mut Vm, this: Array) -> Result<Value> {
    ordered_hash(vm, this.into(), Type::Array as u64, |_, at| this.get(at))
}

#[method(Array, "<=>")]
fn order(vm: &mut Vm, this: Array, other: Value) -> Result<Value> {
    const SAME: Value = Value::small(0);
    let Some(other) = vm.try_convert::<Array>(other)? else { return Ok(Value::NIL) };
    if this == other {
        return Ok(SAME);
    }
    let pairs = || this.iter().zip(other.iter());
    let unsettled = pairs()
        .map(|(a, b)| if is_long(a) { None } else { builtin_order(a, b) })
        .enumerate()
        .find(|it| it.1.is_none_or(|it| it.is_ne()));
    let difference = match unsettled {
        Some((_, Some(order))) => Some(Value::small(order as i64)),
        Some((at, None)) => guard(vm, Name::CMP, this.into(), other.into(), |vm| {
            pairs().skip(at).map(|(a, b)| vm.call(a, Name::CMP, &[b])).find(|it| !matches!(it, Ok(SAME))).transpose()
        })?
        .flatten(),
        _ => None,
    };
    Ok(difference.unwrap_or(Value::small(this.len().cmp(&other.len()) as i64)))
}
