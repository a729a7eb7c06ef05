//! Arrays, hashes and structs.

use balas_vm::*;

use crate::boundary::{Text, pin};
use crate::x86_64::variadic_api;

variadic_api! {
    fn rb_struct_define_under(vm, arguments) -> Value {
        let (outer, name): (Module, Text) = (arguments.word(), arguments.word());
        let members = Array::new(vm);
        while let member = arguments.word::<Text>() && member.bytes().is_some() {
            let member = member.name(vm);
            members.push(vm, member);
        }
        let (name, base) = (name.name(vm), vm.class(Builtin::Struct));
        let class = vm.call(base.into(), Name::NEW, members.as_slice())?;
        pin(vm, class);
        vm.assign_constant(outer, name, class).map(|()| class)
    }

    fn rb_struct_new(vm, arguments) -> Value {
        let class: Module = arguments.word();
        let members = vm.call(class.into(), "members", &[])?;
        let values = Array::new(vm);
        (0..vm.convert::<Array>(members)?.len()).for_each(|_| values.push(vm, arguments.word::<Value>()));
        vm.instantiate(class, Args::new(values.as_slice()), None)
    }
}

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

    fn rb_hash_new(vm) -> Hash {
        Ok(Hash::new(vm))
    }

    fn rb_hash_aref(vm, hash: Hash, key: Value) -> Value {
        hash.fetch_or_default(vm, key)
    }

    fn rb_hash_aset(vm, hash: Hash, key: Value, value: Value) -> Value {
        vm.check_frozen(hash)?;
        hash.insert(vm, key, value).map(|()| value)
    }
}
