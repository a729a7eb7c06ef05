//! `Kernel#syscall`.

use balas_vm::*;

use crate::error::{OrRaise, check};

#[method(Kernel, "syscall", module_function)]
fn system_call(vm: &mut Vm, number: i64, arguments: Rest) -> Result<i64> {
    vm.warn_verbose("We plan to remove a syscall function at future release. DL (Fiddle) provides safer alternative for your situation")?;
    let mut words = [0; 8];
    if arguments.len() > words.len() {
        return Err(vm.error(Builtin::ArgumentError, "too many arguments for syscall"));
    }
    for (word, &argument) in words.iter_mut().zip(arguments.iter()) {
        *word = match argument.cast::<Str>() {
            Some(text) => vm.check_frozen(text).map(|()| text.bytes_mut(vm).as_mut_ptr() as i64)?,
            None => vm.convert(argument)?,
        };
    }
    let [a, b, c, d, e, f, g, h] = words;
    // SAFETY: as safe as the call that the program chose.
    check(unsafe { libc::syscall(number, a, b, c, d, e, f, g, h) }).or_raise(vm)
}
