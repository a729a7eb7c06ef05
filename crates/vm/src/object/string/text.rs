//! A string as characters.

use crate::*;
use alloc::format;
use balas_encoding::{CharBytes, Chars};

impl Str {
    pub fn is_locked(self) -> bool {
        Value::from(self).header().is_some_and(|header| header.has(Str::LOCKED))
    }

    /// Makes every method that would change it raise, or lets them again.
    pub fn set_locked(self, locked: bool) {
        Value::from(self).header().inspect(|header| header.set(Str::LOCKED | Str::CHILLED, locked));
    }

    /// Whether each byte is a character.
    #[inline(always)]
    pub fn is_narrow(self) -> bool {
        self.is_ascii() || self.encoding().is_single_byte()
    }

    #[inline(always)]
    pub fn is_broken(self) -> bool {
        self.code_range() == CodeRange::Broken
    }

    pub fn chars<'a>(self) -> Chars<'a> {
        self.encoding().chars(self.bytes())
    }

    #[inline]
    pub fn char_count(self) -> usize {
        self.char_index(self.len())
    }

    /// How many characters come before the boundary at `offset`.
    #[inline]
    pub fn char_index(self, offset: usize) -> usize {
        if self.is_ascii() { offset } else { self.encoding().count(&self.bytes()[..offset], self.code_range()) }
    }

    /// The offset `count` characters on from the boundary at `from`, unless that is past the end.
    #[inline]
    pub fn advance(self, from: usize, count: usize) -> Option<usize> {
        if self.is_ascii() {
            return from.checked_add(count).filter(|&end| end <= self.len());
        }
        self.encoding().offset(&self.bytes()[from..], self.code_range(), count).map(|len| from + len)
    }

    /// The offset of a character, or of the end.
    #[inline]
    pub fn char_offset(self, index: Index) -> Option<usize> {
        self.advance(0, if index.0 < 0 { index.from_start(self.char_count())? } else { index.0.try_into().ok()? })
    }

    /// The length of the character at `offset`; zero at the end.
    #[inline]
    pub fn char_len(self, offset: usize) -> usize {
        self.encoding().char_len(&self.bytes()[offset..])
    }

    #[inline]
    pub fn is_boundary(self, offset: usize) -> bool {
        self.is_ascii() || self.encoding().is_boundary(self.bytes(), offset)
    }

    /// This string if it is frozen, or else a frozen copy.
    #[inline]
    pub fn snapshot(self, vm: &mut Vm) -> Str {
        if Value::from(self).is_frozen() {
            return self;
        }
        let copy = self.copy(vm);
        vm.freeze(copy);
        copy
    }

    /// Makes the first change to this string warn, for the reasons among `flags`.
    #[inline]
    pub fn chill(self, flags: u32) {
        Value::from(self).header().inspect(|header| header.set(flags & (Str::CHILLED | Str::FROM_SYMBOL), true));
    }

    /// Sets [`Str::BOOKMARKED`], and says whether it was set already.
    pub fn bookmark(self) -> bool {
        Value::from(self).header().is_some_and(|header| {
            let was_set = header.has(Str::BOOKMARKED);
            header.set(Str::BOOKMARKED, true);
            was_set
        })
    }

    /// Raises ArgumentError for a malformed string.
    #[inline]
    pub fn check_valid(self, vm: &mut Vm) -> Result<()> {
        if self.is_broken() { Err(vm.invalid_bytes(self.encoding())) } else { Ok(()) }
    }
}

impl Vm {
    #[cold]
    pub fn invalid_bytes(&mut self, encoding: Encoding) -> Unwind {
        self.error(Builtin::ArgumentError, format!("invalid byte sequence in {}", encoding.name()))
    }

    /// The bytes of a code point, or RangeError.
    pub fn encode_char(&mut self, code: i64, encoding: Encoding) -> Result<CharBytes> {
        u32::try_from(code).ok().and_then(|code| encoding.encode(code)).ok_or_else(|| {
            let message = match code {
                0..=0x7fff_ffff if !encoding.is_single_byte() => {
                    format!("invalid codepoint {code:#X} in {}", encoding.name())
                }
                _ => format!("{code} out of char range"),
            };
            self.error(Builtin::RangeError, message)
        })
    }
}
