//! When to compile, install and throw away code.

use crate::backend::{self, Addresses};
use crate::build::{self, Start, Target};
use crate::deopt::{self, Stopped};
use crate::history::History;
use crate::layout::word;
use crate::machine::{Machine, MachineData, Product};
use crate::memory::CodeMemory;
use crate::report::{self, Stats};
use crate::site::Reason;
use crate::takeover;
use crate::worker::{Finished, Job, Worker};
use balas_vm::exec::frame::{FrameFlags, Link};
use balas_vm::exec::walk::FrameBody;
use balas_vm::tier::{Dependency, LoopOutcome, Thresholds};
use balas_vm::*;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Instant;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Print statistics when the program ends.
    pub stats: bool,
    /// Name compiled code for `perf`.
    pub perf_map: bool,
    /// Compile everything at once, on the VM's own thread, and force exits.
    pub stress: bool,
    /// Keep frames readable between calls, for a profiler.
    pub profiled: bool,
}

const THRESHOLDS: Thresholds = Thresholds { calls: 300, turns: 2000 };
const STRESS_THRESHOLDS: Thresholds = Thresholds { calls: 2, turns: 2 };
/// A wrong guess is corrected once it has cost this many exits.
const EXITS_TOLERATED: u32 = 12;
/// From this many compilations on, code that has never run is compiled too; at the second, it stays as it is.
const PRUNED_VERSIONS: u32 = 8;
const MAX_VERSIONS: u32 = 24;
/// Nothing more is built while the compiler thread has this many graphs to do. Whatever is still hot asks again.
const MAX_PENDING: usize = 12;
/// With this many targets turned away, the program is large and flat, and little is inlined.
const FLAT_PROGRAM: usize = 200;

#[derive(Default)]
struct Status {
    /// Weak. The code that it belongs to keeps it alive.
    machine: Option<Machine>,
    is_pending: bool,
    versions: u32,
    has_met_nan: bool,
}

#[derive(Default)]
struct Tables {
    targets: Map<Target, Status>,
    /// Weak.
    dependents: Map<Dependency, Vec<Machine>>,
    /// What the worker is compiling.
    pending: Vec<Machine>,
    /// Hot targets that have been turned away because the worker was busy.
    waiting: Set<Target>,
}

pub struct Jit {
    options: Options,
    itself: Weak<Jit>,
    tables: RefCell<Tables>,
    history: RefCell<History>,
    stats: RefCell<Stats>,
    memory: RefCell<CodeMemory>,
    worker: RefCell<Worker>,
    forced_exits: Cell<u64>,
    /// Whether the VM has withdrawn any assumption since this was cleared.
    has_invalidated: Cell<bool>,
}

impl Jit {
    /// It costs nothing until something is hot.
    pub fn new(options: Options) -> Rc<Jit> {
        Rc::new_cyclic(|itself| {
            let (tables, history, stats, memory, worker, forced_exits, has_invalidated) = Default::default();
            Jit {
                options,
                itself: itself.clone(),
                tables,
                history,
                stats,
                memory,
                worker,
                forced_exits,
                has_invalidated,
            }
        })
    }

    /// Starts compiling `target`, unless that is under way, done or hopeless.
    fn request(&self, vm: &mut Vm, target: Target) {
        vm.heap.tenure(target.code.into());
        let versions = {
            let mut tables = self.tables.borrow_mut();
            let Tables { targets, pending, waiting, .. } = &mut *tables;
            let status = targets.entry(target).or_default();
            if status.is_pending || status.machine.is_some() || status.versions >= MAX_VERSIONS {
                return;
            }
            if pending.len() >= MAX_PENDING {
                waiting.insert(target);
                return;
            }
            waiting.remove(&target);
            status.versions += 1;
            status.versions
        };
        // The builder holds objects where the collector does not look.
        let (disabled, start) = (std::mem::replace(&mut vm.heap.disabled, true), Instant::now());
        let job = self.prepare(vm, target, versions);
        vm.heap.disabled = disabled;
        self.stats.borrow_mut().build_time += start.elapsed();
        match job {
            None => self.refuse(vm, target, "too large or too irregular"),
            Some(job) if self.options.stress => self.install(vm, job.run()),
            Some(job) => self.worker.borrow_mut().submit(job),
        }
    }

