//! Where a stream is in its file, allowing for what it has buffered.

use balas_vm::*;
use rustix::fs::Advice;

use super::stream::{Io, Open, io_error};
use super::write::{flush, unread};
use crate::error::{OrRaise, check};
use crate::sys;

/// A `SEEK_*` constant or its symbol.
struct Whence(i32);

impl FromValue for Whence {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Whence> {
        let named = value
            .as_symbol()
            .and_then(|name| ["SET", "CUR", "END", "DATA", "HOLE"].iter().position(|it| *it == vm.name_text(name)));
        named.map_or_else(|| vm.convert(value), |at| Ok(at as i32)).map(Whence)
    }
}

fn lseek(vm: &mut Vm, io: Io, offset: i64, whence: Option<Whence>) -> Result<i64> {
    check(sys::descriptor::lseek(io.fd, offset, whence.map_or(libc::SEEK_SET, |it| it.0))).or_raise_on(vm, io.path)
}

#[method(IO, "pos" | "tell")]
fn position(vm: &mut Vm, this: Open) -> Result<i64> {
    flush(vm, this.0)?;
    Ok(lseek(vm, this.0, 0, Some(Whence(libc::SEEK_CUR)))? - this.0.input.len() as i64)
}

#[method(IO, "seek")]
fn seek(vm: &mut Vm, this: Open, offset: i64, whence: Option<Whence>) -> Result<i32> {
    flush(vm, this.0)?;
    unread(vm, this.0);
    lseek(vm, this.0, offset, whence)?;
    this.0.edit(vm).input.clear();
    Ok(0)
}

#[method(IO, "pos=")]
fn set_position(vm: &mut Vm, this: Open, offset: i64) -> Result<i64> {
    seek(vm, this, offset, None).map(|_| offset)
}

#[method(IO, "rewind")]
fn rewind(vm: &mut Vm, this: Open) -> Result<i32> {
    seek(vm, this, 0, None).inspect(|_| this.0.edit(vm).lineno = 0)
}

#[method(IO, "sysseek")]
fn sysseek(vm: &mut Vm, this: Open, offset: i64, whence: Option<Whence>) -> Result<i64> {
    if !this.0.input.is_empty() {
        return Err(io_error(vm, "sysseek for buffered IO"));
    }
    if !this.0.output.is_empty() {
        vm.warn("sysseek for buffered IO")?;
    }
    lseek(vm, this.0, offset, whence)
}

#[primitive]
fn io_advise(this: Open, kind: Nilable<usize>, offset: i64, length: i64) -> bool {
    let kinds =
        [Advice::Normal, Advice::Random, Advice::Sequential, Advice::WillNeed, Advice::DontNeed, Advice::NoReuse];
    let advice = kind.0.and_then(|kind| kinds.get(kind));
    advice
        .inspect(|&&advice| {
            _ = rustix::fs::fadvise(this.0.descriptor(), offset as u64, (length as u64).try_into().ok(), advice)
        })
        .is_some()
}
