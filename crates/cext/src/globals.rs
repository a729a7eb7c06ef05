//! Global variables, and those that C defines.

use balas_vm::module::method::Foreign;

use crate::prelude::*;

type Getter = unsafe extern "C" fn(Id, *mut Value) -> Value;
type Setter = unsafe extern "C" fn(Value, Id, *mut Value);

struct Hooks {
    id: Id,
    place: *mut Value,
    getter: Getter,
    setter: Setter,
}

impl Record for Hooks {
    const NAME: &'static str = "hooks of a global";

    fn trace(&self, _: &mut Marker) {}
}

/// The `$` may be left out.
fn name_of(vm: &mut Vm, name: Text) -> Name {
    let name = name.bytes().unwrap_or_default();
    vm.symbols.add(&[b"$", name.strip_prefix(b"$").unwrap_or(name)].concat(), Encoding::UTF_8)
}

fn access(vm: &mut Vm, method: Foreign, this: Value, args: Args, _: Block) -> Result<Value> {
    let &Hooks { id, place, getter, setter } = vm.convert::<Gc<Hooks>>(method.data)?.get();
    // SAFETY: the extension gave the functions and the place together.
    call_c(vm, Invocation { this, ..Invocation::default() }, || unsafe {
        let Some(&value) = args.values.first() else { return getter(id, place) };
        setter(value, id, place);
        value
    })
}

unsafe fn define(vm: &mut Vm, name: Text, place: *mut Value, getter: Getter, setter: Setter) -> Result<()> {
    if !place.is_null() {
        unsafe { crate::roots::register(place) };
    }
    let name = name_of(vm, name);
    let (id, owner) = (Id::pinned(vm, name), vm.class(Builtin::Globals));
    let data = Gc::hidden(vm, Hooks { id, place, getter, setter }).into();
    let [getter, setter] = [0, 1].map(|arity| {
        let body = Body::Foreign(Foreign { call: access, function: std::ptr::null(), data, arity });
        vm.new_method(MethodData::new(owner, name, body, Visibility::Public))
    });
    vm.global(name).set_hooks(vm, Some(getter), Some(setter));
    Ok(())
}

pure! {
    fn rb_gvar_var_getter(_id: Id, place: *mut Value) -> Value {
        place.as_ref().copied().into()
    }

    fn rb_gvar_var_setter(value: Value, _id: Id, place: *mut Value) {
        place.as_mut().into_iter().for_each(|place| *place = value)
    }

    /// The pointer is itself the value.
    fn rb_gvar_val_getter(_id: Id, place: *mut Value) -> Value {
        Value::from_bits(place as u64)
    }
}

api! {
    fn rb_gvar_readonly_setter(vm, _value: Value, id: Id, _place: *mut Value) {
        Err(vm.name_error(format!("{} is a read-only variable", vm.name_text(id.name())), Value::NIL, id.name()))
    }

    fn rb_define_variable(vm, name: Text, place: *mut Value) {
        define(vm, name, place, rb_gvar_var_getter, rb_gvar_var_setter)
    }

    fn rb_define_readonly_variable(vm, name: Text, place: *mut Value) {
        define(vm, name, place, rb_gvar_var_getter, rb_gvar_readonly_setter)
    }

    fn rb_define_hooked_variable(vm, name: Text, place: *mut Value, getter: Option<Getter>, setter: Option<Setter>) {
        define(vm, name, place, getter.unwrap_or(rb_gvar_var_getter), setter.unwrap_or(rb_gvar_var_setter))
    }

    fn rb_define_virtual_variable(vm, name: Text, getter: Option<Getter>, setter: Option<Setter>) {
        let place = std::ptr::null_mut();
        define(vm, name, place, getter.unwrap_or(rb_gvar_val_getter), setter.unwrap_or(rb_gvar_readonly_setter))
    }

    fn rb_gv_get(vm, name: Text) -> Value {
        let name = name_of(vm, name);
        vm.global(name).read(vm)
    }

    fn rb_gv_set(vm, name: Text, value: Value) -> Value {
        let name = name_of(vm, name);
        vm.global(name).write_as(vm, name, value).map(|()| value)
    }

    fn rb_alias_variable(vm, new: Id, old: Id) {
        vm.alias_global(new.name(), old.name());
        Ok(())
    }

    fn rb_lastline_get(vm) -> Value {
        Ok(vm.last_line())
    }

    fn rb_lastline_set(vm, line: Value) {
        vm.set_last_line(line);
        Ok(())
    }

    fn rb_get_argv(vm) -> Value {
        vm.global("$*").read(vm)
    }
}

forward! {
    rb_f_global_variables() = "Kernel.global_variables";
    rb_f_trace_var(count: Count, values: Values) = "Kernel.trace_var &";
    rb_f_untrace_var(count: Count, values: Values) = "Kernel.untrace_var";
}
