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

    fn rb_num2uint(vm, value: Value) -> c_long {
        let number: i64 = vm.convert(value)?;
        let fits = (i32::MIN.into()..=u32::MAX.into()).contains(&number);
        fits.then_some(number).ok_or_else(|| vm.error(Builtin::RangeError, format!("integer {number} too big to convert to 'unsigned int'")))
    }
}
