//! IO: a descriptor with buffers and encodings.

mod control;
mod lines;
mod poll;
mod print;
mod read;
mod standard;
mod stream;
mod write;

pub use control::try_convert;
pub use lines::io_read_line;
pub use print::{push, write_fields, write_formatted, write_lines};
pub use standard::input_separator;
pub use standard::standard_streams;
pub use standard::{flush_standard, is_closed_output};
pub use stream::end_of_file;
pub use stream::io_attach;
pub use stream::{Io, Open, descriptor};
pub use write::{flush, flush_all, io_check_writable};
