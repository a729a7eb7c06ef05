//! Comparing and hashing a Struct or a Data.

use super::member_count;
use crate::equality::{Likeness, ordered_hash};
use balas_vm::*;

fn are_alike(vm: &mut Vm, record: Object, other: Value, likeness: Likeness) -> Result<bool> {
    let same_class = other.cast::<Object>().filter(|_| vm.class_of(other) == vm.class_of(record.into()));
    let (Some(other), count) = (same_class, member_count(vm, record)) else { return Ok(false) };
    let part = |vm: &Vm, at| (at < count).then(|| (record.get(vm, at), other.get(vm, at)));
    likeness.holds_for_parts(vm, (record.into(), other.into()), part)
}

#[method(Struct, "==")]
#[method(Data, "==")]
fn equal(vm: &mut Vm, this: Object, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Equal)
}

#[method(Struct, "eql?")]
#[method(Data, "eql?")]
fn eql(vm: &mut Vm, this: Object, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Eql)
}

#[method(Struct, "hash")]
#[method(Data, "hash")]
fn hash(vm: &mut Vm, this: Object) -> Result<Value> {
    let (class, count) = (Value::from(vm.class_of(this.into())), member_count(vm, this));
    ordered_hash(vm, this.into(), vm.hash_word(class.bits()) >> 2, |vm, at| (at < count).then(|| this.get(vm, at)))
}
