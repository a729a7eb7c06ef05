//! Making and copying strings.

use super::Mutable;
use balas_vm::*;

#[method(String, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, value: Value) -> Result<Option<Str>> {
    vm.try_convert(value)
}

#[method(String, "initialize", private)]
fn initialize(vm: &mut Vm, this: Str, source: Option<Str>, keywords: Keywords) -> Result<Str> {
    let encoding = keywords.take(vm, "encoding")?.and_then(Value::non_nil);
    let capacity = keywords.take(vm, "capacity")?.and_then(Value::non_nil);
    keywords.finish(vm)?;
    if source.is_some() || encoding.or(capacity).is_some() {
        vm.check_frozen(this)?;
    }
    if let Some(source) = source {
        this.replace(vm, source);
    }
    if let Some(encoding) = encoding {
        this.set_encoding(vm.convert(encoding)?);
    }
    if let Some(capacity) = capacity {
        let capacity = usize::try_from(vm.convert::<i64>(capacity)?).unwrap_or(0);
        this.reserve(vm, capacity.saturating_sub(this.len()))?;
    }
    Ok(this)
}

#[method(String, "replace", leaf)]
#[method(String, "initialize_copy", private, leaf)]
fn replace(vm: &mut Vm, this: Mutable, other: Str) -> Result<Str> {
    this.replace(vm, other)
}

/// Whether this is an instance of String itself, with no singleton class or instance variable.
fn is_bare(this: Str) -> bool {
    let value = Value::from(this);
    value.shape() == ShapeId::STRING && value.header().is_some_and(|header| !header.has(Header::SIDE_FIELDS))
}

/// A copy of the same class.
fn copy_with_class(vm: &mut Vm, this: Str) -> Str {
    if is_bare(this) {
        return this.copy(vm);
    }
    let class = vm.class_of(this.into());
    let copy = Str::with_class(vm, class);
    copy.replace(vm, this);
    copy
}

#[method(String, "dup")]
fn dup(vm: &mut Vm, this: Str) -> Result<Value> {
    if is_bare(this) {
        return Ok(this.copy(vm).into());
    }
    let class = vm.class_of(this.into());
    let copy = vm.allocate(class)?;
    crate::kernel::copy::finish_dup(vm, this.into(), copy)
}

#[method(String, "+@", leaf)]
fn thawed(vm: &mut Vm, this: Str) -> Str {
    let is_fixed = Value::from(this).header().is_some_and(|header| header.has(Header::FROZEN | Str::CHILLED));
    if is_fixed { copy_with_class(vm, this) } else { this }
}

#[method(String, "-@" | "dedup", leaf)]
fn dedup(vm: &mut Vm, this: Str) -> Str {
    if is_bare(this) {
        return vm.frozen_string(this.bytes(), this.encoding());
    }
    let frozen = if Value::from(this).is_frozen() { this } else { copy_with_class(vm, this) };
    freeze(vm, frozen)
}

#[method(String, "freeze", leaf)]
fn freeze(vm: &mut Vm, this: Str) -> Str {
    vm.freeze(this);
    this
}

#[method(String, "to_s" | "to_str", leaf)]
fn to_s(vm: &mut Vm, this: Str) -> Str {
    let value = Value::from(this);
    if value.shape() == ShapeId::STRING || vm.class_of(value) == vm.essential(Builtin::String) {
        this
    } else {
        this.copy(vm)
    }
}

#[primitive(leaf)]
fn string_copy(vm: &mut Vm, string: Str) -> Str {
    string.copy(vm)
}

#[primitive(leaf)]
fn string_snapshot(vm: &mut Vm, this: Str) -> Str {
    this.snapshot(vm)
}

#[method(String, "to_sym" | "intern", leaf)]
fn to_sym(this: Name) -> Name {
    this
}

#[method(String, "clear", leaf)]
fn clear(vm: &mut Vm, this: Mutable) -> Str {
    this.0.truncate(vm, 0);
    this.0
}

#[method(String, "reverse", leaf)]
fn reverse(vm: &mut Vm, this: Str) -> Result<Str> {
    let reversed = Str::new(vm, this.bytes(), this.encoding());
    let mut out = reversed.bytes_mut(vm);
    if this.is_narrow() {
        out.reverse();
    } else {
        for char in this.chars() {
            out.split_off_mut(out.len() - char.bytes.len()..).unwrap_or_default().copy_from_slice(char.bytes);
            vm.check_halt()?;
        }
    }
    Ok(reversed)
}

#[method(String, "reverse!", leaf)]
fn reverse_in_place(vm: &mut Vm, this: Mutable) -> Result<Str> {
    reverse(vm, this.0).and_then(|reversed| this.replace(vm, reversed))
}
