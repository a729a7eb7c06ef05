//! Numbers that do not fit the inline conversions.

use std::ffi::c_long;

use balas_vm::*;

api! {
    fn rb_num2long(vm, value: Value) -> c_long {
        vm.convert(value)
    }

    fn rb_num2int(vm, value: Value) -> c_long {
        vm.convert::<i32>(value).map(c_long::from)
    }

    fn rb_fix2int(vm, value: Value) -> c_long {
        vm.convert::<i32>(value).map(c_long::from)
    }

    fn rb_int2big(vm, number: isize) -> Value {
        number.into_value(vm)
    }

    fn rb_uint2big(vm, number: usize) -> Value {
        number.into_value(vm)
    }
}
