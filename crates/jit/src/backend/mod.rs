//! From a graph to x86-64 code, in a few passes that are each linear in practice.
//!
//! The builder has done the optimising, so what is left is to [order] the blocks, [select]
//! instructions, find what is [live](liveness), and [emit] them while handing out [registers]. An exit
//! costs its fast path nothing: the registers are saved wholesale, and a table says what was in them.

mod calls;
mod emit;
mod inst;
mod liveness;
mod moves;
mod order;
mod registers;
mod select;
mod slow;
mod x64;

use crate::graph::{Graph, Ssa};
use crate::layout::Layout;
use crate::site::SiteId;

/// The registers as an exit saved them.
pub type Registers = [u64; x64::Reg::COUNT];

/// What code needs to know of the VM and of itself.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub vm: usize,
    pub machine: usize,
    /// Of what is being thrown.
    pub unwinding: usize,
    /// Whether the code takes over a running frame.
    pub at_loop: bool,
    /// Whether the frame says when it is in no call.
    pub profiled: bool,
}

pub struct Assembled {
    /// An [`Entry`](balas_vm::tier::Entry). It runs at any address.
    pub bytes: Vec<u8>,
    /// From each of these offsets on, the nearest site.
    pub positions: Vec<(u32, SiteId)>,
}

/// Where the code keeps the values that its sites describe.
pub struct Places {
    /// The word of the frame that has each value for as long as it lives, if one does.
    pub homes: Vec<Option<u32>>,
    /// The register that has any other value at an exit. It is sorted.
    pub held: Vec<(SiteId, Ssa, u8)>,
}

/// Whether this processor can run the code, as any since about 2015 can.
pub fn is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

pub fn compile(graph: &Graph, layout: &Layout, addresses: Addresses) -> (Assembled, Places) {
    let order = order::Order::of(graph);
    let body = select::select(graph, layout, &order);
    let lives = liveness::Lives::of(graph, layout, &order, &body);
    let plan = emit::Plan { graph, layout, order: &order, body: &body, lives: &lives, addresses };
    // A value is stored where it is made, but only later code shows that it must be. So the first run is for
    // finding the frame, and the second, which decides everything in the same way, is kept.
    let (.., frame) = emit::run(plan, registers::Frame::new(graph, layout));
    let (code, mut held, frame) = emit::run(plan, frame);
    held.sort_unstable();
    (code, Places { homes: frame.homes, held })
}
