//! What Unicode says about characters, for the encodings that can be mapped to it.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

#[cfg(feature = "charmaps")]
use crate::charmap::Charmap;
use crate::{Encoding, Family};

/// The full case folding of `char`, which may be several characters.
pub fn fold(char: char) -> impl Iterator<Item = char> {
    let (kept, folded) = match char {
        'ı' => (Some(char), None),
        // Cherokee folds to upper case, which Unicode had first.
        '\u{13a0}'..='\u{13fd}' | '\u{ab70}'..='\u{abbf}' => (char.to_uppercase().next(), None),
        _ => (None, Some(char.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase))),
    };
    kept.into_iter().chain(folded.into_iter().flatten())
}

pub fn is_digit(char: char) -> bool {
    char.is_ascii_digit() || (!char.is_ascii() && char.general_category() == GeneralCategory::DecimalNumber)
}

/// `char` as it starts a word: a ligature keeps all but its first letter small.
pub fn title(char: char) -> impl Iterator<Item = char> {
    let code = u32::from(char);
    let own = match char {
        'Ǆ'..='ǌ' => char::from_u32(code - (code - 0x1c4) % 3 + 1),
        'Ǳ'..='ǳ' => Some('ǲ'),
        // Georgian words do not start with a capital.
        'ა'..='ჿ' | 'Ა'..='Ჿ' => char.to_lowercase().next(),
        'ᾀ'..='ᾯ' => char::from_u32(code | 8),
        'ᾳ' | 'ῃ' | 'ῳ' | 'ᾼ' | 'ῌ' | 'ῼ' => char::from_u32(code & !0xf | 0xc),
        _ => None,
    };
    let letters = char.to_uppercase().enumerate().filter(move |_| own.is_none());
    own.into_iter().chain(letters.map(move |(index, letter)| match letter {
        _ if index == 0 || char == 'ŉ' => letter,
        'Ι' => '\u{345}',
        _ => letter.to_lowercase().next().unwrap_or(letter),
    }))
}

impl Encoding {
    /// Whether characters beyond ASCII have known counterparts in Unicode.
    pub fn is_mapped(self) -> bool {
        #[cfg(feature = "charmaps")]
        if Charmap::of(self).is_some() {
            return true;
        }
        self.is_unicode() || self == Self::ISO_8859_1
    }

    /// Whether `code` means the same here as in Unicode, with no table.
    #[inline]
    fn agrees_with_unicode(self, code: u32) -> bool {
        self.is_unicode() || code < 0x80 || (self == Self::ISO_8859_1 && code < 0x100)
    }

    /// The Unicode character that `code` stands for.
    pub fn to_unicode(self, code: u32) -> Option<char> {
        let is_same = self.agrees_with_unicode(code);
        #[cfg(feature = "charmaps")]
        if !is_same {
            return Charmap::of(self)?.decode(code);
        }
        char::from_u32(code).filter(|_| is_same)
    }

    /// The code point that stands for `char`.
    pub fn from_unicode(self, char: char) -> Option<u32> {
        let code = u32::from(char);
        let is_same = self.agrees_with_unicode(code);
        #[cfg(feature = "charmaps")]
        if !is_same {
            return Charmap::of(self)?.encode(char).filter(|&code| self.encode(code).is_some());
        }
        is_same.then_some(code)
    }

    /// Whether `inspect` may show the character as it is.
    pub fn is_printable(self, code: u32) -> bool {
        use GeneralCategory::{Control, LineSeparator, ParagraphSeparator, Unassigned};
        if code < 0x80 {
            return (0x20..0x7f).contains(&code);
        }
        if !self.is_unicode() && !self.is_single_byte() {
            return true;
        }
        self.to_unicode(code).is_some_and(|char| {
            !matches!(char.general_category(), Control | Unassigned | LineSeparator | ParagraphSeparator)
        })
    }

    /// The length of the grapheme cluster that `bytes` starts with.
    pub fn grapheme_len(self, bytes: &[u8]) -> usize {
        // Look through a growing window, so that the cost does not depend on the rest of the string.
        let mut window = 4;
        loop {
            let chars = || self.chars(bytes).take(window);
            let text: alloc::string::String = chars()
                .map_while(|char| char.code.filter(|&code| self.is_unicode() || code < 0x80).and_then(char::from_u32))
                .collect();
            let count = text.graphemes(true).next().map_or(1, |cluster| cluster.chars().count());
            if count < window || self.family() == Family::Dummy {
                return chars().take(count).map(|char| char.bytes.len()).sum();
            }
            window *= 4;
        }
    }
}
