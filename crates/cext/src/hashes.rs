//! Hashes and sets.

use crate::prelude::*;

/// A capacity is only a hint, so one beyond this is not believed.
const MAX_CAPACITY: c_long = 1 << 20;

fn with_capacity(vm: &mut Vm, capacity: c_long) -> Result<Hash> {
    let capacity =
        usize::try_from(capacity.min(MAX_CAPACITY)).map_err(|_| vm.error(Builtin::RuntimeError, "st_table too big"))?;
    Ok(Hash::with_capacity(vm, capacity))
}

api! {
    fn rb_hash_new(vm) -> Hash {
        Ok(Hash::new(vm))
    }

    fn rb_hash_new_capa(vm, capacity: c_long) -> Hash {
        with_capacity(vm, capacity)
    }

    fn rb_ident_hash_new(vm) -> Hash {
        let hash = Hash::new(vm);
        hash.set_by_identity(vm, true).map(|()| hash)
    }

    fn rb_hash_dup(vm, hash: Hash) -> Hash {
        let copy = Hash::with_class(vm, vm.class_of(hash.into()));
        copy.replace(vm, hash);
        copy.set_default(vm, hash.default(), hash.default_is_proc());
        Ok(copy)
    }

    fn rb_hash_aref(vm, hash: Hash, key: Value) -> Value {
        hash.fetch_or_default(vm, key)
    }

    fn rb_hash_lookup(vm, hash: Hash, key: Value) -> Value {
        hash.get(vm, key).map(Value::from)
    }

    fn rb_hash_lookup2(vm, hash: Hash, key: Value, default: Value) -> Value {
        Ok(hash.get(vm, key)?.unwrap_or(default))
    }

    fn rb_hash_aset(vm, hash: Hash, key: Value, value: Value) -> Value {
        vm.check_frozen(hash)?;
        hash.insert(vm, key, value).map(|()| value)
    }

    fn rb_hash_bulk_insert(vm, count: c_long, pairs: *const Value, hash: Hash) {
        slice(pairs, count).as_chunks::<2>().0.iter().try_for_each(|pair| hash.insert(vm, pair[0], pair[1]))
    }

    fn rb_hash_delete(vm, hash: Hash, key: Value) -> Value {
        vm.check_frozen(hash)?;
        hash.remove(vm, key).map(Value::from)
    }

    fn rb_hash_set_ifnone(vm, hash: Hash, default: Value) -> Hash {
        hash.set_default(vm, default, hash.default_is_proc() && default.is::<Proc>());
        Ok(hash)
    }

    fn rb_hash_foreach(vm, hash: Hash, visit: unsafe extern "C" fn(Value, Value, Word) -> Verdict, data: Word) {
        hash.begin_iteration();
        let result = ask_c(vm, invocation(), || {
            let mut next = 0;
            while let Some(at) = hash.next_position(next) && let Some((key, value)) = hash.entry_at(at) {
                match visit(key, value, data) {
                    Verdict::STOP => break,
                    Verdict::DELETE => hash.remove_at(at),
                    _ => {}
                }
                next = at + 1;
            }
        });
        hash.end_iteration();
        result
    }

    fn rb_set_foreach(vm, set: Value, visit: unsafe extern "C" fn(Value, Word) -> Verdict, data: Word) {
        let invocation = invocation();
        for element in core_method!("Set#to_a").ask::<Array>(vm, &[set])?.iter() {
            match ask_c(vm, invocation, || visit(element, data))? {
                Verdict::STOP => break,
                Verdict::DELETE => _ = core_method!("Set#delete").call(vm, &[set, element])?,
                _ => {}
            }
        }
        Ok(())
    }

    fn rb_hash_update_by(vm, hash: Hash, other: Hash, merge: Option<unsafe extern "C" fn(Value, Value, Value) -> Value>) -> Hash {
        let invocation = invocation();
        vm.check_frozen(hash)?;
        for (key, new) in other.copy(vm).iter() {
            let merged = merge.zip(hash.get(vm, key)?).map(|(merge, old)| call_c(vm, invocation, || merge(key, old, new)));
            merged.unwrap_or(Ok(new)).and_then(|value| hash.insert(vm, key, value))?;
        }
        Ok(hash)
    }
}

pure! {
    fn rb_hash_size_num(hash: Hash) -> usize {
        hash.len()
    }

    fn rb_hash_size(hash: Hash) -> Value {
        Value::small(hash.len() as i64)
    }
}

aliases! {
    rb_set_new_capa = rb_set_new;
}

forward! {
    rb_hash_clear(hash) = "Hash#clear";
    rb_hash_delete_if(hash) = "Hash#delete_if &";
    rb_hash_fetch(hash, key) = "Hash#fetch &";
    rb_hash_keys(hash) = "Hash#keys";
    rb_hash_values(hash) = "Hash#values";
    rb_set_new() = "Set.new";
    rb_set_add(set, element) -> bool = "Set#add?";
    rb_set_delete(set, element) -> bool = "Set#delete?";
    rb_set_lookup(set, element) -> bool = "Set#include?";
    rb_set_clear(set) = "Set#clear";
    rb_set_size(set) -> usize = "Set#size";
    rb_env_clear();
}
