//! Generated programs must print the same in every mode.

use std::path::Path;
use std::process::Command;

#[test]
fn the_modes_agree() {
    let compare = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/generated/compare.rb");
    let run = Command::new(env!("CARGO_BIN_EXE_balas")).arg(compare).arg("1..700").output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&run.stdout),
        "700 programs agree\n",
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
}
