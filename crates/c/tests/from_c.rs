//! The header, and C programs built against each library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let header = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate().unwrap();
    assert!(!header.write_to_file("include/balas.h"), "include/balas.h was out of date, and has been rewritten");
}

/// The latest build of a library. Cargo leaves one that it built for a test in a folder beside the test's own.
fn built(library: &str) -> PathBuf {
    let folders = fs::read_dir(env::current_exe().unwrap().ancestors().nth(3).unwrap()).unwrap();
    let builds = folders.map(|folder| folder.unwrap().path().join("out").join(library)).filter(|path| path.exists());
    builds.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

/// What the program prints when it is linked with `library`.
fn run(source: &str, library: &str) -> String {
    let name = format!("{}-{library}", Path::new(source).file_stem().unwrap().display());
    let (program, library) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), built(library));
    let mut compile = Command::new("cc");
    compile.args(["-std=c99", "-Wall", "-Werror", "-Iinclude", source]).arg(library).args(["-lm", "-o"]).arg(&program);
    assert!(compile.status().unwrap().success());
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_example_runs_with_either_library() {
    let expected = fs::read_to_string("../../examples/c/accounts.out").unwrap();
    for library in ["libbalas_c.a", "libbalas_c.so"] {
        assert_eq!(run("../../examples/c/accounts.c", library), expected);
    }
}

#[test]
fn the_example_in_the_docs_runs() {
    let page = fs::read_to_string("../../docs/embedding.md").unwrap();
    let source = format!("{}/page.c", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&source, page.split_once("```c\n").unwrap().1.split_once("```").unwrap().0).unwrap();
    assert_eq!(run(&source, "libbalas_c.so"), "55\n");
}

#[test]
fn the_other_functions_work() {
    assert_eq!(run("tests/rest.c", "libbalas_c.so"), "");
}
