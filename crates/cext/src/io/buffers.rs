//! IO::Buffer, through which a fiber scheduler written in C reads and writes.

use balas_os::io::buffer::{readable, writable};

use crate::prelude::*;

api! {
    fn rb_io_buffer_get_bytes_for_reading(vm, buffer: Value, start: Out<*const u8>, len: Out<usize>) {
        let bytes = vm.convert(buffer).and_then(|buffer| readable(vm, buffer))?;
        start.set(bytes.as_ptr());
        len.set(bytes.len());
        Ok(())
    }

    fn rb_io_buffer_get_bytes_for_writing(vm, buffer: Value, start: Out<*mut u8>, len: Out<usize>) {
        let bytes = vm.convert(buffer).and_then(|buffer| writable(vm, buffer))?;
        start.set(bytes.as_mut_ptr());
        len.set(bytes.len());
        Ok(())
    }
}

forward! {
    rb_io_buffer_free(buffer) = "IO::Buffer#free";
    rb_io_buffer_resize(buffer, size: usize) = "IO::Buffer#resize";
    rb_io_buffer_transfer(buffer) = "IO::Buffer#transfer";
    rb_io_buffer_read(buffer, io, len: usize, offset: usize) = "IO::Buffer#read";
    rb_io_buffer_write(buffer, io, len: usize, offset: usize) = "IO::Buffer#write";
    rb_io_buffer_pread(buffer, io, from: i64, len: usize, offset: usize) = "IO::Buffer#pread";
    rb_io_buffer_pwrite(buffer, io, from: i64, len: usize, offset: usize) = "IO::Buffer#pwrite";
}
