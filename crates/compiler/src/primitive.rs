//! What only core code can say: `Primitive.name(…)`, `__builtin_name(…)` and their directives.

use crate::{
    Compiler, Failure, Want,
    arguments::{Arguments, listed},
    assembler::Label,
    literal::small_integer,
    parse::Parsed,
    scope::MandatoryOnly,
    unwind::Region,
};
use balas_bytecode::*;
use ruby_prism::{CallNode, DefNode, Node, Options, ProgramNode, Version};

/// The Rust functions that core code can call.
pub trait Primitives {
    /// The primitive called `name`, or why it cannot be called with `count` arguments.
    fn named(&mut self, name: &str, count: usize) -> Result<NativeId, String>;
    /// A new primitive that evaluates a Rust expression, with these names for its arguments.
    fn inline(&mut self, expression: &str, parameters: &[&str]) -> NativeId;
}

/// Compiles the methods and constants of one core file, one at a time.
pub struct CoreCompiler<'a> {
    file: &'a str,
    encoding: &'a str,
    source_len: usize,
}

impl CoreCompiler<'_> {
    /// Parses a core file and hands its tree to `declare`. `file` is the name that backtraces show.
    pub fn parse<T>(
        source: &[u8],
        file: &str,
        path: &str,
        declare: impl FnOnce(&CoreCompiler, &ProgramNode) -> T,
    ) -> Result<T, SyntaxError> {
        let options = Options::default().version(Version::CRuby4_0).filepath(path).build();
        let parsed = Parsed::new(source, path.as_bytes(), &options)?;
        Ok(declare(&CoreCompiler { file, encoding: parsed.encoding(), source_len: source.len() }, &parsed.program()))
    }

    pub fn method(
        &self,
        def: &DefNode,
        names: &mut dyn Interner,
        primitives: &mut dyn Primitives,
    ) -> Result<Unit, Failure> {
        self.compile(&def.as_node(), names, primitives, |compiler| compiler.method(def))
    }

    /// A class body that evaluates the right side of `NAME = value`.
    pub fn constant(
        &self,
        value: &Node,
        locals: &ruby_prism::ConstantList,
        names: &mut dyn Interner,
        primitives: &mut dyn Primitives,
    ) -> Result<Unit, Failure> {
        self.compile(value, names, primitives, |compiler| {
            compiler.unit(UnitKind::Class, Name::EMPTY, |this| {
                this.declare_locals(locals);
                this.compile(value, Want::Return);
            })
        })
    }

    fn compile<'pr>(
        &self,
        node: &Node<'pr>,
        names: &mut dyn Interner,
        primitives: &mut dyn Primitives,
        unit: impl FnOnce(&mut Compiler<'_, 'pr>) -> Unit,
    ) -> Result<Unit, Failure> {
        let mut compiler = Compiler::new(names, self.file.as_bytes(), self.encoding, self.source_len);
        compiler.primitives = Some(primitives);
        compiler.line = node.location().start_line();
        let unit = unit(&mut compiler);
        compiler.failure.map_or(Ok(unit), Err)
    }
}

fn primitive_name<'pr>(call: &CallNode<'pr>) -> Option<&'pr str> {
    let name = str::from_utf8(call.name().as_slice()).ok()?;
    match call.receiver() {
        Some(receiver) => (receiver.as_constant_read_node()?.name().as_slice() == b"Primitive").then_some(name),
        None => name.strip_prefix("__builtin_"),
    }
}

