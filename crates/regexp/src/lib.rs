//! Ruby's regular expressions.
//!
//! [`syntax`] reads a pattern into a tree and [`engine`] matches it; neither knows of the VM.

pub mod engine;
pub mod syntax;
