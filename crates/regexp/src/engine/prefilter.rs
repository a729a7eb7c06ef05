//! Finds the offsets worth running a program at.

use std::sync::{Arc, OnceLock};

use aho_corasick::{Span, packed};
use balas_encoding::Encoding;
use memchr::memmem::Finder;

use super::class::{Class, find_any, is_self_synchronizing};
use super::first::First;
use super::program::{Insn, Program};
use crate::syntax::{Assertion, Node, Tree};

/// Searching for several prefixes at once repays its set-up only on text this long.
const LONG_TEXT: usize = 512;
const MAX_PREFIXES: usize = 32;
const PREFIX_LEN: usize = 3;
/// No encoding has a longer character.
const MAX_CHAR_LEN: usize = 6;

pub struct Prefilter {
    scan: Scan,
    first: First,
    second: First,
    encoding: Encoding,
    /// Text that every match holds somewhere.
    required: Option<Box<Finder<'static>>>,
    /// How many bytes from the end a match can start, for a pattern anchored there.
    reach: Option<usize>,
    /// The unbounded run that the pattern starts with. Failing once, it fails all along that run.
    leading_run: Option<Arc<Class>>,
}

enum Scan {
    /// `\A` or `\G`: only where the search starts.
    Anchored,
    LineStarts,
    Literal(Box<Finder<'static>>),
    /// Up to three first bytes.
    Bytes(Vec<u8>),
    Table {
        starts: Box<[bool; 256]>,
        prefixes: Vec<Vec<u8>>,
        searcher: OnceLock<Option<Box<packed::Searcher>>>,
    },
    /// The encoding has to be followed character by character.
    Chars,
}

/// Whether every match of `node` begins (or, `at_end`, ends) with an assertion that passes `test`.
fn is_anchored(tree: &Tree, node: &Node, at_end: bool, test: fn(Assertion) -> bool) -> bool {
    let inner = |node| is_anchored(tree, node, at_end, test);
    match node {
        Node::Assert(assertion) => test(*assertion),
        Node::Sequence(nodes) => if at_end { nodes.last() } else { nodes.first() }.is_some_and(inner),
        Node::Either(nodes) => nodes.iter().all(inner),
        Node::Atomic(body) => inner(body),
        Node::Capture(group) => inner(&tree.groups[*group].body),
        _ => false,
    }
}

/// Splits the literal text that every match of `node` holds into `runs`, extending the last.
fn required_text(tree: &Tree, node: &Node, encoding: Encoding, runs: &mut Vec<Vec<u8>>) {
    match node {
        Node::Char(code) if let (Some(bytes), Some(run)) = (encoding.encode(*code), runs.last_mut()) => {
            run.extend(&*bytes)
        }
        Node::Sequence(nodes) => nodes.iter().for_each(|node| required_text(tree, node, encoding, runs)),
        Node::Capture(group) => required_text(tree, &tree.groups[*group].body, encoding, runs),
        _ => runs.push(Vec::new()),
    }
}

/// Short texts of which every match starts with one.
fn prefixes(program: &Program) -> Option<Vec<Vec<u8>>> {
    let (mut found, mut pending) = (Vec::new(), vec![(0, Vec::new())]);
    for _ in 0..MAX_PREFIXES * 16 {
        let Some((pc, prefix)) = pending.pop() else {
            return (found.len() <= MAX_PREFIXES && found.iter().all(|prefix: &Vec<u8>| prefix.len() > 1))
                .then_some(found);
        };
        let then = |bytes: &[u8]| (pc + 1, [&prefix, bytes].concat());
        match &program.insns[pc as usize] {
            _ if prefix.len() >= PREFIX_LEN => found.push(prefix),
            Insn::Byte(byte) => pending.push(then(&[*byte])),
            Insn::Bytes(bytes) => pending.push(then(bytes)),
            Insn::Class(class) if let Some(codes) = class.members(4) => {
                pending.extend(
                    codes.into_iter().filter_map(|code| program.encoding.encode(code)).map(|bytes| then(&bytes)),
                );
            }
            Insn::Save(_) | Insn::Assert(_) | Insn::Peek { .. } => pending.push((pc + 1, prefix)),
            Insn::Jump(target) => pending.push((*target, prefix)),
            Insn::Split(split) => pending.extend([(split.preferred, prefix.clone()), (split.other, prefix)]),
            _ => found.push(prefix),
        }
    }
    None
}

impl Prefilter {
    pub fn new(tree: &Tree, program: &Program) -> Self {
        let (root, encoding, first) = (&tree.groups[0].body, program.encoding, program.first);
        let finder = |text: &[u8]| Box::new(Finder::new(text).into_owned());

        let may_be_empty = first.allows(&[], 0);
        let head = program.insns.iter().find(|insn| !matches!(insn, Insn::Save(_)));
        let scan = match head {
            _ if is_anchored(tree, root, false, |a| matches!(a, Assertion::TextStart | Assertion::SearchStart)) => {
                Scan::Anchored
            }
            _ if !is_self_synchronizing(encoding) => Scan::Chars,
            _ if is_anchored(tree, root, false, |a| a == Assertion::LineStart) => Scan::LineStarts,
            Some(Insn::Bytes(bytes)) => Scan::Literal(finder(bytes)),
            _ if may_be_empty && first.count() > 128 => Scan::Chars,
            _ => match prefixes(program) {
                Some(prefixes) if prefixes.len() == 1 => Scan::Literal(finder(&prefixes[0])),
                None if first.count() <= 3 => Scan::Bytes((0..=255).filter(|&byte| first.has(byte)).collect()),
                prefixes => {
                    let is_tail = |byte| !encoding.is_single_byte() && byte & 0xc0 == 0x80;
                    let starts = Box::new(std::array::from_fn(|byte| first.has(byte as u8) && !is_tail(byte)));
                    Scan::Table { starts, prefixes: prefixes.unwrap_or_default(), searcher: OnceLock::new() }
                }
            },
        };
        let mut runs = vec![Vec::new()];
        if matches!(scan, Scan::Table { .. } | Scan::Chars | Scan::LineStarts) {
            required_text(tree, root, encoding, &mut runs);
        }
        let at_end =
            is_anchored(tree, root, true, |a| matches!(a, Assertion::TextEnd | Assertion::TextEndOrFinalNewline));
        let char_len = if encoding.is_single_byte() { 1 } else { MAX_CHAR_LEN };
        let leading_run = match head {
            Some(Insn::Greedy(run) | Insn::Possessive(run) | Insn::Lazy(run))
                if run.extra.is_none() && program.memo_points > 0 =>
            {
                Some(run.class.clone())
            }
            _ => None,
        };
        Self {
            required: runs.iter().max_by_key(|run| run.len()).filter(|run| !run.is_empty()).map(|run| finder(run)),
            reach: tree
                .max_len(root)
                .filter(|_| at_end && !matches!(scan, Scan::Anchored))
                .map(|len| (len as usize + 1) * char_len),
            scan,
            first,
            second: program.second,
            encoding,
            leading_run,
        }
    }

