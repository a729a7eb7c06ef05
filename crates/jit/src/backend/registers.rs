//! Handing out registers in one pass forwards.
//!
//! A value that ever has to leave its register has a home in the frame, and is stored there where it is made.
//! So giving a register up takes no code, and no path needs to know what another did.

use super::emit::Emitter;
use super::x64::{Reg, Rm, Size};
use crate::graph::{Graph, Op, Ssa, Ty};
use crate::layout::{Layout, word};
use std::ops::Range;

/// Those that a call may change, and those that it may not but that must be saved first.
const VOLATILE: [Reg; 8] = [Reg(0), Reg(1), Reg(2), Reg(6), Reg(7), Reg(8), Reg(9), Reg(10)];
pub const PRESERVED: [Reg; 6] = [Reg(3), Reg(5), Reg(12), Reg(13), Reg(14), Reg(15)];

/// What the code needs on the stack.
pub struct Frame {
    pub homes: Vec<Option<u32>>,
    pub words: u32,
    /// Which of [`PRESERVED`] it uses, by number.
    pub saved: u32,
}

impl Frame {
    pub fn new(graph: &Graph, layout: &Layout) -> Frame {
        Frame { homes: vec![None; graph.nodes.len()], words: layout.first_home, saved: 0 }
    }

    pub fn home(&mut self, value: Ssa) -> u32 {
        *self.homes[value.index()].get_or_insert_with(|| {
            self.words += 1;
            self.words - 1
        })
    }
}

pub fn frame_word(word: u32) -> Rm {
    Reg::RSP.at(word as i32 * 8)
}

/// What is in each register.
#[derive(Clone, Copy)]
pub struct Contents([Ssa; Reg::COUNT]);

impl Contents {
    const FREE: Ssa = Ssa(u32::MAX);
    pub const EMPTY: Contents = Contents([Contents::FREE; _]);

    pub fn find(&self, value: Ssa) -> Option<Reg> {
        self.0.iter().position(|&held| held == value).map(|number| Reg(number as u8))
    }

    pub fn get(&self, register: Reg) -> Option<Ssa> {
        Some(self.0[register.0 as usize]).filter(|&value| value != Contents::FREE)
    }

    pub fn set(&mut self, register: Reg, value: Option<Ssa>) {
        self.0[register.0 as usize] = value.unwrap_or(Contents::FREE);
    }

    pub fn iter(self) -> impl Iterator<Item = (Reg, Ssa)> {
        (0..).map(Reg).zip(self.0).filter(|&(_, value)| value != Contents::FREE)
    }
}

