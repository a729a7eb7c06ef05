//! `while` and `until`, and the jumps out of loops, blocks and methods.

use crate::{
    Compiler, Want,
    arguments::listed,
    observe::Part,
    unwind::{Region, RegionKind},
};
use balas_bytecode::{Insn, Reg, UnitKind};
use ruby_prism::{ArgumentsNode, Node, StatementsNode};

impl<'pr> Compiler<'_, 'pr> {
    /// `while` if `goes_on` is true, and `until` if it is false.
    pub fn repeat(
        &mut self,
        construct: Option<Part>,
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
        match &listed(arguments)[..] {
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
