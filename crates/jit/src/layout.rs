//! Which nodes are needed, and where a compiled frame keeps the values that its sites describe.

use crate::graph::{End, Graph, Op, Ssa};
use crate::site::{SiteId, SiteKind};

/// The words at the start of every compiled frame's area.
pub mod word {
    /// These three are the frame's [`Link`](balas_vm::exec::frame::Link).
    pub const PREVIOUS: u32 = 0;
    /// [`FIRST_SITE`] plus the number of the call under way.
    pub const SITE: u32 = 1;
    /// The address of the [`Machine`](crate::machine::Machine), plus [`DISTURBED`] and [`HAS_MEMO`].
    pub const MACHINE: u32 = 2;
    /// An Array of the environments and objects that have been made for the frame.
    pub const MEMO: u32 = 3;
    /// Where slow paths leave their results.
    pub const SCRATCH: u32 = 4;
    pub const BUFFER: u32 = 5;

    pub const FIRST_SITE: usize = 2;
    /// In code that is being profiled, the site between calls.
    pub const NO_SITE: usize = i32::MAX as usize;
    /// The frame must go on in the interpreter once its call returns.
    pub const DISTURBED: usize = 1;
    pub const HAS_MEMO: usize = 2;
}

/// A value that this many exits need is stored once, where it is made, rather than by each.
const SHARED_BY: u32 = 3;

#[derive(Default)]
pub struct Layout {
    pub live: Vec<bool>,
    pub used_snapshots: Vec<bool>,
    /// The word of each value that is stored where it is made.
    pub homes: Vec<Option<u32>>,
    /// Where parking places start. Each is a tagged value, or a marker and then a float.
    pub parking: u32,
    /// Where an exit's own stores start.
    pub spills: u32,
    pub words: u32,
    /// Whether the frame must be on the chain of links.
    pub makes_calls: bool,
    pub allocates: bool,
}

impl Layout {
    pub fn plan(graph: &mut Graph) -> Layout {
        let (live, sites) = find_live(graph);
        let parking = word::BUFFER + graph.buffer_words;
        let mut next = parking + 2 * graph.parked;
        let (mut demand, mut counted) = (vec![0u32; graph.nodes.len()], vec![false; graph.snapshots.len()]);
        for site in sites.iter().map(|site| graph.sites[site.0 as usize]) {
            let weight = if matches!(site.kind, SiteKind::Call { .. }) { u32::MAX } else { 1 };
            if !std::mem::replace(&mut counted[site.snapshot.0 as usize], true) {
                let values = graph.snapshots[site.snapshot.0 as usize].values();
                values.for_each(|ssa| demand[ssa.0 as usize] = demand[ssa.0 as usize].saturating_add(weight));
            }
        }
        let home = |(node, &demand): (&crate::graph::Node, &u32)| {
            let worthwhile = demand >= if node.in_loop { 3 * SHARED_BY } else { SHARED_BY };
            (worthwhile && !matches!(node.op, Op::Const(_))).then(|| {
                next += 1;
                next - 1
            })
        };
        let homes: Vec<Option<u32>> = graph.nodes.iter().zip(&demand).map(home).collect();
        let mut most_spilled = 0;
        for (snapshot, _) in graph.snapshots.iter_mut().zip(&counted).filter(|entry| *entry.1) {
            let is_loose =
                |ssa: &Ssa| homes[ssa.0 as usize].is_none() && !matches!(graph.nodes[ssa.0 as usize].op, Op::Const(_));
            let mut spilled: Vec<Ssa> = snapshot.values().filter(is_loose).collect();
            spilled.sort_unstable();
            spilled.dedup();
            most_spilled = most_spilled.max(spilled.len() as u32);
            snapshot.spilled = spilled;
        }
        let has = |wanted: fn(Op) -> bool| graph.nodes.iter().zip(&live).any(|(node, &live)| live && wanted(node.op));
        let makes_calls = has(|op| matches!(op, Op::Call(_)));
        let allocates =
            has(|op| matches!(op, Op::Allocate { .. } | Op::BoxFloat | Op::Unpark(_) | Op::Leaf(_) | Op::Rarely(_)));
        Layout {
            live,
            used_snapshots: counted,
            homes,
            parking,
            spills: next,
            words: next + most_spilled,
            makes_calls,
            allocates,
        }
    }
}

/// The nodes that effects and control depend on, and the sites among them.
fn find_live(graph: &Graph) -> (Vec<bool>, Vec<SiteId>) {
    let (mut live, mut sites, mut pending) = (vec![false; graph.nodes.len()], Vec::new(), Vec::new());
    for block in &graph.blocks {
        pending.extend(block.nodes.iter().filter(|&&ssa| graph[ssa].op.has_effect()));
        sites.extend(block.nodes.iter().filter_map(|&ssa| graph[ssa].op.site()));
        match block.end {
            End::Branch { test: ssa, .. } | End::Switch { key: ssa, .. } | End::Return(ssa) => pending.push(ssa),
            End::Exit(site) => sites.push(site),
            End::Jump { .. } | End::Open => {}
        }
    }
    let mut seen = vec![false; graph.snapshots.len()];
    for snapshot in sites.iter().map(|site| graph.sites[site.0 as usize].snapshot.0 as usize) {
        if !std::mem::replace(&mut seen[snapshot], true) {
            pending.extend(graph.snapshots[snapshot].values());
        }
    }
    while let Some(ssa) = pending.pop() {
        if !std::mem::replace(&mut live[ssa.0 as usize], true) {
            pending.extend(&graph[ssa].inputs);
        }
    }
    (live, sites)
}
