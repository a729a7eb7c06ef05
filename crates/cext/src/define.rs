//! Defining classes, constants and methods, and calling the C functions behind those methods.

use std::ffi::c_int;
use std::mem::transmute;

use balas_vm::module::constants::ConstantScope;
use balas_vm::module::method::Foreign;
use balas_vm::*;

use crate::boundary::{Id, Invocation, Text, call_c, pin};

const MAX_ARITY: c_int = 15;

/// # Safety
/// `foreign` is a C function that takes what its arity says.
unsafe fn dispatch(foreign: Foreign, this: Value, values: &[Value], array: Option<Array>) -> Value {
    macro_rules! fixed {
        ($([$($argument:ident)*])*) => {
            match *values {
                $([$($argument),*] => transmute::<*const (), unsafe extern "C" fn(Value $(, fixed!(@type $argument))*) -> Value>(foreign.function)(this $(, $argument)*),)*
                _ => unreachable!("the arity was checked when the method was defined"),
            }
        };
        (@type $argument:ident) => { Value };
    }
    type Counted = unsafe extern "C" fn(c_int, *const Value, Value) -> Value;
    type Packed = unsafe extern "C" fn(Value, Option<Array>) -> Value;
    unsafe {
        match foreign.arity {
            -2 => transmute::<*const (), Packed>(foreign.function)(this, array),
            -1 => transmute::<*const (), Counted>(foreign.function)(values.len() as c_int, values.as_ptr(), this),
            _ => fixed! {
                [] [a] [a b] [a b c] [a b c d] [a b c d e] [a b c d e f] [a b c d e f g] [a b c d e f g h]
                [a b c d e f g h i] [a b c d e f g h i j] [a b c d e f g h i j k] [a b c d e f g h i j k l]
                [a b c d e f g h i j k l m] [a b c d e f g h i j k l m n] [a b c d e f g h i j k l m n o]
            },
        }
    }
}

fn call(vm: &mut Vm, foreign: Foreign, this: Value, args: Args, block: Block) -> Result<Value> {
    let array = (foreign.arity == -2).then(|| Array::from_slice(vm, args.values));
    // C may write to its arguments.
    let mut buffer = call::ArgBuffer::new();
    let values = buffer.concat(vm, &[args.values]);
    // SAFETY: `define` recorded the function with its arity.
    call_c(vm, Invocation { this, block, keywords: args.has_keywords() }, || unsafe {
        dispatch(foreign, this, values, array)
    })
}

fn entry(
    vm: &mut Vm,
    owner: Module,
    name: Name,
    function: *const (),
    arity: c_int,
    visibility: Visibility,
) -> Result<MethodData> {
    if !(-2..=MAX_ARITY).contains(&arity) {
        return Err(vm.error(Builtin::ArgumentError, format!("arity out of range: {arity} for -2..{MAX_ARITY}")));
    }
    Ok(MethodData::new(owner, name, Body::Foreign(Foreign { call, function, data: Value::NIL, arity }), visibility))
}

fn define(
    vm: &mut Vm,
    owner: Module,
    name: Text,
    function: *const (),
    arity: c_int,
    visibility: Visibility,
) -> Result<()> {
    let name = name.name(vm);
    let data = entry(vm, owner, name, function, arity, visibility)?;
    vm.define_method(data).map(drop)
}

/// Opens a class or, with no superclass, a module, as the keywords do.
fn open(vm: &mut Vm, outer: Module, name: Text, superclass: Option<Module>) -> Result<Module> {
    let name = name.name(vm);
    let existing = vm.find_constant(ConstantScope::Own(outer), name, true)?.and_then(|found| found.value());
    let module = match existing.map(Value::cast::<Module>) {
        Some(Some(module)) if module.is_class() == superclass.is_some() => {
            if module.superclass() != superclass {
                return Err(
                    vm.error(Builtin::TypeError, format!("superclass mismatch for class {}", vm.name_text(name)))
                );
            }
            module
        }
        Some(_) => {
            let message =
                format!("{} is not a {}", vm.name_text(name), if superclass.is_some() { "class" } else { "module" });
            return Err(vm.error(Builtin::TypeError, message));
        }
        None => {
            let module = if superclass.is_some() {
                vm.new_class(superclass)
            } else {
                vm.new_module(vm.essential(Builtin::Module))
            };
            vm.assign_constant(outer, name, module.into())?;
            superclass.map(|superclass| vm.call(superclass.into(), Name::INHERITED, &[module.into()])).transpose()?;
            module
        }
    };
    pin(vm, module);
    Ok(module)
}

