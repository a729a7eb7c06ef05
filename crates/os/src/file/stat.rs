//! File::Stat, and the questions that File and FileTest answer from one.

use balas_vm::*;
use rustix::fs::{self, Access, AtFlags, CWD, FileType, Statx, StatxFlags};
use rustix::process::{getegid, geteuid, getgid, getgroups, getuid};

use crate::error::OrRaise;
use crate::io::{Io, Open};
use crate::text::Path;

struct StatData(Option<Statx>);

impl Record for StatData {
    const NAME: &'static str = "File::Stat";

    fn trace(&self, _: &mut Marker) {}
}

fn query(path: Path, flags: AtFlags) -> rustix::io::Result<Statx> {
    fs::statx(CWD, path.native(), flags, StatxFlags::BASIC_STATS | StatxFlags::BTIME)
}

fn query_open(io: Io) -> rustix::io::Result<Statx> {
    fs::statx(io.descriptor(), c"", AtFlags::EMPTY_PATH, StatxFlags::BASIC_STATS | StatxFlags::BTIME)
}

fn wrap(vm: &mut Vm, stat: Statx) -> Gc<StatData> {
    let class = vm.class("File::Stat");
    Gc::new(vm, class, StatData(Some(stat)))
}

/// The receiver of a File::Stat method.
pub struct Stat(pub Statx);

impl FromValue for Stat {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Stat> {
        vm.convert::<Gc<StatData>>(value)?
            .0
            .map(Stat)
            .ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized File::Stat"))
    }
}

/// What a path or a stream refers to, if anything.
struct Subject(Option<Stat>);

impl FromValue for Subject {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Subject> {
        let stream = if value.is::<Str>() { None } else { crate::io::try_convert(vm, value)? };
        let found = match stream {
            Some(io) => query_open(vm.convert::<Open>(io.into())?.0),
            None => query(vm.convert(value)?, AtFlags::empty()),
        };
        Ok(Subject(found.ok().map(Stat)))
    }
}

impl Stat {
    fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.0.stx_mode.into())
    }

    fn has(&self, bits: u16) -> bool {
        self.0.stx_mode & bits != 0
    }

    fn has_group(&self, own: u32) -> bool {
        self.0.stx_gid == own
            || getgroups().is_ok_and(|groups| groups.iter().any(|group| group.as_raw() == self.0.stx_gid))
    }

    /// Whether the mode grants what `bit` is for others, to the real or the effective user.
    fn grants(&self, bit: u16, real: bool) -> bool {
        let (user, group) = if real { (getuid(), getgid()) } else { (geteuid(), getegid()) };
        match user.as_raw() {
            0 => bit != 1 || self.has(0o111),
            user if user == self.0.stx_uid => self.has(bit << 6),
            _ => self.has(if self.has_group(group.as_raw()) { bit << 3 } else { bit }),
        }
    }
}

#[method(File::Stat, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Gc<StatData> {
    Gc::new(vm, this, StatData(None))
}

#[method(File::Stat, "initialize", private)]
fn initialize(vm: &mut Vm, this: Gc<StatData>, path: Path) -> Result<()> {
    this.edit(vm).0 = Some(query(path, AtFlags::empty()).or_raise_in(vm, "rb_stat_init", path)?);
    Ok(())
}

#[method(File::Stat, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Gc<StatData>, other: Gc<StatData>) {
    this.edit(vm).0 = other.0;
}

#[primitive(leaf)]
fn stat_is_initialized(this: Gc<StatData>) -> bool {
    this.0.is_some()
}

#[method(File, "stat", singleton)]
fn stat(vm: &mut Vm, path: Path) -> Result<Gc<StatData>> {
    query(path, AtFlags::empty()).or_raise_in(vm, "rb_file_s_stat", path).map(|stat| wrap(vm, stat))
}

#[method(File, "lstat", singleton)]
fn lstat(vm: &mut Vm, path: Path) -> Result<Gc<StatData>> {
    query(path, AtFlags::SYMLINK_NOFOLLOW).or_raise_in(vm, "rb_file_s_lstat", path).map(|stat| wrap(vm, stat))
}

#[method(IO, "stat")]
fn fstat(vm: &mut Vm, this: Open) -> Result<Gc<StatData>> {
    query_open(this.0).or_raise_on(vm, this.0.path).map(|stat| wrap(vm, stat))
}

#[method(File::Stat, "ftype")]
fn ftype(this: Stat) -> &'static str {
    match this.kind() {
        FileType::RegularFile => "file",
        FileType::Directory => "directory",
        FileType::Symlink => "link",
        FileType::Fifo => "fifo",
        FileType::Socket => "socket",
        FileType::CharacterDevice => "characterSpecial",
        FileType::BlockDevice => "blockSpecial",
        FileType::Unknown => "unknown",
    }
}

#[primitive]
fn stat_grants(this: Stat, bit: i32, real: bool) -> bool {
    this.grants(bit as u16, real)
}

#[method(File::Stat, "grpowned?")]
fn is_group_owned(this: Stat) -> bool {
    this.has_group(getegid().as_raw())
}

/// The File::Stat of a path or a stream, or nil.
#[primitive]
fn stat_of(vm: &mut Vm, subject: Subject) -> Option<Gc<StatData>> {
    subject.0.map(|stat| wrap(vm, stat.0))
}

#[primitive]
fn file_grants(path: Path, bit: i32, real: bool) -> bool {
    let flags = if real { AtFlags::empty() } else { AtFlags::EACCESS };
    fs::accessat(CWD, path.native(), Access::from_bits_truncate(bit as _), flags).is_ok()
}

#[method(File, "exist?", singleton)]
#[method(FileTest, "exist?", module_function)]
fn exists(subject: Subject) -> bool {
    subject.0.is_some()
}

#[method(File, "file?", singleton)]
#[method(FileTest, "file?", module_function)]
fn is_file(subject: Subject) -> bool {
    subject.0.is_some_and(|stat| stat.kind().is_file())
}

#[method(File, "directory?", singleton)]
#[method(FileTest, "directory?", module_function)]
#[method(Dir, "exist?", singleton)]
fn is_directory(subject: Subject) -> bool {
    subject.0.is_some_and(|stat| stat.kind().is_dir())
}

#[method(File, "symlink?", singleton)]
#[method(FileTest, "symlink?", module_function)]
fn is_symlink(path: Path) -> bool {
    path.native().is_symlink()
}
