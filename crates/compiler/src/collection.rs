//! Array, hash and range literals.

use crate::{Compiler, Want, expression::is_inert};
use balas_bytecode::{Insn, Name, Reg, Span};
use ruby_prism::{AssocSplatNode, Node, NodeList, RangeNode};

/// How many registers a long literal fills before it moves them into the object it is building.
pub const CHUNK: usize = 256;

/// Whether `node` stands for any number of positional values.
pub fn is_splat(node: &Node) -> bool {
    matches!(node, Node::SplatNode { .. } | Node::ForwardingArgumentsNode { .. })
}

/// How many of `nodes` can go straight into registers: those before a splat, up to a [`CHUNK`].
pub fn plain_chunk(nodes: &[Node]) -> usize {
    nodes.iter().take(CHUNK).take_while(|node| !is_splat(node)).count()
}

impl<'pr> Compiler<'_, 'pr> {
    /// A new array of `elements`, which may be splats.
    pub fn array(&mut self, elements: &[Node<'pr>], want: Want) {
        let leading = plain_chunk(elements);
        let (head, mut tail) = elements.split_at(leading);
        if tail.is_empty() {
            let items = self.push_all(head);
            return self.pure(want, |dst| Insn::NewArray { dst, items });
        }
        let array = self.scratch(want);
        let mark = self.mark();
        let items = self.push_all(head);
        self.emit(Insn::NewArray { dst: array, items });
        while let Some(next) = tail.first() {
            self.release(mark);
            let plain = plain_chunk(tail);
            if plain == 0 {
                let src = self.splatted(next);
                self.emit(Insn::AppendSplat { array, src });
            } else {
                let items = self.push_all(&tail[..plain]);
                self.emit(Insn::Append { array, items });
            }
            tail = &tail[plain.max(1)..];
        }
        self.release(mark);
        self.deliver(array, want);
    }

    pub fn push_all(&mut self, nodes: &[Node<'pr>]) -> Span {
        let first = self.next_temporary();
        for node in nodes {
            self.push(node);
        }
        self.temporaries_from(first)
    }

    /// Evaluates what follows the star of a splat.
    pub fn splatted(&mut self, splat: &Node<'pr>) -> Reg {
        match splat.as_splat_node().and_then(|splat| splat.expression()) {
            Some(expression) => self.value(&expression),
            None => self.anonymous(Name::STAR),
        }
    }

    /// The value of the method's `*`, `**` or `&` parameter.
    pub fn anonymous(&mut self, name: Name) -> Reg {
        let variable = self.variable(name, 0);
        if variable.depth == 0 {
            return variable.reg;
        }
        let dst = self.temporary();
        self.read(variable, Want::Into(dst));
        dst
    }

    /// Evaluates what follows the stars of a double splat.
    pub fn double_splatted(&mut self, splat: &AssocSplatNode<'pr>) -> Reg {
        match splat.value() {
            Some(value) => self.value(&value),
            None => self.anonymous(Name::POW),
        }
    }

    pub fn hash(&mut self, elements: &NodeList<'pr>, want: Want) {
        let mut elements = elements.iter().peekable();
        let hash = self.scratch(want);
        let mark = self.mark();
        let pairs = self.push_pairs(&mut elements);
        if elements.peek().is_none() {
            return self.produce(want, |dst| Insn::NewHash { dst, pairs });
        }
        self.emit(Insn::NewHash { dst: hash, pairs });
        while let Some(next) = elements.peek() {
            self.release(mark);
            let more = if let Some(splat) = next.as_assoc_splat_node() {
                elements.next();
                self.double_splatted(&splat)
            } else {
                let pairs = self.push_pairs(&mut elements);
                self.emit(Insn::NewHash { dst: pairs.first, pairs });
                pairs.first
            };
            self.runtime("merge_hash", &[hash.into(), more.into()], Want::Nothing);
        }
        self.release(mark);
        self.deliver(hash, want);
    }

    /// Evaluates keys and values up to the next double splat.
    fn push_pairs(&mut self, elements: &mut std::iter::Peekable<impl Iterator<Item = Node<'pr>>>) -> Span {
        let first = self.next_temporary();
        for _ in 0..CHUNK / 2 {
            let Some(pair) = elements.peek().and_then(Node::as_assoc_node) else { break };
            elements.next();
            let key = self.temporary();
            self.compile_unchanged(&pair.key(), Want::Into(key));
            self.push(&pair.value());
        }
        self.temporaries_from(first)
    }

    pub fn range(&mut self, range: &RangeNode<'pr>, want: Want) {
        let build = |this: &mut Self, want| {
            let inert = range.right().is_none_or(|right| is_inert(&right));
            let [a, b] = [(range.left(), inert), (range.right(), true)].map(|(end, inert)| match end {
                Some(end) => this.operand(&end, inert, Want::Nothing),
                None => {
                    let dst = this.temporary();
                    this.nil(Want::Into(dst));
                    dst
                }
            });
            this.produce(want, |dst| Insn::NewRange { dst, a, b, exclusive: range.is_exclude_end() });
        };
        let is_fixed = |end: Option<Node>| matches!(end, None | Some(Node::IntegerNode { .. } | Node::NilNode { .. }));
        if is_fixed(range.left()) && is_fixed(range.right()) { self.once(want, build) } else { build(self, want) }
    }
}
