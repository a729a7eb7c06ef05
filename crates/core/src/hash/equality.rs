//! Comparing and hashing hashes.

use super::{each_entry, find_entry};
use crate::equality::{Likeness, container_hash, may_contain, mix};
use crate::recursion::guard;
use balas_vm::*;

/// Whether `large` has every entry of `small`.
fn is_within(vm: &mut Vm, small: Hash, large: Hash, likeness: Likeness) -> Result<bool> {
    let missing = find_entry(vm, small, |vm, key, value| {
        let is_there = large.get(vm, key)?.map_or(Ok(false), |theirs| likeness.holds(vm, value, theirs))?;
        Ok((!is_there).then_some(()))
    });
    missing.map(|missing| missing.is_none())
}

fn are_alike(vm: &mut Vm, hash: Hash, other: Value, likeness: Likeness) -> Result<bool> {
    let Some(other) = other.cast::<Hash>() else {
        return Ok(vm.respond_to(other, Name::TO_HASH, false)? && likeness.holds(vm, other, hash.into())?);
    };
    if hash == other || hash.is_empty() && other.is_empty() {
        return Ok(true);
    }
    if hash.len() != other.len() || hash.is_by_identity() != other.is_by_identity() {
        return Ok(false);
    }
    let compare = |vm: &mut Vm| is_within(vm, hash, other, likeness);
    if !hash.iter().any(|(key, value)| may_contain(key) || may_contain(value)) {
        return compare(vm);
    }
    Ok(guard(vm, likeness.name(), hash.into(), other.into(), compare)?.unwrap_or(true))
}

#[method(Hash, "==")]
fn equal(vm: &mut Vm, this: Hash, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Equal)
}

#[method(Hash, "eql?")]
fn eql(vm: &mut Vm, this: Hash, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Eql)
}

#[method(Hash, "hash")]
fn hash(vm: &mut Vm, this: Hash) -> Result<Value> {
    container_hash(vm, this.into(), |vm| {
        // A sum, because the order of the entries does not count.
        let mut sum = this.len() as u64;
        each_entry(vm, this, |vm, key, value| {
            let (key, value) = (vm.hash_of(key)?, vm.hash_of(value)?);
            sum = sum.wrapping_add(mix(vm, key, value));
            Ok(())
        })?;
        Ok(mix(vm, Type::Hash as u64, sum))
    })
}

#[method(Hash, "<=")]
fn is_subset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    Ok(this.len() <= other.len() && is_within(vm, this, other, Likeness::Equal)?)
}

#[method(Hash, "<")]
fn is_proper_subset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    Ok(this.len() < other.len() && is_subset(vm, this, other)?)
}

#[method(Hash, ">=")]
fn is_superset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    is_subset(vm, other, this)
}

#[method(Hash, ">")]
fn is_proper_superset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    is_proper_subset(vm, other, this)
}
