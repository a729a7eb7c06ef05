//! Stopping, resuming and cleaning up after unwinding.

use crate::blocks::{BlockFunction, CBody, c_proc};
use crate::calls::{current_method, evaluate};
use crate::prelude::*;

/// The states that `rb_protect` reports.
const RAISED: c_int = 6;
const THROWN: c_int = 7;

type Rescuer = unsafe extern "C" fn(Word, Value) -> Value;
type Recursive = unsafe extern "C" fn(Value, Word, Truth) -> Value;

fn is_exception(caught: Value) -> bool {
    caught.shape().is_visible()
}

/// Stops any unwinding. What it stops, and what `$!` was before, stay on the fiber's stack for `rb_jump_tag`.
fn protect(vm: &mut Vm, result: Result<Value>, state: Out<c_int>) -> Result<Value> {
    state.set(0);
    result.or_else(|unwind| {
        let (caught, stack) = (vm.catch(unwind), vm.stack().into());
        vm.init_field(stack, Name::EXCEPTION, caught);
        vm.init_field(stack, Name::CAUSE, vm.running.error);
        if is_exception(caught) {
            vm.running.error = caught;
        }
        state.set(if is_exception(caught) { RAISED } else { THROWN });
        Ok(Value::NIL)
    })
}

/// Runs `body` with `$!` set to what was caught, if that is an exception.
fn handling<T>(vm: &mut Vm, caught: Value, body: impl FnOnce(&mut Vm) -> T) -> T {
    let outer = vm.running.error;
    vm.running.error = if is_exception(caught) { caught } else { outer };
    let result = body(vm);
    vm.running.error = outer;
    result
}

unsafe fn rescue(
    vm: &mut Vm,
    (body, data): (Callback, Word),
    (rescuer, its_data): (Option<Rescuer>, Word),
    classes: impl Iterator<Item = Value>,
) -> Result<Value> {
    let invocation = invocation();
    let result = call_c(vm, invocation, || unsafe { body(data) });
    vm.rescue(result, Builtin::Exception)?.or_else(|error| {
        for class in classes {
            if crate::objects::is_kind_of(vm, error, class)? {
                let rescue = || rescuer.map_or(Value::NIL, |rescuer| unsafe { rescuer(its_data, error) });
                return handling(vm, error, |vm| call_c(vm, invocation, rescue));
            }
        }
        Err(vm.rethrow(error))
    })
}

fn catch(vm: &mut Vm, tag: Option<Value>, function: BlockFunction, data: Word) -> Result<Value> {
    let block = c_proc(vm, invocation(), CBody::Block(function, data));
    core_method!("Kernel.catch").call_with(vm, Args::new(tag.as_slice()), Some(block))
}

/// Calls `function`, telling it whether the current method is already at work on the two objects.
unsafe fn recurse(vm: &mut Vm, function: Recursive, object: Value, other: Value, data: Word) -> Result<Value> {
    let (invocation, name) = (invocation(), current_method(vm).map_or(Name::EMPTY, |method| method.original_name));
    let call = |vm: &mut Vm, again: bool| call_c(vm, invocation, || unsafe { function(object, data, again.into()) });
    balas_core::recursion::guard(vm, name, object, other, |vm| call(vm, false))?.map_or_else(|| call(vm, true), Ok)
}

