//! Conditions as jumps: `if`, `&&`, `||`, flip-flops and `case`/`when`.

use crate::observe::Part;
use crate::{Compiler, Want, assembler::Label, collection::is_splat, expression::is_inert, literal::small_integer};
use balas_bytecode::{Insn, Name, Reg, SwitchKey};
use ruby_prism::{CaseNode, FlipFlopNode, Node, WhenNode};

/// An `else` stands for its statements.
pub fn arm_location<'pr>(arm: &Node<'pr>) -> ruby_prism::Location<'pr> {
    arm.as_else_node().and_then(|clause| clause.statements()).map_or_else(|| arm.location(), |body| body.location())
}

/// Below this many literals, testing each is as quick as a table.
const MIN_SWITCH_CASES: usize = 3;

impl<'pr> Compiler<'_, 'pr> {
    /// Jumps if the truth of `node` is `when`, and otherwise goes on.
    pub fn branch(&mut self, node: &Node<'pr>, when: bool, to: Label) {
        self.visit(node, |this| {
            let constant = cases!(node {
                as_true_node(_) => true,
                as_false_node(_) => false,
                as_nil_node(_) => false,
                _ => return this.branch_on_value(node, when, to),
            });
            if constant == when {
                this.jump(to);
            }
        });
    }

    fn branch_on_value(&mut self, node: &Node<'pr>, when: bool, to: Label) {
        cases!(node {
            as_and_node(and) => return self.branch_on_both(&and.left(), false, &and.right(), when, to),
            as_or_node(or) => return self.branch_on_both(&or.left(), true, &or.right(), when, to),
            as_parentheses_node(group) => if let Some(body) = group.body() {
                return self.branch(&body, when, to);
            },
            as_statements_node(list) => if let (1, Some(only)) = (list.body().len(), list.body().first()) {
                return self.branch(&only, when, to);
            },
            as_defined_node(defined) => if defined.value().as_yield_node().is_some() {
                return self.branch_on_block(when, to);
            },
            as_call_node(call) => if self.is_core() && self.core_branch(&call, when, to) {
                return;
            },
            _ => {},
        });
        let test = self.value(node);
        self.jump_when(test, when, to);
    }

    /// `right` is skipped when the truth of `left` is `decisive`.
    fn branch_on_both(&mut self, left: &Node<'pr>, decisive: bool, right: &Node<'pr>, when: bool, to: Label) {
        let past = self.label();
        self.branch(left, decisive, if decisive == when { to } else { past });
        self.branch(right, when, to);
        self.bind(past);
    }

    pub fn branch_on_block(&mut self, when: bool, to: Label) {
        let dst = self.temporary();
        self.emit(Insn::GetBlock { dst });
        self.jump_when(dst, when, to);
    }

    /// Gives false if `test` jumps to the label it is given, and otherwise true.
    pub fn truth_of(&mut self, want: Want, test: impl FnOnce(&mut Self, Label)) {
        let (no, done) = (self.label(), self.label());
        test(self, no);
        self.boolean(true, want);
        self.jump(done);
        self.bind(no);
        self.boolean(false, want);
        self.bind(done);
    }

    /// `arms` are for a true test and a false one, each with its keyword.
    pub fn conditional(
        &mut self,
        construct: Option<Part>,
        test: &Node<'pr>,
        mut arms: [(&'static str, Option<Node<'pr>>); 2],
        want: Want,
    ) {
        let (second, done, when) = (self.label(), self.label(), arms[0].1.is_none() && construct.is_none());
        if when {
            arms.reverse();
        }
        self.branch(test, when, second);
        for ((keyword, arm), next) in arms.into_iter().zip([second, done]) {
            self.way_taken(construct, keyword, || arm.as_ref().map(arm_location));
            self.optional(arm, want);
            self.jump(done);
            self.bind(next);
        }
    }

    /// `left || right` if `decisive` is true, and `left && right` if it is false.
    pub fn short_circuit(&mut self, left: &Node<'pr>, decisive: bool, right: &Node<'pr>, want: Want) {
        let (decided, done) = (self.label(), self.label());
        if want == Want::Nothing {
            self.branch(left, decisive, done);
            self.compile(right, want);
        } else {
            let test = self.operand(left, true, want);
            self.jump_when(test, decisive, decided);
            self.compile(right, want);
            self.jump(done);
            self.bind(decided);
            self.deliver(test, want);
        }
        self.bind(done);
    }

    pub fn flip_flop(&mut self, node: &FlipFlopNode<'pr>, want: Want) {
        let (state, flag) = (self.spare_local(), self.temporary());
        self.truth_of(want, |this, no| {
            let (on, yes) = (this.label(), this.label());
            let switch = |this: &mut Self, end: Option<Node<'pr>>, value: bool, unchanged: Label| {
                match end {
                    // An integer literal stands for that line of input.
                    Some(line @ Node::IntegerNode { .. }) => {
                        let name = this.name("$.");
                        this.emit(Insn::GetGlobal { dst: flag, name });
                        this.binary(flag, Name::EQ, &line, Want::Into(flag));
                        this.jump_when(flag, false, unchanged);
                    }
                    Some(end) => this.branch(&end, false, unchanged),
                    None => this.jump(unchanged),
                }
                this.boolean(value, Want::Into(flag));
                this.write(state, flag);
            };
            this.read(state, Want::Into(flag));
            this.jump_when(flag, true, on);
            switch(this, node.left(), true, no);
            if node.is_exclude_end() {
                this.jump(yes);
            }
            this.bind(on);
            switch(this, node.right(), false, yes);
            this.bind(yes);
        });
    }

    pub fn case(&mut self, node: &CaseNode<'pr>, want: Want) {
        let clauses = node.conditions().iter().filter_map(|clause| clause.as_when_node());
        let clauses: Vec<_> = clauses.map(|clause| (clause, self.label())).collect();
        let (otherwise, done, mark) = (self.label(), self.label(), self.mark());
        let conditions =
            || clauses.iter().flat_map(|(clause, body)| clause.conditions().iter().map(|test| (test, *body)));
        let subject = node.predicate().map(|subject| {
            // The `===` of a literal changes no variable.
            let inert = conditions().all(|(test, _)| is_inert(&test) && self.register_of(&test).is_none());
            self.operand(&subject, inert, Want::Nothing)
        });
        if let Some(test) = subject
            && let Some(cases) = self.switch_cases(&clauses)
            && let Some(table) = self.scope.code.switch(cases, otherwise)
        {
            self.emit(Insn::Switch { test, table });
        }
        for (test, body) in conditions() {
            self.visit(&test, |this| this.when(&test, subject, body));
        }
        self.release(mark);
        self.bind(otherwise);
        let (construct, last) =
            (self.construct("case", node.location()), node.else_clause().map(|clause| clause.as_node()));
        self.way_taken(construct, "else", || last.as_ref().map(arm_location));
        self.optional(last, want);
        for (clause, body) in clauses {
            self.jump(done);
            self.bind(body);
            self.way_taken(construct, "when", || {
                Some(clause.statements().map_or(clause.location(), |body| body.location()))
            });
            self.statements(clause.statements(), want);
        }
        self.bind(done);
    }

    fn switch_cases(&mut self, clauses: &[(WhenNode, Label)]) -> Option<Vec<(SwitchKey, Label)>> {
        let mut cases = Vec::new();
        for (clause, body) in clauses {
            for test in &clause.conditions() {
                let symbol = test.as_symbol_node().map(|symbol| SwitchKey::Symbol(self.symbol_name(&symbol)));
                cases.push((symbol.or_else(|| small_integer(&test).map(SwitchKey::Integer))?, *body));
            }
        }
        (cases.len() >= MIN_SWITCH_CASES).then_some(cases)
    }

    fn when(&mut self, test: &Node<'pr>, subject: Option<Reg>, body: Label) {
        match subject {
            _ if is_splat(test) => {
                let list = self.push(test);
                match subject {
                    Some(subject) => self.runtime_test("any_match?", &[list.into(), subject.into()], true, body),
                    None => self.runtime_test("any_truthy?", &[list.into()], true, body),
                }
            }
            Some(subject) => {
                let pattern = self.temporary();
                self.compile_unchanged(test, Want::Into(pattern));
                self.emit(Insn::CaseEq { dst: pattern, a: pattern, b: subject });
                self.jump_when(pattern, true, body);
            }
            None => self.branch(test, true, body),
        }
    }
}
