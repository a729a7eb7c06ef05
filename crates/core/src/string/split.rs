//! Cutting a string into fields.

use super::pattern::{Pattern, find, group_span, resume_at};
use super::separators::field_separator;
use balas_vm::*;
use core::ops::Range;

struct Fields {
    subject: Str,
    found: Array,
    /// Where the next field starts.
    start: usize,
    cuts_left: usize,
    /// How many are wanted for now.
    enough: usize,
}

impl Fields {
    /// An empty field may turn out to be a trailing one, so it cannot be the last.
    #[inline]
    fn has_enough(&self) -> bool {
        self.found.len() >= self.enough && !self.found.at(-1).cast().is_some_and(Str::is_empty)
    }

    #[inline]
    fn may_cut(&self) -> bool {
        self.cuts_left > 0 && !self.has_enough()
    }

    #[inline]
    fn push(&self, vm: &mut Vm, span: Range<usize>) -> Result<()> {
        let field = self.subject.substring(vm, span);
        vm.check_halt()?;
        self.found.try_push(vm, field)
    }

    #[inline]
    fn cut(&mut self, vm: &mut Vm, separator: Range<usize>) -> Result<()> {
        self.push(vm, self.start..separator.start)?;
        self.start = separator.end;
        self.cuts_left -= 1;
        Ok(())
    }

    fn at_spaces(&mut self, vm: &mut Vm) -> Result<()> {
        let subject = self.subject;
        subject.check_valid(vm)?;
        let is_space = |code| matches!(code, 0x09..=0x0d | 0x20);
        let is_bytewise = subject.is_narrow() || subject.encoding() == Encoding::UTF_8;
        let skip = |from: usize, spaces: bool| {
            let rest = &subject.bytes()[from..];
            from + if is_bytewise {
                rest.iter().take_while(|&&byte| is_space(byte.into()) == spaces).count()
            } else {
                let run = subject.encoding().chars(rest).take_while(|char| char.code.is_some_and(is_space) == spaces);
                run.map(|char| char.bytes.len()).sum()
            }
        };
        self.start = skip(0, true);
        while self.may_cut()
            && let end = skip(self.start, false)
            && end < subject.len()
        {
            self.cut(vm, end..skip(end, true))?;
        }
        Ok(())
    }

    fn at_text(&mut self, vm: &mut Vm, separator: Str) -> Result<()> {
        let subject = self.subject;
        subject.check_valid(vm)?;
        separator.check_valid(vm)?;
        subject.check_compatible(vm, separator)?;
        while self.may_cut() && self.start < subject.len() {
            let at = match separator.bytes() {
                [] => self.start + subject.char_len(self.start),
                needle if let Some(at) = find(subject, needle, self.start) => at,
                _ => break,
            };
            self.cut(vm, at..at + separator.len())?;
        }
        Ok(())
    }

    fn at_matches(&mut self, vm: &mut Vm, pattern: Pattern) -> Result<()> {
        let (mut offsets, mut from) = (Offsets::new(), 0);
        self.subject = self.subject.snapshot(vm);
        while self.may_cut()
            && let Some(span) = pattern.search(vm, self.subject, Start::From(from), &mut offsets)?
        {
            // An empty match does not make an empty field.
            if span.is_empty() && span.end == self.start {
                from = resume_at(self.subject, &span);
                continue;
            }
            from = span.end;
            self.cut(vm, span.start.max(self.start)..span.end)?;
            (1..offsets.len() / 2)
                .filter_map(|group| group_span(&offsets, group))
                .try_for_each(|span| self.push(vm, span))?;
        }
        Ok(())
    }
}

/// It may stop once it has `enough` fields.
#[primitive]
fn string_split(vm: &mut Vm, subject: Str, separator: Value, limit: i32, enough: Nilable<usize>) -> Result<Array> {
    let cuts_left = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let separator = match separator.non_nil() {
        None if limit != 1
            && let Some(default) = field_separator(vm).non_nil() =>
        {
            vm.warn_deprecated("$; is set to non-nil value")?;
            Some(default)
        }
        given => given,
    };
    let enough = enough.0.unwrap_or(usize::MAX);
    let mut fields = Fields { subject, found: Array::new(vm), start: 0, cuts_left, enough };
    let is_space = |text: Str| text.len() <= 4 && text.chars().map(|char| char.code).eq([Some(0x20)]);
    match separator.filter(|_| limit != 1).map(|separator| Pattern::expected(vm, separator)).transpose()? {
        _ if limit == 1 => {}
        Some(Pattern::Text(text)) if !is_space(text) => fields.at_text(vm, text)?,
        Some(regexp @ Pattern::Regexp(_)) => fields.at_matches(vm, regexp)?,
        _ => fields.at_spaces(vm)?,
    }
    let (len, found) = (fields.subject.len(), fields.found);
    if len > 0 && (limit != 0 || fields.start < len) && !fields.has_enough() {
        fields.push(vm, fields.start..len)?;
    }
    while limit == 0 && found.at(-1).cast().is_some_and(Str::is_empty) {
        found.pop();
    }
    Ok(found)
}