api! {
    fn rb_rescue2(_, body: Callback, data: Word, rescuer: Option<Rescuer>, its_data: Word, ...classes) -> Value {
        Ok(rb_vrescue2(body, data, rescuer, its_data, classes))
    }

    fn rb_vrescue2(vm, body: Callback, data: Word, rescuer: Option<Rescuer>, its_data: Word, classes: &mut VaList) -> Value {
        let classes = std::iter::repeat_with(|| classes.word()).take_while(|&it| it != Value::FALSE);
        rescue(vm, (body, data), (rescuer, its_data), classes)
    }

    fn rb_rescue(vm, body: Callback, data: Word, rescuer: Option<Rescuer>, its_data: Word) -> Value {
        let class = vm.class(Builtin::StandardError);
        rescue(vm, (body, data), (rescuer, its_data), std::iter::once(class.into()))
    }

    fn rb_ensure(vm, body: Callback, data: Word, cleanup: Callback, its_data: Word) -> Value {
        let invocation = invocation();
        let clean_up = |vm: &mut Vm| call_c(vm, invocation, || cleanup(its_data));
        match call_c(vm, invocation, || body(data)).map_err(|unwind| vm.catch(unwind)) {
            Ok(result) => clean_up(vm).map(|_| result),
            Err(caught) => handling(vm, caught, clean_up).and_then(|_| Err(vm.rethrow(caught))),
        }
    }

    fn rb_protect(vm, body: Callback, data: Word, state: Out<c_int>) -> Value {
        let result = call_c(vm, invocation(), || body(data));
        protect(vm, result, state)
    }

    fn rb_eval_string_protect(vm, source: Text, state: Out<c_int>) -> Value {
        let result = evaluate(vm, source);
        protect(vm, result, state)
    }

    fn rb_jump_tag(vm, state: c_int) {
        let stack = vm.stack().into();
        let (stopped, outer) = (vm.remove_field(stack, Name::EXCEPTION), vm.remove_field(stack, Name::CAUSE));
        let caught = vm.running.error.non_nil().filter(|_| state == RAISED).or(stopped);
        vm.running.error = outer.filter(|&outer| Some(outer) != caught).into();
        Err(match caught {
            Some(caught) => vm.rethrow(caught),
            None => vm.error(Builtin::RuntimeError, "rb_jump_tag with nothing to resume"),
        })
    }

    fn rb_errinfo(vm) -> Value {
        Ok(vm.running.error)
    }

    fn rb_set_errinfo(vm, error: Value) {
        let class = vm.class(Builtin::Exception);
        if !error.is_nil() && !vm.is_a(error, class) {
            return Err(vm.error(Builtin::TypeError, "assigning non-exception to $!"));
        }
        // Clearing what `rb_protect` stopped leaves the `$!` of a `rescue` further up.
        let stack = vm.stack().into();
        let is_cleared = error.is_nil() && vm.field(stack, Name::EXCEPTION) == Some(vm.running.error);
        vm.running.error = if is_cleared { vm.field(stack, Name::CAUSE).into() } else { error };
        Ok(())
    }

    fn rb_catch(vm, tag: Text, function: BlockFunction, data: Word) -> Value {
        let tag = tag.bytes().map(|_| tag.name(vm).into());
        catch(vm, tag, function, data)
    }

    fn rb_catch_obj(vm, tag: Value, function: BlockFunction, data: Word) -> Value {
        catch(vm, Some(tag), function, data)
    }

    fn rb_throw(vm, tag: Text, value: Value) -> Value {
        let tag = tag.name(vm);
        core_method!("Kernel.throw").call(vm, &[tag.into(), value])
    }

    fn rb_exec_recursive(vm, function: Recursive, object: Value, data: Word) -> Value {
        recurse(vm, function, object, Value::NIL, data)
    }

    fn rb_exec_recursive_paired(vm, function: Recursive, object: Value, other: Value, data: Word) -> Value {
        recurse(vm, function, object, other, data)
    }

    fn ruby_stack_check(vm) -> Truth {
        Ok(vm.check_stack().map_err(|unwind| vm.catch(unwind)).is_err().into())
    }

    fn rb_load_protect(vm, file: Value, wrap: Truth, state: Out<c_int>) -> Value {
        let result = core_method!("Kernel.load").call(vm, &[file, wrap.holds().into()]);
        protect(vm, result, state)
    }
}

forward! {
    rb_throw_obj(tag, value) = "Kernel.throw";
}
