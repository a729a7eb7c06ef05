//! C functions that wait for the VM's next poll, or for the end of the process.

use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering::SeqCst};

use crate::boundary::Guarded;
use crate::prelude::*;

pub type Hook = unsafe extern "C" fn(*mut c_void);

static INTERRUPT: AtomicPtr<Interrupt> = AtomicPtr::new(ptr::null_mut());
static WAITING: Guarded<Vec<(Hook, *mut c_void)>> = Guarded::new(Vec::new());

/// The function and argument of each postponed job. Signal handlers trigger them.
static JOBS: [(AtomicUsize, AtomicPtr<c_void>); 32] =
    [const { (AtomicUsize::new(0), AtomicPtr::new(ptr::null_mut())) }; _];
static TRIGGERED: AtomicU32 = AtomicU32::new(0);

pub fn start(vm: &Vm) {
    INTERRUPT.store(ptr::from_ref(vm.interrupt()).cast_mut(), SeqCst);
}

fn ask_for_poll() {
    // SAFETY: the VM that has the extensions outlives their use of it.
    unsafe { &*INTERRUPT.load(SeqCst) }.raise();
}

pub fn defer(function: Hook, data: *mut c_void) {
    if WAITING.with(|waiting| waiting.is_empty()) {
        ask_for_poll();
    }
    WAITING.with(|waiting| waiting.push((function, data)));
}

pub fn run(vm: &mut Vm) -> Result<()> {
    let triggered = TRIGGERED.swap(0, SeqCst);
    for (_, (function, data)) in JOBS.iter().enumerate().filter(|(number, _)| triggered >> number & 1 == 1) {
        // SAFETY: a job is triggered only once it is registered.
        let job = (unsafe { std::mem::transmute::<usize, Hook>(function.load(SeqCst)) }, data.load(SeqCst));
        WAITING.with(|waiting| waiting.push(job));
    }
    let run_waiting = || {
        while let Some((function, data)) = WAITING.with(Vec::pop) {
            // SAFETY: the two were handed over together.
            unsafe { function(data) };
        }
    };
    while !WAITING.with(|waiting| waiting.is_empty()) {
        // The code that was interrupted has nothing to do with what they raise.
        let result = ask_c(vm, Invocation::default(), run_waiting);
        _ = vm.rescue(result, Builtin::StandardError).inspect_err(|_| ask_for_poll())?;
    }
    Ok(())
}

pure! {
    fn rb_postponed_job_preregister(_flags: c_uint, function: usize, data: *mut c_void) -> c_int {
        let claim = |slot: &AtomicUsize| slot.compare_exchange(0, function, SeqCst, SeqCst).err();
        let number = JOBS.iter().position(|job| claim(&job.0).is_none_or(|owner| owner == function));
        number.inspect(|&number| JOBS[number].1.store(data, SeqCst)).map_or(-1, |number| number as c_int)
    }

    fn rb_postponed_job_trigger(number: c_int) {
        TRIGGERED.fetch_or(1 << number, SeqCst);
        ask_for_poll();
    }

    fn rb_postponed_job_register_one(flags: c_uint, function: usize, data: *mut c_void) -> Truth {
        let number = rb_postponed_job_preregister(flags, function, data);
        (number >= 0).then(|| rb_postponed_job_trigger(number)).is_some().into()
    }

    fn ruby_vm_at_exit(function: Hook) {
        unsafe extern "C" {
            fn __cxa_atexit(function: Hook, argument: *mut c_void, library: *mut c_void) -> c_int;
        }
        __cxa_atexit(function, crate::boundary::claimant().cast(), ptr::null_mut());
    }

    fn ruby_free_at_exit_p() -> bool {
        false
    }
}

aliases! {
    rb_postponed_job_register = rb_postponed_job_register_one;
}
