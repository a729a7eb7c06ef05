//! Runs every tests/ruby/**/NAME.rb in every mode, and compares what it prints with NAME.out.
//!
//! A script's first line may say `no-gc-stress`, if it is too heavy to collect at every chance.
//! Some need the standard library, which `cargo xtask test` installs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

const MODES: [(&str, Option<&str>); 5] = [
    ("default", None),
    ("interpreter", Some("--disable-jit")),
    ("stress-gc", Some("--stress=gc")),
    ("stress-jit", Some("--stress=jit")),
    ("stress-args", Some("--stress=args")),
];

/// Far above any test's need; it turns a hang into a failure.
const TIME_LIMIT: &str = "120s";

fn main() -> std::io::Result<std::process::ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ruby");
    let mut trials = Vec::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let script = entry?.into_path();
        // Fixtures are the only scripts with no expected output.
        if script.extension().is_none_or(|it| it != "rb") || script.iter().any(|part| part == "fixtures") {
            continue;
        }
        let source = fs::read(&script)?;
        let marked = |marker| String::from_utf8_lossy(&source).lines().next().is_some_and(|line| line.contains(marker));
        let name = script.strip_prefix(&root).unwrap_or(&script).with_extension("");
        for (mode, flag) in MODES.into_iter().filter(|(mode, _)| !(*mode == "stress-gc" && marked("no-gc-stress"))) {
            let script = script.clone();
            let trial = Trial::test(format!("{}::{mode}", name.display()), move || check(script, flag));
            trials.push(trial);
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check(script: PathBuf, flag: Option<&str>) -> Result<(), Failed> {
    let expected = fs::read(script.with_extension("out")).map_err(|error| format!("no expected output: {error}"))?;
    let run = Command::new("timeout")
        .args(["--signal=KILL", TIME_LIMIT, env!("CARGO_BIN_EXE_balas")])
        .args(flag)
        .args(script.file_name())
        .current_dir(script.parent().ok_or("a script is in a folder")?)
        .env("LC_ALL", "C.UTF-8")
        .env_remove("RUBYOPT")
        .stdin(Stdio::null())
        .output()?;
    if run.status.success() && run.stdout == expected {
        return Ok(());
    }
    let [expected, actual, stderr] = [&expected, &run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let diff =
        similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("expected", "actual").to_string();
    Err(format!("{}\n{diff}{stderr}", run.status).into())
}
