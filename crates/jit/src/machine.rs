//! One piece of machine code, as a heap object: it lives while a code has it installed or a frame
//! is running it, and keeps alive the objects that it refers to.

use crate::Jit;
use crate::backend::Places;
use crate::build::Target;
use crate::graph::Graph;
use crate::layout::Layout;
use crate::memory::CodeBlock;
use crate::site::{Located, SharedParts, Site, SiteKind, Snapshot, Spot};
use balas_vm::tier::Entry;
use balas_vm::{Code, Gc, Map, Marker, Record, Value};
use std::cell::{Cell, OnceCell};
use std::rc::Weak;

pub type Machine = Gc<MachineData>;

pub struct MachineData {
    pub jit: Weak<Jit>,
    pub vm: *mut balas_vm::Vm,
    pub target: Target,
    pub roots: Vec<Value>,
    pub shapes: Vec<balas_vm::ShapeId>,
    /// Every assumption that it was built on still holds.
    pub valid: Cell<bool>,
    /// Set once the compiler thread is done.
    pub product: OnceCell<Product>,
}

pub struct Product {
    pub code: CodeBlock,
    pub size: usize,
    /// From each of these offsets on, the nearest site.
    pub positions: Vec<(u32, crate::site::SiteId)>,
    pub frames: FrameMaps,
    /// How often each site has been an exit.
    pub exit_counts: Vec<Cell<u32>>,
}

/// How to read a frame of the code at each of its sites.
#[derive(Default)]
pub struct FrameMaps {
    pub sites: Box<[Site]>,
    pub snapshots: Vec<Located>,
    pub constants: Vec<u64>,
    /// See [`Places`].
    pub held: Box<[(crate::site::SiteId, crate::graph::Ssa, u8)]>,
    /// See [`Layout`].
    pub parking: u32,
    pub makes_calls: bool,
}

impl FrameMaps {
    pub fn new(graph: Graph, layout: &Layout, Places { homes, held }: Places) -> FrameMaps {
        let (mut constants, mut positions, mut shared) = (Vec::new(), Map::default(), SharedParts::default());
        let mut locate = |snapshot: &Snapshot| {
            snapshot.locate(&mut shared, |ssa| match graph.bits(ssa) {
                Some(bits) => Spot::Constant(*positions.entry(bits).or_insert_with(|| {
                    constants.push(bits);
                    constants.len() as u32 - 1
                })),
                None => homes[ssa.index()].map_or(Spot::Held(ssa), Spot::Word),
            })
        };
        let snapshots = graph.snapshots.iter().zip(&layout.used_snapshots);
        let snapshots =
            snapshots.map(|(snapshot, &used)| if used { locate(snapshot) } else { Located::default() }).collect();
        FrameMaps {
            sites: graph.sites.as_slice().into(),
            snapshots,
            constants,
            held: held.into(),
            parking: layout.parking,
            makes_calls: layout.makes_calls,
        }
    }
}

impl Record for MachineData {
    const NAME: &'static str = "machine code";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.roots);
        self.shapes.iter().for_each(|&shape| marker.mark_shape(shape));
    }
}

impl MachineData {
    pub fn entry(&self) -> Option<Entry> {
        // SAFETY: the back end compiles to this signature.
        self.product.get().map(|product| unsafe { std::mem::transmute::<usize, Entry>(product.code.address()) })
    }

    /// Visits the logical frames of the site nearest to `offset` in the code, innermost first.
    pub fn visit_frames_near(&self, offset: usize, visit: &mut dyn FnMut(Code, usize)) {
        let Product { positions, frames, .. } = self.finished();
        let nearest = positions.iter().rfind(|entry| entry.0 as usize <= offset).or(positions.first());
        let Some(site) = nearest.map(|entry| frames.sites[entry.1.index()]) else { return visit(self.target.code, 0) };
        for (depth, frame) in frames.snapshots[site.snapshot.index()].frames.iter().rev().enumerate() {
            match site.kind {
                SiteKind::Exit { code, pc, .. } if depth == 0 && code == frame.code => visit(code, pc as usize),
                _ => visit(frame.code, frame.pc as usize),
            }
        }
    }

    /// Only for code that has run.
    pub fn finished(&self) -> &Product {
        self.product.get().expect("code that runs is finished")
    }
}
