//! Ruby's regular expressions.
//!
//! [`syntax`] reads a pattern into a tree and [`engine`] matches it; neither knows of the VM.
//! The other modules are the classes built on them.

pub mod engine;
mod match_data;
mod regexp;
mod stack;
pub mod syntax;

pub use match_data::group_at;
pub use regexp::{Compiled, Regexp, Regexps, prepare, search_part};
