//! Stacks. Each thread and fiber has one for interpreted frames, paired with a native one.
//!
//! The VM does not switch native stacks itself. Whoever does wraps the switch in [`Vm::parked`],
//! and starts a new stack with [`Vm::enter_stack`].

use super::frame::{Frame, Link};
use super::spill::spill_registers;
use crate::heap::StackHits;
use crate::*;
use alloc::{boxed::Box, vec::Vec};
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::sync::atomic::{Ordering::SeqCst, compiler_fence};

pub type Stack = Gc<StackData>;

/// The state of the running stack. Compiled code knows this layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Running {
    /// The innermost interpreted frame, or `bottom`.
    pub top: *mut Frame,
    pub link: *const Link,
    /// Below this address the native stack counts as overflowed.
    pub native_limit: usize,
    /// `$!`.
    pub error: Value,
    /// Below this native address, the stacks have been [scrubbed](Vm::scrub) since the last major collection.
    pub(crate) scrubbed_to: usize,
    /// The event that a tracer is handling, or null.
    pub(crate) event: *const crate::trace::Event,
    /// The object that a FrozenError is inspecting for its message, or nil.
    pub(crate) shown_frozen: Value,
    stack: Option<Stack>,
    bottom: *mut Frame,
    first_register: *mut Value,
    pub(crate) native_base: usize,
}

impl Running {
    pub(crate) const DETACHED: Running = Running {
        top: core::ptr::null_mut(),
        link: core::ptr::null(),
        native_limit: 0,
        error: Value::NIL,
        scrubbed_to: usize::MAX,
        event: core::ptr::null(),
        shown_frozen: Value::NIL,
        stack: None,
        bottom: core::ptr::null_mut(),
        first_register: core::ptr::null_mut(),
        native_base: 0,
    };

    #[inline(always)]
    pub(crate) fn free_registers(&self) -> *mut Value {
        if self.top == self.bottom {
            return self.first_register;
        }
        // SAFETY: `top` is a frame.
        let top = unsafe { &*self.top };
        top.registers.wrapping_add(top.code.registers as usize + Vm::SCRATCH)
    }
}

pub struct StackData {
    /// The Fiber or Thread that runs on it, for the library's use. Each keeps the other alive.
    pub owner: Value,
    /// The [home](Env::home) of the block it runs, whose `$~` and `$_` it keeps to itself.
    pub home: Option<Env>,
    pub(crate) specials: Cell<Option<Array>>,
    memory: Box<[MaybeUninit<Value>]>,
    /// Its state, while it is parked.
    pub(crate) saved: Cell<Running>,
    /// The lowest native address in use, or zero if there is nothing to scan.
    native_top: Cell<usize>,
    /// Whether it has run since the last collection.
    ran: Cell<bool>,
}

impl Record for StackData {
    const NAME: &'static str = "stack";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all::<Value>(&[self.owner, self.home.into(), self.specials.get().into()]);
    }
}

impl Stack {
    /// `None` if there is no memory for it, even after a collection.
    pub fn create(vm: &mut Vm, bytes: usize) -> Option<Stack> {
        let (mut memory, slots) = (Vec::<MaybeUninit<Value>>::new(), bytes / size_of::<Value>());
        if memory.try_reserve_exact(slots).is_err() {
            vm.running.stack?;
            vm.collect(true);
            memory.try_reserve_exact(slots).ok()?;
        }
        // SAFETY: the elements need no initialising.
        unsafe { memory.set_len(slots) };
        let data = StackData {
            owner: Value::NIL,
            home: None,
            specials: None.into(),
            memory: memory.into(),
            saved: Running::DETACHED.into(),
            native_top: 0.into(),
            ran: false.into(),
        };
        let stack = Gc::hidden(vm, data);
        vm.heap.tenure(stack.into());
        // Only a major collection frees an abandoned fiber, with the pages it has touched.
        vm.heap.add_old_pressure(16 << 10);
        vm.stacks.all.push(stack);
        Some(stack)
    }

