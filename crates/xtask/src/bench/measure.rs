//! Running one benchmark on both Rubies.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::catalogue::{Benchmark, Kind};
use crate::child::{self, Limits};

pub const LIMITS: Limits = Limits { time: Duration::from_secs(600), memory: Some(16 << 30) };
const STARTUP_RUNS: usize = 101;

pub struct Engine {
    pub binary: PathBuf,
    /// The switch that selects its tier.
    pub flag: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Effort {
    pub seconds: f64,
    pub runs: usize,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    pub first: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// The median costs on `balas` and on `reference`, which take turns so that drift hits both.
pub fn compare(benchmark: &Benchmark, balas: &Engine, reference: &Engine, effort: Effort) -> Result<(Cost, Cost)> {
    let (runs, recorded) = match &benchmark.kind {
        Kind::Startup => (STARTUP_RUNS, None),
        Kind::Program(script) => (effort.runs, Some(fs::read_to_string(script.with_extension("out"))?)),
        Kind::Iterated { .. } => (1, None),
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        let (our_cost, output) = balas.run(&benchmark.kind, effort).context("on Balas")?;
        let (their_cost, expected) = reference.run(&benchmark.kind, effort).context("on CRuby")?;
        ensure!(recorded.as_ref().is_none_or(|it| *it == expected), "CRuby's output differs from the .out file");
        ensure!(output == expected, "Balas printed\n{output:.2000}\nwhere CRuby printed\n{expected:.2000}");
        ours.push(our_cost);
        theirs.push(their_cost);
    }
    Ok((median(ours), median(theirs)))
}

fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by_key(|cost| cost.time);
    costs[costs.len() / 2]
}

impl Engine {
    /// One run's cost and output.
    fn run(&self, kind: &Kind, effort: Effort) -> Result<(Cost, String)> {
        let mut command = Command::new(&self.binary);
        command.env("LC_ALL", "C.UTF-8");
        match kind {
            Kind::Startup => command.args(["--disable-gems", "-e", "1"]),
            Kind::Program(script) => command.args(self.flag).arg(script),
            Kind::Iterated { script, argument, load_path, check } => command
                .args(self.flag)
                .args(load_path.iter().flat_map(|folder| ["-I".as_ref(), folder.as_os_str()]))
                .arg(script)
                .args(argument)
                .env("BENCH_TIME", effort.seconds.to_string())
                .env("BENCH_CHECK", check),
        };
        let run = child::run(&mut command, LIMITS)?;
        ensure!(run.ending.success(), "{}\n{:.2000}", run.ending, run.stderr);

        let whole = Cost { time: run.wall, first: run.wall, cpu: run.cpu, peak_bytes: run.peak_bytes };
        if !matches!(kind, Kind::Iterated { .. }) {
            return Ok((whole, run.stdout));
        }
        let (output, times) = run.stdout.rsplit_once("TIMES ").context("the harness reported no times")?;
        let seconds = times.split_whitespace().map(|it| Ok(Duration::try_from_secs_f64(it.parse()?)?));
        let [time, first, cpu] = seconds.collect::<Result<Vec<_>>>()?[..] else { bail!("unreadable times: {times}") };
        Ok((Cost { time, first, cpu, ..whole }, output.into()))
    }
}
