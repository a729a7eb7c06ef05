//! How each family of encodings groups bytes into characters.

use core::ops::RangeInclusive;

/// Encodings of one family share their byte structure, though not their repertoire.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    /// Every byte is a character.
    Single,
    Ascii,
    /// Stateful or otherwise unsupported: handled as opaque bytes.
    Dummy,
    Utf8,
    Cesu8,
    Utf16Be,
    Utf16Le,
    Utf32Be,
    Utf32Le,
    EucJp,
    EucKr,
    EucTw,
    ShiftJis,
    Big5,
    Cp949,
    Gbk,
    Gb18030,
    Mule,
}

/// Why some bytes do not start with a character.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Malformed {
    Invalid,
    /// More bytes could still complete a character.
    Incomplete,
}

const TAIL: RangeInclusive<u8> = 0x80..=0xbf;
const EUC: RangeInclusive<u8> = 0xa1..=0xfe;
const MULE: RangeInclusive<u8> = 0xa0..=0xff;
const ANY: RangeInclusive<u8> = 0..=0xff;

/// Matches the bytes after the first against `ranges`.
#[inline]
fn followed_by<const N: usize>(bytes: &[u8], ranges: [RangeInclusive<u8>; N]) -> Result<usize, Malformed> {
    for (at, range) in ranges.iter().enumerate() {
        if !range.contains(bytes.get(at + 1).ok_or(Malformed::Incomplete)?) {
            return Err(Malformed::Invalid);
        }
    }
    Ok(N + 1)
}

/// The number that some bytes spell, which is how legacy encodings number their characters.
#[inline]
pub(crate) fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte))
}

fn pair(bytes: &[u8], is_trail: impl Fn(u8) -> bool) -> Result<usize, Malformed> {
    if is_trail(*bytes.get(1).ok_or(Malformed::Incomplete)?) { Ok(2) } else { Err(Malformed::Invalid) }
}

#[inline]
fn utf8(lead: u8, bytes: &[u8]) -> Result<usize, Malformed> {
    match lead {
        0..=0x7f => Ok(1),
        0xc2..=0xdf => followed_by(bytes, [TAIL]),
        0xe0 => followed_by(bytes, [0xa0..=0xbf, TAIL]),
        0xed => followed_by(bytes, [0x80..=0x9f, TAIL]),
        0xe1..=0xef => followed_by(bytes, [TAIL, TAIL]),
        0xf0 => followed_by(bytes, [0x90..=0xbf, TAIL, TAIL]),
        0xf1..=0xf3 => followed_by(bytes, [TAIL, TAIL, TAIL]),
        0xf4 => followed_by(bytes, [0x80..=0x8f, TAIL, TAIL]),
        _ => Err(Malformed::Invalid),
    }
}

