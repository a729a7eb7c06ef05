//! `fcntl` and `ioctl`, which hand the system whatever command a program chose.

use balas_vm::*;

use super::stream::Open;
use crate::error::{OrRaise, check};
use crate::thread::wait;

/// The third argument of `fcntl` and `ioctl`: a number, or a string for the system to read and write.
fn control_argument(vm: &mut Vm, value: Option<Value>) -> Result<i64> {
    const LARGEST_STRUCT: usize = 1 << 14;
    match value.unwrap_or(Value::NIL) {
        Value::NIL | Value::FALSE => Ok(0),
        Value::TRUE => Ok(1),
        value => match value.cast::<Str>() {
            None => vm.convert(value),
            Some(text) => {
                vm.check_frozen(text)?;
                text.resize(vm, text.len().max(256))?;
                text.reserve(vm, LARGEST_STRUCT)?;
                Ok(text.bytes_mut(vm).as_mut_ptr() as i64)
            }
        },
    }
}

#[method(IO, "fcntl")]
fn fcntl(vm: &mut Vm, this: Open, command: i32, argument: Option<Value>) -> Result<i32> {
    let (fd, raw) = (this.0.fd, control_argument(vm, argument)?);
    // SAFETY: as safe as the command that the program chose.
    wait::blocking(vm, || check(unsafe { libc::fcntl(fd, command, raw) }))?.or_raise_on(vm, this.0.path)
}

#[method(IO, "ioctl")]
fn ioctl(vm: &mut Vm, this: Open, command: i64, argument: Option<Value>) -> Result<i32> {
    let (fd, raw) = (this.0.fd, control_argument(vm, argument)?);
    // SAFETY: as for `fcntl`.
    wait::blocking(vm, || check(unsafe { libc::ioctl(fd, command as _, raw) }))?.or_raise_on(vm, this.0.path)
}
