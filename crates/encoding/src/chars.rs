//! Walking over bytes a character at a time. A malformed byte counts as a character, as in Ruby.

use crate::{CharBytes, CodeRange, Encoding, Family, Malformed};

/// One step through a string.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Char<'a> {
    pub bytes: &'a [u8],
    /// `None` when the bytes are malformed.
    pub code: Option<u32>,
}

/// The characters of some bytes, from [`Encoding::chars`].
#[derive(Clone)]
pub struct Chars<'a> {
    encoding: Encoding,
    rest: &'a [u8],
}

impl<'a> Iterator for Chars<'a> {
    type Item = Char<'a>;

    #[inline]
    fn next(&mut self) -> Option<Char<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let (code, len) = match self.encoding.decode(self.rest) {
            Ok((code, len)) => (Some(code), len),
            Err(_) => (None, self.encoding.unit_len().min(self.rest.len())),
        };
        let (bytes, rest) = self.rest.split_at(len);
        self.rest = rest;
        Some(Char { bytes, code })
    }
}

const fn is_utf8_tail(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn count_utf8(bytes: &[u8]) -> usize {
    // Byte-wide sums vectorise.
    bytes.chunks(240).map(|chunk| usize::from(chunk.iter().map(|&b| u8::from(!is_utf8_tail(b))).sum::<u8>())).sum()
}

impl Encoding {
    pub fn chars(self, bytes: &[u8]) -> Chars<'_> {
        Chars { encoding: self, rest: bytes }
    }

    /// The length of the well-formed character that `bytes` starts with.
    #[inline]
    pub fn measure(self, bytes: &[u8]) -> Result<usize, Malformed> {
        self.family().measure(bytes)
    }

    /// How far one character reaches into `bytes`, well-formed or not. Zero only when they are empty.
    #[inline]
    pub fn char_len(self, bytes: &[u8]) -> usize {
        self.measure(bytes).unwrap_or_else(|_| self.unit_len().min(bytes.len()))
    }

    /// The code point that `bytes` starts with, and its length.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> Result<(u32, usize), Malformed> {
        let len = self.measure(bytes)?;
        Ok((self.family().code(&bytes[..len]), len))
    }

    /// The bytes of `code`, or `None` when it is no character of this encoding.
    pub fn encode(self, code: u32) -> Option<CharBytes> {
        self.family().encode(code)
    }

    pub fn scan(self, bytes: &[u8]) -> CodeRange {
        if self.is_ascii_compatible() && bytes.is_ascii() {
            return CodeRange::Ascii;
        }
        let valid = match self.family() {
            Family::Single | Family::Dummy => true,
            Family::Utf8 => simdutf8::basic::from_utf8(bytes).is_ok(),
            _ => self.chars(bytes).all(|char| char.code.is_some()),
        };
        if valid { CodeRange::Valid } else { CodeRange::Broken }
    }

    /// The number of characters in `bytes`, which lie in `range`.
    pub fn count(self, bytes: &[u8], range: CodeRange) -> usize {
        match (self.family(), range) {
            _ if range == CodeRange::Ascii || self.is_single_byte() => bytes.len(),
            (Family::Utf8, CodeRange::Valid) => count_utf8(bytes),
            _ => self.chars(bytes).count(),
        }
    }

    /// The byte offset of character number `index`; the length for one past the last, `None` beyond that.
    pub fn offset(self, bytes: &[u8], range: CodeRange, mut index: usize) -> Option<usize> {
        if range == CodeRange::Ascii || self.is_single_byte() {
            return (index <= bytes.len()).then_some(index);
        }
        let mut at = 0;
        if self.family() == Family::Utf8 && range == CodeRange::Valid {
            // `index` characters take at least `index` bytes, so those can be counted in bulk.
            while index > 8 {
                let chunk = bytes[at..].get(..index)?;
                at += index;
                index -= count_utf8(chunk);
            }
            at += bytes[at..].iter().take_while(|&&b| is_utf8_tail(b)).count();
        }
        for _ in 0..index {
            if at == bytes.len() {
                return None;
            }
            at += self.char_len(&bytes[at..]);
        }
        Some(at)
    }

    /// Where the character holding the byte at `at` starts. Offsets from the end on are their own start.
    pub fn char_start(self, bytes: &[u8], at: usize) -> usize {
        if at >= bytes.len() || self.is_single_byte() {
            return at;
        }
        // Back up to a byte that can only start a character, then walk forward.
        let mut start = match self.family() {
            Family::Utf8 => (at.saturating_sub(3)..=at).rfind(|&i| !is_utf8_tail(bytes[i])).unwrap_or(at),
            Family::Utf32Be | Family::Utf32Le => at & !3,
            Family::Utf16Be | Family::Utf16Le => (at & !1).saturating_sub(2),
            Family::EucJp | Family::EucKr | Family::EucTw | Family::Mule | Family::Cesu8 => {
                bytes[..=at].iter().rposition(u8::is_ascii).unwrap_or(0)
            }
            _ => bytes[..=at].iter().rposition(|&b| b < b'0').unwrap_or(0),
        };
        loop {
            let next = start + self.char_len(&bytes[start..]);
            if next > at {
                return start;
            }
            start = next;
        }
    }

    pub fn is_boundary(self, bytes: &[u8], at: usize) -> bool {
        self.char_start(bytes, at) == at
    }
}
