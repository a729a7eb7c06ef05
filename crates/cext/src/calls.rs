//! Calling Ruby from C, and what C may ask about its own call.

use std::ffi::{c_char, c_int, c_long};

use balas_vm::exec::proc::Function;
use balas_vm::exec::walk::FrameBody;
use balas_vm::*;

use crate::boundary::{Id, Invocation, Text, call_c, invocation, slice};

/// The states that `rb_protect` reports.
const RAISED: c_int = 6;
const THROWN: c_int = 7;

type Callback = unsafe extern "C" fn(Value) -> Value;
type SizeFunction = unsafe extern "C" fn(Value, Value, Value) -> Value;

/// Whether a call's last argument is keywords: never, always, or as in the call to C.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Splat(c_int);

impl Splat {
    const AS_CALLED: Splat = Splat(3);

    fn args(self, values: &[Value]) -> Args<'_> {
        let keywords = self.0 == 1 || self.0 == Splat::AS_CALLED.0 && invocation().keywords;
        if keywords && values.last().is_some_and(|last| last.is::<Hash>()) {
            Args::with_keyword_hash(values)
        } else {
            Args::new(values)
        }
    }
}

pub fn current_method(vm: &Vm) -> Option<Method> {
    vm.frames().next().and_then(|frame| if let FrameBody::Native(method) = frame { Some(method) } else { None })
}

/// The block that tells an enumerator its size. Its data is the receiver and the arguments.
fn size_block(vm: &mut Vm, function: SizeFunction, data: Array) -> Proc {
    fn call(vm: &mut Vm, block: &Function, _: Args, _: Block) -> Result<Value> {
        let data: Array = vm.convert(block.data)?;
        // SAFETY: stored just below.
        let function = unsafe { std::mem::transmute::<*mut (), SizeFunction>(block.pointer.get()) };
        let invocation = Invocation { this: data.at(0), ..Invocation::default() };
        call_c(vm, invocation, || unsafe { function(data.at(0), data.at(1), data.at(2)) })
    }
    let body = Gc::hidden(vm, Function { call, data: data.into(), pointer: (function as *mut ()).into() });
    Proc::new(vm, ProcBody::Function(body), false)
}

