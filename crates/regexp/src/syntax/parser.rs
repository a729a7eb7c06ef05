//! Alternatives, sequences and quantifiers.

use balas_encoding::Encoding;

use super::source::Cursor;
use super::{
    Assertion, CodeSet, Group, GroupName, Node, Options, Repeat, Result, Source, Tree, UNBOUNDED, error, fold,
};

/// Every pass over a tree recurses, and so does dropping it.
const MAX_DEPTH: u32 = 400;
const MAX_REPEAT: u32 = 100_000;

/// Which of `\w`, `\b` and `[[:word:]]` and their kin go beyond ASCII: `(?d)`, `(?a)` or `(?u)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repertoire {
    Default,
    Ascii,
    Unicode,
}

/// The settings that last until the enclosing group ends.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub options: Options,
    pub repertoire: Repertoire,
    pub in_look_behind: bool,
}

/// A mention of a group, which may be defined further on.
pub(super) enum Reference {
    Number(usize),
    Name(Vec<u8>),
}

/// What a reference wants of its group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// What it last matched, for a back reference or a condition.
    Capture,
    Call,
}

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub encoding: Encoding,
    pub mode: Mode,
    /// Plain parentheses capture only in a pattern with no named group.
    pub captures_unnamed: bool,
    pub groups: Vec<Group>,
    pub names: Vec<GroupName>,
    pub references: Vec<(Reference, Purpose)>,
    pub warnings: Vec<String>,
    depth: u32,
    pub deepest: u32,
}

/// What a quantifier can follow. Literal text stays apart so that it can be case-folded as a whole.
pub(super) enum Atom {
    Literal(u32),
    Node(Node),
}

struct Quantifier {
    min: u32,
    max: u32,
    greedy: bool,
    possessive: bool,
}

/// Reads `source` for matching text in `encoding`.
pub fn parse(source: &Source, encoding: Encoding, options: Options) -> Result<Tree> {
    let depth = source
        .codes
        .iter()
        .filter(|&&code| matches!(u8::try_from(code), Ok(b'(' | b'[' | b'{' | b'*' | b'+' | b'?')))
        .count();
    crate::stack::with_room(depth, || parse_here(source, encoding, options))
}

fn parse_here(source: &Source, encoding: Encoding, options: Options) -> Result<Tree> {
    let read = |captures_unnamed| {
        let mut parser = Parser {
            cursor: Cursor { codes: &source.codes, at: 0 },
            encoding,
            mode: Mode { options, repertoire: Repertoire::Default, in_look_behind: false },
            captures_unnamed,
            groups: vec![Group::default()],
            names: Vec::new(),
            references: Vec::new(),
            warnings: Vec::new(),
            depth: 0,
            deepest: 0,
        };
        parser.groups[0].body = parser.alternatives()?;
        if parser.cursor.peek().is_some() { error("unmatched close parenthesis") } else { Ok(parser) }
    };
    let parser = read(true)?;
    let named: usize = parser.names.iter().map(|name| name.groups.len()).sum();
    if named == 0 || named + 1 == parser.groups.len() { parser } else { read(false)? }.finish()
}

