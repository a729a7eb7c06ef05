//! `Array#pack` and `String#unpack`, and the template that both read.

mod armor;
mod read;
mod write;

use crate::exception::bad_argument;
use alloc::{format, string::String};
use balas_vm::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Omitted,
    Exactly(usize),
    /// `*`
    All,
}

impl Count {
    /// One when omitted, and `all` for a star.
    fn or(self, all: usize) -> usize {
        match self {
            Count::Omitted => 1,
            Count::Exactly(count) => count,
            Count::All => all,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Endian {
    Big,
    Little,
}

/// How a fixed-size number is stored.
#[derive(Clone, Copy)]
struct Layout {
    kind: Kind,
    size: usize,
    is_big_endian: bool,
}

impl Layout {
    fn of(letter: u8, is_native: bool, order: Option<Endian>) -> Option<Layout> {
        let (size, fixed_order) = match letter {
            b'c' | b'C' => (1, None),
            b's' | b'S' => (2, None),
            b'l' | b'L' if is_native => (size_of::<core::ffi::c_long>(), None),
            b'i' | b'I' | b'l' | b'L' | b'f' | b'F' => (4, None),
            b'q' | b'Q' | b'd' | b'D' => (8, None),
            b'j' | b'J' => (size_of::<usize>(), None),
            b'n' => (2, Some(Endian::Big)),
            b'N' | b'g' => (4, Some(Endian::Big)),
            b'G' => (8, Some(Endian::Big)),
            b'v' => (2, Some(Endian::Little)),
            b'V' | b'e' => (4, Some(Endian::Little)),
            b'E' => (8, Some(Endian::Little)),
            _ => return None,
        };
        let kind = match letter {
            b'c' | b's' | b'i' | b'l' | b'q' | b'j' => Kind::Signed,
            b'd'..=b'g' | b'D'..=b'G' => Kind::Float,
            _ => Kind::Unsigned,
        };
        Some(Layout {
            kind,
            size,
            is_big_endian: fixed_order.or(order).map_or(cfg!(target_endian = "big"), |order| order == Endian::Big),
        })
    }
}

#[derive(Clone, Copy)]
struct Directive {
    letter: u8,
    count: Count,
    layout: Option<Layout>,
}

struct Template<'a> {
    whole: &'a [u8],
    rest: &'a [u8],
    /// "pack" or "unpack".
    verb: &'static str,
}

fn visible(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|&byte| if matches!(byte, b' '..=b'~') { char::from(byte).into() } else { format!("\\x{byte:02X}") })
        .collect()
}

impl Template<'_> {
    /// `text` must not change while this is in use.
    fn new(vm: &mut Vm, text: Str, verb: &'static str) -> Result<Self> {
        crate::encoding::check_ascii_compatible(vm, text)?;
        let whole = text.bytes();
        Ok(Template { whole, rest: whole, verb })
    }

    fn next(&mut self, vm: &mut Vm) -> Result<Option<Directive>> {
        const MODIFIABLE: &str = "sSiIlLqQjJ";
        let letter = loop {
            match self.rest.split_off_first() {
                None => return Ok(None),
                Some(b' ' | b'\t'..=b'\r') => {}
                Some(b'#') => self.rest = &self.rest[memchr::memchr(b'\n', self.rest).unwrap_or(self.rest.len())..],
                Some(&letter) => break letter,
            }
        };
        let (mut is_native, mut order) = (false, None);
        while let [modifier @ (b'_' | b'!' | b'<' | b'>'), rest @ ..] = self.rest {
            self.rest = rest;
            if !MODIFIABLE.as_bytes().contains(&letter) {
                return bad_argument(vm, format!("'{}' allowed only after types {MODIFIABLE}", *modifier as char));
            } else if matches!(modifier, b'_' | b'!') {
                is_native = true;
            } else if order.replace(if *modifier == b'>' { Endian::Big } else { Endian::Little }).is_some() {
                return Err(vm.error(Builtin::RangeError, "Can't use both '<' and '>'"));
            }
        }
        let digits = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let count =
            match self.rest.split_off(..if self.rest.starts_with(b"*") { 1 } else { digits }).unwrap_or_default() {
                [] => Count::Omitted,
                b"*" => Count::All,
                digits => {
                    let count = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<isize>().ok());
                    Count::Exactly(count.ok_or_else(|| vm.error(Builtin::RangeError, "pack length too big"))? as usize)
                }
            };
        Ok(Some(Directive { letter, count, layout: Layout::of(letter, is_native, order) }))
    }

    fn unknown<T>(&self, vm: &mut Vm, letter: u8) -> Result<T> {
        if letter == b'%' {
            return bad_argument(vm, "% is not supported");
        }
        bad_argument(
            vm,
            format!("unknown {} directive '{}' in '{}'", self.verb, visible(&[letter]), visible(self.whole)),
        )
    }
}

/// The hidden field of a packed string that keeps alive the strings it points to.
const POINTEES: &str = "pointees";
