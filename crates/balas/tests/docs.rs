//! The examples in the docs. Those in Rust on embedding are doctests, and `balas-c` runs the one in C.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn commands_print_what_the_pages_show() {
    let programs = Path::new(env!("CARGO_BIN_EXE_balas")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    for page in ["sandbox.md", "devices.md", "diagnostics.md"] {
        let (text, folder) = (fs::read_to_string(format!("../../docs/{page}")).unwrap(), tempfile::tempdir().unwrap());
        let blocks = text.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
        let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
        assert!(!examples.is_empty());
        for example in examples {
            let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec 2>&1; {line}")]).env("PATH", &path).current_dir(&folder);
            assert_eq!(String::from_utf8(shell.output().unwrap().stdout).unwrap().trim_end(), shown, "{line}");
        }
    }
}

#[test]
fn the_fuzzers_seeds_are_written_for_each_target() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("seed.rb");
    fs::copy("../../fuzz/seed.rb", &script).unwrap();
    assert!(Command::new(env!("CARGO_BIN_EXE_balas")).arg(script).status().unwrap().success());
    for target in ["marshal", "regexp", "pack", "sprintf", "strftime", "numbers"] {
        assert!(folder.path().join("corpus").join(target).join("seed0").exists(), "{target}");
    }
}

#[test]
fn the_example_of_a_core_method_is_the_real_one() {
    let page = include_str!("../../../docs/core-library.md");
    let example = page.split_once("```rust\n").unwrap().1.split_once("```").unwrap().0;
    assert!(include_str!("../../core/src/string/bytes.rs").contains(example));
}

#[test]
fn the_example_programs_print_what_cruby_does() {
    let files = fs::read_dir("../../examples").unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = files.filter(|path| path.extension().is_some_and(|kind| kind == "rb")).collect();
    assert!(!scripts.is_empty());
    for script in scripts {
        let run = Command::new(env!("CARGO_BIN_EXE_balas")).arg(&script).output().unwrap();
        assert_eq!(String::from_utf8(run.stdout).unwrap(), fs::read_to_string(script.with_extension("out")).unwrap());
    }
}
