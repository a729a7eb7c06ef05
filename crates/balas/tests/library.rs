//! Finding the standard library, and installing gems with it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const BALAS: &str = env!("CARGO_BIN_EXE_balas");

/// What a command prints on both streams.
fn printed(command: &mut Command) -> String {
    let output = command.env_remove("RUBYOPT").output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// A prefix whose only library file prints `name`.
fn make_prefix(prefix: PathBuf, name: &str) -> PathBuf {
    fs::create_dir_all(prefix.join("lib/ruby/4.0.0/x86_64-linux")).unwrap();
    fs::create_dir_all(prefix.join("bin")).unwrap();
    fs::write(prefix.join("lib/ruby/4.0.0/English.rb"), format!("print '{name}'")).unwrap();
    prefix
}

#[test]
fn looks_for_the_library_in_order() {
    let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (home, balas) = (home.path(), home.path().join("own/bin/balas"));
    fs::create_dir_all(home.join("own/bin")).unwrap();
    fs::hard_link(BALAS, &balas).unwrap();
    let found = |named: &Path| {
        let mut command = Command::new(&balas);
        command.env_clear().env("HOME", home).env("PATH", home.join("links")).env("BALAS_STDLIB", named);
        printed(command.args(["-e", "require 'English'"]))
    };
    let unset = Path::new("");
    assert!(found(unset).contains("run `balas-setup`) (LoadError)"), "{}", found(unset));

    let ruby = make_prefix(home.join("ruby"), "path").join("bin/ruby");
    fs::write(&ruby, "").unwrap();
    fs::create_dir(home.join("links")).unwrap();
    symlink(ruby, home.join("links/ruby")).unwrap();
    assert_eq!(found(unset), "path");
    make_prefix(home.join(".local/share/balas/4.0.6"), "data");
    assert_eq!(found(unset), "data");
    make_prefix(home.join("own"), "beside");
    assert_eq!(found(unset), "beside");
    assert_eq!(found(&make_prefix(home.join("named"), "named")), "named");
    assert!(found(&home.join("absent")).contains("which has no Ruby 4.0 library"));
}
