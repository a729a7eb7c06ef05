//! Which nodes are needed, and what a compiled frame has besides the homes of its values.

use crate::graph::{End, Graph, Op, Ssa};

/// The words at the start of every compiled frame.
pub mod word {
    /// These three are the frame's [`Link`](balas_vm::exec::frame::Link).
    pub const PREVIOUS: u32 = 0;
    /// [`FIRST_SITE`] plus the number of the call under way.
    pub const SITE: u32 = 1;
    /// The address of the [`Machine`](crate::machine::Machine), plus [`DISTURBED`] and [`HAS_MEMO`].
    pub const MACHINE: u32 = 2;
    /// An Array of the environments and objects that have been made for the frame.
    pub const MEMO: u32 = 3;
    /// The number of the site at which the frame is leaving.
    pub const EXIT: u32 = 4;
    pub const BUFFER: u32 = 5;

    pub const FIRST_SITE: usize = 2;
    /// In code that is being profiled, the site between calls.
    pub const NO_SITE: usize = i32::MAX as usize;
    /// The frame must go on in the interpreter once its call returns.
    pub const DISTURBED: usize = 1;
    pub const HAS_MEMO: usize = 2;
}

pub struct Layout {
    /// By node, whether an effect or the flow of control depends on it.
    pub live: Vec<bool>,
    pub used_snapshots: Vec<bool>,
    /// By snapshot, the values in it that are not constants, if it is used.
    pub described: Vec<Vec<Ssa>>,
    /// Where parking places start. Each is a tagged value, or a marker and then a float.
    pub parking: u32,
    pub first_home: u32,
    /// Whether the frame must be on the chain of links.
    pub makes_calls: bool,
    pub allocates: bool,
}

impl Layout {
    pub fn plan(graph: &Graph) -> Layout {
        let (mut pending, mut used_snapshots) = (Vec::new(), vec![false; graph.snapshots.len()]);
        for block in &graph.blocks {
            pending.extend(block.nodes.iter().filter(|&&ssa| graph[ssa].op.has_effect()));
            if let End::Branch { test: ssa, .. } | End::Switch { key: ssa, .. } | End::Return(ssa) = block.end {
                pending.push(ssa);
            }
            let last = if let End::Exit(site) = block.end { Some(site) } else { None };
            for site in block.nodes.iter().filter_map(|&ssa| graph[ssa].op.site()).chain(last) {
                used_snapshots[graph.sites[site.index()].snapshot.index()] = true;
            }
        }
        let describe = |(snapshot, &used): (&crate::site::Snapshot, &bool)| {
            let mut values: Vec<Ssa> =
                snapshot.values().take_while(|_| used).filter(|&ssa| !graph.is_remade(ssa)).collect();
            values.sort_unstable();
            values.dedup();
            values
        };
        let described: Vec<Vec<Ssa>> = graph.snapshots.iter().zip(&used_snapshots).map(describe).collect();
        pending.extend(described.iter().flatten());
        let mut live = vec![false; graph.nodes.len()];
        while let Some(ssa) = pending.pop() {
            if !std::mem::replace(&mut live[ssa.index()], true) {
                pending.extend(&graph[ssa].inputs);
            }
        }
        let has = |wanted: fn(Op) -> bool| graph.nodes.iter().zip(&live).any(|(node, &live)| live && wanted(node.op));
        let makes_calls = has(|op| matches!(op, Op::Call(_)));
        let allocates = has(|op| {
            matches!(op, Op::Allocate { .. } | Op::BoxFloat { .. } | Op::Unpark(_) | Op::Leaf(_) | Op::Rarely(_))
        });
        let parking = word::BUFFER + graph.buffer_words;
        Layout {
            live,
            used_snapshots,
            described,
            parking,
            first_home: parking + 2 * graph.parked,
            makes_calls,
            allocates,
        }
    }
}
