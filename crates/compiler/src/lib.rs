//! Compiles Prism's tree to register bytecode. It knows nothing of the VM, so a build script can run it.
//!
//! One pass walks the tree, telling each node where its value is wanted ([`Want`]). Locals are used
//! in place and temporaries form a stack above them. Whatever has no instruction is a call to a
//! singleton method of [`Builtin::Runtime`](balas_bytecode::Builtin::Runtime).

/// Matches a node by its `as_*_node` accessors.
macro_rules! cases {
    ($node:ident { $($cast:ident($binding:pat) => $body:expr,)* _ => $otherwise:expr $(,)? }) => {
        $(if let Some($binding) = $node.$cast() { $body } else)* { $otherwise }
    };
}

mod arguments;
mod assembler;
mod assignment;
mod call;
mod collection;
mod condition;
mod defined;
mod definition;
mod expression;
mod jump;
mod literal;
mod observe;
mod parameters;
mod parse;
mod pattern;
mod place;
mod primitive;
mod scope;
mod sharing;
mod stack;
mod unwind;

pub use primitive::{CoreCompiler, Primitives};

use balas_bytecode::{
    CompileRequest, Compiled, Insn, Interner, Name, Probe, Probing, Reg, SyntaxError, Unit, UnitFlags,
};
use scope::Scope;
use sharing::Sharing;
use std::rc::Rc;

/// How deep expressions may nest, which is also Prism's limit.
const MAX_DEPTH: usize = 10_000;

/// Compiles a script or the source of an `eval`.
pub fn compile(
    request: &CompileRequest,
    probing: Option<Probing>,
    interner: &mut dyn Interner,
) -> Result<Compiled, SyntaxError> {
    with_parser_stack(request.source.len(), || compile_here(request, probing, interner)).unwrap_or_else(|error| {
        Err(Failure::new(request.first_line, format!("no memory to compile: {error}")).at(request.file))
    })
}

/// Runs `body` on a stack that is large enough to parse `len` bytes of source.
pub fn with_parser_stack<T>(len: usize, body: impl FnOnce() -> T) -> std::io::Result<T> {
    stack::run(len.min(MAX_DEPTH), body)
}

fn compile_here(
    request: &CompileRequest,
    probing: Option<Probing>,
    interner: &mut dyn Interner,
) -> Result<Compiled, SyntaxError> {
    let options = parse::options(request, interner);
    let parsed = parse::Parsed::new(request.source, request.file, &options)?;
    let mut compiler = Compiler::new(interner, request.file, parsed.encoding(), request.source.len());
    (compiler.binding, compiler.probing) = (request.scopes, probing);
    compiler.locate_literals = request.locate_literals;
    compiler.line = request.first_line;
    let unit = compiler.program(&parsed.program(), request.kind);
    match compiler.failure {
        Some(failure) => Err(failure.at(request.file)),
        None => Ok(Compiled {
            unit: Rc::new(unit),
            warnings: parsed.warnings(),
            data_offset: parsed.data_offset(),
            probes: compiler.probes,
        }),
    }
}

/// Source that parses but cannot be compiled.
#[derive(Debug)]
pub struct Failure {
    pub line: i32,
    pub message: String,
}

impl Failure {
    pub fn new(line: i32, message: impl Into<String>) -> Failure {
        Failure { line, message: message.into() }
    }

    fn at(self, file: &[u8]) -> SyntaxError {
        let message = [file, format!(":{}: {}", self.line, self.message).as_bytes()].concat();
        SyntaxError { message, bad_encoding: false }
    }
}

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Nothing,
    /// A local is written only once the whole expression has succeeded. A temporary may be used for
    /// anything until then.
    Into(Reg),
    /// It is returned from the frame. Never asked for where an `ensure` clause would have to run.
    Return,
}

struct Compiler<'a, 'pr> {
    interner: &'a mut dyn Interner,
    /// Present for core code only.
    primitives: Option<&'a mut dyn Primitives>,
    file: &'a [u8],
    encoding: &'a str,
    scope: Scope<'pr>,
    /// The scopes being compiled around `scope`, outermost first.
    outer: Vec<Scope<'pr>>,
    /// The scopes around an `eval`, innermost first.
    binding: &'a [Rc<Unit>],
    line: i32,
    depth: usize,
    /// How many more nodes may be compiled. Copying nested `ensure` clauses can take exponential time.
    budget: usize,
    failure: Option<Failure>,
    probing: Option<Probing>,
    probes: Vec<Probe>,
    /// What a `shareable_constant_value` comment asks of the next assignment.
    sharing: Option<Sharing>,
    locate_literals: bool,
}

impl<'a> Compiler<'a, '_> {
    fn new(interner: &'a mut dyn Interner, file: &'a [u8], encoding: &'a str, source_len: usize) -> Self {
        Compiler {
            interner,
            primitives: None,
            file,
            encoding,
            scope: Scope::default(),
            outer: Vec::new(),
            binding: &[],
            line: 1,
            depth: 0,
            budget: 100_000 + source_len * 16,
            failure: None,
            probing: None,
            probes: Vec::new(),
            sharing: None,
            locate_literals: false,
        }
    }

    fn is_core(&self) -> bool {
        self.primitives.is_some()
    }

    /// Records the first failure. Compilation then winds down, and its result is dropped.
    fn fail(&mut self, message: impl Into<String>) {
        self.failure.get_or_insert_with(|| Failure::new(self.line, message));
    }

    fn name(&mut self, text: impl AsRef<[u8]>) -> Name {
        self.interner.intern(text.as_ref(), self.encoding)
    }

    fn id(&mut self, id: ruby_prism::ConstantId) -> Name {
        self.name(id.as_slice())
    }

    fn emit(&mut self, insn: Insn) {
        if matches!(insn, Insn::Yield { .. } | Insn::GetBlock { .. } | Insn::GetOwnBlock { .. } | Insn::Super { .. }) {
            self.own_home().1.unit.flags |= UnitFlags::USES_BLOCK;
        }
        let line = self.scope.return_line.filter(|_| matches!(insn, Insn::Return { .. }));
        self.scope.code.push(insn, line.unwrap_or(self.line));
    }
}
