//! Balas's speculative compiler to machine code.
//!
//! Hot code is [built](build) into a [graph] on the VM's thread, turned into machine code by the
//! [backend] on the [worker] thread, and installed the next time the interpreter finds anything hot.
//! When a guess proves wrong, [deopt] gives the frame back to the interpreter.

mod analysis;
mod backend;
mod bits;
mod build;
mod deopt;
mod graph;
mod history;
mod layout;
mod machine;
mod memory;
mod report;
mod runtime;
mod site;
mod takeover;
mod tier;
mod worker;

pub use tier::{Jit, Options};
