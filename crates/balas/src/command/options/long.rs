//! The options that begin with `--`.

use std::collections::VecDeque;

use bstr::ByteSlice;

use super::{Action, Bytes, Options, Origin, Parsed, Verbosity, set_once};

impl Options {
    pub(super) fn long(&mut self, word: &str, words: &mut VecDeque<Bytes>, origin: Origin) -> Parsed {
        let (name, attached) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
        let is_for_one_run = ["compile", "profile", "sandbox"].contains(&name) || name.starts_with("max-");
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
            "stress" => value()?.split(',').try_for_each(|mode| self.stress(mode))?,
            _ => match name.split_once('-') {
                Some((verb @ ("enable" | "disable"), feature)) => self.feature(feature, verb),
                // Settings of CRuby's compilers mean nothing to ours.
                Some(("yjit" | "zjit", _)) => self.disable_jit = false,
                _ => return Err(format!("invalid option --{word}  (-h will show valid options)")),
            },
        }
        Ok(())
    }

    fn stress(&mut self, mode: &str) -> Parsed {
        match mode {
            "gc" => self.stress_gc = true,
            "args" => self.stress_args = true,
            "jit" => self.stress_jit = true,
            _ => return Err(format!("cannot stress '{mode}': choose gc, jit or args")),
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
}
