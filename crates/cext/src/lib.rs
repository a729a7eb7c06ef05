//! CRuby's C extension ABI, so that compiled extensions load unchanged.
//!
//! Objects already have the layouts that extensions read, so nothing is converted at the boundary.
//! Each entry point is a thin call to the logic that Ruby code uses, declared with [`api!`]. Its
//! safety conditions are those of CRuby's function of the same name.
//!
//! The executable must have `libruby.so.4.0` as its SONAME and export the symbols in `exports.list`.
#![cfg(target_arch = "x86_64")]

/// Declares entry points. A body gets the VM and returns a `Result`, whose error jumps out of C.
macro_rules! api {
    ($($(#[$doc:meta])* fn $name:ident($vm:pat_param $(, $parameter:ident: $type:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
            #[allow(unused_unsafe)]
            $crate::boundary::enter(|$vm| unsafe { $body })
        }
    )*};
}

mod boundary;
mod calls;
mod collections;
mod data;
mod define;
mod encodings;
mod errors;
mod format;
mod io;
mod load;
mod numbers;
mod strings;
mod threads;
mod variables;
mod x86_64;

pub use load::load;
