//! Runs a program at one offset.

mod rare;

use super::class::is_self_synchronizing;
use super::program::{CALL_REGISTERS, Insn, Pc, Program, Register, Run};
use super::text::Text;
use super::{Interrupted, Poll, UNSET};

/// How much work is done between polls.
const FUEL: isize = 1 << 14;
/// A stack that grew beyond this many frames is not kept for the next search.
const KEPT_FRAMES: usize = 1 << 12;

/// This many registers are cleared without a call.
const FEW_REGISTERS: usize = 12;

/// Memory that searches reuse, so that a match allocates nothing.
#[derive(Default)]
pub struct Scratch {
    pub(super) registers: Vec<usize>,
    stack: Vec<Frame>,
    /// Linked records of calls (caller's record, depth, return address, locals) and of
    /// captures (previous record, depth, group, start, end).
    records: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Frame {
    Choice {
        pc: Pc,
        at: usize,
    },
    Restore {
        register: Register,
        old: usize,
    },
    /// The greedy run at `pc` reaches `at`, and may shrink to `floor`.
    Shrink {
        pc: Pc,
        at: usize,
        floor: usize,
    },
    /// The lazy run at `pc` reaches `at`, and may take `left` more.
    Grow {
        pc: Pc,
        at: usize,
        left: usize,
    },
    /// Backtracking past this frame sets a bit of the memo.
    Memo {
        bit: usize,
    },
}

pub enum Outcome {
    Matched,
    Failed,
    /// The search should carry on with a memo.
    TooSlow,
    Interrupted,
}

pub struct Matcher<'a> {
    program: &'a Program,
    text: Text<'a>,
    scratch: &'a mut Scratch,
    poll: Poll<'a>,
    fuel: isize,
    /// The work done so far, as of the last poll.
    work: usize,
    /// What is known of each memo point at each offset; empty until it is needed.
    memo: Vec<u64>,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(program: &'a Program, bytes: &'a [u8], origin: usize, scratch: &'a mut Scratch, poll: Poll<'a>) -> Self {
        if scratch.stack.capacity() > KEPT_FRAMES {
            *scratch = Scratch::default();
        }
        let text =
            Text { bytes, encoding: program.encoding, is_plain: is_self_synchronizing(program.encoding), origin };
        let mut matcher = Self { program, text, scratch, poll, fuel: FUEL, work: 0, memo: Vec::new() };
        matcher.load(program);
        matcher
    }

    #[inline]
    fn load(&mut self, program: &'a Program) {
        self.program = program;
        if self.scratch.registers.len() < program.register_count {
            self.scratch.registers.resize(program.register_count.max(FEW_REGISTERS), UNSET);
        }
    }

    pub fn memoize(&mut self, program: &'a Program) -> Result<(), Interrupted> {
        let words = program.memo_points * (self.text.bytes.len() + 1) / 32 + 1;
        (self.poll)(words * size_of::<u64>())?;
        self.load(program);
        self.memo = vec![0; words];
        Ok(())
    }

    /// Counts one step. Gives an outcome if the attempt must stop.
    #[inline(always)]
    fn spend(&mut self) -> Option<Outcome> {
        self.fuel -= 1;
        if self.fuel < 0 { self.refuel() } else { None }
    }

    #[cold]
    fn refuel(&mut self) -> Option<Outcome> {
        self.work = self.work.saturating_add((FUEL - self.fuel) as usize);
        self.fuel = FUEL;
        let points = self.program.memo_points;
        let Scratch { stack, records, .. } = &*self.scratch;
        if (self.poll)(size_of_val(&**stack) + size_of_val(&**records) + size_of_val(&*self.memo)).is_err() {
            return Some(Outcome::Interrupted);
        }
        // The memo is slower by about this factor, so it has to save at least as much.
        let is_superlinear = points > 0 && self.work / 8 / points > self.text.bytes.len();
        (is_superlinear && self.memo.is_empty()).then_some(Outcome::TooSlow)
    }

    #[inline(always)]
    fn get(&self, register: Register) -> usize {
        self.scratch.registers[register as usize]
    }

    #[inline(always)]
    fn set(&mut self, register: Register, value: usize) {
        let old = std::mem::replace(&mut self.scratch.registers[register as usize], value);
        // With no choice left, failing ends the attempt and nothing needs undoing.
        if !self.scratch.stack.is_empty() {
            self.scratch.stack.push(Frame::Restore { register, old });
        }
    }

    /// Passes over what a run must have.
    #[inline(always)]
    fn shortest(&mut self, run: &Run, at: usize) -> Option<usize> {
        let (end, missing) = run.class.take(self.text.bytes, at, run.min);
        self.fuel -= (end - at) as isize;
        (missing == 0).then_some(end)
    }

    /// Passes over what a run must have and then all it may have. Gives both offsets.
    #[inline(always)]
    fn longest(&mut self, run: &Run, at: usize) -> Option<(usize, usize)> {
        let bytes = self.text.bytes;
        let floor = self.shortest(run, at)?;
        let end = match run.extra {
            Some(extra) => run.class.take(bytes, floor, extra).0,
            None => run.class.skip(bytes, floor),
        };
        self.fuel -= (end - floor) as isize;
        Some((floor, end))
    }

