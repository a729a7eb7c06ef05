//! Dir: the working directory, and reading and making folders.

pub mod fnmatch;
mod glob;

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;

use balas_vm::*;
use rustix::path::Arg;

use crate::error::{OrRaise, check, with_descriptors};
use crate::text::{self, Path};

type Dir = Gc<DirData>;

#[derive(Default)]
struct DirData {
    handle: Option<NonNull<libc::DIR>>,
    path: Option<Str>,
    encoding: Option<Encoding>,
}

impl Record for DirData {
    const NAME: &'static str = "Dir";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.path);
    }
}

impl DirData {
    fn close(&mut self) -> std::io::Result<i32> {
        // SAFETY: the handle is open, and is forgotten here.
        self.handle.take().map_or(Ok(0), |handle| check(unsafe { libc::closedir(handle.as_ptr()) }))
    }
}

impl Drop for DirData {
    fn drop(&mut self) {
        _ = self.close();
    }
}

/// The handle of an open Dir, which is what makes each call below safe.
struct Handle(*mut libc::DIR);

impl FromValue for Handle {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Handle> {
        let handle = vm.convert::<Dir>(value)?.handle;
        handle.map(|handle| Handle(handle.as_ptr())).ok_or_else(|| vm.error(Builtin::IOError, "closed directory"))
    }
}

fn opened(handle: *mut libc::DIR) -> std::io::Result<NonNull<libc::DIR>> {
    NonNull::new(handle).ok_or_else(std::io::Error::last_os_error)
}

#[method(Dir, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Dir {
    Gc::new(vm, this, DirData::default())
}

#[primitive]
fn dir_open(vm: &mut Vm, this: Module, name: Path, encoding: Nilable<Encoding>) -> Result<Dir> {
    let dir = allocate(vm, this);
    dir_initialize(vm, dir, name, encoding).map(|()| dir)
}

#[primitive]
fn dir_initialize(vm: &mut Vm, this: Dir, name: Path, encoding: Nilable<Encoding>) -> Result<()> {
    let text = name.native().into_c_str().or_raise(vm)?;
    // SAFETY: the name ends in a zero.
    let handle = with_descriptors(vm, |_| Ok(opened(unsafe { libc::opendir(text.as_ptr()) })))?;
    let handle = handle.or_raise_in(vm, "dir_initialize", name)?;
    *this.edit(vm) = DirData { handle: Some(handle), path: Some(name.0.copy(vm)), encoding: encoding.0 };
    Ok(())
}

#[primitive]
fn dir_for_fd(vm: &mut Vm, this: Module, fd: i32) -> Result<Dir> {
    let detail = Str::ascii(vm, "fdopendir");
    // SAFETY: any number will do.
    let handle = opened(unsafe { libc::fdopendir(fd) }).or_raise_on(vm, detail)?;
    Ok(Gc::new(vm, this, DirData { handle: Some(handle), path: None, encoding: None }))
}

#[primitive]
fn dir_read(vm: &mut Vm, this: Dir) -> Result<Option<Str>> {
    let Handle(handle) = vm.convert(this.into())?;
    let Some(entry) = NonNull::new(unsafe { libc::readdir(handle) }) else { return Ok(None) };
    // SAFETY: an entry's name ends in a zero, and is good until the next read.
    let name = unsafe { CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()) };
    let name = text::from_system(vm, OsStr::from_bytes(name.to_bytes()));
    this.encoding.inspect(|&encoding| name.set_encoding(encoding));
    text::internalize(vm, name).map(Some)
}

#[method(Dir, "close")]
fn close(vm: &mut Vm, this: Dir) -> Result<()> {
    let detail = Str::ascii(vm, "closedir");
    this.edit(vm).close().map(drop).or_raise_on(vm, detail)
}

#[method(Dir, "path" | "to_path")]
fn path(vm: &mut Vm, this: Dir) -> Option<Str> {
    this.path.map(|path| path.copy(vm))
}

#[method(Dir, "fileno")]
fn fileno(this: Handle) -> i32 {
    unsafe { libc::dirfd(this.0) }
}

#[method(Dir, "tell" | "pos")]
fn tell(this: Handle) -> i64 {
    unsafe { libc::telldir(this.0) }
}

#[method(Dir, "seek")]
fn seek(vm: &mut Vm, this: Value, position: i64) -> Result<Value> {
    unsafe { libc::seekdir(vm.convert::<Handle>(this)?.0, position) };
    Ok(this)
}

#[method(Dir, "rewind")]
fn rewind(vm: &mut Vm, this: Value) -> Result<Value> {
    unsafe { libc::rewinddir(vm.convert::<Handle>(this)?.0) };
    Ok(this)
}

#[method(Dir, "pwd" | "getwd", singleton)]
pub fn pwd(vm: &mut Vm) -> Result<Str> {
    let folder = std::env::current_dir().or_raise(vm)?;
    Ok(text::from_system(vm, folder))
}

/// Moves to a folder given by name or by descriptor.
#[primitive]
fn dir_change(vm: &mut Vm, place: Value) -> Result<i32> {
    if place.is_integer() {
        let (fd, detail) = (vm.convert(place)?, Str::ascii(vm, "fchdir"));
        rustix::process::fchdir(crate::io::descriptor(fd)).or_raise_on(vm, detail)?;
    } else {
        std::env::set_current_dir(vm.convert::<Path>(place)?.native()).or_raise_in(vm, "dir_chdir0", place)?;
    }
    Ok(0)
}

#[method(Dir, "chroot", singleton)]
fn chroot(vm: &mut Vm, path: Path) -> Result<i32> {
    std::os::unix::fs::chroot(path.native()).or_raise_on(vm, path).map(|()| 0)
}

#[method(Dir, "mkdir", singleton)]
fn mkdir(vm: &mut Vm, path: Path, permissions: Option<i32>) -> Result<i32> {
    let permissions = rustix::fs::Mode::from_bits_truncate(permissions.unwrap_or(0o777) as u32);
    rustix::fs::mkdir(path.native(), permissions).or_raise_in(vm, "dir_s_mkdir", path).map(|()| 0)
}

#[method(Dir, "rmdir" | "unlink" | "delete", singleton)]
fn rmdir(vm: &mut Vm, path: Path) -> Result<i32> {
    std::fs::remove_dir(path.native()).or_raise_in(vm, "dir_s_rmdir", path).map(|()| 0)
}

#[primitive]
fn dir_glob(vm: &mut Vm, pattern: Path, flags: i32, base: Path) -> Array {
    let base = (!base.bytes().is_empty()).then(|| base.native());
    let encoding =
        Some(pattern.0.encoding()).filter(|&it| it != Encoding::US_ASCII).unwrap_or_else(|| text::default_external(vm));
    let paths = Array::new(vm);
    for path in glob::glob(pattern.bytes(), base, fnmatch::Flags::from_bits_truncate(flags as u32)) {
        let path = Str::new(vm, &path, encoding);
        paths.push(vm, path);
    }
    paths
}
