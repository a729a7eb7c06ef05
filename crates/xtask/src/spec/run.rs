//! Running one spec file in a process of its own.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::child::{self, Limits};
use crate::project_root;

pub struct Runner {
    pub root: PathBuf,
    pub mspec: PathBuf,
    pub binary: PathBuf,
    pub flags: Vec<OsString>,
    pub limits: Limits,
}

#[derive(Default, PartialEq, Debug)]
pub struct Outcome {
    pub passes: u32,
    /// Each failure's description, message and backtrace.
    pub failures: Vec<String>,
    pub unfinished: Option<Unfinished>,
}

/// How a process ended before its last example.
#[derive(Default, PartialEq, Debug)]
pub struct Unfinished {
    ending: String,
    last_example: String,
    stderr: String,
}

impl Runner {
    pub fn run(&self, file: &str) -> Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let journal = scratch.path().join("journal");
        fs::write(&journal, "")?;
        let mut command = Command::new(&self.binary);
        command
            .args(&self.flags)
            .arg("-I")
            .arg(self.mspec.join("lib"))
            .arg(project_root().join("spec/driver.rb"))
            .args([self.root.join(file), journal.clone()])
            .args(super::skipped::examples(file))
            .current_dir(&self.root)
            .env("LC_ALL", "C.UTF-8")
            .env("MSPEC_RUNNER", "1")
            .env("RUBY_EXE", &self.binary)
            .env("RUBY_FLAGS", self.flags.join(" ".as_ref()))
            .env("SPEC_TEMP_DIR", scratch.path().join("temp"));
        let finished = child::run(&mut command, self.limits)?;

        let mut outcome = Outcome::from_journal(&String::from_utf8_lossy(&fs::read(journal)?));
        if let Some(unfinished) = &mut outcome.unfinished {
            unfinished.ending = finished.ending.to_string();
            unfinished.stderr = finished.stderr;
        }
        Ok(outcome)
    }
}

impl Outcome {
    /// Reads the records that spec/driver.rb writes.
    fn from_journal(journal: &str) -> Self {
        let mut outcome = Self { unfinished: Some(Unfinished::default()), ..Self::default() };
        for (kind, text) in journal.split("\0\n").filter_map(|record| record.split_once(' ')) {
            match (kind, &mut outcome.unfinished) {
                ("start", Some(unfinished)) => unfinished.last_example = text.into(),
                ("pass", _) => outcome.passes += 1,
                ("fail", _) => outcome.failures.push(text.into()),
                ("finish", _) => outcome.unfinished = None,
                _ => {}
            }
        }
        outcome
    }

    /// Prints a line if anything went wrong, and the messages too if `detailed`.
    pub fn print(&self, file: &str, detailed: bool) {
        if self.failures.is_empty() && self.unfinished.is_none() {
            return;
        }
        let mut report = format!("{file}: {} passed, {} failed", self.passes, self.failures.len());
        if let Some(Unfinished { ending, last_example, .. }) = &self.unfinished {
            _ = write!(report, ", then {ending} in {last_example:?}");
        }
        if detailed {
            for message in self.failures.iter().chain(self.unfinished.as_ref().map(|it| &it.stderr)) {
                for (index, line) in message.lines().take(12).enumerate() {
                    _ = write!(report, "\n  {} {line:.300}", if index == 0 { '*' } else { ' ' });
                }
            }
        }
        println!("{report}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_passes_before_a_crash() {
        let outcome = Outcome::from_journal("start a\0\npass \0\nstart b\0\nfail b\nwhy\0\nstart c\0\n");
        assert_eq!(outcome.passes, 1);
        assert_eq!(outcome.failures, ["b\nwhy"]);
        assert_eq!(outcome.unfinished.unwrap().last_example, "c");
    }
}
