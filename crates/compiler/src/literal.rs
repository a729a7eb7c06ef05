//! Numbers, strings, symbols and regexps, with or without interpolation.

use crate::{Compiler, Want, call::Argument, collection::CHUNK};
use balas_bytecode::{CallStyle, Insn, Literal, LiteralId, Name, Reg};
use ruby_prism::{Integer, Node, NodeList, StringNode, SymbolNode};
use ruby_prism_sys::pm_regular_expression_flags::*;

/// A stretch of a string literal.
enum Piece<'a, 'pr> {
    Text { bytes: Vec<u8>, encoding: &'a str },
    Code(Node<'pr>),
}

/// The value of an integer literal that fits an instruction.
pub fn small_integer(node: &Node) -> Option<i32> {
    node.as_integer_node()?.value().try_into().ok()
}

/// Regexp's option bits, then the `n`, `e`, `s` or `u` suffix as 1 to 4 in the second byte.
fn regexp_options(flags: u16) -> i32 {
    let bits = [
        (PM_REGULAR_EXPRESSION_FLAGS_IGNORE_CASE, 1),
        (PM_REGULAR_EXPRESSION_FLAGS_EXTENDED, 2),
        (PM_REGULAR_EXPRESSION_FLAGS_MULTI_LINE, 4),
        (PM_REGULAR_EXPRESSION_FLAGS_ASCII_8BIT, 1 << 8),
        (PM_REGULAR_EXPRESSION_FLAGS_EUC_JP, 2 << 8),
        (PM_REGULAR_EXPRESSION_FLAGS_WINDOWS_31J, 3 << 8),
        (PM_REGULAR_EXPRESSION_FLAGS_UTF_8, 4 << 8),
    ];
    bits.into_iter().filter(|&(flag, _)| flags & flag as u16 != 0).map(|(_, bit)| bit).sum()
}

/// Among a regexp's options: it has no interpolation, so a fault in it is a syntax error.
const WRITTEN_OUT: i32 = 1 << 16;

impl<'a, 'pr> Compiler<'a, 'pr> {
    /// Compiles `node` if it is a literal.
    pub fn literal(&mut self, node: &Node<'pr>, want: Want) -> bool {
        cases!(node {
            as_nil_node(_) => self.nil(want),
            as_true_node(_) => self.boolean(true, want),
            as_false_node(_) => self.boolean(false, want),
            as_integer_node(integer) => self.integer(&integer.value(), want),
            as_float_node(float) => self.constant(Literal::Float(float.value()), want),
            as_rational_node(rational) => self.once(want, |this, want| {
                let (numerator, denominator) = (this.temporary(), this.temporary());
                this.integer(&rational.numerator(), Want::Into(numerator));
                this.integer(&rational.denominator(), Want::Into(denominator));
                this.runtime("rational", &[numerator.into(), denominator.into()], want);
            }),
            as_imaginary_node(imaginary) => {
                self.once(want, |this, want| this.runtime("imaginary", &[Argument::Node(&imaginary.numeric())], want));
            },
            as_source_line_node(_) => {
                let value = self.line;
                self.pure(want, |dst| Insn::LoadInt { dst, value });
            },
            as_source_file_node(file) => {
                let text = self.text(self.file, "UTF-8");
                self.string(text, file.is_frozen(), file.is_mutable(), want);
            },
            as_source_encoding_node(_) => self.once(want, |this, want| {
                let name = this.name(this.encoding);
                this.runtime("encoding", &[name.into()], want);
            }),

            as_string_node(string) => {
                let text = self.string_text(&string);
                self.string(text, string.is_frozen(), string.is_mutable(), want);
            },
            as_interpolated_string_node(string) => match &self.pieces(&string.parts())[..] {
                [Piece::Text { bytes, encoding }] => {
                    let text = self.text(bytes, encoding);
                    self.string(text, string.is_frozen(), string.is_mutable(), want);
                }
                pieces => self.interpolate(pieces, want),
            },
            as_symbol_node(symbol) => {
                let name = self.symbol_name(&symbol);
                self.symbol(name, want);
            },
            as_interpolated_symbol_node(symbol) => {
                let text = self.interpolated(&symbol.parts());
                self.runtime("symbol", &[text.into()], want);
            },
            as_x_string_node(command) => {
                let encoding = self.forced(command.is_forced_utf8_encoding(), command.is_forced_binary_encoding());
                let (text, dst) = (self.text(command.unescaped(), encoding), self.temporary());
                self.constant(text, Want::Into(dst));
                self.backtick(dst, want);
            },
            as_interpolated_x_string_node(command) => {
                let text = self.interpolated(&command.parts());
                self.backtick(text, want);
            },

            as_regular_expression_node(regexp) => self.plain_regexp(regexp.unescaped(), regexp.flags(), want),
            as_interpolated_regular_expression_node(regexp) => self.built_regexp(&regexp.parts(), regexp.flags(), want),
            as_match_last_line_node(regexp) => {
                self.match_last_line(want, |this, want| this.plain_regexp(regexp.unescaped(), regexp.flags(), want));
            },
            as_interpolated_match_last_line_node(regexp) => {
                self.match_last_line(want, |this, want| this.built_regexp(&regexp.parts(), regexp.flags(), want));
            },
            _ => return false,
        });
        true
    }

    fn add_literal(&mut self, literal: Literal) -> LiteralId {
        self.scope.unit.literals.push(literal);
        LiteralId(self.scope.unit.literals.len() as u32 - 1)
    }

    /// Loads a literal's one frozen object.
    pub fn constant(&mut self, literal: Literal, want: Want) {
        if want != Want::Nothing {
            let literal = self.add_literal(literal);
            self.produce(want, |dst| Insn::LoadLiteral { dst, literal });
        }
    }

    fn integer(&mut self, integer: &Integer, want: Want) {
        let (negative, digits) = integer.to_u32_digits();
        if let [digit] = *digits
            && let Ok(value) = i32::try_from(if negative { -i64::from(digit) } else { digit.into() })
        {
            return self.pure(want, |dst| Insn::LoadInt { dst, value });
        }
        let magnitude = digits.iter().flat_map(|digit| digit.to_le_bytes()).collect();
        self.constant(Literal::Integer { negative, magnitude }, want);
    }

    /// Escapes such as `\u3042` give a literal an encoding other than the source's.
    fn forced(&self, utf8: bool, binary: bool) -> &'a str {
        match (utf8, binary) {
            (true, _) => "UTF-8",
            (_, true) => "ASCII-8BIT",
            _ => self.encoding,
        }
    }

    pub fn symbol_name(&mut self, symbol: &SymbolNode) -> Name {
        let encoding = self.forced(symbol.is_forced_utf8_encoding(), symbol.is_forced_binary_encoding());
        self.interner.intern(symbol.unescaped(), encoding)
    }

    pub fn symbol(&mut self, name: Name, want: Want) {
        self.pure(want, |dst| Insn::LoadSymbol { dst, name });
    }

    pub fn text(&mut self, bytes: &[u8], encoding: &str) -> Literal {
        Literal::String { bytes: bytes.into(), encoding: self.name(encoding) }
    }

    fn string_encoding(&self, string: &StringNode) -> &'a str {
        self.forced(string.is_forced_utf8_encoding(), string.is_forced_binary_encoding())
    }

