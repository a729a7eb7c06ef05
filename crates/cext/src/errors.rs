//! Raising and warning.

use balas_os::crash::report;
use balas_os::error::{new_errno, raise_errno};

use crate::encodings::CEncoding;
use crate::format::{format_new, formatted};
use crate::prelude::*;

const CATEGORIES: [&str; 5] = ["", "deprecated", "experimental", "performance", "strict_unused_block"];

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

fn fail(vm: &mut Vm, number: c_int, detail: impl IntoValue) -> Result<()> {
    detail.into_value(vm).and_then(|detail| Err(raise_errno(vm, number, "", detail)))
}

/// Raises an error of the system that is extended by `module`.
fn fail_as(vm: &mut Vm, module: Module, number: c_int, detail: impl IntoValue) -> Result<()> {
    let exception = detail.into_value(vm).and_then(|detail| new_errno(vm, number, "", detail))?;
    vm.singleton_class(exception).and_then(|class| vm.include(class, module))?;
    Err(vm.raise(exception))
}

fn fail_waiting(vm: &mut Vm, writing: Truth, number: c_int, detail: Text) -> Result<()> {
    let classes = match number {
        libc::EAGAIN => ["IO::EAGAINWaitReadable", "IO::EAGAINWaitWritable"],
        libc::EINPROGRESS => ["IO::EINPROGRESSWaitReadable", "IO::EINPROGRESSWaitWritable"],
        _ => ["IO::WaitReadable", "IO::WaitWritable"],
    };
    let (class, detail) = (vm.class(classes[usize::from(writing.holds())]), detail.into_value(vm)?);
    if !class.is_class() {
        return fail_as(vm, class, number, detail);
    }
    vm.instantiate(class, Args::new(&[detail]), None).and_then(|exception| Err(vm.raise(exception)))
}

fn warn(vm: &mut Vm, category: c_uint, message: Str) -> Result<()> {
    let (on, category) = (&vm.warnings, category as usize);
    if [true, on.deprecated, on.experimental, on.performance, on.strict_unused_block].get(category) != Some(&true) {
        return Ok(());
    }
    vm.warn_in(Some(CATEGORIES[category]).filter(|name| !name.is_empty()), &message.lossy())
}

pure! {
    fn rb_errno() -> c_int {
        errno()
    }

    fn rb_errno_set(number: c_int) {
        set_errno(number)
    }

    fn rb_bug_errno(message: Text, number: c_int) {
        report(format_args!("{}: {}", message.lossy(), std::io::Error::from_raw_os_error(number)))
    }

    fn rb_assert_failure(file: Text, line: c_int, function: Text, expression: Text) {
        report(format_args!("Assertion Failed: {}:{line}:{}: {}", file.lossy(), function.lossy(), expression.lossy()))
    }
}

aliases! {
    rb_errno_ptr = libc::__errno_location;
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

    fn rb_warn(vm, text: Text, ...arguments) {
        formatted(vm, text, arguments).and_then(|message| warn(vm, 0, message))
    }

    fn rb_warning(vm, text: Text, ...arguments) {
        formatted(vm, text, arguments).and_then(|message| vm.warn_verbose(message.lossy()))
    }

    fn rb_sys_warning(vm, text: Text, ...arguments) {
        let reason = balas_os::error::describe(&std::io::Error::last_os_error());
        formatted(vm, text, arguments).and_then(|message| vm.warn_verbose(format!("{}: {reason}", message.lossy())))
    }

    fn rb_category_warn(vm, category: c_uint, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        warn(vm, category, message)
    }

    fn rb_category_warning(vm, category: c_uint, text: Text, ...arguments) {
        let message = formatted(vm, text, arguments)?;
        if vm.warnings.verbose == Some(true) { warn(vm, category, message) } else { Ok(()) }
    }

    fn rb_compile_warn(vm, file: Text, line: c_int, text: Text, ...arguments) {
        let place = (file.name(vm), line);
        formatted(vm, text, arguments).and_then(|message| vm.warn_at(Some(place), None, &message.lossy()))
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

    fn rb_sys_fail(vm, detail: Text) {
        fail(vm, errno(), detail)
    }

    fn rb_sys_fail_str(vm, detail: Value) {
        fail(vm, errno(), detail)
    }

    fn rb_syserr_fail(vm, number: c_int, detail: Text) {
        fail(vm, number, detail)
    }

    fn rb_syserr_fail_str(vm, number: c_int, detail: Value) {
        fail(vm, number, detail)
    }

    fn rb_syserr_fail_path_in(vm, function: Text, number: c_int, path: Value) {
        Err(raise_errno(vm, number, &function.lossy(), path))
    }

    fn rb_syserr_new(vm, number: c_int, detail: Text) -> Value {
        detail.into_value(vm).and_then(|detail| new_errno(vm, number, "", detail))
    }

    fn rb_syserr_new_str(vm, number: c_int, detail: Value) -> Value {
        new_errno(vm, number, "", detail)
    }

    fn rb_mod_sys_fail(vm, module: Module, detail: Text) {
        fail_as(vm, module, errno(), detail)
    }

    fn rb_mod_syserr_fail(vm, module: Module, number: c_int, detail: Text) {
        fail_as(vm, module, number, detail)
    }

    fn rb_readwrite_syserr_fail(vm, writing: Truth, number: c_int, detail: Text) {
        fail_waiting(vm, writing, number, detail)
    }

    fn rb_readwrite_sys_fail(vm, writing: Truth, detail: Text) {
        fail_waiting(vm, writing, errno(), detail)
    }

    fn rb_mod_sys_fail_str(vm, module: Module, detail: Value) {
        fail_as(vm, module, errno(), detail)
    }

    fn rb_mod_syserr_fail_str(vm, module: Module, number: c_int, detail: Value) {
        fail_as(vm, module, number, detail)
    }

    fn rb_loaderror_with_path(vm, path: Value, text: Text, ...arguments) {
        let (message, field) = (formatted(vm, text, arguments)?, vm.intern("@path"));
        raise_with(vm, Builtin::LoadError, message, &[(field, path)])
    }
}
