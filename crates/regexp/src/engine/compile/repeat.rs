//! Quantifiers: as a run of one class, written out, or as a loop with a counter.

use super::{Compiler, Style, single};
use crate::engine::first::First;
use crate::engine::program::{Count, Insn, Pc, Run};
use crate::syntax::{CodeSet, Node, Repeat, UNBOUNDED};

/// Counted repetitions are written out until a program is this long.
const MAX_UNROLLED: u64 = 20_000;
/// CRuby writes out a repetition of up to this size, and checks none of its passes for emptiness.
const SHORT_REPETITION: u64 = 8;

/// Splits the likes of `[^"\\]|\\.` into a class, and sequences that start with none of its members. A loop over
/// these can take the class a run at a time.
fn runs_and_escapes(node: &Node) -> Option<(CodeSet, &[Node])> {
    let Node::Either(nodes) = node else { return None };
    let ends = [nodes.split_first()?, nodes.split_last()?];
    let (plain, others) = ends.into_iter().find_map(|(end, others)| Some((single(end)?, others)))?;
    let starts_apart = |node: &Node| match node {
        Node::Sequence(parts) => {
            parts.first().and_then(single).is_some_and(|lead| lead.intersection(&plain).ranges().is_empty())
        }
        _ => false,
    };
    others.iter().all(starts_apart).then_some((plain, others))
}

impl Compiler<'_> {
    pub(super) fn run(&mut self, repeat: &Repeat) -> Option<Box<Run>> {
        if self.style == Style::Memoizing && repeat.max == UNBOUNDED {
            return None;
        }
        let class = self.class(single(&repeat.body)?);
        let extra = (repeat.max != UNBOUNDED).then(|| repeat.max - repeat.min);
        self.choice();
        Some(Box::new(Run { class, min: repeat.min, extra, follow: First::ANY }))
    }

    /// Roughly how many instructions `node` takes with every repetition written out.
    fn size(&self, node: &Node) -> u64 {
        let inner = node.children().iter().fold(1u64, |sum, child| sum.saturating_add(self.size(child)));
        match node {
            Node::Repeat(repeat) if repeat.max == UNBOUNDED => inner.saturating_mul(repeat.min.max(1).into()),
            Node::Repeat(repeat) if !matches!(repeat.body, Node::Char(_) | Node::Set(_)) => {
                inner.saturating_mul(repeat.max.into())
            }
            Node::Capture(group) => self.size(&self.tree.groups[*group].body).saturating_add(2),
            _ => inner,
        }
    }

    pub(super) fn repeat(&mut self, repeat: &Repeat) {
        let &Repeat { ref body, min, max, greedy, .. } = repeat;
        if let Some(run) = self.run(repeat) {
            let kind = if min == max {
                Insn::Possessive
            } else if greedy {
                Insn::Greedy
            } else {
                Insn::Lazy
            };
            self.emit(kind(run));
            return;
        }
        if self.style == Style::Fast
            && (min, max, greedy) == (0, UNBOUNDED, true)
            && let Some((plain, others)) = runs_and_escapes(body)
        {
            return self.runs_between(plain, others);
        }
        let is_nullable = self.tree.min_len(body) == 0;
        let copies = if max == UNBOUNDED { min + u32::from(is_nullable) } else { max };
        if copies > 1
            && self.size(body).saturating_mul(copies.into()).saturating_add(self.insns.len() as u64) > MAX_UNROLLED
        {
            return self.counted(repeat);
        }
        self.unrolled(repeat, is_nullable);
    }

    /// Any number of runs of `plain`, with one of `others` between each two.
    fn runs_between(&mut self, plain: CodeSet, others: &[Node]) {
        let (top, class) = (self.here(), self.class(plain));
        self.choice();
        self.emit(Insn::Greedy(Box::new(Run { class, min: 0, extra: None, follow: First::ANY })));
        let exit = self.split(None, true);
        self.either(others, Self::node);
        self.emit(Insn::Jump(top));
        self.land(exit);
    }

    fn unrolled(&mut self, repeat: &Repeat, is_nullable: bool) {
        let &Repeat { ref body, min, max, greedy, .. } = repeat;
        // The last required pass doubles as the body of the loop.
        let is_shared = max == UNBOUNDED && min > 0 && !is_nullable;
        // In CRuby an empty pass ends a counted repetition too, unless that is short enough to be written out.
        let stops_when_empty = is_nullable
            && max > 1
            && self.size(body) * u64::from(if max == UNBOUNDED { min } else { max }) > SHORT_REPETITION;
        let copy = |this: &mut Self| {
            if stops_when_empty {
                this.pass(repeat)
            } else {
                this.node(body);
                None
            }
        };
        let mut exits: Vec<_> = (u32::from(is_shared)..min).filter_map(|_| copy(self)).collect();
        if max == UNBOUNDED {
            exits.extend((!is_shared).then(|| self.split(None, greedy)));
            let top = self.here();
            exits.extend(self.pass(repeat));
            exits.push(self.split(Some(top), greedy));
        } else {
            for _ in min..max {
                exits.push(self.split(None, greedy));
                exits.extend(copy(self));
            }
        }
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    /// The body of a loop. Gives the jump that leaves it after an empty pass, if there can be one.
    fn pass(&mut self, repeat: &Repeat) -> Option<Pc> {
        if self.tree.min_len(&repeat.body) > 0 {
            self.node(&repeat.body);
            return None;
        }
        let groups = repeat.groups.start as u32..repeat.groups.end as u32;
        let register = self.registers(1 + 2 * groups.len() as u32);
        self.emit(Insn::BeginPass { register, groups: groups.clone() });
        self.node(&repeat.body);
        Some(self.emit(Insn::EndPass { register, groups, exit: 0 }))
    }

    fn counted(&mut self, repeat: &Repeat) {
        self.is_stateful = true;
        let register = self.registers(1);
        self.emit(Insn::Set(register, 0));
        let &Repeat { min, max, greedy, .. } = repeat;
        let head = self.emit(Insn::Count(Box::new(Count { register, min, max, greedy, exit: 0 })));
        let empty = self.pass(repeat);
        self.emit(Insn::Jump(head));
        empty.into_iter().chain([head]).for_each(|exit| self.land(exit));
    }
}
