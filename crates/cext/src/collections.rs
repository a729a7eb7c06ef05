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

    fn rb_assoc_new(vm, first: Value, second: Value) -> Array {
        Ok(Array::from_slice(vm, &[first, second]))
    }

    fn rb_Array(vm, value: Value) -> Value {
        let kernel = vm.class(Builtin::Kernel);
        vm.call(kernel.into(), "Array", &[value])
    }

    fn rb_ary_resize(vm, array: Array, len: usize) -> Array {
        vm.check_frozen(array)?;
        array.resize(vm, len, Value::NIL).map(|()| array)
    }

    fn rb_ary_ptr_use_start(vm, array: Array) -> *mut Value {
        Ok(array.as_mut_slice(vm).as_mut_ptr())
    }

    /// C may have stored anything meanwhile.
    fn rb_ary_ptr_use_end(vm, array: Array) {
        vm.heap.touch(array.into());
        Ok(())
    }
}
