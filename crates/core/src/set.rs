//! A Set's table, and the methods that only consult it.

use crate::method::is_core;
use balas_vm::*;

#[method(Set, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Object {
    if this.fixed_fields().is_empty() {
        let (set, table) = (vm.class("Set"), vm.intern("table"));
        vm.fix_fields(set, &[table]);
    }
    vm.allocate_plain(this)
}

/// It is made on first use, since a subclass need not call Set's `initialize`.
#[primitive(leaf)]
#[inline]
fn table_of(vm: &mut Vm, set: Object) -> Hash {
    set.get(vm, 0).cast().unwrap_or_else(|| {
        let table = Hash::new(vm);
        set.set(vm, 0, table.into());
        table
    })
}

#[method(Set, "size" | "length", leaf)]
fn size(vm: &mut Vm, this: Object) -> usize {
    table_of(vm, this).len()
}

#[method(Set, "empty?", leaf)]
fn is_empty(vm: &mut Vm, this: Object) -> bool {
    table_of(vm, this).is_empty()
}

#[method(Set, "include?" | "member?" | "===")]
fn includes(vm: &mut Vm, this: Object, element: Value) -> Result<bool> {
    table_of(vm, this).get(vm, element).map(|found| found.is_some())
}

#[method(Set, "add" | "<<")]
fn add(vm: &mut Vm, this: Object, element: Value) -> Result<Object> {
    vm.check_frozen(this)?;
    let table = table_of(vm, this);
    if table.is_iterating() && table.get(vm, element)?.is_none() {
        return Err(vm.error(Builtin::RuntimeError, "can't add a new item into set during iteration"));
    }
    table.insert(vm, element, Value::TRUE).map(|()| this)
}

/// Adds the elements of an Array or a Set, unless that would pass over a user's `add` or `each`.
#[primitive]
fn set_add_all(vm: &mut Vm, this: Object, source: Value) -> Result<bool> {
    let (name, class) = (vm.intern("add"), vm.class("Set"));
    if !is_core(vm, this.into(), name) || !is_core(vm, source, Name::EACH) {
        return Ok(false);
    }
    if let Some(array) = source.cast::<Array>() {
        return array.iter().try_for_each(|element| add(vm, this, element).map(drop)).map(|()| true);
    }
    let Some(other) = source.cast().filter(|_| vm.is_a(source, class)) else { return Ok(false) };
    table_of(vm, other).iter().try_for_each(|(element, _)| add(vm, this, element).map(drop)).map(|()| true)
}

#[method(Set, "delete")]
fn delete(vm: &mut Vm, this: Object, element: Value) -> Result<Object> {
    vm.check_frozen(this)?;
    table_of(vm, this).remove(vm, element).map(|_| this)
}

/// Raises if the set is frozen, or is being iterated over. `change` is what the error calls the attempt.
#[primitive]
fn set_check_idle(vm: &mut Vm, this: Object, change: Symbol) -> Result<()> {
    vm.check_frozen(this)?;
    if table_of(vm, this).is_iterating() {
        return Err(vm.error(Builtin::RuntimeError, alloc::format!("{} during iteration", vm.name_text(change.0))));
    }
    Ok(())
}
