//! Declares a unit's parameters, and compiles their defaults and destructuring.

use crate::{Compiler, Want, scope::MandatoryOnly};
use balas_bytecode::{Insn, Keyword, KeywordRest, Name, Reg, UnitFlags};
use ruby_prism::{ConstantId, ConstantList, Node, NodeList, ParametersNode};

/// What is left to do for the parameters once all locals have registers.
#[derive(Default)]
struct Prologue<'pr> {
    defaults: Vec<(Reg, Node<'pr>)>,
    groups: Vec<(Reg, Node<'pr>)>,
}

impl<'pr> Compiler<'_, 'pr> {
    /// Sets up the scope of a method or block from any of Prism's nodes for a parameter list.
    pub fn parameters(&mut self, parameters: Option<Node<'pr>>, locals: &ConstantList) {
        let mut prologue = Prologue::default();
        if let Some(parameters) = parameters {
            cases!(parameters {
                as_parameters_node(list) => self.declare_parameters(&list, &mut prologue),
                as_block_parameters_node(block) => if let Some(list) = block.parameters() {
                    self.declare_parameters(&list, &mut prologue);
                },
                as_numbered_parameters_node(numbered) => for number in 1..=numbered.maximum() {
                    let name = self.name(format!("_{number}"));
                    self.declare(name);
                    self.scope.unit.params.required += 1;
                },
                _ => {
                    self.declare(Name::EMPTY);
                    self.scope.unit.params.required = 1;
                    self.scope.unit.flags |= UnitFlags::IT_PARAMETER;
                },
            });
        }
        let params = &mut self.scope.unit.params;
        params.spreads_array |= params.optional > 1 || (params.min() > 0 && params.positional() > 1);
        self.declare_locals(locals);

        if let Some(dst) = self.scope.unit.params.block {
            self.emit(Insn::GetOwnBlock { dst });
        }
        for (param, default) in prologue.defaults {
            let given = self.label();
            self.emit(Insn::JumpIfGiven { param, to: given.operand() });
            self.compile(&default, Want::Into(param));
            self.bind(given);
        }
        for (param, group) in prologue.groups {
            let place = self.target(&group);
            self.store(&place, param);
        }
    }

    fn declare_named(&mut self, name: Option<ConstantId>, anonymous: Name) -> Reg {
        let name = name.map_or(anonymous, |name| self.id(name));
        self.declare(name)
    }

    fn declare_required(&mut self, list: &NodeList<'pr>, prologue: &mut Prologue<'pr>) -> u16 {
        for parameter in list {
            match parameter.as_required_parameter_node() {
                Some(named) => _ = self.declare_named(Some(named.name()), Name::EMPTY),
                None => prologue.groups.push((self.declare(Name::EMPTY), parameter)),
            }
        }
        list.len() as u16
    }

    fn declare_parameters(&mut self, list: &ParametersNode<'pr>, prologue: &mut Prologue<'pr>) {
        self.scope.unit.params.required = self.declare_required(&list.requireds(), prologue);
        if self.scope.mandatory_only == MandatoryOnly::Compiling {
            self.scope.unit.params.required += self.declare_required(&list.posts(), prologue);
        } else {
            self.declare_positional(list, prologue);
            self.declare_keywords(list, prologue);
        }
        if let Some(block) = list.block().and_then(|block| block.as_block_parameter_node()) {
            self.scope.unit.params.block = Some(self.declare_named(block.name(), Name::AMPERSAND));
        }
    }

    fn declare_positional(&mut self, list: &ParametersNode<'pr>, prologue: &mut Prologue<'pr>) {
        for optional in list.optionals().iter().filter_map(|optional| optional.as_optional_parameter_node()) {
            prologue.defaults.push((self.declare_named(Some(optional.name()), Name::EMPTY), optional.value()));
            self.scope.unit.params.optional += 1;
        }
        match list.rest().map(|rest| rest.as_rest_parameter_node()) {
            Some(Some(rest)) => {
                self.declare_named(rest.name(), Name::STAR);
                self.scope.unit.params.rest = true;
            }
            // The comma of `|a,|`.
            Some(None) => self.scope.unit.params.spreads_array = true,
            None => {}
        }
        self.scope.unit.params.post = self.declare_required(&list.posts(), prologue);
    }

    fn declare_keywords(&mut self, list: &ParametersNode<'pr>, prologue: &mut Prologue<'pr>) {
        for keyword in &list.keywords() {
            let (name, default) = cases!(keyword {
                as_optional_keyword_parameter_node(optional) => (optional.name(), Some(optional.value())),
                as_required_keyword_parameter_node(required) => (required.name(), None),
                _ => continue,
            });
            let name = self.id(name);
            let param = self.declare(name);
            self.scope.unit.params.keywords.push(Keyword { name, required: default.is_none() });
            prologue.defaults.extend(default.map(|default| (param, default)));
        }
        let Some(rest) = list.keyword_rest() else { return };
        cases!(rest {
            as_keyword_rest_parameter_node(rest) => {
                self.declare_named(rest.name(), Name::POW);
                self.scope.unit.params.keyword_rest = KeywordRest::Collected;
            },
            as_forwarding_parameter_node(_) => {
                self.declare(Name::STAR);
                self.scope.unit.params.block = Some(self.declare(Name::AMPERSAND));
                self.scope.unit.params.rest = true;
                self.scope.unit.params.forwards = true;
            },
            _ => self.scope.unit.params.keyword_rest = KeywordRest::Refused,
        })
    }
}
