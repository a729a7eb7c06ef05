//! Ruby's pattern syntax, read into a tree over the code points of one encoding.

mod check;
mod class;
mod escape;
mod fold;
mod group;
mod parser;
mod property;
mod set;
mod source;

use std::ops::Range;

pub use parser::parse;
pub use property::is_word;
pub use set::CodeSet;
pub use source::Source;

bitflags::bitflags! {
    /// The bits of `Regexp#options`.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Options: u8 {
        const IGNORE_CASE = 1;
        const EXTENDED = 2;
        const MULTILINE = 4;
        const FIXED_ENCODING = 16;
        const NO_ENCODING = 32;
    }
}

/// Why a pattern is refused, in CRuby's words.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error(pub String);

type Result<T> = std::result::Result<T, Error>;

fn error<T>(message: impl Into<String>) -> Result<T> {
    Err(Error(message.into()))
}

/// A repetition count with no upper limit.
pub const UNBOUNDED: u32 = u32::MAX;

/// A parsed pattern.
#[derive(Debug)]
pub struct Tree {
    /// What each capture group holds. Group 0 is the whole pattern.
    pub groups: Vec<Group>,
    pub names: Vec<GroupName>,
    /// The groups that each back reference, condition and call refers to.
    pub references: Vec<Vec<usize>>,
    pub warnings: Vec<String>,
    /// How deeply groups and quantifiers nest.
    pub depth: usize,
}

#[derive(Debug, Default)]
pub struct Group {
    pub body: Node,
    /// Whether `\g<…>` calls it.
    pub is_called: bool,
    /// The fewest characters it can match.
    pub min_len: u32,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct GroupName {
    pub name: Vec<u8>,
    pub groups: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub enum Node {
    #[default]
    Empty,
    Char(u32),
    Set(CodeSet),
    Grapheme,
    Assert(Assertion),
    /// `\K`
    Keep,
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    Repeat(Box<Repeat>),
    /// An index into [`Tree::groups`].
    Capture(usize),
    Atomic(Box<Node>),
    Look {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    /// `(?~…)`
    Absent(Box<Node>),
    /// `reference` indexes [`Tree::references`], here and below. `level` is a relative depth of recursion.
    Backref {
        reference: usize,
        ignore_case: bool,
        level: Option<i32>,
    },
    Call {
        reference: usize,
    },
    Condition {
        reference: usize,
        branches: Box<[Node; 2]>,
    },
}

#[derive(Clone, Debug)]
pub struct Repeat {
    pub body: Node,
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
    /// The capture groups inside the body.
    pub groups: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Assertion {
    TextStart,
    TextEnd,
    /// `\Z`
    TextEndOrFinalNewline,
    LineStart,
    LineEnd,
    /// `\G`
    SearchStart,
    WordBoundary {
        ascii: bool,
        negated: bool,
    },
}

impl Node {
    /// The nodes directly inside this one. The body of a capture group is not among them.
    pub fn children(&self) -> &[Node] {
        match self {
            Node::Sequence(nodes) | Node::Either(nodes) => nodes,
            Node::Repeat(repeat) => std::slice::from_ref(&repeat.body),
            Node::Atomic(body) | Node::Absent(body) | Node::Look { body, .. } => std::slice::from_ref(body),
            Node::Condition { branches, .. } => &branches[..],
            _ => &[],
        }
    }

    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    /// The top-level alternatives.
    pub fn alternatives(&self) -> &[Node] {
        if let Node::Either(nodes) = self { nodes } else { std::slice::from_ref(self) }
    }
}
