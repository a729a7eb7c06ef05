//! Making and raising exceptions, and reporting bugs.

mod system;
mod warnings;

use balas_os::crash::report;

use crate::encodings::CEncoding;
use crate::format::{format_new, formatted};
use crate::prelude::*;

fn new_exception(vm: &mut Vm, class: Value, message: Str) -> Result<Value> {
    crate::modules::as_class(vm, class).and_then(|class| vm.instantiate(class, Args::new(&[message.into()]), None))
}

fn raise(vm: &mut Vm, class: Value, message: Str) -> Result<()> {
    new_exception(vm, class, message).and_then(|exception| Err(vm.raise(exception)))
}

fn raise_with(vm: &mut Vm, class: impl ClassRef, message: Str, fields: &[(Name, Value)]) -> Result<()> {
    let class = vm.class(class);
    Err(vm.raise_new(class, message, fields))
}

pure! {
    fn rb_bug_errno(message: Text, number: c_int) {
        report(format_args!("{}: {}", message.lossy(), std::io::Error::from_raw_os_error(number)))
    }

    fn rb_assert_failure(file: Text, line: c_int, function: Text, expression: Text) {
        report(format_args!("Assertion Failed: {}:{line}:{}: {}", file.lossy(), function.lossy(), expression.lossy()))
    }
}

aliases! {
    rb_assert_failure_detail = rb_assert_failure;
    rb_notimplement = rb_f_notimplement;
    rb_exc_fatal = rb_exc_raise;
}

api! {
    fn rb_raise(vm, class: Value, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        raise(vm, class, message)
    }

    fn rb_enc_raise(vm, encoding: Option<&CEncoding>, class: Value, text: Text, ...arguments) {
        format_new(vm, encoding, text, arguments).and_then(|message| raise(vm, class, message))
    }

    fn rb_fatal(vm, text: Text, ...arguments) {
        formatted(vm, text, arguments).and_then(|message| raise_with(vm, "Runtime::Fatal", message, &[]))
    }

    fn rb_name_error(vm, name: Id, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        raise_with(vm, Builtin::NameError, message, &[(Name::NAME, name.name().into())])
    }

    fn rb_name_error_str(vm, name: Value, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        raise_with(vm, Builtin::NameError, message, &[(Name::NAME, name)])
    }

    fn rb_frozen_error_raise(vm, object: Value, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        raise_with(vm, Builtin::FrozenError, message, &[(Name::RECEIVER, object)])
    }

    fn rb_loaderror(vm, text: Text, ...arguments) {
        formatted(vm, text, arguments).and_then(|message| raise_with(vm, Builtin::LoadError, message, &[]))
    }

    fn rb_bug(vm, text: Text, ...arguments) {
        report(format_args!("{}", formatted(vm, text, arguments)?.lossy()))
    }

    fn rb_exc_new(vm, class: Value, message: *const u8, len: c_long) -> Value {
        let message = Str::new(vm, slice(message, len), Encoding::BINARY);
        new_exception(vm, class, message)
    }

    fn rb_exc_new_cstr(_, class: Value, message: Text) -> Value {
        Ok(rb_exc_new(class, message.0.cast(), libc::strlen(message.0) as c_long))
    }

    fn rb_exc_new_str(vm, class: Value, message: Value) -> Value {
        vm.convert(message).and_then(|message| new_exception(vm, class, message))
    }

    fn rb_make_exception(vm, count: Count, values: Values) -> Value {
        match values.take(count) {
            [] => Ok(Value::NIL),
            values => balas_core::exception::from_arguments(vm, Args::new(values)),
        }
    }

    fn rb_exc_raise(vm, exception: Value) {
        if exception.is::<Str>() {
            return Err(vm.error(Builtin::TypeError, "exception class/object expected"));
        }
        let exception = balas_core::exception::from_arguments(vm, Args::new(exception.non_nil().as_slice()))?;
        Err(vm.raise(exception))
    }

    fn rb_error_frozen(vm, what: Text) {
        Err(vm.error(Builtin::FrozenError, format!("can't modify frozen {}", what.lossy())))
    }

    fn rb_invalid_str(vm, text: Text, kind: Text) {
        let shown = text.into_value(vm).map(|text| vm.inspect_safely(text))?;
        Err(vm.error(Builtin::ArgumentError, format!("invalid value for {}: {shown}", kind.lossy())))
    }

    fn rb_eof_error(vm) {
        Err(balas_os::io::end_of_file(vm))
    }

    fn rb_interrupt(vm) {
        Err(vm.error(Builtin::Interrupt, ""))
    }

    fn rb_f_notimplement(vm) {
        let name = vm.name_text(crate::calls::current_method(vm).map_or(Name::EMPTY, |method| method.original_name));
        Err(vm.error(Builtin::NotImplementedError, format!("{name}() function is unimplemented on this machine")))
    }

    fn rb_loaderror_with_path(vm, path: Value, text: Text, ...arguments) {
        let (message, field) = (formatted(vm, text, arguments)?, vm.intern("@path"));
        raise_with(vm, Builtin::LoadError, message, &[(field, path)])
    }
}