    /// The first candidate of a search that starts at `at`.
    #[inline]
    pub fn first(&self, text: &[u8], mut at: usize) -> Option<usize> {
        if let Scan::Anchored = self.scan {
            return self.first.allows(text, at).then_some(at);
        }
        if let Some(reach) = self.reach {
            at = at.max(self.encoding.char_start(text, text.len().saturating_sub(reach)));
        }
        if let Some(required) = &self.required {
            required.find(&text[at..])?;
        }
        self.find(text, at)
    }

    /// The next candidate, the one at `failed` having failed.
    #[inline]
    pub fn after(&self, text: &[u8], failed: usize) -> Option<usize> {
        if failed == text.len() || matches!(self.scan, Scan::Anchored) {
            return None;
        }
        let is_byte = text[failed].is_ascii() && self.encoding.is_ascii_compatible();
        let next = failed + if is_byte { 1 } else { self.encoding.char_len(&text[failed..]) };
        self.find(text, self.leading_run.as_ref().map_or(next, |class| class.skip(text, failed).max(next)))
    }

    /// The next candidate of a search backwards.
    pub fn before(&self, text: &[u8], failed: usize) -> Option<usize> {
        let byte = text[..failed].iter().rposition(|&byte| self.first.has(byte))?;
        Some(self.encoding.char_start(text, byte))
    }

    fn find(&self, text: &[u8], mut at: usize) -> Option<usize> {
        let rest = &text[at..];
        let found = match &self.scan {
            Scan::Anchored => Some(0),
            Scan::LineStarts if at == 0 || text[at - 1] == b'\n' => Some(0),
            Scan::LineStarts => return memchr::memchr(b'\n', rest).map(|found| at + found + 1),
            Scan::Literal(finder) => finder.find(rest),
            Scan::Bytes(bytes) => find_any(bytes, rest),
            Scan::Table { starts, prefixes, searcher } => {
                let build = || packed::Searcher::new(prefixes).map(Box::new);
                if rest.len() >= LONG_TEXT
                    && !prefixes.is_empty()
                    && let Some(searcher) = searcher.get_or_init(build)
                {
                    return searcher.find_in(text, Span::from(at..text.len())).map(|found| found.start());
                }
                let goes_on = |byte: u8, at| !byte.is_ascii() || self.second.allows(rest, at + 1);
                rest.iter().enumerate().position(|(at, &byte)| starts[usize::from(byte)] && goes_on(byte, at))
            }
            Scan::Chars => {
                while at < text.len() && !self.first.has(text[at]) {
                    at += self.encoding.char_len(&text[at..]);
                }
                (at < text.len()).then_some(0)
            }
        };
        found.map(|found| at + found).or_else(|| self.first.allows(&[], 0).then_some(text.len()))
    }
}
