//! Compiles the core library into the images that this crate links.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The parts of the `os` crate that a sandbox has. None of them may reach outside the process.
const HARMLESS: [&str; 4] = ["os/src/errno.rb", "os/src/error.rs", "os/src/fiber", "os/src/time"];
/// What stored bytecode relies on.
const BYTECODE: [&str; 3] = ["bytecode/src", "compiler/src", "core/src/runtime"];

fn main() {
    let has = |feature| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    let mut common = vec!["vm/src", "core/src", "balas/src/console"];
    common.extend(has("REGEXP").then_some("regexp/src"));
    let harmless = if has("STD") { &HARMLESS[..] } else { &[] };
    build_image("sandbox", &[&common, harmless, &["os/src/exit.rb", "balas/src/sandbox.rb"]].concat());
    if has("HOST") {
        stand_in_for_libruby();
        build_image("host", &[&common[..], &["os/src", "cext/src", "prism/src"]].concat());
    }
    let mut hasher = crc32fast::Hasher::new();
    BYTECODE.iter().for_each(|folder| hash_files(&watched(folder), &mut hasher));
    println!("cargo::rustc-env=BALAS_BYTECODE={:08x}", hasher.finalize());
}

fn watched(source: &str) -> PathBuf {
    println!("cargo::rerun-if-changed=../{source}");
    Path::new("..").join(source)
}

fn build_image(name: &str, sources: &[&str]) {
    let sources: Vec<PathBuf> = sources.iter().copied().map(watched).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    if let Err(faults) = balas_image::build(&sources, &out.join(name)) {
        faults.lines().for_each(|fault| println!("cargo::error={fault}, in the {name} image"));
    }
}

fn hash_files(path: &Path, hasher: &mut crc32fast::Hasher) {
    let Ok(entries) = fs::read_dir(path) else { return hasher.update(&fs::read(path).expect("a source is readable")) };
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a source is listed").path()).collect();
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|kind| kind == "rs" || kind == "rb"));
    paths.sort();
    paths.iter().for_each(|path| hash_files(path, hasher));
}

/// Extensions name libruby as a dependency, which an executable with its SONAME satisfies.
fn stand_in_for_libruby() {
    let exports = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it")).join("../cext/exports.list");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libruby.so.4.0");
    println!("cargo::rustc-link-arg-bins=-Wl,--dynamic-list={}", exports.display());
}
