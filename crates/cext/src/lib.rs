//! CRuby's C extension ABI, so that compiled extensions load unchanged.
//!
//! Objects already have the layouts that extensions read, so nothing is converted at the boundary.
//! Each entry point is a thin call to the logic that Ruby code uses, declared with [`api!`],
//! [`forward!`] or [`pure!`]. Its safety conditions are those of CRuby's function of the same name.
//!
//! The executable must have `libruby.so.4.0` as its SONAME and export the symbols in `exports.list`.
#![cfg(target_arch = "x86_64")]

/// Declares entry points. A body gets the VM and returns a `Result`, whose error jumps out of C.
/// A last parameter `...name` gets the variable arguments.
macro_rules! api {
    ($($(#[$doc:meta])* fn $name:ident($vm:pat_param $(, $parameter:ident: $type:ty)* $(, ...$rest:ident)? $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),* $(, mut $rest: ...)?) $(-> $result)? {
            $(let $rest = &mut $rest;)?
            // SAFETY: C has called this, on the conditions of CRuby's function of the same name.
            unsafe { $crate::boundary::enter(|$vm| $body) }
        }
    )*};
}

/// Declares entry points that do without the VM, so that C may call them in a collection or without the lock.
macro_rules! pure {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(, ...$rest:ident)? $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, reason = "some bodies trust C for nothing but their types")]
        unsafe extern "C" fn $name($($parameter: $type),* $(, mut $rest: ...)?) $(-> $result)? {
            $(let $rest = &mut $rest;)?
            unsafe { $body }
        }
    )*};
}

#[macro_use]
mod forward;
#[macro_use]
mod x86_64;

mod arguments;
mod arrays;
mod blocks;
mod boundary;
mod calls;
mod control;
mod conversions;
mod data;
mod debugging;
mod deferred;
mod encodings;
mod errors;
mod format;
mod globals;
mod hashes;
mod io;
mod load;
mod memory;
mod memory_view;
mod methods;
mod missing;
mod modules;
mod numbers;
mod objects;
mod process;
mod ranges;
mod regexps;
mod roots;
mod st;
mod strings;
mod structs;
mod symbols;
mod text;
mod threads;
mod time;
mod types;
mod variables;

pub use load::load;

/// What nearly every file of entry points needs.
mod prelude {
    pub use std::ffi::{VaList, c_char, c_int, c_long, c_uint, c_ulong, c_void};

    pub use balas_vm::*;

    pub use crate::boundary::{Invocation, ask_c, call_c, invocation};
    pub use crate::types::*;
}
