//! Reaching members by name or by index.

use super::{member_count, record_members, record_to_h, values};
use alloc::format;
use balas_vm::*;

fn is_name(key: Value) -> bool {
    key.is::<Symbol>() || key.is::<Str>()
}

/// A key of a Data, which has no indexes, as a Symbol or a String.
pub(super) fn as_name(vm: &mut Vm, key: Value) -> Result<Value> {
    let text = if key.is::<Symbol>() { None } else { vm.try_convert::<Str>(key)? };
    text.map_or_else(|| vm.convert::<Name>(key).map(Value::from), |text| Ok(text.into()))
}

/// The field that a name or an index selects.
pub(super) fn position(vm: &mut Vm, record: Object, key: Value) -> Result<Option<usize>> {
    if !is_name(key) {
        return vm.convert(key).map(|index: Index| index.within(member_count(vm, record)));
    }
    let name: Name = vm.convert(key)?;
    let quick = vm.class_of(record.into()).fixed_fields().iter().position(|&field| field == name);
    Ok(quick.or_else(|| record_members(vm, record.into()).iter().position(|member| member == name.into())))
}

fn existing_position(vm: &mut Vm, record: Object, key: Value) -> Result<usize> {
    if let Some(at) = position(vm, record, key)? {
        return Ok(at);
    }
    if is_name(key) {
        let name = vm.convert(key)?;
        return Err(vm.name_error(format!("no member '{}' in struct", vm.name_text(name)), record.into(), name));
    }
    let (index, size) = (vm.convert::<i64>(key)?, member_count(vm, record));
    let fault = if index < 0 { "small" } else { "large" };
    Err(vm.error(Builtin::IndexError, format!("offset {index} too {fault} for struct(size:{size})")))
}

#[method(Struct, "[]")]
fn get(vm: &mut Vm, this: Object, key: Value) -> Result<Value> {
    existing_position(vm, this, key).map(|at| this.get(vm, at))
}

#[method(Struct, "[]=")]
fn set(vm: &mut Vm, this: Object, key: Value, value: Value) -> Result<Value> {
    let at = existing_position(vm, this, key)?;
    vm.check_frozen(this)?;
    this.set(vm, at, value);
    Ok(value)
}

#[method(Struct, "dig")]
fn dig(vm: &mut Vm, this: Object, key: Value, path: Rest) -> Result<Value> {
    let value = position(vm, this, key)?.map(|at| this.get(vm, at));
    crate::dig::dig(vm, value.into(), &path)
}

#[method(Struct, "values_at")]
fn values_at(vm: &mut Vm, this: Object, selectors: Rest) -> Result<Value> {
    for &selector in selectors.iter() {
        if vm.range_parts(selector).is_none() {
            let index = vm.convert::<i64>(selector).into_value(vm)?;
            existing_position(vm, this, index)?;
        }
    }
    let values = values(vm, this);
    vm.call(values.into(), "values_at", &selectors)
}

#[method(Struct, "deconstruct_keys")]
#[method(Data, "deconstruct_keys")]
fn deconstruct_keys(vm: &mut Vm, this: Object, keys: Value) -> Result<Hash> {
    if keys.is_nil() {
        return Ok(record_to_h(vm, this));
    }
    let keys: Array = keys.cast().ok_or_else(|| vm.wrong_type(keys, "Array or nil"))?;
    let (hash, data) = (Hash::new(vm), vm.class(Builtin::Data));
    for key in keys.iter().take(if keys.len() > member_count(vm, this) { 0 } else { usize::MAX }) {
        let key = if is_name(key) || !vm.is_a(this.into(), data) { key } else { as_name(vm, key)? };
        let Some(at) = position(vm, this, key)? else { break };
        hash.insert(vm, key, this.get(vm, at))?;
    }
    Ok(hash)
}
