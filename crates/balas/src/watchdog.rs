//! Stopping a VM from outside: at another thread's request, or at a deadline.

use crate::{Error, Result, Vm};
use balas_os::thread::parker::Parker;
use balas_vm::Interrupt;
use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Stops a VM's program from any thread. It does nothing once the VM is dropped.
///
/// ```
/// # #[cfg(feature = "compiler")] {
/// let vm = balas::Vm::new();
/// let interrupter = vm.interrupter();
/// std::thread::spawn(move || interrupter.interrupt());
/// assert_eq!(vm.eval::<()>("loop {}"), Err(balas::Error::Halted(balas::Halt::Interrupt)));
/// # }
/// ```
#[derive(Clone)]
pub struct Interrupter(Arc<Mutex<Option<Target>>>);

struct Target {
    interrupt: *const Interrupt,
    /// The VM's main thread, which may be asleep.
    parker: Arc<Parker>,
}

// SAFETY: the pointer is to atomics, and the VM takes the target away before it goes.
unsafe impl Send for Target {}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Interrupter {
    /// Halts the Ruby code that is running, or else the next to run.
    pub fn interrupt(&self) {
        self.signal(Interrupt::cancel);
    }

    fn signal(&self, how: fn(&Interrupt)) {
        if let Some(target) = &*lock(&self.0) {
            // SAFETY: see `Target`.
            how(unsafe { &*target.interrupt });
            target.parker.wake();
        }
    }

    pub(crate) fn disconnect(&self) {
        *lock(&self.0) = None;
    }
}

impl Vm {
    /// A handle with which another thread can stop this VM's program.
    pub fn interrupter(&self) -> Interrupter {
        let connect = || {
            let parker = balas_os::thread::main(self.inner()).parker.clone();
            Interrupter(Arc::new(Mutex::new(Some(Target { interrupt: self.inner().interrupt(), parker }))))
        };
        self.shared.remote.get_or_init(connect).clone()
    }
}

/// One thread watches the deadlines of every VM in the process.
struct Watchdog {
    deadlines: BTreeMap<(Instant, u64), Interrupter>,
    serial: u64,
    /// When the thread will next look by itself.
    wakes_at: Option<Instant>,
    /// The process that has the thread, which a forked one does not inherit.
    process: u32,
}

static WATCHDOG: Mutex<Watchdog> =
    Mutex::new(Watchdog { deadlines: BTreeMap::new(), serial: 0, wakes_at: None, process: 0 });
static CHANGED: Condvar = Condvar::new();

fn watch() {
    let mut watchdog = lock(&WATCHDOG);
    loop {
        let now = Instant::now();
        while let Some(due) = watchdog.deadlines.first_entry().filter(|first| first.key().0 <= now) {
            due.remove().signal(Interrupt::expire);
        }
        watchdog.wakes_at = watchdog.deadlines.keys().next().map(|&(when, _)| when);
        let pause = watchdog.wakes_at.map_or(Duration::MAX, |when| when - now);
        watchdog = CHANGED.wait_timeout(watchdog, pause).unwrap_or_else(PoisonError::into_inner).0;
    }
}

/// Once this is dropped, it can no longer expire.
pub(crate) struct Deadline((Instant, u64));

impl Deadline {
    /// `None` for a time too long to come.
    pub fn after(time: Duration, vm: Interrupter) -> Result<Option<Deadline>> {
        let Some(when) = Instant::now().checked_add(time) else { return Ok(None) };
        let mut watchdog = lock(&WATCHDOG);
        if watchdog.process != std::process::id() {
            let started = std::thread::Builder::new().name("balas watchdog".into()).spawn(watch);
            started.map_err(|error| Error::new("ThreadError", format!("can't start the time limit: {error}")))?;
            watchdog.process = std::process::id();
        }
        watchdog.serial += 1;
        let key = (when, watchdog.serial);
        watchdog.deadlines.insert(key, vm);
        if watchdog.wakes_at.is_none_or(|planned| when < planned) {
            watchdog.wakes_at = Some(when);
            CHANGED.notify_one();
        }
        Ok(Some(Deadline(key)))
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        lock(&WATCHDOG).deadlines.remove(&self.0);
    }
}
