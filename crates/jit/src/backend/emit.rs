//! The walk over blocks and instructions, and the code for those that stay within the function.

use super::inst::{Body, Comparison, Inst, Operand, Test};
use super::liveness::Lives;
use super::moves::Place;
use super::order::Order;
use super::registers::{Contents, Frame, frame_word};
use super::x64::{Alu, Assembler, Cc, FloatOp, Label, Reg, Rm, Shift, Size};
use super::{Addresses, Assembled};
use crate::graph::{Arith, BlockId, End, Graph, Ssa, Unary};
use crate::layout::Layout;
use crate::runtime;
use crate::site::SiteId;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub graph: &'a Graph,
    pub layout: &'a Layout,
    pub order: &'a Order,
    pub body: &'a Body,
    pub lives: &'a Lives,
    pub addresses: Addresses,
}

pub struct Emitter<'a> {
    pub plan: Plan<'a>,
    pub code: Assembler,
    pub frame: Frame,
    pub contents: Contents,
    /// The registers that the current instruction is using, by number.
    pub locked: u32,
    pub position: u32,
    /// The values that end at that position.
    pub ending: &'a [(u32, Ssa)],
    /// The positions of the innermost loop around it.
    pub current_loop: Range<u32>,
    /// By block, what it finds in registers.
    pub entries: Vec<Option<Contents>>,
    pub phi_registers: Vec<Option<Reg>>,
    pub shared: super::calls::Shared,
    pub held: Vec<(SiteId, Ssa, u8)>,
    pub positions: Vec<(u32, SiteId)>,
    labels: Vec<Label>,
    /// The block that the code so far runs into.
    falls_into: Option<BlockId>,
}

pub fn run(plan: Plan, frame: Frame) -> (Assembled, Vec<(SiteId, Ssa, u8)>, Frame) {
    let (mut code, graph) = (Assembler::default(), plan.graph);
    let mut emitter = Emitter {
        plan,
        labels: graph.blocks.iter().map(|_| code.label()).collect(),
        shared: super::calls::Shared::new(&mut code),
        code,
        frame,
        contents: Contents::EMPTY,
        locked: 0,
        position: 0,
        ending: &[],
        current_loop: 0..0,
        entries: vec![None; graph.blocks.len()],
        phi_registers: vec![None; graph.nodes.len()],
        held: Vec::new(),
        positions: Vec::new(),
        falls_into: Some(BlockId(0)),
    };
    emitter.prologue();
    let mut ends = &plan.lives.ends[..];
    for (place, &block) in plan.order.blocks.iter().enumerate() {
        emitter.enter(block);
        for &(node, inst) in &plan.body.0[block.index()] {
            let count = ends.iter().take_while(|end| end.0 == emitter.position).count();
            ((emitter.ending, ends), emitter.locked) = (ends.split_at(count), 0);
            match inst {
                Inst::Branch(_) | Inst::End => emitter.end(block, inst, plan.order.blocks.get(place + 1).copied()),
                _ => {
                    emitter.inst(node, inst);
                    emitter.keep(node);
                }
            }
            emitter.release(None);
            emitter.position += 1;
        }
    }
    emitter.finish_shared();
    (Assembled { bytes: emitter.code.finish(), positions: emitter.positions }, emitter.held, emitter.frame)
}

