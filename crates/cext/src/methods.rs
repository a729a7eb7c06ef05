//! Defining methods, and calling the C functions behind them.

use std::mem::transmute;

use balas_vm::module::method::Foreign;

use crate::modules::as_class;
use crate::prelude::*;

const MAX_ARITY: c_int = 15;

type Function = *const ();
type Adapter = fn(&mut Vm, Foreign, Value, Args, Block) -> Result<Value>;

#[inline(always)]
fn invocation_of(this: Value, args: Args, block: Block) -> Invocation {
    Invocation { this, block, keywords: args.has_keywords(), iteration: None }
}

macro_rules! fixed_adapters {
    (@type $index:literal) => { Value };
    ($([$($index:literal)*])*) => {
        [$(|vm, foreign, this, args, block| {
            type Fixed = unsafe extern "C" fn(Value $(, fixed_adapters!(@type $index))*) -> Value;
            // SAFETY: the function was defined with this arity, and the VM has checked the count.
            call_c(vm, invocation_of(this, args, block), move || unsafe {
                transmute::<Function, Fixed>(foreign.function)(this $(, *args.values.get_unchecked($index))*)
            })
        }),*]
    };
}

/// By arity.
const FIXED: [Adapter; MAX_ARITY as usize + 1] = fixed_adapters! {
    [] [0] [0 1] [0 1 2] [0 1 2 3] [0 1 2 3 4] [0 1 2 3 4 5] [0 1 2 3 4 5 6] [0 1 2 3 4 5 6 7] [0 1 2 3 4 5 6 7 8]
    [0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9 10] [0 1 2 3 4 5 6 7 8 9 10 11] [0 1 2 3 4 5 6 7 8 9 10 11 12]
    [0 1 2 3 4 5 6 7 8 9 10 11 12 13] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14]
};

fn counted(vm: &mut Vm, foreign: Foreign, this: Value, args: Args, block: Block) -> Result<Value> {
    type Counted = unsafe extern "C" fn(c_int, *const Value, Value) -> Value;
    // C may write to its arguments.
    let mut buffer = call::ArgBuffer::new();
    let values = buffer.concat(vm, &[args.values]);
    // SAFETY: the function was defined with this arity.
    call_c(vm, invocation_of(this, args, block), move || unsafe {
        transmute::<Function, Counted>(foreign.function)(values.len() as c_int, values.as_ptr(), this)
    })
}

fn packed(vm: &mut Vm, foreign: Foreign, this: Value, args: Args, block: Block) -> Result<Value> {
    type Packed = unsafe extern "C" fn(Value, Array) -> Value;
    let array = Array::from_slice(vm, args.values);
    // SAFETY: the function was defined with this arity.
    call_c(vm, invocation_of(this, args, block), move || unsafe {
        transmute::<Function, Packed>(foreign.function)(this, array)
    })
}

fn body(vm: &mut Vm, function: Function, arity: c_int) -> Result<Body> {
    let call = match arity {
        -2 => packed,
        -1 => counted,
        0..=MAX_ARITY => FIXED[arity as usize],
        _ => return Err(vm.error(Builtin::ArgumentError, format!("arity out of range: {arity} for -2..{MAX_ARITY}"))),
    };
    Ok(Body::Foreign(Foreign { call, function, data: Value::NIL, arity }))
}

impl IntoName for Text {
    fn into_name(self, vm: &mut Vm) -> Name {
        self.name(vm)
    }
}

fn define(
    vm: &mut Vm,
    owner: Module,
    name: impl IntoName,
    function: Function,
    arity: c_int,
    visibility: Visibility,
) -> Result<()> {
    let (name, body) = (name.into_name(vm), body(vm, function, arity)?);
    vm.define_method(MethodData::new(owner, name, body, visibility)).map(drop)
}

fn set_allocator(vm: &mut Vm, class: Value, body: Body) -> Result<()> {
    let owner = as_class(vm, class).and_then(|_| vm.singleton_class(class))?;
    vm.add_method(MethodData::new(owner, Name::ALLOCATOR, body, Visibility::Public));
    Ok(())
}

/// Allocates as the nearest core class does, whatever C has put below it.
unsafe extern "C" fn allocate_as_core(class: Module) -> Value {
    let allocate = |vm: &mut Vm| {
        let allocator =
            class.lineage().filter_map(|class| vm.method_of(class.into(), Name::ALLOCATOR)).find(|it| it.is_core);
        let allocator = allocator.ok_or_else(|| vm.error(Builtin::TypeError, "allocator undefined"))?;
        vm.call_method(allocator, class.into(), Args::NONE, None)
    };
    // SAFETY: only C calls it, as an allocator.
    unsafe { crate::boundary::enter(allocate) }
}

