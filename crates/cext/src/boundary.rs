//! Calling C, being called by it, and raising through it.
//!
//! C has no parameter for the VM or for the method it is in, so both are statics. Threads and fibers
//! change only inside an entry point, which puts its own call back before it returns to C. So once
//! an entry point has run Ruby code, it must not call another.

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
    exit: Cell<Option<Exit>>,
}

enum Exit {
    Unwinding(Unwind),
    /// There was no stack left to make the exception on.
    Overflow,
}

impl Call {
    /// # Safety
    /// It is still running, and only C frames lie between.
    #[cold]
    unsafe fn leave(&self, exit: Exit) -> ! {
        self.exit.set(Some(exit));
        unsafe { jump(&self.landing) }
    }
}

/// Leaves C that has recursed too deeply, if that is what is running at `stack_pointer`.
#[cold]
pub fn leave_overflowed(stack_pointer: usize) {
    if !crate::threads::unlocked::has_lock() || crate::roots::is_collecting() {
        return;
    }
    // SAFETY: this thread has the lock.
    let (call, running) = (CALL.load(Relaxed), unsafe { &(*VM.load(Relaxed)).running });
    // Ruby code that C has called would have a link below the call's record.
    if stack_pointer < running.native_limit && (stack_pointer..running.link as usize).contains(&call.addr()) {
        // SAFETY: a call that has ended is no longer in `CALL`.
        unsafe { (*call).leave(Exit::Overflow) }
    }
}

/// What comes of a VM's asking for the extensions.
pub enum Claim {
    First,
    Repeated,
    /// Another VM has them.
    Refused,
}

/// Makes `vm` the one that extensions talk to.
pub fn claim(vm: &mut Vm) -> Claim {
    match VM.compare_exchange(ptr::null_mut(), vm, Relaxed, Relaxed) {
        Ok(_) => Claim::First,
        Err(owner) if ptr::eq(owner, vm) => Claim::Repeated,
        Err(_) => Claim::Refused,
    }
}

/// The VM that has claimed the extensions, for a thread that may not hold its lock.
pub fn claimant() -> *mut Vm {
    VM.load(Relaxed)
}

/// The method that C is in. Ask before calling any Ruby code.
#[inline(always)]
pub fn invocation() -> Invocation {
    // SAFETY: a call that has ended is no longer in `CALL`. A mark function runs in none.
    unsafe { CALL.load(Relaxed).as_ref() }.map_or_else(Invocation::default, |call| call.invocation)
}

/// Runs `body`, which calls C and has nothing to drop.
#[inline(always)]
pub fn call_c<F: FnMut() -> Value>(vm: &mut Vm, invocation: Invocation, mut body: F) -> Result<Value> {
    unsafe extern "C" fn run<F: FnMut() -> Value>(body: Word) -> Word {
        Word(unsafe { (*(body.0 as *mut F))() }.bits() as usize)
    }
    vm.check_stack()?;
    let call = Call { invocation, landing: Landing::default(), exit: None.into() };
    // Entry points must reach the VM through this borrow of it.
    VM.store(vm, Relaxed);
    CALL.store((&raw const call).cast_mut(), Relaxed);
    // SAFETY: `run` gets the type it expects.
    let result = unsafe { Value::from_bits(guard(Word(&raw mut body as usize), run::<F>, &call.landing).0 as u64) };
    CALL.store(ptr::null_mut(), Relaxed);
    match call.exit.take() {
        None => Ok(result),
        Some(Exit::Unwinding(unwind)) => Err(unwind),
        Some(Exit::Overflow) => Err(vm.stack_overflow()),
    }
}

/// As [`call_c`], for C whose result is not a value.
#[inline(always)]
pub fn ask_c<T: Copy + Default>(vm: &mut Vm, invocation: Invocation, mut body: impl FnMut() -> T) -> Result<T> {
    let mut answer = T::default();
    call_c(vm, invocation, || {
        answer = body();
        Value::NIL
    })?;
    Ok(answer)
}

/// Runs the body of an entry point. By the time an error jumps, the body's destructors have run.
///
/// # Safety
/// C is calling, with the VM's lock, and no Rust frame since C's has a destructor.
#[inline(always)]
pub unsafe fn enter<T>(body: impl FnOnce(&mut Vm) -> Result<T>) -> T {
    let call = CALL.load(Relaxed);
    // SAFETY: C code runs only inside `call_c`, with the VM's lock held.
    let vm = unsafe { &mut *VM.load(Relaxed) };
    let here = crate::x86_64::stack_pointer();
    if here < vm.running.native_limit {
        leave_overflowed(here);
    }
    let result = body(vm);
    CALL.store(call, Relaxed);
    match result {
        Ok(value) => value,
        // SAFETY: as above, and only C frames lie between.
        Err(unwind) => unsafe { (*call).leave(Exit::Unwinding(unwind)) },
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
