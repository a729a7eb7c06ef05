//! What the compiler tells people: `--jit-stats`, and the names that `perf` shows.

use crate::build::{Start, Target};
use crate::site::Reason;
use balas_vm::exec::backtrace::Location;
use balas_vm::{Code, Map, Name, Vm};
use std::fmt::Write as _;
use std::io::Write as _;
use std::time::Duration;

#[derive(Default)]
pub struct Stats {
    pub compiled: usize,
    pub invalidated: usize,
    pub code_bytes: usize,
    pub inlined_insns: usize,
    pub build_time: Duration,
    pub backend_time: Duration,
    pub refused: Vec<String>,
    exits: Map<(Reason, Name, i32), u64>,
}

const EXITS_SHOWN: usize = 40;

impl Stats {
    pub fn count_exit(&mut self, reason: Reason, code: Code, pc: u32) {
        *self.exits.entry((reason, code.unit.file, code.unit.line(pc as usize))).or_default() += 1;
    }

    pub fn files(&self) -> impl Iterator<Item = Name> {
        self.exits.keys().map(|key| key.1)
    }

    pub fn render(&self, vm: &Vm) -> String {
        let Stats { compiled, invalidated, code_bytes, inlined_insns, build_time, backend_time, .. } = self;
        let mut text = format!(
            "JIT statistics\n  compiled: {compiled} ({code_bytes} bytes, {inlined_insns} instructions inlined)\n  invalidated: {invalidated}\n  \
             time: {build_time:.1?} building graphs, {backend_time:.1?} generating code\n  exits: {}\n",
            self.exits.values().sum::<u64>()
        );
        let mut exits: Vec<_> = self.exits.iter().collect();
        exits.sort_by_key(|&(&key, &count)| (std::cmp::Reverse(count), key));
        for (&(reason, file, line), count) in exits.into_iter().take(EXITS_SHOWN) {
            _ = writeln!(text, "  {count:>10}  {}:{line}: {}", vm.name_text(file), reason.describe());
        }
        self.refused.iter().for_each(|refusal| _ = writeln!(text, "  not compiled: {refusal}"));
        text
    }
}

/// Such as `block in total (ledger.rb:7)`.
pub fn describe(vm: &Vm, Target { code, start, .. }: Target) -> String {
    let label = Location { place: Some((code, 0)), method: None, is_core: false }.label(vm);
    let (prefix, line) = match start {
        Start::Call => ("", code.unit.first_line),
        Start::Loop { pc, .. } => ("loop in ", code.unit.line(pc as usize)),
    };
    format!("{prefix}{label} ({}:{line})", vm.name_text(code.unit.file))
}

/// Adds a line to the map in which `perf` looks up the names of this process's generated code.
pub fn tell_perf(name: &str, address: usize, size: usize) -> std::io::Result<()> {
    use std::os::unix::fs::OpenOptionsExt;
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let mut map = std::fs::File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(path)?;
    map.write_all(format!("{address:x} {size:x} {}\n", name.replace('\n', " ")).as_bytes())
}
