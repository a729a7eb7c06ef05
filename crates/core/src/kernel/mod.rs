//! The parts of Kernel that belong to the language: objects, reflection, control and `eval`.

mod control;
pub mod copy;
pub mod eval;
mod globals;
mod object;
