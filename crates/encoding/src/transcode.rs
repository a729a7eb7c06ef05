//! Converting text from one encoding to another, by way of Unicode.

use alloc::vec::Vec;

use crate::{Encoding, Family, Malformed, mac};

const ISO_2022_JP: Encoding = Encoding::from_index(85);

/// The bits of `Encoding::Converter`'s flags that rewrite text on its way through.
#[derive(Clone, Copy, Default)]
pub struct Decorators(u32);

impl Decorators {
    const UNIVERSAL_NEWLINE: u32 = 0x100;
    const CRLF_NEWLINE: u32 = 0x1000;
    const CR_NEWLINE: u32 = 0x2000;
    const LF_NEWLINE: u32 = 0x4000;
    const XML_TEXT: u32 = 0x8000;
    const XML_ATTRIBUTE: u32 = 0x10000;
    const XML_QUOTES: u32 = 0x100000;

    /// The decorators among a converter's flags. The others say what to do about faults and partial input.
    pub fn among(flags: u32) -> Self {
        let newlines = Self::UNIVERSAL_NEWLINE | Self::CRLF_NEWLINE | Self::CR_NEWLINE | Self::LF_NEWLINE;
        Self(flags & (newlines | Self::XML_TEXT | Self::XML_ATTRIBUTE | Self::XML_QUOTES))
    }

    fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Problem {
    Malformed(Malformed),
    /// The character has no counterpart in Unicode.
    Unmapped,
    /// The target has no counterpart for this character.
    Unrepresentable(char),
}

/// Where conversion stopped.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fault {
    pub problem: Problem,
    pub start: usize,
    pub end: usize,
    /// How many bytes after `end` were read to learn of it.
    pub read_ahead: usize,
}

/// What a stateful encoding has seen so far.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Shift {
    #[default]
    Initial,
    /// UTF-16 or UTF-32, after the byte order mark.
    Ordered(Encoding),
    /// ISO-2022-JP, in JIS X 0208.
    Kanji,
}

pub struct Transcoder {
    from: Encoding,
    to: Encoding,
    decorators: Decorators,
    reading: Shift,
    writing: Shift,
    after_return: bool,
    is_quote_open: bool,
    is_from_mac: bool,
    is_to_mac: bool,
}

/// The big-endian and little-endian forms of an encoding that starts with a byte order mark.
fn byte_orders(encoding: Encoding) -> Option<[Encoding; 2]> {
    match encoding {
        Encoding::UTF_16 => Some([Encoding::UTF_16BE, Encoding::UTF_16LE]),
        Encoding::UTF_32 => Some([Encoding::UTF_32BE, Encoding::UTF_32LE]),
        _ => None,
    }
}

impl Encoding {
    /// Whether a [`Transcoder`] can read and write this encoding.
    pub fn is_convertible(self) -> bool {
        // The phone makers' forms of UTF-8 differ from it in ways that are not tabled here.
        if self.family() == Family::Utf8 {
            return self == Self::UTF_8 || cfg!(feature = "charmaps") && self.name() == mac::NAME;
        }
        matches!(self, Self::BINARY | Self::US_ASCII)
            || byte_orders(self).is_some()
            || if self == ISO_2022_JP { Self::EUC_JP } else { self }.is_mapped()
    }

    /// How many of the malformed `bytes` are at fault: the most that could begin a character.
    pub fn malformed_len(self, bytes: &[u8]) -> usize {
        let unit = self.unit_len();
        let is_prefix = |len: &usize| self.measure(&bytes[..*len]) == Err(Malformed::Incomplete);
        let len = (1..=bytes.len()).take_while(is_prefix).count();
        if len == bytes.len() { len } else { (len / unit * unit).max(unit).min(bytes.len()) }
    }
}

impl Transcoder {
    /// With the same encoding twice, only the decorators apply.
    pub fn new(from: Encoding, to: Encoding, decorators: Decorators) -> Self {
        Self {
            from,
            to,
            decorators,
            reading: Shift::Initial,
            writing: Shift::Initial,
            after_return: false,
            is_quote_open: false,
            is_from_mac: from != to && from.name() == mac::NAME,
            is_to_mac: to.name() == mac::NAME,
        }
    }

