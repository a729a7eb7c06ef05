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
    Dist,
    Setup,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Profile::Dev => "dev",
            Profile::Release => "release",
            Profile::Dist => "dist",
            Profile::Setup => "setup",
        }
    }
}

pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(project_root());
    cargo
}

pub fn build_balas(profile: Profile) -> Result<PathBuf> {
    build(profile, "balas")
}

/// Builds the command of a package and returns its path.
pub fn build(profile: Profile, package: &str) -> Result<PathBuf> {
    let status = command().args(["build", "--package", package, "--profile", profile.name()]).status()?;
    ensure!(status.success(), "{package} did not build");
    output(profile, package)
}

pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("xtask is not in Cargo's target folder")?.into())
}

/// Where Cargo puts `file`.
pub fn output(profile: Profile, file: &str) -> Result<PathBuf> {
    Ok(target_folder()?.join(if let Profile::Dev = profile { "debug" } else { profile.name() }).join(file))
}