    fn prepare(&self, vm: &mut Vm, target: Target, versions: u32) -> Option<Job> {
        (backend::is_supported() && build::can_compile(target.code)).then_some(())?;
        let forced_exits = self.options.stress.then_some(self.forced_exits.as_ptr() as usize);
        let thrifty = self.tables.borrow().waiting.len() >= FLAT_PROGRAM;
        let keeps_boxes = self.tables.borrow().targets.get(&target).is_some_and(|status| status.has_met_nan);
        let policy = build::Policy { prunes: versions < PRUNED_VERSIONS, thrifty, keeps_boxes, forced_exits };
        // Building may make a core class for the first time, and so undo what it has just assumed.
        let built = loop {
            self.has_invalidated.set(false);
            let built = build::build(vm, &mut self.history.borrow_mut(), target, policy)?;
            if !self.has_invalidated.get() {
                break built;
            }
        };
        self.stats.borrow_mut().inlined_insns += built.inlined;
        let (roots, shapes) = (built.roots.into_iter().collect(), built.shapes.into_iter().collect());
        let own = &raw mut *vm;
        let machine = Gc::hidden(
            vm,
            MachineData {
                vm: own,
                jit: self.itself.clone(),
                target,
                roots,
                shapes,
                valid: true.into(),
                product: Default::default(),
            },
        );
        vm.heap.tenure(machine.into());
        let mut tables = self.tables.borrow_mut();
        built
            .dependencies
            .into_iter()
            .for_each(|dependency| tables.dependents.entry(dependency).or_default().push(machine));
        tables.pending.push(machine);
        tables.targets.entry(target).or_default().is_pending = true;
        let unwinding = vm.unwinding_address() as usize;
        let (vm, at_loop) = (&raw const *vm as usize, target.start != Start::Call);
        Some(Job {
            graph: built.graph,
            addresses: Addresses {
                vm,
                machine: Value::from(machine).bits() as usize,
                unwinding,
                at_loop,
                profiled: self.options.profiled,
            },
        })
    }

    fn refuse(&self, vm: &Vm, target: Target, why: &str) {
        self.tables.borrow_mut().targets.entry(target).or_default().versions = MAX_VERSIONS;
        if self.options.stats {
            self.stats.borrow_mut().refused.push(format!("{}: {why}", report::describe(vm, target)));
        }
    }

    fn install_finished(&self, vm: &mut Vm) {
        if !self.tables.borrow().pending.is_empty() {
            let finished = self.worker.borrow_mut().take_finished();
            finished.into_iter().for_each(|finished| self.install(vm, finished));
        }
    }

    fn install(&self, vm: &mut Vm, Finished { machine, code, frames, time }: Finished) {
        let mut tables = self.tables.borrow_mut();
        let Some(machine) =
            tables.pending.extract_if(.., |pending| Value::from(*pending).bits() as usize == machine).next()
        else {
            return;
        };
        let (target, mut stats) = (machine.target, self.stats.borrow_mut());
        tables.targets.entry(target).or_default().is_pending = false;
        stats.backend_time += time;
        if !machine.valid.get() {
            return;
        }
        let (size, positions, added) = (code.bytes.len(), code.positions, self.memory.borrow_mut().add(&code.bytes));
        let code = match added {
            Ok(code) => code,
            Err(error) => {
                drop((tables, stats));
                return self.refuse(vm, target, &error.to_string());
            }
        };
        (stats.compiled, stats.code_bytes) = (stats.compiled + 1, stats.code_bytes + size);
        if self.options.perf_map {
            // A profile with unnamed code is no reason to stop the program.
            _ = report::tell_perf(&report::describe(vm, target), code.address(), size);
        }
        let exit_counts = frames.sites.iter().map(|_| Cell::new(0)).collect();
        _ = machine.product.set(Product { code, size, positions, frames, exit_counts });
        tables.targets.entry(target).or_default().machine = Some(machine);
        target.code.edit(vm).machines.push(machine.into());
        match target.start {
            Start::Call => target.code.install(target.lambda, machine.entry(), 0),
            Start::Loop { pc, .. } => target.code.side(pc as usize).word.set(i32::MAX as u32 / 2),
        }
    }

    /// Stops new frames from running `machine`.
    fn retire(&self, machine: Machine) {
        let (target, mut tables) = (machine.target, self.tables.borrow_mut());
        let Some(status) = tables.targets.get_mut(&target).filter(|status| status.machine == Some(machine)) else {
            return;
        };
        status.machine = None;
        // SAFETY: removing needs no barrier.
        unsafe { (*target.code.as_ptr()).machines.retain(|&other| other != machine.into()) };
        // The interpreter gets a little time to profile what went wrong. A program that undid an assumption is
        // likely to again, so then it gets longer each time.
        let Thresholds { calls, turns } = self.thresholds();
        let wait =
            if machine.valid.get() { calls / 8 * status.versions as i32 } else { calls << status.versions.min(5) };
        match target.start {
            Start::Call => target.code.install(target.lambda, None, wait),
            Start::Loop { pc, .. } => target.code.side(pc as usize).word.set((turns - turns / 16) as u32),
        }
    }

    /// Notes that a frame of `machine` has gone to the interpreter at `site`, because of `place`.
    pub(crate) fn exited(&self, machine: Machine, site: usize, reason: Reason, (code, pc): (Code, u32)) {
        if self.options.stats {
            self.stats.borrow_mut().count_exit(reason, code, pc);
        }
        let count = &machine.get().finished().exit_counts[site];
        count.set(count.get().saturating_add(1));
        let tolerated = if self.options.stress { 2 } else { EXITS_TOLERATED };
        if count.get() == tolerated
            && (reason.is_misprediction() || matches!(reason, Reason::Inspected | Reason::Rescued))
        {
            let mut tables = self.tables.borrow_mut();
            let status = tables.targets.entry(machine.target).or_default();
            match reason {
                Reason::NotANumber => status.has_met_nan = true,
                // New code reached is no failure of a guess: the interpreter has profiled it by now.
                Reason::Unreached | Reason::Rescued if status.versions <= 3 => {}
                _ => self.history.borrow_mut().note_failure(code, pc),
            }
            drop(tables);
            self.retire(machine);
        }
    }
}

