//! Making hashes, and merging them.

use super::{access::set_default_proc, each_entry};
use alloc::format;
use balas_vm::*;

#[method(Hash, "initialize", private)]
fn initialize(vm: &mut Vm, this: Hash, default: Option<Value>, keywords: Keywords, block: Block) -> Result<Hash> {
    // It is only a hint, and a table grows in amortised constant time without it.
    keywords.take(vm, "capacity")?.map(|capacity| vm.convert::<i64>(capacity)).transpose()?;
    keywords.finish(vm)?;
    vm.check_frozen(this)?;
    match (default, block) {
        (Some(_), Some(_)) => return Err(vm.arity_error(1, 0, Some(0))),
        (None, Some(proc)) => set_default_proc(vm, this, proc.into()).map(drop)?,
        (default, None) => this.set_default(vm, default.into(), false),
    }
    Ok(this)
}

#[method(Hash, "[]", singleton)]
fn from_arguments(vm: &mut Vm, this: Module, arguments: Rest) -> Result<Hash> {
    let hash = Hash::with_class(vm, this);
    if let [only] = *arguments {
        if let Some(source) = vm.try_convert::<Hash>(only)? {
            hash.replace(vm, source);
            return if hash.is_by_identity() { hash.set_by_identity(vm, false).map(|()| hash) } else { Ok(hash) };
        }
        if let Some(pairs) = vm.try_convert::<Array>(only)? {
            return pairs
                .iter()
                .enumerate()
                .try_for_each(|(at, pair)| insert_loose_pair(vm, hash, at, pair))
                .map(|()| hash);
        }
    }
    if arguments.len() % 2 == 1 {
        return Err(vm.error(Builtin::ArgumentError, "odd number of arguments for Hash"));
    }
    arguments.as_chunks::<2>().0.iter().try_for_each(|pair| hash.insert(vm, pair[0], pair[1])).map(|()| hash)
}

/// Stores a pair whose value may be left out.
fn insert_loose_pair(vm: &mut Vm, hash: Hash, at: usize, pair: Value) -> Result<()> {
    let message = match vm.try_convert::<Array>(pair)? {
        Some(pair) if matches!(pair.len(), 1 | 2) => return hash.insert(vm, pair.at(0), pair.at(1)),
        Some(pair) => format!("invalid number of elements ({} for 1..2)", pair.len()),
        None => format!("wrong element type {} at {at} (expected array)", vm.kind_name(pair)),
    };
    Err(vm.error(Builtin::ArgumentError, message))
}

#[method(Hash, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Hash>> {
    vm.try_convert(value)
}

#[method(Kernel, "Hash", module_function)]
fn kernel_hash(vm: &mut Vm, value: Value) -> Result<Hash> {
    if value.is_nil() || value.cast().is_some_and(Array::is_empty) {
        return Ok(Hash::new(vm));
    }
    let hash = vm.try_convert(value)?;
    hash.ok_or_else(|| vm.error(Builtin::TypeError, format!("can't convert {} into Hash", vm.class_name_of(value))))
}

fn exactly_hash(vm: &mut Vm, value: Value) -> Result<Hash> {
    value.cast().ok_or_else(|| vm.wrong_type(value, "Hash"))
}

#[method(Hash, "ruby2_keywords_hash?", singleton, leaf)]
fn is_ruby2_keywords(vm: &mut Vm, hash: Value) -> Result<bool> {
    exactly_hash(vm, hash).map(Hash::is_ruby2_keywords)
}

#[method(Hash, "ruby2_keywords_hash", singleton, leaf)]
fn ruby2_keywords(vm: &mut Vm, hash: Value) -> Result<Hash> {
    let original = exactly_hash(vm, hash)?;
    let copy = duplicate(vm, original, vm.class_of(hash));
    vm.copy_fields(hash, copy.into());
    copy.mark_ruby2_keywords();
    Ok(copy)
}

fn take_on(vm: &mut Vm, hash: Hash, other: Hash) {
    hash.replace(vm, other);
    hash.set_default(vm, other.default(), other.default_is_proc());
}

