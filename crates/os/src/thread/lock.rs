//! The lock that a VM's threads share. It passes from one to the next in order of asking.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use balas_vm::Interrupt;

/// How long a thread may keep the lock from one that wants it.
const TIME_SLICE: Duration = Duration::from_millis(50);

pub struct VmLock {
    /// The holder, then those who wait.
    line: Mutex<VecDeque<Thread>>,
    slice_over: AtomicBool,
    interrupt: *const Interrupt,
}

// SAFETY: the pointer is to an atomic, which lives as long as the VM and so outlives its threads.
unsafe impl Send for VmLock {}
unsafe impl Sync for VmLock {}

impl VmLock {
    /// A lock held by the calling thread.
    pub fn held(interrupt: *const Interrupt) -> VmLock {
        VmLock { line: Mutex::new([thread::current()].into()), slice_over: false.into(), interrupt }
    }

    fn line(&self) -> MutexGuard<'_, VecDeque<Thread>> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reserves a turn for `thread`, which then calls [`await_turn`](Self::await_turn).
    pub fn enqueue(&self, thread: Thread) {
        let mut line = self.line();
        if line.len() == 1 {
            thread.unpark();
        }
        line.push_back(thread);
    }

    pub fn acquire(&self) {
        let mut line = self.line();
        line.push_back(thread::current());
        if line.len() > 1 {
            drop(line);
            self.await_turn();
        }
    }

    /// Whoever is next in line times the holder, so there is no timer thread.
    pub fn await_turn(&self) {
        let (me, mut next_since) = (thread::current().id(), None);
        loop {
            let place = self.line().iter().take(2).position(|thread| thread.id() == me);
            match place {
                Some(0) => return,
                Some(_) => {
                    if next_since.get_or_insert_with(Instant::now).elapsed() >= TIME_SLICE {
                        self.slice_over.store(true, Relaxed);
                        self.interrupt();
                    }
                    thread::park_timeout(TIME_SLICE);
                }
                None => thread::park(),
            }
        }
    }

    pub fn release(&self) {
        let mut line = self.line();
        line.pop_front();
        self.slice_over.store(false, Relaxed);
        let next = [line.front().cloned(), line.get(1).cloned()];
        drop(line);
        next.into_iter().flatten().for_each(|thread| thread.unpark());
    }

    pub fn slice_is_over(&self) -> bool {
        self.slice_over.load(Relaxed)
    }

    /// Makes the holder poll.
    pub fn interrupt(&self) {
        // SAFETY: see above.
        unsafe { &*self.interrupt }.raise();
    }
}
