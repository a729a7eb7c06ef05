//! Constant tables, the rules for searching them, and autoloading.

use super::Module;
use crate::guard::SharedAccess;
use crate::tier::Dependency;
use crate::*;
use alloc::{format, string::String, vec::Vec};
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

/// Which modules a search looks in.
#[derive(Clone, Copy)]
pub enum ConstantScope {
    /// As for `Name`: the enclosing modules, then the ancestors of the innermost, then Object.
    Lexical(Lexical),
    /// As for `Module::Name`: the ancestors, without Object's unless it is Object.
    Qualified(Module),
    /// As for `const_get`: the ancestors, then Object.
    Inherited(Module),
    Own(Module),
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

    /// The value of an own constant, if it has one yet.
    pub fn peek_constant(self, name: Name) -> Option<Value> {
        if let ConstantState::Set(value) = self.constants.get(&name)?.state { Some(value) } else { None }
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

    fn name_module(&mut self, parent: Module, name: Name, value: Value) {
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

    /// Searches for a constant, private or not. Without `load`, an autoload is returned as it is.
    pub fn find_constant(&mut self, scope: ConstantScope, name: Name, load: bool) -> Result<Option<Found>> {
        let object = self.essential(Builtin::Object);
        let (start, with_object) = match scope {
            ConstantScope::Own(module) => return self.constant_in(module, name, load),
            ConstantScope::Qualified(module) => (module, module == object),
            ConstantScope::Inherited(module) => (module, true),
            ConstantScope::Lexical(lexical) => {
                for module in lexical.nesting().take(1).chain(lexical.receiver_class).chain(lexical.nesting().skip(1)) {
                    if let Some(found) = self.constant_in(module, name, load)? {
                        return Ok(Some(found));
                    }
                }
                (lexical.module, true)
            }
        };
        // A module's own constants come before those of modules prepended to it.
        if let Some(found) = self.constant_in(start, name, load)? {
            return Ok(Some(found));
        }
        // In `class << Foo`, Foo's ancestors are searched too.
        let attached = start.attached().and_then(Value::cast).filter(|_| matches!(scope, ConstantScope::Lexical(_)));
        let top = (with_object && !attached.unwrap_or(start).is_class()).then_some(object);
        for module in [Some(start), attached, top].into_iter().flatten().flat_map(Module::ancestors) {
            let is_worth_asking =
                module != start && !(module.constants.is_empty() && module.image_constants.is_empty());
            if is_worth_asking && let Some(found) = self.constant_in(module, name, load)? {
                return Ok((with_object || module != object).then_some(found));
            }
        }
        Ok(None)
    }

    /// Whether an autoload of `path` has nothing left to do: it is loaded, or this thread is loading it.
    /// Asking also makes sure that the [thread](Vm::thread) has an object.
    fn is_feature_provided(&mut self, path: Str) -> Result<bool> {
        let runtime = self.class(Builtin::Runtime).into();
        Ok(self.try_call(runtime, "feature_provided?", &[path.into()])?.is_some_and(Value::is_truthy))
    }

    fn constant_in(&mut self, owner: Module, name: Name, load: bool) -> Result<Option<Found>> {
        let Some(constant) = self.own_constant(owner, name)? else { return Ok(None) };

        match constant.state {
            ConstantState::Autoload { loader, pending, .. } if loader == Some(self.thread()) => {
                let assigned = |(value, location)| Constant { state: ConstantState::Set(value), location, ..constant };
                Ok(pending.map(assigned).map(|constant| Found { owner, constant }))
            }
            ConstantState::Autoload { path, loader: None, .. } if self.is_feature_provided(path)? => Ok(None),
            ConstantState::Autoload { path, .. } if load => self.autoload(owner, name, path),
            _ => Ok(Some(Found { owner, constant })),
        }
    }

    /// Requires `path`, which waits for any other thread that is doing so.
    fn autoload(&mut self, owner: Module, name: Name, path: Str) -> Result<Option<Found>> {
        let thread = self.thread();
        if let Some(Constant { state: ConstantState::Autoload { loader, .. }, .. }) =
            owner.edit(self).constants.get_mut(&name)
        {
            loader.get_or_insert(thread);
        }
        let required = self.call(self.main(), Name::REQUIRE, &[path.into()]);
        let Some(mut constant) = owner.constants.get(&name).copied() else { return required.map(|_| None) };
        match (constant.state, &required) {
            (ConstantState::Set(_), _) => {}
            (ConstantState::Autoload { pending: Some((value, location)), .. }, Ok(_)) => {
                constant = Constant { state: ConstantState::Set(value), location, ..constant }
            }
            (ConstantState::Autoload { loader, .. }, Err(_)) if loader == Some(thread) => {
                constant.state = ConstantState::Autoload { path, loader: None, pending: None };
            }
            (ConstantState::Autoload { .. }, Err(_)) => {}
            (ConstantState::Autoload { .. }, Ok(_)) => {
                self.remove_constant(owner, name)?;
                let constant = self.constant_path(owner, name);
                self.warn_verbose(format!("Expected {} to define {constant} but it didn't", path.lossy()))?;
                return Ok(None);
            }
        }
        self.put_constant(owner, name, constant);
        required.map(|_| Some(Found { owner, constant }))
    }

    /// Reads a constant as Ruby code does, with `const_missing`, privacy and deprecation. Also says
    /// whether the value may be cached until the name changes.
    pub fn read_constant(&mut self, scope: ConstantScope, name: Name) -> Result<(Value, bool)> {
        self.read_constant_as(scope, name, matches!(scope, ConstantScope::Lexical(_)))
    }

    pub fn read_constant_as(&mut self, scope: ConstantScope, name: Name, sees_private: bool) -> Result<(Value, bool)> {
        let asked = match scope {
            ConstantScope::Lexical(lexical) => lexical.module,
            ConstantScope::Qualified(module) | ConstantScope::Inherited(module) | ConstantScope::Own(module) => module,
        };
        let found = self.find_constant(scope, name, true)?.and_then(|found| Some((found, found.value()?)));
        let Some((Found { owner, constant }, value)) = found else {
            return Ok((self.call(asked.into(), Name::CONST_MISSING, &[name.into()])?, false));
        };
        if constant.private && !sees_private {
            if self.method_of(asked.into(), Name::CONST_MISSING).is_some_and(|method| !method.is_core) {
                return Ok((self.call(asked.into(), Name::CONST_MISSING, &[name.into()])?, false));
            }
            let message = format!("private constant {}::{} referenced", self.module_name(owner), self.name_text(name));
            return Err(self.name_error(message, owner.into(), name));
        }
        if constant.deprecated {
            let parent = if owner == self.essential(Builtin::Object) { String::new() } else { self.module_name(owner) };
            self.warn_deprecated(format!("constant {parent}::{} is deprecated", self.name_text(name)))?;
        }
        let is_settled = owner.settled_constant(name).is_some();
        let is_open = self.check_shared(SharedAccess::ReadConstant { owner, name, value })?;
        Ok((value, is_settled && is_open && !constant.deprecated))
    }

    /// Empties the caches of every constant and global called `name`.
    pub(crate) fn forget_name(&mut self, name: Name) {
        if let Some(sites) = self.caches.name_sites.remove(&name) {
            sites.into_iter().for_each(|(code, pc)| code.side(pc as usize).clear());
            self.invalidate(Dependency::Constant(name));
        }
    }
}
