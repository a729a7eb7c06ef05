//! Where Ruby code is, the frames that led there, and tracing.

use crate::blocks::{CBody, c_proc};
use crate::prelude::*;

/// What `Primitive.inspected_frames` has for each frame.
#[derive(Clone, Copy)]
enum Fact {
    Receiver = 1,
    Binding,
    Bytecode,
    Class,
}

fn fact(vm: &mut Vm, frames: Array, index: usize, fact: Fact) -> Result<Value> {
    let frame = frames.get(index).and_then(Value::cast::<Array>);
    frame.map(|frame| frame.at(fact as i64)).ok_or_else(|| vm.error(Builtin::ArgumentError, "no such frame"))
}

api! {
    fn rb_sourcefile(vm) -> Text {
        let file = vm.caller().map(|frame| frame.code.unit.file);
        Ok(file.map_or(Text::NULL, |file| crate::symbols::lasting(vm, vm.symbols.text(file))))
    }

    fn rb_sourceline(vm) -> c_int {
        Ok(vm.caller().map_or(0, |frame| frame.line()))
    }

    fn rb_debug_inspector_open(vm, inspect: unsafe extern "C" fn(Value, Word) -> Value, data: Word) -> Value {
        let (invocation, method) = (invocation(), crate::calls::current_method(vm).map(|method| method.owner));
        let frames = core_method!("Runtime::Extension.inspected_frames").call(vm, &[invocation.this, method.into()])?;
        call_c(vm, invocation, || inspect(frames, data))
    }

    fn rb_debug_inspector_frame_self_get(vm, frames: Array, index: usize) -> Value {
        fact(vm, frames, index, Fact::Receiver)
    }

    fn rb_debug_inspector_frame_binding_get(vm, frames: Array, index: usize) -> Value {
        fact(vm, frames, index, Fact::Binding)
    }

    fn rb_debug_inspector_frame_iseq_get(vm, frames: Array, index: usize) -> Value {
        fact(vm, frames, index, Fact::Bytecode)
    }

    fn rb_debug_inspector_frame_class_get(vm, frames: Array, index: usize) -> Value {
        fact(vm, frames, index, Fact::Class)
    }

    fn rb_tracepoint_new(vm, _thread: Value, events: c_uint, observe: unsafe extern "C" fn(Value, Word), data: Word) -> Value {
        let block = c_proc(vm, Invocation::default(), CBody::Observer(observe, data));
        core_method!("Runtime::Extension.tracepoint_new").call_with(vm, Args::new(&[Value::small(events.into())]), Some(block))
    }
}

forward! {
    rb_make_backtrace();
    rb_backtrace();
    rb_debug_inspector_backtrace_locations(frames);
    rb_tracepoint_enable(point);
    rb_tracepoint_disable(point) = "TracePoint#disable";
    rb_tracepoint_enabled_p(point) = "TracePoint#enabled?";
    /// An `rb_trace_arg_t` is the TracePoint itself.
    rb_tracearg_from_tracepoint(point) = "Kernel#itself";
    rb_tracearg_event_flag(point) -> c_int;
    rb_tracearg_binding(point) = "TracePoint#binding";
    rb_tracearg_callee_id(point) = "TracePoint#callee_id";
    rb_tracearg_defined_class(point) = "TracePoint#defined_class";
    rb_tracearg_eval_script(point) = "TracePoint#eval_script";
    rb_tracearg_event(point) = "TracePoint#event";
    rb_tracearg_instruction_sequence(point) = "TracePoint#instruction_sequence";
    rb_tracearg_lineno(point) = "TracePoint#lineno";
    rb_tracearg_method_id(point) = "TracePoint#method_id";
    rb_tracearg_parameters(point) = "TracePoint#parameters";
    rb_tracearg_path(point) = "TracePoint#path";
    rb_tracearg_raised_exception(point) = "TracePoint#raised_exception";
    rb_tracearg_return_value(point) = "TracePoint#return_value";
    rb_tracearg_self(point) = "TracePoint#self";
}