/// The tests that core code makes without calling a method that a program could redefine.
enum Test<'pr> {
    BlockGiven,
    MandatoryOnly,
    Not(Node<'pr>),
    Nil(Node<'pr>),
}

impl<'pr> Test<'pr> {
    fn of(call: &CallNode<'pr>) -> Option<Test<'pr>> {
        if call.arguments().is_some() || call.is_safe_navigation() {
            return None;
        }
        match (call.name().as_slice(), call.receiver()) {
            _ if primitive_name(call) == Some("mandatory_only?") => Some(Test::MandatoryOnly),
            (b"block_given?", None) => Some(Test::BlockGiven),
            (b"!", Some(operand)) => Some(Test::Not(operand)),
            (b"nil?", Some(operand)) => Some(Test::Nil(operand)),
            _ => None,
        }
    }
}

impl<'pr> Compiler<'_, 'pr> {
    /// Compiles `call` as a condition if it has a meaning of its own in core code.
    pub fn core_branch(&mut self, call: &CallNode<'pr>, when: bool, to: Label) -> bool {
        match Test::of(call) {
            None => return false,
            Some(Test::BlockGiven) => self.branch_on_block(when, to),
            Some(Test::Not(operand)) => self.branch(&operand, !when, to),
            Some(Test::Nil(operand)) => {
                let (test, past) = (self.value(&operand), self.label());
                self.jump_if_nil(test, if when { to } else { past });
                if !when {
                    self.jump(to);
                }
                self.bind(past);
            }
            Some(Test::MandatoryOnly) => {
                if self.scope.unit.kind != UnitKind::Method {
                    self.fail("Primitive.mandatory_only? belongs directly in a method");
                }
                let holds = self.scope.mandatory_only == MandatoryOnly::Compiling;
                if !holds {
                    self.scope.mandatory_only = MandatoryOnly::Asked;
                }
                if holds == when {
                    self.jump(to);
                }
            }
        }
        true
    }

    /// Compiles `call` if it has a meaning of its own in core code.
    pub fn core_call(&mut self, call: &CallNode<'pr>, want: Want) -> bool {
        if Test::of(call).is_some() {
            self.truth_of(want, |this, no| _ = this.core_branch(call, false, no));
            return true;
        }
        let Some(name) = primitive_name(call) else { return false };
        let arguments = Arguments::new(call.arguments(), call.block());
        match (name, arguments.plain()) {
            ("attr!", _) => {
                listed(call.arguments()).iter().for_each(|node| self.attribute(node));
                self.nil(want);
            }
            ("rust!", Some([source])) if let Some(source) = source.as_string_node() => {
                self.inline_rust(&String::from_utf8_lossy(source.unescaped()), want);
            }
            ("rust!", _) => self.fail("Primitive.rust! takes one string literal"),
            (_, Some(arguments)) => self.named_primitive(name, arguments, want),
            (_, None) => self.fail("a primitive takes no splat, keywords or block"),
        }
        true
    }

    fn attribute(&mut self, node: &Node<'pr>) {
        let arity = || {
            let pair = node.as_keyword_hash_node()?.elements().first()?.as_assoc_node()?;
            (pair.key().as_symbol_node()?.unescaped() == b"arity").then_some(())?;
            i16::try_from(small_integer(&pair.value())?).ok()
        };
        match node.as_symbol_node().as_ref().map(|symbol| symbol.unescaped()) {
            Some(b"leaf") => self.scope.unit.flags |= UnitFlags::LEAF,
            Some(b"hidden") => self.scope.unit.flags |= UnitFlags::HIDDEN,
            Some(b"packed") => self.scope.unit.flags |= UnitFlags::PACKED,
            Some(b"relays") => self.scope.unit.flags |= UnitFlags::RELAYS,
            Some(b"atomic") => self.scope.unit.flags |= UnitFlags::ATOMIC,
            None if arity().is_some() => self.scope.unit.declared_arity = arity(),
            _ => self.fail("Primitive.attr! takes :leaf, :hidden, :atomic, :packed, :relays and arity: N"),
        }
    }

    fn named_primitive(&mut self, name: &str, arguments: &[Node<'pr>], want: Want) {
        let Some(primitives) = &mut self.primitives else { return };
        let primitive = match primitives.named(name, arguments.len()) {
            Ok(primitive) => primitive,
            Err(message) => return self.fail(message),
        };
        match (name, arguments) {
            ("array_length", []) => {
                let args = Span { first: Reg::SELF, count: 0 };
                return self.produce(want, |dst| Insn::ArrayLength { dst, args, primitive });
            }
            ("array_at", [index]) => {
                let args = Span { first: self.value(index), count: 1 };
                return self.produce(want, |dst| Insn::ArrayAt { dst, args, primitive });
            }
            _ => {}
        }
        let locals: Option<Vec<_>> = arguments.iter().map(|argument| self.register_of(argument)).collect();
        match locals {
            Some(locals) => self.invoke_on_locals(primitive, &locals, want),
            None => {
                let args = self.push_all(arguments);
                self.produce(want, |dst| Insn::InvokeBuiltin { dst, args, primitive });
            }
        }
    }

    /// The expression sees `vm`, `this`, and those of the unit's own locals that it mentions.
    fn inline_rust(&mut self, expression: &str, want: Want) {
        let words: Vec<_> = expression.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        let mentioned = self.scope.unit.locals.iter().zip(1..).filter_map(|(&name, index)| {
            let word = words.iter().find(|word| !word.is_empty() && word.as_bytes() == self.interner.bytes(name))?;
            Some((*word, Reg(index)))
        });
        let (names, locals): (Vec<_>, Vec<_>) = mentioned.unzip();
        let Some(primitives) = &mut self.primitives else { return };
        let primitive = primitives.inline(expression, &names);
        self.invoke_on_locals(primitive, &locals, want);
    }

    fn invoke_on_locals(&mut self, primitive: NativeId, locals: &[Reg], want: Want) {
        let args = Span { first: locals.first().copied().unwrap_or(Reg(1)), count: locals.len() as u16 };
        if args.first == Reg::SELF || !locals.iter().map(|local| local.index()).eq(args.range()) {
            let first = self.next_temporary();
            for &local in locals {
                let dst = self.temporary();
                self.copy(dst, local);
            }
            let args = self.temporaries_from(first);
            self.produce(want, |dst| Insn::InvokeBuiltin { dst, args, primitive });
        } else if want == Want::Return && !self.scope.regions.iter().any(Region::has_handler) {
            self.emit(Insn::DelegateLeave { args, primitive });
        } else {
            self.produce(want, |dst| Insn::Delegate { dst, args, primitive });
        }
    }
}
