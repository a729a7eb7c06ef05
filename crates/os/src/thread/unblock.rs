//! Foreign code that blocks in a way that no signal ends, and has a function to call instead.
//!
//! A signal handler may be what wakes a thread, and cannot call such a function. So it rings a bell,
//! and a native thread that waits for the bell makes the call.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::io;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::parker::Parker;

/// A C function and its argument.
#[derive(Clone, Copy)]
pub struct Unblock(pub unsafe extern "C" fn(*mut c_void), pub *mut c_void);

struct Ringer {
    bell: UnsafeCell<MaybeUninit<libc::sem_t>>,
    blocked: Mutex<Vec<(*const Parker, Unblock)>>,
}

// SAFETY: the semaphore is for sharing, and an entry leaves the list before its parker or argument goes.
unsafe impl Sync for Ringer {}

static RINGER: AtomicPtr<Ringer> = AtomicPtr::new(ptr::null_mut());

impl Ringer {
    fn blocked(&self) -> MutexGuard<'_, Vec<(*const Parker, Unblock)>> {
        self.blocked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start() -> io::Result<&'static Ringer> {
        extern "C" fn forget() {
            RINGER.store(ptr::null_mut(), SeqCst);
        }
        let ringer = &*Box::leak(Box::new(Ringer { bell: MaybeUninit::uninit().into(), blocked: Mutex::default() }));
        // SAFETY: the semaphore never moves.
        unsafe { libc::sem_init(ringer.bell.get().cast(), 0, 0) };
        // The thread does not survive `fork`.
        crate::sys::process::in_every_child(forget);
        std::thread::Builder::new().name("unblocker".into()).spawn(move || ringer.serve())?;
        RINGER.store(ptr::from_ref(ringer).cast_mut(), SeqCst);
        Ok(ringer)
    }

    fn serve(&self) -> ! {
        // SAFETY: see `Sync` above.
        loop {
            unsafe { libc::sem_wait(self.bell.get().cast()) };
            let mut blocked = self.blocked();
            let woken = blocked.extract_if(.., |(parker, _)| unsafe { &**parker }.is_woken());
            woken.for_each(|(_, Unblock(function, argument))| unsafe { function(argument) });
        }
    }
}

/// Has the unblocking function of each woken thread called. A signal handler may call this.
pub(super) fn ring() {
    // SAFETY: a ringer is never freed.
    unsafe { RINGER.load(SeqCst).as_ref().inspect(|ringer| _ = libc::sem_post(ringer.bell.get().cast())) };
}

/// While it lives, waking the parker's owner from a [foreign call](Parker::call_foreign) calls the function.
pub(super) struct Watch<'a>(&'static Ringer, &'a Parker);

impl Watch<'_> {
    /// The caller holds the VM's lock, so that only one ringer starts.
    pub(super) fn new(parker: &Parker, unblock: Unblock) -> io::Result<Watch<'_>> {
        // SAFETY: a ringer is never freed.
        let ringer = unsafe { RINGER.load(SeqCst).as_ref() }.map_or_else(Ringer::start, Ok)?;
        ringer.blocked().push((parker, unblock));
        Ok(Watch(ringer, parker))
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.0.blocked().retain(|&(parker, _)| !ptr::eq(parker, self.1));
    }
}
