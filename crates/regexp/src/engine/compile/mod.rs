//! From a tree to a program.

mod repeat;

use std::collections::HashMap;
use std::sync::Arc;

use balas_encoding::Encoding;

use super::UNSET;
use super::class::Class;
use super::first::{self, First};
use super::program::{Backref, CALL_REGISTERS, Insn, Pc, Program, Register, Split};
use crate::syntax::{CodeSet, Node, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Fast,
    /// Every choice is a plain split, and remembers its failures.
    Memoizing,
}

const MAX_LITERAL: usize = 256;

struct Compiler<'a> {
    tree: &'a Tree,
    encoding: Encoding,
    style: Style,
    insns: Vec<Insn>,
    classes: HashMap<CodeSet, Arc<Class>>,
    register_count: Register,
    choice_count: u32,
    /// Whether matching depends on registers as well as on the offset.
    is_stateful: bool,
    has_levels: bool,
    /// The mark of the enclosing atomic group or look-around, if its outcome can be remembered.
    scope: Option<Pc>,
    /// Literal text cannot be appended to an instruction before this one, where a jump may land.
    label: Pc,
}

pub fn compile(tree: &Tree, encoding: Encoding, style: Style) -> Program {
    let mut compiler = Compiler {
        tree,
        encoding,
        style,
        insns: Vec::new(),
        classes: HashMap::new(),
        register_count: (tree.groups.len() * 2 + CALL_REGISTERS) as Register,
        choice_count: 0,
        is_stateful: !tree.references.is_empty(),
        has_levels: tree.any(|node| matches!(node, Node::Backref { level: Some(_), .. })),
        scope: None,
        label: 0,
    };
    crate::stack::with_room(tree.depth, || {
        compiler.enter(0);
        compiler.emit(Insn::Match);
        compiler.subroutines();
    });
    let Compiler { mut insns, register_count, choice_count, is_stateful, .. } = compiler;
    let [first, second] = first::guard(&mut insns, encoding);
    Program {
        first,
        second,
        insns,
        encoding,
        group_count: tree.groups.len(),
        register_count: register_count as usize,
        memo_points: if is_stateful { 0 } else { choice_count as usize },
    }
}

/// The characters that `node` matches, if it matches exactly one.
fn single(node: &Node) -> Option<CodeSet> {
    match node {
        Node::Char(code) => Some(CodeSet::of([*code])),
        Node::Set(set) => Some(set.clone()),
        Node::Either(nodes) => {
            let sets = nodes.iter().map(single).collect::<Option<Vec<_>>>()?;
            Some(sets.iter().flat_map(CodeSet::ranges).copied().collect())
        }
        _ => None,
    }
}

