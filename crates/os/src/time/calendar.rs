//! The proleptic Gregorian calendar, over a range of years that no date library offers.

pub const SECONDS_PER_DAY: i128 = 86_400;
const DAYS_PER_CYCLE: i128 = 146_097;
/// Days from 0000-03-01, where counting is simplest because leap days come last, to 1970-01-01.
const EPOCH: i128 = 719_468;

/// The floor and the remainder. Wide division is slow, and everyday dates do not need it.
#[inline]
fn divide(number: i128, by: i128) -> (i128, u32) {
    match i64::try_from(number) {
        Ok(number) => (number.div_euclid(by as i64).into(), number.rem_euclid(by as i64) as u32),
        Err(_) => (number.div_euclid(by), number.rem_euclid(by) as u32),
    }
}

/// What a wall clock and calendar show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Civil {
    pub year: i128,
    pub month: u8,
    pub day: u8,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
}

impl Civil {
    /// The reading at `seconds` after 1970-01-01 00:00:00.
    pub fn at(seconds: i128) -> Self {
        let (days, clock) = divide(seconds, SECONDS_PER_DAY);
        let (cycle, day) = divide(days + EPOCH, DAYS_PER_CYCLE);
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        Self {
            year: cycle * 400 + i128::from(year + month / 10),
            month: ((month + 2) % 12 + 1) as u8,
            day: (day - (153 * month + 2) / 5 + 1) as u8,
            hour: (clock / 3600) as u8,
            minute: (clock / 60 % 60) as u8,
            second: (clock % 60) as u8,
        }
    }

    /// Reads `YYYY-MM-DD HH:MM:SS.fraction zone`, if every field is in its usual range. Gives the nanoseconds and
    /// the zone too.
    pub fn read(text: &[u8]) -> Option<(Self, u32, &[u8])> {
        let number =
            |digits: &[u8]| digits.iter().try_fold(0, |sum, &digit| Some(sum * 10 + char::from(digit).to_digit(10)?));
        let (head @ [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, _], mut rest) =
            text.split_first_chunk()?
        else {
            return None;
        };
        let field = |at: usize, least, most| {
            number(&head[at..at + 2]).filter(|it| (least..=most).contains(it)).map(|it| it as u8)
        };
        let (year, month, day) = (number(&head[..4])?.into(), field(5, 1, 12)?, field(8, 1, 31)?);
        let civil =
            Self { year, month, day, hour: field(11, 0, 23)?, minute: field(14, 0, 59)?, second: field(17, 0, 59)? };
        let mut nanos = 0;
        if let [b'.', fraction @ ..] = rest {
            let len = Some(fraction.iter().take_while(|byte| byte.is_ascii_digit()).count())
                .filter(|len| (1..=9).contains(len))?;
            (nanos, rest) = (number(&fraction[..len])? * 10u32.pow(9 - len as u32), &fraction[len..]);
        }
        match rest {
            [] => Some((civil, nanos, rest)),
            [b' ', zone @ ..] | zone => {
                let is_zone = matches!(zone, [b'+' | b'-' | b'A'..=b'Z', ..]) && zone.iter().all(u8::is_ascii_graphic);
                is_zone.then_some((civil, nanos, zone))
            }
        }
    }

    /// The inverse of [`Civil::at`]. A day, hour or second past its range carries over.
    pub fn seconds(self) -> i128 {
        let clock = i128::from(self.hour) * 3600 + i128::from(self.minute) * 60 + i128::from(self.second);
        self.days() * SECONDS_PER_DAY + clock
    }

    fn days(self) -> i128 {
        let year = self.year - i128::from(self.month < 3);
        let (cycle, year) = divide(year, 400);
        let month = (u32::from(self.month) + 9) % 12;
        let day = 365 * year + year / 4 - year / 100 + (153 * month + 2) / 5 + u32::from(self.day);
        cycle * DAYS_PER_CYCLE + i128::from(day) - 1 - EPOCH
    }

    /// Sunday is 0.
    pub fn weekday(self) -> u8 {
        divide(self.days() + 4, 7).1 as u8
    }

    /// 1 January is 1.
    pub fn day_of_year(self) -> u16 {
        (self.days() - Self { month: 1, day: 1, ..self }.days() + 1) as u16
    }

    /// The ISO 8601 year and week, which are those of this week's Thursday.
    pub fn iso_week(self) -> (i128, u16) {
        let thursday = Self::at((self.days() - i128::from((self.weekday() + 6) % 7) + 3) * SECONDS_PER_DAY);
        (thursday.year, thursday.day_of_year().div_ceil(7))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_leap_day() {
        let leap = Civil::at(951_827_696);
        assert_eq!(leap, Civil { year: 2000, month: 2, day: 29, hour: 12, minute: 34, second: 56 });
        assert_eq!((leap.weekday(), leap.day_of_year(), leap.iso_week()), (2, 60, (2000, 9)));
    }

    #[test]
    fn converts_both_ways() {
        for seconds in (-1 << 40..1 << 40).step_by(77_777_777) {
            assert_eq!(Civil::at(seconds).seconds(), seconds);
        }
    }
}
