//! The SSA graph. It is low-level: the builder has already specialised every Ruby operation, so the
//! graph is also the snapshot that the compiler thread works from, without touching the VM.

use crate::site::{Site, SiteId, Snapshot};
use balas_vm::Map;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ssa(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub u32);

impl Ssa {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a value is held, and what is known of it wherever it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Nothing,
    /// Any Ruby value, or a machine word.
    Word,
    /// A small integer in this range. It keeps its tag, which most operations do not mind.
    Small(i64, i64),
    /// A small integer that is yet to get its tag bit.
    Doubled,
    /// The address of an object.
    Heap,
    Float,
    Bool,
}

impl Ty {
    pub const SMALL: Ty = Ty::Small(balas_vm::Value::MIN_INT, balas_vm::Value::MAX_INT);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    /// On words, unsigned and by something other than zero.
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    /// Arithmetic.
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Unsigned less-than.
    Below,
    /// One of two floats is NaN.
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    U8,
    U32,
    Word,
}

/// The parameters of an [`Entry`](balas_vm::tier::Entry). At a loop, the last is the environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Registers = 1,
    Context,
    Block,
    Outer,
    Env,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// In no block: it is made where it is used.
    Const(u64),
    Parameter(Parameter),
    Phi,
    /// On two words, two floats or two truths.
    Arith(Arith),
    /// Signed, with an `Overflowed` to say whether it wrapped.
    Checked(Arith),
    Overflowed,
    Compare(Cond),
    Not,
    Unary(Unary),
    IntToFloat,
    /// Of one that is in range.
    FloatToInt,
    Select,
    Load(Width, i32),
    /// Inputs: address, value.
    Store(Width, i32),
    /// Leaves unless the input is `expected`.
    Guard {
        expected: bool,
        exit: SiteId,
    },
    BoxFloat {
        may_be_nan: bool,
    },
    /// Leaves unless the input is a Float, and for a NaN at the second site, which has the same snapshot.
    UnboxFloat {
        exit: SiteId,
        nan: Option<SiteId>,
    },
    /// A cell from the run whose cursor is at this address.
    Allocate {
        size: u32,
        cursor: usize,
    },
    /// Inputs: owner, value, and for an array the slot's address.
    Barrier,
    /// The address of the frame's room for outgoing arguments.
    Buffer,
    /// Sets aside a local that only a Binding could still read.
    Park(u32),
    Unpark(u32),
    /// Calls a function that has no effect, besides allocating. It takes floats if it gives one.
    Leaf(usize),
    /// If the first input is true, calls a function that runs no Ruby code with the other two.
    Rarely(usize),
    /// Calls the first input with the rest. Anything may happen.
    Call(SiteId),
}

impl Op {
    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(self, Store(..) | Guard { .. } | UnboxFloat { .. } | Barrier | Park(_) | Rarely(_) | Call(_))
    }

    pub fn site(self) -> Option<SiteId> {
        match self {
            Op::Guard { exit: site, .. } | Op::UnboxFloat { exit: site, .. } | Op::Call(site) => Some(site),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    /// For a phi, one for each jump to its block.
    pub inputs: SmallVec<Ssa, 4>,
}

#[derive(Clone, Debug)]
pub enum End {
    /// Not finished, or never reached.
    Open,
    /// To a block with phis, of which this is the `edge`th predecessor.
    Jump {
        to: BlockId,
        edge: usize,
    },
    /// To blocks with no other predecessor.
    Branch {
        test: Ssa,
        yes: BlockId,
        no: BlockId,
    },
    Switch {
        key: Ssa,
        cases: Vec<(u64, BlockId)>,
        otherwise: BlockId,
    },
    Return(Ssa),
    Exit(SiteId),
}

impl End {
    /// Each once, the likeliest first.
    pub fn successors(&self) -> SmallVec<BlockId, 2> {
        match *self {
            End::Jump { to, .. } => [to].into(),
            End::Branch { yes, no, .. } => [yes, no].into(),
            End::Switch { ref cases, otherwise, .. } => {
                let mut all: SmallVec<_, _> = cases.iter().map(|case| case.1).chain([otherwise]).collect();
                all.sort_unstable_by_key(|block: &BlockId| block.0);
                all.dedup();
                all
            }
            End::Open | End::Return(_) | End::Exit(_) => SmallVec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The nearest block that every path to this one passes through.
    pub dominator: BlockId,
    pub phis: Vec<Ssa>,
    pub nodes: Vec<Ssa>,
    pub end: End,
}

/// Blocks are in an order in which each comes after those that dominate it.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub sites: Vec<Site>,
    pub snapshots: Vec<Snapshot>,
    pub buffer_words: u32,
    pub parked: u32,
    constants: Map<(u64, bool), Ssa>,
}

impl std::ops::Index<Ssa> for Graph {
    type Output = Node;

    fn index(&self, ssa: Ssa) -> &Node {
        &self.nodes[ssa.0 as usize]
    }
}

impl Graph {
    pub fn add(&mut self, op: Op, ty: Ty, inputs: &[Ssa]) -> Ssa {
        self.nodes.push(Node { op, ty, inputs: inputs.into() });
        Ssa(self.nodes.len() as u32 - 1)
    }

    /// The one node for a word, or for a float with these bits.
    pub fn constant(&mut self, bits: u64, is_float: bool) -> Ssa {
        self.constants.get(&(bits, is_float)).copied().unwrap_or_else(|| {
            let ssa = self.add(Op::Const(bits), if is_float { Ty::Float } else { Ty::Word }, &[]);
            self.constants.insert((bits, is_float), ssa);
            ssa
        })
    }

    pub fn bits(&self, ssa: Ssa) -> Option<u64> {
        if let Op::Const(bits) = self[ssa].op { Some(bits) } else { None }
    }

    /// Its bits, if it is a constant that an instruction can hold.
    pub fn immediate(&self, ssa: Ssa) -> Option<i32> {
        i32::try_from(self.bits(ssa)? as i64).ok()
    }

    /// Whether it is made afresh wherever it is used, and so lives nowhere.
    pub fn is_remade(&self, ssa: Ssa) -> bool {
        matches!(self[ssa].op, Op::Const(_) | Op::Buffer)
    }

    /// A block that is reached from these.
    pub fn add_block(&mut self, from: impl IntoIterator<Item = BlockId>) -> BlockId {
        let dominator = from.into_iter().reduce(|a, b| self.common_dominator(a, b)).unwrap_or(BlockId(0));
        self.blocks.push(Block { dominator, phis: Vec::new(), nodes: Vec::new(), end: End::Open });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if a.0 > b.0 { &mut a } else { &mut b };
            *later = self.blocks[later.index()].dominator;
        }
        a
    }

    pub fn block(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.0 as usize]
    }
}
