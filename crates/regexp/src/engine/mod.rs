//! A backtracking matcher for any encoding.
//!
//! A pattern runs first as a program tuned for speed. When a search has done more work than a linear
//! one could need, it carries on in a second program that remembers where it has failed.

mod class;
mod compile;
mod first;
mod matcher;
mod prefilter;
mod program;
#[cfg(test)]
mod tests;
mod text;

use std::sync::OnceLock;

use balas_encoding::Encoding;

use crate::syntax::Tree;
use compile::Style;
pub use matcher::Scratch;
use matcher::{Matcher, Outcome};
use prefilter::Prefilter;
use program::Program;

/// The offset of a group that took no part in a match.
pub const UNSET: usize = usize::MAX;

/// A pattern ready to match text in one encoding.
pub struct Pattern {
    tree: Tree,
    fast: Program,
    memoizing: OnceLock<Program>,
    prefilter: Prefilter,
}

/// Where in the subject a match may start. All offsets are in bytes, on character boundaries.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Start {
    /// The first offset from this one on.
    From(usize),
    /// The last offset up to this one.
    UpTo(usize),
    At(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Found<'a> {
    /// The start and end of each group in turn.
    pub offsets: &'a [usize],
    /// Where the pattern began to match, which `\K` does not move.
    pub began: usize,
}

/// A search was stopped by its poll.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interrupted;

/// Called every so often during a long search, with the bytes that it holds or is about to.
pub type Poll<'a> = &'a mut dyn FnMut(usize) -> Result<(), Interrupted>;

impl Pattern {
    /// `tree` must have been parsed for `encoding`.
    pub fn new(tree: Tree, encoding: Encoding) -> Self {
        let fast = compile::compile(&tree, encoding, Style::Fast);
        let prefilter = crate::stack::with_room(tree.depth, || Prefilter::new(&tree, &fast));
        Self { tree, fast, memoizing: OnceLock::new(), prefilter }
    }

    pub fn encoding(&self) -> Encoding {
        self.fast.encoding
    }

    /// Looks for a match in `subject`, which must be well-formed.
    pub fn search<'s>(
        &self,
        subject: &[u8],
        start: Start,
        scratch: &'s mut Scratch,
        poll: Poll,
    ) -> Result<Option<Found<'s>>, Interrupted> {
        let (Start::From(origin) | Start::UpTo(origin) | Start::At(origin)) = start;
        let mut candidate = match start {
            _ if origin > subject.len() => None,
            Start::From(_) => self.prefilter.first(subject, origin),
            _ => Some(origin),
        };
        if candidate.is_none() {
            return Ok(None);
        }
        let mut matcher = Matcher::new(&self.fast, subject, origin, scratch, poll);
        while let Some(at) = candidate {
            match matcher.attempt(at) {
                Outcome::Matched => {
                    // `\K` in a look-behind must not reach behind the search, or repeated searches would never end.
                    scratch.registers[0] = scratch.registers[0].max(origin.min(at));
                    return Ok(Some(Found { offsets: &scratch.registers[..self.tree.groups.len() * 2], began: at }));
                }
                Outcome::Interrupted => return Err(Interrupted),
                Outcome::TooSlow => matcher.memoize(
                    self.memoizing.get_or_init(|| compile::compile(&self.tree, self.encoding(), Style::Memoizing)),
                )?,
                Outcome::Failed => {
                    candidate = match start {
                        Start::From(_) => self.prefilter.after(subject, at),
                        Start::UpTo(_) => self.prefilter.before(subject, at),
                        Start::At(_) => None,
                    }
                }
            }
        }
        Ok(None)
    }
}
