//! Reading and writing entries and defaults.

use super::find_entry;
use alloc::format;
use balas_vm::*;

#[method(Hash, "[]")]
fn get(vm: &mut Vm, this: Hash, key: Value) -> Result<Value> {
    this.fetch_or_default(vm, key)
}

#[method(Hash, "[]=" | "store")]
fn store(vm: &mut Vm, this: Hash, key: Value, value: Value) -> Result<Value> {
    super::hash_store(vm, this, key, value).map(|()| value)
}

#[method(Hash, "size" | "length", leaf)]
fn size(this: Hash) -> usize {
    this.len()
}

#[method(Hash, "empty?", leaf)]
fn is_empty(this: Hash) -> bool {
    this.is_empty()
}

#[method(Hash, "include?" | "key?" | "has_key?" | "member?")]
fn has_key(vm: &mut Vm, this: Hash, key: Value) -> Result<bool> {
    this.get(vm, key).map(|found| found.is_some())
}

#[method(Hash, "rassoc")]
fn rassoc(vm: &mut Vm, this: Hash, wanted: Value) -> Result<Option<(Value, Value)>> {
    find_entry(vm, this, |vm, key, value| Ok(vm.equal(value, wanted)?.then_some((key, value))))
}

#[method(Hash, "has_value?" | "value?")]
fn has_value(vm: &mut Vm, this: Hash, value: Value) -> Result<bool> {
    rassoc(vm, this, value).map(|found| found.is_some())
}

#[method(Hash, "key")]
fn key(vm: &mut Vm, this: Hash, value: Value) -> Result<Option<Value>> {
    Ok(rassoc(vm, this, value)?.map(|(key, _)| key))
}

#[method(Hash, "assoc")]
fn assoc(vm: &mut Vm, this: Hash, wanted: Value) -> Result<Option<(Value, Value)>> {
    if this.is_empty() {
        return Ok(None);
    }
    match this.get(vm, wanted)? {
        None => find_entry(vm, this, |vm, key, value| Ok(vm.equal(wanted, key)?.then_some((key, value)))),
        found => Ok(found.map(|value| (wanted, value))),
    }
}

#[method(Hash, "dig")]
fn dig(vm: &mut Vm, this: Hash, key: Value, path: Rest) -> Result<Value> {
    let value = this.fetch_or_default(vm, key)?;
    crate::dig::dig(vm, value, &path)
}

#[method(Hash, "values_at")]
fn values_at(vm: &mut Vm, this: Hash, keys: Rest) -> Result<Array> {
    let values = Array::with_capacity(vm, keys.len());
    keys.iter().try_for_each(|&key| this.fetch_or_default(vm, key).map(|value| values.push(vm, value)))?;
    Ok(values)
}

#[method(Hash, "keys", leaf)]
fn keys(vm: &mut Vm, this: Hash) -> Array {
    this.column(vm, |key, _| key)
}

#[method(Hash, "values", leaf)]
fn values(vm: &mut Vm, this: Hash) -> Array {
    this.column(vm, |_, value| value)
}

#[method(Hash, "to_a", leaf)]
fn to_a(vm: &mut Vm, this: Hash) -> Array {
    let pairs = Array::with_capacity(vm, this.len());
    for (key, value) in this.iter() {
        let pair = Array::from_slice(vm, &[key, value]);
        pairs.push(vm, pair);
    }
    pairs
}

#[method(Hash, "flatten")]
fn flatten(vm: &mut Vm, this: Hash, depth: Option<i32>) -> Result<Array> {
    let pairs = to_a(vm, this);
    Ok(crate::array::flattened(vm, pairs, depth.unwrap_or(1).into())?.unwrap_or(pairs))
}

#[method(Hash, "delete")]
fn delete(vm: &mut Vm, this: Hash, key: Value, block: Block) -> Result<Value> {
    match super::hash_remove(vm, this, key)? {
        None if block.is_some() => vm.yield_to(block, &[key]),
        removed => Ok(removed.into()),
    }
}

#[method(Hash, "shift", leaf)]
fn shift(vm: &mut Vm, this: Hash) -> Result<Option<(Value, Value)>> {
    vm.check_frozen(this)?;
    let Some(first) = this.next_position(0) else { return Ok(None) };
    let entry = this.entry_at(first);
    this.remove_at(first);
    Ok(entry)
}

#[method(Hash, "clear", leaf)]
fn clear(vm: &mut Vm, this: Hash) -> Result<Hash> {
    vm.check_frozen(this)?;
    this.clear();
    Ok(this)
}

#[method(Hash, "rehash")]
fn rehash(vm: &mut Vm, this: Hash) -> Result<Hash> {
    if this.is_iterating() {
        return Err(vm.error(Builtin::RuntimeError, "rehash during iteration"));
    }
    vm.check_frozen(this)?;
    this.rehash(vm).map(|()| this)
}

#[method(Hash, "compare_by_identity")]
fn compare_by_identity(vm: &mut Vm, this: Hash) -> Result<Hash> {
    if this.is_by_identity() {
        return Ok(this);
    }
    vm.check_frozen(this)?;
    if this.is_iterating() {
        return Err(vm.error(Builtin::RuntimeError, "compare_by_identity during iteration"));
    }
    this.set_by_identity(vm, true).map(|()| this)
}

#[method(Hash, "compare_by_identity?", leaf)]
fn is_by_identity(this: Hash) -> bool {
    this.is_by_identity()
}

#[method(Hash, "default")]
fn default(vm: &mut Vm, this: Hash, key: Option<Value>) -> Result<Value> {
    let Some(proc) = default_proc(this) else { return Ok(this.default()) };
    key.map_or(Ok(Value::NIL), |key| vm.call_proc(proc, Args::new(&[this.into(), key]), None))
}

#[method(Hash, "default=", leaf)]
fn set_default(vm: &mut Vm, this: Hash, default: Value) -> Result<Value> {
    vm.check_frozen(this)?;
    this.set_default(vm, default, false);
    Ok(default)
}

#[method(Hash, "default_proc", leaf)]
fn default_proc(this: Hash) -> Option<Proc> {
    this.default().cast().filter(|_| this.default_is_proc())
}

#[method(Hash, "default_proc=")]
pub fn set_default_proc(vm: &mut Vm, this: Hash, given: Value) -> Result<Value> {
    if given.is_nil() {
        return set_default(vm, this, given);
    }
    vm.check_frozen(this)?;
    let converted = if given.is::<Proc>() { Some(given) } else { vm.try_call(given, Name::TO_PROC, &[])? };
    let Some(proc) = converted.and_then(Value::cast::<Proc>) else {
        let message = format!("wrong default_proc type {} (expected Proc)", vm.class_name_of(given));
        return Err(vm.error(Builtin::TypeError, message));
    };
    if proc.is_lambda() {
        let arity = vm.call(proc.into(), "arity", &[])?.as_small().unwrap_or(-1);
        if !matches!(arity, 2 | -3..=-1) {
            let message =
                format!("default_proc takes two arguments (2 for {})", if arity < 0 { !arity } else { arity });
            return Err(vm.error(Builtin::TypeError, message));
        }
    }
    this.set_default(vm, proc.into(), true);
    Ok(given)
}
