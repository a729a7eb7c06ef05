//! The process's environment variables.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use balas_vm::*;

use crate::error::OrRaise;
use crate::{sys, text};

fn checked<'a>(vm: &mut Vm, text: Str, role: &str) -> Result<&'a OsStr> {
    let fault = match text.encoding() {
        wide if !wide.is_ascii_compatible() => format!("ASCII incompatible encoding: {}", wide.name()),
        _ if text.bytes().contains(&0) => "contains null byte".into(),
        _ => return Ok(OsStr::from_bytes(text.bytes())),
    };
    Err(vm.error(Builtin::ArgumentError, format!("bad environment variable {role}: {fault}")))
}

fn frozen(vm: &mut Vm, text: &OsStr) -> Result<Str> {
    let (text, locale) = (text::from_system(vm, text), vm.encodings().locale);
    text.set_encoding(if locale == Encoding::US_ASCII && !text.is_ascii() { Encoding::BINARY } else { locale });
    text::internalize(vm, text).inspect(|&text| vm.freeze(text))
}

#[primitive]
fn env_get(vm: &mut Vm, name: Str) -> Result<Option<Str>> {
    let name = checked(vm, name, "name")?;
    std::env::var_os(name).map(|value| frozen(vm, &value)).transpose()
}

#[primitive]
fn env_set(vm: &mut Vm, name: Str, value: Nilable<Str>) -> Result<()> {
    let key = checked(vm, name, "name")?;
    let value = value.0.map(|value| checked(vm, value, "value")).transpose()?;
    let set = sys::environment::set_variable(key, value);
    if name.bytes() == b"TZ" {
        crate::time::zone::tzset();
    }
    let detail = set.is_err().then(|| Str::utf8(vm, &format!("setenv({})", name.lossy())));
    set.or_raise_on(vm, detail)
}

#[primitive]
fn env_pairs(vm: &mut Vm) -> Result<Array> {
    let pairs = Array::new(vm);
    for (name, value) in std::env::vars_os() {
        let pair = (frozen(vm, &name)?, frozen(vm, &value)?).into_value(vm)?;
        pairs.push(vm, pair);
    }
    Ok(pairs)
}

/// Makes the methods of `source` singleton methods of `object`, which declarations cannot.
#[primitive]
fn adopt_singleton_methods(vm: &mut Vm, object: Value, source: Module) -> Result<Value> {
    let owner = vm.singleton_class(object)?;
    for name in source.method_names() {
        if let Some(method) = vm.own_method(source, name) {
            vm.add_method(MethodData { owner, origin: owner, ..*method });
        }
    }
    Ok(object)
}
