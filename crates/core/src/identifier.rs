//! Which names are valid for each kind of variable.

use alloc::format;
use balas_vm::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Local,
    Constant,
    InstanceVariable,
    ClassVariable,
}

pub fn is_word(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii())
}

fn starts_upper(text: &[u8], encoding: Encoding) -> bool {
    if let Some(first) = text.first().filter(|first| first.is_ascii()) {
        return first.is_ascii_uppercase();
    }
    let first = text.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    // A title-case letter is not upper case, but does have a lower-case form.
    first.is_some_and(|first| encoding == Encoding::UTF_8 && (first.is_uppercase() || first.to_lowercase().ne([first])))
}

pub fn kind_of_text(text: &[u8], encoding: Encoding) -> Option<Kind> {
    let (kind, word) = match text {
        [b'@', b'@', word @ ..] => (Kind::ClassVariable, word),
        [b'@', word @ ..] => (Kind::InstanceVariable, word),
        _ => (if starts_upper(text, encoding) { Kind::Constant } else { Kind::Local }, text),
    };
    is_word(word).then_some(kind)
}

pub fn kind(vm: &Vm, name: Name) -> Option<Kind> {
    kind_of_text(vm.symbols.text(name), vm.symbols.encoding(name))
}

/// Converts a Symbol or String to a name of the `wanted` kind, for a variable of `receiver`.
pub fn checked(vm: &mut Vm, receiver: impl Into<Value>, given: Value, wanted: Kind) -> Result<Name> {
    let name = vm.convert(given)?;
    if kind(vm, name) == Some(wanted) {
        return Ok(name);
    }
    let (text, receiver) = (vm.name_text(name), receiver.into());
    let message = match wanted {
        Kind::Local => format!("'{text}' is not allowed as a local variable name"),
        Kind::Constant => format!("wrong constant name {text}"),
        Kind::InstanceVariable => format!("'{text}' is not allowed as an instance variable name"),
        Kind::ClassVariable => format!("'{text}' is not allowed as a class variable name"),
    };
    let shown = if given.is::<Str>() { given } else { name.into() };
    Err(vm.error_with(Builtin::NameError, message, &[(Name::RECEIVER, receiver), (Name::NAME, shown)]))
}

/// An Array of values that are immediate or otherwise rooted.
pub fn list<T: Into<Value>>(vm: &mut Vm, items: impl IntoIterator<Item = T>) -> Array {
    let array = Array::new(vm);
    items.into_iter().for_each(|item| array.push(vm, item));
    array
}
