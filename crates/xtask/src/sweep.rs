//! `cargo xtask sweep`: calls every core method with hostile values.

use std::process::{Command, ExitCode};

use anyhow::Result;
use lexopt::prelude::*;

use crate::cargo::{self, Profile};
use crate::{existing, forward, help, project_root};

const USAGE: &str = "\
Usage: cargo xtask sweep [OPTIONS] [PATTERN]

Calls each core method whose name, such as Array#fill, matches PATTERN, with wrong types, huge and
negative sizes, frozen and recursive values, and blocks and conversions that change the receiver.
Prints each call that crashes or hangs, and fails if there is any. Files are touched only in a
temporary folder, and methods that signal or spawn are left out.

  --seed N       Which calls are made (default: 1)
  --calls N      Calls of each method on each receiver (default: 100)
  --binary PATH  The balas to sweep (default: build it)";

pub fn main(mut args: lexopt::Parser) -> Result<ExitCode> {
    let (mut seed, mut calls, mut binary, mut pattern) = (1u32, 100u32, None, None);
    while let Some(arg) = args.next()? {
        match arg {
            Long("seed") => seed = args.value()?.parse()?,
            Long("calls") => calls = args.value()?.parse()?,
            Long("binary") => binary = Some(existing(args.value()?)?),
            Long("help") | Short('h') => help(USAGE),
            Value(text) if pattern.is_none() => pattern = Some(text),
            _ => return Err(arg.unexpected().into()),
        }
    }
    let mut command = Command::new(binary.map_or_else(|| cargo::build_balas(Profile::Dev), Ok)?);
    let folder = tempfile::tempdir()?;
    command.arg("--disable-gems").arg(project_root().join("tests/sweep/sweep.rb")).arg(folder.path());
    forward(command.args([seed, calls, 1].map(|number| number.to_string())).args(pattern))
}
