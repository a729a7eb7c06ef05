//! `Time#strftime`.

use super::calendar::Civil;

/// The widest field that a format may ask for.
const MAX_WIDTH: usize = 1 << 20;

const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub struct Moment<'a> {
    /// Whole seconds since the epoch.
    pub seconds: i128,
    /// The leading decimal digits of the fraction of a second.
    pub fraction: &'a [u8],
    pub offset: i64,
    pub utc: bool,
    pub zone: &'a [u8],
}

pub enum Fault {
    TooWide,
    /// The format ends inside a directive.
    Unfinished,
}

/// About the most that `format` can give: each directive may have a width.
pub fn most_bytes(format: &[u8]) -> usize {
    let widths = memchr::memchr_iter(b'%', format).filter_map(|at| Style::parse(&format[at + 1..]).ok());
    format.len() + widths.map(|(style, _)| style.width.unwrap_or(0).max(32)).sum::<usize>()
}

/// What stands between `%` and the conversion's letter.
#[derive(Clone, Copy, Default)]
struct Style {
    pad: Option<u8>,
    unpadded: bool,
    upcase: bool,
    swapcase: bool,
    colons: usize,
    width: Option<usize>,
}

enum Field<'a> {
    /// A value with its usual width and padding.
    Number(i128, usize, u8),
    Text(&'a [u8]),
    /// Text that the `#` flag lowers instead of raising.
    Capitals(&'a [u8]),
    Format(&'static str),
    Fraction(usize),
    Offset,
}

impl Moment<'_> {
    pub fn format(&self, format: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut out = Vec::with_capacity(format.len() + 32);
        self.expand(&mut out, Civil::at(self.seconds + i128::from(self.offset)), format).map(|()| out)
    }

    fn expand(&self, out: &mut Vec<u8>, civil: Civil, mut format: &[u8]) -> Result<(), Fault> {
        while let Some(&byte) = format.split_off_first() {
            if byte != b'%' {
                out.push(byte);
                continue;
            }
            let (style, rest) = Style::parse(format)?;
            let rest = match rest {
                [] if style.colons == 0 => return Err(Fault::Unfinished),
                [b'E', letter, ..] if b"cCxXyY".contains(letter) => &rest[1..],
                [b'O', letter, ..] if b"deHkIlmMSuUVwWy".contains(letter) => &rest[1..],
                _ => rest,
            };
            let letter = rest.first().filter(|&&letter| style.colons <= if letter == b'z' { 3 } else { 0 });
            match letter.and_then(|&letter| self.field(civil, letter)) {
                Some(field) => {
                    self.write(out, civil, field, style)?;
                    format = &rest[1..];
                }
                None => out.push(b'%'),
            }
        }
        Ok(())
    }

    fn field(&self, civil: Civil, letter: u8) -> Option<Field<'_>> {
        use Field::*;
        let two = |value: u8, pad| Number(value.into(), 2, pad);
        let year = |year: i128| Number(year, 4 + usize::from(year < 0), b'0');
        let week =
            |first: u8| two(((civil.day_of_year() + 6 - u16::from((civil.weekday() + 7 - first) % 7)) / 7) as u8, b'0');
        let day_name = || DAYS[usize::from(civil.weekday())].as_bytes();
        let month_name = MONTHS[usize::from(civil.month - 1)].as_bytes();
        let dial = (civil.hour + 11) % 12 + 1;
        Some(match letter {
            b'Y' => year(civil.year),
            b'C' => Number(civil.year.div_euclid(100), 2, b'0'),
            b'y' => Number(civil.year.rem_euclid(100), 2, b'0'),
            b'G' => year(civil.iso_week().0),
            b'g' => Number(civil.iso_week().0.rem_euclid(100), 2, b'0'),
            b'm' => two(civil.month, b'0'),
            b'B' => Text(month_name),
            b'b' | b'h' => Text(&month_name[..3]),
            b'U' => week(0),
            b'W' => week(1),
            b'V' => two(civil.iso_week().1 as u8, b'0'),
            b'd' => two(civil.day, b'0'),
            b'e' => two(civil.day, b' '),
            b'j' => Number(civil.day_of_year().into(), 3, b'0'),
            b'A' => Text(day_name()),
            b'a' => Text(&day_name()[..3]),
            b'u' => Number(((civil.weekday() + 6) % 7 + 1).into(), 1, b'0'),
            b'w' => Number(civil.weekday().into(), 1, b'0'),
            b'H' => two(civil.hour, b'0'),
            b'k' => two(civil.hour, b' '),
            b'I' => two(dial, b'0'),
            b'l' => two(dial, b' '),
            b'P' => Text(if civil.hour < 12 { b"am" } else { b"pm" }),
            b'p' => Capitals(if civil.hour < 12 { b"AM" } else { b"PM" }),
            b'M' => two(civil.minute, b'0'),
            b'S' => two(civil.second, b'0'),
            b's' => Number(self.seconds, 1, b'0'),
            b'L' => Fraction(3),
            b'N' => Fraction(9),
            b'z' => Offset,
            b'Z' => Capitals(self.zone),
            b'n' => Text(b"\n"),
            b't' => Text(b"\t"),
            b'%' => Text(b"%"),
            b'c' => Format("%a %b %e %H:%M:%S %Y"),
            b'D' | b'x' => Format("%m/%d/%y"),
            b'F' => Format("%Y-%m-%d"),
            b'T' | b'X' => Format("%H:%M:%S"),
            b'R' => Format("%H:%M"),
            b'r' => Format("%I:%M:%S %p"),
            b'v' => Format("%e-%^b-%Y"),
            _ => return None,
        })
    }

    fn write(&self, out: &mut Vec<u8>, civil: Civil, field: Field, style: Style) -> Result<(), Fault> {
        match field {
            Field::Number(value, width, pad) => {
                let width = if style.unpadded { 0 } else { style.width.unwrap_or(width) };
                number(out, if value < 0 { "-" } else { "" }, value.unsigned_abs(), width, style.pad.unwrap_or(pad));
            }
            Field::Text(text) => Style { upcase: style.upcase || style.swapcase, ..style }.text(out, text),
            Field::Capitals(b"") => {}
            Field::Capitals(text) if style.swapcase => {
                Style { upcase: false, ..style }.text(out, &text.to_ascii_lowercase())
            }
            Field::Capitals(text) => style.text(out, text),
            Field::Format(format) if style.width.is_none() && !style.upcase => {
                self.expand(out, civil, format.as_bytes())?
            }
            Field::Format(format) => Style { unpadded: false, ..style }.text(out, &self.format(format.as_bytes())?),
            Field::Fraction(digits) => {
                out.extend(self.fraction.iter().chain(std::iter::repeat(&b'0')).take(style.width.unwrap_or(digits)))
            }
            Field::Offset => self.write_offset(out, style),
        }
        Ok(())
    }

    fn write_offset(&self, out: &mut Vec<u8>, style: Style) {
        let size = self.offset.unsigned_abs();
        let (minutes, seconds) = (size / 60 % 60, size % 60);
        let ([minute_tens, minute], [second_tens, second]) = (two_digits(minutes as u8), two_digits(seconds as u8));
        let tail = &[b':', minute_tens, minute, b':', second_tens, second][match style.colons {
            0 => 1..3,
            3 if size.is_multiple_of(3600) => 0..0,
            1 | 3 if style.colons == 1 || seconds == 0 => 0..3,
            _ => 0..6,
        }];
        // RFC 3339 writes UTC with an unknown local offset as -00:00.
        let sign = if self.offset < 0 || (self.utc && style.unpadded) { "-" } else { "+" };
        let width = style.width.unwrap_or(0).saturating_sub(tail.len()).max(3);
        number(out, sign, (size / 3600).into(), width, style.pad.unwrap_or(b'0'));
        out.extend_from_slice(tail);
    }
}

