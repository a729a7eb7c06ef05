//! `--profile`: samples of the Ruby stack, taken by a timer's signal.
//!
//! The handler may have interrupted anything, so it only reads frames and fills tables that already have room.

use crate::sys::signal::{self, Context, Receiver, Registers, Timer};
use balas_vm::exec::backtrace::Location;
use balas_vm::*;
use std::cell::UnsafeCell;
use std::fmt::Write;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::{io, ptr};

const INTERVAL_NS: i64 = 1_000_000;
/// A sample keeps this many of its innermost frames.
const MAX_DEPTH: usize = 512;
/// Once a table is full, a sample with something new counts for its deepest known caller.
const MAX_METHODS: usize = 1 << 15;
const MAX_NODES: usize = 1 << 19;
const ROWS_SHOWN: usize = 10;

/// The timer belongs to the process.
static PROFILE: AtomicPtr<Profile> = AtomicPtr::new(ptr::null_mut());

pub struct Profile {
    vm: *const Vm,
    process: u32,
    timer: Timer,
    /// Never moved or shortened, so the collector can read it between two samples.
    methods: Gc<Methods>,
    /// From the address of a unit, or of a method written in Rust, to a position in `methods`.
    numbers: Map<usize, u32>,
    /// The tree of calls. The first is its root.
    nodes: Vec<Node>,
    children: Map<(u32, u32), u32>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: u32,
    method: u32,
    milliseconds: u64,
}

/// The first stands for the collector.
#[derive(Default)]
struct Methods(UnsafeCell<Vec<Location>>);

impl Record for Methods {
    const NAME: &'static str = "profiled methods";

    fn trace(&self, marker: &mut Marker) {
        // SAFETY: a sample may add one meanwhile, but that one is on a stack.
        unsafe { &*self.0.get() }.iter().for_each(|location| location.trace(marker));
    }
}

extern "C" fn on_timer(_: i32, _: &libc::siginfo_t, context: Context) {
    let (Registers { instruction, stack }, profile) = (context.registers(), PROFILE.load(SeqCst));
    // SAFETY: a profile is never freed, and only the thread that runs the VM gets past the test.
    unsafe {
        if !profile.is_null() && (*(*profile).vm).is_walkable_from(stack) {
            (*profile).sample(instruction, 1 + (*profile).timer.missed());
        }
    }
}

