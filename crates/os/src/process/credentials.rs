//! The users and groups that the process acts as.

use std::ffi::CStr;

use balas_vm::*;
use rustix::process::{getegid, geteuid, getgid, getgroups, getuid};

use crate::error::{OrRaise, check};
use crate::sys::accounts;
use crate::text::{self, CText};

/// The number of a user or a group. As in C, -1 is the greatest, which leaves an id as it is.
#[derive(Clone, Copy)]
pub struct Id(pub u32);

impl FromValue for Id {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Id> {
        let number: i64 = vm.convert(value)?;
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&number) {
            let size = if number < 0 { "small" } else { "big" };
            return Err(
                vm.error(Builtin::RangeError, format!("integer {number} too {size} to convert to 'unsigned int'"))
            );
        }
        Ok(Id(number as u32))
    }
}

/// An id, given as a number or a name.
fn id_of(vm: &mut Vm, value: Value, kind: &str, look_up: fn(&CStr) -> Option<u32>) -> Result<u32> {
    let Some(name) = vm.try_convert::<Str>(value)? else { return Ok(vm.convert::<Id>(value)?.0) };
    look_up(&vm.convert::<CText>(name.into())?.0)
        .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("can't find {kind} for {}", name.lossy())))
}

#[derive(Clone, Copy)]
struct User(u32);

impl FromValue for User {
    fn from_value(vm: &mut Vm, value: Value) -> Result<User> {
        id_of(vm, value, "user", accounts::user_id).map(User)
    }
}

#[derive(Clone, Copy)]
struct Group(u32);

impl FromValue for Group {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Group> {
        id_of(vm, value, "group", accounts::group_id).map(Group)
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
    getuid().as_raw()
}

#[method(Process, "euid", module_function)]
#[method(Process::Sys, "geteuid", module_function)]
#[method(Process::UID, "eid", module_function)]
fn euid() -> u32 {
    geteuid().as_raw()
}

#[method(Process, "gid", module_function)]
#[method(Process::Sys, "getgid", module_function)]
#[method(Process::GID, "rid", module_function)]
fn gid() -> u32 {
    getgid().as_raw()
}

#[method(Process, "egid", module_function)]
#[method(Process::Sys, "getegid", module_function)]
#[method(Process::GID, "eid", module_function)]
fn egid() -> u32 {
    getegid().as_raw()
}

fn done(vm: &mut Vm, result: i32) -> Result<()> {
    check(result).map(drop).or_raise(vm)
}

#[method(Process::Sys, "setuid", module_function)]
fn setuid(vm: &mut Vm, id: User) -> Result<()> {
    done(vm, accounts::setuid(id.0))
}

#[method(Process::Sys, "seteuid", module_function)]
fn seteuid(vm: &mut Vm, id: User) -> Result<()> {
    done(vm, accounts::seteuid(id.0))
}

#[method(Process::Sys, "setreuid", module_function)]
fn setreuid(vm: &mut Vm, real: User, effective: User) -> Result<()> {
    done(vm, accounts::setreuid(real.0, effective.0))
}

#[method(Process::Sys, "setresuid", module_function)]
fn setresuid(vm: &mut Vm, real: User, effective: User, saved: User) -> Result<()> {
    done(vm, accounts::setresuid(real.0, effective.0, saved.0))
}

#[method(Process::Sys, "setgid", module_function)]
fn setgid(vm: &mut Vm, id: Group) -> Result<()> {
    done(vm, accounts::setgid(id.0))
}

#[method(Process::Sys, "setegid", module_function)]
fn setegid(vm: &mut Vm, id: Group) -> Result<()> {
    done(vm, accounts::setegid(id.0))
}

#[method(Process::Sys, "setregid", module_function)]
fn setregid(vm: &mut Vm, real: Group, effective: Group) -> Result<()> {
    done(vm, accounts::setregid(real.0, effective.0))
}

#[method(Process::Sys, "setresgid", module_function)]
fn setresgid(vm: &mut Vm, real: Group, effective: Group, saved: Group) -> Result<()> {
    done(vm, accounts::setresgid(real.0, effective.0, saved.0))
}

#[method(Process, "groups", module_function)]
fn groups(vm: &mut Vm) -> Result<Array> {
    let groups = getgroups().or_raise(vm)?;
    text::array(vm, groups.into_iter().map(|group| group.as_raw()))
}

#[method(Process, "groups=", module_function)]
fn set_groups(vm: &mut Vm, ids: Array) -> Result<Array> {
    let ids = ids.iter().map(|id| Ok(vm.convert::<Group>(id)?.0)).collect::<Result<Vec<_>>>()?;
    accounts::set_groups(&ids).or_raise(vm)?;
    groups(vm)
}

#[method(Process, "initgroups", module_function)]
fn join_groups_of(vm: &mut Vm, user: CText, extra: Group) -> Result<Array> {
    accounts::join_groups_of(&user.0, extra.0).or_raise(vm)?;
    groups(vm)
}
