//! Forking, and waiting for children.

use std::sync::RwLock;

use balas_vm::*;

use crate::error::{OrRaise, check};
use crate::thread::{self, wait};
use crate::{io, signal, sys};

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
