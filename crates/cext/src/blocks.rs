//! Yielding from C, procs, and blocks that are written in C.

use balas_vm::error::JumpTarget;
use balas_vm::exec::proc::Function;

use crate::prelude::*;

/// It gets the first argument, its own data, all the arguments and its own block.
pub type BlockFunction = unsafe extern "C" fn(Value, Word, Count, Values, Value) -> Value;
type SizeFunction = unsafe extern "C" fn(Value, Value, Value) -> Value;

#[derive(Clone, Copy)]
pub enum CBody {
    Block(BlockFunction, Word),
    Thunk(Callback, Word),
    Action(unsafe extern "C" fn(Word), Word),
    /// It gets the first argument and its own data.
    Observer(unsafe extern "C" fn(Value, Word), Word),
    /// It gets an enumerator's receiver and arguments and the enumerator.
    Size(SizeFunction, Array),
}

struct CBlock {
    body: CBody,
    /// What the body's data may refer to.
    referent: Value,
    /// Of the C method that made it, to whose block it may yield.
    invocation: Invocation,
}

impl Record for CBlock {
    const NAME: &'static str = "C block";

    fn trace(&self, marker: &mut Marker) {
        let Invocation { this, block, iteration, .. } = self.invocation;
        marker.mark_all(&[self.referent, this, block.into(), iteration.into()]);
    }
}

fn call(vm: &mut Vm, function: &Function, args: Args, block: Block) -> Result<Value> {
    let &CBlock { body, invocation, .. } = vm.convert::<Gc<CBlock>>(function.data)?.get();
    let mut buffer = call::ArgBuffer::new();
    let values = args.with_own_hash(vm, &mut buffer).values;
    let (first, count) = (values.first().copied().into(), Count(values.len() as c_int));
    // SAFETY: each function is called as its type says, with the data that came with it.
    call_c(vm, Invocation { keywords: args.has_keywords(), ..invocation }, || unsafe {
        match body {
            CBody::Block(function, data) => return function(first, data, count, Values(values.as_ptr()), block.into()),
            CBody::Thunk(function, data) => return function(data),
            CBody::Size(function, data) => return function(data.at(0), data.at(1), data.at(2)),
            CBody::Action(function, data) => function(data),
            CBody::Observer(function, data) => function(first, data),
        }
        Value::NIL
    })
}

/// A Proc that runs C as part of `invocation`.
pub fn c_proc(vm: &mut Vm, invocation: Invocation, body: CBody) -> Proc {
    let referent = match body {
        CBody::Block(_, data) | CBody::Thunk(_, data) | CBody::Action(_, data) | CBody::Observer(_, data) => {
            data.referent(vm)
        }
        CBody::Size(_, data) => data.into(),
    };
    let block = Gc::hidden(vm, CBlock { body, referent, invocation });
    let function = Gc::hidden(vm, Function { call, data: block.into(), pointer: Default::default() });
    let proc = Proc::new(vm, ProcBody::Function(function), false);
    block.edit(vm).invocation.iteration = Some(proc);
    proc
}

/// Runs `iterate` with a block that is `function`, or else C's own block.
fn with_block(
    vm: &mut Vm,
    function: Option<BlockFunction>,
    data: Word,
    iterate: impl FnOnce(&mut Vm, Block) -> Result<Value>,
) -> Result<Value> {
    let Some(function) = function else { return iterate(vm, invocation().block) };
    let block = c_proc(vm, invocation(), CBody::Block(function, data));
    let result = iterate(vm, Some(block));
    vm.catch_tag(result, block.into())
}

fn break_with(vm: &mut Vm, value: Value) -> Result<()> {
    Err(match invocation().iteration {
        Some(block) => vm.jump(JumpTarget::Tag(block.into()), value),
        None => vm.local_jump_error("break from proc-closure", "break", value),
    })
}

fn yield_splat(vm: &mut Vm, values: Value, splat: Splat) -> Result<Value> {
    let proc = vm.need_block(invocation().block)?;
    let values = vm.try_convert::<Array>(values)?.ok_or_else(|| vm.error(Builtin::ArgumentError, "not an array"))?;
    call_proc(vm, proc.into(), values.as_slice(), splat, Value::NIL)
}

fn call_proc(vm: &mut Vm, proc: Value, values: &[Value], splat: Splat, block: Value) -> Result<Value> {
    // The callee may change the array that the values are in.
    let mut buffer = call::ArgBuffer::new();
    let values = buffer.concat(vm, &[values]);
    let (args, proc, block) = (splat.args(vm, values)?, vm.convert(proc)?, vm.to_block(block)?);
    vm.call_proc(proc, args, block)
}

fn enumerator(
    vm: &mut Vm,
    object: Value,
    name: Value,
    values: &[Value],
    size: Option<SizeFunction>,
    splat: Splat,
) -> Result<Value> {
    let (invocation, args, mut buffer) = (invocation(), splat.args(vm, values)?, call::ArgBuffer::new());
    let arguments = Array::from_slice(vm, values);
    let data = Array::from_slice(vm, &[object, arguments.into()]);
    let block = size.map(|size| c_proc(vm, invocation, CBody::Size(size, data)));
    let values = buffer.concat(vm, &[&[object, name], args.values]);
    core_method!("Kernel#enum_for").call_with(vm, Args { values, ..args }, block).inspect(|&made| data.push(vm, made))
}

