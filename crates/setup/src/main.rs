//! `balas-setup` installs upstream's standard library, bundled gems and headers for Balas.

mod download;
mod install;
mod packages;
mod relocate;

use std::env;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;

const USAGE: &str = "\
Usage: balas-setup [OPTIONS] [FOLDER]

Installs Ruby's standard library in your data folder, where balas finds it.

With FOLDER, makes that a whole Ruby for rbenv, chruby, mise or PATH: the library, a copy of
balas as bin/ruby, and gem, bundle, irb and rake. Run it again to update the copy.

  --channel URL  A mirror of conda-forge, or a folder laid out like one
  --balas PATH   The balas to copy (default: the one beside balas-setup)";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("balas-setup: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let (mut channel, mut balas, mut folder) = (packages::CHANNEL.to_owned(), None, None);
    let mut args = lexopt::Parser::from_env();
    while let Some(arg) = args.next()? {
        match arg {
            Long("channel") => channel = args.value()?.string()?,
            Long("balas") => balas = Some(PathBuf::from(args.value()?)),
            Long("help") | Short('h') => {
                println!("{USAGE}");
                return Ok(());
            }
            Value(name) if folder.is_none() => folder = Some(path::absolute(name)?.components().collect::<PathBuf>()),
            _ => return Err(arg.unexpected().into()),
        }
    }
    ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "the library is packaged for x86-64 Linux only");
    ensure!(balas.is_none() || folder.is_some(), "--balas needs a FOLDER to copy it to");

    let (prefix, balas) = match folder {
        Some(folder) => (folder, Some(balas.unwrap_or(env::current_exe()?.with_file_name("balas")))),
        None => (dirs::data_dir().context("there is no home folder; set XDG_DATA_HOME")?.join("balas/4.0.6"), None),
    };
    if let Some(balas) = &balas {
        ensure!(balas.is_file(), "there is no {}; name it with --balas", balas.display());
    }
    install::install(&channel, packages::LIBRARY, &prefix, balas.as_deref())
        .with_context(|| format!("cannot install in {}", prefix.display()))?;
    eprintln!("{} is in {}", if balas.is_some() { "Ruby" } else { "The standard library" }, prefix.display());
    Ok(())
}
