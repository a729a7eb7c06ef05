//! Collects one unit's instructions, drops those that cannot run, and turns labels into offsets.

use balas_bytecode::{Flow, Handler, Insn, LineTable, Offset, Statement, SwitchId, SwitchKey, SwitchTable, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

impl Label {
    /// What an instruction holds in place of its offset until the unit is finished.
    pub fn operand(self) -> Offset {
        Offset(self.0 as i32)
    }
}

#[derive(Clone, Copy, Default)]
struct Target {
    position: usize,
    used: bool,
}

#[derive(Default)]
pub struct Assembler {
    insns: Vec<(Insn, i32)>,
    targets: Vec<Target>,
    switches: Vec<SwitchTable>,
    handlers: Vec<Handler>,
    statements: Vec<Statement>,
    unreachable: bool,
}

fn jump_operand(insn: &mut Insn) -> Option<&mut Offset> {
    match insn {
        Insn::Jump { to }
        | Insn::JumpIf { to, .. }
        | Insn::JumpUnless { to, .. }
        | Insn::JumpIfNil { to, .. }
        | Insn::JumpIfGiven { to, .. }
        | Insn::Recall { to, .. } => Some(to),
        _ => None,
    }
}

impl Assembler {
    pub fn position(&self) -> u32 {
        self.insns.len() as u32
    }

    pub fn push(&mut self, mut insn: Insn, line: i32) {
        if self.unreachable {
            return;
        }
        if let Some(label) = jump_operand(&mut insn) {
            self.targets[label.0 as usize].used = true;
        }
        self.unreachable = matches!(insn.flow(), Flow::Jumps | Flow::Leaves);
        self.insns.push((insn, line));
    }

    pub fn statement(&mut self, line: i32, rescues: bool) {
        self.statements.extend((!self.unreachable).then_some(Statement { position: self.position(), line, rescues }));
    }

    pub fn label(&mut self) -> Label {
        self.targets.push(Target::default());
        Label(self.targets.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let target = &mut self.targets[label.0];
        target.position = self.insns.len();
        self.unreachable &= !target.used;
    }

    /// Starts a handler's code here. Handlers must be added innermost first.
    pub fn handler(&mut self, handler: Handler) {
        self.handlers.push(handler);
        self.unreachable = false;
    }

    /// The first of several equal keys wins.
    pub fn switch(&mut self, cases: Vec<(SwitchKey, Label)>, otherwise: Label) -> Option<SwitchId> {
        if self.unreachable {
            return None;
        }
        let mut cases: Vec<_> = cases.into_iter().map(|(key, label)| (key, label.operand())).collect();
        cases.sort_by_key(|&(key, _)| key);
        cases.dedup_by_key(|&mut (key, _)| key);
        self.switches.push(SwitchTable { cases, otherwise: otherwise.operand() });
        Some(SwitchId(self.switches.len() as u32 - 1))
    }

    fn position_of(&self, label: Offset) -> usize {
        self.targets[label.0 as usize].position
    }

    /// Which instructions are needed: not a jump to the next one, nor a `loop` that nothing jumps back to.
    fn needed(&self) -> Vec<bool> {
        let mut needed: Vec<_> = self.insns.iter().map(|(insn, _)| *insn != Insn::Loop {}).collect();
        for (at, &(mut insn, _)) in self.insns.iter().enumerate() {
            let Some(to) = jump_operand(&mut insn).map(|label| self.position_of(*label)) else { continue };
            if to <= at {
                needed[to] = true;
            } else if to == at + 1 && insn.flow() == Flow::Jumps {
                needed[at] = false;
            }
        }
        needed
    }

    /// Fills in the unit's instructions and the tables that refer to their positions.
    pub fn finish(mut self, unit: &mut Unit) {
        let needed = self.needed();
        let mut moved = vec![0; needed.len() + 1];
        for (at, &needed) in needed.iter().enumerate() {
            moved[at + 1] = moved[at] + u32::from(needed);
        }

        let mut switches = std::mem::take(&mut self.switches);
        let mut insns = Vec::with_capacity(self.insns.len());
        let mut lines = LineTable::default();
        for (&(mut insn, line), _) in self.insns.iter().zip(needed).filter(|&(_, needed)| needed) {
            let resolve = |label: &mut Offset| label.0 = moved[self.position_of(*label)] as i32 - insns.len() as i32;
            match &mut insn {
                Insn::Remember { at, .. } => resolve(at),
                Insn::Switch { table, .. } => {
                    let table = &mut switches[table.index()];
                    table.cases.iter_mut().for_each(|(_, label)| resolve(label));
                    resolve(&mut table.otherwise);
                }
                other => jump_operand(other).into_iter().for_each(resolve),
            }
            lines.push(insns.len(), line);
            insns.push(insn);
        }
        for handler in &mut self.handlers {
            for position in [&mut handler.start, &mut handler.end, &mut handler.target] {
                *position = moved[*position as usize];
            }
        }
        self.statements.iter_mut().for_each(|statement| statement.position = moved[statement.position as usize]);
        unit.statements = self.statements;
        (unit.insns, unit.lines, unit.switches, unit.handlers) = (insns.into(), lines, switches, self.handlers);
    }
}
