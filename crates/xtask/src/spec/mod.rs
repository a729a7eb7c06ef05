//! `cargo xtask spec`: runs ruby/spec and holds each file to its recorded number of passes.

mod run;
mod skipped;
mod table;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;
use walkdir::WalkDir;

use crate::cargo::{self, Profile};
use crate::child::Limits;
use crate::{existing, help, project_root};
use run::{Outcome, Runner};
use table::Table;

const USAGE: &str = "\
Usage: cargo xtask spec PATH [OPTIONS] [FOLDER or FILE...]

Runs the ruby/spec checkout at PATH, and fails if any file passes fewer examples than
spec/passes.tsv records. Folders and files are relative to PATH; the default is all the table covers.
The table assumes that BALAS_STDLIB names a Ruby 4.0 installation. What spec/skipped.txt lists is left out.

  --mspec PATH             The mspec checkout (default: beside PATH)
  --binary PATH            The Ruby to test (default: build balas)
  --stress=MODES           Passed to balas, as is --disable-jit
  --failures               Print each failing example with its message
  --update                 Record this run's passes in the table
  --reference-counts FILE  Passes per file of another Ruby, for percentages
  --jobs N                 Files run at once (default: one per core)
  --timeout SECONDS        Time limit for each file (default: 30)";

const MEMORY_LIMIT: u64 = 4 << 30;

struct Options {
    runner: Runner,
    selection: Vec<PathBuf>,
    reference: Option<Table>,
    jobs: usize,
    failures: bool,
    update: bool,
}

impl Options {
    fn parse(mut args: lexopt::Parser) -> Result<Self> {
        let (mut mspec, mut binary, mut reference) = (None, None, None);
        let (mut failures, mut update) = (false, false);
        let mut paths = Vec::<PathBuf>::new();
        let mut flags = Vec::<OsString>::new();
        let mut jobs = thread::available_parallelism()?;
        let mut seconds = 30;
        while let Some(arg) = args.next()? {
            match arg {
                Long("mspec") => mspec = Some(existing(args.value()?)?),
                Long("binary") => binary = Some(existing(args.value()?)?),
                Long("stress") => flags.push(format!("--stress={}", args.value()?.string()?).into()),
                Long("disable-jit") => flags.push("--disable-jit".into()),
                Long("failures") => failures = true,
                Long("update") => update = true,
                Long("reference-counts") => reference = Some(Table::read(args.value()?.as_ref())?),
                Long("jobs") | Short('j') => jobs = args.value()?.parse()?,
                Long("timeout") => seconds = args.value()?.parse()?,
                Long("help") | Short('h') => help(USAGE),
                Value(path) => paths.push(path.into()),
                _ => return Err(arg.unexpected().into()),
            }
        }
        ensure!(!paths.is_empty(), "name a ruby/spec checkout\n\n{USAGE}");
        let root = existing(paths.remove(0))?;
        let runner = Runner {
            mspec: mspec.map_or_else(|| existing(root.with_file_name("mspec")), Ok)?,
            binary: binary.map_or_else(|| cargo::build_balas(Profile::Dev), Ok)?,
            limits: Limits { time: Duration::from_secs(seconds), memory: Some(MEMORY_LIMIT) },
            root,
            flags,
        };
        Ok(Self { runner, selection: paths, reference, jobs: jobs.get(), failures, update })
    }
}

pub fn main(args: lexopt::Parser) -> Result<ExitCode> {
    let mut options = Options::parse(args)?;
    let table_path = project_root().join("spec/passes.tsv");
    let mut recorded = Table::read(&table_path)?;
    if options.selection.is_empty() {
        options.selection = recorded.top_folders().into_iter().map(PathBuf::from).collect();
    }

    let files = spec_files(&options.runner.root, &options.selection)?;
    let outcomes = run_all(&options, &files)?;
    summarise(&outcomes, options.reference.as_ref());

    let mut dropped = false;
    for (file, outcome) in &outcomes {
        if outcome.passes < recorded.passes(file) {
            println!("DROP {file}: {} passes, down from {}", outcome.passes, recorded.passes(file));
            dropped = true;
        }
        recorded.set(file, outcome.passes);
    }
    if options.update {
        recorded.write(&table_path)?;
    }
    Ok(if dropped && !options.update { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The spec files in `selection`, named relative to `root`.
fn spec_files(root: &Path, selection: &[PathBuf]) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for path in selection {
        for entry in WalkDir::new(existing(root.join(path))?) {
            let path = entry?.into_path();
            let name =
                path.strip_prefix(root).with_context(|| format!("{} is outside the checkout", path.display()))?;
            files.extend(name.to_str().filter(|name| name.ends_with("_spec.rb")).map(String::from));
        }
    }
    files.retain(|file| !skipped::has_file(file));
    ensure!(!files.is_empty(), "no spec files selected");
    files.sort();
    files.dedup();
    Ok(files)
}

fn run_all<'a>(options: &Options, files: &'a [String]) -> Result<BTreeMap<&'a str, Outcome>> {
    let queue = Mutex::new(files.iter());
    let take = || queue.lock().expect("no worker panics").next();
    let work = || {
        let mut done = Vec::new();
        while let Some(file) = take() {
            let outcome = options.runner.run(file)?;
            outcome.print(file, options.failures);
            done.push((file.as_str(), outcome));
        }
        anyhow::Ok(done)
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs).map(|_| scope.spawn(work)).collect();
        let mut outcomes = BTreeMap::new();
        for worker in workers {
            outcomes.extend(worker.join().expect("no worker panics")?);
        }
        Ok(outcomes)
    })
}

#[derive(Default)]
struct Tally {
    passes: u32,
    failures: usize,
    unfinished: u32,
    /// Our passes and the other Ruby's, in the files that it has a count for.
    compared: u32,
    reference: u32,
}

fn summarise(outcomes: &BTreeMap<&str, Outcome>, reference: Option<&Table>) {
    let mut folders = BTreeMap::<&str, Tally>::new();
    let mut total = Tally::default();
    for (file, outcome) in outcomes {
        let theirs = reference.map_or(0, |table| table.passes(file));
        for tally in [folders.entry(folder(file)).or_default(), &mut total] {
            tally.passes += outcome.passes;
            tally.failures += outcome.failures.len();
            tally.unfinished += u32::from(outcome.unfinished.is_some());
            tally.compared += if theirs > 0 { outcome.passes } else { 0 };
            tally.reference += theirs;
        }
    }
    println!("\n{:<28} {:>7} {:>7} {:>11}", "", "passed", "failed", "unfinished");
    for (name, tally) in folders.into_iter().chain([("total", total)]) {
        print!("{name:<28} {:>7} {:>7} {:>11}", tally.passes, tally.failures, tally.unfinished);
        if tally.reference > 0 {
            print!(" {:>6.1}% of {}", 100.0 * f64::from(tally.compared) / f64::from(tally.reference), tally.reference);
        }
        println!();
    }
}

/// The summary row for `file`: its folder, to a depth of two.
fn folder(file: &str) -> &str {
    file.match_indices('/').take(2).last().map_or(".", |(at, _)| &file[..at])
}
