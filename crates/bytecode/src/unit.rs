//! A code unit: the compiled body of one script, method, block or class.

use crate::{ChildId, Insn, LineTable, Name, Offset, Params, Reg};
use alloc::{borrow::Cow, boxed::Box, rc::Rc, vec::Vec};

#[derive(Clone, Debug)]
pub struct Unit {
    pub kind: UnitKind,
    pub flags: UnitFlags,
    /// A method's name or a class's last segment; otherwise [`Name::EMPTY`].
    pub name: Name,
    /// The path as the source was named, such as `lib/a.rb` or `<internal:array>`.
    pub file: Name,
    /// The name of the source's encoding.
    pub encoding: Name,
    pub first_line: i32,
    pub params: Params,
    /// The arity that a core method reports in place of its parameters'.
    pub declared_arity: Option<i16>,
    /// The names of registers 1 and up. An anonymous parameter is named `*`, `**` or `&`, and a
    /// local that Ruby code cannot name is [`Name::EMPTY`]. Those after the parameters start nil.
    pub locals: Vec<Name>,
    /// How many registers a frame has, `self` and temporaries included.
    pub registers: u16,
    pub insns: Cow<'static, [Insn]>,
    pub literals: Vec<Literal>,
    pub sites: Vec<CallSite>,
    pub switches: Vec<SwitchTable>,
    /// Innermost first.
    pub handlers: Vec<Handler>,
    pub children: Vec<Rc<Unit>>,
    /// The body for calls that pass only the required arguments; it has only those parameters.
    pub mandatory_only: Option<Rc<Unit>>,
    pub lines: LineTable,
    /// In order of position. Core code has none.
    pub statements: Vec<Statement>,
}

/// A place that a tracer hears of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    pub position: u32,
    pub line: i32,
    /// It starts a `rescue` clause rather than a line.
    pub rescues: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    /// The main script.
    Main,
    /// A required or loaded file.
    File,
    /// Source given to `eval`. Like a block, it has the scopes of its binding around it.
    Eval,
    Method,
    Block,
    Class,
    Module,
    SingletonClass,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UnitFlags: u16 {
        /// Part of the core library: its frames look like a C function's, it is transparent to
        /// `$~`, `$_` and `binding`, and its Integer operators cannot be redefined.
        const CORE = 1;
        /// `Primitive.attr! :leaf`: it calls no Ruby method.
        const LEAF = 1 << 1;
        /// `Primitive.attr! :hidden`: backtraces leave its frame out.
        const HIDDEN = 1 << 2;
        /// `Primitive.attr! :atomic`: its loops do not switch threads.
        const ATOMIC = 1 << 3;
        /// A block whose one parameter is `it`.
        const IT_PARAMETER = 1 << 4;
        /// The body of a `for` loop.
        const FOR_BODY = 1 << 5;
        /// `Primitive.attr! :packed` in a block of one parameter: several arguments arrive as an array.
        const PACKED = 1 << 6;
        /// A method that yields, takes a `&block` or passes its block to `super`.
        const USES_BLOCK = 1 << 7;
        /// `Primitive.attr! :relays`: a block that reports the arity of its method's block, which it yields to.
        const RELAYS = 1 << 15;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Float(f64),
    /// A magnitude in little-endian bytes.
    Integer {
        negative: bool,
        magnitude: Box<[u8]>,
    },
    /// `encoding` is the encoding's name.
    String {
        bytes: Box<[u8]>,
        encoding: Name,
    },
}

