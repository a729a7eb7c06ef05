//! The command line and `RUBYOPT`, which follow CRuby's grammar and no common one.

mod long;
mod short;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use bstr::ByteSlice;

use crate::sandbox::Confinement;

pub type Bytes = Vec<u8>;
/// `None` is nil: no separator at all.
pub type Separator = Option<Bytes>;

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub enum Action {
    #[default]
    Run,
    CheckSyntax,
    DumpInstructions,
    /// Writes bytecode to [`Options::bytecode_path`].
    Compile,
    Version,
    Copyright,
    Help,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Verbosity {
    Silent,
    Normal,
    Verbose,
}

/// A kind of warning that `-W:` names.
#[derive(Clone, Copy, Debug)]
pub enum Category {
    Deprecated,
    Experimental,
    Performance,
    StrictUnusedBlock,
}

/// Which of the libraries that CRuby loads before the script were enabled or disabled.
#[derive(Clone, Copy, Default, Debug)]
pub struct Prelude {
    pub gems: Option<bool>,
    pub error_highlight: Option<bool>,
    pub did_you_mean: Option<bool>,
    pub syntax_suggest: Option<bool>,
}

impl Prelude {
    fn or(self, defaults: Prelude) -> Prelude {
        Prelude {
            gems: self.gems.or(defaults.gems),
            error_highlight: self.error_highlight.or(defaults.error_highlight),
            did_you_mean: self.did_you_mean.or(defaults.did_you_mean),
            syntax_suggest: self.syntax_suggest.or(defaults.syntax_suggest),
        }
    }
}

#[derive(Default, Debug)]
pub struct Options {
    pub action: Action,
    /// The lines that `-e` gave.
    pub inline: Option<Bytes>,
    /// The script's name, unless `inline`, and then its arguments.
    pub arguments: VecDeque<Bytes>,
    pub load_path: Vec<Bytes>,
    pub requires: Vec<Bytes>,
    pub folders: Vec<Bytes>,
    pub verbosity: Option<Verbosity>,
    /// Categories to turn on or off, in order.
    pub warnings: Vec<(Category, bool)>,
    /// Which of `-a -e -l -n -p -s -v -x -d -S` were given.
    pub switches: String,
    /// With no script, standard input is not read for one.
    pub ignores_input: bool,
    pub record_separator: Option<Separator>,
    /// What `-l` makes `$\`: the record separator as it stood then.
    pub line_ending: Option<Separator>,
    pub field_separator: Option<Bytes>,
    pub in_place: Option<Bytes>,
    pub external_encoding: Option<String>,
    pub internal_encoding: Option<String>,
    pub source_encoding: Option<String>,
    pub frozen_string_literal: Option<bool>,
    pub locate_literals: bool,
    pub backtrace_limit: Option<i32>,
    pub ignore_rubyopt: bool,
    pub prelude: Prelude,
    pub disable_jit: bool,
    pub jit_stats: bool,
    pub jit_perf: bool,
    pub profile: Option<String>,
    pub stress_gc: bool,
    pub stress_args: bool,
    pub crash_report: Option<String>,
    pub stress_jit: bool,
    pub confinement: Confinement,
    pub bytecode_path: Bytes,
    /// Warnings about the options, to print once there is a VM.
    pub complaints: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    CommandLine,
    Rubyopt,
}

type Parsed<T = ()> = Result<T, String>;

impl Options {
    pub fn parse(arguments: impl Iterator<Item = OsString>, rubyopt: Option<OsString>) -> Parsed<Self> {
        let mut options = Self::default();
        options.arguments = options.read(arguments.map(OsString::into_vec).collect(), Origin::CommandLine)?;
        if let Some(words) = rubyopt.filter(|_| !options.ignore_rubyopt).map(OsString::into_vec) {
            let mut words: VecDeque<Bytes> = words.fields_with(char::is_whitespace).map(Vec::from).collect();
            if let Some(first) = words.front_mut().filter(|first| !first.starts_with(b"-")) {
                first.insert(0, b'-');
            }
            let mut defaults = Self::default();
            defaults.read(words, Origin::Rubyopt)?;
            options.fall_back_on(defaults);
        }
        Ok(options)
    }

    /// Takes in the switches of a `#!ruby -w` line.
    pub fn read_shebang(&mut self, line: &[u8]) -> Parsed {
        let Some((_, after)) = line.strip_prefix(b"#!").and_then(|line| line.split_once_str("ruby")) else {
            return Ok(());
        };
        let words = after.find(" -").map_or(&b""[..], |at| &after[at..]);
        let confinement = self.confinement;
        if !confinement.sandbox {
            self.read(words.fields_with(char::is_whitespace).map(Vec::from).collect(), Origin::CommandLine)?;
        }
        if self.confinement == confinement { Ok(()) } else { Err("a #! line cannot set the sandbox or limits".into()) }
    }

    pub fn has(&self, switch: char) -> bool {
        self.switches.contains(switch)
    }

    fn fall_back_on(&mut self, defaults: Self) {
        self.load_path.extend(defaults.load_path);
        self.requires.extend(defaults.requires);
        self.warnings.splice(..0, defaults.warnings);
        self.switches += &defaults.switches;
        self.complaints.extend(defaults.complaints);
        self.prelude = self.prelude.or(defaults.prelude);
        self.verbosity = self.verbosity.or(defaults.verbosity);
        self.external_encoding = self.external_encoding.take().or(defaults.external_encoding);
        self.internal_encoding = self.internal_encoding.take().or(defaults.internal_encoding);
        self.source_encoding = self.source_encoding.take().or(defaults.source_encoding);
        self.frozen_string_literal = self.frozen_string_literal.or(defaults.frozen_string_literal);
        self.backtrace_limit = self.backtrace_limit.or(defaults.backtrace_limit);
        self.locate_literals |= defaults.locate_literals;
        self.disable_jit |= defaults.disable_jit;
        self.jit_stats |= defaults.jit_stats;
        self.jit_perf |= defaults.jit_perf;
        self.stress_gc |= defaults.stress_gc;
        self.stress_args |= defaults.stress_args;
        self.crash_report = self.crash_report.take().or(defaults.crash_report);
        self.stress_jit |= defaults.stress_jit;
    }

    /// Consumes the leading switches and returns the other words.
    fn read(&mut self, mut words: VecDeque<Bytes>, origin: Origin) -> Parsed<VecDeque<Bytes>> {
        while let Some(word) = words.pop_front_if(|word| word.len() > 1 && word[0] == b'-') {
            match &word[1..] {
                b"-" => break,
                [b'-', long @ ..] => self.long(&long.to_str_lossy(), &mut words, origin)?,
                mut letters => {
                    while let [letter, rest @ ..] = letters {
                        if origin == Origin::Rubyopt && b"acehilnpsxyCFSX0".contains(letter) {
                            return Err(format!("invalid switch in RUBYOPT: -{}", char::from(*letter)));
                        }
                        letters = self.short(char::from(*letter), rest, &mut words)?;
                    }
                }
            }
        }
        Ok(words)
    }

    fn set_verbosity(&mut self, verbosity: Verbosity) {
        self.verbosity = Some(verbosity);
        if verbosity != Verbosity::Normal {
            self.warnings.push((Category::Deprecated, verbosity == Verbosity::Verbose));
        }
    }

    fn encodings(&mut self, names: &str, switch: &str) -> Parsed {
        let mut names = names.splitn(3, ':');
        for (slot, role) in [(&mut self.external_encoding, "external"), (&mut self.internal_encoding, "internal")] {
            if let Some(name) = names.next().filter(|name| !name.is_empty()) {
                set_once(slot, name, role)?;
            }
        }
        names.next().map_or(Ok(()), |extra| Err(format!("extra argument for {switch}: {extra}")))
    }
}

fn set_once(slot: &mut Option<String>, name: &str, role: &str) -> Parsed {
    match slot.replace(name.into()) {
        Some(old) if !old.eq_ignore_ascii_case(name) => Err(format!("default_{role} already set to {old}")),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str, rubyopt: &str) -> Parsed<Options> {
        Options::parse(line.split(' ').map(OsString::from), Some(rubyopt.into()))
    }

    #[test]
    fn switches_end_at_the_script() {
        let options = parse("-wlIa:b --stress=gc x.rb -c", "W0 -Ic").unwrap();
        assert_eq!(options.load_path, [b"a", b"b", b"c"]);
        assert_eq!(options.arguments, [&b"x.rb"[..], b"-c"]);
        assert_eq!((options.verbosity, options.action), (Some(Verbosity::Verbose), Action::Run));
        assert!(options.stress_gc && options.has('l'));
    }

    #[test]
    fn rubyopt_cannot_run_code() {
        assert_eq!(parse("x.rb", "-e1").unwrap_err(), "invalid switch in RUBYOPT: -e");
    }

    #[test]
    fn rubyopt_cannot_ask_for_a_profile() {
        assert_eq!(parse("x.rb", "--profile=out").unwrap_err(), "invalid switch in RUBYOPT: --profile");
    }
}
