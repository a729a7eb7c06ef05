//! Running C while other threads have the VM, and taking the VM back meanwhile.

use std::cell::Cell;
use std::{io, ptr};

use balas_os::crash::report;
use balas_os::error::OrRaise;
use balas_os::thread::interrupts::{self, Moment};
use balas_os::thread::wait::{self, Ticket};
use balas_os::thread::{self, Unblock};

use crate::boundary::claimant;
use crate::prelude::*;
use crate::x86_64::{Landing, guard, jump};

pub type Function = unsafe extern "C" fn(Word) -> Word;

/// As an unblocking function: a signal ends the call.
const BY_SIGNAL: usize = usize::MAX;
/// In the flags of `rb_nogvl`: an interrupt is not served, and one that is already due prevents the call.
const UNSERVED: c_int = 1;

/// A thread's time without the lock.
struct Absence {
    ticket: Ticket,
    /// Where to leave the C function, if Ruby code that it called raises.
    landing: Landing,
    /// What was raised.
    caught: Cell<Option<Value>>,
}

thread_local! {
    /// Set while this thread is without the lock.
    static ABSENCE: Cell<*const Absence> = const { Cell::new(ptr::null()) };
}

pub fn has_lock() -> bool {
    thread::is_ours() && ABSENCE.get().is_null()
}

/// C to run without the lock, and how another thread ends it early.
#[derive(Clone, Copy)]
struct Job {
    function: Function,
    data: Word,
    /// A function, null or [`BY_SIGNAL`].
    unblock: usize,
    its_data: Word,
}

/// The function's result and `errno`. It fails with `EINTR` if the function was not called.
///
/// # Safety
/// Each of the job's functions may be called with its data.
unsafe fn attempt(vm: &mut Vm, absence: &Absence, job: Job) -> io::Result<(Word, c_int)> {
    let Job { function, data, unblock, its_data } = job;
    let call = || {
        ABSENCE.set(absence);
        let outcome = (unsafe { guard(data, function, &absence.landing) }, errno());
        ABSENCE.set(ptr::null());
        outcome
    };
    if unblock == BY_SIGNAL {
        return wait::attempt(vm, || Ok(call()));
    }
    let unblock = unsafe { std::mem::transmute::<usize, Option<crate::deferred::Hook>>(unblock) };
    wait::attempt_foreign(vm, unblock.map(|unblock| Unblock(unblock, its_data.0 as *mut c_void)), call)
}

/// # Safety
/// As for [`attempt`].
unsafe fn run(vm: &mut Vm, job: Job, flags: c_int) -> Result<Word> {
    let serve = |vm: &mut Vm| if flags & UNSERVED == 0 { interrupts::serve(vm, Moment::Blocked) } else { Ok(()) };
    let absence = Absence { ticket: Ticket::new(vm), landing: Landing::default(), caught: None.into() };
    loop {
        let outcome = unsafe { attempt(vm, &absence, job) };
        if let Some(caught) = absence.caught.get() {
            return Err(vm.rethrow(caught));
        }
        match outcome {
            Ok((result, error)) => return serve(vm).map(|()| set_errno(error)).map(|()| result),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error).or_raise(vm),
            Err(_) if flags & UNSERVED != 0 && interrupts::is_due(vm, thread::current(vm)) => return Ok(Word(0)),
            Err(_) => serve(vm)?,
        }
    }
}

/// Calls a function that blocks only in a system call.
pub unsafe fn system_call(vm: &mut Vm, function: Function, data: Word) -> Result<Word> {
    unsafe { run(vm, Job { function, data, unblock: BY_SIGNAL, its_data: Word(0) }, 0) }
}

api! {
    fn rb_nogvl(vm, function: Function, data: Word, unblock: usize, its_data: Word, flags: c_int) -> Word {
        run(vm, Job { function, data, unblock, its_data }, flags)
    }

    fn rb_thread_call_without_gvl(vm, function: Function, data: Word, unblock: usize, its_data: Word) -> Word {
        run(vm, Job { function, data, unblock, its_data }, 0)
    }

    fn rb_thread_call_without_gvl2(vm, function: Function, data: Word, unblock: usize, its_data: Word) -> Word {
        run(vm, Job { function, data, unblock, its_data }, UNSERVED)
    }
}

pure! {
    fn rb_thread_call_with_gvl(function: Function, data: Word) -> Word {
        if !thread::is_ours() {
            report(format_args!("rb_thread_call_with_gvl() is called from non-ruby thread"));
        }
        let Some(absence) = ABSENCE.replace(ptr::null()).as_ref() else { return function(data) };
        let result = absence.ticket.redeem(claimant(), |vm| {
            let result = ask_c(vm, Invocation::default(), || function(data));
            result.map_err(|unwind| absence.caught.set(Some(vm.catch(unwind))))
        });
        ABSENCE.set(absence);
        result.unwrap_or_else(|()| jump(&absence.landing))
    }

    fn ruby_thread_has_gvl_p() -> Truth {
        has_lock().into()
    }

    fn ruby_native_thread_p() -> Truth {
        thread::is_ours().into()
    }
}
