//! Generated programs must print the same when interpreted and when compiled.

use std::path::Path;
use std::process::Command;

fn balas(flag: &str, script: &Path, arguments: &[&str]) -> String {
    let run =
        Command::new(env!("CARGO_BIN_EXE_balas")).args(["-W0", flag]).arg(script).args(arguments).output().unwrap();
    assert!(run.status.success(), "{flag} {}: {}", script.display(), String::from_utf8_lossy(&run.stderr));
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn the_tiers_agree() {
    let generator = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/generated/generator.rb");
    for seed in ["1", "2", "70", "73"] {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated_{seed}.rb"));
        std::fs::write(&program, balas("--disable-jit", &generator, &[seed])).unwrap();
        let interpreted = balas("--disable-jit", &program, &[]);
        assert_eq!(interpreted.lines().count(), 300);
        assert!(interpreted == balas("--stress=jit", &program, &[]), "seed {seed}");
    }
}
