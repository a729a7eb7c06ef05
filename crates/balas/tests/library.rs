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

#[test]
fn builds_a_native_gem_under_a_prefix_that_needs_quoting() {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (folder, prefix) = (folder.path(), folder.path().join("my rubies"));
    let installed = printed(Command::new(BALAS).args(["-e", "print RbConfig::TOPDIR"]));
    fs::create_dir(&prefix).unwrap();
    for part in ["bin", "include", "lib"] {
        symlink(Path::new(&installed).join(part), prefix.join(part)).unwrap();
    }
    let files = [
        (
            "hello.gemspec",
            "Gem::Specification.new('hello', '1') { it.summary = it.author = '-'; it.files = Dir['ext/*']
            it.extensions = 'ext/extconf.rb' }",
        ),
        ("ext/extconf.rb", "require 'mkmf'; have_func('rb_str_new'); have_func('rb_absent'); create_makefile('hello')"),
        (
            "ext/hello.c",
            "#include <ruby.h>
            #if defined(HAVE_RB_STR_NEW) && !defined(HAVE_RB_ABSENT)
            void Init_hello(void) { rb_define_global_const(\"HELLO\", INT2FIX(42)); }
            #endif",
        ),
    ];
    fs::create_dir(folder.join("ext")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    let run = |arguments: &[&str]| {
        let mut command = Command::new(BALAS);
        command.current_dir(folder).env("HOME", folder).env("GEM_HOME", folder.join("gems"));
        printed(command.env("BALAS_STDLIB", &prefix).args(arguments))
    };
    run(&["-S", "gem", "build", "hello.gemspec"]);
    let log = run(&["-S", "gem", "install", "--norc", "--local", "--no-document", "hello-1.gem"]);
    assert_eq!(run(&["-rhello", "-e", "print HELLO"]), "42", "{log}");
}
