//! Looking for a String or a Regexp, for the methods that take either.

use balas_vm::*;
use core::ops::Range;
use memchr::memmem;

#[derive(Clone, Copy)]
pub enum Pattern {
    Text(Str),
    Regexp(Value),
}

pub fn is_regexp(value: Value) -> bool {
    value.heap_type() == Some(Type::Regexp)
}

/// Anything but a Regexp is taken for a String.
impl FromValue for Pattern {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Pattern> {
        if is_regexp(value) { Ok(Pattern::Regexp(value)) } else { vm.convert(value).map(Pattern::Text) }
    }
}

impl From<Pattern> for Value {
    fn from(pattern: Pattern) -> Value {
        match pattern {
            Pattern::Text(text) => text.into(),
            Pattern::Regexp(regexp) => regexp,
        }
    }
}

/// The first place from `from` on where `needle` is whole characters of `subject`.
#[inline]
pub fn find(subject: Str, needle: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let rest = subject.bytes().get(from..)?;
        let found = match *needle {
            [] => Some(0),
            [byte] => memchr::memchr(byte, rest),
            // Setting up a real search costs more than a short text does.
            [byte, ..] if rest.len() < 128 => {
                memchr::memchr_iter(byte, rest).find(|&at| rest[at..].starts_with(needle))
            }
            _ => memmem::find(rest, needle),
        };
        let at = from + found?;
        if subject.is_boundary(at) {
            return Some(at);
        }
        from = at + 1;
    }
}

fn find_last(subject: Str, needle: &[u8], mut up_to: usize) -> Option<usize> {
    loop {
        let at = memmem::rfind(&subject.bytes()[..subject.len().min(up_to + needle.len())], needle)?;
        if subject.is_boundary(at) {
            return Some(at);
        }
        up_to = at.checked_sub(1)?;
    }
}

/// The span of a group, if it is set.
#[inline]
pub fn group_span(offsets: &[usize], group: usize) -> Option<Range<usize>> {
    offsets.as_chunks().0.get(group).filter(|[start, _]| *start != usize::MAX).map(|&[start, end]| start..end)
}

/// Where to look for the match after `span`. It is past the end when there can be none.
#[inline]
pub fn resume_at(subject: Str, span: &Range<usize>) -> usize {
    if span.is_empty() { span.end + subject.char_len(span.end).max(1) } else { span.end }
}

impl Pattern {
    /// As the conversion, with the complaint of methods that think first of a Regexp.
    #[inline]
    pub fn expected(vm: &mut Vm, value: Value) -> Result<Pattern> {
        if is_regexp(value) {
            return Ok(Pattern::Regexp(value));
        }
        vm.try_convert(value)?.map(Pattern::Text).ok_or_else(|| vm.wrong_type(value, "Regexp"))
    }

    #[inline]
    pub fn search(
        self,
        vm: &mut Vm,
        subject: Str,
        start: Start,
        offsets: &mut Offsets,
    ) -> Result<Option<Range<usize>>> {
        vm.check_halt()?;
        let text = match self {
            Pattern::Text(text) => text,
            Pattern::Regexp(regexp) => {
                let found = vm.patterns()?.search(vm, regexp, subject, start, offsets)?;
                return Ok(found.then(|| offsets[0]..offsets[1]));
            }
        };
        subject.check_compatible(vm, text)?;
        let needle = text.bytes();
        let at = match start {
            Start::At(at) => {
                (subject.bytes()[at..].starts_with(needle) && subject.is_boundary(at + needle.len())).then_some(at)
            }
            _ if text.is_broken() => None,
            Start::From(from) => find(subject, needle, from),
            Start::UpTo(limit) => find_last(subject, needle, limit),
        };
        Ok(at.map(|at| {
            offsets.clear();
            offsets.extend([at, at + needle.len()]);
            at..at + needle.len()
        }))
    }

    /// Sets the caller's `$~` to what `offsets` hold, or to nil if they are empty.
    pub fn remember(self, vm: &mut Vm, subject: Str, offsets: &[usize]) -> Option<Gc<Match>> {
        let found = (!offsets.is_empty()).then(|| {
            let pattern = if let Pattern::Text(text) = self { text.snapshot(vm).into() } else { self.into() };
            Match::new(vm, pattern, subject, offsets)
        });
        vm.set_last_match(found.into());
        found
    }

    /// Searches, and sets `$~`.
    pub fn matched(self, vm: &mut Vm, subject: Str, start: Start) -> Result<Option<Gc<Match>>> {
        let mut offsets = Offsets::new();
        self.search(vm, subject, start, &mut offsets)?;
        Ok(self.remember(vm, subject, &offsets))
    }

    /// Searches, and sets `$~` if this is a Regexp. With nowhere to `start`, nothing is found.
    #[inline]
    pub fn locate(self, vm: &mut Vm, subject: Str, start: Option<Start>) -> Result<Option<Range<usize>>> {
        let mut offsets = Offsets::new();
        let span = start.map_or(Ok(None), |start| self.search(vm, subject, start, &mut offsets))?;
        if let Pattern::Regexp(_) = self {
            self.remember(vm, subject, &offsets);
        }
        Ok(span)
    }
}