    /// Says that nothing is left on it, so that it can be entered anew. After `fork`, that also goes
    /// for the stacks of the threads that are gone.
    pub fn reset(self, vm: &mut Vm) {
        let saved = self.saved.replace(Running::DETACHED);
        let mut frame = saved.top;
        while self.native_top.get() != 0 && frame != saved.bottom {
            // SAFETY: frames lie between a parked stack's top and its bottom.
            unsafe { (*frame).env }.inspect(|env| env.close(vm));
            frame = frame.wrapping_add(1);
        }
        self.native_top.set(0);
        let data = self.edit(vm);
        (data.owner, data.home, data.specials) = (Value::NIL, None, None.into());
    }

    /// `$!` of a stack that is not running.
    pub fn error(self) -> Value {
        if self.native_top.get() == 0 { Value::NIL } else { self.saved.get().error }
    }
}

#[derive(Default)]
pub(crate) struct Stacks {
    /// Weak.
    all: Vec<Stack>,
    ran: Vec<Stack>,
    current: Option<Stack>,
    /// Between two stacks, when a signal handler must not look at either.
    pub is_switching: bool,
}

impl Stacks {
    /// Scans the stacks that may point to what is being collected, and says which hits are whose.
    pub fn scan(&mut self, found: &mut StackHits, major: bool) -> Vec<(Value, Range<usize>)> {
        let stacks = if major { &self.all } else { &self.ran };
        let scanned = stacks.iter().filter(|stack| stack.native_top.get() != 0).map(|&stack| {
            let (state, first) = (stack.saved.get(), found.count());
            // SAFETY: a parked stack's memory stays as it is, and these are the parts in use.
            unsafe {
                found.scan(stack.saved.as_ptr() as usize, stack.saved.as_ptr().add(1) as usize);
                found.scan(stack.native_top.get(), state.native_base);
                found.scan(state.first_register as usize, state.free_registers() as usize);
                found.scan(state.top as usize, state.bottom as usize);
            }
            // What one stack reaches through a buffer must not depend on another stack's fate.
            found.forget_buffers();
            (stack.into(), first..found.count())
        });
        let scanned = scanned.collect();
        self.ran.drain(..).for_each(|stack| stack.ran.set(false));
        scanned
    }

    pub fn trace(&self, marker: &mut Marker) {
        marker.mark(self.current);
    }

    pub fn prune(&mut self, live: &Liveness) {
        self.all.retain(|&stack| live.is_live(stack));
    }
}

impl Vm {
    /// Room left on the native stack for raising, and for Rust and C code that does not check.
    const NATIVE_RESERVE: usize = if cfg!(target_pointer_width = "64") { 96 << 10 } else { 4 << 10 };

    /// The running stack.
    #[inline(always)]
    pub fn stack(&self) -> Stack {
        self.running.stack.expect("a VM runs on a stack")
    }

    /// Starts running on an empty `stack`.
    ///
    /// # Safety
    /// The caller is on the native stack `native`, and every other stack is parked. The native stack
    /// stays mapped until `stack` is [reset](Stack::reset) or collected.
    pub unsafe fn enter_stack(&mut self, stack: Stack, native: Range<usize>) {
        let Range { start, end } = stack.memory.as_ptr_range();
        let bottom = end.cast::<Frame>().cast_mut();
        self.running = Running {
            top: bottom,
            bottom,
            first_register: start.cast::<Value>().cast_mut(),
            native_limit: native.start + Vm::NATIVE_RESERVE.min(native.len() / 2),
            native_base: native.end,
            stack: Some(stack),
            ..Running::DETACHED
        };
        compiler_fence(SeqCst);
        (self.stacks.current, self.stacks.is_switching) = (Some(stack), false);
    }

