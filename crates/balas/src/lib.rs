//! Ruby as a library.
//!
//! ```
//! # #[cfg(feature = "host")] {
//! let mut ruby = balas::Ruby::new(balas::Options::default());
//! assert_eq!(ruby.eval::<i64>("(1..10).sum"), Ok(55));
//! assert_eq!(ruby.eval::<i64>("raise 'no'").unwrap_err().to_string(), "no (RuntimeError)");
//! # }
//! ```
#![cfg_attr(not(feature = "host"), no_std)]

#[cfg(feature = "host")]
mod host;

// Only the image refers to it.
use balas_core as _;
pub use balas_vm as vm;
#[cfg(feature = "host")]
pub use host::{Error, Options, Output, Ruby};

mod image {
    include!(concat!(env!("OUT_DIR"), "/natives.rs"));
}

/// A VM with the core library and none of the optional parts.
pub fn config(platform: &'static dyn vm::Platform, stack_bytes: usize) -> vm::Config {
    // SAFETY: the build wrote these bytes as an image.
    let image = unsafe { balas_bytecode::image::Image::new(image::IMAGE) };
    vm::Config { image, natives: image::NATIVES, platform, compiler: None, patterns: None, tier: None, stack_bytes }
}
