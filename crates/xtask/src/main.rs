//! Development commands, run as `cargo xtask COMMAND`.

mod bench;
mod cargo;
mod child;
mod spec;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use lexopt::Arg;

use cargo::Profile;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  run [ARGS...]     Build balas and run it with ARGS
  test [FILTER...]  Run the Rust and Ruby tests
  spec PATH ...     Run a ruby/spec checkout (see spec --help)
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
            Some("run") => forward(Command::new(cargo::build_balas(Profile::Release)?).args(args.raw_args()?)),
            Some("test") => forward(cargo::command().args(["test", "--workspace", "--"]).args(args.raw_args()?)),
            Some("spec") => spec::main(args),
            Some("bench") => bench::main(args),
            _ => bail!("unknown command {}\n\n{USAGE}", name.display()),
        },
        None | Some(Arg::Short('h') | Arg::Long("help")) => help(USAGE),
        Some(other) => Err(other.unexpected().into()),
    }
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
