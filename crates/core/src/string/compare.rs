//! Equality, order and hashing.

use super::case;
use balas_vm::*;
use core::cmp::Ordering;

#[method(String, "==" | "===")]
fn equal(vm: &mut Vm, this: Str, other: Value) -> Result<bool> {
    match other.cast() {
        Some(other) => Ok(this.equals(other)),
        None => Ok(vm.respond_to(other, Name::TO_STR, false)? && vm.equal(other, this.into())?),
    }
}

#[method(String, "eql?", leaf)]
fn eql(this: Str, other: Value) -> bool {
    other.cast().is_some_and(|other| this.equals(other))
}

#[method(String, "hash", leaf)]
fn hash(vm: &mut Vm, this: Str) -> u64 {
    vm.hash_bytes(this.bytes()) >> 2
}

pub(crate) fn compare(this: Str, other: Str) -> Ordering {
    // Only its encoding can tell a string from another with the same bytes.
    let by_encoding = || match this.encoding().index().cmp(&other.encoding().index()) {
        order if order.is_eq() || this.is_empty() || this.is_ascii() && other.is_ascii() => Ordering::Equal,
        order => order,
    };
    this.bytes().cmp(other.bytes()).then_with(by_encoding)
}

#[method(String, "<=>")]
fn spaceship(vm: &mut Vm, this: Str, other: Value) -> Result<Value> {
    if let Some(other) = vm.try_convert(other)? {
        return compare(this, other).into_value(vm);
    }
    // The other may ask back.
    let reversed =
        crate::recursion::guard(vm, Name::CMP, this.into(), other, |vm| vm.try_call(other, Name::CMP, &[this.into()]))?;
    let Some(order) = reversed.flatten().and_then(Value::non_nil) else { return Ok(Value::NIL) };
    crate::compare::order_of(vm, order, other, this.into())?.reverse().into_value(vm)
}

#[method(String, "casecmp")]
fn casecmp(vm: &mut Vm, this: Str, other: Value) -> Result<Option<Ordering>> {
    let other = vm.try_convert::<Str>(other)?.filter(|&other| this.compatible_encoding(other).is_some());
    let narrow = |text: Str, from: usize| text.bytes()[from..].iter().map(u8::to_ascii_lowercase);
    let wide = |text: Str| {
        text.chars().map(|char| match char.code {
            Some(code @ ..0x80) => ((code as u8).to_ascii_lowercase(), &[][..]),
            _ => (0x80, char.bytes),
        })
    };
    Ok(other.map(|other| {
        if this.is_narrow() && other.is_narrow() {
            let blocks = this.bytes().as_chunks::<8>().0.iter().zip(other.bytes().as_chunks::<8>().0);
            let same = 8 * blocks.take_while(|(a, b)| a == b).count();
            narrow(this, same).cmp(narrow(other, same))
        } else {
            wide(this).cmp(wide(other))
        }
    }))
}

#[method(String, "casecmp?")]
fn is_same_but_for_case(vm: &mut Vm, this: Str, other: Value) -> Result<Option<bool>> {
    let Some(other) = vm.try_convert::<Str>(other)?.filter(|&other| this.compatible_encoding(other).is_some()) else {
        return Ok(None);
    };
    if this.is_ascii() && other.is_ascii() {
        return Ok(Some(this.bytes().eq_ignore_ascii_case(other.bytes())));
    }
    if this.equals(other) && !this.is_broken() && !this.encoding().is_dummy() {
        return Ok(Some(true));
    }
    Ok(Some(case::folded(vm, this)?.equals(case::folded(vm, other)?)))
}
