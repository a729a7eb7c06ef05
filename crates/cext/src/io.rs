//! What IO lends to objects that act like one.

use std::ffi::{c_char, c_int};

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

/// Calls IO's own method, whatever a subclass has put in its place.
fn call_core(vm: &mut Vm, stream: Value, name: &str) -> Result<Value> {
    let (class, name) = (vm.class("IO"), vm.intern(name));
    match vm.find_method(class, name) {
        Some(method) => vm.call_method(method, stream, Args::NONE, None),
        None => vm.call(stream, name, &[]),
    }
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

    fn rb_io_descriptor(vm, stream: Value) -> c_int {
        match stream.cast::<os::Io>() {
            Some(_) => Ok(vm.convert::<os::Open>(stream)?.0.fd),
            None => vm.call(stream, "fileno", &[]).and_then(|fd| vm.convert(fd)),
        }
    }

    fn rb_io_get_write_io(vm, stream: Value) -> os::Io {
        vm.convert::<os::Io>(stream).map(|io| io.writer.unwrap_or(io))
    }

    fn rb_io_path(vm, stream: Value) -> Value {
        call_core(vm, stream, "path")
    }

    fn rb_io_close(vm, stream: Value) -> Value {
        call_core(vm, stream, "close")
    }

    fn rb_io_closed_p(vm, stream: Value) -> Value {
        call_core(vm, stream, "closed?")
    }

    fn rb_io_flush(vm, stream: Value) -> Value {
        vm.call(stream, "flush", &[])
    }

    fn rb_io_getbyte(vm, stream: Value) -> Value {
        call_core(vm, stream, "getbyte")
    }

    fn rb_io_gets(vm, stream: Value) -> Value {
        let (io, newline) = (vm.convert(stream)?, vm.frozen_string(b"\n", Encoding::US_ASCII));
        os::io_read_line(vm, io, Nilable(Some(newline)), Nilable(None), false).into_value(vm)
    }

    fn rb_cloexec_open(_, path: *const c_char, flags: c_int, permissions: libc::mode_t) -> c_int {
        Ok(libc::open(path, flags | libc::O_CLOEXEC, permissions))
    }

    fn rb_io_open_descriptor(vm, class: Module, fd: c_int, bits: c_int, path: Value, timeout: Value, conversion: Option<&Conversion>) -> os::Io {
        let io = vm.allocate(class).and_then(|object| vm.convert(object))?;
        os::io_attach(vm, io, fd, bits.into(), path);
        let stream = io.edit(vm);
        stream.timeout = timeout;
        if let Some(&Conversion { encoding, source, options, .. }) = conversion {
            stream.external = source.or(encoding).map(CEncoding::encoding);
            (stream.internal, stream.transcoding) = (source.and(encoding).map(CEncoding::encoding), options.cast());
        }
        Ok(io)
    }

    fn rb_io_check_closed(vm, stream: &os::Stream) {
        if stream.fd < 0 { Err(vm.error(Builtin::IOError, "closed stream")) } else { Ok(()) }
    }

    fn rb_io_set_nonblock(vm, stream: &os::Stream) {
        os::set_nonblocking(vm, stream)
    }
}
