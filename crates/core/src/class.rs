//! Class: making classes, and their place in the hierarchy.

use alloc::format;
use balas_vm::*;

pub fn as_superclass(vm: &mut Vm, value: Value) -> Result<Module> {
    value.cast::<Module>().filter(|class| class.is_class()).ok_or_else(|| {
        let given = if !matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
            format!("an instance of {}", vm.class_name_of(value))
        } else {
            vm.kind_name(value)
        };
        vm.error(Builtin::TypeError, format!("superclass must be an instance of Class (given {given})"))
    })
}

pub fn is_initialized(vm: &Vm, class: Module) -> bool {
    class.superclass().is_some() || class == vm.essential(Builtin::BasicObject)
}

pub fn check_inheritable(vm: &mut Vm, superclass: Module) -> Result<()> {
    let message = if superclass.attached().is_some() {
        "can't make subclass of singleton class"
    } else if superclass == vm.essential(Builtin::Class) {
        "can't make subclass of Class"
    } else if !is_initialized(vm, superclass) {
        "can't inherit uninitialized class"
    } else {
        return Ok(());
    };
    Err(vm.error(Builtin::TypeError, message))
}

#[method(Class, "initialize")]
fn initialize(vm: &mut Vm, this: Module, superclass: Option<Value>, block: Block) -> Result<Module> {
    if is_initialized(vm, this) {
        return Err(vm.error(Builtin::TypeError, "already initialized class"));
    }
    let superclass = superclass.map_or(Ok(vm.essential(Builtin::Object)), |given| as_superclass(vm, given))?;
    check_inheritable(vm, superclass)?;
    vm.set_superclass(this, superclass);
    vm.call(superclass.into(), Name::INHERITED, &[this.into()])?;
    crate::module::initialize(vm, this, block).map(|()| this)
}

#[method(Class, "allocate")]
fn allocate(vm: &mut Vm, this: Module) -> Result<Value> {
    vm.allocate(this)
}

#[method(Class, "superclass", leaf)]
fn superclass(vm: &mut Vm, this: Module) -> Result<Option<Module>> {
    if is_initialized(vm, this) {
        Ok(this.superclass())
    } else {
        Err(vm.error(Builtin::TypeError, "uninitialized class"))
    }
}

#[method(Class, "subclasses")]
fn subclasses(vm: &mut Vm, this: Module) -> Array {
    vm.load_core_modules();
    // The list is weak, so a collection may shorten it at any allocation.
    let found = Array::with_capacity(vm, this.dependents().len());
    let classes = this.dependents().iter().rev().filter(|class| class.kind == ModuleKind::Class);
    classes.for_each(|&class| found.push(vm, class));
    found
}

#[method(Class, "attached_object")]
fn attached_object(vm: &mut Vm, this: Module) -> Result<Value> {
    this.attached()
        .ok_or_else(|| vm.error(Builtin::TypeError, format!("'{}' is not a singleton class", vm.module_name(this))))
}

/// `new`, even where that has been overridden.
#[primitive]
fn instantiate(vm: &mut Vm, this: Module, arguments: Array, keywords: Hash) -> Result<Value> {
    if keywords.is_empty() {
        return vm.instantiate(this, Args::new(arguments.as_slice()), None);
    }
    arguments.push(vm, keywords);
    vm.instantiate(this, Args::with_keyword_hash(arguments.as_slice()), None)
}
