//! The counters behind Coverage. The compiler puts a call to `count_run` at each place that is counted.

use balas_bytecode::{CompileRequest, Extent, Probe, Probing, UnitKind};
use balas_vm::exec::eval::Coverage;
use balas_vm::*;
use std::ops::Range;

#[derive(Default)]
struct Counters {
    /// How to compile the next source. Numbers are never used again, since old code goes on counting.
    probing: Option<Probing>,
    covers_eval: bool,
    is_running: bool,
    /// The number of the first of `all`.
    first: u32,
    all: Vec<(Probe, u64)>,
    sources: Vec<Source>,
}

struct Source {
    path: Vec<u8>,
    last_line: i64,
    is_eval: bool,
    counters: Range<usize>,
}

impl Record for Counters {
    const NAME: &'static str = "coverage";

    fn trace(&self, _: &mut Marker) {}
}

fn plan(vm: &mut Vm, request: &CompileRequest) -> Option<Probing> {
    let counters = vm.state::<Counters>();
    let is_covered = request.kind != UnitKind::Eval || counters.covers_eval && !request.file.starts_with(b"(eval at ");
    counters
        .probing
        .filter(|_| is_covered)
        .map(|probing| Probing { first: counters.first + counters.all.len() as u32, ..probing })
}

fn record(vm: &mut Vm, request: &CompileRequest, probes: &[Probe]) {
    let Counters { all, sources, .. } = vm.state::<Counters>().edit(vm);
    let last_line =
        i64::from(request.first_line) - 1 + request.source.split_inclusive(|&byte| byte == b'\n').count() as i64;
    let (path, counters) = (request.file.to_vec(), all.len()..all.len() + probes.len());
    sources.push(Source { path, last_line, is_eval: request.kind == UnitKind::Eval, counters });
    all.extend(probes.iter().map(|&probe| (probe, 0)));
}

#[method(Runtime, "count_run", singleton, leaf)]
fn count_run(vm: &mut Vm, number: usize) {
    let counters = vm.state::<Counters>().edit(vm);
    let counter = counters.all.get_mut(number.wrapping_sub(counters.first as usize));
    counter.filter(|_| counters.is_running).into_iter().for_each(|(_, count)| *count += 1);
}

#[primitive]
fn coverage_set_up(vm: &mut Vm, lines: bool, branches: bool, methods: bool, eval: bool) {
    let counters = vm.state::<Counters>().edit(vm);
    (counters.probing, counters.covers_eval) = (Some(Probing { first: 0, lines, branches, methods }), eval);
    vm.coverage = Some(Coverage { plan, record });
}

#[primitive]
fn coverage_run(vm: &mut Vm, running: bool) {
    vm.state::<Counters>().edit(vm).is_running = running;
}

#[primitive]
fn coverage_clear(vm: &mut Vm) {
    vm.state::<Counters>().edit(vm).all.iter_mut().for_each(|(_, count)| *count = 0);
}

#[primitive]
fn coverage_end(vm: &mut Vm) {
    let counters = vm.state::<Counters>().edit(vm);
    *counters = Counters { first: counters.first + counters.all.len() as u32, ..Counters::default() };
    vm.coverage = None;
}

/// For each source: its path, its last line, whether it was evaluated, and its counters. A counter is a
/// kind, a count and what is counted.
#[primitive]
fn coverage_sources(vm: &mut Vm) -> Result<Array> {
    fn part(vm: &mut Vm, (keyword, [a, b, c, d]): (&str, Extent)) -> Value {
        let keyword = vm.intern(keyword).into();
        let [a, b, c, d] = [a, b, c, d].map(|number| Value::small(number.into()));
        Array::from_slice(vm, &[keyword, a, b, c, d]).into()
    }
    let (counters, sources) = (vm.state::<Counters>(), Array::new(vm));
    for source in &counters.get().sources {
        let listed = Array::new(vm);
        for &(probe, count) in &counters.get().all[source.counters.clone()] {
            let (kind, what, way) = match probe {
                Probe::Line(line) => ("line", Value::small(line.into()), Value::NIL),
                Probe::Branch { construct, way } => ("branch", part(vm, construct), part(vm, way)),
                Probe::Method(extent) => ("method", part(vm, ("def", extent)), Value::NIL),
            };
            let fields = [vm.intern(kind).into(), Value::small(count as i64), what, way];
            let counter = Array::from_slice(vm, &fields);
            listed.push(vm, counter);
        }
        let path = Str::new(vm, &source.path, Encoding::UTF_8).into();
        let entry =
            Array::from_slice(vm, &[path, Value::small(source.last_line), source.is_eval.into(), listed.into()]);
        sources.push(vm, entry);
    }
    Ok(sources)
}
