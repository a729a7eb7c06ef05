//! A Set's table.

use balas_vm::*;

#[method(Set, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Object {
    let (set, table, name) = (vm.allocate_plain(this), Hash::new(vm), vm.intern("table"));
    vm.init_field(set.into(), name, table.into());
    set
}

fn table_to_change(vm: &mut Vm, set: Object) -> Result<Hash> {
    vm.check_frozen(set)?;
    // It is the first field that any set gets.
    vm.convert(set.get(vm, 0))
}

#[primitive]
fn set_add(vm: &mut Vm, this: Object, element: Value) -> Result<()> {
    let table = table_to_change(vm, this)?;
    if table.is_iterating() && table.get(vm, element)?.is_none() {
        return Err(vm.error(Builtin::RuntimeError, "can't add a new item into set during iteration"));
    }
    table.insert(vm, element, Value::TRUE)
}

/// Raises if the set is frozen, or with `complaint` if it is being iterated over.
#[primitive]
fn set_check_idle(vm: &mut Vm, this: Object, complaint: Str) -> Result<()> {
    if table_to_change(vm, this)?.is_iterating() {
        Err(vm.error(Builtin::RuntimeError, complaint.lossy()))
    } else {
        Ok(())
    }
}
