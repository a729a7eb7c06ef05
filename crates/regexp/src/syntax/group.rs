//! Everything that opens with a parenthesis.

use super::parser::{Parser, Purpose, Reference, Repertoire};
use super::{Group, GroupName, Node, Options, Result, error, is_word};

const MAX_GROUPS: usize = 32767;

impl Parser<'_> {
    pub(super) fn group(&mut self) -> Result<Node> {
        if !self.cursor.eat("?") {
            return if self.captures_unnamed { self.capture() } else { self.body() };
        }
        match self.cursor.next() {
            None => error("end pattern in group"),
            Some(b':') => self.body(),
            Some(b'=') => self.look(false, false),
            Some(b'!') => self.look(false, true),
            Some(b'>') => Ok(Node::Atomic(Box::new(self.body()?))),
            Some(b'~') => Ok(Node::Absent(Box::new(self.body()?))),
            Some(b'<') if self.cursor.peek().is_none() => error("end pattern with unmatched parenthesis"),
            Some(b'<') if self.cursor.eat("=") => self.look(true, false),
            Some(b'<') if self.cursor.eat("!") => self.look(true, true),
            Some(open @ (b'<' | b'\'')) => {
                self.define_name(open)?;
                self.capture()
            }
            Some(b'(') => self.condition(),
            Some(b'-' | b'i' | b'm' | b'x' | b'a' | b'd' | b'u') => {
                self.cursor.at -= 1;
                // Options on their own take in the rest of the enclosing group, alternatives included.
                let node = if self.options()? { self.body() } else { self.alternatives() }?;
                // A quantifier after such a group, as in `/#{/a*/}*/`, is not one that applies to another.
                Ok(if matches!(node, Node::Repeat(_)) { Node::Sequence(vec![node]) } else { node })
            }
            Some(_) => error("undefined group option"),
        }
    }

    fn body(&mut self) -> Result<Node> {
        let node = self.alternatives()?;
        self.close().map(|()| node)
    }

    fn close(&mut self) -> Result<()> {
        if self.cursor.eat(")") { Ok(()) } else { error("end pattern with unmatched parenthesis") }
    }

    fn capture(&mut self) -> Result<Node> {
        let index = self.groups.len();
        if index > MAX_GROUPS {
            return error("too many capture groups are specified");
        }
        self.groups.push(Group::default());
        self.groups[index].body = self.body()?;
        Ok(Node::Capture(index))
    }

    fn look(&mut self, behind: bool, negated: bool) -> Result<Node> {
        self.mode.in_look_behind |= behind;
        Ok(Node::Look { body: Box::new(self.body()?), behind, negated })
    }

    /// Reads option letters, and says whether a colon ended them.
    fn options(&mut self) -> Result<bool> {
        let mut enable = true;
        loop {
            match self.cursor.next() {
                None => return error("end pattern in group"),
                Some(end @ (b':' | b')')) => return Ok(end == b':'),
                Some(b'-') => enable = false,
                Some(b'i') => self.mode.options.set(Options::IGNORE_CASE, enable),
                Some(b'm') => self.mode.options.set(Options::MULTILINE, enable),
                Some(b'x') => self.mode.options.set(Options::EXTENDED, enable),
                Some(b'a') if enable => self.mode.repertoire = Repertoire::Ascii,
                Some(b'd') if enable => self.mode.repertoire = Repertoire::Default,
                Some(b'u') if enable => self.mode.repertoire = Repertoire::Unicode,
                Some(_) => return error("undefined group option"),
            }
        }
    }

    fn condition(&mut self) -> Result<Node> {
        let target = match self.cursor.peek() {
            Some(open @ (b'<' | b'\'')) => {
                self.cursor.at += 1;
                self.backref_target(open)?.0
            }
            _ => match self.cursor.number(10, usize::MAX) {
                Some(number @ 1..) => Reference::Number(number as usize),
                _ => return error("invalid backref number/name"),
            },
        };
        if !self.cursor.eat(")") {
            return error("undefined group option");
        }
        let reference = self.refer(target, Purpose::Capture);
        let mut branches = self.branches()?;
        self.close()?;
        if branches.len() == 1 {
            branches.push(Node::Empty);
        }
        let branches = branches.try_into().or_else(|_| error("invalid condition pattern"))?;
        Ok(Node::Condition { reference, branches })
    }

    pub(super) fn refer(&mut self, target: Reference, purpose: Purpose) -> usize {
        self.references.push((target, purpose));
        self.references.len() - 1
    }

    /// The characters up to the delimiter that matches `open`.
    pub(super) fn delimited_name(&mut self, open: u8) -> Result<Vec<u32>> {
        let close = if open == b'<' { b'>' } else { open };
        let mut name = Vec::new();
        loop {
            match self.cursor.next() {
                Some(byte) if byte == close && name.is_empty() => return error("group name is empty"),
                None if name.is_empty() => return error("group name is empty"),
                Some(byte) if byte == close => return Ok(name),
                Some(b')') if !name.is_empty() => break,
                None => break,
                Some(_) => name.push(self.cursor.last()),
            }
        }
        error(format!("invalid group name <{}>", self.show(&name)))
    }

    pub(super) fn encode(&self, codes: &[u32]) -> Vec<u8> {
        codes.iter().filter_map(|&code| self.encoding.encode(code)).flat_map(|bytes| bytes.to_vec()).collect()
    }

    pub(super) fn show(&self, codes: &[u32]) -> String {
        codes.iter().map(|&code| self.encoding.to_unicode(code).unwrap_or('?')).collect()
    }

    fn define_name(&mut self, open: u8) -> Result<()> {
        let codes = self.delimited_name(open)?;
        let first = self.encoding.to_unicode(codes[0]);
        if first.is_some_and(|char| {
            char == '-' || (char.is_numeric() && !char.is_alphabetic() && is_word(codes[0], self.encoding))
        }) {
            return error(format!("invalid group name <{}>", self.show(&codes)));
        }
        let (name, index) = (self.encode(&codes), self.groups.len());
        match self.names.iter_mut().find(|known| known.name == name) {
            Some(known) => known.groups.push(index),
            None => self.names.push(GroupName { name, groups: vec![index] }),
        }
        Ok(())
    }
}