    fn string_text(&mut self, string: &StringNode) -> Literal {
        self.text(string.unescaped(), self.string_encoding(string))
    }

    fn string(&mut self, text: Literal, frozen: bool, mutable: bool, want: Want) {
        if self.locate_literals && !mutable && want != Want::Nothing {
            let (literal, dst) = (self.add_literal(text), self.temporary());
            let located = |this: &mut Self, want| {
                this.emit(Insn::NewString { dst, literal, chilled: true });
                this.runtime("located_literal", &[dst.into(), Argument::Bool(frozen)], want);
            };
            return if frozen { self.once(want, located) } else { located(self, want) };
        }
        if frozen || want == Want::Nothing {
            return self.constant(text, want);
        }
        let (literal, chilled) = (self.add_literal(text), !mutable && !self.is_core());
        self.produce(want, |dst| Insn::NewString { dst, literal, chilled });
    }

    /// Evaluates `node` where a string literal need not be copied, because nothing will change it.
    pub fn compile_unchanged(&mut self, node: &Node<'pr>, want: Want) {
        match node.as_string_node() {
            Some(string) => {
                let text = self.string_text(&string);
                self.constant(text, want);
            }
            None => self.compile(node, want),
        }
    }

    /// Flattens the parts of a literal, and joins neighbouring text.
    fn pieces(&self, parts: &NodeList<'pr>) -> Vec<Piece<'a, 'pr>> {
        let mut pieces = Vec::new();
        for part in parts {
            let nested = cases!(part {
                as_interpolated_string_node(string) => self.pieces(&string.parts()),
                as_string_node(string) => {
                    vec![Piece::Text { bytes: string.unescaped().to_vec(), encoding: self.string_encoding(&string) }]
                },
                _ => vec![Piece::Code(part)],
            });
            for piece in nested {
                match (pieces.last_mut(), piece) {
                    (Some(Piece::Text { bytes, encoding }), Piece::Text { bytes: more, encoding: next })
                        if *encoding == next =>
                    {
                        bytes.extend(more);
                    }
                    (_, piece) => pieces.push(piece),
                }
            }
        }
        pieces
    }

