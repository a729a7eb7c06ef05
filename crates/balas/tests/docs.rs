//! The `console` examples in the pages on embedding. Their Rust examples are doctests.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn commands_print_what_the_pages_show() {
    let programs = Path::new(env!("CARGO_BIN_EXE_balas")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    for page in ["sandbox.md", "devices.md"] {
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