api! {
    fn rb_yield_values(vm, count: c_int, ...arguments) -> Value {
        let mut buffer = Default::default();
        let values = arguments.values(vm, count as usize, &mut buffer);
        vm.yield_to(invocation().block, values)
    }

    fn rb_block_given_p(_) -> Truth {
        Ok(invocation().block.is_some().into())
    }

    fn rb_need_block(vm) {
        vm.need_block(invocation().block).map(drop)
    }

    fn rb_block_proc(vm) -> Proc {
        invocation().block.ok_or_else(|| vm.error(Builtin::ArgumentError, "tried to create Proc object without a block"))
    }

    fn rb_block_lambda(vm) -> Proc {
        let proc = rb_block_proc();
        Ok(if balas_core::proc::is_literal_block(vm) { Proc::new(vm, proc.body(), true) } else { proc })
    }

    fn rb_yield(vm, value: Value) -> Value {
        vm.yield_to(invocation().block, value.defined().as_slice())
    }

    fn rb_yield_values2(vm, count: Count, values: Values) -> Value {
        vm.yield_to(invocation().block, values.take(count))
    }

    fn rb_yield_values_kw(vm, count: Count, values: Values, splat: Splat) -> Value {
        let proc = vm.need_block(invocation().block)?;
        call_proc(vm, proc.into(), values.take(count), splat, Value::NIL)
    }

    fn rb_yield_splat(vm, values: Value) -> Value {
        yield_splat(vm, values, Splat::NEVER)
    }

    fn rb_yield_splat_kw(vm, values: Value, splat: Splat) -> Value {
        yield_splat(vm, values, splat)
    }

    fn rb_yield_block(vm, _first: Value, _data: Word, count: Count, values: Values, block: Value) -> Value {
        let proc = vm.need_block(invocation().block)?;
        call_proc(vm, proc.into(), values.take(count), Splat::AS_CALLED, block)
    }

    fn rb_block_call(
        _, receiver: Value, name: Id, count: Count, values: Values, function: Option<BlockFunction>, data: Word,
    ) -> Value {
        Ok(rb_block_call_kw(receiver, name, count, values, function, data, Splat::NEVER))
    }

    fn rb_block_call_kw(
        vm, receiver: Value, name: Id, count: Count, values: Values, function: Option<BlockFunction>, data: Word,
        splat: Splat,
    ) -> Value {
        with_block(vm, function, data, |vm, block| {
            splat.args(vm, values.take(count)).and_then(|args| vm.call_with(receiver, name.name(), args, block))
        })
    }

    fn rb_iterate(vm, iterate: Callback, argument: Word, function: Option<BlockFunction>, data: Word) -> Value {
        let outer = invocation();
        with_block(vm, function, data, |vm, block| call_c(vm, Invocation { block, ..outer }, || iterate(argument)))
    }

    fn rb_each(vm, receiver: Value) -> Value {
        vm.call_with(receiver, Name::EACH, Args::NONE, invocation().block)
    }

    fn rb_iter_break(vm) {
        break_with(vm, Value::NIL)
    }

    fn rb_iter_break_value(vm, value: Value) {
        break_with(vm, value)
    }

    fn rb_enum_values_pack(vm, count: Count, values: Values) -> Value {
        Ok(Args::new(values.take(count)).packed(vm))
    }

    fn rb_proc_new(vm, function: BlockFunction, data: Word) -> Proc {
        Ok(c_proc(vm, Invocation { block: None, ..invocation() }, CBody::Block(function, data)))
    }

    fn rb_proc_call(vm, proc: Value, arguments: Array) -> Value {
        call_proc(vm, proc, arguments.as_slice(), Splat::NEVER, Value::NIL)
    }

    fn rb_proc_call_kw(vm, proc: Value, arguments: Array, splat: Splat) -> Value {
        call_proc(vm, proc, arguments.as_slice(), splat, Value::NIL)
    }

    fn rb_proc_call_with_block(vm, proc: Value, count: Count, values: Values, block: Value) -> Value {
        call_proc(vm, proc, values.take(count), Splat::NEVER, block)
    }

    fn rb_proc_call_with_block_kw(vm, proc: Value, count: Count, values: Values, block: Value, splat: Splat) -> Value {
        call_proc(vm, proc, values.take(count), splat, block)
    }

    fn rb_obj_is_proc(_, object: Value) -> Value {
        Ok(object.is::<Proc>().into())
    }

    fn rb_set_end_proc(vm, function: unsafe extern "C" fn(Word), data: Word) {
        let block = c_proc(vm, Invocation::default(), CBody::Action(function, data));
        core_method!("Kernel.at_exit").call_with(vm, Args::NONE, Some(block)).map(drop)
    }

    fn rb_enumeratorize(vm, object: Value, name: Value, count: Count, values: Values) -> Value {
        enumerator(vm, object, name, values.take(count), None, Splat::AS_CALLED)
    }

    fn rb_enumeratorize_with_size(
        vm, object: Value, name: Value, count: Count, values: Values, size: Option<SizeFunction>,
    ) -> Value {
        enumerator(vm, object, name, values.take(count), size, Splat::AS_CALLED)
    }

    fn rb_enumeratorize_with_size_kw(
        vm, object: Value, name: Value, count: Count, values: Values, size: Option<SizeFunction>, splat: Splat,
    ) -> Value {
        enumerator(vm, object, name, values.take(count), size, splat)
    }
}

forward! {
    rb_proc_arity(proc) -> c_int = "Proc#arity";
    rb_proc_lambda_p(proc) = "Proc#lambda?";
}
