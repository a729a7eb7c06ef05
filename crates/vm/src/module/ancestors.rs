//! The order of ancestors, and mixing modules in.

use super::Module;
use crate::tier::Dependency;
use crate::{Builtin, Result, Value, Vm};
use alloc::vec::Vec;

impl Module {
    /// This class and its superclasses.
    #[inline]
    pub fn lineage(self) -> impl Iterator<Item = Module> {
        core::iter::successors(Some(self), |class| class.superclass)
    }

    /// In the order that methods are searched.
    #[inline]
    pub fn ancestors(self) -> impl Iterator<Item = Module> {
        self.lineage().flat_map(|class| (0..).map_while(move |index| class.chain.get(index).copied()))
    }

    /// Whether `other` is this module or one of its ancestors.
    #[inline]
    pub fn inherits(self, other: Module) -> bool {
        if other.is_class() {
            let climb = self.depth.checked_sub(other.depth);
            return climb.is_some_and(|climb| self.lineage().nth(climb as usize) == Some(other));
        }
        self.lineage().any(|class| class.chain.contains(&other))
    }

    fn own_position(self) -> usize {
        self.chain.iter().position(|&module| module == self).unwrap_or_default()
    }
}

impl Vm {
    #[inline]
    pub fn is_a(&self, value: Value, module: Module) -> bool {
        self.dispatch_class(value).inherits(module)
    }

    pub fn include(&mut self, target: Module, module: Module) -> Result<()> {
        self.mix_in(target, module, false)
    }

    pub fn prepend(&mut self, target: Module, module: Module) -> Result<()> {
        self.mix_in(target, module, true)
    }

    fn mix_in(&mut self, target: Module, module: Module, prepend: bool) -> Result<()> {
        self.check_open(target)?;
        if module.inherits(target) {
            let message = if prepend { "cyclic prepend detected" } else { "cyclic include detected" };
            return Err(self.error(Builtin::ArgumentError, message));
        }
        let own = target.own_position();
        let added = self.splice_chain(target, module, prepend, if prepend { 0 } else { own + 1 });
        self.ancestors_added(target, &added);
        // What already has `target` in its chain gains the same modules beside it.
        for includer in if target.is_class() { Vec::new() } else { target.dependents.clone() } {
            let Some(at) = includer.chain.iter().position(|&other| other == target) else { continue };
            let added =
                self.splice_chain(includer, module, prepend, if prepend { at.saturating_sub(own) } else { at + 1 });
            self.ancestors_added(includer, &added);
        }
        Ok(())
    }

    /// Inserts `module`'s chain into `target`'s from `at` on, and returns what was new to it.
    pub(super) fn splice_chain(&mut self, target: Module, module: Module, prepend: bool, mut at: usize) -> Vec<Module> {
        let mut added = Vec::new();
        for mixin in module.chain.clone() {
            let searched =
                if prepend && at <= target.own_position() { target.own_position() } else { target.chain.len() };
            if let Some(present) = target.chain[..searched].iter().position(|&other| other == mixin) {
                at = at.max(present + 1);
            } else if prepend || !target.superclass.is_some_and(|superclass| superclass.inherits(mixin)) {
                target.edit(self).chain.insert(at, mixin);
                self.use_weak_lists(mixin);
                self.heap.tenure(target.into());
                // SAFETY: the list is weak, so it needs no barrier.
                unsafe { (*mixin.as_ptr()).dependents.push(target) };
                added.push(mixin);
                at += 1;
            }
        }
        added
    }

    fn ancestors_added(&mut self, target: Module, added: &[Module]) {
        for &mixin in added {
            mixin.method_names().into_iter().for_each(|name| self.method_changed(target, name));
            mixin.constant_names().into_iter().for_each(|name| self.forget_name(name));
            self.invalidate(Dependency::Includers(mixin));
        }
    }
}
