//! Reads a core Ruby file. It is never run: it may hold only declarations.

use crate::{
    Builder, Origin, Source,
    library::{Deferred, Mode, OBJECT, Owner, Reference, Side},
};
use balas_bytecode::{
    Interner, Unit, Visibility,
    image::{ConstantValue, MethodBody, UnitId},
};
use balas_compiler::{CoreCompiler, Failure};
use ruby_prism::{CallNode, ConstantList, DefNode, Node};

struct File<'a> {
    builder: &'a mut Builder,
    source: &'a Source,
    compiler: &'a CoreCompiler<'a>,
}

/// The state of a `class`, `module` or `class << self` body.
struct Body<'pr> {
    owner: Owner,
    mode: Mode,
    locals: ConstantList<'pr>,
}

type Outcome<T = ()> = Result<T, &'static str>;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn symbol(node: &Node) -> Outcome<String> {
    node.as_symbol_node().map(|symbol| text(symbol.unescaped())).ok_or("expected a symbol")
}

impl Builder {
    pub fn read_ruby(&mut self, source: &Source) {
        let name = format!("<internal:{}>", source.topic);
        let parsed = CoreCompiler::parse(source.text.as_bytes(), &name, &source.path, |compiler, program| {
            let owner = Owner { module: OBJECT, side: Side::Instance };
            File { builder: self, source, compiler }.body(
                owner,
                program.locals(),
                Some(program.statements().as_node()),
            );
        });
        self.faults.0.extend(parsed.err().map(|error| text(&error.message)));
    }
}

