//! Calling C, being called by it, and raising through it.
//!
//! C has no parameter for the VM or for the method it is in, so both are statics. Threads and fibers
//! change only inside an entry point, which puts its own call back before it returns to C.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use balas_vm::*;

use crate::x86_64::{Landing, guard, jump};

static VM: AtomicPtr<Vm> = AtomicPtr::new(ptr::null_mut());
static CALL: AtomicPtr<Call> = AtomicPtr::new(ptr::null_mut());

/// What a C function may ask about the method that it implements.
#[derive(Clone, Copy, Default)]
pub struct Invocation {
    pub this: Value,
    pub block: Block,
    pub keywords: bool,
}

struct Call {
    invocation: Invocation,
    landing: Landing,
    /// Why the landing was used.
    unwind: std::cell::Cell<Option<Unwind>>,
}

/// Makes `vm` the one that extensions talk to, and says whether it is the first to ask. `None` if another is.
pub fn claim(vm: &mut Vm) -> Option<bool> {
    match VM.compare_exchange(ptr::null_mut(), vm, Relaxed, Relaxed) {
        Ok(_) => Some(true),
        Err(owner) => ptr::eq(owner, vm).then_some(false),
    }
}

/// The method that C is in. Ask before calling any Ruby code.
pub fn invocation() -> Invocation {
    // SAFETY: C code runs only inside `call_c`.
    unsafe { (*CALL.load(Relaxed)).invocation }
}

/// Runs `body`, which calls C and does nothing else.
pub fn call_c<F: FnMut() -> Value>(vm: &mut Vm, invocation: Invocation, body: F) -> Result<Value> {
    unsafe extern "C" fn run<F: FnMut() -> Value>(data: *mut ()) {
        let (body, result) = unsafe { &mut *data.cast::<(F, Value)>() };
        *result = body();
    }
    vm.check_stack()?;
    crate::variables::refresh(vm);
    let (call, mut data) = (Call { invocation, landing: Landing::default(), unwind: None.into() }, (body, Value::NIL));
    // Entry points must reach the VM through this borrow of it.
    VM.store(vm, Relaxed);
    CALL.store((&raw const call).cast_mut(), Relaxed);
    // SAFETY: `run` gets the type it expects.
    unsafe { guard(&call.landing, run::<F>, (&raw mut data).cast()) };
    call.unwind.take().map_or(Ok(data.1), Err)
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

/// C's `ID`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Id(usize);

impl Id {
    pub const NONE: Id = Id(0);

    pub fn name(self) -> Name {
        Name(self.0 as u32)
    }

    /// An extension may keep an ID anywhere, so its name is never collected.
    pub fn pinned(vm: &mut Vm, name: Name) -> Id {
        vm.symbols.pin(name);
        Id(name.0 as usize)
    }
}

/// A C string that an extension passed.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn bytes<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: extensions pass null or a string that ends in a zero.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn name(self, vm: &mut Vm) -> Name {
        vm.symbols.add(self.bytes().unwrap_or_default(), Encoding::UTF_8)
    }
}

/// # Safety
/// `start` has `count` items, unless there are none.
pub unsafe fn slice<'a, T>(start: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count @ 1..) => unsafe { std::slice::from_raw_parts(start, count) },
        _ => &[],
    }
}

/// Objects that C keeps in its own variables.
#[derive(Default)]
struct Pinned(Vec<Value>);

impl Record for Pinned {
    const NAME: &'static str = "pinned objects";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.0);
    }
}

pub fn pin(vm: &mut Vm, value: impl Into<Value>) {
    vm.state::<Pinned>().edit(vm).0.push(value.into());
}
