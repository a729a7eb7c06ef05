//! What a VM asks of the compiler and gets back. Neither depends on the other.

use crate::{Unit, UnitKind};
use alloc::{rc::Rc, string::String, vec::Vec};

#[derive(Clone)]
pub struct CompileRequest<'a> {
    pub source: &'a [u8],
    /// [`UnitKind::Main`], [`UnitKind::File`] or [`UnitKind::Eval`].
    pub kind: UnitKind,
    pub file: &'a [u8],
    pub first_line: i32,
    /// The name of the source's encoding, unless a magic comment says otherwise.
    pub encoding: &'a str,
    /// The scopes around the source, innermost first.
    pub scopes: &'a [Rc<Unit>],
    /// What holds without a magic comment. `None` makes literals chilled.
    pub frozen_string_literal: Option<bool>,
    /// String literals that are frozen or chilled remember where they are, for error messages.
    pub locate_literals: bool,
    /// The letters among `aelnpx` that the command line gave, for the main script.
    pub switches: &'a str,
}

pub struct Compiled {
    pub unit: Rc<Unit>,
    pub warnings: Vec<Warning>,
    /// Where the text after `__END__` starts.
    pub data_offset: Option<usize>,
    /// What each counter counts, if it was compiled for coverage.
    pub probes: Vec<crate::Probe>,
}

pub struct Warning {
    pub line: i32,
    pub message: String,
    /// Shown only when `$VERBOSE` is true.
    pub verbose: bool,
}

pub struct SyntaxError {
    /// The whole message, with the offending lines and carets.
    pub message: Vec<u8>,
    /// The source's encoding is at fault, which Ruby reports as an ArgumentError.
    pub bad_encoding: bool,
}
