//! Whatever has a unit of its own (scripts, methods, classes and blocks), and `alias` and `undef`.

use crate::{Compiler, Want, arguments::plain_site, call::Argument, place::Place, scope::MandatoryOnly};
use balas_bytecode::*;
use ruby_prism::{BlockNode, ConstantList, DefNode, ForNode, LambdaNode, Node, ProgramNode, StatementsNode};
use std::rc::Rc;

impl<'pr> Compiler<'_, 'pr> {
    pub fn program(&mut self, program: &ProgramNode<'pr>, kind: UnitKind) -> Unit {
        self.unit(kind, Name::EMPTY, |this| {
            this.declare_locals(&program.locals());
            let statements = program.statements();
            // Under `-n`, Prism has wrapped the whole program in a loop.
            let wrapped = statements.body().iter().filter_map(|statement| statement.as_while_node()?.statements());
            let top_level = statements.body().iter().chain(wrapped.flat_map(|inner| inner.body().iter()));
            for early in top_level.filter_map(|statement| statement.as_pre_execution_node()) {
                this.statements(early.statements(), Want::Nothing);
            }
            this.statements(Some(statements), Want::Return);
        })
    }

    /// Compiles `node` if it is a definition.
    pub fn definition(&mut self, node: &Node<'pr>, want: Want) -> bool {
        cases!(node {
            as_def_node(def) => {
                let target = def.receiver().map(|receiver| self.value(&receiver));
                let unit = self.method(&def);
                let (name, body) = (unit.name, self.child(unit));
                self.emit(target.map_or(Insn::DefineMethod { body }, |target| Insn::DefineSingleton { target, body }));
                self.symbol(name, want);
            },
            as_class_node(class) => {
                let (name, superclass) = (self.id(class.name()), class.superclass());
                let module = self.open("open_class", &class.constant_path(), name, superclass.as_ref());
                self.run_body(module, (UnitKind::Class, name), node, &class.locals(), || class.body(), want);
            },
            as_module_node(own) => {
                let name = self.id(own.name());
                let module = self.open("open_module", &own.constant_path(), name, None);
                self.run_body(module, (UnitKind::Module, name), node, &own.locals(), || own.body(), want);
            },
            as_singleton_class_node(class) => {
                let module = self.temporary();
                self.runtime("open_singleton_class", &[Argument::Node(&class.expression())], Want::Into(module));
                let identity = (UnitKind::SingletonClass, Name::EMPTY);
                self.run_body(module, identity, node, &class.locals(), || class.body(), want);
            },
            as_alias_method_node(alias) => {
                let names = [alias.new_name(), alias.old_name()];
                self.runtime("define_alias", &names.each_ref().map(Argument::Node), want);
            },
            as_alias_global_variable_node(alias) => {
                let names = [alias.new_name(), alias.old_name()];
                let names = names.map(|name| self.name(name.location().as_slice()).into());
                self.runtime("alias_global", &names, want);
            },
            as_undef_node(undef) => {
                for name in &undef.names() {
                    self.runtime("undefine", &[Argument::Node(&name)], Want::Nothing);
                }
                self.nil(want);
            },
            // `program` has moved its body to the front.
            as_pre_execution_node(_) => self.nil(want),
            as_post_execution_node(late) => {
                self.once(Want::Nothing, |this, want| {
                    let mut site = plain_site(this.name("at_end"), CallStyle::Public, 0);
                    site.block = SiteBlock::Literal(this.transparent_block(|| late.statements(), |_| {}));
                    this.runtime_site(site, &[], want);
                });
                self.nil(want);
            },
            _ => return false,
        });
        true
    }

    pub fn method(&mut self, def: &DefNode<'pr>) -> Unit {
        let (mut unit, state) = self.method_body(def, MandatoryOnly::NotAsked);
        if state == MandatoryOnly::Asked {
            unit.mandatory_only = Some(Rc::new(self.method_body(def, MandatoryOnly::Compiling).0));
        }
        unit
    }

    fn method_body(&mut self, def: &DefNode<'pr>, mut state: MandatoryOnly) -> (Unit, MandatoryOnly) {
        let name = self.id(def.name());
        let unit = self.unit(UnitKind::Method, name, |this| {
            this.scope.mandatory_only = state;
            this.parameters(def.parameters().map(|list| list.as_node()), &def.locals());
            this.scope.unit.params.spreads_array = false;
            this.scope.return_line = Some(def.location().end_line());
            this.body_entered(def.location());
            this.optional(def.body(), Want::Return);
            state = this.scope.mandatory_only;
        });
        (unit, state)
    }

    /// Finds or creates the class or module that `path` names.
    fn open(&mut self, method: &str, path: &Node<'pr>, name: Name, superclass: Option<&Node<'pr>>) -> Reg {
        let qualified = path.as_constant_path_node();
        let module = match &qualified {
            Some(path) => {
                let scope = self.temporary();
                self.constant_scope(path.parent(), scope);
                scope
            }
            None => self.lexical_module(),
        };
        let mut arguments = vec![module.into(), name.into(), Argument::Bool(qualified.is_some())];
        arguments.extend(superclass.map(Argument::Node));
        self.runtime(method, &arguments, Want::Into(module));
        module
    }

    fn run_body(
        &mut self,
        module: Reg,
        (kind, name): (UnitKind, Name),
        node: &Node<'pr>,
        locals: &ConstantList,
        body: impl Fn() -> Option<Node<'pr>>,
        want: Want,
    ) {
        let unit = self.unit(kind, name, |this| {
            this.declare_locals(locals);
            this.scope.return_line = Some(node.location().end_line());
            this.optional(body(), Want::Return);
        });
        let body = self.child(unit);
        self.produce(want, |dst| Insn::RunBody { dst, module, body });
    }

    fn block_unit(&mut self, prologue: impl Fn(&mut Self), body: impl Fn() -> Option<Node<'pr>>) -> ChildId {
        let unit = self.unit(UnitKind::Block, Name::EMPTY, |this| {
            prologue(this);
            let restart = this.label();
            this.scope.restart = Some(restart);
            this.loop_header(restart);
            this.optional(body(), Want::Return);
        });
        self.child(unit)
    }

    pub fn block(&mut self, block: &BlockNode<'pr>) -> ChildId {
        let line = std::mem::replace(&mut self.line, block.location().start_line());
        let prologue = |this: &mut Self| {
            this.parameters(block.parameters(), &block.locals());
            this.scope.return_line = Some(block.location().end_line());
            this.body_entered(block.location());
        };
        let child = self.block_unit(prologue, || block.body());
        self.line = line;
        child
    }

    pub fn lambda(&mut self, lambda: &LambdaNode<'pr>, want: Want) {
        let prologue = |this: &mut Self| {
            this.scope.lambda = true;
            this.parameters(lambda.parameters(), &lambda.locals());
            this.scope.return_line = Some(lambda.location().end_line());
            this.body_entered(lambda.location());
        };
        let body = self.block_unit(prologue, || lambda.body());
        self.pure(want, |dst| Insn::NewLambda { dst, body });
    }

    fn transparent_block(
        &mut self,
        body: impl Fn() -> Option<StatementsNode<'pr>>,
        prologue: impl Fn(&mut Self),
    ) -> ChildId {
        let prologue = |this: &mut Self| {
            this.scope.transparent = true;
            prologue(this);
        };
        self.block_unit(prologue, || body().map(|statements| statements.as_node()))
    }

    /// A block with a hidden parameter for each of the loop's targets.
    pub fn for_body(&mut self, node: &ForNode<'pr>) -> ChildId {
        self.transparent_block(
            || node.statements(),
            |this| {
                let index = node.index();
                let unit = &mut this.scope.unit;
                unit.flags |= UnitFlags::FOR_BODY;
                let targets: Vec<_> = match index.as_multi_target_node() {
                    Some(group) => {
                        let rest = group.rest().filter(|rest| rest.as_splat_node().is_some());
                        (unit.params.required, unit.params.post) =
                            (group.lefts().len() as u16, group.rights().len() as u16);
                        (unit.params.rest, unit.params.spreads_array) = (rest.is_some(), true);
                        group.lefts().iter().chain(rest).chain(&group.rights()).collect()
                    }
                    None if index.as_splat_node().is_some() => {
                        (unit.params.rest, unit.params.spreads_array) = (true, true);
                        vec![index]
                    }
                    None => {
                        unit.params.required = 1;
                        vec![index]
                    }
                };
                targets.iter().for_each(|_| _ = this.declare(Name::EMPTY));
                let mark = this.mark();
                let places: Vec<Place> = targets.iter().map(|target| this.target(target)).collect();
                this.store_each(&places, Span { first: Reg(1), count: places.len() as u16 });
                this.release(mark);
            },
        )
    }
}