impl Tier for Jit {
    fn thresholds(&self) -> Thresholds {
        if self.options.stress { STRESS_THRESHOLDS } else { THRESHOLDS }
    }

    fn hot_entry(&self, vm: &mut Vm, code: Code, lambda: bool) {
        self.install_finished(vm);
        self.request(vm, Target { code, lambda, start: Start::Call });
    }

    fn hot_loop(&self, vm: &mut Vm) -> Result<LoopOutcome> {
        // SAFETY: the interpreter is at a loop header of its top frame.
        let frame = unsafe { vm.running.top.read() };
        let (code, pc, lambda) = (frame.code, frame.position(), frame.flags.contains(FrameFlags::LAMBDA));
        let target = Target { code, lambda, start: Start::Loop { pc: pc as u32, has_env: frame.env.is_some() } };
        let find = || self.tables.borrow().targets.get(&target).and_then(|status| status.machine);
        let machine = find().or_else(|| {
            self.install_finished(vm);
            self.request(vm, target);
            find()
        });
        let (threshold, turns) = (self.thresholds().turns, &code.side(pc).word);
        let Some(entry) = machine.and_then(|machine| machine.entry()) else {
            turns.set((threshold - threshold / 4) as u32);
            return Ok(LoopOutcome::Resume);
        };
        turns.set(threshold as u32);
        // SAFETY: it was compiled for this loop header, and this is the top frame.
        let outcome = unsafe { takeover::run(vm, frame, entry) };
        std::hint::black_box(machine);
        outcome
    }

    fn invalidate(&self, vm: &mut Vm, dependency: Dependency) {
        self.has_invalidated.set(true);
        let Some(mut machines) = self.tables.borrow_mut().dependents.remove(&dependency) else { return };
        machines.retain(|machine| machine.valid.replace(false));
        self.stats.borrow_mut().invalidated += machines.len();
        machines.iter().for_each(|&machine| self.retire(machine));
        for running in vm.all_running().filter(|_| !machines.is_empty()) {
            let mut next = running.link.cast_mut();
            // SAFETY: the links of a stack that is not running stay as they are.
            while let Some(link) = unsafe { next.as_mut() } {
                if link.is_compiled() && !deopt::machine_of(link).valid.get() {
                    link.data |= word::DISTURBED;
                }
                next = link.previous.cast_mut();
            }
        }
    }

    fn frame(&self, link: &Link, index: usize) -> Option<FrameBody> {
        Stopped::in_call(link).describe(index)
    }

    fn environment(&self, vm: &mut Vm, link: *const Link, index: usize) -> Env {
        Stopped::in_call(link).environment(vm, index)
    }

    fn caller_environment(&self, link: *const Link) -> Option<Env> {
        Stopped::in_call(link).caller_environment()
    }

    fn frames_at(&self, address: usize, innermost: Option<&Link>, visit: &mut dyn FnMut(Code, usize)) -> bool {
        let running = innermost.filter(|link| link.kind == word::NO_SITE).map(deopt::machine_of);
        let Ok(tables) = self.tables.try_borrow() else { return running.is_some() };
        let offset = |machine: Machine| address.wrapping_sub(machine.finished().code.address());
        let mut installed = tables.targets.values().filter_map(|status| status.machine);
        let Some(machine) = installed.find(|&machine| offset(machine) < machine.finished().size) else {
            return running.inspect(|machine| visit(machine.target.code, 0)).is_some();
        };
        let is_linked = if self.options.profiled { running.is_some() } else { machine.finished().frames.makes_calls };
        machine.visit_frames_near(offset(machine), visit);
        is_linked
    }

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.tables.borrow().pending);
        self.stats.borrow().files().for_each(|file| marker.mark(file));
    }

    fn prune(&self, live: &Liveness) {
        let mut tables = self.tables.borrow_mut();
        tables.targets.retain(|target, _| live.is_live(target.code));
        tables.waiting.retain(|target| live.is_live(target.code));
        tables.dependents.retain(|_, machines| {
            machines.retain(|&machine| live.is_live(machine) && machine.valid.get());
            !machines.is_empty()
        });
        self.history.borrow_mut().prune(live);
    }

    fn around_fork(&self, fork: &mut dyn FnMut()) {
        self.worker.borrow_mut().stop();
        fork();
    }

    fn finish(&self, vm: &mut Vm) {
        if self.options.stats {
            eprint!("{}", self.stats.borrow().render(vm));
        }
    }
}
