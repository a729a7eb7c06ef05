//! The first pass over a pattern: escapes that spell characters are resolved, which settles its encoding.

use balas_encoding::{Encoding, Malformed};

use super::{Options, Result, error};

/// A pattern as code points, in which only ASCII is still escaped.
#[derive(Clone, Debug)]
pub struct Source {
    pub codes: Vec<u32>,
    /// The one encoding the pattern makes sense in, when it is not plain ASCII.
    pub fixed: Option<Encoding>,
}

/// A position in a pattern. Syntax is all ASCII, so it is looked at as bytes.
pub(super) struct Cursor<'a> {
    pub codes: &'a [u32],
    pub at: usize,
}

impl Cursor<'_> {
    /// The character `ahead` places on, with 0xFF standing for any that is not ASCII.
    pub fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.codes.get(self.at + ahead).map(|&code| if code < 0x80 { code as u8 } else { 0xff })
    }

    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub fn next(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    /// The code point that was just consumed.
    pub fn last(&self) -> u32 {
        self.codes[self.at - 1]
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = text.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte));
        if found {
            self.at += text.len();
        }
        found
    }

    /// Reads up to `limit` digits, saturating.
    pub fn number(&mut self, radix: u32, limit: usize) -> Option<u32> {
        let mut number = None;
        for _ in 0..limit {
            let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix)) else { break };
            number = Some(number.unwrap_or(0u32).saturating_mul(radix).saturating_add(digit));
            self.at += 1;
        }
        number
    }

    /// Skips the rest of a `(?#…)` comment, and says whether it was closed.
    pub fn skip_comment_group(&mut self) -> bool {
        while let Some(byte) = self.next() {
            match byte {
                b')' => return true,
                b'\\' => _ = self.next(),
                _ => {}
            }
        }
        false
    }

    pub fn skip_line(&mut self) {
        while self.next().is_some_and(|byte| byte != b'\n') {}
    }
}

/// The character that a one-letter escape such as `\n` stands for.
pub(super) fn control_escape(letter: u8) -> Option<u8> {
    b"ntrfvae".iter().position(|&known| known == letter).map(|at| b"\n\t\r\x0c\x0b\x07\x1b"[at])
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    encoding: Encoding,
    /// `/n`: escaped bytes stand for themselves.
    binary: bool,
    out: Source,
}

impl Source {
    pub fn read(bytes: &[u8], encoding: Encoding, options: Options) -> Result<Self> {
        const MALFORMED: u32 = u32::MAX;
        let codes: Vec<_> = encoding.chars(bytes).map(|char| char.code.unwrap_or(MALFORMED)).collect();
        let out = Source { codes: Vec::with_capacity(codes.len()), fixed: None };
        let binary = options.contains(Options::NO_ENCODING);
        let mut reader = Reader { cursor: Cursor { codes: &codes, at: 0 }, encoding, binary, out };
        reader.read(options.contains(Options::EXTENDED))?;
        if reader.out.codes.contains(&MALFORMED) {
            return error("invalid multibyte character");
        }
        if !encoding.is_ascii_compatible() {
            reader.out.fixed.get_or_insert(encoding);
        }
        Ok(reader.out)
    }
}

