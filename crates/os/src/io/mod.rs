//! IO: a descriptor with buffers and encodings.

mod control;
mod lines;
mod poll;
mod print;
mod read;
mod standard;
mod stream;
mod write;

pub use print::{push, write_fields, write_formatted, write_lines};
pub use standard::input_separator;
pub use standard::{flush_standard, is_closed_output};
pub use stream::end_of_file;
pub use stream::{Io, Open, descriptor};
pub use write::{flush, flush_all, io_check_writable};
