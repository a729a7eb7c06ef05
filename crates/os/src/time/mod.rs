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
use strftime::Fault;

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

/// As `time_seconds`, if the fields are Integers in their usual ranges, or nil for the least of those.
#[primitive(leaf)]
fn time_plain_seconds(
    year: Value,
    month: Value,
    day: Value,
    hour: Value,
    minute: Value,
    second: Value,
) -> Option<Wide> {
    let field = |value: Value, least: u8, most: u8| match value.non_nil() {
        Some(value) => u8::try_from(value.as_small()?).ok().filter(|field| (least..=most).contains(field)),
        None => Some(least),
    };
    let (month, day, hour) = (field(month, 1, 12)?, field(day, 1, 31)?, field(hour, 0, 23)?);
    let (minute, second) = (field(minute, 0, 59)?, field(second, 0, 59)?);
    Some(Wide(Civil { year: year.as_small()?.into(), month, day, hour, minute, second }.seconds()))
}

/// For the usual `YYYY-MM-DD HH:MM:SS`, with up to nine digits after a point and a zone if any: the seconds as from
/// `time_seconds`, the nanoseconds and the zone.
#[primitive]
fn time_read_plain(vm: &mut Vm, text: Str) -> Result<Option<Array>> {
    let Some((civil, nanos, zone)) = text.is_ascii().then(|| Civil::read(text.bytes())).flatten() else {
        return Ok(None);
    };
    let zone = (!zone.is_empty()).then(|| Str::new(vm, zone, text.encoding()));
    let parts = [Wide(civil.seconds()).into_value(vm)?, Value::small(nanos.into()), zone.into()];
    Ok(Some(Array::from_slice(vm, &parts)))
}

#[primitive]
fn time_observance(vm: &mut Vm, seconds: Wide) -> Array {
    let zone = zone::observance(seconds.0);
    let encoding = if zone.abbreviation.is_ascii() { Encoding::US_ASCII } else { text::default_external(vm) };
    let name = Str::new(vm, &zone.abbreviation, encoding);
    Array::from_slice(vm, &[Value::small(zone.offset), zone.daylight_saving.into(), name.into()])
}

/// `:utc`, an offset in seconds, or nil.
#[primitive(leaf)]
fn time_named_offset(vm: &mut Vm, text: Str) -> Option<Value> {
    match text.bytes() {
        _ if !text.is_ascii() => None,
        b"UTC" | b"Z" | b"-00:00" | b"-0000" => Some(vm.intern("utc").into()),
        other => zone::named_offset(other).map(Value::small),
    }
}

/// The form of `xmlschema`, for a year of four digits and at most nine digits of the second.
#[primitive]
fn time_xmlschema(vm: &mut Vm, seconds: Wide, nanos: i64, digits: i64, offset: Nilable<i64>) -> Option<Str> {
    let civil = Civil::at(seconds.0 + i128::from(offset.0.unwrap_or(0)));
    let (mut text, mut len) = ([0; 40], 0);
    let mut put = |lead: u8, mut number: i64, width: usize| {
        text[len] = lead;
        for digit in text[len + 1..][..width].iter_mut().rev() {
            (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
        }
        len += 1 + width;
    };
    put(b' ', i64::try_from(civil.year).ok().filter(|year| (0..10_000).contains(year) && digits <= 9)?, 4);
    let fields = [civil.month, civil.day, civil.hour, civil.minute, civil.second];
    b"--T::".iter().zip(fields).for_each(|(&lead, field)| put(lead, field.into(), 2));
    if digits > 0 {
        put(b'.', nanos / 10i64.pow(9 - digits as u32), digits as usize);
    }
    match offset.0 {
        Some(offset) => {
            put(if offset < 0 { b'-' } else { b'+' }, offset.abs() / 3600, 2);
            put(b':', offset.abs() / 60 % 60, 2);
        }
        None => put(b'Z', 0, 0),
    }
    Some(Str::new(vm, &text[1..len], Encoding::US_ASCII))
}

#[primitive]
fn time_instant(wall: Wide, earlier: bool) -> Wide {
    Wide(zone::instant(wall.0, earlier))
}

/// `fraction` is nanoseconds, or a String of more digits.
#[primitive]
fn time_strftime(
    vm: &mut Vm,
    format: Str,
    seconds: Wide,
    fraction: Value,
    offset: i64,
    utc: bool,
    zone: Str,
) -> Result<Str> {
    let mut digits = itoa::Buffer::new();
    // A leading one keeps the zeros.
    let nanos = &digits.format(1_000_000_000 + fraction.as_small().unwrap_or(0)).as_bytes()[1..];
    let moment = strftime::Moment {
        seconds: seconds.0,
        fraction: fraction.cast().map_or(nanos, Str::bytes),
        offset,
        utc,
        zone: zone.bytes(),
    };
    // A short format has too few directives to matter.
    if vm.limits.bounded || format.len() > 64 {
        vm.check_memory(strftime::most_bytes(format.bytes()))?;
    }
    let text = match moment.format(format.bytes()) {
        Ok(text) => text,
        Err(Fault::TooWide) => Err(rustix::io::Errno::RANGE).or_raise_on(vm, format)?,
        Err(Fault::Unfinished) => {
            return Err(vm.error(Builtin::ArgumentError, format!("invalid format: {}", format.lossy())));
        }
    };
    Ok(Str::new(vm, &text, format.encoding()))
}

/// `other <=> self`, or nil if that comes back to ask us.
#[primitive]
fn time_ask_order(vm: &mut Vm, this: Value, other: Value) -> Result<Option<Value>> {
    balas_core::recursion::guard(vm, Name::CMP, this, other, |vm| vm.call(other, Name::CMP, &[this]))
}