impl Compiler<'_> {
    fn emit(&mut self, insn: Insn) -> Pc {
        self.insns.push(insn);
        self.insns.len() as Pc - 1
    }

    fn here(&mut self) -> Pc {
        self.label = self.insns.len() as Pc;
        self.label
    }

    /// Points the open jump of the instruction at `pc` here.
    fn land(&mut self, pc: Pc) {
        let here = self.here();
        match &mut self.insns[pc as usize] {
            Insn::Split(split) if split.other == pc => split.other = here,
            Insn::Split(split) => split.preferred = here,
            Insn::Count(count) => count.exit = here,
            Insn::Mark { resume, .. } => *resume = Some(here),
            Insn::Jump(target) | Insn::Unless { target, .. } | Insn::EndPass { exit: target, .. } => *target = here,
            _ => {}
        }
    }

    fn registers(&mut self, count: u32) -> Register {
        self.register_count += count;
        self.register_count - count
    }

    fn class(&mut self, set: CodeSet) -> Arc<Class> {
        let encoding = self.encoding;
        self.classes.entry(set).or_insert_with_key(|set| Arc::new(Class::new(set.clone(), encoding))).clone()
    }

    fn choice(&mut self) {
        if self.style == Style::Memoizing {
            self.emit(Insn::Memo { point: self.choice_count, scope: self.scope });
        }
        self.choice_count += 1;
    }

    /// A choice between `target` (or else what comes next) and a place to be landed later.
    fn split(&mut self, target: Option<Pc>, prefer_target: bool) -> Pc {
        self.choice();
        let open = self.insns.len() as Pc;
        let target = target.unwrap_or(open + 1);
        let (preferred, other) = if prefer_target { (target, open) } else { (open, target) };
        self.emit(Insn::Split(Box::new(Split {
            preferred,
            other,
            preferred_first: First::ANY,
            other_first: First::ANY,
        })))
    }

    fn node(&mut self, node: &Node) {
        let tree = self.tree;
        match node {
            Node::Empty => {}
            Node::Char(code) => self.literal(*code),
            Node::Set(set) => self.set(set.clone()),
            Node::Grapheme => _ = self.emit(Insn::Grapheme),
            Node::Assert(assertion) => _ = self.emit(Insn::Assert(*assertion)),
            Node::Keep => _ = self.emit(Insn::Save(0)),
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.node(node)),
            Node::Either(nodes) => match single(node) {
                Some(set) => self.set(set),
                None => self.either(nodes, Self::node),
            },
            Node::Repeat(repeat) => self.repeat(repeat),
            Node::Capture(group) => self.enter(*group),
            Node::Call { reference } => self.enter(tree.references[*reference][0]),
            Node::Atomic(body) => self.atomic(body),
            Node::Look { body, behind, negated } => self.look(body, *behind, *negated),
            Node::Absent(body) => self.absent(body),
            &Node::Backref { reference, ignore_case, level } => {
                let groups = tree.references[reference].clone();
                self.emit(Insn::Backref(Box::new(Backref { groups, ignore_case, level })));
            }
            Node::Condition { reference, branches } => {
                let test = self.emit(Insn::Unless { groups: tree.references[*reference][..].into(), target: 0 });
                self.node(&branches[0]);
                let done = self.emit(Insn::Jump(0));
                self.land(test);
                self.node(&branches[1]);
                self.land(done);
            }
        }
    }

    fn set(&mut self, set: CodeSet) {
        let class = self.class(set);
        self.emit(Insn::Class(class));
    }

    fn literal(&mut self, code: u32) {
        let Some(bytes) = self.encoding.encode(code) else { return self.set(CodeSet::of([code])) };
        let is_short = !matches!(self.insns.last(), Some(Insn::Bytes(text)) if text.len() >= MAX_LITERAL);
        let is_open = is_short && self.insns.len() as Pc > self.label;
        let mut text = match self.insns.pop_if(|last| is_open && matches!(last, Insn::Byte(_) | Insn::Bytes(_))) {
            Some(Insn::Byte(byte)) => vec![byte],
            Some(Insn::Bytes(bytes)) => bytes.into_vec(),
            _ => Vec::new(),
        };
        text.extend_from_slice(&bytes);
        self.emit(if let [byte] = text[..] { Insn::Byte(byte) } else { Insn::Bytes(text.into()) });
    }

    fn either(&mut self, nodes: &[Node], mut branch: impl FnMut(&mut Self, &Node)) {
        let Some((last, others)) = nodes.split_last() else { return };
        let mut exits = Vec::new();
        for node in others {
            let split = self.split(None, true);
            branch(self, node);
            exits.push(self.emit(Insn::Jump(0)));
            self.land(split);
        }
        branch(self, last);
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    /// A call holds the number of its group until the subroutines are laid out.
    fn enter(&mut self, group: usize) {
        if self.tree.groups[group].is_called {
            _ = self.emit(Insn::Call { target: group as Pc, locals: 0..0 })
        } else {
            self.capture(group)
        }
    }

    fn subroutines(&mut self) {
        let mut entries = vec![(0, 0..0); self.tree.groups.len()];
        for (index, _) in self.tree.groups.iter().enumerate().filter(|(_, group)| group.is_called) {
            let (entry, first_local) = (self.here(), self.register_count);
            self.capture(index);
            entries[index] = (entry, first_local..self.register_count);
            self.emit(Insn::Return { locals: first_local..self.register_count });
        }
        for insn in &mut self.insns {
            if let Insn::Call { target, locals } = insn {
                (*target, *locals) = entries[*target as usize].clone();
            }
        }
    }

    fn capture(&mut self, index: usize) {
        let (body, group) = (&self.tree.groups[index].body, index as u32);
        if group == 0 {
            self.node(body);
        } else if self.tree.references.is_empty() {
            self.emit(Insn::Save(group * 2));
            self.node(body);
            self.emit(Insn::Save(group * 2 + 1));
        } else {
            let start = self.registers(1);
            self.emit(Insn::Save(start));
            // A group forgets its capture when it is entered again.
            self.emit(Insn::Set(group * 2 + 1, UNSET));
            self.node(body);
            self.emit(Insn::Close { group, start });
            if self.has_levels {
                self.emit(Insn::Record(group));
            }
        }
    }

    fn atomic(&mut self, body: &Node) {
        if let Node::Repeat(repeat) = body
            && repeat.greedy
            && let Some(run) = self.run(repeat)
        {
            self.emit(Insn::Possessive(run));
            return;
        }
        let register = self.registers(2);
        let mark = self.emit(Insn::Mark { register, resume: None });
        let outer = self.scope.replace(mark);
        self.node(body);
        self.scope = outer;
        self.emit(Insn::Cut { mark: register, rewind: false });
    }

    fn look(&mut self, body: &Node, behind: bool, negated: bool) {
        if let Some(set) = single(body) {
            let class = self.class(set);
            self.emit(Insn::Peek { class, behind, negated });
            return;
        }
        let register = self.registers(2);
        let mark = self.emit(Insn::Mark { register, resume: None });
        // The way out of a negative look-around is a choice of neither scope.
        let outer = self.scope.take();
        let escape = negated.then(|| self.split(None, true));
        self.scope = (negated || !body.any(&|node| matches!(node, Node::Capture(_) | Node::Keep))).then_some(mark);
        if behind {
            self.either(body.alternatives(), |this, node| {
                this.emit(Insn::Back(this.tree.min_len(node)));
                this.node(node);
            });
        } else {
            self.node(body);
        }
        self.scope = outer;
        self.emit(if negated { Insn::Reject(register) } else { Insn::Cut { mark: register, rewind: true } });
        escape.into_iter().chain([mark]).for_each(|pc| self.land(pc));
    }

    /// At each offset, tries every way `body` can match to learn how far the span may reach.
    fn absent(&mut self, body: &Node) {
        self.is_stateful = true;
        let limit = self.registers(1);
        self.emit(Insn::Set(limit, UNSET));
        let top = self.here();
        let probe = self.split(None, true);
        self.node(body);
        self.emit(Insn::Limit(limit));
        self.land(probe);
        self.emit(Insn::Within(limit));
        let stop = self.split(None, true);
        self.set(CodeSet::all());
        self.emit(Insn::Jump(top));
        self.land(stop);
    }
}
