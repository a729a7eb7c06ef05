//! Process: this one and its children.

mod children;
mod clock;
mod credentials;
mod ids;
mod launch;
mod limits;
mod syscall;

pub use children::{after_fork, prevent_fork, process_fork};
pub(crate) use credentials::Id;
