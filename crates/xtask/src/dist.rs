//! `cargo xtask dist`: a tarball of the two commands. The standard library is not in it, since it has its prefix
//! built in.

use std::fs;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::{project_root, trained};

pub fn main() -> Result<ExitCode> {
    let name = format!("balas-{}-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    let staging = tempfile::tempdir()?;
    let root = staging.path().join(&name);
    fs::create_dir_all(root.join("bin"))?;
    fs::copy(trained::build()?, root.join("bin/balas"))?;
    fs::copy(cargo::build(Profile::Setup, "balas-setup")?, root.join("bin/balas-setup"))?;

    let tarball = cargo::output(Profile::Dist, &format!("{name}.tar.gz"))?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(project_root().join(file), root.join(file))?;
    }
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", "--file"]).arg(&tarball).arg(name);
    ensure!(tar.current_dir(staging.path()).status()?.success(), "tar failed");
    println!("{}", tarball.display());
    Ok(ExitCode::SUCCESS)
}