api! {
    fn rb_intern(vm, name: Text) -> Id {
 let name = name.name(vm);
 Ok(Id::pinned(vm, name))
    }

    fn rb_intern2(vm, name: *const c_char, len: c_long) -> Id {
 let name = vm.symbols.add(slice(name.cast(), len), Encoding::UTF_8);
 Ok(Id::pinned(vm, name))
    }

    fn rb_id2sym(_, id: Id) -> Value {
        Ok(id.name().into())
    }

    fn rb_funcallv(vm, receiver: Value, name: Id, count: c_int, values: *const Value) -> Value {
        vm.call(receiver, name.name(), slice(values, count))
    }

    fn rb_funcallv_kw(vm, receiver: Value, name: Id, count: c_int, values: *const Value, splat: Splat) -> Value {
        vm.call_with(receiver, name.name(), splat.args(slice(values, count)), None)
    }

    fn rb_class_new_instance_kw(vm, count: c_int, values: *const Value, class: Module, splat: Splat) -> Value {
        vm.instantiate(class, splat.args(slice(values, count)), invocation().block)
    }

    fn rb_call_super(vm, count: c_int, values: *const Value) -> Value {
        let (Invocation { this, block, .. }, args) = (invocation(), Args::new(slice(values, count)));
        let method = current_method(vm).ok_or_else(|| vm.error(Builtin::RuntimeError, "super called outside of method"))?;
        match vm.super_method(vm.dispatch_class(this), method, &[]) {
            Some(next) => vm.call_method(next, this, args, block),
            None => vm.invoke_missing(call::Refusal::Super, this, method.original_name, args, block).and_then(|step| vm.finish(step)),
        }
    }

    fn rb_frame_this_func(vm) -> Id {
        Ok(current_method(vm).map_or(Id::NONE, |method| Id::pinned(vm, method.original_name)))
    }

    fn rb_block_given_p(_) -> c_int {
        Ok(invocation().block.is_some().into())
    }

    fn rb_keyword_given_p(_) -> c_int {
        Ok(invocation().keywords.into())
    }

    fn rb_yield(vm, value: Value) -> Value {
        vm.yield_to(invocation().block, value.defined().as_slice())
    }

    fn rb_ensure(vm, body: Callback, data: Value, cleanup: Callback, cleanup_data: Value) -> Value {
        let invocation = invocation();
        let result = call_c(vm, invocation, || body(data));
        vm.ensure(result, |vm| call_c(vm, invocation, || cleanup(cleanup_data)).map(drop))
    }

    fn rb_enumeratorize_with_size(vm, object: Value, name: Value, count: c_int, values: *const Value, size: Option<SizeFunction>) -> Value {
        let mut buffer = call::ArgBuffer::new();
        let args = Splat::AS_CALLED.args(buffer.concat(vm, &[&[name], slice(values, count)]));
        let arguments = Array::from_slice(vm, slice(values, count));
        let data = Array::from_slice(vm, &[object, arguments.into()]);
        let block = size.map(|size| size_block(vm, size, data));
        vm.call_with(object, "enum_for", args, block).inspect(|&enumerator| data.push(vm, enumerator))
    }

    /// Takes `required` keywords and then the optional ones out of `hash`. A negative count of
    /// optional ones, in one's complement, lets others stay.
    fn rb_get_kwargs(vm, hash: Value, names: *const Id, required: c_int, optional: c_int, found: *mut Value) -> c_int {
        let (open, names) = (optional < 0, slice(names, required + if optional < 0 { !optional } else { optional }));
        // With nowhere to put the values, it only checks.
        let keywords = Keywords(hash.cast::<Hash>().map(|hash| if found.is_null() { hash.copy(vm) } else { hash }));
        let (mut missing, mut count) = (Vec::new(), 0);
        for (index, id) in names.iter().enumerate() {
            let value = keywords.take(vm, id.name())?;
            count += c_int::from(value.is_some());
            missing.extend((value.is_none() && index < required as usize).then(|| Value::from(id.name())));
            if !found.is_null() {
                found.add(index).write(value.unwrap_or(Value::UNDEF));
            }
        }
        if !missing.is_empty() {
            return Err(vm.keyword_error("missing", missing.into_iter()));
        }
        if open { Ok(count) } else { keywords.finish(vm).map(|()| count) }
    }

    fn rb_convert_type(vm, value: Value, code: c_int, class: Text, method: Text) -> Value {
        let fits = |value: Value| value.heap_type().is_some_and(|found| found as c_int == code);
        if fits(value) {
            return Ok(value);
        }
        let (class, method) = (String::from_utf8_lossy(class.bytes().unwrap_or_default()), method.name(vm));
        let converted = vm.convert_by(value, &class, method, Some)?;
        if fits(converted) { Ok(converted) } else { Err(vm.wrong_conversion(value, &class, method, converted)) }
    }

    fn rb_check_id(vm, name: &Value) -> Id {
        let Some(text) = name.cast::<Str>() else { return vm.convert::<Name>(*name).map(|name| Id::pinned(vm, name)) };
        Ok(vm.symbols.find(text.bytes(), text.encoding()).map_or(Id::NONE, |name| Id::pinned(vm, name)))
    }

    fn rb_check_funcall(vm, receiver: Value, name: Id, count: c_int, values: *const Value) -> Value {
        Ok(vm.try_call(receiver, name.name(), slice(values, count))?.unwrap_or(Value::UNDEF))
    }

    fn rb_funcallv_public(vm, receiver: Value, name: Id, count: c_int, values: *const Value) -> Value {
        vm.call_as(Access::Public, receiver, name.name(), Args::new(slice(values, count)), None)
    }

    fn rb_obj_class(vm, object: Value) -> Module {
        Ok(vm.class_of(object))
    }

    fn rb_obj_freeze(vm, object: Value) -> Value {
        vm.freeze(object);
        Ok(object)
    }

    /// What it stops is kept on the fiber's stack, for `rb_jump_tag` to resume.
    fn rb_protect(vm, body: Callback, data: Value, state: Option<&mut c_int>) -> Value {
        let result = call_c(vm, invocation(), || body(data)).map_err(|unwind| vm.catch(unwind));
        let is_exception = |caught: Value| caught.shape().is_visible();
        if let Err(caught) = result {
            vm.init_field(vm.stack().into(), Name::EXCEPTION, caught);
            vm.running.error = if is_exception(caught) { caught } else { vm.running.error };
        }
        state.into_iter().for_each(|state| *state = result.map_or_else(|caught| if is_exception(caught) { RAISED } else { THROWN }, |_| 0));
        Ok(result.unwrap_or(Value::NIL))
    }

    fn rb_jump_tag(vm, _state: c_int) {
        let caught = vm.remove_field(vm.stack().into(), Name::EXCEPTION);
        Err(match caught {
            Some(caught) => vm.rethrow(caught),
            None => vm.error(Builtin::RuntimeError, "rb_jump_tag with nothing to resume"),
        })
    }

    fn rb_yield_values2(vm, count: c_int, values: *const Value) -> Value {
        vm.yield_to(invocation().block, slice(values, count))
    }
}
