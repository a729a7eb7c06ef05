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

/// `bundle exec` asks RubyGems to set Bundler up before the script.
#[primitive]
fn prelude_wants_bundler() -> bool {
    std::env::var_os("BUNDLER_SETUP").is_some()
}
