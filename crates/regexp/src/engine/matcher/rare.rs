//! The instructions that simple patterns do without, kept out of the main loop.

use super::{Frame, Matcher, Scratch};
use crate::engine::UNSET;
use crate::engine::program::{Backref, Insn, Pc, Register};

/// The two bits that a memo point has at each offset. In an atomic group, the second also says
/// that what follows the cut fails.
const FAILS: u64 = 1;
const REACHES_CUT: u64 = 2;

impl Matcher<'_> {
    /// Gives where to go on.
    #[inline(never)]
    pub(super) fn rare(&mut self, insn: &Insn, pc: Pc, mut at: usize) -> Option<(Pc, usize)> {
        let bytes = self.text.bytes;
        match *insn {
            Insn::Grapheme if at < bytes.len() => at += self.text.encoding.grapheme_len(&bytes[at..]),
            // A program that depends on its registers has no memo.
            Insn::Memo { .. } if self.program.memo_points == 0 => {}
            Insn::Memo { point, scope } => {
                let bit = (at * self.program.memo_points + point as usize) * 2;
                let known = self.memo[bit / 64] >> (bit % 64);
                match scope.filter(|_| known & REACHES_CUT != 0).map(|mark| &self.program.insns[mark as usize]) {
                    _ if known & FAILS != 0 => return None,
                    Some(&Insn::Mark { resume: Some(resume), .. }) => return Some((resume - 1, at)),
                    Some(&Insn::Mark { register, .. }) => {
                        self.cut(self.get(register), false);
                        return None;
                    }
                    _ => self.scratch.stack.push(Frame::Memo { bit }),
                }
            }
            Insn::Close { group, start } => {
                self.set(group * 2, self.get(start));
                self.set(group * 2 + 1, at);
            }
            Insn::Record(group) => {
                let [start, end] = [group * 2, group * 2 + 1].map(|register| self.get(register));
                self.link(self.program.call_register() + 1, &[self.depth(), group as usize, start, end], 0..0);
            }
            Insn::Backref(ref backref) => at = self.backref(backref, at)?,
            Insn::Unless { ref groups, target } => {
                if groups.iter().all(|group| self.scratch.registers[group * 2 + 1] == UNSET) {
                    return Some((target, at));
                }
            }
            Insn::Mark { register, .. } => {
                self.set(register + 1, at);
                self.set(register, 0);
                self.scratch.registers[register as usize] = self.scratch.stack.len();
            }
            Insn::Cut { mark, rewind } => {
                self.cut(self.get(mark), rewind);
                if rewind {
                    at = self.get(mark + 1);
                }
            }
            Insn::Reject(mark) => {
                self.cut(self.get(mark), true);
                return None;
            }
            Insn::Back(count) => {
                for _ in 0..count {
                    at = (at > 0).then(|| self.text.previous(at))?;
                }
            }
            Insn::BeginPass { register, ref groups } => {
                self.set(register, at);
                for (copy, capture) in (register + 1..).zip(groups.start * 2..groups.end * 2) {
                    self.set(copy, self.get(capture));
                }
            }
            Insn::EndPass { register, ref groups, exit } => {
                let mut captures = (register + 1..).zip(groups.start * 2..groups.end * 2);
                if self.get(register) == at && captures.all(|(copy, capture)| self.get(copy) == self.get(capture)) {
                    return Some((exit, at));
                }
            }
            Insn::Set(register, value) => self.set(register, value),
            Insn::Count(ref count) => {
                let passes = self.get(count.register);
                if passes >= count.max as usize {
                    return Some((count.exit, at));
                }
                self.set(count.register, passes + 1);
                if passes >= count.min as usize {
                    let (now, later) = if count.greedy { (pc + 1, count.exit) } else { (count.exit, pc + 1) };
                    self.scratch.stack.push(Frame::Choice { pc: later, at });
                    return Some((now, at));
                }
            }
            Insn::Limit(register) => {
                self.scratch.registers[register as usize] = self.get(register).min(at);
                return None;
            }
            Insn::Within(register) if at < self.get(register) => {}
            Insn::Call { target, ref locals } => {
                self.link(
                    self.program.call_register(),
                    &[self.depth() + 1, pc as usize + 1],
                    locals.start as usize..locals.end as usize,
                );
                return Some((target, at));
            }
            Insn::Return { ref locals } => {
                let record = self.get(self.program.call_register());
                for (saved, local) in (record + 3..).zip(locals.clone()) {
                    if self.get(local) != self.scratch.records[saved] {
                        self.set(local, self.scratch.records[saved]);
                    }
                }
                self.set(self.program.call_register(), self.scratch.records[record]);
                return Some((self.scratch.records[record + 2] as Pc, at));
            }
            _ => return None,
        }
        Some((pc + 1, at))
    }

    /// Drops the choices above `height`, keeping what undoes register writes for the choices below.
    fn cut(&mut self, height: usize, is_look_around: bool) {
        let stack = &mut self.scratch.stack;
        let mut kept = height;
        for index in height..stack.len() {
            stack[kept] = match stack[index] {
                frame @ Frame::Restore { .. } if height > 0 => frame,
                Frame::Memo { bit } if bit % 2 == 0 && is_look_around => {
                    self.memo[bit / 64] |= REACHES_CUT << (bit % 64);
                    continue;
                }
                Frame::Memo { bit } if bit % 2 == 0 => Frame::Memo { bit: bit + 1 },
                _ => continue,
            };
            kept += 1;
        }
        stack.truncate(kept);
    }

    /// How many calls are in progress.
    fn depth(&self) -> usize {
        match self.get(self.program.call_register()) {
            UNSET => 0,
            record => self.scratch.records[record + 1],
        }
    }

    /// Puts a record of `fields` and `registers` at the front of the list that `head` holds.
    fn link(&mut self, head: Register, fields: &[usize], registers: std::ops::Range<usize>) {
        let top = self.program.call_register() + 2;
        let (record, previous) = (Some(self.get(top)).filter(|&top| top != UNSET).unwrap_or(0), self.get(head));
        let Scratch { records, registers: values, .. } = &mut *self.scratch;
        records.truncate(record);
        records.push(previous);
        records.extend_from_slice(fields);
        records.extend_from_slice(&values[registers]);
        self.set(top, self.scratch.records.len());
        self.set(head, record);
    }

    fn backref(&mut self, backref: &Backref, at: usize) -> Option<usize> {
        let Scratch { registers, records, .. } = &*self.scratch;
        let repeats =
            |span: &[usize]| self.text.repeats(self.text.bytes.get(span[0]..span[1])?, at, backref.ignore_case);
        let Some(level) = backref.level else {
            return backref.groups.iter().rev().find_map(|group| repeats(&registers[group * 2..]));
        };
        let depth = self.depth().checked_add_signed(level as isize)?;
        let mut record = self.get(self.program.call_register() + 1);
        while record != UNSET {
            if records[record + 1] == depth && backref.groups.contains(&records[record + 2]) {
                return repeats(&records[record + 3..]);
            }
            record = records[record];
        }
        None
    }
}
