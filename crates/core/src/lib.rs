//! The core classes that need no operating system. Each has its Rust beside its Ruby: whatever
//! yields is Ruby, so that the JIT inlines it with the block, and whatever crunches is Rust.
#![no_std]

extern crate alloc;

mod conversion;
