//! Process: identity, limits, forking and waiting.

mod clock;
mod credentials;
mod launch;

use std::sync::RwLock;

use balas_vm::*;
use dashu_int::IBig;
use rustix::process::{self, Pid};

use crate::error::{OrRaise, check};
use crate::thread::{self, wait};
use crate::{io, signal, sys, text};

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

#[method(Process, "getpriority", module_function)]
fn getpriority(vm: &mut Vm, kind: i32, id: i32) -> Result<i64> {
    sys::process::priority(kind, id).or_raise(vm)
}

#[method(Process, "setpriority", module_function)]
fn setpriority(vm: &mut Vm, kind: i32, id: i32, priority: i32) -> Result<i32> {
    check(sys::process::setpriority(kind, id, priority)).or_raise(vm)
}

/// A resource limit.
struct Limit(u64);

impl FromValue for Limit {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Limit> {
        u64::try_from(vm.convert::<IBig>(value)?)
            .map(Limit)
            .map_err(|_| vm.error(Builtin::RangeError, "resource limit out of range"))
    }
}

#[primitive]
fn process_setrlimit(vm: &mut Vm, resource: i32, soft: Limit, hard: Limit) -> Result<()> {
    sys::process::set_limits(resource, soft.0, hard.0).or_raise(vm)
}

#[primitive]
fn process_getrlimit(vm: &mut Vm, resource: i32) -> Result<(u64, u64)> {
    sys::process::limits(resource).or_raise(vm)
}

#[primitive]
fn process_executable(vm: &mut Vm) -> Result<Str> {
    std::env::current_exe().or_raise(vm).map(|path| text::from_system(vm, path))
}

/// Held for reading by native threads that a child must not be a copy of the middle of.
static FORKING: RwLock<()> = RwLock::new(());

/// No fork starts while the result lives.
pub fn prevent_fork() -> impl Sized {
    FORKING.read()
}

/// Puts the VM of a new child in order.
pub fn after_fork(vm: &mut Vm) {
    thread::after_fork(vm);
    signal::after_fork(vm);
    balas_core::random::forget_seed(vm);
}

#[primitive]
pub fn process_fork(vm: &mut Vm) -> Result<i32> {
    io::flush_standard(vm)?;
    let mut result = Ok(0);
    // SAFETY: we hold the VM's lock, and the child forgets every other thread.
    let mut fork = || result = (FORKING.write(), check(unsafe { libc::fork() })).1;
    match &vm.tier {
        Some(tier) => tier.around_fork(&mut fork),
        None => fork(),
    }
    let pid = result.or_raise(vm)?;
    if pid == 0 {
        after_fork(vm);
    }
    Ok(pid)
}

/// The child and its status bits, or nil if none has changed and the flags say not to wait.
#[primitive]
fn process_wait(vm: &mut Vm, pid: i32, flags: i32) -> Result<Option<(i32, i32)>> {
    wait::blocking(vm, || sys::process::wait(pid, flags))?.or_raise(vm)
}

#[method(Globals, "$?")]
fn last_status(vm: &Vm) -> Value {
    thread::current(vm).last_status
}

#[primitive]
fn set_last_status(vm: &mut Vm, status: Value) {
    thread::current(vm).edit(vm).last_status = status;
}

#[method(Kernel, "syscall", module_function)]
fn system_call(vm: &mut Vm, number: i64, arguments: Rest) -> Result<i64> {
    vm.warn_verbose("We plan to remove a syscall function at future release. DL (Fiddle) provides safer alternative for your situation")?;
    let mut words = [0; 8];
    if arguments.len() > words.len() {
        return Err(vm.error(Builtin::ArgumentError, "too many arguments for syscall"));
    }
    for (word, &argument) in words.iter_mut().zip(arguments.iter()) {
        *word = match argument.cast::<Str>() {
            Some(text) => vm.check_frozen(text).map(|()| text.bytes_mut(vm).as_mut_ptr() as i64)?,
            None => vm.convert(argument)?,
        };
    }
    let [a, b, c, d, e, f, g, h] = words;
    // SAFETY: as safe as the call that the program chose.
    check(unsafe { libc::syscall(number, a, b, c, d, e, f, g, h) }).or_raise(vm)
}
