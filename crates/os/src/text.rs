//! Strings on their way to and from the operating system.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use balas_vm::*;

/// A file name: a String, or whatever has `to_path`.
#[derive(Clone, Copy)]
pub struct Path(pub Str);

impl FromValue for Path {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Path> {
        let named = if value.is::<Str>() { None } else { vm.try_call(value, Name::TO_PATH, &[])? };
        let text: Str = vm.convert(named.unwrap_or(value))?;
        if !text.encoding().is_ascii_compatible() {
            let message = format!("incompatible character encoding: {}", text.encoding().name());
            return Err(vm.error("Encoding::CompatibilityError", message));
        }
        if text.bytes().contains(&0) {
            return Err(vm.error(Builtin::ArgumentError, "path name contains null byte"));
        }
        Ok(Path(text))
    }
}

impl Path {
    pub fn bytes<'a>(self) -> &'a [u8] {
        self.0.bytes()
    }

    pub fn native<'a>(self) -> &'a std::path::Path {
        OsStr::from_bytes(self.bytes()).as_ref()
    }

    /// Another name in the same encoding.
    pub fn derive(self, vm: &mut Vm, bytes: &[u8]) -> Str {
        Str::new(vm, bytes, self.0.encoding())
    }
}

impl From<Path> for Value {
    fn from(path: Path) -> Value {
        path.0.into()
    }
}

/// A String that a C function can take.
pub struct CText(pub CString);

impl FromValue for CText {
    fn from_value(vm: &mut Vm, value: Value) -> Result<CText> {
        let text: Str = vm.convert(value)?;
        CString::new(text.bytes()).map(CText).map_err(|_| vm.error(Builtin::ArgumentError, "string contains null byte"))
    }
}

/// A name that the system gave us.
pub fn from_system(vm: &mut Vm, name: impl AsRef<OsStr>) -> Str {
    let (bytes, encoding) = (name.as_ref().as_bytes(), default_external(vm));
    Str::new(vm, bytes, if encoding == Encoding::US_ASCII && !bytes.is_ascii() { Encoding::BINARY } else { encoding })
}

/// An Array of such names.
pub fn all_from_system(vm: &mut Vm, names: impl IntoIterator<Item: AsRef<OsStr>>) -> Array {
    let array = Array::new(vm);
    for name in names {
        let name = from_system(vm, name);
        array.push(vm, name);
    }
    array
}

pub fn default_external(vm: &mut Vm) -> Encoding {
    vm.encodings().external
}

pub fn default_internal(vm: &mut Vm) -> Option<Encoding> {
    vm.encodings().internal
}

/// `text.encode(to, **options)`.
pub fn transcode(vm: &mut Vm, text: Str, to: Encoding, options: Option<Hash>) -> Result<Str> {
    let arguments = [to.into_value(vm)?, options.into()];
    let encoded = vm.call_with(text.into(), "encode", Args::with_keyword_hash(&arguments), None)?;
    vm.convert(encoded)
}

/// `text` in the default internal encoding, if there is one and it can be.
pub fn internalize(vm: &mut Vm, text: Str) -> Result<Str> {
    let Some(internal) = default_internal(vm).filter(|&internal| internal != text.encoding()) else { return Ok(text) };
    let encoded = transcode(vm, text, internal, None);
    Ok(vm.rescue(encoded, Builtin::EncodingError)?.unwrap_or(text))
}

/// An Array of whatever Rust values can be results.
pub fn array<T: IntoValue>(vm: &mut Vm, items: impl IntoIterator<Item = T>) -> Result<Array> {
    let array = Array::new(vm);
    for item in items {
        let item = item.into_value(vm)?;
        array.push(vm, item);
    }
    Ok(array)
}

/// The encoding that the locale names.
pub fn locale() -> Encoding {
    let name = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(|key| std::env::var(key).ok().filter(|name| !name.is_empty()));
    let codeset = name.as_deref().and_then(|name| name.split(['.', '@']).nth(1)).unwrap_or_default();
    let plain = |name: &str| name.to_ascii_lowercase().replace(['-', '_'], "");
    Encoding::all().find(|encoding| plain(encoding.name()) == plain(codeset)).unwrap_or(Encoding::US_ASCII)
}
