//! IO: a descriptor with buffers and encodings.

pub mod buffer;
mod control;
mod lines;
mod pending;
mod poll;
mod print;
mod read;
mod standard;
mod stream;
mod whole;
mod write;

pub use control::{set_nonblocking, try_convert};
pub use lines::io_read_line;
pub use print::{push, write_fields, write_formatted, write_lines};
pub use read::io_check_readable;
pub use standard::{flush_standard, is_closed_output};
pub use stream::{Io, Mode, Open, Stream, check_initialized, check_open, descriptor, end_of_file, io_attach};
pub use write::{flush, flush_all, io_check_writable};
