//! Lists a unit and those inside it as text.

use crate::*;
use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Display, Write};

/// Displays a unit's instructions, then its children's.
pub struct Listing<'a> {
    pub unit: &'a Unit,
    pub name: &'a dyn Fn(Name) -> String,
    /// The name of a primitive.
    pub primitive: &'a dyn Fn(NativeId) -> String,
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.labelled(&self.label(""), out)
    }
}

impl Listing<'_> {
    /// What the unit is called. A block is named after its `parent`.
    pub fn label(&self, parent: &str) -> String {
        let name = (self.name)(self.unit.name);
        match self.unit.kind {
            UnitKind::Main => "<main>".into(),
            UnitKind::File | UnitKind::Eval => "<compiled>".into(),
            UnitKind::Method => name,
            UnitKind::Block if parent.is_empty() => "block".into(),
            UnitKind::Block => format!("block in {parent}"),
            UnitKind::Class => format!("<class:{name}>"),
            UnitKind::Module => format!("<module:{name}>"),
            UnitKind::SingletonClass => "singleton class".into(),
        }
    }

    fn labelled(&self, label: &str, out: &mut fmt::Formatter) -> fmt::Result {
        let unit = self.unit;
        let file = (self.name)(unit.file);
        writeln!(out, "== disasm: {label}@{file}:{} (registers: {})", unit.first_line, unit.registers)?;
        for Handler { kind, start, end, target, caught } in &unit.handlers {
            let kind = if *kind == HandlerKind::Rescue { "rescue" } else { "ensure" };
            writeln!(out, "{kind} {start:04}...{end:04} -> {target:04}, {}", self.register(*caught))?;
        }
        let mut previous_line = None;
        for (pc, insn) in unit.insns.iter().enumerate() {
            let mut operands = Vec::new();
            insn.operands(|operand| operands.push(self.operand(operand, pc)));
            let text = format!("{pc:04} {:<16} {}", insn.mnemonic(), operands.join(", "));
            match previous_line.replace(unit.line(pc)) {
                Some(line) if line == unit.line(pc) => writeln!(out, "{}", text.trim_end())?,
                _ => writeln!(out, "{text:<72} ({})", unit.line(pc))?,
            }
        }
        for unit in unit.mandatory_only.iter().chain(&unit.children) {
            let child = Listing { unit, ..*self };
            writeln!(out)?;
            child.labelled(&child.label(label), out)?;
        }
        Ok(())
    }

    fn register(&self, reg: Reg) -> String {
        match reg.index().checked_sub(1).map(|local| self.unit.locals.get(local)) {
            None => "self".into(),
            Some(Some(&name)) if name != Name::EMPTY => (self.name)(name),
            Some(_) => format!("%{}", reg.0),
        }
    }

    fn operand(&self, operand: Operand, pc: usize) -> String {
        match operand {
            Operand::In(reg) | Operand::Out(reg) => self.register(reg),
            Operand::Window(reg) | Operand::Outer(reg) => format!("%{}", reg.0),
            Operand::Ins(span) | Operand::Outs(span) => {
                format!("[{}]", span.range().map(|reg| self.register(Reg(reg as u16))).collect::<Vec<_>>().join(", "))
            }
            Operand::Count(count) => format!("{count}"),
            Operand::Int(value) => format!("{value}"),
            Operand::Flag(flag) => format!("{flag}"),
            Operand::Offset(offset) => format!("{:04}", offset.from(pc)),
            Operand::Name(name) => format!(":{}", (self.name)(name)),
            Operand::Builtin(class) => class.name().into(),
            Operand::LiteralId(id) => literal(&self.unit.literals[id.index()]),
            Operand::SiteId(id) => self.site(&self.unit.sites[id.index()]),
            Operand::ChildId(id) => Listing { unit: &self.unit.children[id.index()], ..*self }.label(""),
            Operand::SwitchId(id) => self.switch(&self.unit.switches[id.index()], pc),
            Operand::NativeId(id) => format!("<builtin!{}>", (self.primitive)(id)),
        }
    }

    fn site(&self, site: &CallSite) -> String {
        let mut parts: Vec<String> = (0..site.positional).map(|_| "_".into()).collect();
        parts.extend(site.splat.then(|| "*".into()));
        match &site.keywords {
            SiteKeywords::None => {}
            SiteKeywords::Named(names) => parts.extend(names.iter().map(|&name| format!("{}:", (self.name)(name)))),
            SiteKeywords::Splat => parts.push("**".into()),
        }
        parts.extend((site.block == SiteBlock::Passed).then(|| "&".into()));
        let block = if matches!(site.block, SiteBlock::Literal(_)) { " {}" } else { "" };
        format!("{}({}){block}", (self.name)(site.name), parts.join(", "))
    }

    fn switch(&self, table: &SwitchTable, pc: usize) -> String {
        let mut text = String::from("{");
        for &(key, to) in &table.cases {
            let _ = match key {
                SwitchKey::Integer(value) => write!(text, "{value} => {:04}, ", to.from(pc)),
                SwitchKey::Symbol(name) => write!(text, ":{} => {:04}, ", (self.name)(name), to.from(pc)),
            };
        }
        format!("{text}else {:04}}}", table.otherwise.from(pc))
    }
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Float(value) => format!("{value:?}"),
        Literal::Integer { negative, magnitude } => {
            let digits: String = magnitude.iter().rev().map(|byte| format!("{byte:02x}")).collect();
            format!("{}0x{}", if *negative { "-" } else { "" }, digits.trim_start_matches('0'))
        }
        Literal::String { bytes, .. } => format!("\"{}\"", bytes.escape_ascii()),
    }
}
