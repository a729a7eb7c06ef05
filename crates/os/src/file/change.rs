//! The methods of File that change the file system.

use std::io;

use balas_vm::*;
use dashu_int::IBig;
use rustix::fs::{self, AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps};

use crate::error::{OrRaise, check};
use crate::io::Open;
use crate::process::Id;
use crate::sys;
use crate::text::Path;
use crate::thread::wait;

fn each_path(vm: &mut Vm, paths: &[Value], change: impl Fn(&std::path::Path) -> io::Result<()>) -> Result<usize> {
    for &path in paths {
        let path: Path = vm.convert(path)?;
        change(path.native()).or_raise_in(vm, "apply2files", path)?;
    }
    Ok(paths.len())
}

fn between(vm: &mut Vm, function: &str, from: Path, to: Path, result: io::Result<()>) -> Result<i32> {
    let names = result.is_err().then(|| from.derive(vm, &[b"(", from.bytes(), b", ", to.bytes(), b")"].concat()));
    result.or_raise_in(vm, function, names).map(|()| 0)
}

fn permissions(bits: i32) -> Mode {
    Mode::from_bits_truncate(bits as u32)
}

/// A user or group, or nil or -1 to leave it as it is.
fn id(number: Nilable<Id>) -> Option<u32> {
    number.0.map(|id| id.0)
}

#[method(File, "unlink" | "delete", singleton)]
fn unlink(vm: &mut Vm, paths: Rest) -> Result<usize> {
    each_path(vm, &paths, |path| std::fs::remove_file(path))
}

#[method(File, "rename", singleton)]
fn rename(vm: &mut Vm, from: Path, to: Path) -> Result<i32> {
    between(vm, "rb_file_s_rename", from, to, std::fs::rename(from.native(), to.native()))
}

#[method(File, "link", singleton)]
fn link(vm: &mut Vm, from: Path, to: Path) -> Result<i32> {
    between(vm, "rb_file_s_link", from, to, std::fs::hard_link(from.native(), to.native()))
}

#[method(File, "symlink", singleton)]
fn symlink(vm: &mut Vm, from: Path, to: Path) -> Result<i32> {
    between(vm, "rb_file_s_symlink", from, to, std::os::unix::fs::symlink(from.native(), to.native()))
}

#[method(File, "mkfifo", singleton)]
fn mkfifo(vm: &mut Vm, path: Path, bits: Option<i32>) -> Result<i32> {
    let made = fs::mknodat(CWD, path.native(), FileType::Fifo, permissions(bits.unwrap_or(0o666)), 0);
    made.or_raise_in(vm, "rb_file_s_mkfifo", path).map(|()| 0)
}

#[method(File, "chmod", singleton)]
fn chmod(vm: &mut Vm, bits: i32, paths: Rest) -> Result<usize> {
    each_path(vm, &paths, |path| Ok(fs::chmod(path, permissions(bits))?))
}

#[method(File, "lchmod", singleton)]
fn lchmod(vm: &mut Vm, bits: i32, paths: Rest) -> Result<usize> {
    each_path(vm, &paths, |path| match path.is_symlink() {
        // A link has no permissions of its own on Linux.
        true => Err(rustix::io::Errno::NOTSUP.into()),
        false => Ok(fs::chmod(path, permissions(bits))?),
    })
}

#[method(File, "chmod")]
fn fchmod(vm: &mut Vm, this: Open, bits: i32) -> Result<i32> {
    fs::fchmod(this.0.descriptor(), permissions(bits)).or_raise_on(vm, this.0.path).map(|()| 0)
}

#[method(File, "chown", singleton)]
fn chown(vm: &mut Vm, user: Nilable<Id>, group: Nilable<Id>, paths: Rest) -> Result<usize> {
    each_path(vm, &paths, |path| std::os::unix::fs::chown(path, id(user), id(group)))
}

#[method(File, "lchown", singleton)]
fn lchown(vm: &mut Vm, user: Nilable<Id>, group: Nilable<Id>, paths: Rest) -> Result<usize> {
    each_path(vm, &paths, |path| std::os::unix::fs::lchown(path, id(user), id(group)))
}

#[method(File, "chown")]
fn fchown(vm: &mut Vm, this: Open, user: Nilable<Id>, group: Nilable<Id>) -> Result<i32> {
    std::os::unix::fs::fchown(this.0.descriptor(), id(user), id(group)).or_raise_on(vm, this.0.path).map(|()| 0)
}

#[method(File, "truncate", singleton)]
fn truncate(vm: &mut Vm, path: Path, size: i64) -> Result<i32> {
    let file = fs::open(path.native(), OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    file.and_then(|file| fs::ftruncate(file, size as u64)).or_raise_in(vm, "rb_file_s_truncate", path).map(|()| 0)
}

#[method(File, "truncate")]
fn ftruncate(vm: &mut Vm, this: Open, size: i64) -> Result<i32> {
    let io = crate::io::io_check_writable(vm, this.0)?;
    crate::io::flush(vm, io)?;
    fs::ftruncate(io.descriptor(), size as u64).or_raise_on(vm, io.path).map(|()| 0)
}

#[method(File, "flock")]
fn flock(vm: &mut Vm, this: Open, operation: i32) -> Result<Value> {
    crate::io::flush(vm, this.0)?;
    let fd = this.0.fd;
    match wait::blocking(vm, || check(sys::descriptor::flock(fd, operation)))? {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(Value::FALSE),
        result => result.or_raise_on(vm, this.0.path).map(|_| Value::small(0)),
    }
}

#[method(File, "umask", singleton)]
fn umask(bits: Option<i32>) -> u32 {
    let old = rustix::process::umask(permissions(bits.unwrap_or(0o77)));
    if bits.is_none() {
        rustix::process::umask(old);
    }
    old.bits()
}

#[primitive]
fn file_set_times(vm: &mut Vm, path: Path, accessed: IBig, modified: IBig, follow: bool) -> Result<()> {
    let time = |nanos: IBig| {
        let nanos = i128::try_from(nanos).ok()?;
        Some(Timespec {
            tv_sec: nanos.div_euclid(1_000_000_000).try_into().ok()?,
            tv_nsec: nanos.rem_euclid(1_000_000_000) as _,
        })
    };
    let (last_access, last_modification) = time(accessed)
        .zip(time(modified))
        .ok_or_else(|| vm.error(Builtin::ArgumentError, "time out of system range"))?;
    let flags = if follow { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW };
    fs::utimensat(CWD, path.native(), &Timestamps { last_access, last_modification }, flags).or_raise_in(
        vm,
        "apply2files",
        path,
    )
}

/// The flags whose numbers differ between processors.
#[primitive]
fn file_open_flag(name: Str) -> i32 {
    match name.bytes() {
        b"DIRECT" => libc::O_DIRECT,
        b"NOFOLLOW" => libc::O_NOFOLLOW,
        _ => libc::O_TMPFILE,
    }
}
