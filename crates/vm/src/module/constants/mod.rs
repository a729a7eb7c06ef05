//! Constant tables.

mod autoload;
mod search;

pub use search::ConstantScope;

use super::Module;
use crate::guard::SharedAccess;
use crate::tier::Dependency;
use crate::*;
use alloc::{format, vec::Vec};
use balas_bytecode::image::ConstantValue;

#[derive(Clone, Copy)]
pub struct Constant {
    pub state: ConstantState,
    pub private: bool,
    pub deprecated: bool,
    /// The file and line that set it.
    pub location: Option<(Name, i32)>,
}

#[derive(Clone, Copy)]
pub enum ConstantState {
    Set(Value),
    Autoload {
        path: Str,
        /// The [thread](Vm::thread) that is requiring `path` for it.
        loader: Option<Value>,
        /// What the file has assigned, and where. Only the loader sees it until the file is done.
        pending: Option<(Value, Option<(Name, i32)>)>,
    },
}

impl Constant {
    pub(super) fn trace(&self, name: Name, marker: &mut Marker) {
        marker.mark_all(&[Some(name), self.location.map(|(file, _)| file)]);
        match self.state {
            ConstantState::Set(value) => marker.mark(value),
            ConstantState::Autoload { path, loader, pending } => {
                marker.mark(pending.and_then(|(_, place)| place).map(|(file, _)| file));
                marker.mark_all::<Value>(&[path.into(), loader.into(), pending.map(|(value, _)| value).into()])
            }
        }
    }
}

/// A constant that a search reached.
#[derive(Clone, Copy)]
pub struct Found {
    pub owner: Module,
    pub constant: Constant,
}

impl Found {
    /// `None` for an autoload that the search did not trigger.
    pub fn value(self) -> Option<Value> {
        if let ConstantState::Set(value) = self.constant.state { Some(value) } else { None }
    }
}

impl Module {
    /// The names in this module's own table.
    pub fn constant_names(self) -> Vec<Name> {
        let unused =
            self.image_constants.iter().map(|decl| decl.name).filter(|name| !self.constants.contains_key(name));
        unused.chain(self.constants.keys().copied()).collect()
    }

    /// The value of an own constant, unless it has yet to be computed or loaded.
    pub fn settled_constant(self, name: Name) -> Option<Value> {
        Found { owner: self, constant: *self.constants.get(&name)? }.value()
    }

    /// The value of an own constant whose reading has no effects.
    pub fn plain_constant(self, name: Name) -> Option<Value> {
        Found { owner: self, constant: *self.constants.get(&name).filter(|constant| !constant.deprecated)? }.value()
    }

    /// Whether an own constant is private, without computing a core constant's value.
    pub fn is_constant_private(self, name: Name) -> bool {
        let declared = || self.image_constants.iter().any(|decl| decl.name == name && decl.is_private());
        self.constants.get(&name).map_or_else(declared, |constant| constant.private)
    }
}

impl Vm {
    /// The entry in `module`'s own table.
    pub fn own_constant(&mut self, module: Module, name: Name) -> Result<Option<Constant>> {
        if let Some(&constant) = module.constants.get(&name) {
            return Ok(Some(constant));
        }
        let Ok(index) = module.image_constants.binary_search_by_key(&name, |decl| decl.name) else { return Ok(None) };
        let decl = &module.get().image_constants[index];
        let value = match decl.value() {
            ConstantValue::Module(id) => self.core_module(id).into(),
            ConstantValue::Computed(unit) => {
                let code = self.core_code(module, unit);
                self.run_body(code, module.into(), Definee::Module(module), DefaultVisibility::Public)?
            }
        };
        let state = ConstantState::Set(value);
        let constant = Constant { state, private: decl.is_private(), deprecated: false, location: None };
        Ok(Some(*module.edit(self).constants.entry(name).or_insert(constant)))
    }

    /// Writes an entry as it is: no check, warning or hook.
    pub fn put_constant(&mut self, module: Module, name: Name, constant: Constant) {
        module.edit(self).constants.insert(name, constant);
        self.forget_name(name);
    }

    pub fn remove_constant(&mut self, module: Module, name: Name) -> Result<Option<Constant>> {
        if module.image_constants.iter().any(|decl| decl.name == name) {
            // Otherwise the image's declaration would bring it back.
            module.get().image_constants.iter().try_for_each(|decl| self.own_constant(module, decl.name).map(drop))?;
            module.edit(self).image_constants = &[];
        }
        self.forget_name(name);
        Ok(super::remove_name(&mut module.edit(self).constants, name))
    }

    /// Sets a constant and names a module that it holds. It warns of a second assignment, but leaves
    /// calling `const_added` to [`assign_constant`](Vm::assign_constant).
    pub fn set_constant(&mut self, module: Module, name: impl IntoName, value: Value) -> Result<()> {
        let name = name.into_name(self);
        self.check_frozen(module)?;
        self.check_shared(SharedAccess::SetConstant(value))?;
        let old = self.own_constant(module, name)?;
        if let Some(Constant {
            state: ConstantState::Set(_) | ConstantState::Autoload { pending: Some(_), .. },
            location,
            ..
        }) = old
        {
            self.warn(format!("already initialized constant {}", self.constant_path(module, name)))?;
            if location.is_some() {
                self.warn_at(location, None, &format!("previous definition of {} was here", self.name_text(name)))?;
            }
        }
        let location = self.caller().map(|caller| (caller.code.unit.file, caller.line()));
        let (private, deprecated) = old.map_or((false, false), |old| (old.private, old.deprecated));
        let (state, location) = match old.map(|old| old.state) {
            Some(ConstantState::Autoload { path, loader, .. }) if loader == Some(self.thread()) => (
                ConstantState::Autoload { path, loader, pending: Some((value, location)) },
                old.and_then(|old| old.location),
            ),
            _ => (ConstantState::Set(value), location),
        };
        self.put_constant(module, name, Constant { state, private, deprecated, location });
        self.name_module(module, name, value);
        Ok(())
    }

    /// `module::name = value`.
    pub fn assign_constant(&mut self, module: Module, name: Name, value: Value) -> Result<()> {
        self.set_constant(module, name, value)?;
        self.call(module.into(), Name::CONST_ADDED, &[name.into()]).map(drop)
    }

    /// Empties the caches of every constant and global called `name`.
    pub(crate) fn forget_name(&mut self, name: Name) {
        if let Some(sites) = self.caches.name_sites.remove(&name) {
            sites.into_iter().for_each(|(code, pc)| code.side(pc as usize).clear());
            self.invalidate(Dependency::Constant(name));
        }
    }
}
