//! Raising and warning.

use std::ffi::c_int;

use balas_os::error::raise_errno;
use balas_vm::*;

use crate::boundary::Text;
use crate::format::format;
use crate::x86_64::variadic_api;

variadic_api! {
    fn rb_raise(vm, arguments) {
        let class: Value = arguments.word();
        let message = format(vm, arguments)?;
        let exception = vm.call(class, Name::NEW, &[message.into()])?;
        Err(vm.raise(exception))
    }

    fn rb_warn(vm, arguments) {
        let message = format(vm, arguments)?;
        vm.warn(message.lossy())
    }
}

api! {
    fn rb_error_arity(vm, given: c_int, min: c_int, max: c_int) {
        Err(vm.arity_error(given as usize, min as usize, max.try_into().ok()))
    }

    fn rb_eof_error(vm) {
        Err(balas_os::io::end_of_file(vm))
    }

    fn rb_notimplement(vm) {
        let name = vm.name_text(crate::calls::current_method(vm).map_or(Name::EMPTY, |method| method.original_name));
        Err(vm.error(Builtin::NotImplementedError, format!("{name}() function is unimplemented on this machine")))
    }

    fn rb_syserr_fail(vm, number: c_int, detail: Text) {
        let detail = detail.bytes().map(|bytes| Str::new(vm, bytes, Encoding::UTF_8));
        Err(raise_errno(vm, number, "", detail.into()))
    }

    fn rb_syserr_fail_str(vm, number: c_int, detail: Value) {
        Err(raise_errno(vm, number, "", detail))
    }
}
