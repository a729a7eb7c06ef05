//! The unit being compiled: its registers, its variables and those of the scopes around it.

use crate::{
    Compiler, Want,
    assembler::{Assembler, Label},
    unwind::Region,
};
use balas_bytecode::*;
use std::{mem, rc::Rc};

/// Leaves room above the last checked register for one instruction's operands.
const MAX_REGISTERS: usize = 60_000;
/// How deep blocks, methods and classes may nest. The VM walks a unit's children recursively.
const MAX_NESTING: usize = 500;

pub struct Scope<'pr> {
    pub unit: Unit,
    pub code: Assembler,
    pub regions: Vec<Region<'pr>>,
    /// How many temporaries are in use.
    temporaries: usize,
    /// A `for` or `END` body: a block at run time, but its variables belong to the scope around it.
    pub transparent: bool,
    /// A `->` literal, which `return` and `break` simply leave.
    pub lambda: bool,
    /// Where `redo` goes in a block.
    pub restart: Option<Label>,
    /// The hidden locals set aside for flip-flops in this scope and its blocks.
    spare_locals: usize,
    spare_locals_used: usize,
    pub mandatory_only: MandatoryOnly,
    /// The line of the last statement so far.
    pub statement_line: Option<i32>,
    /// The line that the frame is left at: that of `end`, unless the source says `return`.
    pub return_line: Option<i32>,
}

/// Where a core method stands with `Primitive.mandatory_only?`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MandatoryOnly {
    NotAsked,
    Asked,
    /// This is the body for calls with only the required arguments.
    Compiling,
}

impl Default for Scope<'_> {
    fn default() -> Self {
        Scope {
            unit: Unit::empty(UnitKind::File),
            code: Assembler::default(),
            regions: Vec::new(),
            temporaries: 0,
            transparent: false,
            lambda: false,
            restart: None,
            spare_locals: 0,
            spare_locals_used: 0,
            mandatory_only: MandatoryOnly::NotAsked,
            statement_line: None,
            return_line: None,
        }
    }
}

/// A local `depth` scopes out.
#[derive(Clone, Copy)]
pub struct Variable {
    pub depth: u16,
    pub reg: Reg,
}

