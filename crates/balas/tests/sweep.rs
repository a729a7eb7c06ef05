//! A quick, seeded part of `cargo xtask sweep`.

use std::path::Path;
use std::process::Command;

#[test]
fn no_core_method_crashes_or_hangs() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/sweep/sweep.rb");
    let folder = tempfile::tempdir().unwrap();
    let [seed, calls, share] = ["1", "20", "8"];
    let mut command = Command::new(env!("CARGO_BIN_EXE_balas"));
    let run = command.arg("--disable-gems").arg(script).arg(folder.path()).args([seed, calls, share]).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&[run.stdout, run.stderr].concat()));
}
