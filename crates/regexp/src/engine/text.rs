//! Questions about a place in the subject.

use balas_encoding::{Encoding, unicode};

use crate::syntax::{Assertion, is_word};

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub encoding: Encoding,
    /// Whether every byte below 0x80 is a character.
    pub is_plain: bool,
    /// Where `\G` matches.
    pub origin: usize,
}

impl Text<'_> {
    /// The start of the character before `at`, which is not zero.
    #[inline(always)]
    pub fn previous(&self, at: usize) -> usize {
        if self.is_plain && self.bytes[at - 1] < 0x80 { at - 1 } else { self.encoding.char_start(self.bytes, at - 1) }
    }

    #[inline(always)]
    fn code(&self, at: usize) -> Option<u32> {
        match *self.bytes.get(at)? {
            byte @ ..0x80 if self.is_plain => Some(byte.into()),
            _ => self.wide_code(at),
        }
    }

    #[inline(never)]
    fn wide_code(&self, at: usize) -> Option<u32> {
        self.encoding.decode(&self.bytes[at..]).ok().map(|(code, _)| code)
    }

    #[inline(always)]
    fn code_before(&self, at: usize) -> Option<u32> {
        if at == 0 { None } else { self.code(self.previous(at)) }
    }

    #[inline(always)]
    pub fn holds(&self, assertion: Assertion, at: usize) -> bool {
        const NEWLINE: Option<u32> = Some(b'\n' as u32);
        let end = self.bytes.len();
        match assertion {
            Assertion::TextStart => at == 0,
            Assertion::TextEnd => at == end,
            Assertion::SearchStart => at == self.origin,
            Assertion::TextEndOrFinalNewline => {
                at == end || (at + self.encoding.unit_len() == end && self.code(at) == NEWLINE)
            }
            Assertion::LineStart => at == 0 || (at < end && self.code_before(at) == NEWLINE),
            Assertion::LineEnd => at == end || self.code(at) == NEWLINE,
            Assertion::WordBoundary { ascii, negated } => {
                let is_word = |code: Option<u32>| {
                    code.is_some_and(|code| (!ascii || code < 0x80) && is_word(code, self.encoding))
                };
                (is_word(self.code_before(at)) != is_word(self.code(at))) != negated
            }
        }
    }

    /// The offset after a repeat of `captured` at `at`.
    pub fn repeats(&self, captured: &[u8], at: usize, ignore_case: bool) -> Option<usize> {
        let rest = &self.bytes[at..];
        if !ignore_case {
            return rest.starts_with(captured).then(|| at + captured.len());
        }
        let encoding = self.encoding;
        let (mut found, mut end) = (encoding.chars(rest), at);
        for wanted in encoding.chars(captured) {
            let found = found.next()?;
            let fold = |code: Option<u32>| encoding.to_unicode(code?).map(unicode::fold);
            if found != wanted && !fold(found.code)?.eq(fold(wanted.code)?) {
                return None;
            }
            end += found.bytes.len();
        }
        Some(end)
    }
}
