//! A native stack to parse and compile on, since the caller may be a fiber with little of its own.

use corosensei::stack::DefaultStack;
use std::{cell::Cell, io};

/// Room for one level of nesting, in the parser or the compiler. Only pages that get used are committed.
const BYTES_PER_LEVEL: usize = 16 << 10;
/// Mapping a stack takes longer than compiling a short `eval`, so one of this depth is kept.
const KEPT_LEVELS: usize = 512;

thread_local!(static KEPT: Cell<Option<DefaultStack>> = const { Cell::new(None) });

/// Runs `body` with room for `levels` of nesting.
pub fn run<T>(levels: usize, body: impl FnOnce() -> T) -> io::Result<T> {
    if levels > KEPT_LEVELS {
        return Ok(corosensei::on_stack(DefaultStack::new(levels * BYTES_PER_LEVEL)?, body));
    }
    let mut stack = KEPT.take().map_or_else(|| DefaultStack::new(KEPT_LEVELS * BYTES_PER_LEVEL), Ok)?;
    let result = corosensei::on_stack(&mut stack, body);
    KEPT.set(Some(stack));
    Ok(result)
}