fn define_attribute(vm: &mut Vm, owner: Module, name: impl IntoName, read: Truth, write: Truth) -> Result<()> {
    let name = name.into_name(vm);
    let (text, encoding) = (vm.symbols.text(name), vm.symbols.encoding(name));
    let [field, writer] = [[b"@", text], [text, b"="]].map(|parts| vm.symbols.add(&parts.concat(), encoding));
    let methods = [(read, name, Body::Reader(field)), (write, writer, Body::Writer(field))];
    let mut wanted = methods.into_iter().filter(|method| method.0.holds());
    wanted.try_for_each(|(_, name, body)| {
        vm.define_method(MethodData::new(owner, name, body, Visibility::Public)).map(drop)
    })
}

api! {
    fn rb_define_method(vm, owner: Module, name: Text, function: Function, arity: c_int) {
        define(vm, owner, name, function, arity, Visibility::Public)
    }

    fn rb_define_method_id(vm, owner: Module, name: Id, function: Function, arity: c_int) {
        define(vm, owner, name.name(), function, arity, Visibility::Public)
    }

    fn rb_define_protected_method(vm, owner: Module, name: Text, function: Function, arity: c_int) {
        define(vm, owner, name, function, arity, Visibility::Protected)
    }

    fn rb_define_private_method(vm, owner: Module, name: Text, function: Function, arity: c_int) {
        define(vm, owner, name, function, arity, Visibility::Private)
    }

    fn rb_define_singleton_method(vm, object: Value, name: Text, function: Function, arity: c_int) {
        vm.singleton_class(object).and_then(|owner| define(vm, owner, name, function, arity, Visibility::Public))
    }

    fn rb_define_module_function(vm, module: Module, name: Text, function: Function, arity: c_int) {
        define(vm, module, name, function, arity, Visibility::Private)?;
        vm.singleton_class(module.into()).and_then(|owner| define(vm, owner, name, function, arity, Visibility::Public))
    }

    fn rb_define_global_function(vm, name: Text, function: Function, arity: c_int) {
        rb_define_module_function(vm.class(Builtin::Kernel), name, function, arity);
        Ok(())
    }

    fn rb_define_alloc_func(vm, class: Value, function: Function) {
        body(vm, function, 0).and_then(|body| set_allocator(vm, class, body))
    }

    fn rb_undef_alloc_func(vm, class: Value) {
        set_allocator(vm, class, Body::Undefined)
    }

    fn rb_get_alloc_func(vm, class: Value) -> Function {
        as_class(vm, class)?;
        Ok(match vm.method_of(class, Name::ALLOCATOR).map(|allocator| allocator.body) {
            None => std::ptr::null(),
            Some(Body::Foreign(foreign)) => foreign.function,
            Some(_) => allocate_as_core as Function,
        })
    }

    fn rb_undef_method(vm, owner: Module, name: Text) {
        vm.check_open(owner)?;
        let name = name.name(vm);
        vm.add_method(MethodData::new(owner, name, Body::Undefined, Visibility::Public));
        Ok(())
    }

    fn rb_define_attr(vm, owner: Module, name: Text, read: Truth, write: Truth) {
        define_attribute(vm, owner, name, read, write)
    }

    fn rb_attr(vm, owner: Module, name: Id, read: Truth, write: Truth, _honours_scope: Truth) {
        define_attribute(vm, owner, name.name(), read, write)
    }

    fn rb_method_boundp(vm, class: Module, name: Id, skips_private: Truth) -> Truth {
        let method = vm.find_method(class, name.name());
        Ok(method.is_some_and(|method| !skips_private.holds() || method.visibility != Visibility::Private).into())
    }

    fn rb_method_basic_definition_p(vm, class: Option<Module>, name: Id) -> Truth {
        Ok(class.is_none_or(|class| vm.find_method(class, name.name()).is_some_and(|method| method.is_core)).into())
    }

    fn rb_mod_method_arity(vm, class: Module, name: Id) -> c_int {
        Ok(vm.find_method(class, name.name()).map_or(0, |method| method.arity()))
    }

    fn rb_obj_method_arity(vm, object: Value, name: Id) -> c_int {
        Ok(vm.method_of(object, name.name()).map_or(0, |method| method.arity()))
    }

    fn rb_obj_is_method(_, object: Value) -> Value {
        Ok(object.is::<Gc<BoundMethod>>().into())
    }
}

forward! {
    rb_alias(owner, new: Id, old: Id) = "Module#alias_method";
    rb_define_alias(owner, new: Text, old: Text) = "Module#alias_method";
    rb_undef(owner, name: Id) = "Module#undef_method";
    rb_remove_method(owner, name: Text) = "Module#remove_method";
    rb_remove_method_id(owner, name: Id) = "Module#remove_method";
    rb_obj_method(object, name) = "Kernel#method";
    rb_obj_singleton_methods(count: Count, values: Values, object) = "Kernel#singleton_methods";
    rb_class_instance_methods(count: Count, values: Values, module) = "Module#instance_methods";
    rb_class_public_instance_methods(count: Count, values: Values, module) = "Module#public_instance_methods";
    rb_class_protected_instance_methods(count: Count, values: Values, module) = "Module#protected_instance_methods";
    rb_class_private_instance_methods(count: Count, values: Values, module) = "Module#private_instance_methods";
}
