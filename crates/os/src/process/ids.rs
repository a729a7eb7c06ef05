//! The ids of this process, and of the groups and sessions that processes are in.

use balas_vm::*;
use rustix::process::{self, Pid};

use crate::error::OrRaise;
use crate::sys;

#[method(Process, "pid", module_function, leaf)]
#[method(Globals, "$$")]
fn pid() -> u32 {
    sys::process::id()
}

#[method(Process, "ppid", module_function)]
fn ppid() -> u32 {
    std::os::unix::process::parent_id()
}

/// A process, or zero for this one.
struct Target(Option<Pid>);

impl FromValue for Target {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Target> {
        let pid: i32 = vm.convert(value)?;
        if pid < 0 { Err(rustix::io::Errno::SRCH).or_raise(vm) } else { Ok(Target(Pid::from_raw(pid))) }
    }
}

#[method(Process, "getpgrp", module_function)]
fn getpgrp() -> i32 {
    process::getpgrp().as_raw_pid()
}

#[method(Process, "getpgid", module_function)]
fn getpgid(vm: &mut Vm, process: Target) -> Result<i32> {
    Ok(process::getpgid(process.0).or_raise(vm)?.as_raw_pid())
}

#[method(Process, "setpgid", module_function)]
fn setpgid(vm: &mut Vm, process: Target, group: Target) -> Result<i32> {
    process::setpgid(process.0, group.0).or_raise(vm).map(|()| 0)
}

#[method(Process, "setpgrp", module_function)]
fn setpgrp(vm: &mut Vm) -> Result<i32> {
    setpgid(vm, Target(None), Target(None))
}

#[method(Process, "getsid", module_function)]
fn getsid(vm: &mut Vm, process: Option<Nilable<Target>>) -> Result<i32> {
    Ok(process::getsid(process.and_then(|process| process.0?.0)).or_raise(vm)?.as_raw_pid())
}

#[method(Process, "setsid", module_function)]
fn setsid(vm: &mut Vm) -> Result<i32> {
    Ok(process::setsid().or_raise(vm)?.as_raw_pid())
}
