//! Strings. C writes to their bytes directly, after asking for them to be its own.

mod create;
mod modify;
mod query;

use crate::prelude::*;

/// Where the code range is in the header of a string.
pub const CODE_RANGE_SHIFT: u32 = 20;

fn size(vm: &mut Vm, len: c_long) -> Result<usize> {
    len.try_into().map_err(|_| vm.error(Builtin::ArgumentError, "negative string size (or size too big)"))
}

/// A copy of the bytes, or zeroes if there are none to copy.
#[inline]
pub unsafe fn new(vm: &mut Vm, bytes: *const u8, len: c_long, encoding: Encoding) -> Result<Str> {
    let len = size(vm, len)?;
    if !bytes.is_null() {
        return Ok(Str::new(vm, unsafe { slice(bytes, len) }, encoding));
    }
    let string = buffer(vm, len, encoding)?;
    string.resize(vm, len).map(|()| string)
}

fn buffer(vm: &mut Vm, capacity: usize, encoding: Encoding) -> Result<Str> {
    const SURELY_AVAILABLE: usize = 4096;
    let string = Str::with_capacity(vm, if capacity <= SURELY_AVAILABLE { capacity } else { 0 }, encoding);
    string.reserve(vm, capacity).map(|()| string)
}

/// Makes the zero after a string as wide as one of its characters.
#[inline]
fn terminate(vm: &mut Vm, string: Str) -> Result<Str> {
    let width = string.encoding().unit_len();
    if width > 1 {
        string.reserve(vm, width)?;
        // SAFETY: the bytes are now the string's own, with that much room after them.
        unsafe { string.bytes().as_ptr_range().end.cast_mut().write_bytes(0, width) };
    }
    Ok(string)
}
