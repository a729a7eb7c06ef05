//! Ruby as a library.
//!
//! A [`Vm`] is one Ruby world. It starts as a sandbox, with no files, processes, environment or
//! network, and can be given [`Limits`], Rust functions and Rust types.
//!
//! ```
//! # #[cfg(feature = "compiler")] {
//! let vm = balas::Vm::new();
//! vm.define_function("double", |_, number: i64| Ok(number * 2))?;
//! assert_eq!(vm.eval::<i64>("(1..10).sum { double(it) }")?, 110);
//! assert_eq!(vm.eval::<()>("raise 'no'").unwrap_err().to_string(), "no (RuntimeError)");
//! # }
//! # Ok::<(), balas::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | none | The VM and the core library, as `no_std`. It runs [stored bytecode](Vm::load) |
//! | `std` | [`Vm::new`], Fiber, Time, the time limit and interrupts |
//! | `compiler` | Running source |
//! | `regexp` | Regexp and MatchData |
//! | `host` | All of those, and [`Builder::os`]: files, processes, threads and the rest |
//! | `jit` | `host`, and compiling to machine code |
//! | `serde` | Converting any serde type |
#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs)]

extern crate alloc;

mod builder;
mod call;
mod console;
mod convert;
mod define;
mod error;
#[cfg(feature = "host")]
mod host;
mod hosted;
mod instance;
mod parameters;
mod run;
#[cfg(feature = "serde")]
mod serde;
mod value;
#[cfg(feature = "std")]
mod watchdog;

#[cfg(feature = "serde")]
pub use self::serde::Serde;
/// The VM's insides, for the command.
#[doc(hidden)]
pub use balas_vm as vm;
pub use balas_vm::{Halt, Platform};
pub use builder::{Builder, Limits};
pub use call::{Call, IntoArguments};
pub use console::Stream;
pub use convert::{Bytes, FromRuby, IntoRuby, Symbol};
pub use define::Module;
pub use error::{Error, Exception, Jump, Result};
#[cfg(feature = "host")]
pub use host::Options;
pub use hosted::Wrapped;
pub use instance::Vm;
pub use parameters::{Arguments, Block, Keywords, Parameters, Rest};
pub use value::Value;
#[cfg(feature = "std")]
pub use watchdog::Interrupter;

#[cfg(all(doctest, feature = "host"))]
#[doc = include_str!("../../../docs/embedding.md")]
mod embedding_page {}

#[cfg(all(doctest, feature = "host"))]
#[doc = include_str!("../../../docs/sandbox.md")]
mod sandbox_page {}

/// The core library of a sandbox. It has no way to name a function that reaches outside.
mod sandbox_image {
    include!(concat!(env!("OUT_DIR"), "/sandbox/natives.rs"));
}

#[cfg(feature = "host")]
mod host_image {
    include!(concat!(env!("OUT_DIR"), "/host/natives.rs"));
}
