//! Compiles the core library into the image that this crate links.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    let host = env::var_os("CARGO_FEATURE_HOST").is_some();
    let mut crates = vec!["vm", "core"];
    if host {
        stand_in_for_libruby();
        crates.extend(["regexp", "os", "prism"]);
    }
    let sources: Vec<PathBuf> = crates.iter().map(|name| Path::new("..").join(name).join("src")).collect();
    for folder in &sources {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    if let Err(faults) = balas_image::build(&sources, &out) {
        faults.lines().for_each(|fault| println!("cargo::error={fault}"));
    }
}

/// Extensions name libruby as a dependency, which an executable with its SONAME satisfies.
fn stand_in_for_libruby() {
    let exports = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it")).join("../cext/exports.list");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libruby.so.4.0");
    println!("cargo::rustc-link-arg-bins=-Wl,--dynamic-list={}", exports.display());
}
