//! `cargo xtask mcu`: builds the example firmware and runs it under QEMU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, ensure};
use lexopt::prelude::*;

use crate::cargo::{self, Profile};
use crate::child::{self, Limits};
use crate::{existing, help, project_root};

const USAGE: &str = "\
Usage: cargo xtask mcu [OPTIONS]

Builds crates/firmware, runs it with qemu-system-riscv32 and checks what it prints. It needs
`rustup target add riscv32imc-unknown-none-elf`, or --build-std.

  --binary PATH  The balas that compiles the firmware's Ruby (default: build it)
  --build-std    Compile core and alloc for the target, from the rust-src component";

const TARGET: &str = "riscv32imc-unknown-none-elf";

pub fn main(mut args: lexopt::Parser) -> Result<ExitCode> {
    let (mut binary, mut build_std) = (None, false);
    while let Some(arg) = args.next()? {
        match arg {
            Long("binary") => binary = Some(existing(args.value()?)?),
            Long("build-std") => build_std = true,
            Long("help") | Short('h') => help(USAGE),
            _ => return Err(arg.unexpected().into()),
        }
    }
    let (folder, program) = (project_root().join("crates/firmware"), cargo::output(Profile::Dev, "blink.bin")?);
    let mut compile = Command::new(binary.map_or_else(|| cargo::build_balas(Profile::Dev), Ok)?);
    let mut option = std::ffi::OsString::from("--compile=");
    option.push(&program);
    ensure!(compile.current_dir(&folder).arg(option).arg("blink.rb").status()?.success(), "blink.rb did not compile");

    let mut qemu = Command::new("qemu-system-riscv32");
    qemu.args("-M virt -bios none -nic none -display none -monitor none -serial stdio -kernel".split(' '));
    qemu.arg(build(&program, build_std)?);
    let run = child::run(&mut qemu, Limits { time: Duration::from_secs(180), memory: None })?;
    print!("{}{}", run.stdout, run.stderr);
    ensure!(run.ending.success(), "the firmware failed: {}", run.ending);
    // The board adds its figures, on lines that start with `#`.
    let printed = run.stdout.lines().filter(|line| !line.starts_with('#'));
    ensure!(printed.eq(fs::read_to_string(folder.join("blink.out"))?.lines()), "that differs from blink.out");
    Ok(ExitCode::SUCCESS)
}

/// Builds the firmware around the bytecode in `program`, and returns its path.
fn build(program: &Path, build_std: bool) -> Result<PathBuf> {
    // A folder apart, so that a build of the host need not wait for it.
    let target = cargo::target_folder()?.join("firmware");
    let mut cargo = cargo::command();
    cargo.env("BALAS_PROGRAM", program).env("CARGO_TARGET_DIR", &target);
    cargo.args("build --locked --package balas-firmware --features device --profile device --target".split(' '));
    cargo.arg(TARGET);
    if build_std {
        cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=core,alloc");
    }
    ensure!(cargo.status()?.success(), "the firmware did not build");
    Ok(target.join(TARGET).join("device/firmware"))
}
