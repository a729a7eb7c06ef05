//! File: names, what they refer to, and changing the file system.

mod change;
pub mod names;
mod stat;
mod stat_fields;
pub mod syntax;
