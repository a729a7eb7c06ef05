//! Moving values to where a call or another block expects them, and deciding where a block does.

use super::emit::Emitter;
use super::liveness::passed;
use super::registers::{Contents, PRESERVED, frame_word};
use super::x64::{Reg, Size};
use crate::graph::{BlockId, Op, Ssa};
use crate::layout::word;

/// How many registers of each kind a loop's header fills, which leaves some for its temporaries.
const CARRIED_REGISTERS: usize = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(Reg),
    Word(u32),
    /// These two are only ever sources.
    Bits(u64),
    AddressOfWord(u32),
}

/// From the second place to the first.
pub type Moves = smallvec::SmallVec<(Place, Place), 8>;

impl Emitter<'_> {
    pub fn source(&mut self, value: Ssa) -> Place {
        match self.plan.graph[value].op {
            Op::Const(bits) => Place::Bits(bits),
            Op::Buffer => Place::AddressOfWord(word::BUFFER),
            _ => self.contents.find(value).map_or_else(|| Place::Word(self.frame.home(value)), Place::Register),
        }
    }

    pub fn fetch(&mut self, to: Reg, from: Place) {
        match from {
            Place::Register(register) => self.code.mov(to, register),
            Place::Word(word) => self.code.mov(to, frame_word(word)),
            Place::Bits(bits) => self.code.set(to, bits),
            Place::AddressOfWord(word) => self.code.lea(to, frame_word(word)),
        }
    }

    pub fn put(&mut self, size: Size, to: super::x64::Rm, from: Place) {
        match from {
            Place::Register(register) => self.code.store(size, to, register),
            Place::Bits(bits) if let Ok(value) = i32::try_from(bits as i64) => {
                self.code.store_immediate(size, to, value)
            }
            _ => {
                self.fetch(Reg::SCRATCH, from);
                self.code.store(size, to, Reg::SCRATCH);
            }
        }
    }

    /// Makes the moves as if all at once.
    pub fn shuffle(&mut self, mut moves: Moves) {
        moves.retain(|(to, from)| to != from);
        while let Some(&(blocked, _)) = moves.first() {
            match moves
                .iter()
                .position(|&(to, _)| moves.iter().all(|&(_, from)| from != to))
                .map(|ready| moves.swap_remove(ready))
            {
                Some((Place::Register(to), from)) => self.fetch(to, from),
                Some((Place::Word(to), from)) => self.put(Size::Word, frame_word(to), from),
                Some(_) => unreachable!("nothing is moved to a constant"),
                None => {
                    self.fetch(Reg::FLOAT_SCRATCH, blocked);
                    moves
                        .iter_mut()
                        .filter(|pair| pair.1 == blocked)
                        .for_each(|pair| pair.1 = Place::Register(Reg::FLOAT_SCRATCH));
                }
            }
        }
    }

    /// The moves for the jump that ends `from`. The first jump to a block says where its values are.
    pub fn edge(&mut self, from: BlockId, to: BlockId) -> Moves {
        let (graph, layout, live) = (self.plan.graph, self.plan.layout, &self.plan.lives.at_start[to.index()]);
        let expected = self.entries[to.index()].unwrap_or_else(|| {
            let expected =
                if self.plan.order.is_header(to) { self.plan_loop(from, to) } else { self.plan_merge(from, to) };
            let dropped = self.contents.iter().filter(|&(_, value)| live.has(value) && expected.find(value).is_none());
            dropped.for_each(|(_, value)| _ = self.frame.home(value));
            passed(graph, layout, from).for_each(|(phi, _)| self.phi_registers[phi.index()] = expected.find(phi));
            *self.entries[to.index()].insert(expected)
        });
        let kept = expected.iter().filter(|&(_, value)| live.has(value));
        let mut moves: Moves = kept.map(|(register, value)| (Place::Register(register), self.source(value))).collect();
        for (phi, input) in passed(graph, layout, from) {
            let place = expected.find(phi).map_or_else(|| Place::Word(self.frame.home(phi)), Place::Register);
            moves.push((place, self.source(input)));
        }
        moves.retain(|(to, from)| to != from);
        moves
    }

    /// Puts `value` in `preferred` or any other free register, if there is one.
    fn place(&mut self, contents: &mut Contents, value: Ssa, preferred: Option<Reg>) {
        let free = preferred.into_iter().chain(self.choices(value)).find(|&register| contents.get(register).is_none());
        free.inspect(|&register| contents.set(self.claim(register), Some(value)));
    }

    fn plan_merge(&mut self, from: BlockId, to: BlockId) -> Contents {
        let (mut contents, live) = (Contents::EMPTY, &self.plan.lives.at_start[to.index()]);
        self.contents
            .iter()
            .filter(|&(_, value)| live.has(value))
            .for_each(|(register, value)| contents.set(register, Some(value)));
        for (phi, input) in passed(self.plan.graph, self.plan.layout, from) {
            let onward = self.plan.lives.phis[phi.index()].and_then(|next| self.phi_registers[next.index()]);
            let preferred = onward.filter(|&register| contents.get(register).is_none()).or(self.contents.find(input));
            self.place(&mut contents, phi, preferred);
        }
        contents
    }

    /// What a loop uses most goes in registers before it starts, and what it does not use comes out.
    fn plan_loop(&mut self, from: BlockId, header: BlockId) -> Contents {
        let (lives, positions) = (self.plan.lives, self.loop_positions(header));
        let uses = |value: Ssa| lives.uses[value.index()].iter().filter(|used| positions.contains(used)).count();
        let phis = passed(self.plan.graph, self.plan.layout, from).map(|(phi, input)| (uses(phi) + 2, phi, input));
        let others = lives.at_start[header.index()].iter().map(|value| (uses(value), value, value));
        let mut wanted: Vec<_> = phis.chain(others).filter(|&(weight, ..)| weight > 0).collect();
        wanted.sort_by_key(|&(weight, ..)| std::cmp::Reverse(weight));
        let mut counts = [0; 2];
        wanted.retain(|&(_, value, _)| {
            counts[usize::from(self.is_float(value))] += 1;
            counts[usize::from(self.is_float(value))] <= CARRIED_REGISTERS
        });
        let mut contents = Contents::EMPTY;
        let suits =
            |register: &Reg, value| register.is_float() || !lives.lasting.has(value) || PRESERVED.contains(register);
        let (staying, moving): (Vec<_>, Vec<_>) = wanted
            .into_iter()
            .map(|(_, value, input)| (value, self.contents.find(input).filter(|register| suits(register, value))))
            .partition(|(_, register)| register.is_some());
        staying.into_iter().chain(moving).for_each(|(value, register)| self.place(&mut contents, value, register));
        contents
    }
}
