//! The users and groups that the process acts as.

use balas_vm::*;
use rustix::process as sys;

use crate::error::{OrRaise, check};
use crate::text::{self, CText};

/// An id, given as a number or a name. The number -1 leaves an id as it is.
fn id_of(vm: &mut Vm, value: Value, kind: &str, look_up: fn(&CText) -> Option<u32>) -> Result<u32> {
    let Some(name) = vm.try_convert::<Str>(value)? else { return Ok(vm.convert::<i64>(value)? as u32) };
    look_up(&vm.convert(name.into())?)
        .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("can't find {kind} for {}", name.lossy())))
}

#[derive(Clone, Copy)]
pub struct User(pub u32);

impl FromValue for User {
    fn from_value(vm: &mut Vm, value: Value) -> Result<User> {
        // SAFETY: the entry is read at once, under the VM's lock.
        id_of(vm, value, "user", |name| unsafe { libc::getpwnam(name.0.as_ptr()).as_ref() }.map(|it| it.pw_uid))
            .map(User)
    }
}

#[derive(Clone, Copy)]
pub struct Group(pub u32);

impl FromValue for Group {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Group> {
        // SAFETY: as for a user.
        id_of(vm, value, "group", |name| unsafe { libc::getgrnam(name.0.as_ptr()).as_ref() }.map(|it| it.gr_gid))
            .map(Group)
    }
}

#[method(Process::UID, "from_name", module_function)]
fn user_id(user: User) -> u32 {
    user.0
}

#[method(Process::GID, "from_name", module_function)]
fn group_id(group: Group) -> u32 {
    group.0
}

#[method(Process, "uid", module_function)]
#[method(Process::Sys, "getuid", module_function)]
#[method(Process::UID, "rid", module_function)]
fn uid() -> u32 {
    sys::getuid().as_raw()
}

#[method(Process, "euid", module_function)]
#[method(Process::Sys, "geteuid", module_function)]
#[method(Process::UID, "eid", module_function)]
fn euid() -> u32 {
    sys::geteuid().as_raw()
}

#[method(Process, "gid", module_function)]
#[method(Process::Sys, "getgid", module_function)]
#[method(Process::GID, "rid", module_function)]
fn gid() -> u32 {
    sys::getgid().as_raw()
}

#[method(Process, "egid", module_function)]
#[method(Process::Sys, "getegid", module_function)]
#[method(Process::GID, "eid", module_function)]
fn egid() -> u32 {
    sys::getegid().as_raw()
}

fn done(vm: &mut Vm, result: i32) -> Result<()> {
    check(result).map(drop).or_raise(vm)
}

// The C library's wrappers change every thread of the process, where the system calls change one.
// SAFETY of all that follow: plain calls.

#[method(Process::Sys, "setuid", module_function)]
fn setuid(vm: &mut Vm, id: User) -> Result<()> {
    done(vm, unsafe { libc::setuid(id.0) })
}

#[method(Process::Sys, "seteuid", module_function)]
fn seteuid(vm: &mut Vm, id: User) -> Result<()> {
    done(vm, unsafe { libc::seteuid(id.0) })
}

#[method(Process::Sys, "setreuid", module_function)]
fn setreuid(vm: &mut Vm, real: User, effective: User) -> Result<()> {
    done(vm, unsafe { libc::setreuid(real.0, effective.0) })
}

#[method(Process::Sys, "setresuid", module_function)]
fn setresuid(vm: &mut Vm, real: User, effective: User, saved: User) -> Result<()> {
    done(vm, unsafe { libc::setresuid(real.0, effective.0, saved.0) })
}

#[method(Process::Sys, "setgid", module_function)]
fn setgid(vm: &mut Vm, id: Group) -> Result<()> {
    done(vm, unsafe { libc::setgid(id.0) })
}

#[method(Process::Sys, "setegid", module_function)]
fn setegid(vm: &mut Vm, id: Group) -> Result<()> {
    done(vm, unsafe { libc::setegid(id.0) })
}

#[method(Process::Sys, "setregid", module_function)]
fn setregid(vm: &mut Vm, real: Group, effective: Group) -> Result<()> {
    done(vm, unsafe { libc::setregid(real.0, effective.0) })
}

#[method(Process::Sys, "setresgid", module_function)]
fn setresgid(vm: &mut Vm, real: Group, effective: Group, saved: Group) -> Result<()> {
    done(vm, unsafe { libc::setresgid(real.0, effective.0, saved.0) })
}

#[method(Process, "groups", module_function)]
fn groups(vm: &mut Vm) -> Result<Array> {
    let groups = sys::getgroups().or_raise(vm)?;
    text::array(vm, groups.into_iter().map(|group| group.as_raw()))
}

#[method(Process, "groups=", module_function)]
fn set_groups(vm: &mut Vm, ids: Array) -> Result<Array> {
    let ids = ids.iter().map(|id| Ok(vm.convert::<Group>(id)?.0)).collect::<Result<Vec<_>>>()?;
    done(vm, unsafe { libc::setgroups(ids.len(), ids.as_ptr()) })?;
    groups(vm)
}

#[method(Process, "initgroups", module_function)]
fn join_groups_of(vm: &mut Vm, user: CText, extra: Group) -> Result<Array> {
    done(vm, unsafe { libc::initgroups(user.0.as_ptr(), extra.0) })?;
    groups(vm)
}
