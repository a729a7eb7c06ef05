//! Development commands, run as `cargo xtask COMMAND`.

mod bench;
mod cargo;
mod child;
mod dist;
mod library;
mod mcu;
mod spec;
mod surface;
mod sweep;
mod trained;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use lexopt::Arg;

use cargo::Profile;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  run [ARGS...]     Build balas and run it with ARGS
  test [FILTER...]  Run the Rust and Ruby tests
  dist              Pack balas and balas-setup into a tarball
  mcu               Build the example firmware and run it under QEMU
  spec PATH ...     Run a ruby/spec checkout (see spec --help)
  surface ...       List the core methods that differ from CRuby's (see surface --help)
  sweep ...         Call every core method with hostile values (see sweep --help)
  bench ...         Compare speed and memory with CRuby (see bench --help)";

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch() -> Result<ExitCode> {
    let mut args = lexopt::Parser::from_env();
    match args.next()? {
        Some(Arg::Value(name)) => match name.to_str() {
            Some("run") => {
                let balas = cargo::build_balas(Profile::Release)?;
                // Programs that use only core run without it.
                library::ensure(&balas).unwrap_or_else(|error| eprintln!("xtask: {error:#}"));
                forward(Command::new(balas).args(args.raw_args()?))
            }
            Some("test") => test(args.raw_args()?.collect()),
            Some("dist") => dist::main(),
            Some("mcu") => mcu::main(args),
            Some("spec") => spec::main(args),
            Some("surface") => surface::main(args),
            Some("sweep") => sweep::main(args),
            Some("bench") => bench::main(args),
            _ => bail!("unknown command {}\n\n{USAGE}", name.display()),
        },
        None | Some(Arg::Short('h') | Arg::Long("help")) => help(USAGE),
        Some(other) => Err(other.unexpected().into()),
    }
}

/// `balas-setup` is tested apart, in the profile that builds its many dependencies quickly.
fn test(filters: Vec<OsString>) -> Result<ExitCode> {
    let rest = ["test", "--workspace", "--exclude", "balas-setup"];
    ensure!(cargo::command().args(rest).arg("--no-run").status()?.success(), "the tests did not build");
    library::ensure(&cargo::output(Profile::Dev, "balas")?)?;
    for selection in [&rest[..], &["test", "--package", "balas-setup", "--profile", "setup"]] {
        if !cargo::command().args(selection).arg("--").args(&filters).status()?.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn help(text: &str) -> ! {
    println!("{text}");
    std::process::exit(0)
}

/// Runs `command` and takes its exit status as our own.
fn forward(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask lives in crates/")
}

/// The absolute form of a path the user gave, which must exist.
fn existing(path: impl AsRef<Path>) -> Result<std::path::PathBuf> {
    let path = path.as_ref();
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}
