//! Arrays.

use crate::prelude::*;

fn size(vm: &mut Vm, len: c_long) -> Result<usize> {
    len.try_into().map_err(|_| vm.error(Builtin::ArgumentError, "negative array size (or size too big)"))
}

api! {
    fn rb_ary_new_from_args(vm, count: c_long, ...arguments) -> Array {
        let (count, mut buffer) = (size(vm, count)?, Default::default());
        let values = arguments.values(vm, count, &mut buffer);
        Ok(Array::from_slice(vm, values))
    }
}

pure! {
    fn rb_ary_entry(array: Array, index: c_long) -> Value {
        array.at(index)
    }

    fn rb_mem_clear(values: *mut Value, count: c_long) {
        (0..count).for_each(|index| values.offset(index as isize).write(Value::NIL))
    }
}

api! {
    fn rb_ary_new(vm) -> Array {
        Ok(Array::new(vm))
    }

    fn rb_ary_new_capa(vm, capacity: c_long) -> Array {
        let capacity = size(vm, capacity)?;
        let array = Array::with_capacity(vm, if capacity <= Array::MAX_INLINE { capacity } else { 0 });
        array.reserve(vm, capacity).map(|()| array)
    }

    fn rb_ary_new_from_values(vm, count: c_long, values: *const Value) -> Array {
        if values.is_null() || count < 0 { Ok(rb_ary_new_capa(count)) } else { Ok(Array::from_slice(vm, slice(values, count))) }
    }

    fn rb_assoc_new(vm, first: Value, second: Value) -> Array {
        Ok(Array::from_slice(vm, &[first, second]))
    }

    fn rb_ary_dup(vm, array: Array) -> Array {
        Ok(Array::from_slice(vm, array.as_slice()))
    }

    fn rb_ary_subseq(vm, array: Array, start: c_long, len: c_long) -> Value {
        let rest = array.as_slice().get(start as usize..).filter(|_| len >= 0);
        Ok(rest.map(|rest| Array::from_slice(vm, &rest[..rest.len().min(len as usize)])).into())
    }

    fn rb_ary_push(vm, array: Array, value: Value) -> Array {
        vm.check_frozen(array)?;
        array.push(vm, value);
        Ok(array)
    }

    fn rb_ary_cat(vm, array: Array, values: *const Value, count: c_long) -> Array {
        vm.check_frozen(array)?;
        array.extend(vm, slice(values, count));
        Ok(array)
    }

    fn rb_ary_unshift(vm, array: Array, value: Value) -> Array {
        vm.check_frozen(array)?;
        array.unshift(vm, &[value]);
        Ok(array)
    }

    fn rb_ary_pop(vm, array: Array) -> Value {
        vm.check_frozen(array).map(|()| array.pop().into())
    }

    fn rb_ary_shift(vm, array: Array) -> Value {
        vm.check_frozen(array).map(|()| array.shift().into())
    }

    fn rb_ary_clear(vm, array: Array) -> Array {
        vm.check_frozen(array)?;
        array.truncate(0);
        Ok(array)
    }

    fn rb_ary_store(vm, array: Array, index: c_long, value: Value) {
        vm.check_frozen(array)?;
        match Index(index).from_start(array.len()).filter(|&at| at < Array::MAX_LEN) {
            Some(at) => array.store(vm, at, value),
            None => index.into_value(vm).and_then(|at| core_method!("Array#[]=").call(vm, &[array.into(), at, value])).map(drop),
        }
    }

    fn rb_ary_resize(vm, array: Array, len: c_long) -> Array {
        vm.check_frozen(array)?;
        size(vm, len).and_then(|len| array.resize(vm, len, Value::NIL)).map(|()| array)
    }

    fn rb_ary_modify(vm, array: Array) {
        vm.check_frozen(array).map(|()| _ = array.as_mut_slice(vm))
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

aliases! {
    rb_ary_hidden_new = rb_ary_new_capa;
    rb_ary_resurrect = rb_ary_dup;
    rb_ary_free = rb_ary_clear;
}

forward! {
    rb_ary_aref(count: Count, values: Values, array) = "Array#[]";
    rb_ary_assoc(array, key) = "Array#assoc";
    rb_ary_cmp(array, other) = "Array#<=>";
    rb_ary_concat(array, other) = "Array#concat";
    rb_ary_delete(array, value) = "Array#delete &";
    rb_ary_delete_at(array, index: c_long) = "Array#delete_at";
    rb_ary_each(array) = "Array#each &";
    rb_ary_includes(array, value) = "Array#include?";
    rb_ary_join(array, separator) = "Array#join";
    rb_ary_plus(array, other) = "Array#+";
    rb_ary_rassoc(array, value) = "Array#rassoc";
    rb_ary_replace(array, other) = "Array#replace";
    rb_ary_reverse(array) = "Array#reverse!";
    rb_ary_rotate(array, count: c_long) = "Array#rotate!";
    rb_ary_sort(array) = "Array#sort &";
    rb_ary_sort_bang(array) = "Array#sort! &";
    rb_ary_to_s(array) = "Array#inspect";
}
