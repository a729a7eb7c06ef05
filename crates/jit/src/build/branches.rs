//! The instructions that branch. A way that has never been taken becomes an exit.

use super::Builder;
use super::emit::Test;
use crate::graph::{Arith, End};
use crate::site::{Reason, Val};
use balas_bytecode::{Offset, Reg, SwitchKey, SwitchTable};
use balas_vm::interp::Seen;
use balas_vm::interp::operators::Intact;
use balas_vm::*;

impl Builder<'_> {
    /// Jumps if `test` is `jumps_when`. `learn` is told the outcome on each path.
    pub(super) fn branch(&mut self, test: Test, jumps_when: bool, to: Offset, learn: impl Fn(&mut Self, bool)) {
        let (target, seen) = (to.from(self.pc()), self.seen());
        let follow = |this: &mut Self, truth: bool| {
            if !this.is_reachable() {
                return;
            }
            learn(this, truth);
            if let Test::When(test) = test {
                this.learn_from(test, truth);
            }
            if truth == jumps_when {
                this.goto(target);
            }
        };
        let (taken, fell) = (seen.contains(Seen::TAKEN), seen.contains(Seen::FELL_THROUGH));
        // A loop that is compiled while it runs has not ended yet, but it will.
        let ends_loop = self.scopes.iter().any(|scope| !scope.loops.is_empty()) && {
            let scope = self.scope();
            scope.loops.last().is_some_and(|open| target > scope.analysis.loops[&open.header].end)
        };
        if matches!(test, Test::When(_)) && taken != fell && self.trusts_profile() && !ends_loop {
            self.guard_is(test, taken == jumps_when, Reason::Unreached);
            return follow(self, taken == jumps_when);
        }
        let mut other = self.split(test);
        if !jumps_when {
            std::mem::swap(&mut self.state, &mut other);
        }
        follow(self, jumps_when);
        self.state = other;
        follow(self, !jumps_when);
    }

    pub(super) fn switch(&mut self, test: Reg, table: &SwitchTable, seen: Seen) {
        let (value, pc) = (self.get(test), self.pc());
        if !seen.contains(Seen::TAKEN) || !self.is_intact(Intact::INTEGER | Intact::EQUALITY) {
            return;
        }
        if let Val::Const(constant) = value {
            return interp::switch_target(self.vm, table, constant).into_iter().for_each(|to| self.goto(to.from(pc)));
        }
        // With only integers, the keys are dense enough for a jump table once they lose their tags.
        let least = table.cases.iter().try_fold(i32::MAX, |least, case| {
            if let SwitchKey::Integer(key) = case.0 { Some(least.min(key)) } else { None }
        });
        let least = least.filter(|_| !seen.contains(Seen::FELL_THROUGH) && self.may_guess()).map(i64::from);
        let key = match least {
            Some(least) => {
                let integer = self.untagged(value);
                self.arith(Arith::Sub, integer, least)
            }
            None => self.tagged(value),
        };
        let (before, mut arms) = (self.state.clone(), Vec::<(Offset, _)>::new());
        if !self.is_reachable() {
            return;
        }
        let mut cases = Vec::new();
        for &(case, to) in &table.cases {
            let block = arms.iter().find(|arm| arm.0 == to).map(|arm| arm.1).unwrap_or_else(|| {
                arms.push((to, self.built.graph.add_block(before.block)));
                arms[arms.len() - 1].1
            });
            cases.push(match (case, least) {
                (SwitchKey::Integer(key), Some(least)) => ((i64::from(key) - least) as u64, block),
                (SwitchKey::Integer(key), None) => (Value::small(key.into()).bits(), block),
                (SwitchKey::Symbol(name), _) => (Value::symbol(name).bits(), block),
            });
        }
        let otherwise = self.built.graph.add_block(before.block);
        self.end(End::Switch { key, cases, otherwise });
        for (to, block) in arms {
            self.state = super::State { block: Some(block), ..before.clone() };
            self.goto(to.from(pc));
        }
        self.state = super::State { block: Some(otherwise), ..before };
        let (is_integer, is_symbol) =
            (self.has_shape(value, ShapeId::SMALL_INTEGER), self.has_shape(value, ShapeId::SYMBOL));
        let (not_integer, not_symbol) = (self.not(is_integer), self.not(is_symbol));
        let needs_tests = self.both(not_integer, not_symbol);
        let mut missed = self.split(needs_tests);
        self.on_edge(&mut missed, |this| this.goto(table.otherwise.from(pc)));
    }
}
