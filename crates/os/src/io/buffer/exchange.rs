//! Moving bytes between a buffer and a descriptor.

use balas_vm::*;

use super::span::span;
use super::{Buffer, readable, writable};
use crate::io::stream::{self, Open};

/// One system call on the bytes from `offset`, at `position` in the file if that is given. It answers with a count,
/// or with an error number made negative. Other threads may change the buffer meanwhile, so the system sees a copy.
#[primitive]
fn buffer_exchange(
    vm: &mut Vm,
    this: Buffer,
    io: Open,
    offset: Value,
    position: Nilable<usize>,
    reading: bool,
) -> Result<i64> {
    let all = if reading { &*writable(vm, this)? } else { readable(vm, this)? };
    let span = span(vm, all.len(), Some(offset), None)?;
    let mut bytes = if reading { vec![0; span.len()] } else { all[span.clone()].to_vec() };
    let result = loop {
        match stream::attempt(vm, io.0, |fd| match (reading, position.0) {
            (true, None) => rustix::io::read(fd, &mut bytes[..]),
            (true, Some(position)) => rustix::io::pread(fd, &mut bytes[..], position as u64),
            (false, None) => rustix::io::write(fd, &bytes),
            (false, Some(position)) => rustix::io::pwrite(fd, &bytes, position as u64),
        }) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {
                stream::recover(vm, io.0, rustix::event::PollFlags::IN, error)?
            }
            result => break result,
        }
    };
    if let (Ok(&count), true) = (result.as_ref(), reading) {
        let target = writable(vm, this)?;
        let span = self::span(vm, target.len(), Some(offset), Some(Value::small(count as i64)))?;
        target[span].copy_from_slice(&bytes[..count]);
    }
    Ok(result.map_or_else(|error| -i64::from(error.raw_os_error().unwrap_or(libc::EIO)), |count| count as i64))
}
