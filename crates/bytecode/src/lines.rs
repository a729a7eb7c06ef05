//! The table from instruction positions to source lines.

use alloc::vec::Vec;

/// One entry for each run of instructions on the same line, searched by bisection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineTable {
    pub(crate) runs: Vec<(u32, i32)>,
}

impl LineTable {
    /// Says that instructions from `pc` on are on `line`. Positions must not decrease.
    pub fn push(&mut self, pc: usize, line: i32) {
        if self.runs.last().is_none_or(|&(_, last)| last != line) {
            self.runs.push((pc as u32, line));
        }
    }

    /// `u32::MAX` stands for the place before any instruction, and has no line.
    pub fn line(&self, pc: usize) -> Option<i32> {
        if pc == u32::MAX as usize {
            return None;
        }
        let after = self.runs.partition_point(|&(start, _)| start as usize <= pc);
        after.checked_sub(1).map(|run| self.runs[run].1)
    }

    /// The first position and the line of each run.
    pub fn runs(&self) -> &[(u32, i32)] {
        &self.runs
    }
}
