//! What running code is made of: code objects, scopes, closures, frames and stacks.

pub mod backtrace;
pub mod code;
pub mod env;
pub mod eval;
pub mod frame;
pub mod proc;
pub mod scope;
mod spill;
pub mod stack;
mod stored;
pub mod walk;
