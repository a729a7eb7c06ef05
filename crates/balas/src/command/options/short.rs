//! The switches of one letter, which may be run together.

use std::collections::VecDeque;

use bstr::ByteSlice;

use super::{Action, Bytes, Category, Options, Parsed, Verbosity, set_once};

impl Options {
    /// Applies one letter and returns the letters that it did not take as its value.
    pub(super) fn short<'a>(&mut self, letter: char, rest: &'a [u8], words: &mut VecDeque<Bytes>) -> Parsed<&'a [u8]> {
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

    fn warning_category(&mut self, word: &str) {
        let name = word.strip_prefix("no-").unwrap_or(word);
        let category = match name {
            "deprecated" => Category::Deprecated,
            "experimental" => Category::Experimental,
            "performance" => Category::Performance,
            "strict_unused_block" => Category::StrictUnusedBlock,
            _ => return self.complaints.push(format!("unknown warning category: '{name}'")),
        };
        self.warnings.push((category, name == word));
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
