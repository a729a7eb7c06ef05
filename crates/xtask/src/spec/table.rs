//! Passes per spec file, stored as one `FILE<tab>COUNT` line each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub struct Table(BTreeMap<String, u32>);

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let rows = text.lines().filter(|line| !line.is_empty()).map(|line| {
            let row = line.split_once('\t').and_then(|(file, count)| Some((file.into(), count.parse().ok()?)));
            row.with_context(|| format!("{}: expected a file, a tab and a count in {line:?}", path.display()))
        });
        Ok(Self(rows.collect::<Result<_>>()?))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let rows = self.0.iter().filter(|(_, count)| **count > 0).map(|(file, count)| format!("{file}\t{count}\n"));
        Ok(fs::write(path, rows.collect::<String>())?)
    }

    pub fn passes(&self, file: &str) -> u32 {
        self.0.get(file).copied().unwrap_or(0)
    }

    pub fn set(&mut self, file: &str, passes: u32) {
        self.0.insert(file.into(), passes);
    }

    pub fn top_folders(&self) -> BTreeSet<&str> {
        self.0.keys().filter_map(|file| file.split('/').next()).collect()
    }
}
