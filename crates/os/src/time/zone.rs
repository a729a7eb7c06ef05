//! The local time zone, from the C library, so that `TZ` means to us what it means to extensions.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use super::calendar::SECONDS_PER_DAY;

unsafe extern "C" {
    /// Takes note of a change to `TZ`.
    pub safe fn tzset();
}

#[derive(Default)]
pub struct Observance {
    /// Seconds east of UTC.
    pub offset: i64,
    pub daylight_saving: bool,
    pub abbreviation: Vec<u8>,
}

/// What the local zone observes at `seconds` after the epoch.
pub fn observance(seconds: i128) -> Observance {
    const CYCLE: i128 = 146_097 * SECONDS_PER_DAY;
    const FAR: i128 = 1000 * CYCLE;
    // The calendar repeats every 400 years, and so does a zone's last rule.
    let seconds =
        (if seconds.abs() > FAR { seconds.signum() * FAR + seconds % CYCLE } else { seconds }) as libc::time_t;
    let mut parts = MaybeUninit::uninit();
    // SAFETY: both pointers are valid, and success fills `parts` with a zone name that outlives this copy.
    unsafe {
        libc::localtime_r(&seconds, parts.as_mut_ptr()).as_ref().map_or_else(Observance::default, |parts| Observance {
            offset: parts.tm_gmtoff,
            daylight_saving: parts.tm_isdst > 0,
            abbreviation: CStr::from_ptr(parts.tm_zone).to_bytes().into(),
        })
    }
}

/// The instant at which local clocks show `wall`. Where they show it twice, `earlier` chooses,
/// and a reading that they skip is taken with the offset from before the change.
pub fn instant(wall: i128, earlier: bool) -> i128 {
    let offset = |seconds| i128::from(observance(seconds).offset);
    let (before, after) = (offset(wall - SECONDS_PER_DAY), offset(wall + SECONDS_PER_DAY));
    if before == after {
        return wall - before;
    }
    let candidates = if earlier { [before, after] } else { [after, before] };
    wall - candidates.into_iter().find(|&it| offset(wall - it) == it).unwrap_or(before)
}

/// The seconds east of UTC that `+HH`, `+HH:MM`, `+HHMMSS` and their like or a military letter stand for.
pub fn named_offset(text: &[u8]) -> Option<i64> {
    let pair = |tens: u8, units: u8| {
        (tens.is_ascii_digit() && units.is_ascii_digit()).then(|| i64::from((tens - b'0') * 10 + (units - b'0')))
    };
    let (sign, hours, rest) = match *text {
        [letter @ b'A'..=b'I'] => return Some(i64::from(letter - b'A' + 1) * 3600),
        [letter @ b'K'..=b'M'] => return Some(i64::from(letter - b'A') * 3600),
        [letter @ b'N'..=b'Y'] => return Some(i64::from(letter - b'M') * -3600),
        [sign @ (b'+' | b'-'), tens, units, ref rest @ ..] => {
            (if sign == b'-' { -1 } else { 1 }, pair(tens, units)?, rest)
        }
        _ => return None,
    };
    let (minutes, seconds) = match *rest {
        [] => (0, 0),
        [a, b] | [b':', a, b] => (pair(a, b)?, 0),
        [a, b, c, d] | [b':', a, b, b':', c, d] => (pair(a, b)?, pair(c, d)?),
        _ => return None,
    };
    (minutes < 60 && seconds < 60).then_some(sign * (hours * 3600 + minutes * 60 + seconds))
}
