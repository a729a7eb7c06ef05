//! Finding a buffer's bytes, which their owner may have moved, shrunk or freed since the last use.

use std::ptr::NonNull;

use balas_vm::*;

use super::{Buffer, Flags, Source};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Reading,
    Writing,
}

/// Where the bytes are now, unless their owner has shrunk or let them go.
#[inline]
pub fn locate(vm: &mut Vm, buffer: Buffer, purpose: Purpose) -> Option<NonNull<[u8]>> {
    let (whole, offset) = match &mut buffer.edit(vm).source {
        Source::Null => return Some(NonNull::from(&[][..])),
        Source::Owned(owned) => return Some(owned.bytes().into()),
        Source::Text(text, offset) if purpose == Purpose::Writing => (NonNull::from(text.bytes_mut(vm)), *offset),
        Source::Text(text, offset) => (NonNull::from(text.bytes()), *offset),
        Source::Slice(owner, offset) => {
            (locate(vm, *owner, purpose).filter(|_| matches!(owner.source, Source::Owned(_)))?, *offset)
        }
    };
    // SAFETY: the range is inside `whole`.
    (offset + buffer.size <= whole.len())
        .then(|| NonNull::slice_from_raw_parts(unsafe { whole.cast().add(offset) }, buffer.size))
}

/// The bytes, which must not be kept across a call into Ruby.
#[inline]
pub fn readable<'a>(vm: &mut Vm, buffer: Buffer) -> Result<&'a [u8]> {
    let bytes = locate(vm, buffer, Purpose::Reading)
        .ok_or_else(|| vm.error("IO::Buffer::InvalidatedError", "Buffer has been invalidated!"))?;
    // SAFETY: only Ruby code can free or resize them.
    Ok(unsafe { bytes.as_ref() })
}

#[inline]
pub fn writable<'a>(vm: &mut Vm, buffer: Buffer) -> Result<&'a mut [u8]> {
    let is_frozen = |source: &Source| matches!(*source, Source::Text(text, _) if Value::from(text).is_frozen());
    if buffer.flags.contains(Flags::READONLY) || Value::from(buffer).is_frozen() || is_frozen(&buffer.source) {
        return Err(vm.error("IO::Buffer::AccessError", "Buffer is not writable!"));
    }
    let mut bytes = locate(vm, buffer, Purpose::Writing)
        .ok_or_else(|| vm.error("IO::Buffer::InvalidatedError", "Buffer is invalid!"))?;
    // SAFETY: as for `readable`.
    Ok(unsafe { bytes.as_mut() })
}
