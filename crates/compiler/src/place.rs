//! Whatever can be assigned to. Its receiver and indices are evaluated once, when the place is made.

use crate::{
    Compiler, Want,
    arguments::{listed, plain_site},
    call::{Argument, style},
    collection::is_splat,
    expression::is_inert,
    scope::Variable,
};
use balas_bytecode::{CallSite, CallStyle, Insn, Name, Reg, Span};
use ruby_prism::{ArgumentsNode, ConstantId, ConstantPathNode, Node, NodeList};

pub enum Place {
    Local(Variable),
    Field(Name),
    Global(Name),
    ClassVariable(Name),
    Constant(Name),
    Scoped {
        scope: Reg,
        name: Name,
    },
    Attribute {
        receiver: Reg,
        reader: Name,
        writer: Name,
        style: CallStyle,
        safe: bool,
    },
    Index {
        receiver: Reg,
        indices: Indices,
        style: CallStyle,
    },
    Group(Group),
    /// A bare `*`, or the comma of `a, = list`.
    Discard,
}

impl Place {
    pub fn constant_name(&self) -> Option<Name> {
        if let Place::Constant(name) | Place::Scoped { name, .. } = *self { Some(name) } else { None }
    }
}

pub enum Indices {
    Plain(Vec<Reg>),
    /// An array of them, because there is a splat.
    Array(Reg),
}

/// The targets of a multiple assignment.
pub struct Group {
    pub places: Vec<Place>,
    /// Which of them has the star.
    pub rest: Option<usize>,
}