fn two_digits(number: u8) -> [u8; 2] {
    [b'0' + number / 10, b'0' + number % 10]
}

fn number(out: &mut Vec<u8>, sign: &str, size: u128, width: usize, pad: u8) {
    if let ("", ..100, 2, b'0') = (sign, size, width, pad) {
        return out.extend(two_digits(size as u8));
    }
    let mut digits = itoa::Buffer::new();
    let digits = if let Ok(size) = u64::try_from(size) { digits.format(size) } else { digits.format(size) };
    let padding = std::iter::repeat_n(pad, width.saturating_sub(sign.len() + digits.len()));
    if pad == b'0' {
        out.extend(sign.bytes().chain(padding))
    } else {
        out.extend(padding.chain(sign.bytes()))
    }
    out.extend_from_slice(digits.as_bytes());
}

impl Style {
    fn parse(mut format: &[u8]) -> Result<(Self, &[u8]), Fault> {
        let mut style = Self::default();
        while let [byte, rest @ ..] = format {
            match (byte, style.width) {
                (b':', _) => style.colons += 1,
                (b'0', None) => style.pad = Some(b'0'),
                (b'0'..=b'9', width) => {
                    let width = width.unwrap_or(0) * 10 + usize::from(byte - b'0');
                    style.width = Some(Some(width).filter(|&width| width <= MAX_WIDTH).ok_or(Fault::TooWide)?);
                }
                (b'_', None) => style.pad = Some(b' '),
                (b'-', None) => style.unpadded = true,
                (b'^', None) => style.upcase = true,
                (b'#', None) => style.swapcase = true,
                _ => break,
            }
            format = rest;
        }
        Ok((style, format))
    }

    fn text(self, out: &mut Vec<u8>, text: &[u8]) {
        let width = self.width.filter(|_| !self.unpadded).unwrap_or(0);
        out.extend(std::iter::repeat_n(self.pad.unwrap_or(b' '), width.saturating_sub(text.len())));
        out.extend(text.iter().map(|byte| if self.upcase { byte.to_ascii_uppercase() } else { *byte }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_with_flags() {
        let moment = Moment { seconds: 981_173_106, fraction: b"25", offset: -3600, utc: false, zone: b"XT" };
        let text = moment.format(b"%F %T.%L %:z|%-d %^a %10B %#Z %_5j %U %q").ok().unwrap();
        assert_eq!(text, b"2001-02-03 03:05:06.250 -01:00|3 SAT   February xt    34 04 %q");
    }
}
