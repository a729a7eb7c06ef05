//! The matcher's instructions.
//!
//! Registers hold offsets: first the start and end of each group, then what loops, atomic groups and
//! calls keep. Writes to them are undone on backtracking.

use std::ops::Range;
use std::sync::Arc;

use balas_encoding::Encoding;

use super::class::Class;
use super::first::First;
use crate::syntax::Assertion;

/// An index into [`Program::insns`].
pub type Pc = u32;
pub type Register = u32;

pub struct Program {
    pub insns: Vec<Insn>,
    pub encoding: Encoding,
    /// What a match can start with.
    pub first: First,
    /// What can follow the first character of a match.
    pub second: First,
    pub group_count: usize,
    pub register_count: usize,
    /// How many instructions can backtrack. Zero when the outcome depends on more than the offset,
    /// so that failures cannot be remembered.
    pub memo_points: usize,
}

impl Program {
    /// Holds the latest call record; the next holds the latest history record, and the next how far records reach.
    pub fn call_register(&self) -> Register {
        self.group_count as Register * 2
    }
}

pub const CALL_REGISTERS: usize = 3;

pub enum Insn {
    Match,
    Byte(u8),
    Bytes(Box<[u8]>),
    Class(Arc<Class>),
    /// As many members as there are, giving none back.
    Possessive(Box<Run>),
    Greedy(Box<Run>),
    Lazy(Box<Run>),
    Grapheme,
    Assert(Assertion),
    /// A look-around of one character.
    Peek {
        class: Arc<Class>,
        behind: bool,
        negated: bool,
    },
    Jump(Pc),
    Split(Box<Split>),
    /// Repeats what came of this point at this offset before: failing, or reaching the cut of the mark at `scope`.
    Memo {
        point: u32,
        scope: Option<Pc>,
    },
    /// Stores the offset.
    Save(Register),
    /// Sets both ends of a group, whose start each level of recursion keeps for itself.
    Close {
        group: u32,
        start: Register,
    },
    /// Adds the group's capture to the history that levelled back references search.
    Record(u32),
    Backref(Box<Backref>),
    /// Jumps unless one of the groups has captured.
    Unless {
        groups: Box<[usize]>,
        target: Pc,
    },
    /// Notes the height of the stack and, in the next register, the offset. A look-around ends at `resume`.
    Mark {
        register: Register,
        resume: Option<Pc>,
    },
    /// Drops the choices made since the mark.
    Cut {
        mark: Register,
        rewind: bool,
    },
    /// Undoes everything since the mark, and fails.
    Reject(Register),
    /// Steps back this many characters.
    Back(u32),
    /// Notes the offset and, after it, the captures of `groups`.
    BeginPass {
        register: Register,
        groups: Range<u32>,
    },
    /// Leaves a loop whose last pass changed nothing.
    EndPass {
        register: Register,
        groups: Range<u32>,
        exit: Pc,
    },
    Set(Register, usize),
    Count(Box<Count>),
    /// The absent pattern has matched up to here, so the span must end sooner. Always fails.
    Limit(Register),
    /// Fails from the limit on.
    Within(Register),
    /// `locals` are the registers of the group called, which each level of recursion has its own copy of.
    Call {
        target: Pc,
        locals: Range<Register>,
    },
    Return {
        locals: Range<Register>,
    },
}

/// A repeated class.
pub struct Run {
    pub class: Arc<Class>,
    pub min: u32,
    /// How many more than `min` there may be, unless there is no limit.
    pub extra: Option<u32>,
    /// What the rest of the pattern can start with.
    pub follow: First,
}

/// Two ways on, each with what it can start with.
pub struct Split {
    pub preferred: Pc,
    pub other: Pc,
    pub preferred_first: First,
    pub other_first: First,
}

/// The head of a loop too long to unroll. The body follows.
pub struct Count {
    pub register: Register,
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
    pub exit: Pc,
}

pub struct Backref {
    pub groups: Vec<usize>,
    pub ignore_case: bool,
    pub level: Option<i32>,
}
