//! What this Ruby is called.

use balas_vm::*;

pub use balas_core::RUBY_VERSION;
pub const COPYRIGHT: &str = "balas - Copyright (C) the Balas authors";

pub fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

pub fn description() -> String {
    format!("balas {} (ruby {RUBY_VERSION}) +PRISM [{}]", env!("CARGO_PKG_VERSION"), platform())
}

#[primitive]
fn identity(vm: &mut Vm, aspect: Name) -> Str {
    let text = match vm.symbols.text(aspect) {
        b"ruby" => RUBY_VERSION.into(),
        b"balas" => env!("CARGO_PKG_VERSION").into(),
        b"platform" => platform(),
        b"copyright" => COPYRIGHT.into(),
        _ => description(),
    };
    vm.frozen_string(text.as_bytes(), Encoding::US_ASCII)
}

/// Gives a class one of CRuby's names that no constant can have.
#[primitive]
fn rename_module(vm: &mut Vm, module: Module, name: Str) -> Module {
    module.edit(vm).name_is_permanent = true;
    module.edit(vm).name = Some(vm.frozen_string(name.bytes(), Encoding::US_ASCII));
    module
}
