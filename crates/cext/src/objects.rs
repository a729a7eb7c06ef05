//! What holds for any object: its class, identity, frozenness and instance variables.

use crate::prelude::*;

pub fn is_kind_of(vm: &mut Vm, object: Value, module: Value) -> Result<bool> {
    as_module(vm, module).map(|module| vm.is_a(object, module))
}

fn as_module(vm: &mut Vm, module: Value) -> Result<Module> {
    module.cast().ok_or_else(|| vm.error(Builtin::TypeError, "class or module required"))
}

/// The field that C means by `name`. Extensions know CRuby's names for an exception's hidden fields.
#[inline(never)]
fn field_for(vm: &mut Vm, object: Value, name: Name) -> Name {
    let ours = match vm.symbols.text(name) {
        b"mesg" => Name::MESSAGE,
        b"bt" => Name::BACKTRACE,
        _ => return name,
    };
    let exception = vm.class(Builtin::Exception);
    if vm.is_a(object, exception) { ours } else { name }
}

#[inline]
fn get(vm: &mut Vm, object: Value, name: impl IntoName) -> Result<Value> {
    let name = name.into_name(vm);
    #[cold]
    fn translated(vm: &mut Vm, object: Value, name: Name) -> Value {
        let ours = field_for(vm, object, name);
        (ours != name).then(|| vm.field(object, ours)).flatten().into()
    }
    Ok(vm.field(object, name).unwrap_or_else(|| translated(vm, object, name)))
}

#[inline]
fn set(vm: &mut Vm, object: Value, name: impl IntoName, value: Value) -> Result<Value> {
    let name = name.into_name(vm);
    let name = field_for(vm, object, name);
    vm.set_field(object, name, value).map(|()| value)
}

/// The names and values of the fields that are not core's own, and of a module's class variables.
fn variables(vm: &mut Vm, object: Value) -> Array {
    let (pairs, fixed) = (Array::new(vm), vm.class_of(object).fixed_fields());
    for (&name, &value) in object.cast::<Module>().iter().flat_map(|module| &module.class_variables) {
        pairs.extend(vm, &[name.into(), value]);
    }
    for name in vm.field_names(object).into_iter().filter(|name| !fixed.contains(name)) {
        let value = vm.field(object, name).filter(|value| value.shape().is_visible());
        value.inspect(|&value| pairs.extend(vm, &[name.into(), value]));
    }
    pairs
}

api! {
    fn rb_obj_class(vm, object: Value) -> Module {
        Ok(vm.class_of(object))
    }

    fn rb_obj_is_kind_of(vm, object: Value, module: Value) -> Value {
        is_kind_of(vm, object, module).map(Value::from)
    }

    fn rb_obj_is_instance_of(vm, object: Value, class: Value) -> Value {
        Ok((vm.class_of(object) == as_module(vm, class)?).into())
    }

    fn rb_obj_alloc(vm, class: Value) -> Value {
        crate::modules::as_class(vm, class).and_then(|class| vm.allocate(class))
    }

    /// Dispatch goes by the shape, so only C can tell. Another class needs its place in the header to stay alive.
    fn rb_obj_hide(vm, object: Value) -> Value {
        let core = [Builtin::String, Builtin::Array, Builtin::Hash].map(|class| vm.essential(class));
        let is_core = object.shape().is_visible() && core.contains(&vm.dispatch_class(object));
        Basic::of(object).filter(|_| is_core).inspect(|basic| basic.class.set(Value::FALSE));
        Ok(object)
    }

    fn rb_obj_reveal(vm, object: Value, class: Module) -> Value {
        if object.shape().is_visible() && vm.dispatch_class(object) == class {
            Basic::of(object).inspect(|basic| basic.class.set(class.into()));
        } else {
            vm.set_class(object, class);
        }
        Ok(object)
    }

    fn rb_equal(vm, a: Value, b: Value) -> Value {
        vm.equal(a, b).map(Value::from)
    }

    fn rb_eql(vm, a: Value, b: Value) -> Truth {
        vm.eql(a, b).map(Truth::from)
    }

    fn rb_hash(vm, object: Value) -> Value {
        vm.hash_of(object).map(|hash| vm.int(hash as i64))
    }

    fn rb_inspect(vm, object: Value) -> Str {
        vm.inspect(object)
    }

    fn rb_any_to_s(vm, object: Value) -> Str {
        Ok(vm.default_to_s(object))
    }

    fn rb_obj_freeze(vm, object: Value) -> Value {
        vm.freeze(object);
        Ok(object)
    }

    fn rb_obj_frozen_p(_, object: Value) -> Value {
        Ok(object.is_frozen().into())
    }

    fn rb_check_frozen(vm, object: Value) {
        vm.check_frozen(object)
    }

    fn rb_error_frozen_object(vm, object: Value) {
        vm.check_frozen(object)?;
        let message = format!("can't modify frozen {}: {}", vm.class_name_of(object), vm.inspect_safely(object));
        Err(vm.error_with(Builtin::FrozenError, message, &[(Name::RECEIVER, object)]))
    }

    fn rb_ivar_get(vm, object: Value, name: Id) -> Value {
        get(vm, object, name.name())
    }

    fn rb_ivar_set(vm, object: Value, name: Id, value: Value) -> Value {
        set(vm, object, name.name(), value)
    }

    fn rb_iv_get(vm, object: Value, name: Text) -> Value {
        get(vm, object, name)
    }

    fn rb_iv_set(vm, object: Value, name: Text, value: Value) -> Value {
        set(vm, object, name, value)
    }

    fn rb_ivar_defined(vm, object: Value, name: Id) -> Value {
        Ok(vm.field(object, name.name()).is_some().into())
    }

    fn rb_ivar_count(vm, object: Value) -> usize {
        Ok(variables(vm, object).len() / 2)
    }

    fn rb_ivar_foreach(vm, object: Value, visit: unsafe extern "C" fn(Id, Value, Word) -> Verdict, data: Word) {
        let invocation = invocation();
        for pair in variables(vm, object).as_slice().as_chunks::<2>().0 {
            let name = vm.convert(pair[0])?;
            if ask_c(vm, invocation, || visit(name, pair[1], data))? == Verdict::STOP {
                break;
            }
        }
        Ok(())
    }

    fn rb_copy_generic_ivar(vm, copy: Value, original: Value) {
        vm.check_frozen(copy).map(|()| vm.copy_fields(original, copy))
    }

    fn rb_free_generic_ivar(vm, object: Value) {
        vm.field_names(object).into_iter().rev().for_each(|name| _ = vm.remove_field(object, name));
        Ok(())
    }
}

aliases! {
    rb_attr_get = rb_ivar_get;
    rb_obj_freeze_inline = rb_obj_freeze;
    rb_ary_freeze = rb_obj_freeze;
    rb_hash_freeze = rb_obj_freeze;
    rb_str_freeze = rb_obj_freeze;
    rb_check_copyable = rb_check_frozen;
    rb_memory_id = rb_obj_id;
}

forward! {
    rb_obj_id(object) = "BasicObject#__id__";
    rb_obj_dup(object) = "Kernel#dup";
    rb_obj_clone(object) = "Kernel#clone";
    rb_obj_init_copy(object, original) = "Kernel#initialize_copy";
    rb_obj_instance_variables(object) = "Kernel#instance_variables";
    rb_obj_remove_instance_variable(object, name) = "Kernel#remove_instance_variable";
    rb_marshal_dump(object, port);
    rb_marshal_load(source) = "Marshal.load";
    rb_p(object) = "Kernel.p";
}
