//! Streams. An `rb_io_t` is the [`Stream`] itself.

mod buffers;
mod descriptors;
mod modes;
mod paths;
mod waiting;

use balas_os::error::OrRaise;
use balas_os::io::{self as os, Io, Mode, Open, Stream};

use crate::prelude::*;

/// The IO that has this state.
fn owner(vm: &mut Vm, stream: Option<&Stream>) -> Result<Io> {
    let owner = stream.and_then(|stream| stream.owner);
    owner.ok_or_else(|| vm.error(Builtin::IOError, "uninitialized stream"))
}

fn open(vm: &mut Vm, stream: Option<&Stream>) -> Result<Io> {
    owner(vm, stream).and_then(|io| os::check_open(vm, io))
}

fn to_io(vm: &mut Vm, value: Value) -> Result<Io> {
    if let Some(io) = value.cast() {
        return Ok(io);
    }
    let method = vm.intern("to_io");
    vm.convert_by(value, "IO", method, Value::cast)
}

pure! {
    fn rb_io_read_pending(stream: &Stream) -> c_int {
        stream.input.len() as c_int
    }
}

api! {
    fn rb_io_write(vm, target: Value, value: Value) -> Value {
        vm.call(target, Name::WRITE, &[value])
    }

    fn rb_io_addstr(vm, target: Value, value: Value) -> Value {
        os::push(vm, target, value)
    }

    fn rb_io_puts(vm, count: Count, values: Values, target: Value) -> Value {
        os::write_lines(vm, target, values.take(count)).into_value(vm)
    }

    fn rb_io_print(vm, count: Count, values: Values, target: Value) -> Value {
        os::write_fields(vm, target, values.take(count)).into_value(vm)
    }

    fn rb_io_printf(vm, count: Count, values: Values, target: Value) -> Value {
        os::write_formatted(vm, target, values.take(count)).into_value(vm)
    }

    fn rb_io_flush(vm, target: Value) -> Value {
        if target.is::<Io>() { core_method!("IO#flush").call(vm, &[target]) } else { vm.call(target, "flush", &[]) }
    }

    fn rb_io_bufwrite(vm, io: Value, bytes: *const u8, len: usize) -> isize {
        let text = Str::new(vm, slice(bytes, len), Encoding::BINARY);
        core_method!("IO#write").ask(vm, &[io, text.into()]).map(|written: i64| written as isize)
    }

    fn rb_write_error2(vm, bytes: *const u8, len: c_long) {
        let (target, text) = (vm.global("$stderr").read(vm)?, Str::new(vm, slice(bytes, len), Encoding::BINARY));
        vm.call(target, Name::WRITE, &[text.into()]).map(drop)
    }

    fn rb_write_error(_, text: Text) {
        rb_write_error2(text.0.cast(), libc::strlen(text.0) as c_long);
        Ok(())
    }

    fn rb_io_gets(vm, io: Value) -> Value {
        let (io, newline) = (vm.convert(io)?, vm.frozen_string(b"\n", Encoding::US_ASCII));
        os::io_read_line(vm, io, Nilable(Some(newline)), Nilable(None), false).into_value(vm)
    }

    fn rb_io_taint_check(vm, io: Value) -> Value {
        vm.check_frozen(io).map(|()| io)
    }

    fn rb_io_check_initialized(vm, stream: Option<&Stream>) {
        owner(vm, stream).and_then(|io| os::check_initialized(vm, io)).map(drop)
    }

    fn rb_io_check_closed(vm, stream: Option<&Stream>) {
        open(vm, stream).map(drop)
    }

    fn rb_io_check_readable(vm, stream: Option<&Stream>) {
        owner(vm, stream).and_then(|io| os::io_check_readable(vm, io)).map(drop)
    }

    fn rb_io_check_writable(vm, stream: Option<&Stream>) {
        owner(vm, stream).and_then(|io| os::io_check_writable(vm, io)).map(drop)
    }

    fn rb_io_check_io(vm, value: Value) -> Value {
        os::try_convert(vm, value).map(Value::from)
    }

    fn rb_io_get_io(vm, value: Value) -> Io {
        to_io(vm, value)
    }

    fn rb_io_descriptor(vm, io: Value) -> c_int {
        if !io.is::<Io>() && let Some(fd) = vm.try_call(io, "fileno", &[])? {
            return vm.convert(fd);
        }
        to_io(vm, io).and_then(|io| os::check_open(vm, io)).map(|io| io.fd)
    }

    fn rb_io_mode(vm, io: Value) -> Mode {
        vm.convert(io).map(|Open(io)| io.mode)
    }

    fn rb_io_get_write_io(vm, io: Value) -> Io {
        vm.convert(io).and_then(|io| os::check_initialized(vm, io)).map(|io| io.writer.unwrap_or(io))
    }

    fn rb_io_set_write_io(vm, io: Io, writer: Value) -> Value {
        let writer = writer.is_truthy().then(|| vm.convert(writer)).transpose()?;
        Ok(std::mem::replace(&mut io.edit(vm).writer, writer).into())
    }

    fn rb_io_set_nonblock(vm, stream: &Stream) {
        os::set_nonblocking(vm, stream)
    }

    fn rb_io_synchronized(vm, stream: Option<&Stream>) {
        owner(vm, stream).map(|io| io.edit(vm).mode |= Mode::SYNC)
    }

    /// C stores into the state without a barrier.
    fn rb_io_make_open_file(vm, io: Io) -> *mut Stream {
        if io.fd >= 0 {
            core_method!("IO#close").call(vm, &[io.into()])?;
        }
        vm.heap.touch(io.into());
        Ok(&raw mut **io.edit(vm))
    }

    /// It has no buffer, since closing the IO would not flush one.
    fn rb_io_stdio_file(vm, stream: Option<&Stream>) -> *mut libc::FILE {
        let io = open(vm, stream)?;
        if io.stdio == 0 {
            let mode = [c"r", c"r", c"w", c"r+"][(io.mode & (Mode::READ | Mode::WRITE)).bits() as usize];
            let file = libc::fdopen(io.fd, mode.as_ptr());
            if file.is_null() {
                return Err(std::io::Error::last_os_error()).or_raise_on(vm, io.path);
            }
            libc::setvbuf(file, std::ptr::null_mut(), libc::_IONBF, 0);
            io.edit(vm).stdio = file as usize;
        }
        Ok(io.stdio as *mut libc::FILE)
    }
}

aliases! {
    rb_io_check_byte_readable = rb_io_check_readable;
    rb_io_check_char_readable = rb_io_check_readable;
    rb_io_ascii8bit_binmode = rb_io_binmode;
}

forward! {
    rb_io_binmode(io) = "IO#binmode";
    rb_io_close(io) = "IO#close";
    rb_io_closed_p(io) = "IO#closed?";
    rb_io_eof(io) = "IO#eof?";
    rb_io_getbyte(io) = "IO#getbyte";
    rb_io_ungetbyte(io, byte) = "IO#ungetbyte";
    rb_io_ungetc(io, character) = "IO#ungetc";
    rb_io_path(io) = "IO#path";
    rb_io_timeout(io) = "IO#timeout";
    rb_io_set_timeout(io, timeout) = "IO#timeout=";
    rb_gets() = "Kernel.gets";
}