    /// Appends the conversion of `input` to `out`, as far as it goes.
    pub fn convert(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
        if self.decorators.has(Decorators::XML_QUOTES) && !core::mem::replace(&mut self.is_quote_open, true) {
            self.write_ascii(b"\"", out);
        }
        let is_decorated = self.decorators.0 != 0;
        let is_copied = |byte: &u8| {
            byte.is_ascii() && !(is_decorated && matches!(byte, b'\n' | b'\r' | b'&' | b'<' | b'>' | b'"' | b'\''))
        };
        let copies_ascii = self.from.is_ascii_compatible() && self.to.is_ascii_compatible() && !self.is_from_mac;
        let mut start = self.widen(input, out);
        while let rest @ [first, ..] = &input[start..] {
            if copies_ascii && is_copied(first) {
                let len = rest.iter().take_while(|byte| is_copied(byte)).count();
                self.after_return = false;
                out.extend_from_slice(&rest[..len]);
                start += len;
                continue;
            }
            let (len, result) = match self.read(rest) {
                (len, Ok(Some(char))) if char.is_ascii() => {
                    self.decorate(char as u8, out);
                    (len, Ok(()))
                }
                (len, Ok(Some(_)) | Err(_)) if self.from == self.to => {
                    out.extend_from_slice(&rest[..len]);
                    (len, Ok(()))
                }
                (len, Ok(Some(char))) => (len, self.write(char, out).ok_or(Problem::Unrepresentable(char))),
                (len, other) => (len, other.map(drop)),
            };
            self.after_return &= rest[..len].contains(&b'\r');
            result.map_err(|problem| {
                let could_start = self.from.measure(&rest[..len]) == Err(Malformed::Incomplete);
                let is_invalid = problem == Problem::Malformed(Malformed::Invalid);
                let read_ahead = if is_invalid && could_start { self.from.unit_len().min(rest.len() - len) } else { 0 };
                Fault { problem, start, end: start + len, read_ahead }
            })?;
            start += len;
        }
        Ok(())
    }

    /// Converts well-formed UTF-8 to UTF-16 in bulk, if that is the job, and returns how much it took.
    fn widen(&self, input: &[u8], out: &mut Vec<u8>) -> usize {
        // Input that turns out faulty is converted again from each fault, so the look ahead is bounded.
        let mut start = 0;
        let is_wanted = self.from == Encoding::UTF_8
            && matches!(self.to, Encoding::UTF_16LE | Encoding::UTF_16BE)
            && self.decorators.0 == 0;
        while is_wanted
            && let Some(chunk) =
                input[start..input.len().min(start + 256)].utf8_chunks().next().filter(|it| !it.valid().is_empty())
        {
            for unit in chunk.valid().encode_utf16() {
                out.extend_from_slice(&if self.to == Encoding::UTF_16BE {
                    unit.to_be_bytes()
                } else {
                    unit.to_le_bytes()
                });
            }
            start += chunk.valid().len();
        }
        start
    }

