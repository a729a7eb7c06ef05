//! Finding the files that a shell pattern names.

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

struct Walk<'a> {
    base: &'a Path,
    flags: Flags,
    found: Vec<Vec<u8>>,
}

/// The paths under `base` that match `pattern`, sorted within each alternative of its braces.
pub fn glob(pattern: &[u8], base: &Path, flags: Flags) -> Vec<Vec<u8>> {
    let mut walk = Walk { base, flags: flags - Flags::CASEFOLD, found: Vec::new() };
    for pattern in fnmatch::expand_braces(pattern, flags) {
        let start = walk.found.len();
        walk.visit(b"", &steps(&pattern, flags), true);
        walk.found[start..].sort_by(|a, b| a.split_str("/").cmp(b.split_str("/")));
    }
    walk.found.dedup_by(|a, b| a == b && !pattern.contains(&b'{'));
    walk.found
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
                if !path.is_empty() && self.locate(&path).symlink_metadata().is_ok() {
                    self.found.push(path);
                }
            }
            Step::Name(name) => self.visit(&[folder, name, b"/"].concat(), rest, literal),
            Step::Wildcard(pattern) => {
                for (name, _) in self.entries(folder, literal) {
                    if !fnmatch::matches_name(pattern, &name, self.flags) {
                        continue;
                    }
                    match rest {
                        [] => self.found.push([folder, &name].concat()),
                        _ => self.visit(&[folder, &name, b"/"].concat(), rest, false),
                    }
                }
            }
            Step::AnyDepth => {
                self.visit(folder, rest, literal && self.flags.contains(Flags::DOTMATCH));
                for (name, kind) in self.entries(folder, false) {
                    if kind.is_some_and(|kind| kind.is_dir()) && !self.flags.hides(&name) {
                        self.visit(&[folder, &name, b"/"].concat(), steps, false);
                    }
                }
            }
        }
    }

    fn locate(&self, path: &[u8]) -> PathBuf {
        self.base.join(OsStr::from_bytes(path))
    }

    fn entries(&self, folder: &[u8], with_dot: bool) -> Vec<(Vec<u8>, Option<fs::FileType>)> {
        let Ok(entries) = fs::read_dir(self.locate(folder)) else { return Vec::new() };
        let named = entries.flatten().map(|entry| (entry.file_name().into_vec(), entry.file_type().ok()));
        with_dot.then(|| (b".".to_vec(), None)).into_iter().chain(named).collect()
    }
}
