//! Times and intervals, to and from C's structures.

use libc::{time_t, timespec, timeval};

use crate::prelude::*;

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
        let values = [time.tv_sec, time.tv_nsec, offset.into()].map(|number| vm.int(number));
        core_method!("Runtime::Extension.time_with_offset").call(vm, &values)
    }
}

pure! {
    fn rb_timespec_now(time: *mut timespec) {
        libc::clock_gettime(libc::CLOCK_REALTIME, time);
    }
}

forward! {
    rb_time_new(seconds: time_t, microseconds: c_long) = "Time.at";
    rb_time_nano_new(seconds: time_t, nanoseconds: c_long);
    rb_time_num_new(seconds, offset);
    rb_time_utc_offset(time) = "Time#utc_offset";
}
