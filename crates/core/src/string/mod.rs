//! String. This file has what its topics share.

mod build;
mod bytes;
mod case;
mod compare;
mod dump;
mod inspect;
mod join;
mod justify;
mod lines;
mod pattern;
mod position;
mod search;
mod selector;
mod separators;
mod slice;
mod split;
mod substitute;
mod succ;
mod translate;
mod trim;

use balas_vm::*;

pub(crate) use compare::compare;
pub(crate) use inspect::{append_inspected, inspect, is_shown_plainly};
pub(crate) use join::extend_repeated;
pub use separators::line_separator;

/// The receiver of a method that changes it. Converting the other arguments may run Ruby code that freezes it, so
/// whatever follows a conversion checks again.
#[derive(Clone, Copy)]
pub(crate) struct Mutable(pub Str);

impl FromValue for Mutable {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Mutable> {
        vm.check_frozen(value)?;
        vm.convert(value).map(Mutable)
    }
}

impl Mutable {
    /// The result of a `!` method, given what its plain form made if that differs.
    fn update(self, vm: &mut Vm, changed: Option<Str>) -> Result<Option<Str>> {
        changed.map(|changed| self.replace(vm, changed)).transpose()
    }

    #[inline]
    pub fn replace(self, vm: &mut Vm, text: Str) -> Result<Str> {
        vm.check_frozen(self.0)?;
        self.0.replace(vm, text);
        Ok(self.0)
    }
}

/// The result of a plain method, given what it made if that differs.
fn or_copy(vm: &mut Vm, this: Str, changed: Option<Str>) -> Str {
    changed.unwrap_or_else(|| this.copy(vm))
}

/// `text` in `encoding`.
fn ascii_in(encoding: Encoding, text: &[u8]) -> smallvec::SmallVec<u8, 16> {
    let mut bytes = smallvec::SmallVec::new();
    text.iter().filter_map(|&byte| encoding.encode(byte.into())).for_each(|char| bytes.extend(&*char));
    bytes
}

/// Raises for an encoding whose characters are unknown.
fn check_not_dummy(vm: &mut Vm, this: Str) -> Result<()> {
    if !this.encoding().is_dummy() {
        return Ok(());
    }
    let message = alloc::format!("incompatible encoding with this operation: {}", this.encoding().name());
    Err(vm.error("Encoding::CompatibilityError", message))
}
