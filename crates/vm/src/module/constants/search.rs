//! The rules for finding a constant, and for reading one as Ruby code does.

use super::Found;
use crate::guard::SharedAccess;
use crate::*;
use alloc::{format, string::String};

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

impl Vm {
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
}