/// A height of the stack of temporaries.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<'pr> Compiler<'_, 'pr> {
    /// Compiles a unit. `body` must declare its locals before it uses a temporary.
    pub fn unit(&mut self, kind: UnitKind, name: Name, mut body: impl FnMut(&mut Self)) -> Unit {
        if self.outer.len() > MAX_NESTING {
            self.fail("blocks and definitions nest too deeply");
        }
        let first_line = self.line;
        let mut spare_locals = 0;
        loop {
            let flags = if self.is_core() { UnitFlags::CORE } else { UnitFlags::empty() };
            let file = self.interner.intern(self.file, "UTF-8");
            let encoding = self.name(self.encoding);
            let mut scope = Scope { spare_locals, ..Scope::default() };
            scope.unit = Unit { kind, flags, name, file, encoding, first_line, ..scope.unit };
            self.outer.push(mem::replace(&mut self.scope, scope));
            body(self);
            let mut scope = mem::replace(&mut self.scope, self.outer.pop().expect("pushed above"));
            self.line = first_line;
            // Flip-flops are too rare to search for beforehand, so finding one means starting again.
            if scope.spare_locals_used > spare_locals && self.failure.is_none() {
                spare_locals = scope.spare_locals_used;
                continue;
            }
            if self.failure.is_none() {
                scope.code.finish(&mut scope.unit);
                scope.unit.shrink_to_fit();
            }
            return scope.unit;
        }
    }

    pub fn child(&mut self, unit: Unit) -> ChildId {
        self.scope.unit.children.push(Rc::new(unit));
        ChildId(self.scope.unit.children.len() as u32 - 1)
    }

    pub fn declare(&mut self, name: Name) -> Reg {
        self.scope.unit.locals.push(name);
        self.claim(self.scope.unit.locals.len())
    }

    /// Declares the locals that are not parameters, which completes the scope.
    pub fn declare_locals(&mut self, names: &ruby_prism::ConstantList) {
        let parameters = self.scope.unit.locals.len();
        for name in names {
            let name = self.id(name);
            if !self.scope.unit.locals[..parameters].contains(&name) {
                self.declare(name);
            }
        }
        for _ in 0..self.scope.spare_locals {
            self.declare(Name::EMPTY);
        }
    }

    fn claim(&mut self, register: usize) -> Reg {
        if register > MAX_REGISTERS {
            self.fail("too many variables and intermediate values");
        }
        let register = register.min(MAX_REGISTERS) as u16;
        self.scope.unit.registers = self.scope.unit.registers.max(register + 1);
        Reg(register)
    }

    /// The register that the next temporary will be.
    pub fn next_temporary(&self) -> Reg {
        Reg((self.scope.unit.locals.len() + self.scope.temporaries + 1).min(MAX_REGISTERS) as u16)
    }

    pub fn temporary(&mut self) -> Reg {
        self.scope.temporaries += 1;
        self.claim(self.scope.unit.locals.len() + self.scope.temporaries)
    }

    /// The temporaries from `first` up.
    pub fn temporaries_from(&self, first: Reg) -> Span {
        Span { first, count: self.next_temporary().0 - first.0 }
    }

    pub fn is_temporary(&self, reg: Reg) -> bool {
        reg.index() > self.scope.unit.locals.len()
    }

    /// The top temporary, to work towards the wanted value in. It is the destination if that will do.
    pub fn scratch(&mut self, want: Want) -> Reg {
        match want {
            Want::Into(dst) if self.is_temporary(dst) && dst.plus(1) == self.next_temporary() => dst,
            _ => self.temporary(),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.scope.temporaries)
    }

    pub fn release(&mut self, mark: Mark) {
        self.scope.temporaries = mark.0;
    }

    /// The units whose locals are visible, innermost first, and whether Prism counts each as a scope.
    fn visible(&self) -> impl Iterator<Item = (&Unit, bool)> {
        let own = [&self.scope].into_iter().chain(self.outer.iter().skip(1).rev());
        let units = own.map(|scope| (&scope.unit, !scope.transparent));
        let mut open = true;
        units
            .chain(self.binding.iter().map(|unit| (&**unit, true)))
            .take_while(move |(unit, _)| mem::replace(&mut open, unit.is_nested()))
    }

    /// The method, class body or script that the code belongs to, and how many scopes out it is.
    pub fn home(&self) -> (u16, &Unit) {
        let (depth, (unit, _)) = self.visible().enumerate().last().expect("the current scope is visible");
        (depth as u16, unit)
    }

    /// Finds a local that is at least `skip` of Prism's scopes out.
    pub fn variable(&mut self, name: Name, mut skip: u32) -> Variable {
        let found = self.visible().enumerate().find_map(|(depth, (unit, counts))| {
            if skip > 0 {
                skip -= u32::from(counts);
                return None;
            }
            let index = unit.locals.iter().position(|&local| local == name)?;
            Some(Variable { depth: depth as u16, reg: Reg(index as u16 + 1) })
        });
        found.unwrap_or_else(|| {
            self.fail(format!("no local variable {}", String::from_utf8_lossy(self.interner.bytes(name))));
            Variable { depth: 0, reg: Reg::SELF }
        })
    }

    /// The parameter of the nearest block that uses `it`.
    pub fn it(&self) -> Variable {
        let depth = self.visible().position(|(unit, _)| unit.flags.contains(UnitFlags::IT_PARAMETER));
        Variable { depth: depth.unwrap_or(0) as u16, reg: Reg(1) }
    }

    /// A new hidden local that lasts as long as the method does.
    pub fn spare_local(&mut self) -> Variable {
        let (depth, home) = self.own_home();
        let reg = Reg(home.unit.locals.len().saturating_sub(home.spare_locals_used) as u16);
        home.spare_locals_used += 1;
        Variable { depth, reg }
    }

    /// The innermost scope being compiled that is not a block, and how many scopes out it is.
    pub fn own_home(&mut self) -> (u16, &mut Scope<'pr>) {
        let scopes = [&mut self.scope].into_iter().chain(self.outer.iter_mut().rev());
        (0..).zip(scopes).find(|(_, scope)| scope.unit.kind != UnitKind::Block).expect("a block has a home")
    }

    pub fn read(&mut self, Variable { depth, reg }: Variable, want: Want) {
        if depth == 0 {
            self.deliver(reg, want);
        } else {
            self.pure(want, |dst| Insn::GetOuter { dst, depth, local: reg });
        }
    }

    pub fn write(&mut self, Variable { depth, reg }: Variable, src: Reg) {
        if depth == 0 {
            self.copy(reg, src);
        } else {
            self.emit(Insn::SetOuter { src, depth, local: reg });
        }
    }

    pub fn label(&mut self) -> Label {
        self.scope.code.label()
    }

    pub fn bind(&mut self, label: Label) {
        self.scope.code.bind(label);
    }

    /// A place to jump back to. It costs nothing if nothing does.
    pub fn loop_header(&mut self, label: Label) {
        self.bind(label);
        self.emit(Insn::Loop {});
    }

    pub fn jump(&mut self, to: Label) {
        self.emit(Insn::Jump { to: to.operand() });
    }

    /// Jumps if the truth of `test` is `when`.
    pub fn jump_when(&mut self, test: Reg, when: bool, to: Label) {
        let to = to.operand();
        self.emit(if when { Insn::JumpIf { test, to } } else { Insn::JumpUnless { test, to } });
    }

    pub fn jump_if_nil(&mut self, test: Reg, to: Label) {
        self.emit(Insn::JumpIfNil { test, to: to.operand() });
    }
}
