//! `rescue` and `ensure`, and the clean-ups that a jump runs on its way out of them.
//!
//! A jump inside a frame consults no handler, so it is preceded by a copy of every clean-up that it
//! passes. Each copy lies in a gap of the ranges of the handlers it has left.
//!
//! Raising does not set `$!`. A handler does, and every way out of its clause puts back the old value.

use crate::{Compiler, Want, assembler::Label, collection::is_splat};
use balas_bytecode::{Builtin, Handler, HandlerKind, Insn, Reg};
use ruby_prism::{BeginNode, EnsureNode, RescueModifierNode, RescueNode};
use std::ops::Range;

/// A construct that the code being compiled is inside.
pub struct Region<'pr> {
    pub kind: RegionKind<'pr>,
    /// Where the range being covered began.
    start: u32,
    covered: Vec<Range<u32>>,
}

pub enum RegionKind<'pr> {
    Loop {
        exit: Label,
        next: Label,
        redo: Label,
        result: Want,
    },
    /// Code whose exceptions are rescued.
    Rescued,
    Ensured(EnsureNode<'pr>),
    /// A clause that runs with `$!` set.
    Handling {
        saved: Reg,
        retry: Option<Label>,
    },
}

impl Region<'_> {
    fn pause(&mut self, position: u32) {
        self.covered.extend(Some(self.start..position).filter(|range| !range.is_empty()));
    }

    pub fn has_handler(&self) -> bool {
        !matches!(self.kind, RegionKind::Loop { .. })
    }
}