impl Reader<'_> {
    fn read(&mut self, mut extended: bool) -> Result<()> {
        let mut has_property = false;
        let mut class_depth = 0u32;
        // Comments may hold anything, so `(?x)` has to be followed through the groups.
        let mut outer_extended = Vec::new();
        while let Some(byte) = self.cursor.next() {
            match byte {
                b'\\' => {
                    has_property |= matches!(self.cursor.peek(), Some(b'p' | b'P'));
                    self.escape()?;
                    continue;
                }
                b'#' if extended && class_depth == 0 => {
                    self.cursor.skip_line();
                    self.push_ascii("\n");
                    continue;
                }
                b'(' if class_depth == 0 && self.cursor.eat("?#") => {
                    let is_closed = self.cursor.skip_comment_group();
                    self.push_ascii(if is_closed { "(?#)" } else { "(?#" });
                    continue;
                }
                b'(' if class_depth == 0 => {
                    let (inner, is_isolated) = self.group_extended(extended);
                    outer_extended.push(if is_isolated { inner } else { extended });
                    extended = inner;
                }
                b')' if class_depth == 0 => extended = outer_extended.pop().unwrap_or(extended),
                b'[' => class_depth += 1,
                b']' => class_depth = class_depth.saturating_sub(1),
                0xff => self.fix(self.encoding, "non ASCII character in UTF-8 regexp")?,
                _ => {}
            }
            self.out.codes.push(self.cursor.last());
        }
        if has_property && self.encoding != Encoding::US_ASCII {
            self.out.fixed.get_or_insert(self.encoding);
        }
        Ok(())
    }

    /// Whether the group just opened is extended, and whether it holds nothing but options.
    fn group_extended(&self, outer: bool) -> (bool, bool) {
        let (mut extended, mut enable) = (outer, true);
        if self.cursor.peek() == Some(b'?') {
            for ahead in 1.. {
                match self.cursor.peek_at(ahead) {
                    Some(b'x') => extended = enable,
                    Some(b'-') => enable = false,
                    Some(b'i' | b'm' | b'a' | b'd' | b'u') => {}
                    Some(end @ (b':' | b')')) => return (extended, end == b')'),
                    _ => break,
                }
            }
        }
        (outer, false)
    }

    fn push_ascii(&mut self, text: &str) {
        self.out.codes.extend(text.bytes().map(u32::from));
    }

    /// Adds a character that must not be taken for syntax.
    fn push_literal(&mut self, code: u32) {
        if code < 0x80 { self.push_ascii(&format!("\\x{code:02X}")) } else { self.out.codes.push(code) }
    }

    fn fix(&mut self, encoding: Encoding, conflict: &str) -> Result<()> {
        if *self.out.fixed.get_or_insert(encoding) == encoding { Ok(()) } else { error(conflict) }
    }

    fn escape(&mut self) -> Result<()> {
        let start = self.cursor.at;
        match self.cursor.peek() {
            None => return error("too short escape sequence"),
            // A small number may be a back reference.
            Some(b'1'..=b'7') if self.cursor.number(8, 3) <= Some(0o177) => {
                self.cursor.at = start;
                self.push_ascii("\\");
            }
            Some(b'0'..=b'7' | b'x' | b'c' | b'C' | b'M') => {
                self.cursor.at = start;
                self.escaped_char()?;
            }
            Some(b'u') => {
                self.cursor.at += 1;
                self.unicode_escape()?;
            }
            Some(0xff) => {}
            Some(byte) => {
                self.cursor.at += 1;
                self.out.codes.extend([u32::from(b'\\'), byte.into()]);
            }
        }
        Ok(())
    }

    /// One character, given as the escapes of its bytes.
    fn escaped_char(&mut self) -> Result<()> {
        let mut bytes = vec![self.escaped_byte(false, false)?];
        if bytes[0] < 0x80 && self.encoding.is_ascii_compatible() {
            self.push_literal(bytes[0].into());
            return Ok(());
        }
        let encoding =
            if self.binary || self.encoding == Encoding::US_ASCII { Encoding::BINARY } else { self.encoding };
        loop {
            match encoding.decode(&bytes) {
                Ok((code, _)) => {
                    self.push_literal(code);
                    return self.fix(encoding, "escaped non ASCII character in UTF-8 regexp");
                }
                Err(Malformed::Invalid) => return error("invalid multibyte escape"),
                Err(Malformed::Incomplete) if self.cursor.eat("\\") => bytes.push(self.escaped_byte(false, false)?),
                Err(Malformed::Incomplete) => return error("too short escaped multibyte character"),
            }
        }
    }

    /// The byte after a backslash, which may already follow `\M-` or `\C-`.
    fn escaped_byte(&mut self, meta: bool, control: bool) -> Result<u8> {
        if let Some(code) = self.cursor.number(8, 3) {
            return u8::try_from(code).or_else(|_| error("invalid escape code"));
        }
        match self.cursor.next() {
            None => error("too short escape sequence"),
            Some(b'\\') => Ok(b'\\'),
            Some(b'x') => self.cursor.number(16, 2).map_or_else(|| error("invalid hex escape"), |code| Ok(code as u8)),
            Some(b'M') if meta => error("duplicate meta prefix escape"),
            Some(b'M') if self.cursor.eat("-") => Ok(self.prefixed(true, control, "too short meta escape")? | 0x80),
            Some(b'M') => error("too short meta escape"),
            Some(b'C') if !self.cursor.eat("-") => error("too short escape sequence"),
            Some(b'C' | b'c') if control => error("duplicate ctrl prefix escape"),
            Some(b'C' | b'c') if self.cursor.eat("?") => Ok(0x7f),
            Some(b'C' | b'c') => Ok(self.prefixed(meta, true, "too short escape sequence")? & 0x9f),
            Some(letter) => control_escape(letter).map_or_else(|| error("unexpected escape sequence"), Ok),
        }
    }

    fn prefixed(&mut self, meta: bool, control: bool, missing: &str) -> Result<u8> {
        match self.cursor.next() {
            Some(b'\\') => self.escaped_byte(meta, control),
            Some(byte @ ..0x80) => Ok(byte),
            _ => error(missing),
        }
    }

    fn unicode_escape(&mut self) -> Result<()> {
        if !self.cursor.eat("{") {
            let start = self.cursor.at;
            return match self.cursor.number(16, 4) {
                Some(code) if self.cursor.at == start + 4 => self.push_unicode(code),
                None if self.cursor.peek().is_none() => error("too short escape sequence"),
                _ => error("invalid Unicode escape"),
            };
        }
        let before = self.out.codes.len();
        loop {
            while self.cursor.peek().is_some_and(|byte| matches!(byte, b' ' | b'\t'..=b'\r')) {
                self.cursor.at += 1;
            }
            match self.cursor.number(16, usize::MAX) {
                Some(code) => self.push_unicode(code)?,
                None if self.out.codes.len() > before && self.cursor.eat("}") => return Ok(()),
                None => return error("invalid Unicode list"),
            }
        }
    }

    fn push_unicode(&mut self, code: u32) -> Result<()> {
        if char::from_u32(code).is_none() {
            return error("invalid Unicode range");
        }
        self.push_literal(code);
        if code < 0x80 { Ok(()) } else { self.fix(Encoding::UTF_8, "UTF-8 character in non UTF-8 regexp") }
    }
}
