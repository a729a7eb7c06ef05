//! The system's clocks.

use balas_vm::*;

use crate::error::OrRaise;
use crate::sys::clock;
use crate::text;

/// A clock's number, or CRuby's name for a way of emulating it.
struct Clock(libc::clockid_t);

impl FromValue for Clock {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Clock> {
        let Some(name) = value.as_symbol() else { return vm.convert(value).map(Clock) };
        let clocks = [
            ("CLOCK_REALTIME", libc::CLOCK_REALTIME),
            ("CLOCK_MONOTONIC", libc::CLOCK_MONOTONIC),
            ("CLOCK_PROCESS_CPUTIME_ID", libc::CLOCK_PROCESS_CPUTIME_ID),
            ("CLOCK_THREAD_CPUTIME_ID", libc::CLOCK_THREAD_CPUTIME_ID),
        ];
        let found = clocks.into_iter().find(|(suffix, _)| vm.name_text(name).ends_with(suffix));
        found.map(|(_, id)| Clock(id)).ok_or(rustix::io::Errno::INVAL).or_raise(vm)
    }
}

/// The resolution, in nanoseconds, of the older function that a name such as `:TIME_BASED_CLOCK_REALTIME` asks for.
#[inline]
fn emulated_tick(vm: &Vm, name: Value) -> Option<i64> {
    Some(match vm.name_text(name.as_symbol()?).split_once("_BASED_")?.0 {
        "TIME" => 1_000_000_000,
        "TIMES" => 10_000_000,
        _ => 1000,
    })
}

#[inline]
fn in_unit(vm: &mut Vm, nanos: i64, unit: Option<Nilable<Symbol>>) -> Result<Value> {
    Ok(match unit.and_then(|unit| unit.0).map_or(&b"float_second"[..], |unit| vm.symbols.text(unit.0)) {
        b"float_second" => vm.float(nanos as f64 / 1e9),
        b"float_millisecond" => vm.float(nanos as f64 / 1e6),
        b"float_microsecond" => vm.float(nanos as f64 / 1e3),
        b"second" => vm.int(nanos / 1_000_000_000),
        b"millisecond" => vm.int(nanos / 1_000_000),
        b"microsecond" => vm.int(nanos / 1000),
        b"nanosecond" => vm.int(nanos),
        unit => return Err(vm.error(Builtin::ArgumentError, format!("unexpected unit: {}", unit.escape_ascii()))),
    })
}

#[method(Process, "clock_gettime", module_function)]
fn clock_gettime(vm: &mut Vm, name: Value, unit: Option<Nilable<Symbol>>) -> Result<Value> {
    let Clock(id) = vm.convert(name)?;
    let nanos = clock::time(id).or_raise(vm)?;
    in_unit(vm, emulated_tick(vm, name).map_or(nanos, |tick| nanos - nanos % tick), unit)
}

#[method(Process, "clock_getres", module_function)]
fn clock_getres(vm: &mut Vm, name: Value, unit: Option<Nilable<Symbol>>) -> Result<Value> {
    let Clock(id) = vm.convert(name)?;
    let tick = emulated_tick(vm, name).map_or_else(|| clock::resolution(id).or_raise(vm), Ok)?;
    match unit.and_then(|unit| unit.0) {
        Some(unit) if vm.symbols.text(unit.0) == b"hertz" => Ok(vm.float(1e9 / tick as f64)),
        _ => in_unit(vm, tick, unit),
    }
}

/// User and system time, ours and then our children's.
#[primitive]
fn process_times(vm: &mut Vm) -> Result<Array> {
    text::array(vm, [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().flat_map(clock::used_by))
}
