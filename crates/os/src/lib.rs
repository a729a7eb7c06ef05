//! The parts of Ruby's core library that need an operating system: streams, files, processes,
//! signals, threads, fibers, the clock and `require`.
//!
//! Signals, the environment and the working directory belong to the process, so only one VM should
//! [take signals](signal::take_over) or change those.

pub mod crash;
mod crypt;
mod dir;
mod env;
pub mod error;
pub mod exit;
mod fiber;
mod file;
pub mod identity;
pub mod io;
pub mod load;
mod platform;
pub mod process;
pub mod profile;
pub mod program;
mod ractor;
pub mod scheduler;
pub mod signal;
pub mod stacks;
mod sys;
pub mod text;
pub mod thread;
mod time;
mod trace;

pub use file::syntax::resolve as resolve_path;
pub use platform::Host;

/// Readies a new VM, which must have [`Host`] as its platform.
pub fn start(vm: &mut balas_vm::Vm) {
    thread::start_main(vm);
}
