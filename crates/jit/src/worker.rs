//! The compiler thread. It turns graphs into code, and never touches the VM.

use crate::backend::{self, Addresses, Assembled};
use crate::graph::Graph;
use crate::layout::Layout;
use crate::machine::FrameMaps;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub struct Job {
    pub graph: Graph,
    pub addresses: Addresses,
}

pub struct Finished {
    /// The address of the job's machine.
    pub machine: usize,
    pub code: Assembled,
    pub frames: FrameMaps,
    pub time: Duration,
}

// SAFETY: the objects in them are only numbers to this thread.
unsafe impl Send for Job {}
unsafe impl Send for Finished {}

impl Job {
    pub fn run(self) -> Finished {
        let (Job { graph, addresses }, start) = (self, Instant::now());
        let layout = Layout::plan(&graph);
        let (code, places) = backend::compile(&graph, &layout, addresses);
        Finished {
            machine: addresses.machine,
            code,
            frames: FrameMaps::new(graph, &layout, places),
            time: start.elapsed(),
        }
    }
}

#[derive(Default)]
struct Queues {
    jobs: VecDeque<Job>,
    finished: Vec<Finished>,
    stopping: bool,
}

#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    wake: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self) {
        loop {
            let idle = |queues: &mut Queues| queues.jobs.is_empty() && !queues.stopping;
            let mut queues = self.wake.wait_while(self.lock(), idle).unwrap_or_else(PoisonError::into_inner);
            let Some(job) = (!queues.stopping).then(|| queues.jobs.pop_front()).flatten() else { return };
            drop(queues);
            let finished = job.run();
            self.lock().finished.push(finished);
        }
    }
}

/// The thread starts with the first job.
#[derive(Default)]
pub struct Worker {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn submit(&mut self, job: Job) {
        self.shared.lock().jobs.push_back(job);
        self.shared.wake.notify_one();
        self.start();
    }

    fn start(&mut self) {
        if self.thread.is_none() {
            let (shared, builder) = (self.shared.clone(), std::thread::Builder::new().name("balas-jit".into()));
            self.thread = builder.stack_size(8 << 20).spawn(move || shared.serve()).ok();
        }
    }

    pub fn take_finished(&mut self) -> Vec<Finished> {
        let mut queues = self.shared.lock();
        let (finished, is_waiting) = (std::mem::take(&mut queues.finished), !queues.jobs.is_empty());
        drop(queues);
        if is_waiting {
            self.start();
        }
        finished
    }

    /// Ends the thread once its current job is done. The other jobs wait for the next one.
    pub fn stop(&mut self) {
        self.shared.lock().stopping = true;
        self.shared.wake.notify_one();
        self.thread.take().map(JoinHandle::join);
        self.shared.lock().stopping = false;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
