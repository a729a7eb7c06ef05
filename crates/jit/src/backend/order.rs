//! The order of blocks in the code: each after those that lead to it, and each loop in one piece.

use crate::graph::{BlockId, End, Graph};

pub struct Order {
    /// Those that can be reached.
    pub blocks: Vec<BlockId>,
    /// By block, its position among them.
    pub places: Vec<usize>,
    /// By block, the header of the innermost loop that it is in. A header is in its own.
    pub innermost: Vec<Option<BlockId>>,
    /// By header, the position among `blocks` of its loop's last block.
    pub loop_ends: Vec<usize>,
}

/// The builder makes a block after all those that jump forward to it.
fn goes_back(graph: &Graph, from: BlockId, to: BlockId) -> bool {
    matches!(graph.blocks[from.index()].end, End::Jump { .. }) && to.0 <= from.0
}

impl Order {
    pub fn of(graph: &Graph) -> Order {
        let count = graph.blocks.len();
        let (mut predecessors, mut waiting) = (vec![smallvec::SmallVec::<BlockId, 2>::new(); count], vec![0u32; count]);
        for from in (0..count as u32).map(BlockId) {
            for to in graph.blocks[from.index()].end.successors() {
                predecessors[to.index()].push(from);
                waiting[to.index()] += u32::from(!goes_back(graph, from, to));
            }
        }

        // Inner loops come first, since their headers are later.
        let (mut innermost, mut enclosing) = (vec![None; count], vec![None; count]);
        for header in (0..count as u32).rev().map(BlockId) {
            let mut pending: Vec<BlockId> =
                predecessors[header.index()].iter().copied().filter(|&from| goes_back(graph, from, header)).collect();
            innermost[header.index()] = innermost[header.index()].or((!pending.is_empty()).then_some(header));
            while let Some(block) = pending.pop() {
                let outermost =
                    std::iter::successors(innermost[block.index()], |inner: &BlockId| enclosing[inner.index()]).last();
                match outermost {
                    Some(found) if found == header => continue,
                    Some(inner) => enclosing[inner.index()] = Some(header),
                    None => innermost[block.index()] = Some(header),
                }
                pending.extend(&predecessors[outermost.unwrap_or(block).index()]);
            }
        }

        let is_within = |block: BlockId, header| {
            std::iter::successors(innermost[block.index()], |inner| enclosing[inner.index()]).any(|it| it == header)
        };
        let (mut blocks, mut loop_ends, mut ready, mut open) =
            (Vec::new(), vec![0; count], vec![BlockId(0)], Vec::new());
        let mut places = vec![0; count];
        loop {
            let Some(next) =
                ready.iter().rposition(|&block| open.last().is_none_or(|&header| is_within(block, header)))
            else {
                let Some(header) = open.pop() else { return Order { blocks, places, innermost, loop_ends } };
                loop_ends[BlockId::index(header)] = blocks.len() - 1;
                continue;
            };
            let block = ready.remove(next);
            open.extend(innermost[block.index()].filter(|&header| header == block));
            places[block.index()] = blocks.len();
            blocks.push(block);
            for to in graph.blocks[block.index()]
                .end
                .successors()
                .into_iter()
                .rev()
                .filter(|&to| !goes_back(graph, block, to))
            {
                waiting[to.index()] -= 1;
                ready.extend((waiting[to.index()] == 0).then_some(to));
            }
        }
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block.index()] == Some(block)
    }
}
