//! What compiled code calls for the operations that have no instruction.

mod defined;
mod definitions;
mod values;
