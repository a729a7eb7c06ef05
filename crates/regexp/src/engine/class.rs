//! Character classes as the matcher tests them: by one byte wherever the encoding allows.

use std::ops::Range;

use balas_encoding::{Encoding, Family};

use super::first::First;
use crate::syntax::CodeSet;

/// What the first byte of a character says about its membership.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lead {
    Outside,
    /// A member, one byte long.
    Inside,
    Decode,
}

pub struct Class {
    leads: [Lead; 256],
    pub first: First,
    set: CodeSet,
    encoding: Encoding,
    /// The only characters outside the class, when they are so few that `memchr` can find them.
    stops: Option<Vec<u8>>,
}

/// Whether a byte that can start a character does so wherever it appears.
pub fn is_self_synchronizing(encoding: Encoding) -> bool {
    encoding.is_single_byte() || encoding.family() == Family::Utf8
}

impl Class {
    pub fn new(set: CodeSet, encoding: Encoding) -> Self {
        // Bytes from here on may start a longer character.
        let wide_from = match encoding {
            _ if encoding.is_single_byte() => 0x100,
            _ if encoding.is_ascii_compatible() => 0x80,
            _ => 0,
        };
        let (mut leads, mut starts) = ([Lead::Outside; 256], First::default());
        let mut mark = |bytes: Range<usize>, lead| {
            leads[bytes.clone()].fill(lead);
            starts.add(bytes);
        };
        for &(first, last) in set.ranges() {
            mark(first.min(wide_from) as usize..last.saturating_add(1).min(wide_from) as usize, Lead::Inside);
            if last >= wide_from && encoding.family() == Family::Utf8 {
                let lead = |code| encoding.encode(code).map(|bytes| usize::from(bytes[0]));
                let low = lead(first.max(0x80)).unwrap_or(0xed);
                mark(low..lead(last).unwrap_or(0xf4).max(low) + 1, Lead::Decode);
            } else if last >= wide_from {
                mark(wide_from as usize..256, Lead::Decode);
            }
        }
        let stops = (is_self_synchronizing(encoding) && set.covers(0x80, char::MAX.into()))
            .then(|| (0..0x80).filter(|&byte| leads[usize::from(byte)] == Lead::Outside).collect::<Vec<u8>>())
            .filter(|stops| stops.len() <= 3);
        Self { leads, first: starts, set, encoding, stops }
    }

    /// The members, if there are at most `limit`.
    pub fn members(&self, limit: usize) -> Option<Vec<u32>> {
        let codes: Vec<_> = self.set.ranges().iter().flat_map(|&(first, last)| first..=last).take(limit + 1).collect();
        (codes.len() <= limit).then_some(codes)
    }

    /// The offset after the character at `at`, if it is a member.
    #[inline(always)]
    pub fn step(&self, text: &[u8], at: usize) -> Option<usize> {
        match self.leads[usize::from(*text.get(at)?)] {
            Lead::Inside => Some(at + 1),
            Lead::Outside => None,
            Lead::Decode => self.step_wide(text, at),
        }
    }

    #[inline(never)]
    fn step_wide(&self, text: &[u8], at: usize) -> Option<usize> {
        let (code, len) = self.encoding.decode(&text[at..]).ok()?;
        self.set.contains(code).then_some(at + len)
    }

    /// Passes over at most `limit` members. Gives the offset reached and how many more were allowed.
    #[inline(always)]
    pub fn take(&self, text: &[u8], mut at: usize, mut limit: u32) -> (usize, u32) {
        while limit > 0
            && let Some(next) = self.step(text, at)
        {
            at = next;
            limit -= 1;
        }
        (at, limit)
    }

    /// The end of the run of members that starts at `at`.
    #[inline(always)]
    pub fn skip(&self, text: &[u8], mut at: usize) -> usize {
        if let Some(stops) = &self.stops {
            return find_any(stops, &text[at..]).map_or(text.len(), |found| at + found);
        }
        while let Some(next) = self.step(text, at) {
            at = next;
        }
        at
    }
}

/// Finds any of at most three bytes.
#[inline]
pub fn find_any(bytes: &[u8], text: &[u8]) -> Option<usize> {
    match *bytes {
        [a] => memchr::memchr(a, text),
        [a, b] => memchr::memchr2(a, b, text),
        [a, b, c] => memchr::memchr3(a, b, c, text),
        _ => None,
    }
}