/// A copy with the same default.
fn duplicate(vm: &mut Vm, hash: Hash, class: Module) -> Hash {
    let copy = if class == vm.essential(Builtin::Hash) { Hash::new(vm) } else { Hash::with_class(vm, class) };
    take_on(vm, copy, hash);
    copy
}

#[method(Hash, "replace")]
#[method(Hash, "initialize_copy", private)]
fn replace(vm: &mut Vm, this: Hash, other: Value) -> Result<Hash> {
    vm.check_frozen(this)?;
    let other = vm.convert(other)?;
    if this != other {
        if this.is_iterating() {
            return Err(vm.error(Builtin::RuntimeError, "can't replace hash during iteration"));
        }
        take_on(vm, this, other);
    }
    Ok(this)
}

#[primitive(leaf)]
fn hash_copy(vm: &mut Vm, this: Hash) -> Hash {
    this.copy(vm)
}

#[primitive(leaf)]
fn hash_empty_like(vm: &mut Vm, this: Hash) -> Result<Hash> {
    let hash = Hash::new(vm);
    if this.is_by_identity() { hash.set_by_identity(vm, true).map(|()| hash) } else { Ok(hash) }
}

#[primitive(leaf)]
fn hash_to_plain(vm: &mut Vm, this: Hash) -> Hash {
    let plain = vm.essential(Builtin::Hash);
    if vm.class_of(this.into()) == plain { this } else { duplicate(vm, this, plain) }
}

#[method(Hash, "to_hash", leaf)]
fn to_hash(this: Hash) -> Hash {
    this
}

#[method(Hash, "deconstruct_keys", leaf)]
fn deconstruct_keys(this: Hash, _keys: Value) -> Hash {
    this
}

#[method(Hash, "update" | "merge!")]
fn update(vm: &mut Vm, this: Hash, others: Rest, block: Block) -> Result<Hash> {
    vm.check_frozen(this)?;
    for &other in others.iter() {
        let other = vm.convert(other)?;
        each_entry(vm, other, |vm, key, mut value| {
            if block.is_some()
                && let Some(old) = this.get(vm, key)?
            {
                value = vm.yield_to(block, &[key, old, value])?;
            }
            super::hash_store(vm, this, key, value)
        })?;
    }
    Ok(this)
}

#[method(Hash, "merge")]
fn merge(vm: &mut Vm, this: Hash, others: Rest, block: Block) -> Result<Hash> {
    let copy = duplicate(vm, this, vm.class_of(this.into()));
    update(vm, copy, others, block)
}

#[method(Hash, "invert")]
fn invert(vm: &mut Vm, this: Hash) -> Result<Hash> {
    let inverse = Hash::with_capacity(vm, this.len());
    each_entry(vm, this, |vm, key, value| inverse.insert(vm, value, key)).map(|()| inverse)
}

#[method(Hash, "slice")]
fn slice(vm: &mut Vm, this: Hash, keys: Rest) -> Result<Hash> {
    let result = hash_empty_like(vm, this)?;
    for &key in keys.iter() {
        if let Some(value) = this.get(vm, key)? {
            result.insert(vm, key, value)?;
        }
    }
    Ok(result)
}

#[method(Hash, "except")]
fn except(vm: &mut Vm, this: Hash, keys: Rest) -> Result<Hash> {
    let result = this.copy(vm);
    keys.iter().try_for_each(|&key| result.remove(vm, key).map(drop)).map(|()| result)
}

#[method(Hash, "compact!", leaf)]
fn remove_nils(vm: &mut Vm, this: Hash) -> Result<Option<Hash>> {
    vm.check_frozen(this)?;
    let (before, mut from) = (this.len(), 0);
    while let Some(at) = this.next_position(from) {
        if this.entry_at(at).is_some_and(|(_, value)| value.is_nil()) {
            this.remove_at(at);
        }
        from = at + 1;
    }
    Ok((this.len() < before).then_some(this))
}

#[method(Hash, "compact", leaf)]
fn compact(vm: &mut Vm, this: Hash) -> Result<Hash> {
    let result = duplicate(vm, this, vm.class_of(this.into()));
    remove_nils(vm, result).map(|_| result)
}