impl Parser<'_> {
    pub(super) fn has(&self, option: Options) -> bool {
        self.mode.options.contains(option)
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > MAX_DEPTH { error("parse depth limit over") } else { Ok(()) }
    }

    /// Runs `read` one level further in.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (depth, mode) = (self.depth, self.mode);
        self.deepen()?;
        let result = read(self);
        (self.depth, self.mode) = (depth, mode);
        result
    }

    /// Reads up to a closing parenthesis or the end.
    pub(super) fn alternatives(&mut self) -> Result<Node> {
        let mut nodes = self.branches()?;
        Ok(if nodes.len() == 1 { nodes.remove(0) } else { Node::Either(nodes) })
    }

    pub(super) fn branches(&mut self) -> Result<Vec<Node>> {
        let mut nodes = vec![self.sequence()?];
        while self.cursor.eat("|") {
            nodes.push(self.sequence()?);
        }
        Ok(nodes)
    }

    fn sequence(&mut self) -> Result<Node> {
        let (mut nodes, mut text) = (Vec::new(), Vec::new());
        loop {
            self.skip_ignored()?;
            if matches!(self.cursor.peek(), None | Some(b'|' | b')')) {
                break;
            }
            let first_group = self.groups.len();
            let deepest = std::mem::replace(&mut self.deepest, self.depth);
            let atom = self.atom().and_then(|atom| self.quantified(atom, first_group))?;
            self.deepest = self.deepest.max(deepest);
            match atom {
                Atom::Literal(code) => text.push(code),
                Atom::Node(node) => {
                    self.flush(&mut text, &mut nodes);
                    nodes.push(node);
                }
            }
        }
        self.flush(&mut text, &mut nodes);
        Ok(if nodes.len() > 1 { Node::Sequence(nodes) } else { nodes.pop().unwrap_or_default() })
    }

    fn flush(&self, text: &mut Vec<u32>, nodes: &mut Vec<Node>) {
        if self.has(Options::IGNORE_CASE) && !text.is_empty() {
            nodes.push(fold::text(text, self.encoding, !self.mode.in_look_behind));
        } else {
            nodes.extend(text.iter().map(|&code| Node::Char(code)));
        }
        text.clear();
    }

    fn skip_ignored(&mut self) -> Result<()> {
        loop {
            if self.cursor.eat("(?#") {
                if !self.cursor.skip_comment_group() {
                    return error("end pattern in group");
                }
            } else if self.has(Options::EXTENDED) && self.cursor.eat("#") {
                self.cursor.skip_line();
            } else if self.has(Options::EXTENDED) && self.cursor.peek().is_some_and(|byte| byte.is_ascii_whitespace()) {
                self.cursor.at += 1;
            } else {
                return Ok(());
            }
        }
    }

    fn atom(&mut self) -> Result<Atom> {
        if self.quantifier()?.is_some() {
            return error("target of repeat operator is not specified");
        }
        Ok(Atom::Node(match self.cursor.next() {
            Some(b'(') => self.nested(Self::group)?,
            Some(b'[') => self.class()?,
            Some(b'\\') => return self.escape(),
            Some(b'.') if self.has(Options::MULTILINE) => Node::Set(CodeSet::all()),
            Some(b'.') => Node::Set(CodeSet::of([b'\n'.into()]).complement()),
            Some(b'^') => Node::Assert(Assertion::LineStart),
            Some(b'$') => Node::Assert(Assertion::LineEnd),
            byte => {
                if byte == Some(b']') && self.cursor.at > 1 {
                    self.warn("regular expression has ']' without escape");
                }
                return Ok(Atom::Literal(self.cursor.last()));
            }
        }))
    }

    pub(super) fn warn(&mut self, message: impl Into<String>) {
        let message = message.into();
        if !self.warnings.contains(&message) {
            self.warnings.push(message);
        }
    }

    /// Applies the quantifiers that follow `atom`, whose groups are numbered from `first_group`.
    fn quantified(&mut self, mut atom: Atom, first_group: usize) -> Result<Atom> {
        // Each quantifier adds a level above all that the atom holds.
        let depth = std::mem::replace(&mut self.depth, self.deepest);
        loop {
            self.skip_ignored()?;
            let Some(Quantifier { min, max, greedy, possessive }) = self.quantifier()? else { break };
            self.deepen()?;
            let body = match atom {
                Atom::Node(node) => node,
                Atom::Literal(code) if self.has(Options::IGNORE_CASE) => {
                    fold::text(&[code], self.encoding, !self.mode.in_look_behind)
                }
                Atom::Literal(code) => Node::Char(code),
            };
            let repeat = self.simplify(Repeat { body, min, max, greedy, groups: first_group..self.groups.len() });
            let node = Node::Repeat(Box::new(repeat));
            atom = Atom::Node(if possessive { Node::Atomic(Box::new(node)) } else { node });
        }
        self.depth = depth;
        Ok(atom)
    }

    /// Merges a quantifier that applies directly to another, as Ruby does.
    fn simplify(&mut self, outer: Repeat) -> Repeat {
        const SIGNS: [&str; 6] = ["?", "*", "+", "??", "*?", "+?"];
        /// By inner then outer quantifier: the one that replaces both, or two that replace them.
        const MERGED: [[&[&str]; 6]; 6] = [
            [&["?"], &["*"], &["*"], &["??"], &["*?"], &[]],
            [&["*"], &["*"], &["*"], &["+", "??"], &["+", "??"], &["*"]],
            [&["*"], &["*"], &["+"], &[], &["+", "??"], &["+"]],
            [&["??"], &["*?"], &["*?"], &["??"], &["*?"], &["*?"]],
            [&["*?"]; 6],
            [&[], &[], &[], &["*?"], &["*?"], &["+?"]],
        ];
        let bounds = |sign: &str| {
            let (min, max) =
                [(0, 1), (0, UNBOUNDED), (1, UNBOUNDED)][SIGNS.iter().position(|s| **s == sign[..1]).unwrap_or(0)];
            (min, max, sign.len() == 1)
        };
        let kind =
            |repeat: &Repeat| SIGNS.iter().position(|sign| bounds(sign) == (repeat.min, repeat.max, repeat.greedy));
        let Node::Repeat(inner) = &outer.body else { return outer };
        let (Some(first), Some(second)) = (kind(inner), kind(&outer)) else { return outer };
        let (merged, first, second) = (MERGED[first][second], SIGNS[first], SIGNS[second]);
        if merged.is_empty() {
            return outer;
        }
        self.warn(if merged == [first] {
            format!("regular expression has redundant nested repeat operator '{first}'")
        } else {
            let merged = merged.join(" and ");
            format!(
                "nested repeat operator '{first}' and '{second}' was replaced with '{merged}' in regular expression"
            )
        });
        let wrap = |body, sign| {
            let (min, max, greedy) = bounds(sign);
            Repeat { body, min, max, greedy, groups: outer.groups.clone() }
        };
        let repeat = wrap(inner.body.clone(), merged[0]);
        match merged.get(1) {
            Some(sign) => wrap(Node::Repeat(Box::new(repeat)), sign),
            None => repeat,
        }
    }

    fn quantifier(&mut self) -> Result<Option<Quantifier>> {
        let (min, max) = match self.cursor.peek() {
            Some(b'?') => (0, 1),
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'{') => return self.interval(),
            _ => return Ok(None),
        };
        self.cursor.at += 1;
        let greedy = !self.cursor.eat("?");
        Ok(Some(Quantifier { min, max, greedy, possessive: greedy && self.cursor.eat("+") }))
    }

    /// `{n,m}` and its short forms. Any other brace is literal.
    fn interval(&mut self) -> Result<Option<Quantifier>> {
        let start = self.cursor.at;
        self.cursor.at += 1;
        let low = self.cursor.number(10, usize::MAX);
        let is_range = self.cursor.eat(",");
        let high = if is_range { self.cursor.number(10, usize::MAX) } else { low };
        if low.max(high) > Some(MAX_REPEAT) {
            return error("too big number for repeat range");
        }
        if low.or(high).is_none() || !self.cursor.eat("}") {
            self.cursor.at = start;
            return Ok(None);
        }
        let (low, high) = (low.unwrap_or(0), high.unwrap_or(UNBOUNDED));
        let greedy = !(is_range && self.cursor.eat("?"));
        Ok(Some(Quantifier { min: low.min(high), max: low.max(high), greedy, possessive: low > high }))
    }
}
