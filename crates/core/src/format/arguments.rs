//! Which argument a directive takes: the next, a numbered one or a named one.

use super::Formatter;
use crate::exception::bad_argument;
use alloc::{format, string::String};
use balas_vm::*;

/// How the directives so far have picked their arguments. One format keeps to one way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Picking {
    InOrder(usize),
    Numbered,
    Named,
}

impl Formatter<'_> {
    fn argument(&self, vm: &mut Vm, number: usize) -> Result<Value> {
        self.args.get(number - 1).copied().map_or_else(|| bad_argument(vm, "too few arguments"), Ok)
    }

    pub(super) fn next_argument(&mut self, vm: &mut Vm) -> Result<Value> {
        match self.picking {
            Picking::InOrder(used) => {
                self.picking = Picking::InOrder(used + 1);
                self.argument(vm, used + 1)
            }
            Picking::Numbered => bad_argument(vm, "unnumbered(1) mixed with numbered"),
            Picking::Named => bad_argument(vm, "unnumbered(1) mixed with named"),
        }
    }

    pub(super) fn numbered_argument(&mut self, vm: &mut Vm, number: usize) -> Result<Value> {
        match core::mem::replace(&mut self.picking, Picking::Numbered) {
            Picking::InOrder(used @ 1..) => bad_argument(vm, format!("numbered({number}) after unnumbered({used})")),
            Picking::Named => bad_argument(vm, format!("numbered({number}) after named")),
            _ if number == 0 => bad_argument(vm, "invalid index - 0$"),
            _ => self.argument(vm, number),
        }
    }

    /// `reference` is the name in its brackets.
    pub(super) fn named_argument(&mut self, vm: &mut Vm, reference: &[u8]) -> Result<Value> {
        let shown = String::from_utf8_lossy(reference);
        match core::mem::replace(&mut self.picking, Picking::Named) {
            Picking::InOrder(used @ 1..) => return bad_argument(vm, format!("named{shown} after unnumbered({used})")),
            Picking::Numbered => return bad_argument(vm, format!("named{shown} after numbered")),
            _ => {}
        }
        if let (None, &[only]) = (self.names, self.args) {
            self.names = vm.try_convert(only)?;
        }
        let Some(names) = self.names else { return bad_argument(vm, "one hash required") };
        let key = vm.symbols.add(&reference[1..reference.len() - 1], self.template.encoding()).into();
        if let Some(value) = names.get(vm, key)? {
            return Ok(value);
        }
        names.fetch_or_default(vm, key)?.non_nil().ok_or_else(|| {
            vm.error_with(
                Builtin::KeyError,
                format!("key{shown} not found"),
                &[(Name::RECEIVER, names.into()), (Name::KEY, key)],
            )
        })
    }
}