impl Emitter<'_> {
    pub fn is_float(&self, value: Ssa) -> bool {
        self.plan.graph[value].ty == Ty::Float
    }

    /// The registers that `value` could be in, best first.
    pub fn choices(&self, value: Ssa) -> impl Iterator<Item = Reg> + use<> {
        let (is_float, is_lasting) = (self.is_float(value), self.plan.lives.lasting.has(value));
        let words = PRESERVED.into_iter().filter(move |_| is_lasting).chain(VOLATILE).chain(PRESERVED);
        words
            .take(if is_float { 0 } else { usize::MAX })
            .chain((Reg::XMM0.0..Reg::FLOAT_SCRATCH.0).map(Reg).filter(move |_| is_float))
    }

    /// Notes that the code uses `register`.
    pub fn claim(&mut self, register: Reg) -> Reg {
        self.frame.saved |= u32::from(PRESERVED.contains(&register)) << register.0;
        register
    }

    fn lock(&mut self, register: Reg) -> Reg {
        self.locked |= 1 << register.0;
        self.claim(register)
    }

    fn is_free(&self, register: Reg) -> bool {
        self.locked >> register.0 & 1 == 0 && self.contents.get(register).is_none()
    }

    /// How far off the next use of `value` is. One in the next turn of a loop is nearer than any after the loop.
    fn next_use(&self, value: Ssa) -> u32 {
        let (uses, Range { start, end }) = (&self.plan.lives.uses[value.index()], self.current_loop.clone());
        let from = |position: u32| uses.get(uses.partition_point(|&used| used < position)).copied().unwrap_or(u32::MAX);
        match (from(self.position), from(start)) {
            (next, _) if next < end => next,
            (_, again) if again < end => end + (again - start),
            (next, _) => next.saturating_add(end - start),
        }
    }

    /// A register for `value` that the current instruction is not using. It may be taken from another value.
    fn take(&mut self, value: Ssa) -> Reg {
        let wanted = self.plan.lives.phis[value.index()].and_then(|phi| self.phi_registers[phi.index()]);
        let register = wanted
            .into_iter()
            .chain(self.choices(value))
            .find(|&register| self.is_free(register))
            .unwrap_or_else(|| {
                let open = self.choices(value).filter(|register| self.locked >> register.0 & 1 == 0);
                let furthest = open.max_by_key(|&register| self.contents.get(register).map(|held| self.next_use(held)));
                furthest.expect("no instruction has that many operands")
            });
        self.evict(register);
        self.lock(register)
    }

    pub fn evict(&mut self, register: Reg) {
        self.contents.get(register).inspect(|&value| _ = self.frame.home(value));
        self.contents.set(register, None);
    }

    /// Empties these registers for the current instruction's own use.
    pub fn reserve(&mut self, registers: [Reg; 2]) {
        registers.into_iter().for_each(|register| _ = self.lock(register));
        for register in registers {
            let Some(value) = self.contents.get(register) else { continue };
            let other = self.take(value);
            self.code.mov(other, register);
            self.contents.set(register, None);
            self.contents.set(other, Some(value));
        }
    }

    /// The register that has `value` for the rest of the instruction.
    pub fn register(&mut self, value: Ssa) -> Reg {
        if let Some(register) = self.contents.find(value) {
            return self.lock(register);
        }
        let (source, register) = (self.source(value), self.take(value));
        self.fetch(register, source);
        self.contents.set(register, Some(value).filter(|&value| !self.plan.graph.is_remade(value)));
        register
    }

    /// `value` in a register, or in memory if it would be loaded only for this.
    pub fn operand(&mut self, value: Ssa) -> Rm {
        match self.plan.graph.bits(value) {
            Some(bits) if self.is_float(value) => self.code.constant(bits),
            None if self.ends_here(value) && self.contents.find(value).is_none() => frame_word(self.frame.home(value)),
            _ => self.register(value).into(),
        }
    }

    pub fn address(&mut self, super::inst::Address { base, index, offset }: super::inst::Address) -> Rm {
        let index = index.map(|(index, shift)| (self.register(index), shift));
        match self.plan.graph[base].op {
            Op::Buffer => Rm::Memory { base: Reg::RSP, index, offset: offset + word::BUFFER as i32 * 8 },
            _ => Rm::Memory { base: self.register(base), index, offset },
        }
    }

    pub fn ends_here(&self, value: Ssa) -> bool {
        self.ending.iter().any(|&(_, ended)| ended == value)
    }

    /// Frees the registers of the values that end here, except for the instruction's own.
    pub fn release(&mut self, own: Option<Ssa>) {
        for &(_, value) in self.ending.iter().filter(|ending| Some(ending.1) != own) {
            self.contents.find(value).inspect(|&register| self.contents.set(register, None));
        }
    }

    /// A register for a result that is written before the operands have all been read.
    pub fn result(&mut self, value: Ssa) -> Reg {
        let register = self.take(value);
        self.define(value, register)
    }

    /// A register for a result that is written last, so that it may be an operand's.
    pub fn last_result(&mut self, value: Ssa) -> Reg {
        self.release(Some(value));
        self.locked = 0;
        self.result(value)
    }

    /// A register for a result that starts as a copy of `operand`.
    pub fn result_from(&mut self, value: Ssa, operand: Ssa) -> Reg {
        match self.contents.find(operand) {
            Some(register) if self.ends_here(operand) => self.define(value, register),
            held => {
                held.inspect(|&register| _ = self.lock(register));
                let (source, register) = (self.source(operand), self.result(value));
                self.fetch(register, source);
                register
            }
        }
    }

    pub fn define(&mut self, value: Ssa, register: Reg) -> Reg {
        self.contents.set(register, Some(value));
        self.lock(register)
    }

    /// Stores a value that has just been made, if it has a home.
    pub fn keep(&mut self, value: Ssa) {
        if let Some((home, register)) =
            self.frame.homes[value.index()].and_then(|home| Some((home, self.contents.find(value)?)))
        {
            self.code.store(Size::Word, frame_word(home), register);
        }
    }

    /// Gives up the registers that a call may change.
    pub fn clobber(&mut self) {
        self.contents
            .iter()
            .filter(|(register, _)| !PRESERVED.contains(register))
            .for_each(|(register, _)| self.evict(register));
    }
}