impl<'pr> Compiler<'_, 'pr> {
    /// Compiles `body` inside a region, and returns the positions that its handler must cover.
    pub fn region(&mut self, kind: RegionKind<'pr>, body: impl FnOnce(&mut Self)) -> Vec<Range<u32>> {
        self.scope.regions.push(Region { kind, start: self.scope.code.position(), covered: Vec::new() });
        body(self);
        let mut region = self.scope.regions.pop().expect("pushed above");
        region.pause(self.scope.code.position());
        region.covered
    }

    /// Starts the code of a handler. Control must not fall into it.
    fn handler(&mut self, kind: HandlerKind, covered: Vec<Range<u32>>, caught: Reg) {
        let target = self.scope.code.position();
        for Range { start, end } in covered {
            self.scope.code.handler(Handler { kind, start, end, target, caught });
        }
    }

    /// As [`Self::handler`], with a new temporary for what is caught.
    fn new_handler(&mut self, kind: HandlerKind, covered: Vec<Range<u32>>) -> Reg {
        let caught = self.temporary();
        self.handler(kind, covered, caught);
        caught
    }

    /// Runs the clean-ups of all regions but the outermost `keep`, then emits `jump`.
    pub fn leave(&mut self, keep: usize, jump: Insn) {
        let mut left = Vec::new();
        while self.scope.regions.len() > keep {
            let mut region = self.scope.regions.pop().expect("the loop's condition");
            region.pause(self.scope.code.position());
            match &region.kind {
                RegionKind::Ensured(clause) => self.statements(clause.statements(), Want::Nothing),
                RegionKind::Handling { saved, .. } => self.restore_error(*saved),
                RegionKind::Loop { .. } | RegionKind::Rescued => {}
            }
            left.push(region);
        }
        self.emit(jump);
        let start = self.scope.code.position();
        self.scope.regions.extend(left.into_iter().rev().map(|region| Region { start, ..region }));
    }

    pub fn leave_to(&mut self, keep: usize, label: Label) {
        self.leave(keep, Insn::Jump { to: label.operand() });
    }

    fn restore_error(&mut self, saved: Reg) {
        self.produce(Want::Nothing, |dst| Insn::SwapError { dst, src: saved });
    }

    /// Compiles `clause` with `$!` set to what was `caught`, and resumes unwinding if it falls through.
    fn handling(&mut self, caught: Reg, retry: Option<Label>, clause: impl FnOnce(&mut Self)) {
        let saved = self.temporary();
        self.emit(Insn::SwapError { dst: saved, src: caught });
        let covered = self.region(RegionKind::Handling { saved, retry }, clause);
        self.restore_error(saved);
        self.emit(Insn::Rethrow { src: caught });
        self.handler(HandlerKind::Ensure, covered, caught);
        self.restore_error(saved);
        self.emit(Insn::Rethrow { src: caught });
    }

    pub fn begin(&mut self, node: &BeginNode<'pr>, want: Want) {
        let Some(clause) = node.ensure_clause() else { return self.begin_rescue(node, want) };
        let statements = || node.ensure_clause().and_then(|clause| clause.statements());
        self.through_temporary(want, |this, want| {
            let done = this.label();
            let covered = this.region(RegionKind::Ensured(clause), |this| this.begin_rescue(node, want));
            this.statements(statements(), Want::Nothing);
            this.jump(done);
            let caught = this.new_handler(HandlerKind::Ensure, covered);
            this.handling(caught, None, |this| this.statements(statements(), Want::Nothing));
            this.bind(done);
        });
    }

    fn begin_rescue(&mut self, node: &BeginNode<'pr>, want: Want) {
        let Some(first) = node.rescue_clause() else { return self.statements(node.statements(), want) };
        self.through_temporary(want, |this, want| {
            let (retry, done) = (this.label(), this.label());
            this.loop_header(retry);
            let otherwise = node.else_clause();
            let body_want = if otherwise.is_some() { Want::Nothing } else { want };
            let covered = this.region(RegionKind::Rescued, |this| this.statements(node.statements(), body_want));
            if let Some(otherwise) = otherwise {
                this.statements(otherwise.statements(), want);
            }
            this.jump(done);
            let caught = this.new_handler(HandlerKind::Rescue, covered);
            this.handling(caught, Some(retry), |this| {
                for clause in std::iter::successors(Some(first), RescueNode::subsequent) {
                    this.visit(&clause.as_node(), |this| this.rescue_clause(&clause, caught, done, want));
                }
            });
            this.bind(done);
        });
    }

    /// Falls through if the clause is not for the exception.
    fn rescue_clause(&mut self, clause: &RescueNode<'pr>, caught: Reg, done: Label, want: Want) {
        let (body, next) = (self.label(), self.label());
        if clause.exceptions().is_empty() {
            self.jump_unless_standard_error(caught, next);
        } else {
            for class in &clause.exceptions() {
                self.visit(&class, |this| {
                    let test = this.push(&class);
                    if is_splat(&class) {
                        return this.runtime_test("any_rescues?", &[test.into(), caught.into()], true, body);
                    }
                    this.runtime("check_rescuable", &[test.into()], Want::Nothing);
                    this.emit(Insn::CaseEq { dst: test, a: test, b: caught });
                    this.jump_when(test, true, body);
                });
            }
            self.jump(next);
        }
        self.bind(body);
        if let Some(target) = clause.reference() {
            let place = self.target(&target);
            self.store(&place, caught);
        }
        if !self.is_core() {
            self.scope.code.statement(clause.statements().map_or(self.line, |body| body.location().start_line()), true);
        }
        self.statements(clause.statements(), want);
        self.leave_to(self.scope.regions.len() - 1, done);
        self.bind(next);
    }

    fn jump_unless_standard_error(&mut self, caught: Reg, to: Label) {
        let test = self.temporary();
        self.emit(Insn::LoadBuiltin { dst: test, class: Builtin::StandardError });
        self.emit(Insn::CaseEq { dst: test, a: test, b: caught });
        self.jump_when(test, false, to);
    }

    pub fn rescue_modifier(&mut self, node: &RescueModifierNode<'pr>, want: Want) {
        self.through_temporary(want, |this, want| {
            let (retry, other, done) = (this.label(), this.label(), this.label());
            this.loop_header(retry);
            let covered = this.region(RegionKind::Rescued, |this| this.compile(&node.expression(), want));
            this.jump(done);
            let caught = this.new_handler(HandlerKind::Rescue, covered);
            this.handling(caught, Some(retry), |this| {
                this.jump_unless_standard_error(caught, other);
                this.compile(&node.rescue_expression(), want);
                this.leave_to(this.scope.regions.len() - 1, done);
                this.bind(other);
            });
            this.bind(done);
        });
    }

    /// Jumps to `failed` if `body` raises anything at all.
    pub fn swallowing_errors(&mut self, failed: Label, body: impl FnOnce(&mut Self)) {
        let done = self.label();
        let covered = self.region(RegionKind::Rescued, body);
        self.jump(done);
        self.new_handler(HandlerKind::Rescue, covered);
        self.jump(failed);
        self.bind(done);
    }
}