impl<'pr> Compiler<'_, 'pr> {
    pub fn local(&mut self, name: ConstantId, depth: u32) -> Variable {
        let name = self.id(name);
        self.variable(name, depth)
    }

    /// In core code, `@name` is the hidden field `name`.
    pub fn field(&mut self, name: ConstantId) -> Name {
        self.name(&name.as_slice()[usize::from(self.is_core())..])
    }

    /// The last segment of a constant path. Only a syntax error leaves it out.
    pub fn path_name(&mut self, name: Option<ConstantId>) -> Name {
        name.map_or(Name::EMPTY, |name| self.id(name))
    }

    /// The variable or constant that `node` reads.
    pub fn named_place(&mut self, node: &Node) -> Option<Place> {
        cases!(node {
            as_instance_variable_read_node(read) => Some(Place::Field(self.field(read.name()))),
            as_constant_read_node(read) => Some(Place::Constant(self.id(read.name()))),
            as_global_variable_read_node(read) => Some(Place::Global(self.id(read.name()))),
            as_class_variable_read_node(read) => Some(Place::ClassVariable(self.id(read.name()))),
            _ => None,
        })
    }

    /// The place for a target of a multiple assignment, `for`, `rescue` or a parameter list.
    pub fn target(&mut self, node: &Node<'pr>) -> Place {
        cases!(node {
            as_local_variable_target_node(target) => Place::Local(self.local(target.name(), target.depth())),
            as_required_parameter_node(parameter) => Place::Local(self.local(parameter.name(), 0)),
            as_instance_variable_target_node(target) => Place::Field(self.field(target.name())),
            as_global_variable_target_node(target) => Place::Global(self.id(target.name())),
            as_class_variable_target_node(target) => Place::ClassVariable(self.id(target.name())),
            as_constant_target_node(target) => Place::Constant(self.id(target.name())),
            as_constant_path_target_node(target) => self.scoped_place(target.parent(), target.name()),
            as_call_target_node(target) => Place::Attribute {
                receiver: self.operand(&target.receiver(), false, Want::Nothing),
                reader: Name::EMPTY,
                writer: self.id(target.name()),
                style: style(target.is_ignore_visibility()),
                safe: target.is_safe_navigation(),
            },
            as_index_target_node(target) => self.indexed_place(Some(target.receiver()), target.arguments()),
            as_multi_target_node(group) => Place::Group(self.group(&group.lefts(), group.rest(), &group.rights())),
            as_splat_node(splat) => splat.expression().map_or(Place::Discard, |target| self.target(&target)),
            _ => Place::Discard,
        })
    }

    pub fn group(&mut self, lefts: &NodeList<'pr>, rest: Option<Node<'pr>>, rights: &NodeList<'pr>) -> Group {
        let is_named = |rest: &Node| rest.as_splat_node().is_some_and(|splat| splat.expression().is_some());
        let rest = rest.filter(|rest| is_named(rest) || !rights.is_empty());
        let position = rest.is_some().then_some(lefts.len());
        let places = lefts.iter().chain(rest).chain(rights).map(|target| self.target(&target)).collect();
        Group { places, rest: position }
    }

    pub fn path_place(&mut self, path: &ConstantPathNode<'pr>) -> Place {
        self.scoped_place(path.parent(), path.name())
    }

    fn scoped_place(&mut self, parent: Option<Node<'pr>>, name: Option<ConstantId>) -> Place {
        let scope = self.temporary();
        self.constant_scope(parent, scope);
        Place::Scoped { scope, name: self.path_name(name) }
    }

    pub fn indexed_place(&mut self, receiver: Option<Node<'pr>>, indices: Option<ArgumentsNode<'pr>>) -> Place {
        self.index_place(receiver, &listed(indices), false)
    }

    /// `inert` says that no code runs between this and the last use of the place.
    pub fn index_place(&mut self, receiver: Option<Node<'pr>>, indices: &[Node<'pr>], inert: bool) -> Place {
        let inert_from = |index: usize| inert && indices[index..].iter().all(is_inert);
        let receiver = receiver.map_or(Reg::SELF, |receiver| self.operand(&receiver, inert_from(0), Want::Nothing));
        let indices = if indices.iter().any(is_splat) {
            let array = self.temporary();
            self.array(indices, Want::Into(array));
            Indices::Array(array)
        } else {
            let each = indices.iter().enumerate();
            Indices::Plain(each.map(|(at, index)| self.operand(index, inert_from(at + 1), Want::Nothing)).collect())
        };
        Place::Index { receiver, indices, style: style(receiver == Reg::SELF) }
    }

    pub fn load(&mut self, place: &Place, want: Want) {
        match *place {
            Place::Local(variable) => self.read(variable, want),
            Place::Field(name) => self.pure(want, |dst| Insn::GetField { dst, name }),
            Place::Global(name) => self.produce(want, |dst| Insn::GetGlobal { dst, name }),
            Place::ClassVariable(name) => {
                let scope = self.variable_scope();
                self.runtime("class_variable", &[scope.into(), name.into()], want);
            }
            Place::Constant(name) => self.produce(want, |dst| Insn::GetConstant { dst, name }),
            Place::Scoped { scope, name } => self.produce(want, |dst| Insn::GetScoped { dst, scope, name }),
            Place::Attribute { receiver, reader, style, .. } => self.send_as(style, receiver, reader, &[], want),
            Place::Index { receiver, indices: Indices::Plain(ref indices), style } => match indices[..] {
                [b] => self.produce(want, |dst| Insn::Index { dst, a: receiver, b }),
                _ => {
                    let arguments: Vec<_> = indices.iter().copied().map(Argument::Reg).collect();
                    self.send_as(style, receiver, Name::INDEX, &arguments, want);
                }
            },
            Place::Index { receiver, indices: Indices::Array(array), style } => {
                let site = CallSite { splat: true, ..plain_site(Name::INDEX, style, 0) };
                self.send_site(site, receiver, &[array.into()], want);
            }
            Place::Group(_) | Place::Discard => unreachable!("Ruby has no syntax that reads these"),
        }
    }

    pub fn store(&mut self, place: &Place, src: Reg) {
        let mark = self.mark();
        match *place {
            Place::Local(variable) => self.write(variable, src),
            Place::Field(name) => self.emit(Insn::SetField { src, name }),
            Place::Global(name) => self.emit(Insn::SetGlobal { src, name }),
            Place::ClassVariable(name) => {
                let scope = self.variable_scope();
                self.runtime("set_class_variable", &[scope.into(), name.into(), src.into()], Want::Nothing);
            }
            Place::Constant(name) => {
                let scope = self.lexical_module();
                self.store(&Place::Scoped { scope, name }, src);
            }
            Place::Scoped { scope, name } => {
                self.runtime("set_constant", &[scope.into(), name.into(), src.into()], Want::Nothing);
            }
            Place::Attribute { receiver, writer, style, safe, .. } => {
                self.unless_nil(safe.then_some(receiver), Want::Nothing, |this| {
                    this.send_as(style, receiver, writer, &[src.into()], Want::Nothing);
                });
            }
            Place::Index { receiver, indices: Indices::Plain(ref indices), style } => match indices[..] {
                [b] => self.emit(Insn::SetIndex { a: receiver, b, c: src }),
                _ => {
                    let arguments: Vec<_> = indices.iter().copied().chain([src]).map(Argument::Reg).collect();
                    self.send_as(style, receiver, Name::SET_INDEX, &arguments, Want::Nothing);
                }
            },
            Place::Index { receiver, indices: Indices::Array(array), style } => {
                self.emit(Insn::Append { array, items: Span { first: src, count: 1 } });
                let site = CallSite { splat: true, ..plain_site(Name::SET_INDEX, style, 0) };
                self.send_site(site, receiver, &[array.into()], Want::Nothing);
            }
            Place::Group(ref group) => self.destructure(group, src),
            Place::Discard => {}
        }
        self.release(mark);
    }

    /// The innermost class or module that the code is written in.
    pub fn lexical_module(&mut self) -> Reg {
        let dst = self.temporary();
        self.runtime("lexical_module", &[], Want::Into(dst));
        dst
    }

    /// Whose class variables the code sees, which never changes.
    fn variable_scope(&mut self) -> Reg {
        let dst = self.temporary();
        self.once(Want::Into(dst), |this, want| this.runtime("variable_scope", &[], want));
        dst
    }

    fn destructure(&mut self, group: &Group, src: Reg) {
        let direct = consecutive_locals(&group.places).filter(|span| !span.range().contains(&src.index()));
        let into = direct.unwrap_or_else(|| {
            let first = self.next_temporary();
            group.places.iter().for_each(|_| _ = self.temporary());
            self.temporaries_from(first)
        });
        self.emit(match group.rest {
            Some(before) => Insn::DestructureRest { src, into, before: before as u16 },
            None => Insn::Destructure { src, into },
        });
        self.store_each(&group.places, into);
    }

    pub fn store_each(&mut self, places: &[Place], values: Span) {
        for (place, src) in places.iter().zip(values.range()) {
            self.store(place, Reg(src as u16));
        }
    }
}

fn consecutive_locals(places: &[Place]) -> Option<Span> {
    let own = |place: &Place| match *place {
        Place::Local(Variable { depth: 0, reg }) => Some(reg),
        _ => None,
    };
    let first = own(places.first()?)?;
    let consecutive =
        places.iter().enumerate().all(|(at, place)| own(place).map(Reg::index) == Some(first.index() + at));
    consecutive.then_some(Span { first, count: places.len() as u16 })
}
