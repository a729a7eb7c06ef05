//! Calling C, being called by it, and raising through it.
//!
//! C has no parameter for the VM or for the method it is in, so both are statics. Threads and fibers
//! change only inside an entry point, which puts its own call back before it returns to C.

use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use balas_vm::*;

use crate::types::Word;
use crate::x86_64::{Landing, guard, jump};

static VM: AtomicPtr<Vm> = AtomicPtr::new(ptr::null_mut());
static CALL: AtomicPtr<Call> = AtomicPtr::new(ptr::null_mut());

/// What a C function may ask about the method that it implements.
#[derive(Clone, Copy, Default)]
pub struct Invocation {
    pub this: Value,
    pub block: Block,
    pub keywords: bool,
    /// In a block written in C, the tag that `rb_iter_break` jumps to.
    pub iteration: Option<Proc>,
}

struct Call {
    invocation: Invocation,
    landing: Landing,
    /// Why the landing was used.
    unwind: Cell<Option<Unwind>>,
}

/// Makes `vm` the one that extensions talk to, and says whether it is the first to ask. `None` if another is.
pub fn claim(vm: &mut Vm) -> Option<bool> {
    match VM.compare_exchange(ptr::null_mut(), vm, Relaxed, Relaxed) {
        Ok(_) => Some(true),
        Err(owner) => ptr::eq(owner, vm).then_some(false),
    }
}

/// The VM that has claimed the extensions, for a thread that may not hold its lock.
pub fn claimant() -> *mut Vm {
    VM.load(Relaxed)
}

/// The method that C is in. Ask before calling any Ruby code.
#[inline(always)]
pub fn invocation() -> Invocation {
    // SAFETY: C code runs only inside `call_c`.
    unsafe { (*CALL.load(Relaxed)).invocation }
}

/// Runs `body`, which calls C and has nothing to drop.
#[inline(always)]
pub fn call_c<F: FnMut() -> Value>(vm: &mut Vm, invocation: Invocation, mut body: F) -> Result<Value> {
    unsafe extern "C" fn run<F: FnMut() -> Value>(body: Word) -> Word {
        Word(unsafe { (*(body.0 as *mut F))() }.bits() as usize)
    }
    vm.check_stack()?;
    let call = Call { invocation, landing: Landing::default(), unwind: None.into() };
    // Entry points must reach the VM through this borrow of it.
    VM.store(vm, Relaxed);
    CALL.store((&raw const call).cast_mut(), Relaxed);
    // SAFETY: `run` gets the type it expects.
    let result = unsafe { Value::from_bits(guard(Word(&raw mut body as usize), run::<F>, &call.landing).0 as u64) };
    call.unwind.take().map_or(Ok(result), Err)
}

/// Runs the body of an entry point. By the time an error jumps, the body's destructors have run.
#[inline(always)]
pub fn enter<T>(body: impl FnOnce(&mut Vm) -> Result<T>) -> T {
    let call = CALL.load(Relaxed);
    // SAFETY: C code runs only inside `call_c`, with the VM's lock held.
    let result = body(unsafe { &mut *VM.load(Relaxed) });
    CALL.store(call, Relaxed);
    match result {
        Ok(value) => value,
        // SAFETY: as above, and only C frames lie between.
        Err(unwind) => unsafe {
            (*call).unwind.set(Some(unwind));
            jump(&(*call).landing)
        },
    }
}

/// A static that the VM's lock guards, for state that C may reach during a collection.
pub struct Guarded<T>(UnsafeCell<T>);

// SAFETY: see above.
unsafe impl<T> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Guarded<T> {
        Guarded(UnsafeCell::new(value))
    }

    /// `change` does not call C or Ruby, or allocate in the heap.
    #[inline(always)]
    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: one thread holds the lock, and nothing re-enters.
        change(unsafe { &mut *self.0.get() })
    }
}
