//! Reading all of a file, with no IO and as few system calls as there can be.

use balas_vm::*;
use rustix::fs::{FileType, Mode, OFlags};

use super::open::open_path;
use crate::error::OrRaise;
use crate::text::{self, Path};
use crate::thread::wait;

/// The contents, or nil if they need transcoding or a scheduler is to do the reading.
#[primitive]
fn io_read_file(vm: &mut Vm, path: Value, binary: bool) -> Result<Option<Str>> {
    let encoding = if binary { Encoding::BINARY } else { text::default_external(vm) };
    let is_verbatim = binary || encoding.is_ascii_compatible() && text::default_internal(vm).is_none();
    if !is_verbatim || crate::scheduler::current(vm).is_some() {
        return Ok(None);
    }
    let path: Path = vm.convert(path)?;
    let file = open_path(vm, path, OFlags::RDONLY, Mode::empty())?;
    let stat = rustix::fs::fstat(&file).or_raise_on(vm, path)?;
    let size = if FileType::from_raw_mode(stat.st_mode).is_file() { stat.st_size as usize } else { 0 };
    let contents = Str::with_capacity(vm, 0, encoding);
    let mut len = 0;
    loop {
        // With a byte to spare, a read that gives the expected size has also found the end.
        if len == contents.len() {
            contents.resize(vm, if len < size { size + 1 } else { 2 * len + 4096 })?;
        }
        let room = &mut contents.bytes_mut(vm)[len..];
        let count = wait::blocking(vm, || rustix::io::read(&file, &mut *room))?.or_raise_in(vm, "io_fread", path)?;
        len += count;
        if count == 0 || len == size {
            contents.truncate(vm, len);
            return Ok(Some(contents));
        }
    }
}
