//! Which benchmarks there are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::project_root;

pub struct Benchmark {
    pub name: String,
    pub group: String,
    pub kind: Kind,
}

pub enum Kind {
    /// `-e 1`.
    Startup,
    /// A program timed as a whole process, beside its `.out`.
    Program(PathBuf),
    /// A script whose iterations benchmarks/harness times.
    Iterated { script: PathBuf, argument: Option<String>, load_path: Vec<PathBuf>, check: String },
}

impl Benchmark {
    pub fn matches(&self, filter: &str) -> bool {
        self.name == filter || self.group == filter
    }
}

const EXTENSIONS: &str = "call call_with_arguments call_variadic funcallv yield str_new hash_aset ary_push ivar_get \
                          typed_data_new typed_data_get json_parse json_generate psych_load psych_dump zlib";

/// Every benchmark that the given checkouts allow, in groups.
pub fn all(ruby_bench: Option<&Path>, gems: Option<&Path>) -> Result<Vec<Benchmark>> {
    let mut benchmarks = vec![Benchmark { name: "-e 1".into(), group: "startup".into(), kind: Kind::Startup }];
    benchmarks.extend(programs()?);
    benchmarks.extend(own("calls", call_kinds()));
    benchmarks.extend(own(
        "require",
        ["first", "first_relative", "repeated", "repeated_extension", "missing"].map(Into::into),
    ));
    benchmarks.extend(own("extensions", EXTENSIONS.split_whitespace().map(Into::into)));
    if let Some(checkout) = ruby_bench {
        benchmarks.extend(iterated(checkout, gems)?);
    }
    Ok(benchmarks)
}

fn programs() -> Result<Vec<Benchmark>> {
    let mut programs = Vec::new();
    for entry in fs::read_dir(project_root().join("benchmarks/programs"))? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".rb") {
            programs.push(Benchmark { name: name.into(), group: "programs".into(), kind: Kind::Program(entry.path()) });
        }
    }
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(programs)
}

fn call_kinds() -> impl Iterator<Item = String> {
    let kinds = ["define_method", "send", "public_send", "method_missing", "symbol_proc", "method_call"];
    kinds.into_iter().flat_map(|kind| [kind.into(), format!("{kind}_keywords")])
}

/// The benchmarks of benchmarks/GROUP.rb, which takes each one's name as its argument.
fn own(group: &str, names: impl IntoIterator<Item = String>) -> impl Iterator<Item = Benchmark> {
    names.into_iter().map(move |name| {
        let (script, load_path) =
            (project_root().join(format!("benchmarks/{group}.rb")), vec![project_root().join("benchmarks/harness")]);
        let kind = Kind::Iterated { script, argument: Some(name.clone()), load_path, check: "result".into() };
        Benchmark { name, group: group.into(), kind }
    })
}

fn iterated(checkout: &Path, gems: Option<&Path>) -> Result<Vec<Benchmark>> {
    let mut benchmarks = Vec::new();
    for line in fs::read_to_string(project_root().join("benchmarks/ruby-bench.tsv"))?.lines().skip(1) {
        let [name, group, script, needs, check] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("benchmarks/ruby-bench.tsv: expected five columns in {line:?}");
        };
        let mut load_path = vec![project_root().join("benchmarks/harness")];
        if group == "library" {
            let Some(gems) = gems else { continue };
            load_path.extend(needs.split(' ').filter(|gem| *gem != "-").map(|gem| gems.join(gem).join("lib")));
        }
        let kind = Kind::Iterated {
            script: checkout.join("benchmarks").join(script),
            argument: None,
            load_path,
            check: check.into(),
        };
        benchmarks.push(Benchmark { name: name.into(), group: group.into(), kind });
    }
    Ok(benchmarks)
}
