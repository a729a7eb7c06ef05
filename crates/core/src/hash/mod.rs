//! Hash. This file has the primitives of its Ruby half, and of the classes that keep a table.

mod access;
mod build;
mod equality;
mod text;

use alloc::format;
use balas_vm::*;

/// Runs `visit` on each entry until it gives a result. Meanwhile the hash refuses new keys.
fn find_entry<T>(
    vm: &mut Vm,
    hash: Hash,
    mut visit: impl FnMut(&mut Vm, Value, Value) -> Result<Option<T>>,
) -> Result<Option<T>> {
    hash.begin_iteration();
    let found = hash.iter().find_map(|(key, value)| visit(vm, key, value).transpose());
    hash.end_iteration();
    found.transpose()
}

fn each_entry(vm: &mut Vm, hash: Hash, mut visit: impl FnMut(&mut Vm, Value, Value) -> Result<()>) -> Result<()> {
    find_entry(vm, hash, |vm, key, value| visit(vm, key, value).map(|()| None::<()>)).map(drop)
}

#[primitive(leaf)]
fn hash_begin_iteration(hash: Hash) {
    hash.begin_iteration();
}

#[primitive(leaf)]
fn hash_end_iteration(hash: Hash) {
    hash.end_iteration();
}

#[primitive(leaf)]
fn hash_next_index(hash: Hash, from: usize) -> Option<Value> {
    hash.next_position(from).map(|at| Value::small(at as i64))
}

#[primitive(leaf)]
fn hash_key_at(hash: Hash, at: usize) -> Option<Value> {
    hash.entry_at(at).map(|(key, _)| key)
}

#[primitive(leaf)]
fn hash_value_at(hash: Hash, at: usize) -> Option<Value> {
    hash.entry_at(at).map(|(_, value)| value)
}

#[primitive]
fn hash_set_value_at(vm: &mut Vm, hash: Hash, at: usize, value: Value) -> Result<()> {
    vm.check_frozen(hash)?;
    if hash.entry_at(at).is_some() {
        hash.set_value_at(vm, at, value);
    }
    Ok(())
}

#[primitive]
fn hash_remove_at(vm: &mut Vm, hash: Hash, at: usize) -> Result<()> {
    vm.check_frozen(hash).map(|()| hash.remove_at(at))
}

#[primitive(leaf)]
fn hash_size(this: Hash) -> usize {
    this.len()
}

#[primitive]
fn hash_get(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    hash.fetch_or_default(vm, key)
}

#[primitive]
fn hash_lookup(vm: &mut Vm, hash: Hash, key: Value, otherwise: Value) -> Result<Value> {
    Ok(hash.get(vm, key)?.unwrap_or(otherwise))
}

#[primitive]
fn hash_store(vm: &mut Vm, hash: Hash, key: Value, value: Value) -> Result<()> {
    vm.check_frozen(hash)?;
    hash.insert(vm, key, value)
}

#[primitive]
fn hash_remove(vm: &mut Vm, hash: Hash, key: Value) -> Result<Option<Value>> {
    vm.check_frozen(hash)?;
    hash.remove(vm, key)
}

/// Adds a key to a table of things seen, and tells whether it is new.
#[primitive]
fn hash_add(vm: &mut Vm, hash: Hash, key: Value) -> Result<bool> {
    let before = hash.len();
    hash.insert(vm, key, Value::TRUE).map(|()| hash.len() > before)
}

/// Adds `element` to the array under `key`.
#[primitive]
fn hash_append(vm: &mut Vm, hash: Hash, key: Value, element: Value) -> Result<()> {
    let existing = hash.get(vm, key)?.and_then(Value::cast::<Array>);
    let group = existing.unwrap_or_else(|| Array::new(vm));
    group.push(vm, element);
    if existing.is_some() { Ok(()) } else { hash.insert(vm, key, group.into()) }
}

#[primitive]
fn hash_increment(vm: &mut Vm, hash: Hash, key: Value) -> Result<()> {
    let count = hash.get(vm, key)?.unwrap_or(Value::small(0));
    if !count.is_integer() {
        return Err(vm.wrong_type(count, "Integer"));
    }
    let count = crate::numeric::integer::add(vm, count, Value::small(1))?;
    hash_store(vm, hash, key, count)
}

/// Stores a key and value given as an array of two. `index` says where `to_h` found it.
#[primitive]
fn hash_store_pair(vm: &mut Vm, hash: Hash, pair: Value, index: Nilable<i64>) -> Result<()> {
    let Some(array) = vm.try_convert::<Array>(pair)? else {
        let place = index.0.map(|index| format!(" at {index}")).unwrap_or_default();
        let message = format!("wrong element type {}{place} (expected array)", vm.class_name_of(pair));
        return Err(vm.error(Builtin::TypeError, message));
    };
    if let [key, value] = *array.as_slice() {
        return hash.insert(vm, key, value);
    }
    let fault = index.0.map_or("element has wrong array length".into(), |at| format!("wrong array length at {at}"));
    Err(vm.error(Builtin::ArgumentError, format!("{fault} (expected 2, was {})", array.len())))
}
