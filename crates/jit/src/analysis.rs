//! What the builder needs to know about a unit's bytecode: liveness, loops and captured locals.

use crate::bits::Bits;
use balas_bytecode::{Flow, Insn, Operand, Reg, SiteBlock, Unit};
use balas_vm::Map;

pub type Registers = Bits;

pub struct Loop {
    /// The position of the last jump back to its header, or to that of a loop inside it.
    pub end: usize,
    pub written: Registers,
}

pub struct Analysis {
    /// The registers that may be read from each instruction on, by it or by a handler.
    pub live: Vec<Registers>,
    /// By the position of the header.
    pub loops: Map<usize, Loop>,
    /// The locals that blocks use, and those that they assign.
    pub captured: Registers,
    pub assigned_by_blocks: Registers,
}

pub fn targets(unit: &Unit, pc: usize, mut visit: impl FnMut(usize)) {
    let insn = unit.insns[pc];
    if matches!(insn.flow(), Flow::Branches | Flow::Jumps) {
        insn.operands(|operand| match operand {
            Operand::Offset(offset) => visit(offset.from(pc)),
            Operand::SwitchId(table) => {
                let table = &unit.switches[table.index()];
                table
                    .cases
                    .iter()
                    .map(|case| case.1)
                    .chain([table.otherwise])
                    .for_each(|offset| visit(offset.from(pc)));
            }
            _ => {}
        });
    }
}

fn writes(insn: Insn, mut visit: impl FnMut(usize)) {
    insn.operands(|operand| match operand {
        Operand::Out(register) => visit(register.index()),
        Operand::Outs(span) => span.range().for_each(&mut visit),
        _ => {}
    });
}

fn reads(unit: &Unit, insn: Insn, mut visit: impl FnMut(usize)) {
    let mut window = Reg::SELF;
    insn.operands(|operand| match operand {
        Operand::In(register) => visit(register.index()),
        Operand::Ins(span) => span.range().for_each(&mut visit),
        Operand::Window(register) => window = register,
        Operand::SiteId(site) => {
            let site = &unit.sites[site.index()];
            let count = site.argument_registers() + usize::from(site.block == SiteBlock::Passed);
            (1..=count).for_each(|offset| visit(window.index() + offset));
        }
        _ => {}
    });
}

pub fn result_of(insn: Insn) -> Option<Reg> {
    let mut result = None;
    writes(insn, |register| result = Some(Reg(register as u16)));
    result
}

/// The first instruction to read `register` in the straight run of them after `pc`.
pub fn next_reader(unit: &Unit, pc: usize, register: Reg) -> Option<Insn> {
    let mut run =
        unit.insns[pc + 1..].iter().copied().take_while(|insn| matches!(insn.flow(), Flow::Pure | Flow::Calls));
    run.find(|&insn| {
        let mut is_read = false;
        reads(unit, insn, |read| is_read |= read == register.index());
        is_read
    })
}

impl Analysis {
    pub fn of(unit: &Unit) -> Analysis {
        let empty = Registers::new(unit.registers.into());
        let mut analysis = Analysis {
            live: vec![empty.clone(); unit.insns.len() + 1],
            loops: Map::default(),
            captured: empty.clone(),
            assigned_by_blocks: empty,
        };
        analysis.find_captures(unit, 1);
        analysis.find_loops(unit);
        while analysis.spread_liveness(unit) {}
        analysis
    }

    fn find_captures(&mut self, unit: &Unit, level: u16) {
        for block in unit.children.iter().filter(|child| child.is_nested()) {
            for &insn in block.insns.iter() {
                if let Insn::GetOuter { depth, local, .. } | Insn::SetOuter { depth, local, .. } = insn
                    && depth == level
                {
                    self.captured.set(local.index(), true);
                    if matches!(insn, Insn::SetOuter { .. }) {
                        self.assigned_by_blocks.set(local.index(), true);
                    }
                }
            }
            self.find_captures(block, level + 1);
        }
    }

    fn find_loops(&mut self, unit: &Unit) {
        let mut ends = std::collections::BTreeMap::new();
        for pc in 0..unit.insns.len() {
            targets(unit, pc, |target| _ = (target <= pc).then(|| ends.insert(target, pc)));
        }
        for (&header, &end) in ends.iter().rev() {
            let inner = self.loops.iter().filter(|(start, _)| (header..=end).contains(start));
            let (end, mut written) =
                (inner.map(|(_, inner)| inner.end).fold(end, usize::max), Registers::new(unit.registers.into()));
            unit.insns[header..=end].iter().for_each(|&insn| writes(insn, |register| _ = written.set(register, true)));
            self.loops.insert(header, Loop { end, written });
        }
    }

    fn spread_liveness(&mut self, unit: &Unit) -> bool {
        let mut changed = false;
        for (pc, &insn) in unit.insns.iter().enumerate().rev() {
            let mut live = Registers::new(unit.registers.into());
            targets(unit, pc, |target| live.add(&self.live[target]));
            // A `recall` writes only when it jumps.
            if matches!(insn, Insn::Recall { .. }) {
                writes(insn, |register| _ = live.set(register, false));
                live.add(&self.live[pc + 1]);
            } else {
                if !matches!(insn.flow(), Flow::Jumps | Flow::Leaves) {
                    live.add(&self.live[pc + 1]);
                }
                writes(insn, |register| _ = live.set(register, false));
            }
            reads(unit, insn, |register| _ = live.set(register, true));
            live.add(&self.live_in_handlers(unit, pc));
            changed |= live != self.live[pc];
            self.live[pc] = live;
        }
        changed
    }

    fn live_in_handlers(&self, unit: &Unit, pc: usize) -> Registers {
        let mut live = Registers::new(unit.registers.into());
        for handler in unit.handlers_at(pc) {
            let mut needed = self.live[handler.target as usize].clone();
            needed.set(handler.caught.index(), false);
            live.add(&needed);
        }
        live
    }

    /// The registers that must survive the call that the instruction at `pc` makes.
    pub fn live_across(&self, unit: &Unit, pc: usize) -> Registers {
        let mut live = self.live[pc + 1].clone();
        writes(unit.insns[pc], |register| _ = live.set(register, false));
        live.add(&self.live_in_handlers(unit, pc));
        live
    }
}
