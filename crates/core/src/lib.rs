//! The core classes that need no operating system. Each has its Rust beside its Ruby: whatever
//! yields is Ruby, so that the JIT inlines it with the block, and whatever crunches is Rust.
#![no_std]

extern crate alloc;

pub mod binding;
mod class;
mod conversion;
mod encoding;
pub mod exception;
mod format;
mod gc;
mod identifier;
mod kernel;
mod method;
mod module;
pub mod object_space;
mod pack;
mod parameters;
mod proc;
pub mod recursion;
pub mod ruby_vm;
mod runtime;
mod special_constants;
pub mod string;
mod symbol;
mod warning;
