//! Ruby's character encodings: their names, and how their bytes form characters.
#![no_std]

extern crate alloc;

#[cfg(feature = "charmaps")]
mod charmap;
mod chars;
mod family;
mod mac;
mod table;
pub mod transcode;
pub mod unicode;

pub use chars::{Char, Chars};
pub use family::{CharBytes, Family, Malformed};
use table::TABLE;

/// One of Ruby's encodings, by the index CRuby gives it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Encoding(u8);

/// What is known about a string's bytes in its encoding.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum CodeRange {
    Unknown = 0,
    /// Seven-bit bytes in an ASCII-compatible encoding.
    Ascii = 1,
    Valid = 2,
    Broken = 3,
}

impl Encoding {
    pub const BINARY: Self = Self(0);
    pub const UTF_8: Self = Self(1);
    pub const US_ASCII: Self = Self(2);
    pub const UTF_16BE: Self = Self(3);
    pub const UTF_16LE: Self = Self(4);
    pub const UTF_32BE: Self = Self(5);
    pub const UTF_32LE: Self = Self(6);
    pub const UTF_16: Self = Self(7);
    pub const UTF_32: Self = Self(8);
    pub const EUC_JP: Self = Self(10);
    pub const WINDOWS_31J: Self = Self(11);
    pub const ISO_8859_1: Self = Self(22);

    pub const COUNT: usize = TABLE.len();

    pub const fn index(self) -> u8 {
        self.0
    }

    /// The encoding with this index; binary when there is none.
    pub const fn from_index(index: u8) -> Self {
        if (index as usize) < Self::COUNT { Self(index) } else { Self::BINARY }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The encoding with this name or alias, in any case.
    pub fn find(name: &[u8]) -> Option<Self> {
        Self::all().find(|encoding| encoding.names().iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name)))
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The name, then the aliases.
    pub fn names(self) -> &'static [&'static str] {
        TABLE[usize::from(self.0)].1
    }

    /// The name as error messages and `Encoding#inspect` give it.
    pub fn inspect_name(self) -> &'static str {
        if self == Self::BINARY { "BINARY (ASCII-8BIT)" } else { self.name() }
    }

    #[inline]
    pub fn family(self) -> Family {
        TABLE[usize::from(self.0)].0
    }

    #[inline]
    pub fn is_ascii_compatible(self) -> bool {
        self.0 <= Self::US_ASCII.0 || (self.unit_len() == 1 && !self.is_dummy())
    }

    pub fn is_dummy(self) -> bool {
        self.family() == Family::Dummy
    }

    #[inline]
    pub fn is_single_byte(self) -> bool {
        matches!(self.family(), Family::Single | Family::Ascii | Family::Dummy)
    }

    /// Whether code points are Unicode's.
    pub fn is_unicode(self) -> bool {
        matches!(self.family(), Family::Utf8 | Family::Cesu8) || self.unit_len() > 1
    }

    /// The length of the shortest character.
    #[inline]
    pub fn unit_len(self) -> usize {
        match self.family() {
            Family::Utf16Be | Family::Utf16Le => 2,
            Family::Utf32Be | Family::Utf32Le => 4,
            _ => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_aliases_in_any_case() {
        assert_eq!(Encoding::find(b"sjis"), Some(Encoding::WINDOWS_31J));
        assert_eq!(Encoding::find(b"iso8859-1"), Some(Encoding::ISO_8859_1));
        assert_eq!(Encoding::find(b"utf8"), None);
    }

    #[test]
    fn decoding_undoes_encoding() {
        for encoding in Encoding::all() {
            for code in (0..0x11000).step_by(7) {
                if let Some(bytes) = encoding.encode(code) {
                    assert_eq!(encoding.decode(&bytes), Ok((code, bytes.len())), "{}", encoding.name());
                }
            }
        }
    }

    #[test]
    fn offsets_agree_with_std() {
        let text = "añ日本語😀 and a few more wörds to pass the bulk step 語";
        for (index, (at, char)) in text.char_indices().enumerate() {
            assert_eq!(Encoding::UTF_8.offset(text.as_bytes(), CodeRange::Valid, index), Some(at));
            assert_eq!(Encoding::UTF_8.char_start(text.as_bytes(), at + char.len_utf8() - 1), at);
        }
    }

    #[test]
    fn a_trail_byte_that_looks_like_ascii_is_no_boundary() {
        assert!(!Encoding::WINDOWS_31J.is_boundary(b"a\x95\x5c\x5c", 2));
        assert!(Encoding::WINDOWS_31J.is_boundary(b"a\x95\x5c\x5c", 3));
    }
}
