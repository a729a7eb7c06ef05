//! Room for the passes that recurse over a pattern, since a fiber's stack is small.

use corosensei::stack::DefaultStack;

/// A pattern with no more operators than this cannot nest enough to matter.
const SHALLOW: usize = 24;
/// Several times what the deepest pattern allowed needs. Only the part that is used is committed.
const STACK_BYTES: usize = 8 << 20;

/// Runs `pass` over a pattern that nests at most `depth` deep. It must not touch the Ruby heap.
pub fn with_room<T>(depth: usize, pass: impl FnOnce() -> T) -> T {
    match (depth > SHALLOW).then(|| DefaultStack::new(STACK_BYTES)) {
        Some(Ok(stack)) => corosensei::on_stack(stack, pass),
        _ => pass(),
    }
}
