//! Installing the standard library for a `balas` that finds none.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};

pub fn ensure(balas: &Path) -> Result<()> {
    let finds_one = || Command::new(balas).args(["--disable=rubyopt", "-rEnglish", "-e", ""]).output();
    if !finds_one()?.status.success() {
        let setup = cargo::build(Profile::Setup, "balas-setup")?;
        ensure!(Command::new(setup).status()?.success(), "the standard library was not installed");
        let retry = finds_one()?;
        ensure!(retry.status.success(), "{}", String::from_utf8_lossy(&retry.stderr));
    }
    Ok(())
}
