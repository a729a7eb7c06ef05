//! A native stack to parse and compile on, since the caller may be a fiber with little of its own.

use corosensei::stack::DefaultStack;
use std::{io, sync::Mutex};

/// Room for one level of nesting, in the parser or the compiler. Only pages that get used are committed.
const BYTES_PER_LEVEL: usize = 16 << 10;

/// Mapping a stack takes longer than compiling a page of source, so the deepest so far is kept, with its depth.
static KEPT: Mutex<Option<(usize, DefaultStack)>> = Mutex::new(None);

/// Runs `body` with room for `levels` of nesting.
pub fn run<T>(levels: usize, body: impl FnOnce() -> T) -> io::Result<T> {
    let levels = levels.max(1).next_multiple_of(512);
    let kept = KEPT.try_lock().ok().and_then(|mut kept| kept.take_if(|(depth, _)| *depth >= levels));
    let (depth, mut stack) =
        kept.map_or_else(|| DefaultStack::new(levels * BYTES_PER_LEVEL).map(|it| (levels, it)), Ok)?;
    let result = corosensei::on_stack(&mut stack, body);
    if let Ok(mut kept) = KEPT.try_lock() {
        *kept = Some((depth, stack));
    }
    Ok(result)
}
