//! Bracketed character classes.

use super::parser::{Parser, Repertoire};
use super::{CodeSet, Node, Options, Result, error, fold, property};

enum Item {
    Char(u32),
    Set(Members),
}

#[derive(Clone, Default)]
struct Members {
    all: CodeSet,
    /// Those whose other cases count even across the edge of ASCII: `[\W]` must not gain `k` by way of `K`.
    folding: CodeSet,
}

impl Members {
    fn new(all: CodeSet, folds: bool) -> Self {
        Self { folding: if folds { all.clone() } else { CodeSet::default() }, all }
    }
}

impl Parser<'_> {
    pub(super) fn class(&mut self) -> Result<Node> {
        let negated = self.cursor.eat("^");
        let Members { all, folding } = self.members()?;
        if !self.has(Options::IGNORE_CASE) {
            return Ok(Node::Set(all.negated_if(negated)));
        }
        let ascii = CodeSet::range(0, 0x7f);
        let letters = fold::close(&all.intersection(&ascii), self.encoding).intersection(&ascii);
        let set = all.union(&letters).union(&fold::close(&folding, self.encoding));
        Ok(if negated || self.mode.in_look_behind {
            Node::Set(set.negated_if(negated))
        } else {
            fold::with_expansions(set, &folding, self.encoding)
        })
    }

    /// Reads through the closing bracket.
    fn members(&mut self) -> Result<Members> {
        let mut result: Option<Members> = None;
        if self.cursor.peek() == Some(b']') {
            if !self.cursor.codes[self.cursor.at + 1..].contains(&b']'.into()) {
                return error("empty char-class");
            }
            self.warn("character class has ']' without escape");
        }
        let start = self.cursor.at;
        loop {
            let (mut all, mut folding) = (Vec::new(), Vec::new());
            while self.cursor.at == start || !self.at_operand_end() {
                let members = self.range()?;
                all.extend(members.all.ranges());
                folding.extend(members.folding.ranges());
            }
            let mut operand = Members { all: all.into_iter().collect(), folding: folding.into_iter().collect() };
            if let Some(left) = result {
                operand.all = operand.all.intersection(&left.all);
                operand.folding = operand.folding.union(&left.folding).intersection(&operand.all);
            }
            if self.cursor.eat("]") {
                return Ok(operand);
            }
            self.cursor.eat("&&");
            result = Some(operand);
        }
    }

    fn at_operand_end(&self) -> bool {
        matches!((self.cursor.peek(), self.cursor.peek_at(1)), (Some(b']'), _) | (Some(b'&'), Some(b'&')))
    }

    /// Consumes a dash unless it is the last of its class.
    fn eat_dash(&mut self) -> bool {
        let start = self.cursor.at;
        let found = self.cursor.eat("-") && !self.at_operand_end();
        if !found {
            self.cursor.at = start;
        }
        found
    }

    fn range(&mut self) -> Result<Members> {
        let is_nested = self.cursor.peek() == Some(b'[') && self.cursor.peek_at(1) != Some(b':');
        let (first, last) = match self.item()? {
            Item::Set(_) if !is_nested && self.eat_dash() => return error("unmatched range specifier in char-class"),
            Item::Set(members) => return Ok(members),
            Item::Char(first) if self.eat_dash() => match self.item()? {
                Item::Char(last) if last < first => return error("empty range in char class"),
                Item::Char(last) => (first, last),
                Item::Set(_) => return error("char-class value at end of range"),
            },
            Item::Char(code) => (code, code),
        };
        Ok(Members::new(CodeSet::range(first, last), true))
    }

    fn item(&mut self) -> Result<Item> {
        Ok(match self.cursor.next() {
            None => return error("premature end of char-class"),
            Some(b'[') => Item::Set(match self.posix_bracket() {
                Some(members) => members,
                None => {
                    let negated = self.cursor.eat("^");
                    let members = self.nested(Self::members)?;
                    if negated {
                        Members::new(members.all.complement(), members.all == members.folding)
                    } else {
                        members
                    }
                }
            }),
            Some(b'\\') => {
                if let Some(set) = self.shorthand() {
                    Item::Set(Members::new(set, false))
                } else if let Some((set, negated)) = self.property()? {
                    Item::Set(Members::new(set.negated_if(negated), true))
                } else if self.cursor.eat("b") {
                    Item::Char(8)
                } else {
                    Item::Char(self.escaped_literal()?)
                }
            }
            Some(_) => Item::Char(self.cursor.last()),
        })
    }

    fn posix_bracket(&mut self) -> Option<Members> {
        let start = self.cursor.at;
        if self.cursor.eat(":") {
            let negated = self.cursor.eat("^");
            let mut name = String::new();
            while let Some(letter @ b'a'..=b'z') = self.cursor.peek() {
                name.push(letter.into());
                self.cursor.at += 1;
            }
            let ascii = self.mode.repertoire == Repertoire::Ascii;
            if self.cursor.eat(":]")
                && let Some(set) = property::posix(&name, self.encoding, ascii)
            {
                return Some(Members::new(set.negated_if(negated), !ascii && name != "ascii"));
            }
        }
        self.cursor.at = start;
        None
    }
}