api! {
    fn rb_define_class(vm, name: Text, superclass: Module) -> Module {
        open(vm, vm.essential(Builtin::Object), name, Some(superclass))
    }

    fn rb_define_class_under(vm, outer: Module, name: Text, superclass: Module) -> Module {
        open(vm, outer, name, Some(superclass))
    }

    fn rb_define_module(vm, name: Text) -> Module {
        open(vm, vm.essential(Builtin::Object), name, None)
    }

    fn rb_define_module_under(vm, outer: Module, name: Text) -> Module {
        open(vm, outer, name, None)
    }

    fn rb_include_module(vm, target: Module, module: Module) {
        vm.include(target, module)
    }

    fn rb_define_const(vm, owner: Module, name: Text, value: Value) {
        let name = name.name(vm);
        pin(vm, value);
        vm.assign_constant(owner, name, value)
    }

    fn rb_define_method(vm, owner: Module, name: Text, function: *const (), arity: c_int) {
        define(vm, owner, name, function, arity, Visibility::Public)
    }

    fn rb_define_private_method(vm, owner: Module, name: Text, function: *const (), arity: c_int) {
        define(vm, owner, name, function, arity, Visibility::Private)
    }

    fn rb_define_singleton_method(vm, object: Value, name: Text, function: *const (), arity: c_int) {
        let owner = vm.singleton_class(object)?;
        define(vm, owner, name, function, arity, Visibility::Public)
    }

    fn rb_define_alloc_func(vm, class: Module, function: *const ()) {
        let owner = vm.singleton_class(class.into())?;
        let data = entry(vm, owner, Name::ALLOCATOR, function, 0, Visibility::Public)?;
        vm.add_method(data);
        Ok(())
    }

    /// Ractors share the VM's lock, so every extension is as safe in one as it is in a thread.
    fn rb_ext_ractor_safe(_, _safe: bool) {
        Ok(())
    }

    fn rb_undef_method(vm, owner: Module, name: Text) {
        let name = name.name(vm);
        vm.add_method(MethodData::new(owner, name, Body::Undefined, Visibility::Public));
        Ok(())
    }

    fn rb_define_module_function(vm, module: Module, name: Text, function: *const (), arity: c_int) {
        define(vm, module, name, function, arity, Visibility::Private)?;
        let owner = vm.singleton_class(module.into())?;
        define(vm, owner, name, function, arity, Visibility::Public)
    }

    fn rb_extend_object(vm, object: Value, module: Module) {
        let owner = vm.singleton_class(object)?;
        vm.include(owner, module)
    }

    fn rb_const_get(vm, owner: Module, name: Id) -> Value {
        Ok(vm.read_constant(ConstantScope::Inherited(owner), name.name())?.0)
    }

    fn rb_path2class(vm, path: Text) -> Module {
        let path = String::from_utf8_lossy(path.bytes().unwrap_or_default());
        path.split("::").try_fold(vm.essential(Builtin::Object), |outer, name| {
            let name = vm.intern(name);
            match vm.find_constant(ConstantScope::Qualified(outer), name, true)?.and_then(|found| found.value()) {
                None => Err(vm.error(Builtin::ArgumentError, format!("undefined class/module {path}"))),
                Some(value) => value.cast().ok_or_else(|| vm.error(Builtin::TypeError, format!("{path} does not refer to class/module"))),
            }
        })
    }

    fn rb_require(vm, feature: Text) -> Value {
        let (kernel, feature) = (vm.class(Builtin::Kernel), Str::new(vm, feature.bytes().unwrap_or_default(), Encoding::UTF_8));
        vm.call(kernel.into(), Name::REQUIRE, &[feature.into()])
    }
}
