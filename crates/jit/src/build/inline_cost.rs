//! What is worth inlining. A call costs about as much as a dozen nodes, so a large callee pays only where
//! it runs often or lets something stay unallocated.

use super::inline::Callee;
use super::{Builder, can_compile};
use crate::site::{Val, VirtualKind};
use balas_vm::call::cache::CallCache;

const MAX_DEPTH: usize = 14;
/// About how many nodes an instruction becomes.
const NODES_PER_INSN: usize = 8;

/// How many nodes a call out counts for. It saves every frame, and forgets what was known.
const CALL_WEIGHT: usize = 30;

/// The weight of a callee that is inlined anywhere, on a path that is often taken, and in a loop or where
/// that unboxes an argument.
const TINY: usize = 40;
const SMALL: usize = 200;
const MEDIUM: usize = 800;
/// The most that a block may weigh by itself.
const BLOCK: usize = 3200;

/// The weight at which a graph takes no more of the small callees, of the medium ones, and of those given blocks.
const SMALL_BUDGET: usize = 2000;
const MEDIUM_BUDGET: usize = 5000;
const BLOCK_BUDGET: usize = 8000;

impl Builder<'_> {
    /// The size of the graph so far.
    pub(super) fn weight(&self) -> usize {
        self.built.graph.nodes.len() + self.built.calls * CALL_WEIGHT
    }

    /// How many times the call that `cache` counts is made for each run of the root.
    pub(super) fn frequency(&mut self, cache: Option<CallCache>) -> f32 {
        let (runs, own) = (self.code().runs.get().max(1), self.scope().frequency);
        cache.map_or(own, |cache| own * cache.hits.get() as f32 / runs as f32)
    }

    pub(super) fn should_inline(&mut self, callee: &Callee, frequency: f32, parameters: &[Val], block: Val) -> bool {
        let recursions = self.scopes.iter().filter(|scope| scope.code == callee.code).count();
        if !can_compile(callee.code) || recursions > 1 {
            return false;
        }
        let (own, spent) = (self.history.executed_size(callee.code) * NODES_PER_INSN, self.weight());
        let closure = |value| match self.as_virtual(value)?.kind {
            VirtualKind::Closure { code, .. } => Some(code),
            _ => None,
        };
        // A block goes where the method that it was passed to has gone, or the two gain nothing.
        if matches!(callee.outer, Val::Env(_)) {
            return own <= BLOCK && spent + own <= 2 * BLOCK_BUDGET && self.depth() < 2 * MAX_DEPTH;
        }
        if self.depth() >= MAX_DEPTH {
            return false;
        }
        if let Some(block) = closure(block) {
            let both = own + self.history.executed_size(block) * NODES_PER_INSN;
            return own <= BLOCK / 2 && spent + both <= if frequency < 0.05 { SMALL_BUDGET } else { BLOCK_BUDGET };
        }
        let whole = self.history.built_size(callee.code).unwrap_or(own);
        let unboxes = parameters.iter().any(|&value| {
            matches!(value, Val::Float(_))
                || matches!(value, Val::Const(known) if known.as_symbol().is_some())
                || self.as_virtual(value).is_some()
        });
        // The block that a core method loops over is the whole point of compiling that method.
        let is_body = callee.code.unit.is_nested() && self.scopes[0].code.unit.is_core();
        let (size, limit, budget) = match frequency {
            _ if is_body => (own, BLOCK, BLOCK_BUDGET),
            _ if self.policy.thrifty => (whole, TINY, SMALL),
            _ if own <= TINY && whole <= SMALL => (0, 0, 2 * BLOCK_BUDGET),
            ..0.1 => (whole, TINY, SMALL_BUDGET),
            _ if unboxes => (own.max(whole / 2), MEDIUM, MEDIUM_BUDGET),
            ..2.0 => (whole, SMALL, SMALL_BUDGET),
            _ => (whole, MEDIUM, MEDIUM_BUDGET),
        };
        size <= limit && spent + size <= budget
    }
}
