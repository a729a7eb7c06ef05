//! Finding the files that a shell pattern names.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::fnmatch::{self, Flags};

enum Step<'a> {
    Name(Vec<u8>),
    Wildcard(&'a [u8]),
    /// `**/`
    AnyDepth,
}

struct Entry {
    name: Vec<u8>,
    /// A link to a folder is not one.
    is_folder: bool,
}

struct Walk<'a> {
    base: &'a Path,
    /// Whether `**/` finds the base itself, as `/`.
    has_base: bool,
    flags: Flags,
    found: Vec<Vec<u8>>,
}

/// The paths under `base` that match `pattern`, sorted within each alternative of its braces.
pub fn glob(pattern: &[u8], base: Option<&Path>, flags: Flags) -> Vec<Vec<u8>> {
    let mut walk = Walk {
        base: base.unwrap_or(".".as_ref()),
        has_base: base.is_some() && !pattern.is_empty(),
        flags: flags - Flags::CASEFOLD,
        found: Vec::new(),
    };
    for pattern in fnmatch::expand_braces(pattern, flags) {
        let start = walk.found.len();
        walk.visit(b"", &steps(&pattern, flags), true);
        walk.found[start..].sort_by(|a, b| by_parts(a, b));
    }
    walk.found.dedup_by(|a, b| a == b && !pattern.contains(&b'{'));
    walk.found
}

/// Orders paths as a walk in order of names meets them.
fn by_parts(a: &[u8], b: &[u8]) -> Ordering {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let rank = |path: &[u8]| path.get(same).map(|&byte| (byte != b'/', byte));
    rank(a).cmp(&rank(b))
}

fn steps(pattern: &[u8], flags: Flags) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut parts = pattern.split_str("/").peekable();
    while let Some(part) = parts.next() {
        let inner = parts.peek().is_some();
        match part {
            b"" | b"**" if inner && matches!(steps.last(), Some(Step::AnyDepth)) => {}
            b"**" if inner => steps.push(Step::AnyDepth),
            _ => steps.push(fnmatch::plain_name(part, flags).map_or(Step::Wildcard(part), Step::Name)),
        }
    }
    steps
}

impl Walk<'_> {
    /// Follows `steps` from `folder`, which is empty or ends in a separator.
    /// Wildcards see `.` only while `literal`, that is, before any has matched.
    fn visit(&mut self, folder: &[u8], steps: &[Step], literal: bool) {
        let Some((step, rest)) = steps.split_first() else { return };
        match step {
            Step::Name(name) if rest.is_empty() => {
                let path = [folder, name].concat();
                if path.is_empty() && self.has_base {
                    return self.found.push(b"/".into());
                }
                if !path.is_empty() && self.locate(&path).symlink_metadata().is_ok() {
                    self.found.push(path);
                }
            }
            Step::Name(name) => self.visit(&[folder, name, b"/"].concat(), rest, literal),
            Step::Wildcard(pattern) => self.select(folder, &self.entries(folder), pattern, rest, literal),
            Step::AnyDepth => {
                let (entries, literal) = (self.entries(folder), literal && self.flags.contains(Flags::DOTMATCH));
                match rest {
                    [Step::Wildcard(pattern), rest @ ..] => self.select(folder, &entries, pattern, rest, literal),
                    _ => self.visit(folder, rest, literal),
                }
                for entry in entries.iter().filter(|entry| entry.is_folder) {
                    if !self.flags.hides(&entry.name) {
                        self.visit(&[folder, &entry.name, b"/"].concat(), steps, false);
                    }
                }
            }
        }
    }

    fn select(&mut self, folder: &[u8], entries: &[Entry], pattern: &[u8], rest: &[Step], with_dot: bool) {
        let dot = (with_dot && self.locate(folder).is_dir()).then_some(&b"."[..]);
        for name in dot.into_iter().chain(entries.iter().map(|entry| &entry.name[..])) {
            match rest {
                _ if !fnmatch::matches_name(pattern, name, self.flags) => {}
                [] => self.found.push([folder, name].concat()),
                _ => self.visit(&[folder, name, b"/"].concat(), rest, false),
            }
        }
    }

    fn locate(&self, path: &[u8]) -> PathBuf {
        self.base.join(OsStr::from_bytes(path))
    }

    fn entries(&self, folder: &[u8]) -> Vec<Entry> {
        let entries = fs::read_dir(self.locate(folder)).into_iter().flatten().flatten();
        let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        entries.map(|entry| Entry { name: entry.file_name().into_vec(), is_folder: is_folder(&entry) }).collect()
    }
}
