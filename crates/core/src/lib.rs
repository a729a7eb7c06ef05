//! The core classes that need no operating system. Each has its Rust beside its Ruby: whatever
//! yields is Ruby, so that the JIT inlines it with the block, and whatever crunches is Rust.
#![no_std]

extern crate alloc;

mod array;
pub mod binding;
pub mod class;
pub mod compare;
mod conversion;
mod dig;
mod encoding;
mod enumerable;
mod equality;
pub mod exception;
mod format;
mod gc;
mod hash;
pub mod identifier;
mod kernel;
pub mod lines;
mod marshal;
mod method;
mod module;
pub mod numeric;
mod object;
pub mod object_space;
mod pack;
mod parameters;
pub mod proc;
pub mod ractor;
pub mod random;
pub mod range;
pub mod recursion;
pub mod ruby_vm;
mod runtime;
mod set;
mod special_constants;
pub mod string;
mod structure;
mod symbol;
mod warning;

/// The release of CRuby whose language and libraries Balas follows.
pub const RUBY_VERSION: &str = "4.0.6";

pub use method::AnyMethod;
pub use parameters::Parameters;
