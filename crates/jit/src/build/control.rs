//! Control flow within one operation: guards, exits, and arms that join again.

use super::Builder;
use super::emit::{Operand, Test};
use super::state::State;
use crate::graph::{Cond, End, Op, Ty};
use crate::site::{Reason, Site, SiteId, SiteKind, Val};

impl Builder<'_> {
    pub(super) fn add_site(&mut self, site: Site) -> SiteId {
        self.built.graph.sites.push(site);
        SiteId(self.built.graph.sites.len() as u32 - 1)
    }

    pub(super) fn exit_site(&mut self, reason: Reason) -> SiteId {
        let site = Site {
            snapshot: self.checkpoint(),
            kind: SiteKind::Exit { reason, code: self.code(), pc: self.pc() as u32 },
        };
        self.add_site(site)
    }

    pub(super) fn exit(&mut self, reason: Reason) {
        if self.is_reachable() {
            let site = self.exit_site(reason);
            self.end(End::Exit(site));
        }
    }

    pub(super) fn guard(&mut self, test: Test, reason: Reason) {
        self.guard_is(test, true, reason);
    }

    pub(super) fn guard_is(&mut self, test: Test, expected: bool, reason: Reason) {
        match test {
            Test::Always(truth) if truth == expected => {}
            Test::When(test) if self.is_reachable() => {
                let exit = self.exit_site(reason);
                self.emit(Op::Guard { expected, exit }, Ty::Nothing, &[test]);
            }
            _ => self.exit(reason),
        }
    }

    pub(super) fn guard_compare(&mut self, cond: Cond, a: impl Operand, b: impl Operand, reason: Reason) {
        let test = self.compare(cond, a, b);
        self.guard(test, reason);
    }

    /// Goes on where `test` holds, and returns the state where it does not.
    pub(super) fn split(&mut self, test: Test) -> State {
        let mut other = self.state.clone();
        match test {
            Test::Always(true) => other.block = None,
            Test::When(test) if self.is_reachable() => {
                let (yes, no) =
                    (self.built.graph.add_block(self.state.block), self.built.graph.add_block(self.state.block));
                self.end(End::Branch { test, yes, no });
                (self.state.block, other.block) = (Some(yes), Some(no));
            }
            _ => self.state.block = None,
        }
        other
    }

    /// Builds `arm` where `test` holds and adds its end to `done`, then goes on where it does not.
    pub(super) fn when(&mut self, test: Test, done: &mut Vec<State>, arm: impl FnOnce(&mut Self) -> Val) {
        let other = self.split(test);
        self.finish_arm(done, arm);
        self.state = other;
    }

    pub(super) fn finish_arm(&mut self, done: &mut Vec<State>, arm: impl FnOnce(&mut Self) -> Val) {
        if self.is_reachable() {
            self.state.result = arm(self);
            done.push(self.take_state());
        }
    }

    /// Builds `last` here, and joins it with the arms in `done`.
    pub(super) fn otherwise(&mut self, mut done: Vec<State>, last: impl FnOnce(&mut Self) -> Val) -> Val {
        self.finish_arm(&mut done, last);
        self.join(done)
    }

    pub(super) fn either(
        &mut self,
        test: Test,
        yes: impl FnOnce(&mut Self) -> Val,
        no: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        let mut done = Vec::new();
        self.when(test, &mut done, yes);
        self.otherwise(done, no)
    }
}
