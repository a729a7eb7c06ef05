//! Which warnings are on, and how `warn` reaches `Warning.warn`.

use alloc::{format, string::String};
use balas_vm::*;

fn switch(vm: &mut Vm, category: Name) -> Result<&mut bool> {
    match vm.symbols.text(category) {
        b"deprecated" => Ok(&mut vm.warnings.deprecated),
        b"experimental" => Ok(&mut vm.warnings.experimental),
        b"performance" => Ok(&mut vm.warnings.performance),
        b"strict_unused_block" => Ok(&mut vm.warnings.strict_unused_block),
        _ => Err(vm.error(Builtin::ArgumentError, format!("unknown category: {}", vm.name_text(category)))),
    }
}

#[method(Warning, "[]", singleton)]
fn is_enabled(vm: &mut Vm, category: Symbol) -> Result<bool> {
    switch(vm, category.0).copied()
}

#[method(Warning, "[]=", singleton)]
fn enable(vm: &mut Vm, category: Symbol, on: Value) -> Result<Value> {
    *switch(vm, category.0)? = on.is_truthy();
    Ok(on)
}

#[primitive]
fn warning_prefix(vm: &mut Vm, uplevel: i64) -> Result<String> {
    let level =
        usize::try_from(uplevel).map_err(|_| vm.error(Builtin::ArgumentError, "negative level for uplevel option"))?;
    // The innermost location is that of `warn` itself. RubyGems' `require` hides behind an internal name.
    let backtrace = vm.backtrace(1, usize::MAX);
    let places = backtrace.0.iter().filter_map(|location| Some((vm.name_text(location.file()?), location.line())));
    let place = places.filter(|(file, _)| !file.starts_with("<internal:")).nth(level);
    Ok(place.map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default() + "warning: ")
}

#[primitive]
fn deliver_warning(vm: &mut Vm, this: Value, text: Str, category: Value) -> Result<()> {
    let category =
        category.non_nil().map(|given| vm.convert_by(given, "Symbol", Name::TO_SYM, Value::as_symbol)).transpose()?;
    if !category.map_or(Ok(true), |category| is_enabled(vm, Symbol(category)))? {
        return Ok(());
    }
    // An overriding `Warning#warn` that calls `super` ends up here.
    if this == vm.class(Builtin::Warning).into() {
        let stream = vm.global("$stderr").read(vm)?;
        return vm.call(stream, Name::WRITE, &[text.into()]).map(drop);
    }
    vm.send_warning(text, category)
}

#[method(Globals, "$VERBOSE" | "$-v" | "$-w")]
fn verbose(vm: &mut Vm) -> Option<bool> {
    vm.warnings.verbose
}

#[method(Globals, "$VERBOSE=" | "$-v=" | "$-w=")]
fn set_verbose(vm: &mut Vm, level: Nilable<bool>) {
    vm.warnings.verbose = level.0;
}

#[method(Globals, "$-W")]
fn warning_level(vm: &mut Vm) -> u8 {
    vm.warnings.verbose.map_or(0, |verbose| 1 + u8::from(verbose))
}

#[primitive]
fn warn_always(vm: &mut Vm, message: Str) -> Result<()> {
    vm.warn(message.lossy())
}

#[primitive]
fn warn_if_verbose(vm: &mut Vm, message: Str) -> Result<()> {
    vm.warn_verbose(message.lossy())
}

#[primitive]
fn warn_of_deprecation(vm: &mut Vm, message: Str) -> Result<()> {
    vm.warn_deprecated(message.lossy())
}
