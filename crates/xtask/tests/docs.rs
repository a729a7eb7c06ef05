//! The command lines in the docs, with stand-ins for the checkouts and the Rubies that they name.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const PAGES: [&str; 2] = [include_str!("../../../docs/development.md"), include_str!("../../../docs/performance.md")];

/// As a spec file's process, it passes 1,000 examples. As a benchmark's, it reports one second.
const RUBY: &str = r#"#!/bin/sh
if [ -n "$MSPEC_RUNNER" ]; then { printf 'pass \0\n%.0s' $(seq 1000); printf 'finish \0\n'; } >"$5"; fi
echo TIMES 1 1 1
"#;

/// Runs each example of `task`, and returns what they print.
fn examples_of(task: &str) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for folder in ["balas", "mspec", "ruby-bench", "spec/core/array", "spec/language"] {
        fs::create_dir_all(root.path().join(folder)).unwrap();
    }
    for file in ["spec/core/array/at_spec.rb", "spec/language/if_spec.rb", "ruby"] {
        fs::write(root.path().join(file), RUBY).unwrap();
    }
    fs::set_permissions(root.path().join("ruby"), fs::Permissions::from_mode(0o755)).unwrap();

    let lines = PAGES.iter().flat_map(|page| page.lines()).filter_map(|line| line.strip_prefix("cargo xtask "));
    let run = |line: &str| {
        let words = line.split(' ').map(|word| match word {
            "BALAS" | "RUBY" | "/path/to/ruby" => "../ruby",
            "PATH" => "../ruby-bench",
            _ => word,
        });
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.args(words).args(["--binary", "../ruby"]).current_dir(root.path().join("balas"));
        let output = xtask.output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    lines.filter(|line| line.starts_with(task)).map(run).collect()
}

#[test]
fn spec_counts_the_passes_of_the_files_named() {
    let [summary] = &examples_of("spec")[..] else { panic!("there is one example") };
    assert!(summary.split_whitespace().collect::<Vec<_>>().ends_with(&["total", "2000", "0", "0"]), "{summary}");
}

#[test]
fn bench_measures_the_groups_named() {
    let [compute, all] = &examples_of("bench")[..] else { panic!("there are two examples") };
    assert!(compute.contains("geomean of 10/10") && !compute.contains("library"), "{compute}");
    assert!(["10/10", "9/9", "8/8"].iter().all(|count| all.contains(count)), "{all}");
}
