//! IO: a descriptor with buffers and encodings.

mod control;
mod lines;
mod poll;
mod print;
mod read;
mod standard;
mod stream;
mod write;

pub use standard::{flush_standard, is_closed_output};
pub use stream::{Io, Open, descriptor};
pub use write::{flush, flush_all, io_check_writable};
