//! Balas's register bytecode: what the compiler writes and the VM runs.
//!
//! Nothing here refers to a heap. A [`Unit`] is immutable, so any number of VMs can share one.
#![no_std]

extern crate alloc;

mod builtin;
mod disassemble;
pub mod image;
mod insn;
mod lines;
mod name;
mod operand;
mod params;
mod probe;
mod request;
mod unit;

pub use builtin::Builtin;
pub use disassemble::Listing;
pub use insn::{Flow, Insn};
pub use lines::LineTable;
pub use name::{Interner, Name};
pub use operand::*;
pub use params::{Keyword, KeywordRest, Params, Spread, Visibility};
pub use probe::{Extent, Probe, Probing};
pub use request::{CompileRequest, Compiled, SyntaxError, Warning};
pub use unit::*;