    fn push_piece(&mut self, piece: &Piece<'a, 'pr>) {
        let dst = self.temporary();
        match piece {
            Piece::Text { bytes, encoding } => {
                let text = self.text(bytes, encoding);
                self.constant(text, Want::Into(dst));
            }
            Piece::Code(code) => self.visit(code, |this| {
                let inner =
                    code.as_embedded_statements_node().and_then(|part| part.statements()).map(|list| list.body());
                let only = inner.filter(|body| body.len() == 1).and_then(|body| body.first());
                let src = this.operand(only.as_ref().unwrap_or(code), true, Want::Into(dst));
                this.emit(Insn::ToText { dst, src });
            }),
        }
    }

    fn interpolate(&mut self, pieces: &[Piece<'a, 'pr>], want: Want) {
        let first = self.next_temporary();
        let mut after_first = None;
        for piece in pieces {
            let parts = self.temporaries_from(first);
            if let Some(mark) = after_first.filter(|_| usize::from(parts.count) == CHUNK) {
                self.emit(Insn::Interpolate { dst: first, parts });
                self.release(mark);
            }
            self.push_piece(piece);
            after_first.get_or_insert(self.mark());
        }
        let parts = self.temporaries_from(first);
        self.produce(want, |dst| Insn::Interpolate { dst, parts });
    }

    fn interpolated(&mut self, parts: &NodeList<'pr>) -> Reg {
        let dst = self.temporary();
        self.interpolate(&self.pieces(parts), Want::Into(dst));
        dst
    }

    fn backtick(&mut self, command: Reg, want: Want) {
        let name = self.name("`");
        self.send_as(CallStyle::Function, Reg::SELF, name, &[command.into()], want);
    }

    fn plain_regexp(&mut self, source: &[u8], flags: u16, want: Want) {
        let pieces = [Piece::Text { bytes: source.to_vec(), encoding: self.encoding }];
        self.once(want, |this, want| this.regexp(&pieces, regexp_options(flags) | WRITTEN_OUT, want));
    }

    fn built_regexp(&mut self, parts: &NodeList<'pr>, flags: u16, want: Want) {
        let pieces = self.pieces(parts);
        if flags & PM_REGULAR_EXPRESSION_FLAGS_ONCE as u16 != 0 {
            self.once(want, |this, want| this.regexp(&pieces, regexp_options(flags), want));
        } else {
            self.regexp(&pieces, regexp_options(flags), want);
        }
    }

    fn regexp(&mut self, pieces: &[Piece<'a, 'pr>], options: i32, want: Want) {
        let array = self.temporary();
        pieces.iter().for_each(|piece| self.push_piece(piece));
        self.emit(Insn::NewArray { dst: array, items: self.temporaries_from(array.plus(1)) });
        self.runtime("regexp", &[array.into(), Argument::Int(options)], want);
    }

    /// A regexp literal as a condition matches `$_`.
    fn match_last_line(&mut self, want: Want, regexp: impl FnOnce(&mut Self, Want)) {
        let pattern = self.temporary();
        regexp(self, Want::Into(pattern));
        let (line, name) = (self.temporary(), self.name("$_"));
        self.emit(Insn::GetGlobal { dst: line, name });
        self.send(pattern, "=~", &[line.into()], want);
    }
}
