//! Loops, `rescue`, `ensure`, and the jumps that leave them.
//!
//! A jump inside a frame consults no handler, so it is preceded by a copy of every clean-up that it
//! passes. Each copy lies in a gap of the ranges of the handlers it has left.
//!
//! Raising does not set `$!`. A handler does, and every way out of its clause puts back the old value.

use crate::{Compiler, Want, assembler::Label, collection::is_splat};
use balas_bytecode::{Builtin, Handler, HandlerKind, Insn, Reg, UnitKind};
use ruby_prism::{ArgumentsNode, BeginNode, EnsureNode, Node, RescueModifierNode, RescueNode, StatementsNode};
use std::ops::Range;

/// A construct that the code being compiled is inside.
pub struct Region<'pr> {
    kind: RegionKind<'pr>,
    /// Where the range being covered began.
    start: u32,
    covered: Vec<Range<u32>>,
}

enum RegionKind<'pr> {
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
    fn region(&mut self, kind: RegionKind<'pr>, body: impl FnOnce(&mut Self)) -> Vec<Range<u32>> {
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

    /// Runs the clean-ups of all regions but the outermost `keep`, then emits `jump`.
    fn leave(&mut self, keep: usize, jump: Insn) {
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

    fn leave_to(&mut self, keep: usize, label: Label) {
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
            let caught = this.temporary();
            this.handler(HandlerKind::Ensure, covered, caught);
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
            let caught = this.temporary();
            this.handler(HandlerKind::Rescue, covered, caught);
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
            let caught = this.temporary();
            this.handler(HandlerKind::Rescue, covered, caught);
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
        let caught = self.temporary();
        self.handler(HandlerKind::Rescue, covered, caught);
        self.jump(failed);
        self.bind(done);
    }

    /// `while` if `goes_on` is true, and `until` if it is false.
    pub fn repeat(
        &mut self,
        construct: Option<crate::observe::Part>,
        test: &Node<'pr>,
        goes_on: bool,
        body: Option<StatementsNode<'pr>>,
        body_first: bool,
        want: Want,
    ) {
        self.through_temporary(want, |this, result| {
            let [top, middle, ended, exit] = [(); 4].map(|()| this.label());
            let (next, redo) = if body_first { (middle, top) } else { (top, middle) };
            this.region(RegionKind::Loop { exit, next, redo, result }, |this| {
                this.loop_header(top);
                let turn = |this: &mut Self| {
                    this.way_taken(construct, "body", || body.as_ref().map(StatementsNode::location));
                    this.statements(body, Want::Nothing);
                };
                if body_first {
                    turn(this);
                    this.bind(middle);
                    this.branch(test, !goes_on, ended);
                } else {
                    this.branch(test, !goes_on, ended);
                    this.loop_header(middle);
                    turn(this);
                }
                this.jump(top);
            });
            this.bind(ended);
            this.nil(result);
            this.bind(exit);
        });
    }

    /// The innermost region for which `find` gives something, and how many regions it is inside.
    fn innermost<T>(&self, find: impl Fn(&RegionKind) -> Option<T>) -> Option<(usize, T)> {
        self.scope.regions.iter().enumerate().rev().find_map(|(at, region)| Some((at, find(&region.kind)?)))
    }

    /// The value after `return`, `break` or `next`.
    fn jump_value(&mut self, arguments: Option<ArgumentsNode<'pr>>, want: Want) {
        match &arguments.iter().flat_map(|list| list.arguments().iter()).collect::<Vec<_>>()[..] {
            [] => self.nil(want),
            [only] => self.compile(only, want),
            several => self.array(several, want),
        }
    }

    fn push_jump_value(&mut self, arguments: Option<ArgumentsNode<'pr>>) -> Reg {
        let dst = self.temporary();
        self.jump_value(arguments, Want::Into(dst));
        dst
    }

    fn leave_frame(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        let usual_line = self.scope.return_line.replace(self.line);
        if self.scope.regions.iter().any(Region::has_handler) {
            let src = self.push_jump_value(arguments);
            self.leave(0, Insn::Return { src });
        } else {
            self.jump_value(arguments, Want::Return);
        }
        self.scope.return_line = usual_line;
    }

    pub fn return_jump(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        let at_top = matches!(self.scope.unit.kind, UnitKind::Main | UnitKind::File);
        if at_top && arguments.is_some() {
            self.runtime("warn_of_ignored_return", &[], Want::Nothing);
        }
        if at_top || self.scope.lambda || self.scope.unit.kind == UnitKind::Method {
            return self.leave_frame(arguments);
        }
        let src = self.push_jump_value(arguments);
        self.emit(Insn::ReturnOuter { src });
    }

    pub fn break_jump(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        match self.innermost(|kind| {
            if let RegionKind::Loop { exit, result, .. } = *kind { Some((exit, result)) } else { None }
        }) {
            Some((at, (exit, result))) => {
                self.jump_value(arguments, result);
                self.leave_to(at + 1, exit);
            }
            None if self.scope.lambda => self.leave_frame(arguments),
            None if self.scope.unit.kind == UnitKind::Block => {
                let src = self.push_jump_value(arguments);
                self.emit(Insn::Break { src });
            }
            None => self.fail("Invalid break"),
        }
    }

    pub fn next_jump(&mut self, arguments: Option<ArgumentsNode<'pr>>) {
        match self.innermost(|kind| if let RegionKind::Loop { next, .. } = *kind { Some(next) } else { None }) {
            Some((at, next)) => {
                self.jump_value(arguments, Want::Nothing);
                self.leave_to(at + 1, next);
            }
            None if self.scope.unit.kind == UnitKind::Block => self.leave_frame(arguments),
            None => self.fail("Invalid next"),
        }
    }

    pub fn redo_jump(&mut self) {
        let in_loop = self.innermost(|kind| if let RegionKind::Loop { redo, .. } = *kind { Some(redo) } else { None });
        match (in_loop, self.scope.restart) {
            (Some((at, redo)), _) => self.leave_to(at + 1, redo),
            (None, Some(restart)) => self.leave_to(0, restart),
            (None, None) => self.fail("Invalid redo"),
        }
    }

    pub fn retry_jump(&mut self) {
        match self.innermost(|kind| if let RegionKind::Handling { retry, .. } = *kind { retry } else { None }) {
            Some((at, retry)) => self.leave_to(at, retry),
            None => self.fail("Invalid retry"),
        }
    }
}
