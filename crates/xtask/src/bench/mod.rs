//! `cargo xtask bench`: speed and memory as ratios to CRuby, on programs whose output is checked.

mod catalogue;
mod embedding;
mod measure;
mod methods;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;

use crate::cargo::{self, Profile};
use crate::{existing, help};
use catalogue::Benchmark;
use measure::{Cost, Effort, Engine};

const USAGE: &str = "\
Usage: cargo xtask bench [OPTIONS] [NAME or GROUP...]

Runs each benchmark on Balas and on CRuby with YJIT, and checks that they print the same. A ratio
is CRuby's figure over Balas's, so above 1 is better. The groups are startup, programs, calls,
methods, require and extensions; with --ruby-bench also compute and micro, and with --gems also library.
Three run only when named: limits, and with --mruby, host and mruby.

  --ruby PATH        The reference Ruby (default: ruby)
  --binary PATH      The balas to measure (default: build it in release mode)
  --ruby-bench PATH  A ruby-bench checkout
  --gems PATH        A folder with checkouts of the gems in benchmarks/ruby-bench.tsv
  --mruby PATH       The prefix of an mruby, with its headers and libmruby.a
  --disable-jit      Compare the two interpreters instead
  --time SECONDS     How long each ruby-bench script iterates (default: 18, which lets YJIT warm up)
  --runs N           Runs of each whole program, of which the median counts (default: 5)";

pub fn main(mut args: lexopt::Parser) -> Result<ExitCode> {
    let (mut binary, mut ruby_bench, mut gems, mut mruby) = (None, None, None, None);
    let mut ruby = PathBuf::from("ruby");
    let mut jit = true;
    let mut effort = Effort { seconds: 18.0, runs: 5 };
    let mut filters = Vec::new();
    while let Some(arg) = args.next()? {
        match arg {
            Long("ruby") => ruby = existing(args.value()?)?,
            Long("binary") => binary = Some(existing(args.value()?)?),
            Long("ruby-bench") => ruby_bench = Some(existing(args.value()?)?),
            Long("gems") => gems = Some(existing(args.value()?)?),
            Long("mruby") => mruby = Some(existing(args.value()?)?),
            Long("disable-jit") => jit = false,
            Long("time") => effort.seconds = args.value()?.parse()?,
            Long("runs") => effort.runs = args.value()?.parse::<std::num::NonZeroUsize>()?.get(),
            Long("help") | Short('h') => help(USAGE),
            Value(filter) => filters.push(filter.string()?),
            _ => return Err(arg.unexpected().into()),
        }
    }

    let mut benchmarks = catalogue::all(ruby_bench.as_deref(), gems.as_deref())?;
    let wants_methods = filters.is_empty() || filters.iter().any(|it| it == methods::GROUP);
    for filter in filters.iter().filter(|&it| it != methods::GROUP && !embedding::GROUPS.contains(&it.as_str())) {
        ensure!(benchmarks.iter().any(|it| it.matches(filter)), "no benchmark or group is called {filter}\n\n{USAGE}");
    }
    benchmarks.retain(|it| filters.is_empty() || filters.iter().any(|filter| it.matches(filter)));

    let balas = binary.map_or_else(|| cargo::build_balas(Profile::Release), Ok)?;
    let balas = Engine { binary: balas, flag: (!jit).then_some("--disable-jit") };
    let reference = Engine { binary: ruby, flag: jit.then_some("--yjit") };
    let mut sound = true;
    for group in benchmarks.chunk_by(|a, b| a.group == b.group) {
        sound &= report(group, &balas, &reference, effort);
    }
    if wants_methods {
        sound &= methods::report(&balas, &reference)?;
    }
    let mruby = || mruby.as_deref().context("that group needs --mruby");
    for filter in &filters {
        sound &= match filter.as_str() {
            "host" => embedding::host(mruby()?)?,
            "limits" => embedding::limits(&balas.binary)?,
            "mruby" => embedding::interpreter(&balas.binary, mruby()?, &catalogue::all(ruby_bench.as_deref(), None)?)?,
            _ => true,
        };
    }
    Ok(if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Measures and prints one group, and tells whether every benchmark ran correctly.
fn report(group: &[Benchmark], balas: &Engine, reference: &Engine, effort: Effort) -> bool {
    print!("\n{:<24}", group[0].group);
    for title in ["time (ms)", "first iteration (ms)", "CPU (ms)", "peak memory (MB)"] {
        print!("{title:>27}");
    }
    println!("\n{:<24}{}", "", format!("{:>10}{:>9}{:>8}", "Balas", "CRuby", "ratio").repeat(4));

    let mut rows = Vec::new();
    for benchmark in group {
        match measure::compare(benchmark, balas, reference, effort) {
            Ok((ours, theirs)) => {
                print!("{:<24}", benchmark.name);
                let (ours, theirs) = (columns(ours), columns(theirs));
                for (ours, theirs) in ours.iter().zip(theirs) {
                    print!("{ours:>10.1}{theirs:>9.1}{:>7.2}x", theirs / ours);
                }
                println!();
                rows.push([0, 1, 2, 3].map(|at| theirs[at] / ours[at]));
            }
            Err(error) => println!("{:<24}FAILED: {error:#}", benchmark.name),
        }
    }
    if rows.len() > 1 {
        print!("{:<24}", format!("geomean of {}/{}", rows.len(), group.len()));
        for at in 0..4 {
            print!("{:>26.2}x", geomean(rows.iter().map(|row| row[at])));
        }
        println!();
    }
    rows.len() == group.len()
}

fn geomean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

fn columns(cost: Cost) -> [f64; 4] {
    let [time, first, cpu] = [cost.time, cost.first, cost.cpu].map(|it| it.as_secs_f64() * 1e3);
    [time, first, cpu, cost.peak_bytes as f64 / f64::from(1 << 20)]
}
