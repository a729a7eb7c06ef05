//! Sends each kind of node to the code that compiles it, and moves values to where they are wanted.

use crate::{Compiler, MAX_DEPTH, Want, call::Argument, scope::Variable};
use balas_bytecode::{Builtin, Insn, Reg};
use ruby_prism::{Node, StatementsNode};

/// Whether evaluating `node` runs no Ruby code and changes no variable.
pub fn is_inert(node: &Node) -> bool {
    matches!(
        node,
        Node::LocalVariableReadNode { .. }
            | Node::ItLocalVariableReadNode { .. }
            | Node::InstanceVariableReadNode { .. }
            | Node::SelfNode { .. }
    ) || is_plain_literal(node)
}

/// Whether it is a literal with no parts.
pub fn is_plain_literal(node: &Node) -> bool {
    matches!(
        node,
        Node::NilNode { .. }
            | Node::TrueNode { .. }
            | Node::FalseNode { .. }
            | Node::IntegerNode { .. }
            | Node::FloatNode { .. }
            | Node::SymbolNode { .. }
            | Node::StringNode { .. }
    )
}

impl<'pr> Compiler<'_, 'pr> {
    pub fn compile(&mut self, node: &Node<'pr>, want: Want) {
        self.visit(node, |this| this.dispatch(node, want));
    }

    /// Runs `body` on the line of `node`, then frees the temporaries it took. Every recursion passes here.
    pub fn visit(&mut self, node: &Node<'pr>, body: impl FnOnce(&mut Self)) {
        let (mark, line) = (self.mark(), self.line);
        self.line = node.location().start_line();
        if self.depth >= MAX_DEPTH || self.budget == 0 {
            self.fail("nesting too deep");
        }
        if self.failure.is_none() {
            self.budget -= 1;
            self.depth += 1;
            body(self);
            self.depth -= 1;
        }
        self.line = line;
        self.release(mark);
    }

    fn dispatch(&mut self, node: &Node<'pr>, want: Want) {
        if let Some(variable) = self.variable_read(node) {
            return self.read(variable, want);
        }
        cases!(node {
            as_call_node(call) => self.call(&call, None, want),
            as_statements_node(statements) => self.statements(Some(statements), want),
            as_parentheses_node(group) => self.optional(group.body(), want),
            as_embedded_statements_node(part) => match part.statements().filter(|list| list.body().len() == 1) {
                Some(only) => self.optional(only.body().first(), want),
                None => self.statements(part.statements(), want),
            },
            as_embedded_variable_node(part) => self.compile(&part.variable(), want),
            as_implicit_node(implicit) => self.compile(&implicit.value(), want),
            as_shareable_constant_node(shareable) => self.shareable_assignment(&shareable, want),
            as_self_node(_) => self.deliver(Reg::SELF, want),
            as_constant_path_node(path) => {
                let scope = self.scratch(want);
                self.constant_scope(path.parent(), scope);
                let name = self.path_name(path.name());
                self.produce(want, |dst| Insn::GetScoped { dst, scope, name });
            },
            as_back_reference_read_node(reference) => {
                let name = self.id(reference.name());
                self.produce(want, |dst| Insn::GetGlobal { dst, name });
            },
            as_numbered_reference_read_node(reference) => match i32::try_from(reference.number()) {
                Ok(number @ 1..) => self.runtime("nth_ref", &[Argument::Int(number)], want),
                _ => self.nil(want),
            },

            as_array_node(array) => self.array(&array.elements().iter().collect::<Vec<_>>(), want),
            as_splat_node(splat) => self.array(&[splat.as_node()], want),
            as_hash_node(hash) => self.hash(&hash.elements(), want),
            as_keyword_hash_node(hash) => self.hash(&hash.elements(), want),
            as_range_node(range) => self.range(&range, want),

            as_if_node(node) => {
                let then = node.statements().map(|body| body.as_node());
                self.statement_starts(&node.as_node(), want);
                let construct = self.construct("if", node.location());
                self.conditional(construct, &node.predicate(), [("then", then), ("else", node.subsequent())], want);
            },
            as_unless_node(node) => {
                let otherwise = node.else_clause().map(|clause| clause.as_node());
                let arms = [("else", otherwise), ("then", node.statements().map(|body| body.as_node()))];
                self.conditional(self.construct("unless", node.location()), &node.predicate(), arms, want);
            },
            as_else_node(clause) => self.statements(clause.statements(), want),
            as_and_node(node) => self.short_circuit(&node.left(), false, &node.right(), want),
            as_or_node(node) => self.short_circuit(&node.left(), true, &node.right(), want),
            as_flip_flop_node(node) => self.flip_flop(&node, want),
            as_case_node(node) => self.case(&node, want),
            as_case_match_node(node) => self.case_match(&node, want),
            as_match_predicate_node(node) => self.match_predicate(&node, want),
            as_match_required_node(node) => self.match_required(&node, want),
            as_match_write_node(node) => self.match_write(&node, want),
            as_defined_node(node) => self.defined(&node.value(), want),

            as_while_node(node) => {
                let construct = self.construct("while", node.location());
                self.repeat(construct, &node.predicate(), true, node.statements(), node.is_begin_modifier(), want);
            },
            as_until_node(node) => {
                let construct = self.construct("until", node.location());
                self.repeat(construct, &node.predicate(), false, node.statements(), node.is_begin_modifier(), want);
            },
            as_for_node(node) => self.for_loop(&node, want),
            as_begin_node(node) => self.begin(&node, want),
            as_rescue_modifier_node(node) => self.rescue_modifier(&node, want),
            as_return_node(node) => self.return_jump(node.arguments()),
            as_break_node(node) => self.break_jump(node.arguments()),
            as_next_node(node) => self.next_jump(node.arguments()),
            as_redo_node(_) => self.redo_jump(),
            as_retry_node(_) => self.retry_jump(),

            as_yield_node(node) => self.yield_call(&node, want),
            as_super_node(node) => self.super_call(&node, want),
            as_forwarding_super_node(node) => self.bare_super(&node, want),
            as_lambda_node(node) => self.lambda(&node, want),
            _ => {
                let known = self.literal(node, want) || self.assignment(node, want) || self.definition(node, want);
                match if known { None } else { self.named_place(node) } {
                    Some(place) => self.load(&place, want),
                    None if known => {}
                    None => self.fail("unexpected syntax"),
                }
            },
        })
    }

    fn variable_read(&mut self, node: &Node) -> Option<Variable> {
        cases!(node {
            as_local_variable_read_node(read) => Some(self.local(read.name(), read.depth())),
            as_it_local_variable_read_node(_) => Some(self.it()),
            _ => None,
        })
    }

    /// Evaluates the `A` of `A::B` into `dst`. `::B` has none.
    pub fn constant_scope(&mut self, parent: Option<Node<'pr>>, dst: Reg) {
        match parent {
            Some(parent) => self.compile(&parent, Want::Into(dst)),
            None => self.emit(Insn::LoadBuiltin { dst, class: Builtin::Object }),
        }
    }

    pub fn statements(&mut self, statements: Option<StatementsNode<'pr>>, want: Want) {
        match statements.map(|statements| statements.body()).filter(|body| !body.is_empty()) {
            Some(body) => {
                for (index, statement) in body.iter().enumerate() {
                    let want = if index + 1 == body.len() { want } else { Want::Nothing };
                    self.statement_starts(&statement, want);
                    self.compile(&statement, want);
                }
            }
            None => self.nil(want),
        }
    }

    pub fn optional(&mut self, node: Option<Node<'pr>>, want: Want) {
        match node {
            Some(node) => self.compile(&node, want),
            None => self.nil(want),
        }
    }

    /// The register of this frame that holds the value of `node` without any code running.
    pub fn register_of(&mut self, node: &Node) -> Option<Reg> {
        if node.as_self_node().is_some() {
            return Some(Reg::SELF);
        }
        self.variable_read(node).filter(|variable| variable.depth == 0).map(|variable| variable.reg)
    }

    /// Evaluates `node` for an instruction that comes next.
    pub fn value(&mut self, node: &Node<'pr>) -> Reg {
        self.operand(node, true, Want::Nothing)
    }

    /// Evaluates `node` for an instruction that comes after other operands. A local stands for itself
    /// only if those are `inert`. Otherwise the value goes to a scratch register for `want`.
    pub fn operand(&mut self, node: &Node<'pr>, inert: bool, want: Want) -> Reg {
        if let Some(reg) = self.register_of(node).filter(|&reg| inert || reg == Reg::SELF) {
            return reg;
        }
        let dst = self.scratch(want);
        self.compile(node, Want::Into(dst));
        dst
    }

    /// Evaluates `node` into a new temporary.
    pub fn push(&mut self, node: &Node<'pr>) -> Reg {
        let dst = self.temporary();
        self.compile(node, Want::Into(dst));
        dst
    }

    pub fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Insn::Move { dst, src });
        }
    }

    pub fn deliver(&mut self, src: Reg, want: Want) {
        match want {
            Want::Nothing => {}
            Want::Into(dst) => self.copy(dst, src),
            Want::Return => self.emit(Insn::Return { src }),
        }
    }

    /// Emits the instruction that yields an expression's value.
    pub fn produce(&mut self, want: Want, insn: impl FnOnce(Reg) -> Insn) {
        let mark = self.mark();
        let dst = if let Want::Into(dst) = want { dst } else { self.temporary() };
        self.emit(insn(dst));
        self.deliver(dst, want);
        self.release(mark);
    }

    /// Like [`Self::produce`], for an instruction that has no other effect.
    pub fn pure(&mut self, want: Want, insn: impl FnOnce(Reg) -> Insn) {
        if want != Want::Nothing {
            self.produce(want, insn);
        }
    }

    pub fn nil(&mut self, want: Want) {
        self.pure(want, |dst| Insn::LoadNil { dst });
    }

    pub fn boolean(&mut self, value: bool, want: Want) {
        self.pure(want, |dst| Insn::LoadBool { dst, value });
    }

    /// Has `body` put its value in a temporary, because it has more to do once it has the value.
    pub fn through_temporary(&mut self, want: Want, body: impl FnOnce(&mut Self, Want)) {
        if want == Want::Nothing {
            return body(self, want);
        }
        let result = self.scratch(want);
        body(self, Want::Into(result));
        self.deliver(result, want);
    }

    /// Runs `body` the first time only, and gives the same value ever after.
    pub fn once(&mut self, want: Want, body: impl FnOnce(&mut Self, Want)) {
        let (dst, recall, done) = (self.scratch(want), self.label(), self.label());
        self.bind(recall);
        self.emit(Insn::Recall { dst, to: done.operand() });
        body(self, Want::Into(dst));
        self.emit(Insn::Remember { src: dst, at: recall.operand() });
        self.bind(done);
        self.deliver(dst, want);
    }
}
