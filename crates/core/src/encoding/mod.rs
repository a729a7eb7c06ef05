//! Encoding: names, defaults and compatibility.

mod convert;

use alloc::format;
use balas_vm::*;

#[primitive]
#[inline]
pub fn check_ascii_compatible(vm: &mut Vm, text: Str) -> Result<()> {
    if text.encoding().is_ascii_compatible() {
        return Ok(());
    }
    Err(vm.error("Encoding::CompatibilityError", format!("ASCII incompatible encoding: {}", text.encoding().name())))
}

fn frozen(vm: &mut Vm, name: &str) -> Str {
    vm.frozen_string(name.as_bytes(), Encoding::US_ASCII)
}

#[method(Encoding, "name" | "to_s", leaf)]
fn name(vm: &mut Vm, this: Encoding) -> Str {
    frozen(vm, this.name())
}

#[method(Encoding, "names", leaf)]
fn names(vm: &mut Vm, this: Encoding) -> Array {
    let roles = vm.encodings().roles().into_iter().filter(|role| role.1 == Some(this)).map(|role| role.0);
    let names = Array::new(vm);
    for name in this.names().iter().copied().chain(roles) {
        let name = frozen(vm, name);
        names.push(vm, name);
    }
    names
}

#[method(Encoding, "inspect", leaf)]
fn inspect(vm: &mut Vm, this: Encoding) -> Str {
    Str::ascii(vm, &format!("#<Encoding:{}{}>", this.inspect_name(), if this.is_dummy() { " (dummy)" } else { "" }))
}

#[method(Encoding, "dummy?", leaf)]
fn is_dummy(this: Encoding) -> bool {
    this.is_dummy()
}

#[method(Encoding, "ascii_compatible?", leaf)]
fn is_ascii_compatible(this: Encoding) -> bool {
    this.is_ascii_compatible()
}

#[method(Encoding, "list", singleton)]
fn list(vm: &mut Vm) -> Result<Array> {
    let list = Array::with_capacity(vm, Encoding::COUNT);
    Encoding::all().try_for_each(|encoding| encoding.into_value(vm).map(|object| list.push(vm, object)))?;
    Ok(list)
}

#[method(Encoding, "find", singleton)]
fn find(vm: &mut Vm, name: Value) -> Result<Option<Encoding>> {
    match name.cast::<Str>() {
        Some(name) if name.bytes().eq_ignore_ascii_case(b"internal") => Ok(default_internal(vm)),
        _ => vm.convert(name).map(Some),
    }
}

#[primitive(leaf)]
fn encoding_named(encoding: Encoding) -> Encoding {
    encoding
}

/// `__ENCODING__`.
#[method(Runtime, "encoding", singleton)]
fn source_encoding(vm: &mut Vm, name: Symbol) -> Encoding {
    vm.named_encoding(name.0)
}

#[method(Encoding, "default_external", singleton, leaf)]
fn default_external(vm: &mut Vm) -> Encoding {
    vm.encodings().external
}

#[method(Encoding, "default_internal", singleton, leaf)]
fn default_internal(vm: &mut Vm) -> Option<Encoding> {
    vm.encodings().internal
}

#[method(Encoding, "default_external=", singleton)]
fn set_default_external(vm: &mut Vm, encoding: Nilable<Encoding>) -> Result<()> {
    vm.warn_verbose("setting Encoding.default_external")?;
    let encoding = encoding.0.ok_or_else(|| vm.error(Builtin::ArgumentError, "default external can not be nil"))?;
    vm.encodings().edit(vm).external = encoding;
    Ok(())
}

#[method(Encoding, "default_internal=", singleton)]
fn set_default_internal(vm: &mut Vm, encoding: Nilable<Encoding>) -> Result<()> {
    vm.warn_verbose("setting Encoding.default_internal")?;
    vm.encodings().edit(vm).internal = encoding.0;
    Ok(())
}

#[method(Encoding, "locale_charmap", singleton)]
fn locale_charmap(vm: &mut Vm) -> Str {
    let locale = vm.encodings().locale;
    Str::ascii(vm, if locale == Encoding::US_ASCII { "ANSI_X3.4-1968" } else { locale.name() })
}

/// The encoding of anything that has one.
fn encoding_of(vm: &mut Vm, value: Value) -> Result<Option<Encoding>> {
    Ok(match value.heap_type() {
        Some(Type::Regexp) => Some(vm.call(value, "encoding", &[]).and_then(|encoding| vm.convert(encoding))?),
        _ => (value.cast().map(Str::encoding))
            .or_else(|| value.as_symbol().map(|name| vm.symbols.encoding(name)))
            .or_else(|| value.cast::<Gc<EncodingData>>().map(|object| object.get().0)),
    })
}

#[method(Encoding, "compatible?", singleton)]
fn compatible(vm: &mut Vm, first: Value, second: Value) -> Result<Option<Encoding>> {
    let (Some(a), Some(b)) = (encoding_of(vm, first)?, encoding_of(vm, second)?) else { return Ok(None) };
    Ok(match (first.cast::<Str>(), second.cast::<Str>()) {
        (Some(first), Some(second)) => first.compatible_encoding(second),
        (_, second) if a == b || second.is_some_and(Str::is_empty) => Some(a),
        _ if !a.is_ascii_compatible() || !b.is_ascii_compatible() => None,
        (_, None) if b == Encoding::US_ASCII => Some(a),
        (None, _) if a == Encoding::US_ASCII => Some(b),
        (Some(text), None) | (None, Some(text)) => text.is_ascii().then_some(b),
        (None, None) => None,
    })
}