    /// The last offset from `at` down to `floor` where the rest of the pattern could start.
    #[inline(always)]
    fn shrink(&mut self, run: &Run, pc: Pc, mut at: usize, floor: usize) -> Option<usize> {
        while !run.follow.allows(self.text.bytes, at) {
            if at <= floor {
                return None;
            }
            at = self.text.previous(at);
        }
        if at > floor {
            self.scratch.stack.push(Frame::Shrink { pc, at, floor });
        }
        Some(at)
    }

    /// The first offset from `start` on where the rest of the pattern could start.
    #[inline(always)]
    fn grow(&mut self, run: &Run, pc: Pc, start: usize, mut left: usize) -> Option<usize> {
        let mut at = start;
        while !run.follow.allows(self.text.bytes, at) {
            self.fuel -= 1;
            left = left.checked_sub(1)?;
            at = run.class.step(self.text.bytes, at)?;
        }
        if left > 0 {
            self.scratch.stack.push(Frame::Grow { pc, at, left });
        }
        Some(at)
    }

    pub fn attempt(&mut self, start: usize) -> Outcome {
        let (insns, bytes) = (&self.program.insns[..], self.text.bytes);
        self.scratch.stack.clear();
        // The call registers are cleared with the captures.
        match self.program.call_register() as usize + CALL_REGISTERS {
            ..=FEW_REGISTERS => self.scratch.registers[..FEW_REGISTERS].fill(UNSET),
            count => self.scratch.registers[..count].fill(UNSET),
        }
        self.scratch.registers[0] = start;
        let (mut pc, mut at): (Pc, usize) = (0, start);
        loop {
            let next = match &insns[pc as usize] {
                Insn::Match => {
                    let registers = &mut self.scratch.registers;
                    (registers[0], registers[1]) = (registers[0].min(at), at);
                    return Outcome::Matched;
                }
                Insn::Byte(byte) => (bytes.get(at) == Some(byte)).then_some(at + 1),
                Insn::Bytes(wanted) => {
                    let end = at + wanted.len();
                    bytes.get(at..end).is_some_and(|found| found.iter().zip(wanted).all(|(a, b)| a == b)).then_some(end)
                }
                Insn::Class(class) => class.step(bytes, at),
                Insn::Possessive(run) => self.longest(run, at).map(|(_, end)| end),
                Insn::Greedy(run) => self.longest(run, at).and_then(|(floor, end)| self.shrink(run, pc, end, floor)),
                Insn::Lazy(run) => {
                    let left = run.extra.map_or(usize::MAX, |extra| extra as usize);
                    self.shortest(run, at).and_then(|at| self.grow(run, pc, at, left))
                }
                Insn::Assert(assertion) => self.text.holds(*assertion, at).then_some(at),
                Insn::Peek { class, behind, negated } => {
                    let place = if *behind { (at > 0).then(|| self.text.previous(at)) } else { Some(at) };
                    (place.and_then(|place| class.step(bytes, place)).is_some() != *negated).then_some(at)
                }
                Insn::Jump(target) => {
                    pc = *target;
                    continue;
                }
                Insn::Split(split) => {
                    if let Some(outcome) = self.spend() {
                        return outcome;
                    }
                    pc = split.other;
                    if split.preferred_first.allows(bytes, at) {
                        if split.other_first.allows(bytes, at) {
                            self.scratch.stack.push(Frame::Choice { pc, at });
                        }
                        pc = split.preferred;
                    }
                    continue;
                }
                Insn::Save(register) => {
                    self.set(*register, at);
                    Some(at)
                }
                insn => match self.rare(insn, pc, at) {
                    Some(place) => {
                        (pc, at) = place;
                        continue;
                    }
                    None => None,
                },
            };
            if let Some(next) = next {
                (pc, at) = (pc + 1, next);
                continue;
            }
            if let Some(outcome) = self.spend() {
                return outcome;
            }
            match self.backtrack() {
                Some(place) => (pc, at) = place,
                None => return Outcome::Failed,
            }
        }
    }

    /// Where the latest choice leads.
    #[inline(always)]
    fn backtrack(&mut self) -> Option<(Pc, usize)> {
        let insns = &self.program.insns;
        loop {
            match self.scratch.stack.pop()? {
                Frame::Choice { pc, at } => return Some((pc, at)),
                Frame::Restore { register, old } => self.scratch.registers[register as usize] = old,
                Frame::Shrink { pc, at, floor } => {
                    if let Insn::Greedy(run) = &insns[pc as usize]
                        && let Some(at) = self.shrink(run, pc, self.text.previous(at), floor)
                    {
                        return Some((pc + 1, at));
                    }
                }
                Frame::Grow { pc, at, left } => {
                    if let Insn::Lazy(run) = &insns[pc as usize]
                        && let Some(at) = run.class.step(self.text.bytes, at)
                        && let Some(at) = self.grow(run, pc, at, left - 1)
                    {
                        return Some((pc + 1, at));
                    }
                }
                Frame::Memo { bit } => self.memo[bit / 64] |= 1 << (bit % 64),
            }
        }
    }
}
