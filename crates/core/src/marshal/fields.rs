//! The hidden fields that CRuby writes as variables. Loaded data reaches no other hidden field.

use alloc::{format, vec::Vec};
use balas_vm::*;

/// A class, the name in the data, and the field's name here.
const WRITTEN: &[(&str, &str, &str)] = &[
    ("Exception", "mesg", "message"),
    ("Exception", "bt", "backtrace"),
    ("Exception", "bt_locations", "written_locations"),
    ("Exception", "cause", "cause"),
    ("NameError", "name", "name"),
    ("NoMethodError", "args", "args"),
    ("NoMethodError", "private_call?", "private_call"),
    ("KeyError", "key", "key"),
    ("KeyError", "receiver", "receiver"),
    ("NoMatchingPatternKeyError", "key", "key"),
    ("NoMatchingPatternKeyError", "matchee", "matchee"),
    ("StopIteration", "result", "result"),
    ("LocalJumpError", "@exit_value", "exit_value"),
    ("LocalJumpError", "@reason", "reason"),
    ("UncaughtThrowError", "tag", "tag"),
    ("UncaughtThrowError", "value", "value"),
    ("LoadError", "@path", "path"),
    ("SyntaxError", "@path", "path"),
    ("SystemExit", "status", "status"),
    ("SystemCallError", "errno", "errno"),
    ("SignalException", "signo", "signo"),
    ("Range", "excl", "exclusive"),
    ("Range", "begin", "begin"),
    ("Range", "end", "end"),
    ("Set", "@hash", "table"),
    ("Process::Status", "status", "bits"),
    ("Process::Status", "pid", "pid"),
];

/// The written fields of one class's instances: the name in the data, and the name here.
pub type Written = Vec<(Name, Name)>;

/// Classes are matched by name because a build may leave some of them out.
pub fn written(vm: &mut Vm, class: Module) -> Written {
    let mut fields = Vec::new();
    for name in class.lineage().filter_map(|class| class.name) {
        let own = WRITTEN.iter().filter(|row| row.0.as_bytes() == name.bytes());
        fields.splice(0..0, own.map(|&(_, key, field)| (vm.intern(key), vm.intern(field))));
    }
    fields
}

pub fn is_variable(vm: &Vm, name: Name) -> bool {
    vm.symbols.text(name).starts_with(b"@")
}

/// What to write for a hidden field, if anything.
pub fn read(vm: &mut Vm, object: Value, field: Name) -> Result<Option<Value>> {
    let value = vm.field(object, field);
    Ok(match field {
        Name::MESSAGE => Some(value.into()),
        // Exception's own method makes the lines at their first use.
        Name::BACKTRACE => {
            let class = vm.class(Builtin::Exception);
            let method = vm.find_method(class, field);
            method.map(|method| vm.call_method(method, object, Args::NONE, None)).transpose()?
        }
        Name::CAUSE => value.and_then(Value::non_nil),
        // CRuby writes the lines again, and reads them as no locations.
        _ if vm.symbols.text(field) == b"written_locations" => {
            match vm.field(object, Name::LOCATIONS).and_then(Value::non_nil) {
                Some(_) => read(vm, object, Name::BACKTRACE)?,
                None => value,
            }
        }
        _ if vm.symbols.text(field) == b"table" => {
            let table = value.and_then(Value::cast::<Hash>).unwrap_or_else(|| Hash::new(vm)).copy(vm);
            table.set_default(vm, Value::FALSE, false);
            Some(table.into())
        }
        _ => value,
    })
}

/// Sets a hidden field from the data, keeping what the rest of the core assumes of it.
pub fn write(vm: &mut Vm, object: Value, field: Name, mut value: Value) -> Result<()> {
    if field == Name::CAUSE {
        if core::iter::successors(Some(value), |&link| vm.field(link, Name::CAUSE)).any(|link| link == object) {
            return Err(vm.error(Builtin::ArgumentError, "circular causes"));
        }
    } else if vm.symbols.text(field) == b"table" {
        let (given, table) = (vm.convert::<Hash>(value)?, Hash::new(vm));
        table.set_by_identity(vm, given.is_by_identity())?;
        given.iter().try_for_each(|(element, _)| table.insert(vm, element, Value::TRUE))?;
        value = table.into();
    }
    vm.init_field(object, field, value);
    Ok(())
}

/// Sets a variable from the data. Any other name is CRuby's own business, and is dropped.
pub fn write_variable(vm: &mut Vm, object: Value, name: Name, value: Value) -> Result<()> {
    if let Some(module) = object.cast::<Module>() {
        let kind = if module.is_class() { "class" } else { "module" };
        let message = format!("instance variable to {kind} \"{}\"", vm.module_name(module));
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if !object.is::<Object>() {
        vm.check_frozen(object)?;
    }
    if is_variable(vm, name) {
        vm.init_field(object, name, value);
    }
    Ok(())
}
