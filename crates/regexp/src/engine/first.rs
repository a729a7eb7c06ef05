//! What each point of a program can start with, so that hopeless choices are never made.

use balas_encoding::Encoding;

use super::program::{Insn, Pc, Run};
use crate::syntax::Assertion;

/// A set of bytes, which may also hold the end of the text.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct First {
    bytes: [u64; 4],
    end: bool,
}

impl FromIterator<u8> for First {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut first = Self::default();
        bytes.into_iter().for_each(|byte| first.bytes[usize::from(byte / 64)] |= 1 << (byte % 64));
        first
    }
}

impl First {
    pub const ANY: Self = Self { bytes: [!0; 4], end: true };
    const END: Self = Self { bytes: [0; 4], end: true };

    pub fn add(&mut self, bytes: std::ops::Range<usize>) {
        for (at, word) in self.bytes.iter_mut().enumerate() {
            let below = |end: usize| ((1u128 << end.saturating_sub(at * 64).min(64)) - 1) as u64;
            *word |= below(bytes.end) & !below(bytes.start);
        }
    }

    pub fn count(&self) -> u32 {
        self.bytes.iter().map(|word| word.count_ones()).sum()
    }

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        self.bytes[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn allows(&self, text: &[u8], at: usize) -> bool {
        text.get(at).map_or(self.end, |&byte| self.has(byte))
    }

    fn or(self, other: Self) -> Self {
        Self { bytes: std::array::from_fn(|at| self.bytes[at] | other.bytes[at]), end: self.end || other.end }
    }

    fn and(self, other: Self) -> Self {
        Self { bytes: std::array::from_fn(|at| self.bytes[at] & other.bytes[at]), end: self.end && other.end }
    }
}

/// Fills in the guards of `insns`, makes runs possessive where nothing is lost, and gives what a match starts with
/// and what may follow its first character.
pub fn guard(insns: &mut [Insn], encoding: Encoding) -> [First; 2] {
    let own: Vec<_> = insns.iter().map(|insn| consumed(insn, encoding)).collect();
    let mut firsts = vec![First::default(); insns.len() + 1];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, insn) in insns.iter().enumerate().rev() {
            let first = flow(insn, own[pc], firsts[pc + 1], |target| firsts[target as usize]);
            changed |= std::mem::replace(&mut firsts[pc], first) != first;
        }
    }
    for (pc, insn) in insns.iter_mut().enumerate() {
        let follow = firsts[pc + 1];
        *insn = match std::mem::replace(insn, Insn::Match) {
            Insn::Split(mut split) => {
                split.preferred_first = firsts[split.preferred as usize];
                split.other_first = firsts[split.other as usize];
                Insn::Split(split)
            }
            Insn::Greedy(run) | Insn::Lazy(run) if own[pc].and(follow) == First::default() => Insn::Possessive(run),
            Insn::Greedy(run) => Insn::Greedy(Box::new(Run { follow, ..*run })),
            Insn::Lazy(run) => Insn::Lazy(Box::new(Run { follow, ..*run })),
            other => other,
        };
    }
    let head =
        insns.iter().position(|insn| !matches!(insn, Insn::Save(_) | Insn::Assert(_) | Insn::Peek { .. })).unwrap_or(0);
    let second = match &insns[head] {
        Insn::Byte(_) | Insn::Class(_) => firsts[head + 1],
        Insn::Possessive(run) | Insn::Greedy(run) | Insn::Lazy(run) if run.min > 0 => own[head].or(firsts[head + 1]),
        _ => First::ANY,
    };
    [firsts[0], second]
}

/// What `insn` itself demands of the next byte.
fn consumed(insn: &Insn, encoding: Encoding) -> First {
    match insn {
        Insn::Byte(byte) => [*byte].into_iter().collect(),
        Insn::Bytes(bytes) => bytes[..1].iter().copied().collect(),
        Insn::Class(class) | Insn::Peek { class, behind: false, negated: false } => class.first,
        Insn::Possessive(run) | Insn::Greedy(run) | Insn::Lazy(run) => run.class.first,
        Insn::Assert(Assertion::TextEnd) => First::END,
        Insn::Assert(Assertion::LineEnd | Assertion::TextEndOrFinalNewline) if encoding.is_ascii_compatible() => {
            First::END.or(b"\n".iter().copied().collect())
        }
        _ => First::ANY,
    }
}

fn flow(insn: &Insn, own: First, next: First, at: impl Fn(Pc) -> First) -> First {
    match insn {
        Insn::Possessive(run) | Insn::Greedy(run) | Insn::Lazy(run) if run.min == 0 => own.or(next),
        Insn::Assert(_) | Insn::Peek { .. } => own.and(next),
        Insn::Jump(target) | Insn::Call { target, .. } => at(*target),
        Insn::Mark { resume: Some(resume), .. } => at(*resume).and(next),
        Insn::Split(split) => at(split.preferred).or(at(split.other)),
        Insn::Unless { target, .. } | Insn::EndPass { exit: target, .. } => next.or(at(*target)),
        Insn::Count(count) => next.or(at(count.exit)),
        Insn::Memo { .. }
        | Insn::Save(_)
        | Insn::Close { .. }
        | Insn::Record(_)
        | Insn::Mark { .. }
        | Insn::BeginPass { .. }
        | Insn::Set(..)
        | Insn::Within(_) => next,
        // Reaching a cut matters even if what follows it fails, so nothing is looked at beyond one.
        _ => own,
    }
}
