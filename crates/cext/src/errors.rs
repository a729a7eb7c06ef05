//! Raising and warning.

use std::ffi::c_int;

use balas_os::error::{new_errno, raise_errno};
use balas_vm::*;

use crate::boundary::Text;
use crate::format::format;
use crate::x86_64::variadic_api;

fn not_on_this_machine(vm: &mut Vm) -> Unwind {
    let name = vm.name_text(crate::calls::current_method(vm).map_or(Name::EMPTY, |method| method.original_name));
    vm.error(Builtin::NotImplementedError, format!("{name}() function is unimplemented on this machine"))
}

#[unsafe(no_mangle)]
extern "C" fn rb_errno_ptr() -> *mut c_int {
    // SAFETY: it only computes an address.
    unsafe { libc::__errno_location() }
}

variadic_api! {
    fn rb_raise(vm, arguments) {
        let class: Value = arguments.word();
        let message = format(vm, arguments)?;
        let exception = vm.call(class, Name::NEW, &[message.into()])?;
        Err(vm.raise(exception))
    }

    fn rb_bug(vm, arguments) {
        eprintln!("balas: an extension found a bug: {}", format(vm, arguments)?.lossy());
        std::process::abort()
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
        Err(not_on_this_machine(vm))
    }

    fn rb_syserr_fail(vm, number: c_int, detail: Text) {
        let detail = detail.bytes().map(|bytes| Str::new(vm, bytes, Encoding::UTF_8));
        Err(raise_errno(vm, number, "", detail.into()))
    }

    fn rb_syserr_fail_str(vm, number: c_int, detail: Value) {
        Err(raise_errno(vm, number, "", detail))
    }

    fn rb_syserr_new_str(vm, number: c_int, detail: Value) -> Value {
        new_errno(vm, number, "", detail)
    }

    fn rb_exc_raise(vm, exception: Value) {
        Err(vm.raise(exception))
    }

    fn rb_f_notimplement(vm) {
        Err(not_on_this_machine(vm))
    }

    fn rb_unexpected_type(vm, value: Value, code: usize) {
        const NAMES: [&str; 21] = [
            "", "Object", "Class", "Module", "Float", "String", "Regexp", "Array", "Hash", "Struct", "Integer", "File",
            "Data", "MatchData", "Complex", "Rational", "", "nil", "true", "false", "Symbol",
        ];
        Err(vm.wrong_type(value, NAMES.get(code).unwrap_or(&"Integer")))
    }

    fn rb_sys_fail(vm, detail: Text) {
        let number = *libc::__errno_location();
        let detail = detail.bytes().map(|bytes| Str::new(vm, bytes, Encoding::UTF_8));
        Err(raise_errno(vm, number, "", detail.into()))
    }
}
