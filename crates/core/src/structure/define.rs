//! The classes that `Struct.new` and `Data.define` make.

use super::keyword_init;
use crate::identifier::{Kind, kind};
use alloc::{format, vec::Vec};
use balas_vm::*;

/// A subclass of `parent` with these members, and class methods that are Runtime's methods of the given names.
fn new_class(vm: &mut Vm, parent: Module, names: Array, class_methods: &[(&str, &str)]) -> Result<Module> {
    let is_struct = !parent.inherits(vm.class(Builtin::Data));
    let (class, members) = (vm.new_class(Some(parent)), Array::new(vm));
    let mut fields = Vec::new();
    for name in names.iter() {
        let name: Name = vm.convert(name)?;
        let (text, encoding) = (vm.symbols.text(name), vm.symbols.encoding(name));
        let is_duplicate = members.as_slice().contains(&name.into());
        if is_duplicate || !is_struct && text.ends_with(b"=") {
            let fault = if is_duplicate { "duplicate member" } else { "invalid data member" };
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

#[method(Runtime, "struct_class_inspect", leaf)]
fn inspect_class(vm: &mut Vm, this: Module) -> alloc::string::String {
    vm.module_name(this) + if keyword_init(vm, this).is_truthy() { "(keyword_init: true)" } else { "" }
}

#[primitive(leaf)]
fn is_constant_name(vm: &mut Vm, name: Name) -> bool {
    matches!(kind(vm, name), Some(Kind::Constant))
}
