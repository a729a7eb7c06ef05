//! The values of constants under a `shareable_constant_value` comment.

use crate::{Compiler, Want, collection::is_splat, expression::is_plain_literal};
use balas_bytecode::{Insn, Name, Reg, Span};
use ruby_prism::{ArrayNode, HashNode, Node, ShareableConstantNode};

/// What the comment asks for.
#[derive(Clone, Copy)]
pub enum Sharing {
    /// What a literal makes is frozen. Any other object must be shareable already.
    Literal,
    Everything,
    Copy,
}

/// Whether every object in the value is shareable already, or is made by the literal itself.
fn is_deep_literal(node: &Node) -> bool {
    cases!(node {
        as_array_node(array) => array.elements().iter().all(|element| is_deep_literal(&element)),
        as_hash_node(hash) => hash.elements().iter().all(|element| is_deep_literal(&element)),
        as_assoc_node(pair) => is_deep_literal(&pair.key()) && is_deep_literal(&pair.value()),
        as_range_node(range) => [range.left(), range.right()].iter().flatten().all(is_deep_literal),
        _ => is_plain_literal(node) || matches!(node, Node::InterpolatedStringNode { .. } | Node::SourceFileNode { .. }),
    })
}

impl<'pr> Compiler<'_, 'pr> {
    pub fn shareable_assignment(&mut self, node: &ShareableConstantNode<'pr>, want: Want) {
        self.sharing = Some(match (node.is_literal(), node.is_experimental_copy()) {
            (true, _) => Sharing::Literal,
            (_, true) => Sharing::Copy,
            _ => Sharing::Everything,
        });
        self.compile(&node.write(), want);
    }

    /// Evaluates `node`, which is all or part of the value for `constant`, into the temporary `dst`.
    pub fn shared(&mut self, sharing: Sharing, constant: Name, node: &Node<'pr>, dst: Reg) {
        self.visit(node, |this| {
            let method = match sharing {
                Sharing::Literal if !is_deep_literal(node) => cases!(node {
                    as_array_node(array) => if array.elements().iter().any(|element| is_splat(&element)) {
                        "check_shareable"
                    } else {
                        return this.shared_array(constant, &array, dst);
                    },
                    as_hash_node(hash) => return this.shared_hash(constant, &hash, dst),
                    _ => "check_shareable",
                }),
                Sharing::Literal | Sharing::Everything => "make_shareable",
                Sharing::Copy => "copy_shareable",
            };
            this.compile(node, Want::Into(dst));
            this.share(method, constant, dst);
        });
    }

    fn share(&mut self, method: &str, constant: Name, value: Reg) {
        self.runtime(method, &[value.into(), constant.into()], Want::Into(value));
    }

    fn shared_array(&mut self, constant: Name, node: &ArrayNode<'pr>, array: Reg) {
        let item = self.temporary();
        self.emit(Insn::NewArray { dst: array, items: Span { first: array, count: 0 } });
        for element in &node.elements() {
            self.shared(Sharing::Literal, constant, &element, item);
            self.emit(Insn::Append { array, items: Span { first: item, count: 1 } });
        }
        self.share("make_shareable", constant, array);
    }

    fn shared_hash(&mut self, constant: Name, node: &HashNode<'pr>, hash: Reg) {
        let (more, value) = (self.temporary(), self.temporary());
        self.emit(Insn::NewHash { dst: hash, pairs: Span { first: hash, count: 0 } });
        for element in &node.elements() {
            if let Some(pair) = element.as_assoc_node() {
                self.shared(Sharing::Literal, constant, &pair.key(), more);
                self.shared(Sharing::Literal, constant, &pair.value(), value);
                self.emit(Insn::NewHash { dst: more, pairs: Span { first: more, count: 2 } });
            } else if let Some(splat) = element.as_assoc_splat_node() {
                let src = self.double_splatted(&splat);
                self.copy(more, src);
                self.share("check_shareable", constant, more);
            }
            self.runtime("merge_hash", &[hash.into(), more.into()], Want::Nothing);
        }
        self.share("make_shareable", constant, hash);
    }
}
