//! The groups that measure Balas as a guest: what a VM costs, how tight its limits are, and its
//! interpreter beside mruby's.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::catalogue::{Benchmark, Kind};
use crate::cargo::{self, Profile};
use crate::child::{self, Finished, Limits};
use crate::project_root;

pub const GROUPS: [&str; 3] = ["host", "limits", "mruby"];

const PATIENCE: Limits = Limits { time: Duration::from_secs(300), memory: Some(16 << 30) };

fn succeed(command: &mut Command) -> Result<Finished> {
    let run = child::run(command, PATIENCE)?;
    ensure!(run.ending.success(), "{}: {:.200}", run.ending, run.stderr.lines().last().unwrap_or_default());
    Ok(run)
}

/// Runs benchmarks/embedding/host.c on each. `mruby` is the prefix of an installation.
pub fn host(mruby: &Path) -> Result<bool> {
    cargo::build(Profile::Release, "balas-c")?;
    let measure = |define: &str, headers: &Path, library: &Path, churn: &str| -> Result<Vec<f64>> {
        let (source, program) =
            (project_root().join("benchmarks/embedding/host.c"), cargo::output(Profile::Release, "host")?);
        succeed(
            Command::new("cc")
                .args(["-O2", define, "-I"])
                .args([headers, &source, library])
                .args(["-lm", "-o"])
                .arg(&program),
        )?;
        succeed(Command::new(program).arg(churn))?.stdout.split_whitespace().map(|figure| Ok(figure.parse()?)).collect()
    };
    let ours = measure(
        "-DBALAS",
        &project_root().join("crates/c/include"),
        &cargo::output(Profile::Release, "libbalas_c.a")?,
        "100000",
    )?;
    let theirs = measure("-DMRUBY", &mruby.join("include"), &mruby.join("lib/libmruby.a"), "0")?;
    println!("\n{:<40}{:>10}{:>10}{:>8}", "host", "Balas", "mruby", "ratio");
    for (at, name, unit) in [
        (0, "open, 1 + 1 and close (us)", 1.0),
        (1, "each of 1,000 (KB resident)", 1024.0),
        (2, "call into Ruby (ns)", 1.0),
        (3, "call out of Ruby (ns)", 1.0),
    ] {
        println!("{name:<40}{:>10.1}{:>10.1}{:>7.2}x", ours[at] / unit, theirs[at] / unit, theirs[at] / ours[at]);
    }
    println!("{:<40}{:>10.1}", "gained over 100,000 (KB resident)", ours[4] / 1024.0);
    Ok(true)
}

/// Runs each of tests/runaways.tsv as a whole process, and compares it with one that does nothing.
pub fn limits(balas: &Path) -> Result<bool> {
    let run = |limit: &str, program: &str| {
        child::run(Command::new(balas).args(["--sandbox", limit, "-e", program]), PATIENCE)
    };
    let (idle, table) = (run("--max-time=1", "1")?, fs::read_to_string(project_root().join("tests/runaways.tsv"))?);
    let (mut sound, mut worst) = (true, [0.0; 2]);
    println!("\n{:<24}ms past --max-time=0.5, or peak % of --max-memory=64M", "limits");
    for line in table.lines().skip(1) {
        let [name, resource, program] = line.split('\t').collect::<Vec<_>>()[..] else { bail!("unreadable: {line}") };
        let is_time = resource == "time";
        let stopped = run(if is_time { "--max-time=0.5" } else { "--max-memory=64M" }, program)?;
        if !stopped.stderr.ends_with(&format!("reached its {resource} limit\n")) {
            println!("{name:<24}FAILED: {}: {:.200}", stopped.ending, stopped.stderr);
            sound = false;
            continue;
        }
        let (figure, unit) = match is_time {
            true => ((stopped.wall.as_secs_f64() - idle.wall.as_secs_f64()) * 1e3 - 500.0, " ms"),
            false => (stopped.peak_bytes.saturating_sub(idle.peak_bytes) as f64 / f64::from(64 << 20) * 100.0, "%"),
        };
        println!("{name:<24}{figure:>8.1}{unit}");
        worst[usize::from(is_time)] = figure.max(worst[usize::from(is_time)]);
    }
    println!("{:<24}{:>8.1} ms{:>8.1}%", "worst", worst[1], worst[0]);
    Ok(sound)
}

/// Runs the compute benchmarks that `mruby` can in a sandbox with no JIT.
pub fn interpreter(balas: &Path, mruby: &Path, benchmarks: &[Benchmark]) -> Result<bool> {
    let (prelude, mut ratios) =
        (fs::read_to_string(project_root().join("benchmarks/embedding/prelude.rb"))?, Vec::new());
    println!("\n{:<24}{:>10}{:>10}{:>8}", "mruby (ms of CPU)", "Balas", "mruby", "ratio");
    for Benchmark { name, kind, .. } in benchmarks.iter().filter(|benchmark| benchmark.group == "compute") {
        let Kind::Iterated { script, check, .. } = kind else { continue };
        let (program, source) = (tempfile::NamedTempFile::new()?, fs::read_to_string(script)?);
        fs::write(&program, format!("{prelude}{source}\nresult = $result\np(({check}))\n"))?;
        let time = |command: &mut Command| -> Result<(String, f64)> {
            let run = succeed(command.arg(program.path()))?;
            Ok((run.stdout.lines().last().context("it printed no result")?.into(), run.cpu.as_secs_f64() * 1e3))
        };
        let (expected, theirs) = match time(&mut Command::new(mruby.join("bin/mruby"))) {
            Ok(measured) => measured,
            Err(error) => {
                println!("{name:<24}mruby cannot run it: {error}");
                continue;
            }
        };
        let (checked, ours) = time(Command::new(balas).args(["--sandbox", "--disable-jit"])).context(name.clone())?;
        // mruby's floats have fewer bits.
        let is_close = checked
            .parse::<f64>()
            .ok()
            .zip(expected.parse::<f64>().ok())
            .is_some_and(|(a, b)| (a / b - 1.0).abs() < 1e-6);
        ensure!(checked == expected || is_close, "{name}: Balas gave {checked}, and mruby {expected}");
        println!("{name:<24}{ours:>10.1}{theirs:>10.1}{:>7.2}x", theirs / ours);
        ratios.push(theirs / ours);
    }
    ensure!(!ratios.is_empty(), "the mruby group needs --ruby-bench");
    println!("{:<44}{:>7.2}x", "geomean", super::geomean(ratios.into_iter()));
    Ok(true)
}
