//! The process's environment variables.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use balas_vm::*;

use crate::error::{OrRaise, check};
use crate::text;

fn checked(vm: &mut Vm, text: Str, role: &str) -> Result<CString> {
    let fault = match CString::new(text.bytes()) {
        _ if !text.encoding().is_ascii_compatible() => {
            format!("ASCII incompatible encoding: {}", text.encoding().name())
        }
        Err(_) => "contains null byte".into(),
        Ok(text) => return Ok(text),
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
    // SAFETY: the value is copied before the environment can change, which takes the VM's lock.
    let value = unsafe { libc::getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    value.map(|value| frozen(vm, OsStr::from_bytes(value.to_bytes()))).transpose()
}

#[primitive]
fn env_set(vm: &mut Vm, name: Str, value: Nilable<Str>) -> Result<()> {
    let key = checked(vm, name, "name")?;
    let value = value.0.map(|value| checked(vm, value, "value")).transpose()?;
    // SAFETY of both: only the VM that owns the process changes its environment, under its lock.
    let set = match value {
        Some(value) => check(unsafe { libc::setenv(key.as_ptr(), value.as_ptr(), 1) }),
        None => Ok(unsafe { libc::unsetenv(key.as_ptr()) }),
    };
    if name.bytes() == b"TZ" {
        crate::time::zone::tzset();
    }
    let detail = set.is_err().then(|| Str::utf8(vm, &format!("setenv({})", name.lossy())));
    set.map(drop).or_raise_on(vm, detail)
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
