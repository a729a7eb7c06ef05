//! Struct and Data: classes whose members are fixed hidden fields, read and written as attributes are.

mod access;
mod construct;
mod define;
mod equality;
mod text;

use balas_vm::*;

/// A hidden field of the class that `Struct.new` or `Data.define` made, looked up from it or a subclass.
fn setting(vm: &mut Vm, class: Module, name: Name) -> Option<Value> {
    class.lineage().find_map(|class| vm.field(class.into(), name))
}

/// The members' names, in the order of their fields, if `Struct.new` or `Data.define` made the class or an ancestor.
pub fn declared_members(vm: &mut Vm, class: Module) -> Option<Array> {
    setting(vm, class, Name::MEMBERS)?.cast()
}

fn members(vm: &mut Vm, class: Module) -> Array {
    declared_members(vm, class).unwrap_or_else(|| Array::new(vm))
}

#[inline]
fn member_count(vm: &Vm, record: Object) -> usize {
    vm.class_of(record.into()).fixed_fields().len()
}

#[method(Runtime, "class_members", leaf)]
fn class_members(vm: &mut Vm, this: Module) -> Array {
    let members = members(vm, this);
    Array::from_slice(vm, members.as_slice())
}

#[method(Runtime, "struct_keyword_init?", leaf)]
fn keyword_init(vm: &mut Vm, this: Module) -> Value {
    setting(vm, this, Name::KEYWORD_INIT).into()
}

#[method(Struct, "members", leaf)]
#[method(Data, "members", leaf)]
fn own_members(vm: &mut Vm, this: Value) -> Array {
    class_members(vm, vm.class_of(this))
}

#[primitive(leaf)]
fn record_members(vm: &mut Vm, this: Value) -> Array {
    members(vm, vm.class_of(this))
}

#[method(Struct, "size" | "length", leaf)]
fn size(vm: &mut Vm, this: Object) -> usize {
    member_count(vm, this)
}

#[method(Struct, "to_a" | "values" | "deconstruct", leaf)]
#[method(Data, "deconstruct", leaf)]
fn values(vm: &mut Vm, this: Object) -> Array {
    let values = Array::with_capacity(vm, member_count(vm, this));
    (0..member_count(vm, this)).for_each(|at| values.push(vm, this.get(vm, at)));
    values
}

#[primitive(leaf)]
fn record_to_h(vm: &mut Vm, this: Object) -> Hash {
    let names = record_members(vm, this.into());
    let hash = Hash::with_capacity(vm, names.len());
    names
        .iter()
        .filter_map(Value::as_symbol)
        .enumerate()
        .for_each(|(at, name)| hash.add_symbol(vm, name, this.get(vm, at)));
    hash
}
