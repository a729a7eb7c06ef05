//! Signals. A handler only notes that one came; the main thread acts on it at its next safe point.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering::SeqCst};

use balas_vm::*;

use crate::error::{OrRaise, check};
use crate::sys::signal::{Action, kill, raise};
use crate::thread::parker::Parker;
use crate::thread::{self, interrupts};

const COUNT: usize = 65;

/// Bit `n - 1` says that signal `n` may have arrived, and `ARRIVALS[n]` how often.
static PENDING: AtomicU64 = AtomicU64::new(0);
static ARRIVALS: [AtomicU32; COUNT] = [const { AtomicU32::new(0) }; COUNT];
/// The owning VM's interrupt flag and main thread.
static INTERRUPT: AtomicPtr<Interrupt> = AtomicPtr::new(ptr::null_mut());
static MAIN: AtomicPtr<Parker> = AtomicPtr::new(ptr::null_mut());

/// The signals that raise an exception unless they are trapped.
const RAISING: [i32; 7] =
    [libc::SIGINT, libc::SIGHUP, libc::SIGQUIT, libc::SIGALRM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGTERM];

#[derive(Default)]
struct Signals {
    /// The thread that is running a handler.
    handling: Value,
}

impl Record for Signals {
    const NAME: &'static str = "signals";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.handling);
    }
}

extern "C" fn note(number: i32) {
    ARRIVALS[number as usize].fetch_add(1, SeqCst);
    PENDING.fetch_or(1 << (number - 1), SeqCst);
    // SAFETY: both are cleared before the VM goes, and `errno` is this thread's own.
    unsafe {
        let errno = *libc::__errno_location();
        INTERRUPT.load(SeqCst).as_ref().inspect(|flag| flag.raise());
        MAIN.load(SeqCst).as_ref().inspect(|parker| parker.wake());
        *libc::__errno_location() = errno;
    }
}

/// Unlike ignoring a signal, handling it is not inherited by the programs we start.
extern "C" fn disregard(_: i32) {}

/// Makes `vm` the one that the process's signals go to, with Ruby's default actions.
pub fn take_over(vm: &mut Vm) {
    direct_to(vm);
    for number in RAISING {
        if let Ok(Action::IGNORE) = Action::call(note).install(number, libc::SA_RESTART) {
            _ = Action::IGNORE.install(number, 0);
        }
    }
    _ = Action::call(disregard).install(libc::SIGPIPE, libc::SA_RESTART);
}

fn direct_to(vm: &mut Vm) {
    INTERRUPT.store(ptr::from_ref(vm.interrupt()).cast_mut(), SeqCst);
    MAIN.store(Arc::into_raw(thread::main(vm).parker.clone()).cast_mut(), SeqCst);
}

fn is_owner(vm: &Vm) -> bool {
    ptr::eq(INTERRUPT.load(SeqCst), vm.interrupt())
}

/// Stops signals from reaching a VM that is about to go.
pub fn release(vm: &Vm) {
    if is_owner(vm) {
        INTERRUPT.store(ptr::null_mut(), SeqCst);
    }
}

pub(crate) fn after_fork(vm: &mut Vm) {
    if is_owner(vm) {
        direct_to(vm);
    }
}

#[inline]
pub(crate) fn any_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

pub(crate) fn is_handling(vm: &mut Vm) -> bool {
    vm.state::<Signals>().handling == vm.thread()
}

/// Whether the running thread has a handler to run.
#[inline]
pub(crate) fn is_due(vm: &mut Vm) -> bool {
    any_pending() && is_owner(vm) && thread::current(vm) == thread::main(vm) && !is_handling(vm)
}

pub(crate) fn run_handlers(vm: &mut Vm) -> Result<()> {
    while is_due(vm) {
        let number = PENDING.load(SeqCst).trailing_zeros() as usize + 1;
        PENDING.fetch_and(!(1 << (number - 1)), SeqCst);
        let Ok(arrivals) = ARRIVALS[number].try_update(SeqCst, SeqCst, |count| count.checked_sub(1)) else {
            continue;
        };
        PENDING.fetch_or(u64::from(arrivals > 1) << (number - 1), SeqCst);

        let (signals, module) = (vm.state::<Signals>(), vm.class("Signal"));
        signals.edit(vm).handling = vm.thread();
        let raised = vm.call(module.into(), "__deliver", &[Value::small(number as i64)]);
        signals.edit(vm).handling = Value::NIL;
        if let Some(exception) = raised?.non_nil() {
            interrupts::post(vm, thread::current(vm), exception);
        }
    }
    Ok(())
}

/// Ends the process as the signal would have.
pub fn die_of(number: i32) {
    _ = Action::SYSTEM.install(number, 0);
    raise(number);
}

/// Sets an action, one of `:catch`, `:ignore`, `:system` and `:default`, and describes the old one.
#[primitive]
fn signal_act(vm: &mut Vm, number: i32, action: Name) -> Result<Option<&'static str>> {
    if !is_owner(vm) {
        return Err(vm.error(Builtin::ArgumentError, "this VM does not receive the process's signals"));
    }
    let (noting, disregarding) = (Action::call(note), Action::call(disregard));
    let action = match vm.symbols.text(action) {
        b"catch" => noting,
        b"ignore" => Action::IGNORE,
        b"default" if RAISING.contains(&number) => noting,
        b"default" if number == libc::SIGPIPE => disregarding,
        _ => Action::SYSTEM,
    };
    Ok(match action.install(number, libc::SA_RESTART).or_raise(vm)? {
        Action::IGNORE => Some("IGNORE"),
        old if old == disregarding => None,
        old if old == noting || number == libc::SIGCHLD => Some("DEFAULT"),
        _ => Some("SYSTEM_DEFAULT"),
    })
}

#[primitive]
fn signal_send(vm: &mut Vm, number: i32, pid: i32) -> Result<()> {
    // Sent to this thread, a signal is certain to have arrived by the time the call returns.
    let own = pid as u32 == std::process::id();
    check(if own { raise(number) } else { kill(pid, number) }).or_raise(vm)?;
    interrupts::serve(vm, interrupts::Moment::Running)
}