impl Emitter<'_> {
    pub fn loop_positions(&self, header: BlockId) -> Range<u32> {
        let Plan { order, lives, .. } = self.plan;
        lives.starts[order.places[header.index()]]..lives.starts[order.loop_ends[header.index()] + 1]
    }

    fn enter(&mut self, block: BlockId) {
        let Plan { graph, order, lives, .. } = self.plan;
        let (phis, live) = (&graph.blocks[block.index()].phis, &lives.at_start[block.index()]);
        if let Some(contents) = self.entries[block.index()] {
            self.contents = contents;
            let dead = contents.iter().filter(|(_, value)| !live.has(*value) && !phis.contains(value));
            dead.for_each(|(register, _)| self.contents.set(register, None));
        }
        self.current_loop = order.innermost[block.index()].map_or(0..0, |header| self.loop_positions(header));
        if order.is_header(block) {
            self.code.align();
        }
        self.code.bind(self.labels[block.index()]);
        phis.iter().for_each(|&phi| self.keep(phi));
    }

    fn go_to(&mut self, target: BlockId, next: Option<BlockId>) {
        self.falls_into = next.filter(|&next| next == target);
        if self.falls_into.is_none() {
            self.code.jump(self.labels[target.index()]);
        }
    }

    fn end(&mut self, block: BlockId, inst: Inst, next: Option<BlockId>) {
        let (own, is_run_into) = (&self.plan.graph.blocks[block.index()], self.falls_into.take() == Some(block));
        match (&own.end, inst) {
            (&End::Jump { to, .. }, _) => {
                let (moves, is_empty) =
                    (self.edge(block, to), self.plan.body.0[block.index()].len() == 1 && own.phis.is_empty());
                if moves.is_empty() && is_empty && !is_run_into && to != block {
                    return self.code.alias(self.labels[block.index()], self.labels[to.index()]);
                }
                self.shuffle(moves);
                self.go_to(to, next);
            }
            (&End::Branch { yes, no, .. }, Inst::Branch(test)) => {
                let (is_flipped, condition) = (next != Some(no), self.test(test));
                let (taken, other) = if is_flipped { (no, yes) } else { (yes, no) };
                self.code.jump_if(condition.negated_if(is_flipped), self.labels[taken.index()]);
                self.go_to(other, next);
            }
            (End::Switch { key, cases, otherwise }, _) => {
                let mut cases: Vec<_> = cases.iter().map(|&(key, to)| (key as i64, self.labels[to.index()])).collect();
                cases.sort_by_key(|case| case.0);
                let key = self.register(*key);
                self.switch(key, &cases, self.labels[otherwise.index()]);
            }
            (&End::Return(value), _) => self.leave(value),
            (&End::Exit(site), _) => {
                let stub = self.exit(site);
                self.code.jump(stub);
            }
            _ => self.code.trap(),
        }
        if !matches!(own.end, End::Jump { .. }) {
            own.end.successors().iter().for_each(|to| self.entries[to.index()] = Some(self.contents));
        }
    }

    /// By a table where the keys are dense, and otherwise by halving.
    fn switch(&mut self, key: Reg, cases: &[(i64, Label)], otherwise: Label) {
        let compare = |code: &mut Assembler, with: i64| {
            code.set(Reg::SCRATCH, with as u64);
            code.alu(Alu::Compare, key, Reg::SCRATCH);
        };
        match *cases {
            [(0, _), _, _, .., (last, _)] if last < 4 * cases.len() as i64 => {
                let table = self.code.label();
                let start = self.code.cold(|code| {
                    let target =
                        |wanted| cases.binary_search_by_key(&wanted, |case| case.0).map_or(otherwise, |at| cases[at].1);
                    (0..=last).for_each(|wanted| code.distance(target(wanted), Some(table)));
                });
                self.code.alias(table, start);
                compare(&mut self.code, last);
                self.code.jump_if(Cc::ABOVE, otherwise);
                self.code.mov(Reg::FLOAT_SCRATCH, key);
                self.code.lea(Reg::SCRATCH, Rm::Code(table));
                self.code.load_signed_half(key, Rm::Memory { base: Reg::SCRATCH, index: Some((key, 2)), offset: 0 });
                self.code.alu(Alu::Add, Reg::SCRATCH, key);
                self.code.mov(key, Reg::FLOAT_SCRATCH);
                self.code.jump_to(Reg::SCRATCH);
            }
            [_, _, _, _, ..] => {
                let ((lower, upper), label) = (cases.split_at(cases.len() / 2), self.code.label());
                compare(&mut self.code, upper[0].0);
                self.code.jump_if(Cc::NOT_LESS, label);
                self.switch(key, lower, otherwise);
                self.code.bind(label);
                self.switch(key, upper, otherwise);
            }
            _ => {
                for &(case, label) in cases {
                    compare(&mut self.code, case);
                    self.code.jump_if(Cc::EQUAL, label);
                }
                self.code.jump(otherwise);
            }
        }
    }

    /// Sets the flags, and returns the condition under which the test holds.
    pub fn test(&mut self, Test(comparison, condition): Test) -> Cc {
        match comparison {
            Comparison::Words(left, right) => {
                let (size, left) = self.compared(left);
                match (left, self.plan.graph.immediate(right)) {
                    (Rm::Register(left), Some(0)) => self.code.test(left, left),
                    (_, Some(right)) => self.code.alu_immediate(size, Alu::Compare, left, right),
                    (Rm::Register(left), None) => {
                        let right = self.operand(right);
                        self.code.alu(Alu::Compare, left, right);
                    }
                    (_, None) => {
                        let right = self.register(right);
                        self.code.compare_memory(size, left, right);
                    }
                }
            }
            Comparison::Bits(operand, mask) => {
                let (_, operand) = self.compared(operand);
                self.code.test_mask(operand, mask);
            }
            Comparison::Floats(a, b) => {
                let (a, b) = (self.register(a), self.operand(b));
                self.code.compare_floats(a, b);
            }
            Comparison::FloatsEqual(a, b) => {
                let (a, b) = (self.register(a), self.register(b));
                self.code.floats_equal(Reg::FLOAT_SCRATCH, a, b);
                self.code.mov(Reg::SCRATCH, Reg::FLOAT_SCRATCH);
                self.code.test(Reg::SCRATCH, Reg::SCRATCH);
            }
            Comparison::Done => {}
        }
        condition
    }

    fn compared(&mut self, operand: Operand) -> (Size, Rm) {
        match operand {
            Operand::Value(value) => (Size::Word, self.register(value).into()),
            Operand::Memory(size, address) => (size, self.address(address)),
        }
    }

    fn inst(&mut self, node: Ssa, inst: Inst) {
        match inst {
            Inst::Parameter(_) | Inst::Branch(_) | Inst::End => {}
            Inst::Arith(arith @ (Arith::Div | Arith::Rem), a, b) => self.divide(node, arith == Arith::Rem, a, b),
            Inst::Arith(arith, a, b) => self.arith(node, arith, a, b),
            Inst::Float(arith, a, b) => {
                let operation = match arith {
                    Arith::Add => FloatOp::ADD,
                    Arith::Sub => FloatOp::SUB,
                    Arith::Mul => FloatOp::MUL,
                    _ => FloatOp::DIV,
                };
                let (a, b, result) = (self.register(a), self.operand(b), self.last_result(node));
                self.code.float(operation, result, a, b);
            }
            Inst::AddressOf(address) => {
                let (address, result) = (self.address(address), self.last_result(node));
                self.code.lea(result, address);
            }
            Inst::LowestBit(a) | Inst::IntToFloat(a) | Inst::FloatToInt(a) | Inst::Unary(_, a) => {
                let (a, result) = (self.register(a), self.last_result(node));
                let mut logical = |operation, mask| {
                    let mask = self.code.constant(mask);
                    self.code.float(operation, result, a, mask);
                };
                match inst {
                    Inst::Unary(Unary::Neg, _) => logical(FloatOp::XOR, 1 << 63),
                    Inst::Unary(Unary::Abs, _) => logical(FloatOp::AND, u64::MAX >> 1),
                    Inst::Unary(Unary::Sqrt, _) => self.code.float(FloatOp::SQRT, result, a, a),
                    Inst::Unary(rounding, _) => self.code.round(result, a, rounding == Unary::Ceil),
                    Inst::IntToFloat(_) => self.code.int_to_float(result, a),
                    Inst::FloatToInt(_) => self.code.float_to_int(result, a),
                    _ => self.code.lowest_bit(result, a),
                }
            }
            Inst::Truth(test) => {
                let (condition, result) = (self.test(test), self.last_result(node));
                self.code.set_if(condition, result);
            }
            Inst::Select(test, yes, no) => {
                let (condition, yes, result) = (self.test(test), self.register(yes), self.result_from(node, no));
                self.code.move_if(condition, result, yes);
            }
            Inst::Load(size, address) => {
                let (address, result) = (self.address(address), self.last_result(node));
                self.code.load(size, result, address);
            }
            Inst::Store(size, address, value) => {
                let (address, source) = (self.address(address), self.source(value));
                self.put(size, address, source);
            }
            Inst::ExitIf(test, site) => {
                let (condition, stub) = (self.test(test), self.exit(site));
                self.code.jump_if(condition, stub);
            }
            Inst::Park(place, value) => {
                let (word, source) = (self.plan.layout.parking + 2 * place, self.source(value));
                if self.is_float(value) {
                    self.put(Size::Word, frame_word(word), Place::Bits(runtime::PARKED_FLOAT));
                }
                self.put(Size::Word, frame_word(word + u32::from(self.is_float(value))), source);
            }
            Inst::BoxFloat { number, may_be_nan } => self.box_float(node, number, may_be_nan),
            Inst::UnboxFloat(value, site, nan) => self.unbox_float(node, value, site, nan),
            Inst::Allocate { size, cursor } => self.allocate(node, size, cursor),
            Inst::Barrier { owner, value, slot } => self.barrier(owner, value, slot),
            Inst::Rarely(function, test, a, b) => self.rarely(function, test, [a, b]),
            Inst::Unpark(place) => self.unpark(node, place),
            Inst::Leaf(function) => self.leaf(node, function),
            Inst::Call(site) => self.call_out(node, site),
        }
    }

    fn arith(&mut self, node: Ssa, arith: Arith, a: Ssa, b: Ssa) {
        let commutes = !matches!(arith, Arith::Sub | Arith::Shl | Arith::Shr);
        let is_better_first = self.plan.graph.bits(a).is_some() || self.ends_here(b) && !self.ends_here(a);
        let (a, b) = if commutes && is_better_first { (b, a) } else { (a, b) };
        let alu = match arith {
            Arith::Add => Alu::Add,
            Arith::Sub => Alu::Sub,
            Arith::And => Alu::And,
            Arith::Or => Alu::Or,
            _ => Alu::Xor,
        };
        match (arith, self.plan.graph.immediate(b)) {
            (Arith::Mul, Some(factor)) => {
                let (a, result) = (self.register(a), self.last_result(node));
                self.code.multiply_immediate(result, a, factor);
            }
            (Arith::Shl | Arith::Shr, None) => {
                let (a, count, result) = (self.register(a), self.register(b), self.last_result(node));
                self.code.shift_by(arith == Arith::Shl, result, a, count);
            }
            (_, Some(value)) => match (arith, self.result_from(node, a)) {
                (Arith::Shl, result) => self.code.shift(Shift::Left, result, value as u8),
                (Arith::Shr, result) => self.code.shift(Shift::RightSigned, result, value as u8),
                (_, result) => self.code.alu_immediate(Size::Word, alu, result, value),
            },
            (_, None) => {
                let (b, result) = (self.operand(b), self.result_from(node, a));
                if arith == Arith::Mul { self.code.multiply(result, b) } else { self.code.alu(alu, result, b) }
            }
        }
    }

    /// The dividend is below 2^63, so for a constant divisor one multiplication by its reciprocal is exact.
    fn divide(&mut self, node: Ssa, is_remainder: bool, a: Ssa, b: Ssa) {
        self.reserve([Reg::RAX, Reg::RDX]);
        let dividend = self.register(a);
        let result = if let Some(divisor @ 2..) = self.plan.graph.immediate(b) {
            let shift = (divisor - 1).ilog2();
            self.code.set(Reg::RAX, ((1u128 << (64 + shift)) / divisor as u128 + 1) as u64);
            self.code.multiply_wide(dividend);
            self.code.shift(Shift::Right, Reg::RDX, shift as u8);
            if is_remainder {
                self.code.multiply_immediate(Reg::RDX, Reg::RDX, -divisor);
                self.code.alu(Alu::Add, Reg::RDX, dividend);
            }
            Reg::RDX
        } else {
            let divisor = self.register(b);
            self.code.mov(Reg::RAX, dividend);
            self.code.set(Reg::RDX, 0);
            self.code.divide(divisor);
            if is_remainder { Reg::RDX } else { Reg::RAX }
        };
        self.define(node, result);
    }
}
