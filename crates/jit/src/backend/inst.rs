//! Instructions as they have been selected: each is one or a few of the machine's, on values of the graph.

use super::x64::{Cc, Size};
use crate::graph::{Arith, BlockId, End, Graph, Parameter, Ssa, Unary};
use crate::site::SiteId;

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Ssa,
    /// And how far to shift it left.
    pub index: Option<(Ssa, u8)>,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Value(Ssa),
    Memory(Size, Address),
}

/// What sets the flags.
#[derive(Clone, Copy)]
pub enum Comparison {
    Words(Operand, Ssa),
    Bits(Operand, i32),
    Floats(Ssa, Ssa),
    /// They are unequal if the zero flag is set.
    FloatsEqual(Ssa, Ssa),
    /// The instruction before has.
    Done,
}

#[derive(Clone, Copy)]
pub struct Test(pub Comparison, pub Cc);

impl Test {
    pub fn negated_if(self, negate: bool) -> Test {
        Test(self.0, self.1.negated_if(negate))
    }
}

#[derive(Clone, Copy)]
pub enum Inst {
    Parameter(Parameter),
    /// It sets the overflow flag.
    Arith(Arith, Ssa, Ssa),
    Float(Arith, Ssa, Ssa),
    AddressOf(Address),
    LowestBit(Ssa),
    Truth(Test),
    Unary(Unary, Ssa),
    IntToFloat(Ssa),
    FloatToInt(Ssa),
    Select(Test, Ssa, Ssa),
    Load(Size, Address),
    Store(Size, Address, Ssa),
    /// Leaves if the test holds.
    ExitIf(Test, SiteId),
    BoxFloat {
        number: Ssa,
        may_be_nan: bool,
    },
    UnboxFloat(Ssa, SiteId, Option<SiteId>),
    Allocate {
        size: u32,
        cursor: usize,
    },
    Barrier {
        owner: Ssa,
        value: Ssa,
        slot: Option<Address>,
    },
    Park(u32, Ssa),
    Unpark(u32),
    /// These two take the inputs of their node.
    Leaf(usize),
    Call(SiteId),
    Rarely(usize, Test, Ssa, Ssa),
    /// Ends a block that ends in a branch.
    Branch(Test),
    /// Ends any other.
    End,
}

/// Each block's instructions, with the node that each is for.
pub struct Body(pub Vec<Vec<(Ssa, Inst)>>);

impl Address {
    fn uses(self, visit: &mut impl FnMut(Ssa)) {
        visit(self.base);
        self.index.inspect(|&(index, _)| visit(index));
    }
}

impl Test {
    fn uses(self, visit: &mut impl FnMut(Ssa)) {
        match self.0 {
            Comparison::Words(Operand::Value(value), _) | Comparison::Bits(Operand::Value(value), _) => visit(value),
            Comparison::Words(Operand::Memory(_, address), _) | Comparison::Bits(Operand::Memory(_, address), _) => {
                address.uses(visit)
            }
            Comparison::Floats(value, _) | Comparison::FloatsEqual(value, _) => visit(value),
            Comparison::Done => {}
        }
        if let Comparison::Words(_, second) | Comparison::Floats(_, second) | Comparison::FloatsEqual(_, second) =
            self.0
        {
            visit(second);
        }
    }
}

impl Inst {
    /// Visits its operands. What its site describes, and what a jump passes to phis, are not among them.
    pub fn uses(&self, graph: &Graph, (block, node): (BlockId, Ssa), mut visit: impl FnMut(Ssa)) {
        match *self {
            Inst::Arith(_, a, b) | Inst::Float(_, a, b) => [a, b].into_iter().for_each(visit),
            Inst::LowestBit(a) | Inst::Unary(_, a) | Inst::IntToFloat(a) | Inst::FloatToInt(a) => visit(a),
            Inst::BoxFloat { number: a, .. } | Inst::UnboxFloat(a, ..) | Inst::Park(_, a) => visit(a),
            Inst::AddressOf(address) | Inst::Load(_, address) => address.uses(&mut visit),
            Inst::Store(_, address, value) => {
                address.uses(&mut visit);
                visit(value);
            }
            Inst::Truth(test) | Inst::ExitIf(test, _) | Inst::Branch(test) => test.uses(&mut visit),
            Inst::Select(test, a, b) | Inst::Rarely(_, test, a, b) => {
                test.uses(&mut visit);
                [a, b].into_iter().for_each(visit);
            }
            Inst::Barrier { owner, value, slot } => {
                slot.inspect(|slot| slot.uses(&mut visit));
                [owner, value].into_iter().for_each(visit);
            }
            Inst::Leaf(_) | Inst::Call(_) => graph[node].inputs.iter().copied().for_each(visit),
            Inst::End => {
                if let End::Switch { key: value, .. } | End::Return(value) = graph.blocks[block.index()].end {
                    visit(value);
                }
            }
            Inst::Parameter(_) | Inst::Allocate { .. } | Inst::Unpark(_) => {}
        }
    }

    pub fn site(&self, graph: &Graph, block: BlockId) -> Option<SiteId> {
        match (*self, &graph.blocks[block.index()].end) {
            (Inst::ExitIf(_, site) | Inst::UnboxFloat(_, site, _) | Inst::Call(site), _)
            | (Inst::End, &End::Exit(site)) => Some(site),
            _ => None,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self, Inst::Leaf(_) | Inst::Call(_) | Inst::Unpark(_))
    }
}
