//! Setting prelude.rb's triggers, with none of the hooks and checks that would cost time at every start.

use balas_vm::module::constants::{Constant, ConstantState};
use balas_vm::*;

#[primitive]
fn prelude_autoload(vm: &mut Vm, name: Name, feature: Str) {
    let state = ConstantState::Autoload { path: feature, loader: None, pending: None };
    vm.freeze(feature);
    let constant = Constant { state, private: false, deprecated: false, location: None };
    vm.put_constant(vm.essential(Builtin::Object), name, constant);
}

/// Copies methods of `triggers` to `owner`.
#[primitive]
fn prelude_triggers(vm: &mut Vm, owner: Module, triggers: Module, names: Array, private: bool) -> Result<()> {
    let visibility = if private { Visibility::Private } else { Visibility::Public };
    for name in names.iter() {
        let name = vm.convert(name)?;
        if let Some(method) = vm.own_method(triggers, name) {
            let copy = MethodData { owner, origin: owner, visibility, ..vm.share_method(method) };
            vm.add_method(copy);
        }
    }
    Ok(())
}

/// `bundle exec` asks RubyGems to set Bundler up before the script.
#[primitive]
fn prelude_wants_bundler() -> bool {
    std::env::var_os("BUNDLER_SETUP").is_some()
}
