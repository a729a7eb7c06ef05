//! Failed system calls as exceptions.

use std::io;

use balas_vm::*;

/// The result of a C function that returns -1 and sets `errno`.
pub fn check<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// An instance of the `Errno` class for `number`. `function` is CRuby's name for the operation, which
/// its messages show and programs match.
pub fn new_errno(vm: &mut Vm, number: i32, function: &str, detail: Value) -> Result<Value> {
    let class = vm.class(Builtin::SystemCallError);
    let function = (!function.is_empty()).then(|| Str::ascii(vm, function));
    vm.call(class.into(), Name::NEW, &[detail, Value::small(number.into()), function.into()])
}

#[cold]
pub fn raise_errno(vm: &mut Vm, number: i32, function: &str, detail: Value) -> Unwind {
    new_errno(vm, number, function, detail).map_or_else(std::convert::identity, |exception| vm.raise(exception))
}

pub trait OrRaise<T>: Sized {
    fn or_raise_in(self, vm: &mut Vm, function: &str, detail: impl Into<Value>) -> Result<T>;

    fn or_raise_on(self, vm: &mut Vm, detail: impl Into<Value>) -> Result<T> {
        self.or_raise_in(vm, "", detail)
    }

    fn or_raise(self, vm: &mut Vm) -> Result<T> {
        self.or_raise_on(vm, Value::NIL)
    }
}

impl<T, E: Into<io::Error>> OrRaise<T> for std::result::Result<T, E> {
    #[inline]
    fn or_raise_in(self, vm: &mut Vm, function: &str, detail: impl Into<Value>) -> Result<T> {
        self.map_err(|error| {
            raise_errno(vm, error.into().raw_os_error().unwrap_or(libc::EINVAL), function, detail.into())
        })
    }
}

/// Makes a descriptor, collecting the streams that nobody closed if there are too many.
pub fn with_descriptors<T>(
    vm: &mut Vm,
    mut open: impl FnMut(&mut Vm) -> Result<io::Result<T>>,
) -> Result<io::Result<T>> {
    match open(vm)? {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
            vm.collect(true);
            open(vm)
        }
        result => Ok(result),
    }
}

/// The C library's words for an error.
pub fn describe(error: &io::Error) -> String {
    let mut message = error.to_string();
    message.truncate(message.find(" (os error").unwrap_or(message.len()));
    message
}

#[primitive]
fn errno_message(vm: &mut Vm, number: i32) -> Str {
    Str::ascii(vm, &describe(&io::Error::from_raw_os_error(number)))
}
