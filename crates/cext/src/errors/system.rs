//! `errno`, and the exceptions of failed system calls.

use balas_os::error::{new_errno, raise_errno};

use crate::prelude::*;

fn fail(vm: &mut Vm, number: c_int, detail: impl IntoValue) -> Result<()> {
    detail.into_value(vm).and_then(|detail| Err(raise_errno(vm, number, "", detail)))
}

/// Raises an error of the system that is extended by `module`.
fn fail_as(vm: &mut Vm, module: Module, number: c_int, detail: impl IntoValue) -> Result<()> {
    let exception = detail.into_value(vm).and_then(|detail| new_errno(vm, number, "", detail))?;
    vm.singleton_class(exception).and_then(|class| vm.include(class, module))?;
    Err(vm.raise(exception))
}

fn fail_waiting(vm: &mut Vm, writing: Truth, number: c_int, detail: Text) -> Result<()> {
    let classes = match number {
        libc::EAGAIN => ["IO::EAGAINWaitReadable", "IO::EAGAINWaitWritable"],
        libc::EINPROGRESS => ["IO::EINPROGRESSWaitReadable", "IO::EINPROGRESSWaitWritable"],
        _ => ["IO::WaitReadable", "IO::WaitWritable"],
    };
    let (class, detail) = (vm.class(classes[usize::from(writing.holds())]), detail.into_value(vm)?);
    if !class.is_class() {
        return fail_as(vm, class, number, detail);
    }
    vm.instantiate(class, Args::new(&[detail]), None).and_then(|exception| Err(vm.raise(exception)))
}

pure! {
    fn rb_errno() -> c_int {
        errno()
    }

    fn rb_errno_set(number: c_int) {
        set_errno(number)
    }
}

aliases! {
    rb_errno_ptr = libc::__errno_location;
}

api! {
    fn rb_sys_fail(vm, detail: Text) {
        fail(vm, errno(), detail)
    }

    fn rb_sys_fail_str(vm, detail: Value) {
        fail(vm, errno(), detail)
    }

    fn rb_syserr_fail(vm, number: c_int, detail: Text) {
        fail(vm, number, detail)
    }

    fn rb_syserr_fail_str(vm, number: c_int, detail: Value) {
        fail(vm, number, detail)
    }

    fn rb_syserr_fail_path_in(vm, function: Text, number: c_int, path: Value) {
        Err(raise_errno(vm, number, &function.lossy(), path))
    }

    fn rb_syserr_new(vm, number: c_int, detail: Text) -> Value {
        detail.into_value(vm).and_then(|detail| new_errno(vm, number, "", detail))
    }

    fn rb_syserr_new_str(vm, number: c_int, detail: Value) -> Value {
        new_errno(vm, number, "", detail)
    }

    fn rb_mod_sys_fail(vm, module: Module, detail: Text) {
        fail_as(vm, module, errno(), detail)
    }

    fn rb_mod_sys_fail_str(vm, module: Module, detail: Value) {
        fail_as(vm, module, errno(), detail)
    }

    fn rb_mod_syserr_fail(vm, module: Module, number: c_int, detail: Text) {
        fail_as(vm, module, number, detail)
    }

    fn rb_mod_syserr_fail_str(vm, module: Module, number: c_int, detail: Value) {
        fail_as(vm, module, number, detail)
    }

    fn rb_readwrite_syserr_fail(vm, writing: Truth, number: c_int, detail: Text) {
        fail_waiting(vm, writing, number, detail)
    }

    fn rb_readwrite_sys_fail(vm, writing: Truth, detail: Text) {
        fail_waiting(vm, writing, errno(), detail)
    }
}
