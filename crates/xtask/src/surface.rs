//! `cargo xtask surface`: the core methods and constants that Balas lacks or declares otherwise.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;

use crate::cargo::{self, Profile};
use crate::{existing, help, project_root};

const USAGE: &str = "\
Usage: cargo xtask surface [OPTIONS]

Lists each core method, constant and global of a reference Ruby that Balas lacks, or that has another
arity, visibility, owner or class, and fails if there is any. A method that only raises
NotImplementedError counts as missing. RubyVM, Ruby::Box and the few private names in
spec/surface.rb are left out.

  --ruby PATH    The reference Ruby (default: ruby)
  --binary PATH  The balas to check (default: build it)
  --extra        Also list what only Balas has";

pub fn main(mut args: lexopt::Parser) -> Result<ExitCode> {
    let (mut ruby, mut binary, mut extra) = (PathBuf::from("ruby"), None, false);
    while let Some(arg) = args.next()? {
        match arg {
            Long("ruby") => ruby = existing(args.value()?)?,
            Long("binary") => binary = Some(existing(args.value()?)?),
            Long("extra") => extra = true,
            Long("help") | Short('h') => help(USAGE),
            _ => return Err(arg.unexpected().into()),
        }
    }
    let theirs = list(&ruby)?;
    let ours = list(&binary.map_or_else(|| cargo::build_balas(Profile::Dev), Ok)?)?;
    let differing: Vec<_> = theirs.iter().filter(|&(name, wanted)| ours.get(name) != Some(wanted)).collect();
    for &(name, wanted) in &differing {
        println!("{name}: {} (CRuby: {wanted})", ours.get(name).map_or("missing", String::as_str));
    }
    for (name, found) in ours.iter().filter(|&(name, _)| extra && !theirs.contains_key(name)) {
        println!("{name}: {found} (only in Balas)");
    }
    println!("{} of {} are missing or differ", differing.len(), theirs.len());
    Ok(if differing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn list(ruby: &Path) -> Result<BTreeMap<String, String>> {
    let output = Command::new(ruby).arg("--disable-gems").arg(project_root().join("spec/surface.rb")).output();
    let output = output.with_context(|| format!("cannot run {}", ruby.display()))?;
    ensure!(output.status.success(), "{} failed:\n{}", ruby.display(), String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout)?;
    Ok(listing.lines().filter_map(|line| line.split_once('\t')).map(|(name, it)| (name.into(), it.into())).collect())
}
