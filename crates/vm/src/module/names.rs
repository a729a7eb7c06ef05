//! The names of classes and modules: how they get one, and how messages show them.

use super::constants::ConstantState;
use crate::*;
use alloc::{format, string::String};

impl Vm {
    pub fn class_name_of(&self, value: Value) -> String {
        self.module_name(self.class_of(value))
    }

    /// `#<Class:0x...>`.
    pub(crate) fn address_text(&self, value: Value) -> String {
        format!("#<{}:{:#018x}>", self.class_name_of(value), value.bits())
    }

    /// What `Module#to_s` shows.
    pub fn module_name(&self, module: Module) -> String {
        match (module.kind, module.name) {
            (ModuleKind::Singleton { attached }, _) => {
                format!(
                    "#<Class:{}>",
                    attached.cast().map_or_else(|| self.address_text(attached), |inner| self.module_name(inner))
                )
            }
            (ModuleKind::Refinement { refined, holder }, _) => {
                format!("#<refinement:{}@{}>", self.module_name(refined), self.module_name(holder))
            }
            (_, Some(name)) => name.lossy().into_owned(),
            (_, None) => self.address_text(module.into()),
        }
    }

    /// A module's name for an error message, through its own `name` method if it has one.
    pub fn display_name(&mut self, module: Module) -> String {
        let mut ask = |name| {
            let own = self.method_of(module.into(), name).filter(|method| !method.is_core)?;
            let answer = self.call_method(own, module.into(), crate::Args::NONE, None);
            answer.map_err(|unwind| self.catch(unwind)).ok()?.cast::<Str>()
        };
        let name = ask(Name::NAME).or_else(|| module.name.is_none().then(|| ask(Name::INSPECT)).flatten());
        name.map_or_else(|| self.module_name(module), |name| name.lossy().into_owned())
    }

    pub(super) fn name_module(&mut self, parent: Module, name: Name, value: Value) {
        let Some(module) = value.cast::<Module>() else { return };
        let permanent = parent.name_is_permanent;
        if module.name_is_permanent || module.name.is_some() && !permanent {
            return;
        }
        let prefix =
            if parent == self.essential(Builtin::Object) { String::new() } else { self.module_name(parent) + "::" };
        let encoding = if prefix.is_ascii() { self.symbols.encoding(name) } else { Encoding::UTF_8 };
        let path = Str::new(self, &[prefix.as_bytes(), self.symbols.text(name)].concat(), encoding);
        self.freeze(path);
        let data = module.edit(self);
        (data.name, data.name_is_permanent) = (Some(path), permanent);
        for (&inner, constant) in module.get().constants.iter().filter(|_| permanent) {
            if let ConstantState::Set(value) = constant.state {
                self.name_module(module, inner, value);
            }
        }
    }

    /// `Parent::Name`, or `Name` at the top level.
    pub fn constant_path(&self, parent: Module, name: Name) -> String {
        let name = self.name_text(name);
        if parent == self.essential(Builtin::Object) {
            name.into()
        } else {
            format!("{}::{name}", self.module_name(parent))
        }
    }
}
