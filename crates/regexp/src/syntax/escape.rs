//! Everything that opens with a backslash.

use super::parser::{Atom, Parser, Purpose, Reference, Repertoire};
use super::source::control_escape;
use super::{Assertion, CodeSet, Node, Options, Result, error, fold, property};

impl Parser<'_> {
    pub(super) fn escape(&mut self) -> Result<Atom> {
        if let Some(set) = self.shorthand() {
            return Ok(Atom::Node(Node::Set(set)));
        }
        if let Some((set, negated)) = self.property()? {
            let set = if self.has(Options::IGNORE_CASE) { fold::close(&set, self.encoding) } else { set };
            return Ok(Atom::Node(Node::Set(set.negated_if(negated))));
        }
        let start = self.cursor.at;
        let ascii = self.mode.repertoire == Repertoire::Ascii;
        let is_named = matches!(self.cursor.peek_at(1), Some(b'<' | b'\''));
        let node = match self.cursor.next() {
            Some(b'A') => Some(Node::Assert(Assertion::TextStart)),
            Some(b'z') => Some(Node::Assert(Assertion::TextEnd)),
            Some(b'Z') => Some(Node::Assert(Assertion::TextEndOrFinalNewline)),
            Some(b'G') => Some(Node::Assert(Assertion::SearchStart)),
            Some(letter @ (b'b' | b'B')) => {
                Some(Node::Assert(Assertion::WordBoundary { ascii, negated: letter == b'B' }))
            }
            Some(b'K') => Some(Node::Keep),
            Some(b'X') => Some(Node::Grapheme),
            Some(b'R') => Some(self.line_break()),
            Some(b'k') if is_named => {
                let open = self.cursor.next().unwrap_or_default();
                let (target, level) = self.backref_target(open)?;
                Some(self.backref(target, level))
            }
            Some(b'g') if is_named => Some(self.call()?),
            Some(b'1'..=b'9') => {
                self.cursor.at = start;
                let number = self.cursor.number(10, usize::MAX).unwrap_or_default() as usize;
                (number <= 9 || number < self.groups.len()).then(|| self.backref(Reference::Number(number), None))
            }
            _ => None,
        };
        match node {
            Some(node) => Ok(Atom::Node(node)),
            None => {
                self.cursor.at = start;
                self.escaped_literal().map(Atom::Literal)
            }
        }
    }

    pub(super) fn escaped_literal(&mut self) -> Result<u32> {
        if let Some(code) = self.cursor.number(8, 3) {
            return Ok(code);
        }
        match self.cursor.next() {
            None => error("too short escape sequence"),
            Some(b'x') => Ok(self.cursor.number(16, 2).unwrap_or(0)),
            Some(letter) => Ok(control_escape(letter).map_or(self.cursor.last(), u32::from)),
        }
    }

    /// `\d`, `\h`, `\s`, `\w` and their opposites.
    pub(super) fn shorthand(&mut self) -> Option<CodeSet> {
        let letter = self.cursor.peek()?;
        let name = match letter.to_ascii_lowercase() {
            b'd' => "digit",
            b'h' => "xdigit",
            b's' => "space",
            b'w' => "word",
            _ => return None,
        };
        self.cursor.at += 1;
        let set = property::posix(name, self.encoding, self.mode.repertoire != Repertoire::Unicode)?;
        Some(set.negated_if(letter.is_ascii_uppercase()))
    }

    /// `\p{…}`, and whether it is negated.
    pub(super) fn property(&mut self) -> Result<Option<(CodeSet, bool)>> {
        let negated = self.cursor.peek() == Some(b'P');
        if !self.cursor.eat("p{") && !self.cursor.eat("P{") {
            return Ok(None);
        }
        let negated = negated != self.cursor.eat("^");
        let start = self.cursor.at;
        while !matches!(self.cursor.peek(), None | Some(b'}' | b'{' | b'(' | b')' | b'|')) {
            self.cursor.at += 1;
        }
        let name = self.show(&self.cursor.codes[start..self.cursor.at]);
        match property::named(&name, self.encoding) {
            Some(set) if self.cursor.eat("}") => Ok(Some((set, negated))),
            _ => error(format!("invalid character property name {{{name}}}")),
        }
    }

    fn line_break(&self) -> Node {
        let wide: &[u32] = if self.encoding.is_unicode() { &[0x85, 0x2028, 0x2029] } else { &[] };
        let single = Node::Set(CodeSet::of((0x0a..=0x0d).chain(wide.iter().copied())));
        Node::Atomic(Box::new(Node::Either(vec![Node::Sequence(vec![Node::Char(0x0d), Node::Char(0x0a)]), single])))
    }

    fn backref(&mut self, target: Reference, level: Option<i32>) -> Node {
        Node::Backref {
            reference: self.refer(target, Purpose::Capture),
            ignore_case: self.has(Options::IGNORE_CASE),
            level,
        }
    }

    /// The group that `<name>`, `<n>` or `<-n>` refers back to, and the level that may follow.
    pub(super) fn backref_target(&mut self, open: u8) -> Result<(Reference, Option<i32>)> {
        let codes = self.delimited_name(open)?;
        let is_sign = |code: &u32| *code == u32::from(b'+') || *code == u32::from(b'-');
        let (name, level) = codes.split_at(codes.iter().skip(1).position(is_sign).map_or(codes.len(), |at| at + 1));
        let invalid = || error(format!("invalid group name <{}>", self.show(&codes)));
        let level = match self.show(level).parse() {
            Ok(level) => Some(level),
            Err(_) if level.is_empty() => None,
            Err(_) => return invalid(),
        };
        let text = self.show(name);
        let target = match text.parse::<isize>() {
            Ok(0) => return invalid(),
            Ok(number) if !text.starts_with('+') => self.numbered(number)?,
            _ if text.starts_with(|char: char| char.is_ascii_digit() || char == '-') => return invalid(),
            _ => {
                let name = self.encode(name);
                if !self.names.iter().any(|known| known.name == name) {
                    return error(format!("undefined name <{text}> reference"));
                }
                Reference::Name(name)
            }
        };
        Ok((target, level))
    }

    /// A negative number counts back from the latest group.
    fn numbered(&self, number: isize) -> Result<Reference> {
        match self.groups.len().checked_add_signed(number) {
            _ if number >= 0 => Ok(Reference::Number(number.unsigned_abs())),
            Some(index @ 1..) => Ok(Reference::Number(index)),
            _ => error("invalid backref number/name"),
        }
    }

    fn call(&mut self) -> Result<Node> {
        let open = self.cursor.next().unwrap_or_default();
        let name = self.delimited_name(open)?;
        let text = self.show(&name);
        let target = match text.parse::<isize>() {
            Ok(number) if text.starts_with('+') => Reference::Number(self.groups.len() - 1 + number.unsigned_abs()),
            Ok(number) => self.numbered(number)?,
            Err(_) => Reference::Name(self.encode(&name)),
        };
        Ok(Node::Call { reference: self.refer(target, Purpose::Call) })
    }
}
