//! Starting the program that command.rb has described.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use balas_vm::*;
use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};

use super::Id;
use super::limits::Limit;
use crate::error::{OrRaise, check};
use crate::io::{descriptor, flush_standard};
use crate::sys;
use crate::text::Path;

/// What the child does between `fork` and `exec`.
#[derive(Default)]
struct Setup {
    /// Copies of the parent's descriptors, out of the way of the targets.
    moves: Vec<(OwnedFd, RawFd)>,
    /// Descriptors of the child's that it duplicates.
    copies: Vec<(RawFd, RawFd)>,
    closed: Vec<RawFd>,
    limits: Vec<(i32, Limit, Limit)>,
    umask: Option<i32>,
    close_others: bool,
}

impl Setup {
    fn is_empty(&self) -> bool {
        let lists = self.moves.len() + self.copies.len() + self.closed.len() + self.limits.len();
        lists == 0 && self.umask.is_none() && !self.close_others
    }

    /// Each source with its target, in order.
    fn redirections(&self) -> impl Iterator<Item = (RawFd, RawFd)> {
        self.moves.iter().map(|(source, target)| (source.as_raw_fd(), *target)).chain(self.copies.iter().copied())
    }

    fn apply(&self) -> io::Result<()> {
        if self.close_others {
            sys::descriptor::close_others_on_exec()?;
        }
        for (source, target) in self.redirections() {
            check(sys::descriptor::dup2(source, target))?;
            if target <= 2 {
                // Our pipes never block, but other programs expect their standard streams to.
                _ = rustix::io::ioctl_fionbio(descriptor(target), false);
            }
        }
        self.closed.iter().for_each(|&fd| _ = fcntl_setfd(descriptor(fd), FdFlags::CLOEXEC));
        self.umask.inspect(|&bits| _ = rustix::process::umask(rustix::fs::Mode::from_bits_truncate(bits as u32)));
        self.limits.iter().try_for_each(|(resource, soft, hard)| sys::process::set_limits(*resource, soft.0, hard.0))
    }
}

fn field<T: FromValue>(vm: &mut Vm, command: Value, name: &str) -> Result<Option<T>> {
    let name = vm.intern(name);
    Ok(vm.convert::<Nilable<T>>(vm.field(command, name).into())?.0)
}

fn list<T>(vm: &mut Vm, items: Option<Array>, convert: impl Fn(&mut Vm, Value) -> Result<T>) -> Result<Vec<T>> {
    items.into_iter().flat_map(Array::iter).map(|item| convert(vm, item)).collect()
}

fn pair(vm: &mut Vm, value: Value) -> Result<(RawFd, RawFd)> {
    let pair: Array = vm.convert(value)?;
    Ok((vm.convert(pair.at(0))?, vm.convert(pair.at(1))?))
}

fn word<'a>(vm: &mut Vm, value: Value) -> Result<&'a OsStr> {
    Ok(OsStr::from_bytes(vm.convert::<Str>(value)?.bytes()))
}

/// Starts the command, or becomes it if `replace`. `moves` and `copies` pair a source with a target.
#[primitive]
fn process_launch(vm: &mut Vm, this: Value, moves: Array, copies: Array, replace: bool) -> Result<u32> {
    let program: Value = field::<Value>(vm, this, "program")?.into();
    let mut command = Command::new(word(vm, program)?);
    for (index, argument) in field::<Array>(vm, this, "argv")?.into_iter().flat_map(Array::iter).enumerate() {
        if index == 0 {
            command.arg0(word(vm, argument)?)
        } else {
            command.arg(word(vm, argument)?)
        };
    }
    if let Some(variables) = field::<Hash>(vm, this, "environment")? {
        command.env_clear();
        variables.iter().try_for_each(|(name, value)| Ok(_ = command.env(word(vm, name)?, word(vm, value)?)))?;
    }
    let folder: Option<Path> = field(vm, this, "folder")?;
    folder.inspect(|folder| _ = command.current_dir(folder.native()));
    field(vm, this, "group")?.inspect(|&group| _ = command.process_group(group));

    field::<Id>(vm, this, "user")?.inspect(|&id| _ = command.uid(id.0));
    field::<Id>(vm, this, "user_group")?.inspect(|&id| _ = command.gid(id.0));

    let (moves, copies) = (list(vm, Some(moves), pair)?, list(vm, Some(copies), pair)?);
    let (closed, limits) = (field(vm, this, "closed")?, field(vm, this, "limits")?);
    let above = moves.iter().chain(&copies).map(|&(_, target)| target.saturating_add(1)).fold(3, RawFd::max);
    let lift = |&(source, target)| Ok::<_, io::Error>((fcntl_dupfd_cloexec(descriptor(source), above)?, target));
    let setup = Setup {
        moves: moves.iter().map(lift).collect::<io::Result<_>>().or_raise_on(vm, program)?,
        closed: list(vm, closed, |vm, fd| vm.convert(fd))?,
        limits: list(vm, limits, |vm, limit| {
            let limit: Array = vm.convert(limit)?;
            Ok((vm.convert(limit.at(0))?, vm.convert(limit.at(1))?, vm.convert(limit.at(2))?))
        })?,
        umask: field(vm, this, "umask")?,
        close_others: field(vm, this, "close_others")?.unwrap_or(false),
        copies,
    };
    // A free target is taken meanwhile, or the pipe that reports a failed `exec` might land on it.
    let targets = setup.redirections().map(|(_, target)| target);
    let _taken: Vec<_> =
        targets.filter(|&fd| fd > 2).filter_map(|fd| fcntl_dupfd_cloexec(descriptor(2), fd).ok()).collect();
    if !setup.is_empty() {
        // SAFETY: `apply` makes only system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(move || setup.apply()) };
    }

    flush_standard(vm)?;
    let started = if replace { Err(command.exec()) } else { command.spawn().map(|child| child.id()) };
    let culprit = folder.filter(|folder| started.is_err() && !folder.native().is_dir()).map_or(program, Value::from);
    started.or_raise_on(vm, culprit)
}