/// The shape of a call's arguments. They follow the window in the order of these fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub name: Name,
    pub style: CallStyle,
    /// How many registers hold one positional argument each.
    pub positional: u16,
    /// Whether one more register holds an array of further positional arguments. It is not changed.
    pub splat: bool,
    pub keywords: SiteKeywords,
    pub block: SiteBlock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStyle {
    /// `a.name`.
    Public,
    /// `name()`, `self.name` or `super()`: private methods are reachable.
    Function,
    /// A bare `name`, which could have been a variable, or a bare `super`.
    Bare,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SiteKeywords {
    None,
    /// One register for each of these distinct names.
    Named(Box<[Name]>),
    /// One register holding a Hash or nil. It is not changed, and may be empty.
    Splat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteBlock {
    None,
    Literal(ChildId),
    /// One register holding a Proc or nil.
    Passed,
}

impl CallSite {
    /// How many registers after the window hold arguments, the block left out.
    pub fn argument_registers(&self) -> usize {
        let keywords = match &self.keywords {
            SiteKeywords::None => 0,
            SiteKeywords::Named(names) => names.len(),
            SiteKeywords::Splat => 1,
        };
        self.positional as usize + self.splat as usize + keywords
    }

    /// Whether every argument is one positional register.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        !self.splat && self.keywords == SiteKeywords::None
    }
}

/// The targets of a `case` whose every `when` is a small integer or a symbol. All lie ahead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchTable {
    /// Sorted by key, each key once.
    pub cases: Vec<(SwitchKey, Offset)>,
    /// Where any other small integer or symbol goes.
    pub otherwise: Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SwitchKey {
    Integer(i32),
    Symbol(Name),
}

/// Where unwinding stops when it starts at a position in `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub kind: HandlerKind,
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// Receives the exception, or for other unwinding an object that only `rethrow` understands.
    pub caught: Reg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandlerKind {
    /// Catches exceptions.
    Rescue,
    /// Also catches `break`, `return`, `throw` and a thread's end. Jumps within the frame, and the
    /// `return` instruction, do not consult handlers: the compiler copies the clause before them.
    Ensure,
}

impl Unit {
    /// Gives back the room that its lists kept for growing. A program keeps tens of thousands of units.
    pub fn shrink_to_fit(&mut self) {
        self.insns.to_mut().shrink_to_fit();
        self.literals.shrink_to_fit();
        self.sites.shrink_to_fit();
        self.handlers.shrink_to_fit();
        self.statements.shrink_to_fit();
        self.lines.runs.shrink_to_fit();
    }

    /// A unit with no locals and no instructions.
    pub fn empty(kind: UnitKind) -> Unit {
        Unit {
            kind,
            flags: UnitFlags::empty(),
            name: Name::EMPTY,
            file: Name::EMPTY,
            encoding: Name::EMPTY,
            first_line: 0,
            params: Params::default(),
            declared_arity: None,
            locals: Vec::new(),
            registers: 1,
            insns: Vec::new().into(),
            literals: Vec::new(),
            sites: Vec::new(),
            switches: Vec::new(),
            handlers: Vec::new(),
            children: Vec::new(),
            mandatory_only: None,
            lines: LineTable::default(),
            statements: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn is_core(&self) -> bool {
        self.flags.contains(UnitFlags::CORE)
    }

    /// Whether the scope around this unit is visible from it.
    pub fn is_nested(&self) -> bool {
        matches!(self.kind, UnitKind::Block | UnitKind::Eval)
    }

    pub fn line(&self, pc: usize) -> i32 {
        self.lines.line(pc).unwrap_or(self.first_line)
    }

    /// Visits every name in this unit and those inside it, some more than once.
    pub fn visit_names(&self, visit: &mut impl FnMut(Name)) {
        [self.name, self.file, self.encoding].iter().chain(&self.locals).copied().for_each(&mut *visit);
        self.params.keywords.iter().for_each(|keyword| visit(keyword.name));
        for insn in self.insns.iter() {
            insn.operands(|operand| {
                if let crate::Operand::Name(name) = operand {
                    visit(name)
                }
            });
        }
        for site in &self.sites {
            let keywords = if let SiteKeywords::Named(names) = &site.keywords { &names[..] } else { &[] };
            keywords.iter().copied().chain([site.name]).for_each(&mut *visit);
        }
        for literal in &self.literals {
            if let Literal::String { encoding, .. } = literal {
                visit(*encoding)
            }
        }
        for (key, _) in self.switches.iter().flat_map(|table| &table.cases) {
            if let SwitchKey::Symbol(name) = key {
                visit(*name)
            }
        }
        self.children.iter().chain(&self.mandatory_only).for_each(|child| child.visit_names(visit));
    }

    pub fn statements_at(&self, pc: usize) -> impl Iterator<Item = &Statement> {
        let first = self.statements.partition_point(|statement| (statement.position as usize) < pc);
        self.statements[first..].iter().take_while(move |statement| statement.position as usize == pc)
    }

    /// Roughly the memory of this unit, and of those inside it that nothing else holds.
    pub fn share_of_bytes(&self) -> usize {
        let text = |literal: &Literal| if let Literal::String { bytes, .. } = literal { bytes.len() } else { 0 };
        let tables = size_of_val(&*self.insns) * 2 + size_of_val(&*self.sites) + size_of_val(&*self.literals);
        let inner = self.children.iter().filter(|child| Rc::strong_count(child) == 1);
        let held = inner.map(|child| child.share_of_bytes()).chain(self.literals.iter().map(text));
        2 * size_of::<Unit>() + tables + held.sum::<usize>()
    }

    /// The site of the instruction at `pc`, if it is a call that has one. An operator has none.
    #[inline(always)]
    pub fn site_at(&self, pc: usize) -> Option<&CallSite> {
        match self.insns[pc] {
            Insn::Call { site, .. } | Insn::Super { site, .. } | Insn::Yield { site, .. } => {
                Some(&self.sites[site.index()])
            }
            _ => None,
        }
    }

    /// Whether the instruction at `pc` is the call that `block` is written after.
    pub fn passes_block(&self, pc: usize, block: &Rc<Unit>) -> bool {
        let literal = self.site_at(pc).map(|site| site.block);
        matches!(literal, Some(SiteBlock::Literal(child)) if Rc::ptr_eq(&self.children[child.index()], block))
    }

    /// The handlers that cover `pc`, innermost first.
    pub fn handlers_at(&self, pc: usize) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| (handler.start..handler.end).contains(&(pc as u32)))
    }
}
