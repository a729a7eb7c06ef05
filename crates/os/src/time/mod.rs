//! What time.rb needs to know about clocks, calendars and zones.

mod calendar;
mod strftime;
pub mod zone;

use balas_vm::*;
use dashu_int::IBig;
use rustix::time::{ClockId, clock_gettime};

use crate::error::OrRaise;
use crate::text;
use calendar::Civil;

/// A count of seconds or years, small enough for the calendar not to overflow.
struct Wide(i128);

impl FromValue for Wide {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Wide> {
        if let Some(small) = value.as_small() {
            return Ok(Wide(small.into()));
        }
        let number = i128::try_from(vm.convert::<IBig>(value)?).ok().filter(|number| number.unsigned_abs() < 1 << 100);
        number.map(Wide).ok_or_else(|| vm.error(Builtin::RangeError, "out of Time range"))
    }
}

impl IntoValue for Wide {
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        match i64::try_from(self.0) {
            Ok(number) => Ok(vm.int(number)),
            Err(_) => self.0.into_value(vm),
        }
    }
}

#[primitive(leaf)]
fn time_now() -> i64 {
    let now = clock_gettime(ClockId::Realtime);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

#[primitive]
fn time_fields(vm: &mut Vm, wall: Wide) -> Result<Array> {
    let civil = Civil::at(wall.0);
    let (year, small) = (Wide(civil.year).into_value(vm)?, |field: u8| Value::small(field.into()));
    let [second, minute, hour, day, month] =
        [civil.second, civil.minute, civil.hour, civil.day, civil.month].map(small);
    Ok(Array::from_slice(
        vm,
        &[second, minute, hour, day, month, year, small(civil.weekday()), Value::small(civil.day_of_year().into())],
    ))
}

#[primitive]
fn time_seconds(year: Wide, month: i32, day: i32, hour: i32, minute: i32, second: i32) -> Wide {
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|field| field as u8);
    Wide(Civil { year: year.0, month, day, hour, minute, second }.seconds())
}

#[primitive]
fn time_observance(vm: &mut Vm, seconds: Wide) -> Array {
    let zone = zone::observance(seconds.0);
    let encoding = if zone.abbreviation.is_ascii() { Encoding::US_ASCII } else { text::default_external(vm) };
    let name = Str::new(vm, &zone.abbreviation, encoding);
    Array::from_slice(vm, &[Value::small(zone.offset), zone.daylight_saving.into(), name.into()])
}

#[primitive]
fn time_instant(wall: Wide, earlier: bool) -> Wide {
    Wide(zone::instant(wall.0, earlier))
}

#[primitive]
fn time_strftime(
    vm: &mut Vm,
    format: Str,
    seconds: Wide,
    fraction: Str,
    offset: i64,
    utc: bool,
    zone: Str,
) -> Result<Str> {
    let moment = strftime::Moment { seconds: seconds.0, fraction: fraction.bytes(), offset, utc, zone: zone.bytes() };
    let text = moment.format(format.bytes()).map_err(|_| rustix::io::Errno::RANGE).or_raise_on(vm, format)?;
    Ok(Str::new(vm, &text, format.encoding()))
}

/// `other <=> self`, or nil if that comes back to ask us.
#[primitive]
fn time_ask_order(vm: &mut Vm, this: Value, other: Value) -> Result<Option<Value>> {
    balas_core::recursion::guard(vm, Name::CMP, this, other, |vm| vm.call(other, Name::CMP, &[this]))
}