/// `high` is the position of the more significant byte in a code unit.
fn utf16(bytes: &[u8], high: usize) -> Result<usize, Malformed> {
    let len = match bytes.get(high).ok_or(Malformed::Incomplete)? {
        0xdc..=0xdf => return Err(Malformed::Invalid),
        0xd8..=0xdb if bytes.get(high + 2).is_some_and(|b| !matches!(b, 0xdc..=0xdf)) => {
            return Err(Malformed::Invalid);
        }
        0xd8..=0xdb => 4,
        _ => 2,
    };
    if bytes.len() < len { Err(Malformed::Incomplete) } else { Ok(len) }
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Result<usize, Malformed> {
    let unit = bytes.first_chunk().ok_or(Malformed::Incomplete)?;
    char::from_u32(read(*unit)).map(|_| 4).ok_or(Malformed::Invalid)
}

fn gb18030(lead: u8, bytes: &[u8]) -> Result<usize, Malformed> {
    if !bytes.get(1).is_some_and(u8::is_ascii_digit) {
        return pair(bytes, |b| matches!(b, 0x40..=0x7e | 0x80..=0xfe));
    }
    followed_by(bytes, [ANY, 0x81..=0xfe, b'0'..=b'9'])?;
    match u32::from_be_bytes([lead, bytes[1], bytes[2], bytes[3]]) {
        ..=0x8431_a439 | 0x9030_8130..=0xe332_9a35 => Ok(4),
        _ => Err(Malformed::Invalid),
    }
}

impl Family {
    /// The length of the character that `bytes` starts with.
    #[inline]
    pub(crate) fn measure(self, bytes: &[u8]) -> Result<usize, Malformed> {
        let lead = *bytes.first().ok_or(Malformed::Incomplete)?;
        match self {
            Self::Utf8 => utf8(lead, bytes),
            Self::Single | Self::Dummy => Ok(1),
            _ => self.measure_rare(lead, bytes),
        }
    }

    fn measure_rare(self, lead: u8, bytes: &[u8]) -> Result<usize, Malformed> {
        match (self, lead) {
            (Self::Utf16Be, _) => utf16(bytes, 0),
            (Self::Utf16Le, _) => utf16(bytes, 1),
            (Self::Utf32Be, _) => utf32(bytes, u32::from_be_bytes),
            (Self::Utf32Le, _) => utf32(bytes, u32::from_le_bytes),
            (_, 0..=0x7f) | (Self::ShiftJis, 0xa1..=0xdf) | (Self::Cp949 | Self::Gbk, 0x80) => Ok(1),
            (Self::Cesu8, 0xed) if bytes.get(1).is_some_and(|&b| b >= 0xa0) => {
                followed_by(bytes, [0xa0..=0xaf, TAIL, 0xed..=0xed, 0xb0..=0xbf, TAIL])
            }
            (Self::Cesu8, ..=0xef) => utf8(lead, bytes),
            (Self::EucJp, 0x8e) | (Self::EucJp | Self::EucKr | Self::EucTw, 0xa1..=0xfe) => followed_by(bytes, [EUC]),
            (Self::EucJp, 0x8f) => followed_by(bytes, [EUC, EUC]),
            (Self::EucTw, 0x8e) => followed_by(bytes, [0xa1..=0xb0, EUC, EUC]),
            (Self::ShiftJis, 0x81..=0x9f | 0xe0..=0xfc) => pair(bytes, |b| matches!(b, 0x40..=0x7e | 0x80..=0xfc)),
            (Self::Big5, 0xa1..=0xfe) => pair(bytes, |b| matches!(b, 0x40..=0x7e | 0xa1..=0xfe)),
            (Self::Cp949, 0x81..=0xfe) => pair(bytes, |b| b.is_ascii_alphabetic() || matches!(b, 0x81..=0xfe)),
            (Self::Gbk, 0x81..=0xfe) => pair(bytes, |b| matches!(b, 0x40..=0x7e | 0x80..=0xfe)),
            (Self::Gb18030, 0x81..=0xfe) => gb18030(lead, bytes),
            (Self::Mule, 0x81..=0x8f) => followed_by(bytes, [MULE]),
            (Self::Mule, 0x90..=0x99) => followed_by(bytes, [MULE, MULE]),
            (Self::Mule, 0x9a | 0x9b) => followed_by(bytes, [0xe0..=0xef, MULE]),
            (Self::Mule, 0x9c) => followed_by(bytes, [0xf0..=0xf4, MULE, MULE]),
            (Self::Mule, 0x9d) => followed_by(bytes, [0xf5..=0xfe, MULE, MULE]),
            _ => Err(Malformed::Invalid),
        }
    }

    /// The code point of exactly one well-formed character.
    #[inline]
    pub(crate) fn code(self, bytes: &[u8]) -> u32 {
        let tail = |b: u8| u32::from(b & 0x3f);
        let join = |high: u32, low: u32| 0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff);
        match (self, bytes) {
            (_, &[a]) => a.into(),
            (Self::Utf8 | Self::Cesu8, &[a, b]) => u32::from(a & 0x1f) << 6 | tail(b),
            (Self::Utf8 | Self::Cesu8, &[a, b, c]) => u32::from(a & 0xf) << 12 | tail(b) << 6 | tail(c),
            (Self::Utf8, &[a, b, c, d]) => u32::from(a & 7) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d),
            (Self::Cesu8, &[_, b, c, _, e, f]) => join(tail(b) << 6 | tail(c), tail(e) << 6 | tail(f)),
            (Self::Utf16Be, &[a, b, c, d]) | (Self::Utf16Le, &[b, a, d, c]) => {
                join(big_endian(&[a, b]), big_endian(&[c, d]))
            }
            (Self::Utf16Le, &[b, a]) => big_endian(&[a, b]),
            (Self::Utf32Le, &[d, c, b, a]) => big_endian(&[a, b, c, d]),
            _ => big_endian(bytes),
        }
    }

    /// The bytes of `code`, if it is a character.
    pub(crate) fn encode(self, code: u32) -> Option<CharBytes> {
        let mut out = CharBytes::default();
        match self {
            Self::Utf8 => out.push(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes()),
            Self::Cesu8 if code < 0x10000 => return Self::Utf8.encode(code),
            Self::Cesu8 | Self::Utf16Be | Self::Utf16Le => {
                for &mut unit in char::from_u32(code)?.encode_utf16(&mut [0; 2]) {
                    match self {
                        Self::Utf16Be => out.push(&unit.to_be_bytes()),
                        Self::Utf16Le => out.push(&unit.to_le_bytes()),
                        _ => out.push(&[0xed, 0x80 | (unit >> 6) as u8 & 0x3f, 0x80 | unit as u8 & 0x3f]),
                    }
                }
            }
            Self::Utf32Be => out.push(&code.to_be_bytes()),
            Self::Utf32Le => out.push(&code.to_le_bytes()),
            _ => out.push(&code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..]),
        }
        (self.measure(&out) == Ok(out.len())).then_some(out)
    }
}

/// The bytes of one character.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct CharBytes {
    bytes: [u8; 6],
    len: u8,
}

impl CharBytes {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes[usize::from(self.len)..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len() as u8;
    }
}

impl core::ops::Deref for CharBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}
