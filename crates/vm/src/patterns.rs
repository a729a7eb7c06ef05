//! What the core library asks of a regexp engine, when the build has one, and what a match leaves behind.

use crate::*;
use core::ops::Range;

/// Where a match may start, in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The first offset from this one on.
    From(usize),
    /// The last offset up to this one.
    UpTo(usize),
    At(usize),
}

/// The start and end of each group in turn. Those of an unset group are beyond any string.
pub type Offsets = smallvec::SmallVec<usize, 24>;

/// Every `regexp` here is a Regexp.
pub trait Patterns {
    /// `Regexp.new(source)`.
    fn compile(&self, vm: &mut Vm, source: Str) -> Result<Value>;

    /// Fills `offsets` if there is a match. Other threads may run meanwhile.
    fn search(&self, vm: &mut Vm, regexp: Value, subject: Str, start: Start, offsets: &mut Offsets) -> Result<bool>;

    /// `regexp =~ subject`.
    fn match_index(&self, vm: &mut Vm, regexp: Value, subject: Str) -> Result<Option<usize>>;

    /// The groups with this name; `None` if the pattern names none at all.
    fn groups_named<'a>(&self, regexp: Value, name: &[u8]) -> Option<&'a [usize]>;
}

/// A MatchData, in the layout that extensions read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Match {
    /// Frozen, so the offsets stay true.
    pub subject: Str,
    /// A Regexp, or the String that was searched for.
    pub pattern: Value,
    capacity: u32,
    count: u32,
    /// One buffer has the start of each group and then the end of each, or -1.
    starts: *const isize,
    ends: *const isize,
}

impl Record for Match {
    const NAME: &'static str = "MatchData";
    const TYPE: Type = Type::Match;

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.subject.into(), self.pattern]);
        marker.mark_buffer(self.subject.into(), self.starts as usize);
    }
}

impl Match {
    pub fn new(vm: &mut Vm, pattern: Value, subject: Str, found: &[usize]) -> Gc<Match> {
        let (subject, class, count) = (subject.snapshot(vm), vm.class(Builtin::MatchData), found.len() / 2);
        let starts = vm.allocate_buffer(heap::Content::Bytes, size_of_val(found).max(1)).0.cast::<isize>().as_ptr();
        let ends = starts.wrapping_add(count);
        for (group, span) in found.as_chunks::<2>().0.iter().enumerate() {
            // SAFETY: the buffer has room for both halves.
            unsafe { (*starts.add(group), *ends.add(group)) = (span[0] as isize, span[1] as isize) };
        }
        Gc::new(vm, class, Match { subject, pattern, capacity: count as u32, count: count as u32, starts, ends })
    }

    /// How many groups there are, counting the whole match.
    pub fn group_count(&self) -> usize {
        self.count as usize
    }

    #[inline]
    pub fn span(&self, group: usize) -> Option<Range<usize>> {
        // SAFETY: there are that many of each.
        let (start, end) =
            (group < self.group_count()).then(|| unsafe { (*self.starts.add(group), *self.ends.add(group)) })?;
        Some(start.try_into().ok()?..end.try_into().ok()?)
    }

    pub fn whole(&self) -> Range<usize> {
        self.span(0).unwrap_or_default()
    }

    #[inline]
    pub fn text(&self, vm: &mut Vm, group: usize) -> Option<Str> {
        self.span(group).map(|span| self.subject.substring(vm, span))
    }

    pub fn before(&self, vm: &mut Vm) -> Str {
        self.subject.substring(vm, 0..self.whole().start)
    }

    pub fn after(&self, vm: &mut Vm) -> Str {
        self.subject.substring(vm, self.whole().end..self.subject.len())
    }

    /// The group that a Symbol or String names, or `None` when `key` is neither.
    #[inline]
    pub fn named(&self, vm: &mut Vm, key: Value) -> Result<Option<usize>> {
        let name = key.as_symbol().map(|name| vm.symbols.text(name)).or_else(|| key.cast().map(Str::bytes));
        name.map(|name| vm.group_named(self.pattern, name, |group| self.span(group).is_some())).transpose()
    }
}

impl Vm {
    pub fn patterns(&mut self) -> Result<&'static dyn Patterns> {
        self.patterns.ok_or_else(|| self.error(Builtin::NotImplementedError, "this build has no regular expressions"))
    }

    /// Of the groups called `name`, the last that is set.
    #[inline]
    pub fn group_named(&mut self, pattern: Value, name: &[u8], is_set: impl Fn(usize) -> bool) -> Result<usize> {
        let groups = self.patterns.and_then(|patterns| patterns.groups_named(pattern, name)).unwrap_or_default();
        groups.iter().rfind(|&&group| is_set(group)).or(groups.last()).copied().ok_or_else(|| {
            let name = alloc::string::String::from_utf8_lossy(name);
            self.error(Builtin::IndexError, alloc::format!("undefined group name reference: {name}"))
        })
    }
}
