//! Joining strings, which settles their encoding and keeps their code range known where it can.

use super::{ENCODING_MASK, ENCODING_SHIFT, RANGE_MASK, RANGE_SHIFT};
use crate::*;
use alloc::format;

impl Str {
    /// The encoding that joining the two would have.
    #[inline]
    pub fn compatible_encoding(self, other: Str) -> Option<Encoding> {
        let (mine, theirs) = (self.encoding(), other.encoding());
        if mine == theirs || other.is_empty() {
            Some(mine)
        } else if self.is_empty() {
            Some(if mine.is_ascii_compatible() && other.is_ascii() { mine } else { theirs })
        } else if !mine.is_ascii_compatible() || !theirs.is_ascii_compatible() {
            None
        } else if other.is_ascii() {
            Some(mine)
        } else {
            self.is_ascii().then_some(theirs)
        }
    }

    /// As `compatible_encoding`, raising Encoding::CompatibilityError.
    #[inline]
    pub fn check_compatible(self, vm: &mut Vm, other: Str) -> Result<Encoding> {
        self.compatible_encoding(other).ok_or_else(|| self.incompatible(vm, other))
    }

    #[cold]
    fn incompatible(self, vm: &mut Vm, other: Str) -> crate::Unwind {
        let (mine, theirs) = (self.encoding().inspect_name(), other.encoding().inspect_name());
        vm.error("Encoding::CompatibilityError", format!("incompatible character encodings: {mine} and {theirs}"))
    }

    /// Appends a string, settling the encoding and keeping the code range known where it can be.
    #[inline(always)]
    pub fn append(self, vm: &mut Vm, other: Str) -> Result<()> {
        let (mine, theirs) = (self.raw().header.flags(), other.raw().header.flags());
        let is_sound = |flags: u32| matches!(flags >> RANGE_SHIFT & 3, 1 | 2);
        // Binary, UTF-8 and US-ASCII come first, and each takes ASCII text as it is.
        let joins = (mine ^ theirs) & ENCODING_MASK == 0
            || mine & ENCODING_MASK <= 2 << ENCODING_SHIFT && other.known_code_range() == CodeRange::Ascii;
        if !joins || !is_sound(theirs) || !self.has_room(other.len()) {
            return self.append_any(vm, other);
        }
        let range = match (mine & RANGE_MASK, self.is_empty()) {
            (_, true) => theirs & RANGE_MASK,
            (range, _) if is_sound(mine) => range.max(theirs & RANGE_MASK),
            _ => 0,
        };
        self.write_at(self.len(), other.bytes());
        self.raw().header.replace(RANGE_MASK | Str::BOOKMARKED, range);
        Ok(())
    }

    #[inline(never)]
    fn append_any(self, vm: &mut Vm, other: Str) -> Result<()> {
        let encoding = self.check_compatible(vm, other)?;
        let range = match (if self.is_empty() { CodeRange::Ascii } else { self.known_code_range() }, other) {
            (CodeRange::Unknown | CodeRange::Broken, _) => CodeRange::Unknown,
            (mine, _) if other.is_empty() => {
                if self.is_empty() {
                    CodeRange::Unknown
                } else {
                    mine
                }
            }
            (mine, _) => match other.code_range() {
                CodeRange::Ascii => mine,
                CodeRange::Valid => CodeRange::Valid,
                _ => CodeRange::Unknown,
            },
        };
        if !self.has_room(other.len()) {
            self.reserve(vm, other.len())?;
        }
        self.write_at(self.len(), other.bytes());
        let bits = (encoding.index() as u32) << ENCODING_SHIFT | (range as u32) << RANGE_SHIFT;
        self.raw().header.replace(ENCODING_MASK | RANGE_MASK | Str::BOOKMARKED, bits);
        Ok(())
    }
}

impl Vm {
    /// The result of `"#{a}#{b}"`, from strings and values that `to_text` let through.
    pub fn interpolate(&mut self, parts: &[Value], encoding: Encoding) -> Result<Str> {
        let size = parts.iter().map(|part| part.cast::<Str>().map_or(12, Str::len)).sum();
        self.check_memory(size)?;
        let result = Str::with_capacity(self, size, encoding);
        for &part in parts {
            if let Some(text) = part.cast::<Str>() {
                result.append(self, text)?;
            } else if let Some(number) = part.as_small().filter(|_| result.encoding().is_ascii_compatible()) {
                result.extend_ascii(self, itoa::Buffer::new().format(number).as_bytes());
            } else if let Some(name) = part.as_symbol().filter(|&name| {
                self.symbols.encoding(name) == Encoding::US_ASCII && result.encoding().is_ascii_compatible()
            }) {
                result.extend_ascii(self, self.symbols.text(name));
            } else {
                let text = self.to_s(part)?;
                result.append(self, text)?;
            }
        }
        Ok(result)
    }
}
