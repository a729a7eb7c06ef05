//! The offsets, lengths and sizes that a buffer's methods take.

use std::ops::Range;

use balas_vm::*;

/// An offset, a length or a size, which must be an Integer that is not negative.
#[primitive]
#[inline]
fn buffer_count(vm: &mut Vm, value: Value, what: Symbol) -> Result<usize> {
    count(vm, value, &vm.name_text(what.0))
}

#[inline]
pub fn count(vm: &mut Vm, value: Value, what: &str) -> Result<usize> {
    if !value.is_integer() {
        return Err(vm.error(Builtin::TypeError, "not an Integer"));
    }
    let number: i64 = vm.convert(value)?;
    number.try_into().map_err(|_| vm.error(Builtin::ArgumentError, format!("{what} can't be negative!")))
}

pub fn offset_or_zero(vm: &mut Vm, offset: Option<Value>) -> Result<usize> {
    offset.and_then(Value::non_nil).map_or(Ok(0), |offset| count(vm, offset, "Offset"))
}

/// The part of `size` bytes that an offset and a length select. The default is all the rest.
pub fn span(vm: &mut Vm, size: usize, offset: Option<Value>, length: Option<Value>) -> Result<Range<usize>> {
    let start = offset_or_zero(vm, offset)?;
    let fault = match length.and_then(Value::non_nil).map(|length| count(vm, length, "Length")).transpose()? {
        None if start <= size => return Ok(start..size),
        None => "The given offset is bigger than the buffer size!",
        Some(length) if start + length <= size => return Ok(start..start + length),
        Some(_) => "Specified offset+length is bigger than the buffer size!",
    };
    Err(vm.error(Builtin::ArgumentError, fault))
}
