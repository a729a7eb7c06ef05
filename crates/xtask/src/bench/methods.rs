//! The `methods` group: one process for each Ruby times every core method in benchmarks/methods.rb.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::measure::{Engine, LIMITS};
use crate::{child, project_root};

pub const GROUP: &str = "methods";

struct Timing {
    name: String,
    nanoseconds: f64,
    checksum: String,
}

fn measure(engine: &Engine) -> Result<Vec<Timing>> {
    let mut command = Command::new(&engine.binary);
    command.env("LC_ALL", "C.UTF-8").args(engine.flag);
    let run = child::run(command.arg(project_root().join("benchmarks/methods.rb")), LIMITS)?;
    ensure!(run.ending.success(), "{}\n{:.2000}", run.ending, run.stderr);
    let parse = |line: &str| {
        let [name, time, checksum] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        Some(Timing { name: name.into(), nanoseconds: time.parse().ok()?, checksum: checksum.into() })
    };
    run.stdout.lines().map(|line| parse(line).with_context(|| format!("unreadable line: {line}"))).collect()
}

/// Prints each ratio, and tells whether every method gave CRuby's results.
pub fn report(balas: &Engine, reference: &Engine) -> Result<bool> {
    let (ours, theirs) = (measure(balas).context("on Balas")?, measure(reference).context("on CRuby")?);
    println!("\n{:<42}{:>12}{:>12}{:>8}", format!("{GROUP}, CPU (ns)"), "Balas", "CRuby", "ratio");
    let mut ratios = Vec::new();
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let ratio = theirs.nanoseconds / ours.nanoseconds;
        if ours.checksum == theirs.checksum {
            println!("{:<42}{:>12.1}{:>12.1}{ratio:>7.2}x", ours.name, ours.nanoseconds, theirs.nanoseconds);
            ratios.push((ratio, &ours.name));
        } else {
            println!("{:<42}FAILED: the results differ", ours.name);
        }
    }
    let mean = super::geomean(ratios.iter().map(|it| it.0));
    let (lowest, name) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)).context("no method was measured")?;
    println!("geomean of {}/{}: {mean:.2}x, lowest: {lowest:.2}x ({name})", ratios.len(), theirs.len());
    Ok(ratios.len() == theirs.len())
}
