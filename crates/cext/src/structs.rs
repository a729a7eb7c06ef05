//! Structs and Data.

use balas_vm::module::constants::ConstantScope;

use crate::prelude::*;

/// The Symbols for the C strings up to a null one, after `first`.
unsafe fn members<'a>(vm: &mut Vm, first: &[Value], arguments: &mut VaList) -> &'a [Value] {
    let members = Array::from_slice(vm, first);
    while let member = unsafe { arguments.word::<Text>() }
        && member.bytes().is_some()
    {
        let member = member.name(vm);
        members.push(vm, member);
    }
    members.as_slice()
}

/// The field that an Integer names. To C, a Data and a Range are structs too.
fn position(vm: &mut Vm, record: Object, key: Value) -> Option<usize> {
    Index(key.as_small()?).within(vm.class_of(record.into()).fixed_fields().len())
}

api! {
    fn rb_struct_define(vm, name: Text, ...arguments) -> Value {
        let name = name.into_value(vm)?;
        let values = members(vm, &[name], arguments);
        core_method!("Struct.new").call(vm, values).inspect(|&class| crate::roots::pin(vm, class))
    }

    fn rb_struct_define_under(vm, outer: Module, name: Text, ...arguments) -> Value {
        let name = name.name(vm);
        if vm.find_constant(ConstantScope::Own(outer), name, true)?.is_some() {
            let base = vm.class(Builtin::Struct);
            return crate::modules::open(vm, outer, name, Some(base.into())).map(Value::from);
        }
        let values = members(vm, &[Value::NIL], arguments);
        let class = core_method!("Struct.new").call(vm, values)?;
        crate::roots::pin(vm, class);
        vm.assign_constant(outer, name, class).map(|()| class)
    }

    fn rb_data_define(vm, parent: Value, ...arguments) -> Value {
        let values = members(vm, &[parent], arguments);
        core_method!("Runtime::Extension.data_define").call(vm, values)
    }

    fn rb_struct_new(vm, class: Module, ...arguments) -> Value {
        let mut buffer = Default::default();
        let values = arguments.values(vm, class.fixed_fields().len(), &mut buffer);
        vm.instantiate(class, Args::new(values), None)
    }

    fn rb_struct_alloc(vm, class: Module, values: Array) -> Value {
        vm.instantiate(class, Args::new(values.as_slice()), None)
    }

    fn rb_struct_alloc_noinit(vm, class: Module) -> Value {
        vm.allocate(class)
    }

    fn rb_struct_initialize(vm, record: Object, values: Array) -> Value {
        vm.check_frozen(record)?;
        let (count, data) = (vm.class_of(record.into()).fixed_fields().len(), vm.class(Builtin::Data));
        if values.len() > count {
            return Err(vm.error(Builtin::ArgumentError, "struct size differs"));
        }
        (0..count).for_each(|index| record.set(vm, index, values.get(index).into()));
        if vm.is_a(record.into(), data) {
            vm.freeze(record);
        }
        Ok(Value::NIL)
    }

    fn rb_struct_size(vm, record: Value) -> Value {
        vm.class_of(record).fixed_fields().len().into_value(vm)
    }

    fn rb_struct_aref(vm, record: Object, key: Value) -> Value {
        match position(vm, record, key) {
            Some(index) => Ok(record.get(vm, index)),
            None => core_method!("Struct#[]").call(vm, &[record.into(), key]),
        }
    }

    fn rb_struct_aset(vm, record: Object, key: Value, value: Value) -> Value {
        match position(vm, record, key) {
            Some(index) => vm.check_frozen(record).map(|()| record.set(vm, index, value)).map(|()| value),
            None => core_method!("Struct#[]=").call(vm, &[record.into(), key, value]),
        }
    }

    fn rb_struct_getmember(vm, record: Object, name: Id) -> Value {
        let index = vm.class_of(record.into()).fixed_fields().iter().position(|&field| field == name.name());
        index.map(|index| record.get(vm, index)).ok_or_else(|| {
            vm.name_error(format!("'{}' is not a struct member", vm.name_text(name.name())), record.into(), name.name())
        })
    }
}

forward! {
    rb_struct_members(record);
    rb_struct_s_members(class);
}
