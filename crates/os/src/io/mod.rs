//! IO: a descriptor with buffers and encodings.

pub mod buffer;
mod close;
mod control;
mod lines;
mod open;
mod pending;
mod poll;
mod position;
mod print;
mod read;
mod reopen;
mod settings;
mod standard;
mod stream;
mod whole;
mod write;

pub use lines::io_read_line;
pub use print::{push, write_fields, write_formatted, write_lines};
pub use read::io_check_readable;
pub use settings::set_nonblocking;
pub use standard::{flush_standard, is_closed_output};
pub use stream::{
    Io, Mode, Open, Stream, check_initialized, check_open, descriptor, end_of_file, io_attach, try_convert,
};
pub use write::{flush, flush_all, io_check_writable};
