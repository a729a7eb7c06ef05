//! Times and intervals, to and from C's structures.

use libc::{time_t, timespec, timeval};

use crate::prelude::*;

/// Offsets from UTC that stand for a zone.
const LOCAL: c_int = c_int::MAX;
const UTC: c_int = c_int::MAX - 1;

fn at(vm: &mut Vm, seconds: time_t, nanoseconds: c_long) -> Result<Value> {
    if seconds.checked_add(nanoseconds.div_euclid(1_000_000_000)).is_none() {
        return Err(vm.error(Builtin::RangeError, "out of Time range"));
    }
    let values = [vm.int(seconds), vm.int(nanoseconds), vm.intern("nsec").into()];
    core_method!("Time.at").call(vm, &values)
}

pub fn seconds(time: &timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 / 1e6
}

/// Seconds and a count of `1 / per_second` parts of one.
fn split(vm: &mut Vm, time: Value, per_second: i64, is_interval: bool) -> Result<(i64, i64)> {
    let values = [time, Value::small(per_second), is_interval.into()];
    let parts: Array = core_method!("Runtime::Extension.split_time").ask(vm, &values)?;
    Ok((vm.convert(parts.at(0))?, vm.convert(parts.at(1))?))
}

api! {
    fn rb_time_interval(vm, time: Value) -> timeval {
        split(vm, time, 1_000_000, true).map(|(tv_sec, tv_usec)| timeval { tv_sec, tv_usec })
    }

    fn rb_time_timeval(vm, time: Value) -> timeval {
        split(vm, time, 1_000_000, false).map(|(tv_sec, tv_usec)| timeval { tv_sec, tv_usec })
    }

    fn rb_time_timespec_interval(vm, time: Value) -> timespec {
        split(vm, time, 1_000_000_000, true).map(|(tv_sec, tv_nsec)| timespec { tv_sec, tv_nsec })
    }

    fn rb_time_timespec(vm, time: Value) -> timespec {
        split(vm, time, 1_000_000_000, false).map(|(tv_sec, tv_nsec)| timespec { tv_sec, tv_nsec })
    }

    fn rb_time_timespec_new(vm, time: &timespec, offset: c_int) -> Value {
        let time = at(vm, time.tv_sec, time.tv_nsec)?;
        match offset {
            LOCAL => Ok(time),
            UTC => core_method!("Time#utc").call(vm, &[time]),
            _ => core_method!("Time#localtime").call(vm, &[time, Value::small(offset.into())]),
        }
    }

    fn rb_time_nano_new(vm, seconds: time_t, nanoseconds: c_long) -> Value {
        at(vm, seconds, nanoseconds)
    }
}

pure! {
    fn rb_timespec_now(time: *mut timespec) {
        libc::clock_gettime(libc::CLOCK_REALTIME, time);
    }
}

forward! {
    rb_time_new(seconds: time_t, microseconds: c_long) = "Time.at";
    rb_time_num_new(seconds, offset);
    rb_time_utc_offset(time) = "Time#utc_offset";
}
