//! A check on the state that every thread can reach, which is how Ractors are kept apart.

use crate::*;
use alloc::vec::Vec;

/// What running code is about to do.
#[derive(Clone, Copy)]
pub enum SharedAccess {
    ReadConstant { owner: Module, name: Name, value: Value },
    SetConstant(Value),
    Global(Name),
    ClassVariable(Module, Name),
    SetModuleField,
}

/// Raises if the access is forbidden. Otherwise says whether any thread may make it, so that it may be cached.
pub type Guard = fn(&mut Vm, SharedAccess) -> Result<bool>;

impl Vm {
    pub fn set_guard(&mut self, guard: Option<Guard>) {
        if guard.is_some() {
            let cached: Vec<Name> = self.caches.name_sites.keys().copied().collect();
            cached.into_iter().for_each(|name| self.forget_name(name));
        }
        self.guard = guard;
    }

    pub fn is_guarded(&self) -> bool {
        self.guard.is_some()
    }

    #[inline]
    pub fn check_shared(&mut self, access: SharedAccess) -> Result<bool> {
        self.guard.map_or(Ok(true), |guard| guard(self, access))
    }

    /// Records that a heap object and all that it refers to will not change.
    pub fn mark_shareable(&mut self, value: Value) {
        value.header().inspect(|header| header.set(Header::SHAREABLE, true));
    }
}
