//! Chooses instructions, from the last node to the first, so that one which its users have absorbed is dropped.

use super::inst::{Address, Body, Comparison, Inst, Operand, Test};
use super::order::Order;
use super::x64::{Cc, Size};
use crate::graph::{Arith, Cond, End, Graph, Op, Ssa, Ty, Width};
use crate::layout::Layout;

struct Selector<'a> {
    graph: &'a Graph,
    /// Whether something after the current node takes the value from a register.
    needed: Vec<bool>,
    /// Two nodes have the same number if they are in one block with no write to memory between them.
    epochs: Vec<u32>,
    epoch: u32,
}

pub fn select(graph: &Graph, layout: &Layout, order: &Order) -> Body {
    let mut selector =
        Selector { graph, needed: vec![false; graph.nodes.len()], epochs: vec![0; graph.nodes.len()], epoch: 0 };
    let mut last_epochs = vec![0; graph.blocks.len()];
    for (block, last) in graph.blocks.iter().zip(&mut last_epochs) {
        selector.epoch += 1;
        for &node in &block.nodes {
            selector.epochs[node.index()] = selector.epoch;
            selector.epoch += u32::from(matches!(
                graph[node].op,
                Op::Store(..) | Op::Barrier | Op::Rarely(_) | Op::Leaf(_) | Op::Call(_)
            ));
        }
        *last = selector.epoch;
        let carried = block.phis.iter().filter(|phi| layout.live[phi.index()]).flat_map(|&phi| &graph[phi].inputs);
        carried.for_each(|input| selector.needed[input.index()] = true);
    }
    layout.described.iter().flatten().for_each(|value| selector.needed[value.index()] = true);

    let mut body = vec![Vec::new(); graph.blocks.len()];
    for &id in order.blocks.iter().rev() {
        let (block, insts) = (&graph.blocks[id.index()], &mut body[id.index()]);
        insts.reserve(block.nodes.len() + 1);
        let mut add = |selector: &mut Selector, node: Ssa, inst: Inst| {
            inst.uses(graph, (id, node), |operand| selector.needed[operand.index()] = true);
            insts.push((node, inst));
        };
        selector.epoch = last_epochs[id.index()];
        let last = if let End::Branch { test, .. } = block.end { Inst::Branch(selector.test(test)) } else { Inst::End };
        add(&mut selector, Ssa(0), last);
        for &node in block.nodes.iter().rev() {
            // A checked operation may be wanted for its flag alone.
            let is_kept =
                graph[node].op.has_effect() || matches!(graph[node].op, Op::Checked(_)) && layout.live[node.index()];
            if (is_kept || selector.needed[node.index()]) && !graph.is_remade(node) {
                selector.epoch = selector.epochs[node.index()];
                let inst = selector.inst(node);
                add(&mut selector, node, inst);
            }
        }
        insts.reverse();
    }
    Body(body)
}

fn size(width: Width) -> Size {
    match width {
        Width::U8 => Size::Byte,
        Width::U32 => Size::Half,
        Width::Word => Size::Word,
    }
}

