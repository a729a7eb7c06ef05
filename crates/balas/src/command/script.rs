//! Finding and reading the main script.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{env, fs};

use bstr::ByteSlice;

use crate::Refusal;
use crate::options::{Bytes, Options};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Inline,
    Stdin,
    File,
}

pub struct Script {
    pub name: Bytes,
    pub origin: Origin,
    pub text: Bytes,
    /// How many bytes come before the program, as in a script that is embedded in other text.
    pub start: usize,
}

impl Script {
    pub fn is_bytecode(&self) -> bool {
        self.origin != Origin::Inline && balas_bytecode::image::file::is_bytecode(&self.text)
    }

    /// Takes the script's name out of the arguments, and adds the switches on its `#!` line.
    pub fn read(options: &mut Options) -> Result<Script, Refusal> {
        if let Some(text) = options.inline.take() {
            return Ok(Script { name: b"-e".into(), origin: Origin::Inline, text, start: 0 });
        }
        let name = options.arguments.pop_front().unwrap_or(b"-".into());
        let name = if options.has('S') { search(name) } else { name };
        let origin = if name == b"-" { Origin::Stdin } else { Origin::File };
        let mut text = Vec::new();
        let read = match origin {
            Origin::Stdin => io::stdin().read_to_end(&mut text),
            _ => fs::File::open(OsStr::from_bytes(&name)).and_then(|mut file| file.read_to_end(&mut text)),
        };
        read.map_err(|error| Refusal::on_path(error, &name, "LoadError"))?;

        if balas_bytecode::image::file::is_bytecode(&text) {
            return Ok(Script { name, origin, text, start: 0 });
        }
        let is_ruby = |line: &[u8]| line.starts_with(b"#!") && line.contains_str("ruby");
        let first = text.lines().next().unwrap_or_default();
        let mut start = 0;
        if options.has('x') || first.starts_with(b"#!") && !is_ruby(first) && !first.contains_str("balas") {
            start = text.lines_with_terminator().take_while(|line| !is_ruby(line)).map(<[u8]>::len).sum();
            if start == text.len() {
                return Err(Refusal("no Ruby script found in input".into(), "LoadError"));
            }
        }
        options.read_shebang(text[start..].lines().next().unwrap_or_default())?;
        Ok(Script { name, origin, text, start })
    }
}

fn search(name: Bytes) -> Bytes {
    let folders = ["RUBYPATH", "PATH"].into_iter().filter_map(env::var_os);
    let listed = folders.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
    // The library's `gem`, `bundle` and `rake` come first, as those on PATH may be another Ruby's.
    let mut places = balas_os::load::library::find().map(|prefix| prefix.join("bin")).into_iter().chain(listed);
    let found = places.find_map(|folder| Some(folder.join(OsStr::from_bytes(&name))).filter(|path| path.is_file()));
    found.map_or(name, |path| path.into_os_string().into_vec())
}
