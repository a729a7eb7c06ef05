//! Raising exceptions, and their backtraces.

pub mod backtrace;

use crate::object::is_kind_of;
use balas_vm::*;

/// The exception that `raise` would raise for these arguments, with its cause if they name one.
#[primitive]
pub fn make_exception(vm: &mut Vm, arguments: Array) -> Result<Value> {
    from_arguments(vm, Args::splatted(arguments.as_slice()))
}

pub fn from_arguments(vm: &mut Vm, args: Args) -> Result<Value> {
    let mut buffer = call::ArgBuffer::new();
    let args = args.with_own_hash(vm, &mut buffer);
    let keywords = args.values.last().filter(|_| args.has_keywords()).and_then(|last| last.cast::<Hash>());
    let cause = Keywords(keywords).take(vm, Name::CAUSE)?;
    let keywords = keywords.filter(|keywords| !keywords.is_empty());
    let values = if keywords.is_some() { args.values } else { args.positional() };

    let exception = match *values {
        [] if cause.is_some() => return Err(vm.error(Builtin::ArgumentError, "only cause is given with no arguments")),
        [] if !vm.running.error.is_nil() => vm.running.error,
        [] => {
            let message = Str::ascii(vm, "");
            runtime_error(vm, message)?
        }
        [only] if let Some(message) = vm.try_convert(only)? => runtime_error(vm, message)?,
        [source] => ask(vm, source, Args::NONE)?,
        [source, message] if keywords.is_some() => ask(vm, source, Args::with_keyword_hash(&[message]))?,
        [source, message] => ask(vm, source, Args::new(&[message]))?,
        [source, message, backtrace] => {
            let exception = ask(vm, source, Args::new(&[message]))?;
            vm.call(exception, "set_backtrace", &[backtrace])?;
            exception
        }
        _ => return Err(vm.arity_error(values.len(), 0, Some(3))),
    };
    cause.map_or(Ok(()), |cause| set_cause(vm, exception, cause))?;
    Ok(exception)
}

fn runtime_error(vm: &mut Vm, message: Str) -> Result<Value> {
    let class = vm.class(Builtin::RuntimeError);
    vm.instantiate(class, Args::new(&[message.into()]), None)
}

/// `source.exception(*args)`.
fn ask(vm: &mut Vm, source: Value, args: Args) -> Result<Value> {
    if !vm.respond_to(source, Name::EXCEPTION, true)? {
        return Err(vm.error(Builtin::TypeError, "exception class/object expected"));
    }
    let exception = vm.call_with(source, Name::EXCEPTION, args, None)?;
    if is_kind_of(vm, exception, Builtin::Exception) {
        Ok(exception)
    } else {
        Err(vm.error(Builtin::TypeError, "exception object expected"))
    }
}

fn set_cause(vm: &mut Vm, exception: Value, cause: Value) -> Result<()> {
    if !cause.is_nil() && !is_kind_of(vm, cause, Builtin::Exception) {
        return Err(vm.error(Builtin::TypeError, "exception object expected"));
    }
    if core::iter::successors(Some(cause), |&link| vm.field(link, Name::CAUSE)).skip(1).any(|link| link == exception) {
        return Err(vm.error(Builtin::ArgumentError, "circular causes"));
    }
    if cause != exception && !(cause.is_nil() && vm.field(exception, Name::CAUSE).is_some()) {
        vm.init_field(exception, Name::CAUSE, cause);
    }
    Ok(())
}

#[method(Kernel, "raise" | "fail", module_function)]
fn raise(vm: &mut Vm, arguments: Rest) -> Unwind {
    from_arguments(vm, arguments.args()).map_or_else(core::convert::identity, |exception| vm.raise(exception))
}

#[method(Exception, "initialize")]
fn initialize(vm: &mut Vm, this: Value, arguments: Rest) -> Result<()> {
    vm.set_field(this, Name::MESSAGE, arguments.first().copied().into())
}

#[method(Exception, "exception", singleton)]
fn new_exception(vm: &mut Vm, this: Module, arguments: Rest, block: Block) -> Result<Value> {
    vm.instantiate(this, arguments.args(), block)
}

#[method(Exception, "exception")]
fn exception(vm: &mut Vm, this: Value, message: Option<Value>) -> Result<Value> {
    let Some(message) = message.filter(|&message| message != this) else { return Ok(this) };
    let copy = vm.allocate(vm.class_of(this))?;
    crate::kernel::copy::finish_clone(vm, this, copy, None)?;
    vm.init_field(copy, Name::MESSAGE, message);
    Ok(copy)
}

#[method(Globals, "$!")]
fn current_error(vm: &mut Vm) -> Value {
    vm.running.error
}

#[method(Globals, "$@")]
fn current_backtrace(vm: &mut Vm) -> Result<Option<Value>> {
    vm.running.error.non_nil().map(|error| vm.call(error, Name::BACKTRACE, &[])).transpose()
}

#[method(Globals, "$@=")]
fn set_current_backtrace(vm: &mut Vm, backtrace: Value) -> Result<Value> {
    let error = vm.running.error.non_nil().ok_or_else(|| vm.error(Builtin::ArgumentError, "$! not set"))?;
    vm.call(error, "set_backtrace", &[backtrace])
}

/// Raises an ArgumentError.
#[cold]
pub(crate) fn bad_argument<T>(vm: &mut Vm, message: impl AsRef<str>) -> Result<T> {
    Err(vm.error(Builtin::ArgumentError, message))
}
