//! What IO lends to objects that act like one.

use std::ffi::c_int;

use balas_os::io as os;
use balas_vm::*;

use crate::boundary::slice;
use crate::encodings::CEncoding;

/// `struct rb_io_encoding`.
#[repr(C)]
struct Conversion {
    /// The encoding of the strings that are read.
    encoding: Option<&'static CEncoding>,
    /// The encoding of the bytes, if they are converted.
    source: Option<&'static CEncoding>,
    flags: c_int,
    options: Value,
}

api! {
    fn rb_io_write(vm, target: Value, value: Value) -> Value {
        vm.call(target, Name::WRITE, &[value])
    }

    fn rb_io_addstr(vm, target: Value, value: Value) -> Value {
        os::push(vm, target, value)
    }

    fn rb_io_puts(vm, count: c_int, values: *const Value, target: Value) -> Value {
        os::write_lines(vm, target, slice(values, count)).into_value(vm)
    }

    fn rb_io_print(vm, count: c_int, values: *const Value, target: Value) -> Value {
        os::write_fields(vm, target, slice(values, count)).into_value(vm)
    }

    fn rb_io_printf(vm, count: c_int, values: *const Value, target: Value) -> Value {
        os::write_formatted(vm, target, slice(values, count)).into_value(vm)
    }

    fn rb_io_taint_check(vm, stream: Value) -> Value {
        vm.check_frozen(stream).map(|()| stream)
    }

    fn rb_lastline_set(vm, line: Value) {
        vm.set_last_line(line);
        Ok(())
    }

    fn rb_io_extract_modeenc(vm, mode: &mut Value, _permissions: *mut Value, options: Value, flags: &mut c_int, bits: &mut c_int, conversion: *mut Conversion) {
        let (class, options) = (vm.class("Runtime::OpenMode"), options.cast().unwrap_or_else(|| Hash::new(vm)));
        let parsed = vm.call(class.into(), Name::NEW, &[*mode, options.into()])?;
        let mut ask = |name: &str| vm.call(parsed, name, &[]);
        let [open_flags, mode_bits, external, internal, transcoding] = [ask("flags")?, ask("bits")?, ask("external")?, ask("internal")?, ask("transcoding")?];
        let mut record = |encoding: Value| encoding.is_truthy().then(|| vm.convert(encoding).map(CEncoding::of)).transpose();
        let (external, internal) = (record(external)?, record(internal)?);
        conversion.write(Conversion { encoding: internal.or(external), source: internal.and(external), flags: 0, options: transcoding });
        (*flags, *bits) = (vm.convert(open_flags)?, vm.convert(mode_bits)?);
        *mode = mode.non_nil().or(Keywords(Some(options.copy(vm))).take(vm, "mode")?).into();
        Ok(())
    }
}
