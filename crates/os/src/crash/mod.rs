//! Reports of internal faults: a Rust panic, or a signal that only a bug raises.
//!
//! The process may be in any state, so nothing here takes a lock or heap memory until the Ruby part
//! is out. The report is a series of sections, and a second fault only skips the one it happens in.

mod output;
mod sections;

use crate::sys::signal::{self, Action, Context, Registers};
use balas_vm::Vm;
use output::Output;
use std::fmt::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr};

const FAULTS: [(i32, &str); 4] = [
    (libc::SIGSEGV, "Segmentation fault"),
    (libc::SIGBUS, "Bus Error"),
    (libc::SIGILL, "Illegal instruction"),
    (libc::SIGABRT, "Aborted"),
];
const SIGNAL_STACK: usize = 256 << 10;
const LARGE_FRAME: usize = 64 << 10;

/// What is known beforehand. Faults belong to the process, so there is one of these.
struct Settings {
    version: String,
    template: Option<Vec<u8>>,
    executable: Vec<u8>,
    script: Vec<u8>,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();
static VM: AtomicPtr<Vm> = AtomicPtr::new(ptr::null_mut());
/// The thread that is reporting, where it writes, and the next section.
static REPORTER: AtomicI32 = AtomicI32::new(0);
static DESCRIPTOR: AtomicI32 = AtomicI32::new(libc::STDERR_FILENO);
static NEXT_SECTION: AtomicUsize = AtomicUsize::new(0);
/// The address of the instruction that the first fault interrupted.
static FAULT_ADDRESS: AtomicUsize = AtomicUsize::new(0);

/// Is told of a thread that has run off its stack, with its stack pointer. It does not return if it can deal with that.
pub static ON_OVERFLOW: OnceLock<fn(usize)> = OnceLock::new();

/// Reports this process's faults from now on, with the frames of `vm`, which must live to its end.
/// `template` names a file or a command for the report, as `RUBY_CRASH_REPORT` does.
pub fn install(vm: &mut Vm, template: Option<Vec<u8>>, script: &[u8]) {
    let executable = rustix::param::linux_execfn().to_bytes().to_vec();
    _ = SETTINGS.set(Settings {
        version: crate::identity::description(),
        template,
        executable,
        script: script.to_vec(),
    });
    VM.store(vm, SeqCst);
    mem::forget(SignalStack::new());
    FAULTS.iter().for_each(|&(fault, _)| _ = signal::intercept(fault, on_signal, libc::SA_NODEFER));
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("panic");
        match panic.location() {
            Some(place) => report(format_args!("{message} (at {place})")),
            None => report(format_args!("{message}")),
        }
    }));
}

/// An alternate signal stack for the thread that makes it, so that an overflow can be reported.
pub struct SignalStack(libc::stack_t);

impl SignalStack {
    pub fn new() -> Option<SignalStack> {
        SETTINGS.get()?;
        // SAFETY: a fresh mapping, which is unmapped only once it is no longer the signal stack.
        unsafe {
            let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            let memory = Some(libc::mmap(ptr::null_mut(), SIGNAL_STACK, access, flags, -1, 0))
                .filter(|&memory| memory != libc::MAP_FAILED)?;
            let stack = SignalStack(libc::stack_t { ss_sp: memory, ss_flags: 0, ss_size: SIGNAL_STACK });
            (libc::sigaltstack(&stack.0, ptr::null_mut()) == 0).then_some(stack)
        }
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: see `new`.
        unsafe {
            libc::sigaltstack(&libc::stack_t { ss_flags: libc::SS_DISABLE, ..self.0 }, ptr::null_mut());
            libc::munmap(self.0.ss_sp, SIGNAL_STACK);
        }
    }
}

extern "C" fn on_signal(signal: i32, info: &libc::siginfo_t, context: Context) {
    // SAFETY: each of these signals comes with an address.
    let address = unsafe { info.si_addr() } as usize;
    let Registers { instruction, stack } = context.registers();
    if signal == libc::SIGSEGV && address.abs_diff(stack) < LARGE_FRAME {
        ON_OVERFLOW.get().inspect(|recover| recover(stack));
    }
    _ = FAULT_ADDRESS.compare_exchange(0, instruction, SeqCst, SeqCst);
    let name = FAULTS.iter().find(|fault| fault.0 == signal).map_or("Signal", |fault| fault.1);
    report(format_args!("{name} at {address:#018x}"))
}

/// Prints the report and aborts.
pub fn report(message: fmt::Arguments) -> ! {
    let thread = rustix::thread::gettid().as_raw_nonzero().get();
    match REPORTER.compare_exchange(0, thread, SeqCst, SeqCst) {
        Ok(_) => _ = SETTINGS.get().and_then(output::open).inspect(|&descriptor| DESCRIPTOR.store(descriptor, SeqCst)),
        Err(reporter) if reporter == thread => {
            _ = writeln!(Output(DESCRIPTOR.load(SeqCst)), "\n(another fault: {message})\n")
        }
        Err(_) => loop {
            // The other thread ends the process.
            signal::pause();
        },
    }
    // SAFETY: the VM lives to the end of the process.
    let vm = unsafe { VM.load(SeqCst).as_ref() };
    let crash = sections::Crash {
        vm,
        message,
        address: FAULT_ADDRESS.load(SeqCst),
        version: SETTINGS.get().map_or("", |settings| &settings.version),
    };
    while let Some(section) = sections::ALL.get(NEXT_SECTION.fetch_add(1, SeqCst)) {
        _ = section(&crash, &mut Output(DESCRIPTOR.load(SeqCst)));
    }
    output::close(DESCRIPTOR.load(SeqCst));
    _ = Action::SYSTEM.install(libc::SIGABRT, 0);
    std::process::abort()
}
