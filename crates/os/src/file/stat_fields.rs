//! The numbers and times in a File::Stat.

use balas_vm::*;
use rustix::fs::{self, StatxFlags};

use super::stat::Stat;

#[method(File::Stat, "ino")]
fn ino(this: Stat) -> u64 {
    this.0.stx_ino
}

#[method(File::Stat, "size")]
fn size(this: Stat) -> u64 {
    this.0.stx_size
}

#[method(File::Stat, "blocks")]
fn blocks(this: Stat) -> u64 {
    this.0.stx_blocks
}

#[method(File::Stat, "blksize")]
fn blksize(this: Stat) -> u32 {
    this.0.stx_blksize
}

#[method(File::Stat, "mode")]
fn mode(this: Stat) -> u16 {
    this.0.stx_mode
}

#[method(File::Stat, "nlink")]
fn nlink(this: Stat) -> u32 {
    this.0.stx_nlink
}

#[method(File::Stat, "uid")]
fn uid(this: Stat) -> u32 {
    this.0.stx_uid
}

#[method(File::Stat, "gid")]
fn gid(this: Stat) -> u32 {
    this.0.stx_gid
}

#[method(File::Stat, "dev")]
fn dev(this: Stat) -> u64 {
    fs::makedev(this.0.stx_dev_major, this.0.stx_dev_minor)
}

#[method(File::Stat, "dev_major")]
fn dev_major(this: Stat) -> u32 {
    this.0.stx_dev_major
}

#[method(File::Stat, "dev_minor")]
fn dev_minor(this: Stat) -> u32 {
    this.0.stx_dev_minor
}

#[method(File::Stat, "rdev")]
fn rdev(this: Stat) -> u64 {
    fs::makedev(this.0.stx_rdev_major, this.0.stx_rdev_minor)
}

#[method(File::Stat, "rdev_major")]
fn rdev_major(this: Stat) -> u32 {
    this.0.stx_rdev_major
}

#[method(File::Stat, "rdev_minor")]
fn rdev_minor(this: Stat) -> u32 {
    this.0.stx_rdev_minor
}

/// The seconds and nanoseconds of `:atime`, `:mtime`, `:ctime` or `:birthtime`.
#[primitive]
fn stat_time(vm: &mut Vm, this: Stat, which: Name) -> Result<(i64, u32)> {
    let time = match vm.symbols.text(which) {
        b"atime" => this.0.stx_atime,
        b"mtime" => this.0.stx_mtime,
        b"ctime" => this.0.stx_ctime,
        _ if this.0.stx_mask & StatxFlags::BTIME.bits() != 0 => this.0.stx_btime,
        _ => return Err(vm.error(Builtin::NotImplementedError, "birthtime is unimplemented on this filesystem")),
    };
    Ok((time.tv_sec, time.tv_nsec))
}
