//! What the compiler has learnt from its own earlier code, beyond the interpreter's profiles.

use crate::analysis::Analysis;
use balas_bytecode::{Flow, Insn};
use balas_vm::interp::Seen;
use balas_vm::{Code, Liveness, Map};
use std::rc::Rc;

/// It holds its keys weakly.
#[derive(Default)]
pub struct History {
    /// How many compilations were thrown away for a wrong guess at each instruction.
    failures: Map<(Code, u32), u8>,
    analyses: Map<Code, Rc<Analysis>>,
    /// The nodes in the graph last built for each code, with all that was inlined.
    sizes: Map<Code, usize>,
}

impl History {
    pub fn failures(&self, code: Code, pc: usize) -> u8 {
        if self.failures.is_empty() { 0 } else { self.failures.get(&(code, pc as u32)).copied().unwrap_or(0) }
    }

    pub fn note_failure(&mut self, code: Code, pc: u32) {
        let count = self.failures.entry((code, pc)).or_default();
        *count = count.saturating_add(1);
    }

    pub fn note_size(&mut self, code: Code, nodes: usize) {
        self.sizes.insert(code, nodes);
    }

    pub fn built_size(&self, code: Code) -> Option<usize> {
        self.sizes.get(&code).copied()
    }

    pub fn analysis(&mut self, code: Code) -> Rc<Analysis> {
        self.analyses.entry(code).or_insert_with(|| Rc::new(Analysis::of(&code.unit))).clone()
    }

    /// About how many instructions of `code` would be compiled: those after a branch that has never
    /// gone their way do not count, nor do moves.
    pub fn executed_size(&self, code: Code) -> usize {
        let insns = &code.get().unit.insns;
        let (mut reached, mut size) = (vec![false; insns.len() + 1], 0);
        reached[0] = true;
        for (pc, insn) in insns.iter().enumerate() {
            if !reached[pc] {
                continue;
            }
            let is_profiled = insn.flow() == Flow::Branches && !matches!(insn, Insn::Recall { .. });
            let has_seen = |way| !is_profiled || Seen::at(code.side(pc)).contains(way);
            size += usize::from(insn.flow() != Flow::Pure || matches!(insn, Insn::GetField { .. }));
            reached[pc + 1] |= !matches!(insn.flow(), Flow::Jumps | Flow::Leaves) && has_seen(Seen::FELL_THROUGH);
            crate::analysis::targets(&code.unit, pc, |target| reached[target] |= has_seen(Seen::TAKEN));
        }
        size
    }

    pub fn prune(&mut self, live: &Liveness) {
        self.failures.retain(|&(code, _), _| live.is_live(code));
        self.sizes.retain(|&code, _| live.is_live(code));
        self.analyses.retain(|&code, _| live.is_live(code));
    }
}
