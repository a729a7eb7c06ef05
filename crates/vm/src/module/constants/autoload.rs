//! Autoloading: what a search finds while a file is yet to define the constant, or is doing so.

use super::{Constant, ConstantState, Found};
use crate::*;
use alloc::format;

impl Vm {
    /// Whether an autoload of `path` has nothing left to do: it is loaded, or this thread is loading it.
    /// Asking also makes sure that the [thread](Vm::thread) has an object.
    fn is_feature_provided(&mut self, path: Str) -> Result<bool> {
        let runtime = self.class(Builtin::Runtime).into();
        Ok(self.try_call(runtime, "feature_provided?", &[path.into()])?.is_some_and(Value::is_truthy))
    }

    pub(super) fn constant_in(&mut self, owner: Module, name: Name, load: bool) -> Result<Option<Found>> {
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
}
