//! Giving a Struct or a Data its values.

use super::access::{as_name, position};
use super::{class_members, keyword_init, member_count, members, record_to_h};
use alloc::{format, string::String, vec::Vec};
use balas_vm::*;

#[inline]
fn fill(vm: &mut Vm, record: Object, count: usize, values: &[Value]) {
    (0..count).for_each(|at| record.set(vm, at, values.get(at).copied().into()));
}

/// Sets the members that `values` names, and returns the keys that name none.
fn assign(vm: &mut Vm, record: Object, values: Hash) -> Result<Array> {
    let unknown = Array::new(vm);
    for (key, value) in values.iter() {
        match position(vm, record, key)? {
            Some(at) => record.set(vm, at, value),
            None => unknown.push(vm, key),
        }
    }
    Ok(unknown)
}

#[method(Struct, "initialize", private)]
fn initialize_struct(vm: &mut Vm, this: Object, values: Rest) -> Result<()> {
    vm.check_frozen(this)?;
    let (count, style) = (member_count(vm, this), keyword_init(vm, vm.class_of(this.into())));
    let by_name = if style.is_nil() { values.len() == 1 && values.args().has_keywords() } else { style.is_truthy() };
    if !by_name || values.is_empty() {
        if values.len() > count {
            return Err(vm.error(Builtin::ArgumentError, "struct size differs"));
        }
        fill(vm, this, count, &values);
        return Ok(());
    }
    let Some(named) = values[0].cast().filter(|_| values.len() == 1) else {
        return Err(vm.arity_error(values.len(), 0, Some(0)));
    };
    fill(vm, this, count, &[]);
    let unknown = assign(vm, this, named)?;
    if unknown.is_empty() {
        return Ok(());
    }
    let names = unknown.iter().map(|key| Ok(vm.to_s(key)?.lossy().into())).collect::<Result<Vec<String>>>()?;
    Err(vm.error(Builtin::ArgumentError, format!("unknown keywords: {}", names.join(", "))))
}

#[method(Runtime, "data_new")]
fn new_data(vm: &mut Vm, this: Module, values: Rest, block: Block) -> Result<Value> {
    if values.args().has_keywords() && values.len() == 1 {
        return vm.instantiate(this, values.args(), block);
    }
    let count = this.fixed_fields().len();
    if values.len() > count {
        return Err(vm.arity_error(values.len(), 0, Some(count)));
    }
    if values.len() == count && vm.find_method(this, Name::INITIALIZE).is_some_and(|method| method.is_core) {
        let data = vm.allocate_plain(this);
        fill(vm, data, count, &values);
        vm.freeze(data);
        return Ok(data.into());
    }
    let names: Vec<Name> = members(vm, this).iter().filter_map(Value::as_symbol).take(values.len()).collect();
    vm.instantiate(this, if names.is_empty() { Args::NONE } else { Args::with_names(&values, &names) }, block)
}

#[method(Data, "initialize", private)]
fn initialize_data(vm: &mut Vm, this: Object, values: Rest) -> Result<()> {
    vm.check_frozen(this)?;
    let named = match *values {
        [] => Hash::new(vm),
        [only] if let Some(named) = only.cast() => named,
        _ => return Err(vm.arity_error(values.len(), 0, Some(0))),
    };
    let (missing, unknown) = (class_members(vm, vm.class_of(this.into())), Array::new(vm));
    for (key, value) in named.iter() {
        let key = as_name(vm, key)?;
        let Some(at) = position(vm, this, key)? else {
            unknown.push(vm, key);
            continue;
        };
        this.set(vm, at, value);
        missing.set(vm, at, Value::NIL);
    }
    let is_short = unknown.is_empty() || named.len() < missing.len();
    if is_short && missing.iter().any(Value::is_truthy) {
        return Err(vm.keyword_error("missing", missing.iter().filter_map(Value::non_nil)));
    }
    vm.freeze(this);
    if unknown.is_empty() { Ok(()) } else { Err(vm.keyword_error("unknown", unknown.iter())) }
}

#[method(Data, "with")]
fn with(vm: &mut Vm, this: Object, changes: Keywords) -> Result<Value> {
    let Some(changes) = changes.0.filter(|changes| !changes.is_empty()) else { return Ok(this.into()) };
    let values = record_to_h(vm, this);
    changes.iter().try_for_each(|(key, value)| values.insert(vm, key, value))?;
    vm.instantiate(vm.class_of(this.into()), Args::with_keyword_hash(&[values.into()]), None)
}

#[method(Struct, "initialize_copy", private)]
fn copy_struct(vm: &mut Vm, this: Object, original: Object) -> Result<Object> {
    crate::kernel::copy::check_copyable(vm, original.into(), this.into())?;
    (0..member_count(vm, this)).for_each(|at| this.set(vm, at, original.get(vm, at)));
    Ok(this)
}

#[method(Data, "initialize_copy", private)]
fn copy_data(vm: &mut Vm, this: Object, original: Object) -> Result<Object> {
    copy_struct(vm, this, original).inspect(|_| vm.freeze(this))
}