    /// Appends what ends the output.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if core::mem::take(&mut self.is_quote_open) {
            self.write_ascii(b"\"", out);
        }
        self.decorators.0 &= !Decorators::XML_QUOTES;
        if self.writing == Shift::Kanji {
            self.shift(Shift::Initial, out);
        }
    }

    /// Appends text that is not part of the input. Gives the first character that cannot be written.
    pub fn insert(&mut self, text: &str, out: &mut Vec<u8>) -> Option<char> {
        text.chars().find(|&char| self.write(char, out).is_none())
    }

    /// One character, or `None` for bytes that only change the state; and its length.
    fn read(&mut self, bytes: &[u8]) -> (usize, Result<Option<char>, Problem>) {
        let encoding = match (self.reading, byte_orders(self.from)) {
            (Shift::Ordered(encoding), _) => encoding,
            (_, Some(orders)) => {
                let unit = orders[0].unit_len();
                let order = orders.into_iter().find(|order| order.decode(bytes) == Ok((0xfeff, unit)));
                self.reading = order.map_or(Shift::Initial, Shift::Ordered);
                let malformed = if bytes.len() < unit { Malformed::Incomplete } else { Malformed::Invalid };
                return (unit.min(bytes.len()), order.map(|_| None).ok_or(Problem::Malformed(malformed)));
            }
            _ if self.from == ISO_2022_JP => return self.read_jis(bytes),
            _ if self.is_from_mac => Encoding::UTF_8,
            _ => self.from,
        };
        match encoding.decode(bytes) {
            Ok(_)
                if self.is_from_mac
                    && let Some((char, len)) = mac::compose(bytes) =>
            {
                (len, Ok(Some(char)))
            }
            Ok((code, len)) => (len, encoding.to_unicode(code).map(Some).ok_or(Problem::Unmapped)),
            Err(malformed) => (encoding.malformed_len(bytes), Err(Problem::Malformed(malformed))),
        }
    }

    fn read_jis(&mut self, bytes: &[u8]) -> (usize, Result<Option<char>, Problem>) {
        let is_kanji = self.reading == Shift::Kanji;
        match *bytes {
            [0x1b, b'$', b'@' | b'B', ..] | [0x1b, b'(', b'B' | b'J', ..] => {
                self.reading = if bytes[1] == b'$' { Shift::Kanji } else { Shift::Initial };
                (3, Ok(None))
            }
            [0x1b] | [0x1b, b'$' | b'('] => (bytes.len(), Err(Problem::Malformed(Malformed::Incomplete))),
            [0x21..=0x7e] if is_kanji => (1, Err(Problem::Malformed(Malformed::Incomplete))),
            [row @ 0x21..=0x7e, cell @ 0x21..=0x7e, ..] if is_kanji => {
                let code = u16::from_be_bytes([row, cell]) | 0x8080;
                (2, Encoding::EUC_JP.to_unicode(code.into()).map(Some).ok_or(Problem::Unmapped))
            }
            [byte @ ..0x80, ..] if byte != 0x1b && !is_kanji => (1, Ok(Some(byte.into()))),
            _ => (1, Err(Problem::Malformed(Malformed::Invalid))),
        }
    }

    fn decorate(&mut self, byte: u8, out: &mut Vec<u8>) {
        let decorators = self.decorators;
        let unifies = decorators.has(Decorators::UNIVERSAL_NEWLINE | Decorators::LF_NEWLINE);
        let is_xml = decorators.has(Decorators::XML_TEXT | Decorators::XML_ATTRIBUTE);
        let after_return = core::mem::replace(&mut self.after_return, byte == b'\r');
        let text: &[u8] = match byte {
            b'\n' if unifies && after_return => b"",
            b'\r' if unifies => b"\n",
            b'\n' if decorators.has(Decorators::CRLF_NEWLINE) => b"\r\n",
            b'\n' if decorators.has(Decorators::CR_NEWLINE) => b"\r",
            b'&' if is_xml => b"&amp;",
            b'<' if is_xml => b"&lt;",
            b'>' if is_xml => b"&gt;",
            b'"' if decorators.has(Decorators::XML_ATTRIBUTE) => b"&quot;",
            b'\'' if decorators.has(Decorators::XML_ATTRIBUTE) => b"&apos;",
            _ => &[byte],
        };
        self.write_ascii(text, out);
    }

    fn write_ascii(&mut self, text: &[u8], out: &mut Vec<u8>) {
        text.iter().for_each(|&byte| _ = self.write(byte.into(), out));
    }

    fn shift(&mut self, shift: Shift, out: &mut Vec<u8>) {
        if core::mem::replace(&mut self.writing, shift) != shift {
            match shift {
                Shift::Initial => out.extend(b"\x1b(B"),
                Shift::Kanji => out.extend(b"\x1b$B"),
                Shift::Ordered(encoding) => out.extend(&*encoding.encode(0xfeff).unwrap_or_default()),
            }
        }
    }

    fn write(&mut self, char: char, out: &mut Vec<u8>) -> Option<()> {
        if self.is_to_mac {
            mac::decompose(char, |part| out.extend_from_slice(part.encode_utf8(&mut [0; 4]).as_bytes()));
            return Some(());
        }
        let mut encoding = self.to;
        if encoding.family() == Family::Dummy {
            if let Some([big_endian, _]) = byte_orders(encoding) {
                self.shift(Shift::Ordered(big_endian), out);
                encoding = big_endian;
            } else if char.is_ascii() {
                self.shift(Shift::Initial, out);
            } else {
                let code = Encoding::EUC_JP.from_unicode(char).filter(|code| (0xa1a1..=0xfefe).contains(code))?;
                self.shift(Shift::Kanji, out);
                out.extend((code as u16 & 0x7f7f).to_be_bytes());
                return Some(());
            }
        }
        out.extend_from_slice(&encoding.encode(encoding.from_unicode(char)?)?);
        Some(())
    }
}
