//! What the standard library's `prism` and `ripper` expect from libruby.
//!
//! The library's Prism is 1.8 and the parser that Balas links is newer, so this crate gives the newer
//! parser's results the older one's classes and token names.

mod nodes;
mod parse;
mod tree;
