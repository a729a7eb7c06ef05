//! The sizes of stacks, which CRuby's environment variables set.

use std::sync::LazyLock;

/// The bytes that CRuby would give a stack of frames.
pub struct StackSize(LazyLock<usize>);

pub static THREAD: StackSize = StackSize(LazyLock::new(|| configured("RUBY_THREAD_VM_STACK_SIZE", 1 << 20)));
pub static FIBER: StackSize = StackSize(LazyLock::new(|| configured("RUBY_FIBER_VM_STACK_SIZE", 256 << 10)));

fn configured(variable: &str, default: usize) -> usize {
    let given = std::env::var(variable).ok().and_then(|text| text.parse::<usize>().ok());
    given.map_or(default, |bytes| bytes.clamp(16 << 10, 1 << 30).next_multiple_of(4096))
}

impl StackSize {
    /// For interpreted frames, which are bigger than CRuby's.
    pub fn for_frames(&self) -> usize {
        *self.0 / 2 * 3
    }

    /// For the native stack, where compiled frames go. It is committed only as it is used.
    pub fn native(&self) -> usize {
        *self.0 * 2 + (256 << 10)
    }
}
