//! `defined?`: a chain of tests, any of which can give nil.

use crate::{Compiler, Want, arguments::listed, assembler::Label, call::Argument, place::Place};
use balas_bytecode::Reg;
use ruby_prism::{CallNode, Node};

/// Looks through parentheses and `begin` around a single expression.
fn unwrapped<'pr>(node: &Node<'pr>) -> Option<Node<'pr>> {
    cases!(node {
        as_parentheses_node(group) => group.body(),
        as_statements_node(statements) => statements.body().first().filter(|_| statements.body().len() == 1),
        as_begin_node(begin) => {
            let bare = begin.rescue_clause().is_none() && begin.ensure_clause().is_none();
            begin.statements().filter(|_| bare).map(|statements| statements.as_node())
        },
        as_implicit_node(implicit) => Some(implicit.value()),
        as_match_write_node(write) => Some(write.call().as_node()),
        _ => None,
    })
}

fn has_literal_block(call: &CallNode) -> bool {
    call.block().is_some_and(|block| block.as_block_node().is_some())
}

/// What `defined?` says of `node` if all its tests pass.
fn description(node: &Node) -> &'static str {
    use Node::*;
    if let Some(inner) = unwrapped(node) {
        return description(&inner);
    }
    match node {
        NilNode { .. } | ParenthesesNode { .. } => "nil",
        BeginNode { .. }
            if node.as_begin_node().is_some_and(|begin| {
                begin.statements().is_none() && begin.rescue_clause().is_none() && begin.ensure_clause().is_none()
            }) =>
        {
            "nil"
        }
        SelfNode { .. } => "self",
        TrueNode { .. } => "true",
        FalseNode { .. } => "false",
        LocalVariableReadNode { .. } | ItLocalVariableReadNode { .. } => "local-variable",
        InstanceVariableReadNode { .. } => "instance-variable",
        ClassVariableReadNode { .. } => "class variable",
        GlobalVariableReadNode { .. } | BackReferenceReadNode { .. } | NumberedReferenceReadNode { .. } => {
            "global-variable"
        }
        ConstantReadNode { .. } | ConstantPathNode { .. } => "constant",
        YieldNode { .. } => "yield",
        SuperNode { .. } | ForwardingSuperNode { .. } => "super",
        CallNode { .. } => match node.as_call_node() {
            Some(call) if has_literal_block(&call) => "expression",
            _ => "method",
        },
        _ if crate::assignment::is_assignment(node) => "assignment",
        _ => "expression",
    }
}

impl<'pr> Compiler<'_, 'pr> {
    pub fn defined(&mut self, node: &Node<'pr>, want: Want) {
        if want == Want::Nothing {
            return;
        }
        let (undefined, done) = (self.label(), self.label());
        if node.as_yield_node().is_some() {
            self.check_defined(node, undefined);
        } else {
            self.swallowing_errors(undefined, |this| this.check_defined(node, undefined));
        }
        let text = self.text(description(node).as_bytes(), "US-ASCII");
        self.constant(text, want);
        self.jump(done);
        self.bind(undefined);
        self.nil(want);
        self.bind(done);
    }

    fn check_defined(&mut self, node: &Node<'pr>, undefined: Label) {
        self.visit(node, |this| {
            if let Some(inner) = unwrapped(node) {
                return this.check_defined(&inner, undefined);
            }
            if let Some(place) = this.named_place(node) {
                return this.jump_unless_set(&place, undefined);
            }
            let parts: Vec<_> = cases!(node {
                as_call_node(call) => {
                    if !has_literal_block(&call) {
                        this.check_call(&call, undefined);
                    }
                    return;
                },
                as_constant_path_node(path) => {
                    this.check_path(&path, undefined);
                    return;
                },
                as_yield_node(_) => return this.branch_on_block(false, undefined),
                as_array_node(array) => array.elements().iter().collect(),
                as_hash_node(hash) => hash.elements().iter().collect(),
                as_keyword_hash_node(hash) => hash.elements().iter().collect(),
                as_assoc_node(pair) => vec![pair.key(), pair.value()],
                as_assoc_splat_node(splat) => splat.value().into_iter().collect(),
                as_splat_node(splat) => splat.expression().into_iter().collect(),
                _ => return match node {
                    Node::SuperNode { .. } | Node::ForwardingSuperNode { .. } => {
                        this.runtime_test("super_defined?", &[], false, undefined);
                    }
                    Node::BackReferenceReadNode { .. } | Node::NumberedReferenceReadNode { .. } => {
                        this.branch(node, false, undefined);
                    }
                    _ => {}
                },
            });
            parts.iter().for_each(|part| this.check_defined(part, undefined));
        });
    }

    /// Jumps if reading `place` would find nothing there.
    pub fn jump_unless_set(&mut self, place: &Place, to: Label) {
        let (method, arguments): (_, &[Argument]) = match *place {
            Place::Field(name) => ("field_defined?", &[Reg::SELF.into(), name.into()]),
            Place::Global(name) => ("global_defined?", &[name.into()]),
            Place::ClassVariable(name) => ("class_variable_set?", &[name.into()]),
            Place::Constant(name) => ("constant_defined?", &[name.into()]),
            Place::Scoped { scope, name } => ("scoped_constant_defined?", &[scope.into(), name.into()]),
            _ => return,
        };
        self.runtime_test(method, arguments, false, to);
    }

    fn check_path(&mut self, path: &ruby_prism::ConstantPathNode<'pr>, undefined: Label) -> Place {
        let place = match path.parent() {
            Some(parent) => {
                Place::Scoped { scope: self.checked_value(&parent, undefined), name: self.path_name(path.name()) }
            }
            None => self.path_place(path),
        };
        self.jump_unless_set(&place, undefined);
        place
    }

    /// Returns the receiver.
    fn check_call(&mut self, call: &CallNode<'pr>, undefined: Label) -> Reg {
        for argument in listed(call.arguments()) {
            self.check_defined(&argument, undefined);
        }
        let name = self.id(call.name());
        let Some(receiver) = call.receiver() else {
            self.runtime_test("function_defined?", &[Reg::SELF.into(), name.into()], false, undefined);
            return Reg::SELF;
        };
        let receiver = self.checked_value(&receiver, undefined);
        self.runtime_test("callable?", &[receiver.into(), name.into(), Reg::SELF.into()], false, undefined);
        receiver
    }

    /// Tests `node` and then evaluates it. Each link of a chain is evaluated only once.
    fn checked_value(&mut self, node: &Node<'pr>, undefined: Label) -> Reg {
        let dst = self.temporary();
        self.visit(node, |this| {
            if let Some(call) = node.as_call_node().filter(|call| !has_literal_block(call)) {
                let receiver = this.check_call(&call, undefined);
                this.call(&call, Some(receiver), Want::Into(dst));
            } else if let Some(path) = node.as_constant_path_node() {
                let place = this.check_path(&path, undefined);
                this.load(&place, Want::Into(dst));
            } else {
                this.check_defined(node, undefined);
                this.compile(node, Want::Into(dst));
            }
        });
        dst
    }
}
