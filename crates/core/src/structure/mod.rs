//! Struct and Data: classes whose members are fixed hidden fields, read and written as attributes are.

mod construct;

use crate::compare::{Likeness, ordered_hash};
use crate::identifier::{Kind, kind};
use crate::recursion::guard;
use crate::string::append_inspected;
use alloc::{format, vec::Vec};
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

/// A subclass of `parent` with these members, and class methods that are Runtime's methods of the given names.
fn new_class(vm: &mut Vm, parent: Module, names: Array, class_methods: &[(&str, &str)]) -> Result<Module> {
    let is_struct = !parent.inherits(vm.class(Builtin::Data));
    let (class, members) = (vm.new_class(Some(parent)), Array::new(vm));
    let mut fields = Vec::new();
    for name in names.iter() {
        let name: Name = vm.convert(name)?;
        let (text, encoding) = (vm.symbols.text(name), vm.symbols.encoding(name));
        let fault = if members.as_slice().contains(&name.into()) {
            "duplicate member"
        } else if !is_struct && text.ends_with(b"=") {
            "invalid data member"
        } else {
            ""
        };
        if !fault.is_empty() {
            return Err(vm.error(Builtin::ArgumentError, format!("{fault}: {}", vm.name_text(name))));
        }
        members.push(vm, name);
        // A field whose name starts with @ would not be hidden.
        let field = if text.starts_with(b"@") { vm.symbols.add(&[b" ", text].concat(), encoding) } else { name };
        vm.add_method(MethodData::new(class, name, Body::Reader(field), Visibility::Public));
        if is_struct {
            let writer = vm.symbols.add(&[text, b"="].concat(), encoding);
            vm.add_method(MethodData::new(class, writer, Body::Writer(field), Visibility::Public));
        }
        fields.push(field);
    }
    vm.fix_fields(class, &fields);
    vm.init_field(class.into(), Name::MEMBERS, members.into());
    let singleton = vm.singleton_class(class.into())?;
    for &(name, source) in class_methods {
        let owner = vm.class(if source == "new" { Builtin::Class } else { Builtin::Runtime });
        let (name, source) = (vm.intern(name), vm.intern(source));
        if let Some(method) = vm.find_method(owner, source) {
            vm.add_method(MethodData {
                is_core: true,
                ..MethodData::new(singleton, name, method.body, Visibility::Public)
            });
        }
    }
    Ok(class)
}

#[primitive]
fn struct_class(vm: &mut Vm, this: Module, names: Array, keyword_init: Value) -> Result<Module> {
    let methods = [
        ("new", "new"),
        ("[]", "new"),
        ("members", "class_members"),
        ("keyword_init?", "struct_keyword_init?"),
        ("inspect", "struct_class_inspect"),
    ];
    let class = new_class(vm, this, names, &methods)?;
    vm.init_field(class.into(), Name::KEYWORD_INIT, keyword_init.non_nil().map(Value::is_truthy).into());
    Ok(class)
}

#[primitive]
fn data_class(vm: &mut Vm, this: Module, names: Array) -> Result<Module> {
    let class = new_class(vm, this, names, &[("new", "data_new"), ("[]", "data_new"), ("members", "class_members")])?;
    let (singleton, define) = (vm.singleton_class(class.into())?, vm.intern("define"));
    vm.add_method(MethodData::new(singleton, define, Body::Undefined, Visibility::Public));
    Ok(class)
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

#[method(Runtime, "struct_class_inspect", leaf)]
fn inspect_class(vm: &mut Vm, this: Module) -> alloc::string::String {
    vm.module_name(this) + if keyword_init(vm, this).is_truthy() { "(keyword_init: true)" } else { "" }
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

fn is_name(key: Value) -> bool {
    key.is::<Symbol>() || key.is::<Str>()
}

/// A key of a Data, which has no indexes, as a Symbol or a String.
fn as_name(vm: &mut Vm, key: Value) -> Result<Value> {
    let text = if key.is::<Symbol>() { None } else { vm.try_convert::<Str>(key)? };
    text.map_or_else(|| vm.convert::<Name>(key).map(Value::from), |text| Ok(text.into()))
}

/// The field that a name or an index selects.
fn position(vm: &mut Vm, record: Object, key: Value) -> Result<Option<usize>> {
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

fn are_alike(vm: &mut Vm, record: Object, other: Value, likeness: Likeness) -> Result<bool> {
    let same_class = other.cast::<Object>().filter(|_| vm.class_of(other) == vm.class_of(record.into()));
    let (Some(other), count) = (same_class, member_count(vm, record)) else { return Ok(false) };
    let part = |vm: &Vm, at| (at < count).then(|| (record.get(vm, at), other.get(vm, at)));
    likeness.holds_for_parts(vm, (record.into(), other.into()), part)
}

#[method(Struct, "==")]
#[method(Data, "==")]
fn equal(vm: &mut Vm, this: Object, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Equal)
}

#[method(Struct, "eql?")]
#[method(Data, "eql?")]
fn eql(vm: &mut Vm, this: Object, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Eql)
}

#[method(Struct, "hash")]
#[method(Data, "hash")]
fn hash(vm: &mut Vm, this: Object) -> Result<Value> {
    let (class, count) = (Value::from(vm.class_of(this.into())), member_count(vm, this));
    ordered_hash(vm, this.into(), vm.hash_word(class.bits()) >> 2, |vm, at| (at < count).then(|| this.get(vm, at)))
}

#[method(Struct, "inspect" | "to_s")]
#[method(Data, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Object) -> Result<Str> {
    let class = vm.class_of(this.into());
    let word = if class.inherits(vm.class(Builtin::Data)) { "data" } else { "struct" };
    let path = vm.module_name(class);
    let shown_path = if path.starts_with('#') { "" } else { &path };
    let text = guard(vm, Name::INSPECT, this.into(), Value::NIL, |vm| {
        let text = Str::utf8(vm, &format!("#<{word} {shown_path}"));
        for (at, name) in members(vm, class).iter().filter_map(Value::as_symbol).enumerate() {
            text.extend_ascii(vm, if at > 0 { b", " } else { &b" "[..usize::from(!shown_path.is_empty())] });
            if matches!(kind(vm, name), Some(Kind::Local | Kind::Constant)) {
                let bare = vm.name_string(name);
                text.append(vm, bare)?;
            } else {
                append_inspected(vm, text, name.into(), false)?;
            }
            text.extend_ascii(vm, b"=");
            append_inspected(vm, text, this.get(vm, at), false)?;
        }
        text.extend_ascii(vm, b">");
        Ok(text)
    })?;
    Ok(text.unwrap_or_else(|| Str::utf8(vm, &format!("#<{word} {path}:...>"))))
}

#[primitive(leaf)]
fn is_constant_name(vm: &mut Vm, name: Name) -> bool {
    matches!(kind(vm, name), Some(Kind::Constant))
}
