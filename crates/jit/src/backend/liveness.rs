//! Where each value is live, and where it is wanted in a register.

use super::inst::{Body, Inst};
use super::order::Order;
use crate::bits::Bits;
use crate::graph::{BlockId, End, Graph, Ssa};
use crate::layout::Layout;
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Values(Bits);

impl Values {
    fn none(graph: &Graph) -> Values {
        Values(Bits::new(graph.nodes.len()))
    }

    pub fn has(&self, value: Ssa) -> bool {
        self.0.has(value.index())
    }

    /// Says whether it was there before.
    fn put(&mut self, value: Ssa, present: bool) -> bool {
        self.0.set(value.index(), present)
    }

    fn add(&mut self, other: &Values) {
        self.0.add(&other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = Ssa> {
        self.0.iter().map(|index| Ssa(index as u32))
    }
}

/// A position counts instructions in the order of the code.
pub struct Lives {
    /// By block. Its own phis are not among them.
    pub at_start: Vec<Values>,
    /// By place in the order, the position of the block's first instruction. One more says where the last ends.
    pub starts: Vec<u32>,
    /// The values that each position is the last to need, sorted. One that nothing needs ends where it is made.
    pub ends: Vec<(u32, Ssa)>,
    /// By value, the positions that have it as an operand.
    pub uses: Vec<SmallVec<u32, 4>>,
    /// Those that live across a call in a loop.
    pub lasting: Values,
    /// By value, a phi that it is passed to.
    pub phis: Vec<Option<Ssa>>,
}

/// The phis that a block's jump passes values to, with those values.
pub fn passed<'a>(graph: &'a Graph, layout: &'a Layout, block: BlockId) -> impl Iterator<Item = (Ssa, Ssa)> + 'a {
    let (phis, edge) = match graph.blocks[block.index()].end {
        End::Jump { to, edge } => (&graph.blocks[to.index()].phis[..], edge),
        _ => (&[][..], 0),
    };
    phis.iter().filter(|phi| layout.live[phi.index()]).map(move |&phi| (phi, graph[phi].inputs[edge]))
}

impl Lives {
    pub fn of(graph: &Graph, layout: &Layout, order: &Order, body: &Body) -> Lives {
        let none = Values::none(graph);
        let lengths = order.blocks.iter().scan(0, |end, block| {
            *end += body.0[block.index()].len() as u32;
            Some(*end)
        });
        let mut lives = Lives {
            at_start: vec![none.clone(); graph.blocks.len()],
            starts: [0].into_iter().chain(lengths).collect(),
            ends: Vec::new(),
            uses: vec![SmallVec::new(); graph.nodes.len()],
            lasting: none,
            phis: vec![None; graph.nodes.len()],
        };
        // Only a loop needs a first pass: whatever is live at its header is live all through it.
        let has_loops = order.innermost.iter().any(Option::is_some);
        for (place, &block) in order.blocks.iter().enumerate().rev().filter(|_| has_loops) {
            let live = lives.walk(graph, layout, body, (place, block), None);
            if order.is_header(block) {
                order.blocks[place..=order.loop_ends[block.index()]]
                    .iter()
                    .for_each(|inner| lives.at_start[inner.index()].add(&live));
            }
            lives.at_start[block.index()] = live;
        }
        for (place, &block) in order.blocks.iter().enumerate().rev() {
            lives.at_start[block.index()] = lives.walk(graph, layout, body, (place, block), Some(order));
        }
        lives.ends.reverse();
        lives.uses.iter_mut().for_each(|uses| uses.reverse());
        lives
    }

    /// Goes backwards through a block, and returns what is live at its start. Given the order, it takes notes.
    fn walk(
        &mut self,
        graph: &Graph,
        layout: &Layout,
        body: &Body,
        (place, block): (usize, BlockId),
        order: Option<&Order>,
    ) -> Values {
        let mut live = Values::none(graph);
        graph.blocks[block.index()].end.successors().iter().for_each(|next| live.add(&self.at_start[next.index()]));
        let mut last_snapshot = None;
        for (&(node, inst), position) in
            body.0[block.index()].iter().zip(self.starts[place]..self.starts[place + 1]).rev()
        {
            if !matches!(inst, Inst::End | Inst::Branch(_)) && !live.put(node, false) && order.is_some() {
                self.ends.push((position, node));
            }
            if inst.is_call() && order.is_some_and(|order| order.innermost[block.index()].is_some()) {
                self.lasting.add(&live);
            }
            let mut note = |value: Ssa, is_operand: bool| {
                if !graph.is_remade(value) {
                    let is_last = !live.put(value, true);
                    self.ends.extend((is_last && order.is_some()).then_some((position, value)));
                    self.uses[value.index()].extend((is_operand && order.is_some()).then_some(position));
                }
            };
            inst.uses(graph, (block, node), |operand| note(operand, true));
            let snapshot = inst.site(graph, block).map(|site| graph.sites[site.index()].snapshot);
            if let Some(snapshot) = snapshot.filter(|&snapshot| last_snapshot.replace(snapshot) != Some(snapshot)) {
                layout.described[snapshot.index()].iter().for_each(|&value| note(value, false));
            }
            for (phi, input) in passed(graph, layout, block).take_while(|_| matches!(inst, Inst::End)) {
                note(input, false);
                self.phis[input.index()].get_or_insert(phi);
            }
        }
        graph.blocks[block.index()].phis.iter().for_each(|&phi| _ = live.put(phi, false));
        live
    }
}
