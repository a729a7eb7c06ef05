//! Lists of characters such as `"a-z"` and `"^0-9"`, as `tr`, `count` and `strip` read them.

use alloc::format;
use balas_vm::*;
use core::ops::RangeInclusive;
use smallvec::SmallVec;

pub struct Selector {
    /// In the order written.
    pub ranges: SmallVec<RangeInclusive<u32>, 8>,
    pub negated: bool,
}

impl Selector {
    pub fn parse(vm: &mut Vm, text: Str, may_negate: bool) -> Result<Selector> {
        const CARET: u32 = b'^' as u32;
        const DASH: u32 = b'-' as u32;
        const BACKSLASH: u32 = b'\\' as u32;
        text.check_valid(vm)?;
        let codes: SmallVec<u32, 16> = text.chars().filter_map(|char| char.code).collect();
        let negated = may_negate && matches!(codes[..], [CARET, _, ..]);
        let (mut rest, mut ranges) = (&codes[usize::from(negated)..], SmallVec::new());
        loop {
            if let [BACKSLASH, _, ..] = rest {
                rest = &rest[1..];
            }
            let (first, last, len) = match *rest {
                [] => return Ok(Selector { ranges, negated }),
                [first, DASH, last, ..] => (first, last, 3),
                [code, ..] => (code, code, 1),
            };
            if first > last {
                let shown = if first < 0x80 {
                    format!(" \"{}-{}\"", first as u8 as char, last as u8 as char)
                } else {
                    "".into()
                };
                return Err(vm.error(Builtin::ArgumentError, format!("invalid range{shown} in string transliteration")));
            }
            ranges.push(first..=last);
            rest = &rest[len..];
        }
    }

    pub fn has(&self, code: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&code)) != self.negated
    }
}

/// The characters that all of some selectors have.
pub struct Selection {
    low: [bool; 256],
    selectors: SmallVec<Selector, 1>,
}

impl Selection {
    pub fn new(vm: &mut Vm, subject: Str, texts: &[Value]) -> Result<Selection> {
        let mut selection = Selection { low: [true; 256], selectors: SmallVec::new() };
        for &text in texts {
            let text = vm.convert(text)?;
            subject.check_compatible(vm, text)?;
            let selector = Selector::parse(vm, text, true)?;
            let mut own = [selector.negated; 256];
            for range in &selector.ranges {
                own[(*range.start()).min(256) as usize..=(*range.end()).min(255) as usize].fill(!selector.negated);
            }
            selection.low.iter_mut().zip(own).for_each(|(kept, own)| *kept &= own);
            selection.selectors.push(selector);
        }
        Ok(selection)
    }

    #[inline]
    pub fn has(&self, code: u32) -> bool {
        self.low.get(code as usize).copied().unwrap_or_else(|| self.selectors.iter().all(|selector| selector.has(code)))
    }
}
