//! Building the project with the Cargo that started us.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::project_root;

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(project_root());
    cargo
}

/// Builds the `balas` command and returns its path.
pub fn build_balas(profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    let status = command().args(["build", "--package", "balas", "--profile", name]).status()?;
    ensure!(status.success(), "balas did not build");
    let xtask = env::current_exe()?;
    let target = xtask.ancestors().nth(2).context("xtask is not in Cargo's target folder")?;
    Ok(target.join(folder).join("balas"))
}