    /// Runs `wait`, during which other stacks may use the VM: it switches to another fiber, or gives
    /// up the VM's lock. When it returns, this stack must have the VM to itself again.
    #[inline(always)]
    pub fn parked<T>(&mut self, wait: impl FnOnce(&mut Vm) -> T) -> T {
        let stack = self.stack();
        self.stacks.is_switching = true;
        compiler_fence(SeqCst);
        let result = self.with_stack_published(wait);
        self.running = stack.saved.get();
        compiler_fence(SeqCst);
        (self.stacks.current, self.stacks.is_switching) = (Some(stack), false);
        result
    }

    /// Runs `body` on `stack` from inside its [`parked`](Vm::parked), which has the VM to itself meanwhile.
    pub fn unparked<T>(&mut self, stack: Stack, body: impl FnOnce(&mut Vm) -> T) -> T {
        let native_top = stack.native_top.replace(0);
        (self.running, self.stacks.current) = (stack.saved.get(), Some(stack));
        let result = body(self);
        self.with_stack_published(|_| ());
        stack.native_top.set(native_top);
        result
    }

    /// Runs `body` with everything this stack holds where the collector can see it.
    #[inline(always)]
    pub(crate) fn with_stack_published<T>(&mut self, body: impl FnOnce(&mut Vm) -> T) -> T {
        let (stack, mut spilled) = (self.stack(), [0; 12]);
        stack.native_top.set(spill_registers(&mut spilled));
        stack.saved.set(self.running);
        if !stack.ran.replace(true) {
            self.stacks.ran.push(stack);
        }
        let result = body(self);
        core::hint::black_box(&spilled);
        stack.native_top.set(0);
        result
    }

    /// Whether the caller is on the native stack that the running stack is paired with.
    #[inline]
    pub fn is_on_own_stack(&self) -> bool {
        let marker = 0u8;
        let start = self.running.native_limit.saturating_sub(Vm::NATIVE_RESERVE);
        (start..self.running.native_base).contains(&(&raw const marker as usize))
    }

    /// Raises SystemStackError if the native stack is nearly full, and [checks limits](Vm::check_limits).
    /// Rust code that recurses calls it.
    #[inline(always)]
    pub fn check_stack(&mut self) -> Result<()> {
        let marker = 0u8;
        if (&raw const marker as usize) < self.running.native_limit {
            Err(self.stack_overflow())
        } else {
            self.check_limits()
        }
    }

    /// Clears the unused ends of both stacks, if they are shallower than when that was last done.
    /// Compiled code leaves slots unwritten that earlier frames used, and the collector would take an
    /// old pointer there for a root for ever. `dead` is the first register that is not in use.
    ///
    /// # Safety
    /// `dead` is in the running stack's memory, or at its frames.
    #[inline(always)]
    pub(crate) unsafe fn scrub(&mut self, dead: *mut Value) {
        const WORDS: usize = if cfg!(target_pointer_width = "64") { 4096 } else { 64 };
        #[cold]
        #[inline(never)]
        unsafe fn clear(running: &mut Running, dead: *mut Value, here: usize) {
            running.scrubbed_to = here;
            let room = (running.top as usize).saturating_sub(dead as usize) / size_of::<Value>();
            unsafe { dead.write_bytes(0, room.min(WORDS / 8)) };
            core::hint::black_box(&mut [0usize; WORDS]);
        }
        let marker = 0u8;
        let here = &raw const marker as usize;
        if here > self.running.scrubbed_to && here > self.running.native_limit {
            unsafe { clear(&mut self.running, dead, here) }
        }
    }

    /// The state of every stack that has frames.
    pub fn all_running(&self) -> impl Iterator<Item = Running> {
        let parked = self.stacks.all.iter().filter(|&&stack| stack.native_top.get() != 0 && stack != self.stack());
        parked.map(|stack| stack.saved.get()).chain([self.running])
    }

    pub(crate) fn state_of(&self, stack: Stack) -> Running {
        match stack.native_top.get() {
            _ if stack == self.stack() => self.running,
            0 => Running::DETACHED,
            _ => stack.saved.get(),
        }
    }
}
