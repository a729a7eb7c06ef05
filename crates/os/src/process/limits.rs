//! Priorities and resource limits.

use balas_vm::*;
use dashu_int::IBig;

use crate::error::{OrRaise, check};
use crate::sys;

#[method(Process, "getpriority", module_function)]
fn getpriority(vm: &mut Vm, kind: i32, id: i32) -> Result<i64> {
    sys::process::priority(kind, id).or_raise(vm)
}

#[method(Process, "setpriority", module_function)]
fn setpriority(vm: &mut Vm, kind: i32, id: i32, priority: i32) -> Result<i32> {
    check(sys::process::setpriority(kind, id, priority)).or_raise(vm)
}

/// A resource limit.
pub struct Limit(pub u64);

impl FromValue for Limit {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Limit> {
        u64::try_from(vm.convert::<IBig>(value)?)
            .map(Limit)
            .map_err(|_| vm.error(Builtin::RangeError, "resource limit out of range"))
    }
}

#[primitive]
fn process_setrlimit(vm: &mut Vm, resource: i32, soft: Limit, hard: Limit) -> Result<()> {
    let detail = Str::ascii(vm, "setrlimit");
    sys::process::set_limits(resource, soft.0, hard.0).or_raise_on(vm, detail)
}

#[primitive]
fn process_getrlimit(vm: &mut Vm, resource: i32) -> Result<(u64, u64)> {
    let detail = Str::ascii(vm, "getrlimit");
    sys::process::limits(resource).or_raise_on(vm, detail)
}