impl Selector<'_> {
    fn parts(&self, node: Ssa) -> (Op, &[Ssa]) {
        (self.graph[node].op, &self.graph[node].inputs)
    }

    fn inst(&self, node: Ssa) -> Inst {
        match self.parts(node) {
            (Op::Parameter(which), _) => Inst::Parameter(which),
            (Op::Arith(arith), &[a, b]) if self.graph[node].ty == Ty::Float => Inst::Float(arith, a, b),
            (Op::Arith(Arith::And), &[a, b]) if matches!(self.parts(b), (Op::Arith(Arith::Sub), &[zero, same]) if same == a && self.graph.bits(zero) == Some(0)) => {
                Inst::LowestBit(a)
            }
            (Op::Arith(Arith::Add), _) => Inst::AddressOf(self.sum(node)),
            (Op::Arith(arith) | Op::Checked(arith), &[a, b]) => Inst::Arith(arith, a, b),
            (Op::Compare(_) | Op::Not | Op::Overflowed, _) => Inst::Truth(self.test(node)),
            (Op::Unary(unary), &[a]) => Inst::Unary(unary, a),
            (Op::IntToFloat, &[a]) => Inst::IntToFloat(a),
            (Op::FloatToInt, &[a]) => Inst::FloatToInt(a),
            (Op::Select, &[test, yes, no]) => Inst::Select(self.test(test), yes, no),
            (Op::Load(width, offset), &[base]) => Inst::Load(size(width), self.address(base, offset)),
            (Op::Store(width, offset), &[base, value]) => Inst::Store(size(width), self.address(base, offset), value),
            (Op::Guard { expected, exit }, &[test]) => Inst::ExitIf(self.test(test).negated_if(expected), exit),
            (Op::BoxFloat { may_be_nan }, &[number]) => Inst::BoxFloat { number, may_be_nan },
            (Op::UnboxFloat { exit, nan }, &[a]) => Inst::UnboxFloat(a, exit, nan),
            (Op::Allocate { size, cursor }, _) => Inst::Allocate { size, cursor },
            (Op::Barrier, &[owner, value, ref slot @ ..]) => {
                Inst::Barrier { owner, value, slot: slot.first().map(|&slot| self.address(slot, 0)) }
            }
            (Op::Park(place), &[value]) => Inst::Park(place, value),
            (Op::Unpark(place), _) => Inst::Unpark(place),
            (Op::Leaf(function), _) => Inst::Leaf(function),
            (Op::Rarely(function), &[test, a, b]) => Inst::Rarely(function, self.test(test), a, b),
            (Op::Call(site), _) => Inst::Call(site),
            (op, _) => unreachable!("{op:?} has other inputs"),
        }
    }

    fn address(&self, base: Ssa, offset: i32) -> Address {
        let sum =
            (self.graph[base].op == Op::Arith(Arith::Add) && self.graph[base].ty == Ty::Word).then(|| self.sum(base));
        let folded = sum.and_then(|sum| Some(Address { offset: sum.offset.checked_add(offset)?, ..sum }));
        folded.unwrap_or(Address { base, index: None, offset })
    }

    /// An addition, with as much of its operands as an address can do.
    fn sum(&self, node: Ssa) -> Address {
        let (a, b) = (self.graph[node].inputs[0], self.graph[node].inputs[1]);
        let shifted = |value| match self.parts(value) {
            (Op::Arith(Arith::Shl), &[index, count]) if let Some(count @ 1..=3) = self.graph.immediate(count) => {
                (index, count as u8)
            }
            _ => (value, 0),
        };
        match (self.graph.immediate(b), shifted(a)) {
            (Some(offset), (half, 1)) => Address { base: half, index: Some((half, 0)), offset },
            (Some(offset), _) => Address {
                offset,
                ..if self.needed[a.index()] { Address { base: a, index: None, offset } } else { self.indexed(a) }
            },
            (None, _) => match self.parts(b) {
                (Op::Arith(Arith::Add), &[term, constant]) if let Some(offset) = self.graph.immediate(constant) => {
                    Address { base: a, index: Some(shifted(term)), offset }
                }
                _ => Address { base: a, index: Some(shifted(b)), offset: 0 },
            },
        }
    }

    /// `value` as an address with no offset.
    fn indexed(&self, value: Ssa) -> Address {
        let sum = (self.graph[value].op == Op::Arith(Arith::Add) && self.graph[value].ty == Ty::Word)
            .then(|| self.sum(value));
        sum.filter(|sum| sum.offset == 0).unwrap_or(Address { base: value, index: None, offset: 0 })
    }

    /// The memory that `value` was loaded from, if that is as good.
    fn operand(&self, value: Ssa) -> Operand {
        match self.parts(value) {
            (Op::Load(width, offset), &[base])
                if !self.needed[value.index()] && self.epochs[value.index()] == self.epoch =>
            {
                Operand::Memory(size(width), self.address(base, offset))
            }
            _ => Operand::Value(value),
        }
    }

    fn test(&self, node: Ssa) -> Test {
        match self.parts(node) {
            (Op::Not, &[test]) => self.test(test).negated_if(true),
            (Op::Overflowed, _) => Test(Comparison::Done, Cc::OVERFLOW),
            (Op::Compare(cond), &[a, b]) if self.graph[a].ty == Ty::Float => match cond {
                Cond::Eq | Cond::Ne => Test(Comparison::FloatsEqual(a, b), Cc::NOT_EQUAL.negated_if(cond == Cond::Ne)),
                Cond::Unordered => Test(Comparison::Floats(a, b), Cc::UNORDERED),
                // These two conditions are false for a NaN.
                Cond::Gt => Test(Comparison::Floats(a, b), Cc::ABOVE),
                Cond::Ge => Test(Comparison::Floats(a, b), Cc::NOT_BELOW),
                Cond::Lt | Cond::Below => Test(Comparison::Floats(b, a), Cc::ABOVE),
                Cond::Le => Test(Comparison::Floats(b, a), Cc::NOT_BELOW),
            },
            (Op::Compare(cond), &[a, b]) => self.compare(cond, a, b),
            _ => Test(Comparison::Bits(Operand::Value(node), 1), Cc::NOT_EQUAL),
        }
    }

    fn compare(&self, cond: Cond, a: Ssa, b: Ssa) -> Test {
        let (forwards, backwards) = match cond {
            Cond::Eq => (Cc::EQUAL, Cc::EQUAL),
            Cond::Ne => (Cc::NOT_EQUAL, Cc::NOT_EQUAL),
            Cond::Lt => (Cc::LESS, Cc::GREATER),
            Cond::Le => (Cc::NOT_GREATER, Cc::NOT_LESS),
            Cond::Gt => (Cc::GREATER, Cc::LESS),
            Cond::Ge => (Cc::NOT_LESS, Cc::NOT_GREATER),
            Cond::Below => (Cc::BELOW, Cc::ABOVE),
            Cond::Unordered => unreachable!("only floats can be"),
        };
        let is_equality = matches!(cond, Cond::Eq | Cond::Ne);
        if let (Op::Arith(Arith::And), &[bits, mask], Some(0), true) =
            (self.parts(a).0, self.parts(a).1, self.graph.bits(b), is_equality)
            && let Some(mask) = self.graph.immediate(mask)
        {
            let operand = match self.operand(bits) {
                Operand::Memory(Size::Byte, _) if !(0..256).contains(&mask) => Operand::Value(bits),
                Operand::Memory(Size::Half, _) if mask < 0 => Operand::Value(bits),
                operand => operand,
            };
            return Test(Comparison::Bits(operand, mask), forwards);
        }
        // A narrow operand is compared as it is, which is only the same for a constant that it could be.
        let against = |value, other| match (self.operand(value), self.graph.immediate(other)) {
            (memory @ Operand::Memory(Size::Word, _), _) => memory,
            (memory @ Operand::Memory(size, _), Some(constant @ 0..))
                if is_equality && (size == Size::Half || constant < 128) =>
            {
                memory
            }
            _ => Operand::Value(value),
        };
        match (against(a, b), against(b, a)) {
            (Operand::Value(_), second) if self.graph.bits(a).is_some() || matches!(second, Operand::Memory(..)) => {
                Test(Comparison::Words(second, a), backwards)
            }
            (first, _) => Test(Comparison::Words(first, b), forwards),
        }
    }
}
