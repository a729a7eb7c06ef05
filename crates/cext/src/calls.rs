//! Calling Ruby methods from C, and what C may ask about its own call.

use balas_vm::exec::walk::FrameBody;

use crate::prelude::*;

/// The innermost method that is written in C.
pub fn current_method(vm: &Vm) -> Option<Method> {
    vm.frames().find_map(|frame| match frame {
        FrameBody::Native(method) if matches!(method.body, Body::Foreign(_)) => Some(method),
        _ => None,
    })
}

fn call_public(vm: &mut Vm, receiver: Value, name: Id, values: &[Value], splat: Splat, block: Value) -> Result<Value> {
    let (args, block) = (splat.args(vm, values)?, vm.to_block(block)?);
    vm.call_as(Access::Public, receiver, name.name(), args, block)
}

fn call_super(vm: &mut Vm, values: &[Value], splat: Splat) -> Result<Value> {
    let (Invocation { this, block, .. }, args) = (invocation(), splat.args(vm, values)?);
    let method = current_method(vm).ok_or_else(|| vm.error(Builtin::RuntimeError, "super called outside of method"))?;
    match vm.super_method(vm.dispatch_class(this), method, &[]) {
        Some(next) => vm.call_method(next, this, args, block),
        None => vm
            .invoke_missing(call::Refusal::Super, this, method.original_name, args, block)
            .and_then(|step| vm.finish(step)),
    }
}

fn instantiate(vm: &mut Vm, class: Value, values: &[Value], splat: Splat) -> Result<Value> {
    let (block, args) = (invocation().block, splat.args(vm, values)?);
    crate::modules::as_class(vm, class).and_then(|class| vm.instantiate(class, args, block))
}

fn initialize(vm: &mut Vm, object: Value, values: &[Value], splat: Splat) -> Result<()> {
    let (block, args) = (invocation().block, splat.args(vm, values)?);
    vm.call_with(object, Name::INITIALIZE, args, block).map(drop)
}

/// Runs source where the Ruby code that called C is.
pub fn evaluate(vm: &mut Vm, source: Text) -> Result<Value> {
    let (source, file) = (source.into_value(vm)?, Str::ascii(vm, "eval"));
    core_method!("Kernel#eval").call(vm, &[vm.main(), source, Value::NIL, file.into()])
}

