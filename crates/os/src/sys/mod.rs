//! Safe forms of what the C library has and neither `std` nor `rustix` offers. Nothing here knows of the VM.

pub mod accounts;
pub mod clock;
pub mod crypt;
pub mod descriptor;
pub mod environment;
pub mod folder;
pub mod process;
pub mod signal;
