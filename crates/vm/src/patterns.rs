//! What the core library asks of a regexp engine, when the build has one.

pub trait Patterns {}