api! {
    fn rb_funcall(vm, receiver: Value, name: Id, count: c_int, ...arguments) -> Value {
        let mut buffer = Default::default();
        let values = arguments.values(vm, count as usize, &mut buffer);
        vm.call(receiver, name.name(), values)
    }

    fn rb_funcallv(vm, receiver: Value, name: Id, count: Count, values: Values) -> Value {
        vm.call(receiver, name.name(), values.take(count))
    }

    fn rb_funcallv_kw(vm, receiver: Value, name: Id, count: Count, values: Values, splat: Splat) -> Value {
        splat.args(vm, values.take(count)).and_then(|args| vm.call_with(receiver, name.name(), args, None))
    }

    fn rb_funcallv_public(vm, receiver: Value, name: Id, count: Count, values: Values) -> Value {
        call_public(vm, receiver, name, values.take(count), Splat::NEVER, Value::NIL)
    }

    fn rb_funcallv_public_kw(vm, receiver: Value, name: Id, count: Count, values: Values, splat: Splat) -> Value {
        call_public(vm, receiver, name, values.take(count), splat, Value::NIL)
    }

    fn rb_funcall_with_block(vm, receiver: Value, name: Id, count: Count, values: Values, block: Value) -> Value {
        call_public(vm, receiver, name, values.take(count), Splat::NEVER, block)
    }

    fn rb_funcall_with_block_kw(
        vm, receiver: Value, name: Id, count: Count, values: Values, block: Value, splat: Splat,
    ) -> Value {
        call_public(vm, receiver, name, values.take(count), splat, block)
    }

    fn rb_funcall_passing_block(vm, receiver: Value, name: Id, count: Count, values: Values) -> Value {
        call_public(vm, receiver, name, values.take(count), Splat::NEVER, invocation().block.into())
    }

    fn rb_funcall_passing_block_kw(vm, receiver: Value, name: Id, count: Count, values: Values, splat: Splat) -> Value {
        call_public(vm, receiver, name, values.take(count), splat, invocation().block.into())
    }

    fn rb_apply(vm, receiver: Value, name: Id, arguments: Array) -> Value {
        let arguments = Array::from_slice(vm, arguments.as_slice());
        vm.call(receiver, name.name(), arguments.as_slice())
    }

    fn rb_check_funcall(vm, receiver: Value, name: Id, count: Count, values: Values) -> Value {
        Ok(vm.try_call(receiver, name.name(), values.take(count))?.unwrap_or(Value::UNDEF))
    }

    fn rb_check_funcall_kw(vm, receiver: Value, name: Id, count: Count, values: Values, splat: Splat) -> Value {
        let (args, responds) = (splat.args(vm, values.take(count))?, vm.respond_to(receiver, name.name(), true)?);
        if responds { vm.call_with(receiver, name.name(), args, None) } else { Ok(Value::UNDEF) }
    }

    fn rb_respond_to(vm, receiver: Value, name: Id) -> Truth {
        vm.respond_to(receiver, name.name(), false).map(Truth::from)
    }

    fn rb_obj_respond_to(vm, receiver: Value, name: Id, private: Truth) -> Truth {
        vm.respond_to(receiver, name.name(), private.holds()).map(Truth::from)
    }

    fn rb_class_new_instance(vm, count: Count, values: Values, class: Value) -> Value {
        instantiate(vm, class, values.take(count), Splat::NEVER)
    }

    fn rb_class_new_instance_kw(vm, count: Count, values: Values, class: Value, splat: Splat) -> Value {
        instantiate(vm, class, values.take(count), splat)
    }

    fn rb_class_new_instance_pass_kw(vm, count: Count, values: Values, class: Value) -> Value {
        instantiate(vm, class, values.take(count), Splat::AS_CALLED)
    }

    fn rb_obj_call_init(vm, object: Value, count: Count, values: Values) {
        initialize(vm, object, values.take(count), Splat::NEVER)
    }

    fn rb_obj_call_init_kw(vm, object: Value, count: Count, values: Values, splat: Splat) {
        initialize(vm, object, values.take(count), splat)
    }

    fn rb_call_super(vm, count: Count, values: Values) -> Value {
        call_super(vm, values.take(count), Splat::NEVER)
    }

    fn rb_call_super_kw(vm, count: Count, values: Values, splat: Splat) -> Value {
        call_super(vm, values.take(count), splat)
    }

    fn rb_current_receiver(_) -> Value {
        Ok(invocation().this)
    }

    fn rb_frame_this_func(vm) -> Id {
        Ok(current_method(vm).map_or(Id::NONE, |method| Id::pinned(vm, method.original_name)))
    }

    fn rb_frame_callee(vm) -> Id {
        Ok(current_method(vm).map_or(Id::NONE, |method| Id::pinned(vm, method.name)))
    }

    fn rb_frame_method_id_and_class(vm, name: Out<Id>, class: Out<Module>) -> Truth {
        let Some(method) = current_method(vm) else { return Ok(false.into()) };
        name.set(Id::pinned(vm, method.original_name));
        class.set(method.owner);
        Ok(true.into())
    }

    fn rb_method_call_with_block(_, count: Count, values: Values, method: Value, block: Value) -> Value {
        Ok(rb_method_call_with_block_kw(count, values, method, block, Splat::NEVER))
    }

    fn rb_eval_string(vm, source: Text) -> Value {
        evaluate(vm, source)
    }

    fn rb_eval_cmd_kw(vm, command: Value, arguments: Array, splat: Splat) -> Value {
        match command.cast() {
            Some(source) => evaluate(vm, Text::of(source)),
            None => splat.args(vm, arguments.as_slice()).and_then(|args| vm.call_with(command, Name::CALL, args, None)),
        }
    }

    fn rb_method_call_with_block_kw(vm, count: Count, values: Values, method: Value, block: Value, splat: Splat) -> Value {
        let args = splat.args(vm, values.take(count))?;
        let (bound, block): (Gc<BoundMethod>, _) = (vm.convert(method)?, vm.to_block(block)?);
        vm.call_method(bound.method, bound.receiver, args, block)
    }
}

forward! {
    rb_method_call(count: Count, values: Values, method) = "Method#call &";
    rb_method_call_kw(count: Count, values: Values, method, splat: Splat) = "Method#call &";
    rb_obj_instance_eval(count: Count, values: Values, object) = "BasicObject#instance_eval &";
    rb_obj_instance_exec(count: Count, values: Values, object) = "BasicObject#instance_exec &";
    rb_mod_module_eval(count: Count, values: Values, module) = "Module#module_eval &";
    rb_mod_module_exec(count: Count, values: Values, module) = "Module#module_exec &";
    rb_binding_new() = "Kernel.binding";
}
