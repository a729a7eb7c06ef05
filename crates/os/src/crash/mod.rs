//! Reports of internal faults: a Rust panic, or a signal that only a bug raises.
//!
//! The process may be in any state, so nothing here takes a lock or heap memory until the Ruby part
//! is out. The report is a series of sections, and a second fault only skips the one it happens in.

mod output;
mod sections;

use balas_vm::Vm;
use output::Output;
use std::ffi::c_void;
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
    // SAFETY: the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        FAULTS.iter().for_each(|&(signal, _)| _ = libc::sigaction(signal, &action, ptr::null_mut()));
    }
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

/// The instruction and the stack pointer at which a signal came.
///
/// # Safety
/// `context` is the third argument of its handler.
pub(crate) unsafe fn interrupted_at(context: *mut c_void) -> (usize, usize) {
    let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    return (registers.gregs[libc::REG_RIP as usize] as usize, registers.gregs[libc::REG_RSP as usize] as usize);
    #[cfg(target_arch = "aarch64")]
    return (registers.pc as usize, registers.sp as usize);
}

extern "C" fn on_signal(signal: i32, info: &libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the interrupted thread's state.
    let (address, (instruction, stack)) = unsafe { (info.si_addr() as usize, interrupted_at(context)) };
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
            // SAFETY: it only waits, for the other thread to end the process.
            unsafe { libc::pause() };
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
    // SAFETY: the default action ends the process.
    unsafe {
        libc::signal(libc::SIGABRT, libc::SIG_DFL);
        libc::abort()
    }
}
