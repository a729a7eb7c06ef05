//! The command line and `RUBYOPT`, which follow CRuby's grammar and no common one.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use bstr::ByteSlice;

use crate::sandbox::Confinement;

pub type Bytes = Vec<u8>;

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
    pub warnings: Vec<(String, bool)>,
    /// Which of `-a -e -l -n -p -s -v -x -d -S` were given.
    pub switches: String,
    /// With no script, standard input is not read for one.
    pub ignores_input: bool,
    pub record_separator: Option<Option<Bytes>>,
    /// What `-l` makes `$\`: the record separator as it stood then.
    pub line_ending: Option<Option<Bytes>>,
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

    /// Applies one letter and returns the letters that it did not take as its value.
    fn short<'a>(&mut self, letter: char, rest: &'a [u8], words: &mut VecDeque<Bytes>) -> Parsed<&'a [u8]> {
        let mut value = || match rest {
            b"" => words.pop_front().ok_or_else(|| match letter {
                'e' => "no code specified for -e".into(),
                _ => format!("missing argument for -{letter}"),
            }),
            _ => Ok(rest.to_vec()),
        };
        if "adelnpsvxS".contains(letter) {
            self.switches.push(letter);
        }
        match (letter, rest) {
            ('e', _) => self.inline.get_or_insert_default().extend(value()?.into_iter().chain(*b"\n")),
            ('I', _) => self.load_path.extend(value()?.split_str(":").map(Vec::from)),
            ('r', _) => self.requires.push(value()?),
            ('x', b"") => {}
            ('C' | 'X' | 'x', _) => self.folders.push(value()?),
            ('E', _) => self.encodings(&value()?.to_str_lossy(), "-E")?,
            ('F', _) => self.field_separator = Some(rest.into()),
            ('i', _) => self.in_place = Some(rest.into()),
            ('W', [b':', category @ ..]) => self.warning_category(&category.to_str_lossy()),
            ('W', [level @ b'0'..=b'9', rest @ ..]) => {
                self.set_verbosity(
                    [Verbosity::Silent, Verbosity::Normal, Verbosity::Verbose][usize::from(level - b'0').min(2)],
                );
                return Ok(rest);
            }
            ('K', [code, rest @ ..]) => {
                self.kanji_code(*code);
                return Ok(rest);
            }
            ('0', _) => {
                let digits = rest.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                let code = rest[..digits].iter().fold(0u32, |code, digit| code * 8 + u32::from(digit - b'0'));
                let paragraphs = code == 0 && digits > 0;
                self.record_separator =
                    Some(u8::try_from(code).ok().map(|byte| if paragraphs { vec![] } else { vec![byte] }));
                return Ok(&rest[digits..]);
            }
            _ => return self.flag(letter).map(|()| rest),
        }
        Ok(b"")
    }

    fn flag(&mut self, letter: char) -> Parsed {
        match letter {
            'w' | 'W' | 'v' | 'd' => self.set_verbosity(Verbosity::Verbose),
            'c' => self.action = Action::CheckSyntax,
            'h' => self.action = Action::Help,
            'U' => set_once(&mut self.internal_encoding, "UTF-8", "internal")?,
            'l' => self.line_ending = Some(self.record_separator.clone().unwrap_or(Some(b"\n".into()))),
            'a' | 'n' | 'p' | 's' | 'S' | 'K' | '\r' => {}
            _ => return Err(format!("invalid option -{letter}  (-h will show valid options)")),
        }
        Ok(())
    }

    fn long(&mut self, word: &str, words: &mut VecDeque<Bytes>, origin: Origin) -> Parsed {
        let (name, attached) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
        let is_for_one_run = ["compile", "sandbox"].contains(&name) || name.starts_with("max-");
        if origin == Origin::Rubyopt
            && (is_for_one_run || ["copyright", "version", "help", "dump", "yydebug"].contains(&name))
        {
            return Err(format!("invalid switch in RUBYOPT: --{name}"));
        }
        let mut value = || {
            let next = || words.pop_front().map(|word| word.to_str_lossy().into_owned());
            attached.map(String::from).or_else(next).ok_or_else(|| format!("missing argument for --{name}"))
        };
        match name {
            "version" => self.action = Action::Version,
            "copyright" => self.action = Action::Copyright,
            "help" => self.action = Action::Help,
            "verbose" => {
                self.set_verbosity(Verbosity::Verbose);
                self.ignores_input = true;
            }
            "debug" if attached.is_none() => {
                self.locate_literals = true;
                self.short('d', b"", words)?;
            }
            "debug" if attached.is_some_and(|it| it.replace('_', "-") == "frozen-string-literal") => {
                self.locate_literals = true
            }
            "debug-frozen-string-literal" => self.locate_literals = true,
            "parser" => drop(value()?),
            "enable" | "disable" => value()?.split(',').for_each(|feature| self.feature(feature, name)),
            "encoding" => self.encodings(&value()?, "--encoding")?,
            "external-encoding" => set_once(&mut self.external_encoding, &value()?, "external")?,
            "internal-encoding" => set_once(&mut self.internal_encoding, &value()?, "internal")?,
            "backtrace-limit" => {
                let limit = value()?.parse().ok().filter(|&limit| limit >= -1);
                self.backtrace_limit = Some(limit.ok_or("wrong limit for backtrace length")?);
            }
            "dump" => match value()?.as_str() {
                "insns" => self.action = Action::DumpInstructions,
                "syntax" => self.action = Action::CheckSyntax,
                other => return Err(format!("cannot dump '{other}': choose insns or syntax")),
            },
            "jit" | "yjit" | "zjit" => self.disable_jit = false,
            "sandbox" if attached.is_none() => self.confinement.sandbox = true,
            "max-memory" | "max-time" | "max-steps" => self.confinement.set_limit(name, &value()?)?,
            "compile" => (self.action, self.bytecode_path) = (Action::Compile, value()?.into()),
            "jit-stats" => self.jit_stats = true,
            "crash-report" => self.crash_report = Some(value()?),
            "profile" => self.profile = Some(value()?),
            "jit-perf" => self.jit_perf = true,
            "stress" => {
                for mode in value()?.split(',') {
                    match mode {
                        "gc" => self.stress_gc = true,
                        "args" => self.stress_args = true,
                        "jit" => self.stress_jit = true,
                        _ => return Err(format!("cannot stress '{mode}': choose gc, jit or args")),
                    }
                }
            }
            _ => match name.split_once('-') {
                Some((verb @ ("enable" | "disable"), feature)) => self.feature(feature, verb),
                // Settings of CRuby's compilers mean nothing to ours.
                Some(("yjit" | "zjit", _)) => self.disable_jit = false,
                _ => return Err(format!("invalid option --{word}  (-h will show valid options)")),
            },
        }
        Ok(())
    }

    fn feature(&mut self, name: &str, verb: &str) {
        let on = verb == "enable";
        match name.replace('_', "-").as_str() {
            "all" => {
                ["rubyopt", "frozen-string-literal", "jit", "gems", "did-you-mean", "error-highlight", "syntax-suggest"]
                    .into_iter()
                    .for_each(|name| self.feature(name, verb))
            }
            "rubyopt" => self.ignore_rubyopt = !on,
            "frozen-string-literal" => self.frozen_string_literal = Some(on),
            "jit" | "yjit" | "zjit" => self.disable_jit = !on,
            "gem" | "gems" => self.prelude.gems = Some(on),
            "did-you-mean" => self.prelude.did_you_mean = Some(on),
            "error-highlight" => self.prelude.error_highlight = Some(on),
            "syntax-suggest" => self.prelude.syntax_suggest = Some(on),
            _ => self.complaints.push(format!("unknown argument for --{verb}: '{name}'")),
        }
    }

    fn set_verbosity(&mut self, verbosity: Verbosity) {
        self.verbosity = Some(verbosity);
        if verbosity != Verbosity::Normal {
            self.warnings.push(("deprecated".into(), verbosity == Verbosity::Verbose));
        }
    }

    fn warning_category(&mut self, word: &str) {
        let name = word.strip_prefix("no-").unwrap_or(word);
        if ["deprecated", "experimental", "performance", "strict_unused_block"].contains(&name) {
            self.warnings.push((name.into(), name == word));
        } else {
            self.complaints.push(format!("unknown warning category: '{name}'"));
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

    fn kanji_code(&mut self, code: u8) {
        let name = match code.to_ascii_lowercase() {
            b'e' => "EUC-JP",
            b's' => "Windows-31J",
            b'u' => "UTF-8",
            b'n' | b'a' => "BINARY",
            _ => return,
        };
        self.source_encoding = Some(name.into());
        self.external_encoding.get_or_insert_with(|| name.into());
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
}
