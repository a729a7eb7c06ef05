//! Classes and modules by name.

use alloc::{format, string::String};
use balas_vm::module::constants::ConstantScope;
use balas_vm::*;

/// The path that will lead a loader to `module`. An error calls it a `kind`.
pub fn of(vm: &mut Vm, module: Module, kind: &str) -> Result<Name> {
    let Some(text) = module.name.filter(|_| module.name_is_permanent) else {
        return Err(vm.error(Builtin::TypeError, format!("can't dump anonymous {kind} {}", vm.module_name(module))));
    };
    let path = vm.symbols.add(text.bytes(), text.encoding());
    if resolve(vm, path)? != module {
        return Err(vm.error(Builtin::TypeError, format!("{} can't be referred to", text.lossy())));
    }
    Ok(path)
}

pub fn resolve(vm: &mut Vm, path: Name) -> Result<Module> {
    let text = vm.symbols.text(path);
    // Before Ruby 4.0, a class's own path was written without its encoding.
    let encoding = Some(vm.symbols.encoding(path)).filter(|&it| it != Encoding::BINARY).unwrap_or(Encoding::UTF_8);
    let (mut module, mut start) = (vm.class(Builtin::Object), 0);
    for end in memchr::memmem::find_iter(text, b"::").chain([text.len()]) {
        let name = vm.symbols.add(&text[start..end], encoding);
        start = end + 2;
        let Some(value) = vm.find_constant(ConstantScope::Own(module), name, true)?.and_then(|it| it.value()) else {
            let shown = String::from_utf8_lossy(&text[..start.min(text.len())]);
            return Err(vm.error(Builtin::ArgumentError, format!("undefined class/module {shown}")));
        };
        module = value.cast().ok_or_else(|| not_a(vm, Builtin::TypeError, path, "class/module"))?;
    }
    Ok(module)
}

pub fn class(vm: &mut Vm, path: Name) -> Result<Module> {
    Some(resolve(vm, path)?).filter(|it| it.is_class()).ok_or_else(|| not_a(vm, Builtin::ArgumentError, path, "class"))
}

pub fn module(vm: &mut Vm, path: Name) -> Result<Module> {
    Some(resolve(vm, path)?)
        .filter(|it| !it.is_class())
        .ok_or_else(|| not_a(vm, Builtin::ArgumentError, path, "module"))
}

fn not_a(vm: &mut Vm, error: Builtin, path: Name, kind: &str) -> Unwind {
    vm.error(error, format!("{} does not refer to {kind}", vm.name_text(path)))
}
