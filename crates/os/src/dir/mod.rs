//! Dir: the working directory, and reading and making folders.

pub mod fnmatch;
mod glob;

use balas_vm::*;
use rustix::path::Arg;

use crate::error::{OrRaise, with_descriptors};
use crate::sys::folder::Folder;
use crate::text::{self, Path};

type Dir = Gc<DirData>;

#[derive(Default)]
struct DirData {
    folder: Option<Folder>,
    path: Option<Str>,
    encoding: Option<Encoding>,
}

impl Record for DirData {
    const NAME: &'static str = "Dir";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.path);
    }
}

fn open_folder<'a>(vm: &mut Vm, dir: Dir) -> Result<&'a mut Folder> {
    dir.edit(vm).folder.as_mut().ok_or_else(|| vm.error(Builtin::IOError, "closed directory"))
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
    let folder = with_descriptors(vm, |_| Ok(Folder::open(&text)))?.or_raise_in(vm, "dir_initialize", name)?;
    *this.edit(vm) = DirData { folder: Some(folder), path: Some(name.0.copy(vm)), encoding: encoding.0 };
    Ok(())
}

#[primitive]
fn dir_for_fd(vm: &mut Vm, this: Module, fd: i32) -> Result<Dir> {
    let detail = Str::ascii(vm, "fdopendir");
    let folder = Folder::adopt(fd).or_raise_on(vm, detail)?;
    Ok(Gc::new(vm, this, DirData { folder: Some(folder), path: None, encoding: None }))
}

#[primitive]
fn dir_read(vm: &mut Vm, this: Dir) -> Result<Option<Str>> {
    let Some(name) = open_folder(vm, this)?.next_name() else { return Ok(None) };
    let name = text::from_system(vm, name);
    this.encoding.inspect(|&encoding| name.set_encoding(encoding));
    text::internalize(vm, name).map(Some)
}

#[method(Dir, "close")]
fn close(vm: &mut Vm, this: Dir) -> Result<()> {
    let detail = Str::ascii(vm, "closedir");
    this.edit(vm).folder.take().map_or(Ok(()), Folder::close).or_raise_on(vm, detail)
}

#[method(Dir, "path" | "to_path")]
fn path(vm: &mut Vm, this: Dir) -> Option<Str> {
    this.path.map(|path| path.copy(vm))
}

#[method(Dir, "fileno")]
fn fileno(vm: &mut Vm, this: Dir) -> Result<i32> {
    Ok(open_folder(vm, this)?.descriptor())
}

#[method(Dir, "tell" | "pos")]
fn tell(vm: &mut Vm, this: Dir) -> Result<i64> {
    Ok(open_folder(vm, this)?.position())
}

#[method(Dir, "seek")]
fn seek(vm: &mut Vm, this: Dir, position: i64) -> Result<Dir> {
    open_folder(vm, this)?.seek(position);
    Ok(this)
}

#[method(Dir, "rewind")]
fn rewind(vm: &mut Vm, this: Dir) -> Result<Dir> {
    open_folder(vm, this)?.rewind();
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