impl File<'_> {
    fn origin(&self, node: &Node) -> Origin {
        Origin(self.source.path.clone(), node.location().start_line())
    }

    fn body(&mut self, owner: Owner, locals: ConstantList, node: Option<Node>) {
        let Some(node) = node else { return };
        let statements = node.as_statements_node().map(|statements| statements.body().iter().collect());
        let mut body = Body { owner, mode: Mode::Visible(Visibility::Public), locals };
        for statement in statements.unwrap_or_else(|| vec![node]) {
            if let Err(message) = self.declaration(&statement, &mut body) {
                self.builder.faults.add(&self.origin(&statement), message);
            }
        }
    }

    fn declaration(&mut self, node: &Node, body: &mut Body) -> Outcome {
        let (owner, origin) = (body.owner, self.origin(node));
        if let Some(def) = node.as_def_node() {
            self.def(&def, owner, body.mode)?;
        } else if let Some(call) = node.as_call_node().filter(|call| call.receiver().is_none()) {
            self.directive(&call, body)?;
        } else if let Some(class) = node.as_class_node() {
            let inner = self.open(owner, &class.constant_path(), true);
            if let Some(superclass) = class.superclass() {
                self.builder.library.defer(inner, Deferred::Superclass(reference(&superclass, owner)), &origin);
            }
            self.body(inner, class.locals(), class.body());
        } else if let Some(module) = node.as_module_node() {
            let inner = self.open(owner, &module.constant_path(), false);
            self.body(inner, module.locals(), module.body());
        } else if let Some(class) = node.as_singleton_class_node() {
            class.expression().as_self_node().ok_or("only `class << self` can be declared")?;
            self.body(owner.singleton(), class.locals(), class.body());
        } else if let Some(alias) = node.as_alias_method_node() {
            self.alias(symbol(&alias.new_name())?, symbol(&alias.old_name())?, body, &origin);
        } else if let Some(undef) = node.as_undef_node() {
            for name in &undef.names() {
                self.define(owner, &symbol(&name)?, Mode::Visible(Visibility::Public), MethodBody::Undefined, &origin);
            }
        } else if let Some(constant) = node.as_constant_write_node().filter(|_| owner.side == Side::Instance) {
            let Builder { writer, natives, .. } = self.builder;
            let unit = self.compiler.constant(&constant.value(), &body.locals, writer, natives);
            if let Some(unit) = self.store(unit) {
                let (Builder { library, faults, .. }, name) = (&mut *self.builder, text(constant.name().as_slice()));
                library.define_constant(owner.module, &name, ConstantValue::Computed(unit), &origin, faults);
            }
        } else {
            return Err("a core file holds only declarations");
        }
        Ok(())
    }

    fn open(&mut self, within: Owner, path: &Node, is_class: bool) -> Owner {
        let (name, origin) = (text(path.location().as_slice()), self.origin(path));
        let module = self.builder.library.open(within.module, &name, is_class, &origin, &mut self.builder.faults);
        Owner { module, side: Side::Instance }
    }

    fn store(&mut self, unit: Result<Unit, Failure>) -> Option<UnitId> {
        unit.map(|unit| self.builder.writer.add_unit(&unit))
            .map_err(|failure| {
                self.builder.faults.add(&Origin(self.source.path.clone(), failure.line), failure.message)
            })
            .ok()
    }

    fn define(&mut self, owner: Owner, name: &str, mode: Mode, body: MethodBody, origin: &Origin) {
        self.builder.library.define(owner, name, mode, body, origin, &mut self.builder.faults);
    }

    /// Returns the method's name.
    fn def(&mut self, def: &DefNode, owner: Owner, mode: Mode) -> Outcome<String> {
        let (owner, mode) = match def.receiver() {
            Some(Node::SelfNode { .. }) => (owner.singleton(), Mode::Visible(Visibility::Public)),
            Some(_) => return Err("only `def self.name` can declare a singleton method"),
            None => (owner, mode),
        };
        let name = text(def.name().as_slice());
        let unit = self.compiler.method(def, &mut self.builder.writer, &mut self.builder.natives);
        let body = self.store(unit).map_or(MethodBody::Undefined, MethodBody::Ruby);
        self.define(owner, &name, mode, body, &self.origin(&def.as_node()));
        Ok(name)
    }

    fn alias(&mut self, new: String, old: String, body: &Body, origin: &Origin) {
        self.builder.library.defer(body.owner, Deferred::Alias { new, old }, origin);
    }

    /// Returns the names of the methods it declared, which `private` and its like can take.
    fn directive(&mut self, call: &CallNode, body: &mut Body) -> Outcome<Vec<String>> {
        let (owner, origin) = (body.owner, self.origin(&call.as_node()));
        let arguments: Vec<_> = call.arguments().iter().flat_map(|list| list.arguments().iter()).collect();
        let directive = call.name().as_slice();
        if let b"include" | b"extend" = directive {
            let side = if directive == b"extend" { owner.singleton() } else { owner };
            for mixin in arguments.iter().rev() {
                self.builder.library.defer(side, Deferred::Mixin(reference(mixin, owner)), &origin);
            }
            return Ok(Vec::new());
        }

        let names = self.names(&arguments, body)?;
        let (owner, mode) = match directive {
            b"public" => (owner, Mode::Visible(Visibility::Public)),
            b"protected" => (owner, Mode::Visible(Visibility::Protected)),
            b"private" => (owner, Mode::Visible(Visibility::Private)),
            b"private_class_method" if !names.is_empty() => (owner.singleton(), Mode::Visible(Visibility::Private)),
            b"module_function" => (owner, Mode::ModuleFunction),
            _ => return self.member_directive(directive, names, body, &origin),
        };
        if names.is_empty() {
            body.mode = mode;
        }
        for name in names.iter().cloned() {
            let change = match mode {
                Mode::Visible(visibility) => Deferred::Visibility(name, visibility),
                Mode::ModuleFunction => Deferred::ModuleFunction(name),
            };
            self.builder.library.defer(owner, change, &origin);
        }
        Ok(names)
    }

    fn names(&mut self, arguments: &[Node], body: &mut Body) -> Outcome<Vec<String>> {
        let mut names = Vec::new();
        for argument in arguments {
            match (argument.as_def_node(), argument.as_call_node()) {
                (Some(def), _) => names.push(self.def(&def, body.owner, Mode::Visible(Visibility::Public))?),
                (_, Some(call)) => names.extend(self.directive(&call, body)?),
                _ => names.push(symbol(argument)?),
            }
        }
        Ok(names)
    }

    fn member_directive(
        &mut self,
        directive: &[u8],
        names: Vec<String>,
        body: &Body,
        origin: &Origin,
    ) -> Outcome<Vec<String>> {
        let mut methods = Vec::new();
        match (directive, &names[..]) {
            (b"alias_method", [new, old]) => {
                self.alias(new.clone(), old.clone(), body, origin);
                return Ok(vec![new.clone()]);
            }
            (b"undef_method", _) => methods.extend(names.into_iter().map(|name| (name, MethodBody::Undefined))),
            (b"private_constant", _) => {
                names
                    .into_iter()
                    .for_each(|name| self.builder.library.defer(body.owner, Deferred::PrivateConstant(name), origin));
            }
            (b"attr_reader" | b"attr_writer" | b"attr_accessor", _) => {
                for name in names {
                    let field = self.builder.writer.intern(name.as_bytes(), "US-ASCII");
                    methods
                        .extend((directive != b"attr_reader").then(|| (format!("{name}="), MethodBody::Writer(field))));
                    methods.extend((directive != b"attr_writer").then_some((name, MethodBody::Reader(field))));
                }
            }
            _ => return Err("a core file holds only declarations"),
        }
        methods.iter().for_each(|(name, method)| self.define(body.owner, name, body.mode, *method, origin));
        Ok(methods.into_iter().map(|(name, _)| name).collect())
    }
}

fn reference(path: &Node, within: Owner) -> Reference {
    Reference { path: text(path.location().as_slice()), within: within.module }
}
