//! Arrays and hashes.

use balas_vm::*;

api! {
    fn rb_ary_new(vm) -> Array {
        Ok(Array::new(vm))
    }

    fn rb_ary_push(vm, array: Array, value: Value) -> Array {
        vm.check_frozen(array)?;
        array.push(vm, value);
        Ok(array)
    }

    fn rb_hash_dup(vm, hash: Hash) -> Hash {
        let copy = Hash::with_class(vm, vm.class_of(hash.into()));
        copy.replace(vm, hash);
        copy.set_default(vm, hash.default(), hash.default_is_proc());
        Ok(copy)
    }

    fn rb_hash_lookup2(vm, hash: Hash, key: Value, default: Value) -> Value {
        Ok(hash.get(vm, key)?.unwrap_or(default))
    }
}
