//! A build of `balas` that is optimised by a profile of its own runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Profile};
use crate::{library, project_root};

/// Code that none of these reaches is optimised for size.
const TRAINING: [&[&str]; 4] = [
    &["benchmarks/training.rb"],
    &["--disable-jit", "benchmarks/training.rb"],
    &["benchmarks/methods.rb"],
    &["benchmarks/programs/core_fiber_pipeline.rb"],
];

pub fn build() -> Result<PathBuf> {
    let profdata = profdata()?;
    let counts = tempfile::tempdir()?;
    let counting = build_with(&format!("-Cprofile-generate={}", counts.path().display()))?;
    library::ensure(&counting)?;
    for arguments in TRAINING {
        let mut run = Command::new(&counting);
        run.args(arguments).current_dir(project_root());
        ensure!(run.stdout(Stdio::null()).status()?.success(), "balas {} failed", arguments.join(" "));
    }
    let profile = cargo::output(Profile::Dist, "balas.profdata")?;
    let files = fs::read_dir(&counts)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let merged = Command::new(profdata).arg("merge").arg("--output").arg(&profile).args(files).status()?;
    ensure!(merged.success(), "the profiles were not merged");
    build_with(&format!("-Cprofile-use={}", profile.display()))
}

fn build_with(flag: &str) -> Result<PathBuf> {
    // Naming the target keeps the flag from build scripts. As a setting, it joins those of .cargo/config.toml.
    let (host, mut build) = (ask_rustc("host-tuple")?, cargo::command());
    build.args(["build", "--package", "balas", "--profile", "dist", "--target", &host]);
    build.arg(format!("--config=target.{host}.rustflags=[{flag:?}]"));
    ensure!(build.status()?.success(), "balas did not build with {flag}");
    Ok(cargo::target_folder()?.join(host).join("dist/balas"))
}

fn ask_rustc(fact: &str) -> Result<String> {
    let answer = Command::new("rustc").args(["--print", fact]).output()?.stdout;
    Ok(str::from_utf8(&answer)?.trim_end().into())
}

/// The toolchain's own, since the format of counts changes with LLVM.
fn profdata() -> Result<PathBuf> {
    let tool = Path::new(&ask_rustc("target-libdir")?).with_file_name("bin").join("llvm-profdata");
    tool.exists().then_some(tool).context("llvm-profdata is missing: run `rustup component add llvm-tools`")
}