impl Profile {
    /// `vm` must outlive the profile.
    pub fn start(vm: &mut Vm) -> io::Result<&'static Profile> {
        let methods = vm.state::<Methods>();
        vm.heap.unprotect(methods.into());
        let listed = methods.edit(vm).0.get_mut();
        listed.reserve(MAX_METHODS);
        listed.push(Location { place: None, method: None, is_core: true });
        // Never freed, since a signal may be on its way to any thread.
        let profile = Box::leak(Box::new(Profile {
            vm,
            process: std::process::id(),
            timer: Timer::default(),
            methods,
            numbers: Map::with_capacity_and_hasher(MAX_METHODS, Default::default()),
            nodes: Vec::with_capacity(MAX_NODES),
            children: Map::with_capacity_and_hasher(MAX_NODES, Default::default()),
        }));
        profile.nodes.push(Node::default());
        PROFILE.store(&raw mut *profile, SeqCst);
        signal::intercept(libc::SIGPROF, on_timer, libc::SA_RESTART)?;
        profile.timer.create(libc::CLOCK_PROCESS_CPUTIME_ID, libc::SIGPROF, Receiver::Process)?;
        profile.timer.start(INTERVAL_NS, INTERVAL_NS)?;
        Ok(profile)
    }

    fn methods<'a>(&self) -> &'a mut Vec<Location> {
        // SAFETY: the record lives as long as the VM.
        unsafe { &mut *self.methods.get().0.get() }
    }

    fn sample(&mut self, instruction: usize, milliseconds: u64) {
        // SAFETY: see `start`.
        let vm = unsafe { &*self.vm };
        let (mut stack, mut depth) = ([0; MAX_DEPTH + 1], usize::from(vm.heap.is_collecting()));
        vm.visit_interrupted_frames(instruction, MAX_DEPTH, |location| {
            if let Some(number) = self.number(vm, location).filter(|_| depth < MAX_DEPTH) {
                stack[depth] = number;
                depth += 1;
            }
        });
        let mut node = 0;
        for &method in stack[..depth].iter().rev() {
            node = match self.children.get(&(node, method)) {
                Some(&child) => child,
                None if self.nodes.len() == MAX_NODES => break,
                None => {
                    self.children.insert((node, method), self.nodes.len() as u32);
                    self.nodes.push(Node { parent: node, method, milliseconds: 0 });
                    self.nodes.len() as u32 - 1
                }
            };
        }
        self.nodes[node as usize].milliseconds += milliseconds;
    }

    /// `None` for what is only a part of some core method.
    fn number(&mut self, vm: &Vm, location: Location) -> Option<u32> {
        let unit = location.place.map(|(code, _)| &code.get().unit);
        if unit.is_some_and(|unit| unit.is_core() && unit.is_nested())
            || location.method.is_some_and(|method| vm.is_hidden(method, false))
        {
            return None;
        }
        let key = unit
            .map_or_else(|| Value::from(location.method).bits() as usize, |unit| std::rc::Rc::as_ptr(unit) as usize);
        let methods = self.methods();
        if let Some(&number) = self.numbers.get(&key) {
            // Compiled code does not always say which method it is.
            methods[number as usize].method = methods[number as usize].method.or(location.method);
            return Some(number);
        }
        (methods.len() < MAX_METHODS).then(|| {
            methods.push(location);
            *self.numbers.entry(key).or_insert(methods.len() as u32 - 1)
        })
    }

    /// From the node's own method outwards.
    fn stack(&self, node: usize) -> impl Iterator<Item = u32> {
        let lineage = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent as usize));
        lineage.take_while(|&node| node != 0).map(|node| self.nodes[node].method)
    }

    fn samples(&self) -> impl Iterator<Item = (usize, u64)> {
        self.nodes.iter().map(|node| node.milliseconds).enumerate().filter(|&(node, time)| node != 0 && time != 0)
    }

    /// A method's label, and its file and line unless it is the core library's.
    fn describe(vm: &Vm, location: &Location) -> (String, Option<(String, i32)>) {
        let unit = location.place.map(|(code, _)| &code.get().unit);
        let label = if unit.is_none() && location.method.is_none() {
            "(garbage collection)".into()
        } else {
            location.label(vm)
        };
        (label, unit.filter(|unit| !unit.is_core()).map(|unit| (vm.name_text(unit.file).into(), unit.first_line)))
    }

    /// Stops, and gives the samples in speedscope's format and a table of the busiest methods. A forked child has none.
    pub fn finish(&self, vm: &Vm) -> Option<(String, String)> {
        PROFILE.store(ptr::null_mut(), SeqCst);
        (self.process == std::process::id()).then(|| (self.to_speedscope(vm).to_string(), self.to_table(vm)))
    }

    fn to_speedscope(&self, vm: &Vm) -> serde_json::Value {
        use serde_json::json;
        let frame = |location| match Profile::describe(vm, location) {
            (name, Some((file, line))) => json!({ "name": name, "file": file, "line": line }),
            (name, None) => json!({ "name": name }),
        };
        let outermost_first = |(node, _)| self.stack(node).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>();
        json!({
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": { "frames": self.methods().iter().map(frame).collect::<Vec<_>>() },
            "profiles": [{
                "type": "sampled", "name": "CPU time", "unit": "milliseconds",
                "startValue": 0, "endValue": self.samples().map(|(_, time)| time).sum::<u64>(),
                "samples": self.samples().map(outermost_first).collect::<Vec<_>>(),
                "weights": self.samples().map(|(_, time)| time).collect::<Vec<_>>(),
            }],
        })
    }

    fn to_table(&self, vm: &Vm) -> String {
        let mut rows: Vec<_> = self.methods().iter().map(|location| (0, 0, location)).collect();
        for (node, time) in self.samples() {
            rows[self.nodes[node].method as usize].0 += time;
            self.stack(node).collect::<Set<_>>().into_iter().for_each(|method| rows[method as usize].1 += time);
        }
        rows.sort_by_key(|&(own, ..)| std::cmp::Reverse(own));
        let all: u64 = self.samples().map(|(_, time)| time).sum();
        let mut table = format!("Profile: {all} ms of CPU time\n   self   total  method\n");
        for (own, total, location) in rows.into_iter().take(ROWS_SHOWN).filter(|row| row.0 != 0) {
            let (label, place) = Profile::describe(vm, location);
            let [own, total] = [own, total].map(|time| time as f64 * 100.0 / all as f64);
            _ = writeln!(
                table,
                "{own:6.1}% {total:6.1}%  {label}{}",
                place.map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default()
            );
        }
        table
    }
}
