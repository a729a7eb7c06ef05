//! `String#unpack`.

use super::{Count, Directive, Kind, Layout, POINTEES, Template, armor};
use crate::exception::bad_argument;
use alloc::{format, vec::Vec};
use balas_vm::*;
use dashu_int::UBig;

struct Unpacker<'a> {
    source: Str,
    bytes: &'a [u8],
    at: usize,
    items: Array,
    /// How many items are wanted at most.
    limit: usize,
}

/// It may stop once it has `limit` items. With `pad`, a number that the string is too short for gives nil.
#[primitive]
fn string_unpack(
    vm: &mut Vm,
    source: Str,
    template: Str,
    offset: i64,
    limit: Nilable<usize>,
    pad: bool,
) -> Result<Array> {
    let at = match usize::try_from(offset) {
        Ok(at) if at <= source.len() => at,
        Ok(_) => return bad_argument(vm, "offset outside of string"),
        Err(_) => return bad_argument(vm, "offset can't be negative"),
    };
    let mut template = Template::new(vm, template, "unpack")?;
    let limit = limit.0.unwrap_or(usize::MAX);
    let mut unpacker = Unpacker { source, bytes: source.bytes(), at, items: Array::new(vm), limit };
    while unpacker.items.len() < limit
        && let Some(directive) = template.next(vm)?
    {
        vm.check_halt()?;
        match directive.layout {
            Some(layout) => unpacker.numbers(vm, layout, directive.count, pad)?,
            None => unpacker.directive(vm, directive, &template)?,
        }
    }
    Ok(unpacker.items)
}

fn number(vm: &mut Vm, bytes: &[u8], layout: Layout) -> Result<Value> {
    let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    let bits = if layout.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
    let unused = 64 - 8 * layout.size;
    match layout.kind {
        Kind::Unsigned => bits.into_value(vm),
        Kind::Signed => ((bits << unused) as i64 >> unused).into_value(vm),
        Kind::Float if layout.size == 4 => f64::from(f32::from_bits(bits as u32)).into_value(vm),
        Kind::Float => f64::from_bits(bits).into_value(vm),
    }
}

impl<'a> Unpacker<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// As many of `len` bytes as there are.
    fn take(&mut self, len: usize) -> &'a [u8] {
        let taken = &self.rest()[..len.min(self.rest().len())];
        self.at += taken.len();
        taken
    }

    fn push_text(&self, vm: &mut Vm, bytes: &[u8], encoding: Encoding) {
        let text = Str::new(vm, bytes, encoding);
        self.items.push(vm, text);
    }

    fn numbers(&mut self, vm: &mut Vm, layout: Layout, count: Count, pad: bool) -> Result<()> {
        let available = self.rest().len() / layout.size;
        let count = count.or(available).min(self.limit);
        self.items.reserve(vm, count.min(available))?;
        for bytes in self.take(count.min(available) * layout.size).chunks_exact(layout.size) {
            let number = number(vm, bytes, layout)?;
            self.items.push(vm, number);
        }
        if !pad || count <= available {
            return Ok(());
        }
        self.items.resize(vm, self.items.len().saturating_add(count - available), Value::NIL)
    }

    fn digits(&mut self, vm: &mut Vm, count: Count, bits: usize, is_high_first: bool) -> Result<()> {
        let count = count.or(usize::MAX);
        let bytes = self.take(count.div_ceil(8 / bits));
        let len = bytes.len() * (8 / bits);
        let text = Str::with_capacity(vm, len.min(128), Encoding::US_ASCII);
        text.resize(vm, len)?;
        let spell = if bits == 1 { spell::<8> } else { spell::<2> };
        spell(bytes, is_high_first, text.bytes_mut(vm));
        text.truncate(vm, count);
        self.items.push(vm, text);
        Ok(())
    }

    fn long_utf8(&mut self, vm: &mut Vm) -> Result<Value> {
        let lead = self.rest()[0];
        let len = match lead.leading_ones() as usize {
            0 => return Ok(Value::small(self.take(1)[0].into())),
            len @ 2..=6 if len > self.rest().len() => {
                return bad_argument(
                    vm,
                    format!("malformed UTF-8 character (expected {len} bytes, given {} bytes)", self.rest().len()),
                );
            }
            len @ 2..=6 if self.rest()[1..len].iter().all(|byte| byte & 0xc0 == 0x80) => len,
            _ => return bad_argument(vm, "malformed UTF-8 character"),
        };
        let code = self.take(len)[1..]
            .iter()
            .fold(i64::from(lead & 0x7f >> len), |code, byte| code << 6 | i64::from(byte & 0x3f));
        if code < [0x80, 0x800, 0x1_0000, 0x20_0000, 0x400_0000][len - 2] {
            bad_argument(vm, "redundant UTF-8 sequence")
        } else {
            Ok(Value::small(code))
        }
    }

    /// The string that `pack` stored a pointer to here. No address is ever followed.
    fn pointee(&mut self, vm: &mut Vm, len: Option<usize>) -> Result<()> {
        let Some(&address) = self.rest().first_chunk() else { return Ok(()) };
        self.at += address.len();
        let (address, field) = (usize::from_ne_bytes(address), vm.intern(POINTEES));
        if address == 0 {
            self.items.push(vm, Value::NIL);
            return Ok(());
        }
        let Some(pointees) = vm.field(self.source.into(), field).and_then(Value::cast::<Array>) else {
            return bad_argument(vm, "no associated pointer");
        };
        let Some(text) =
            pointees.iter().filter_map(Value::cast::<Str>).find(|text| text.bytes().as_ptr() as usize == address)
        else {
            return bad_argument(vm, "non associated pointer");
        };
        let len = len.or_else(|| memchr::memchr(0, text.bytes())).unwrap_or(usize::MAX);
        self.push_text(vm, &text.bytes()[..len.min(text.len())], text.encoding());
        Ok(())
    }

    fn directive(
        &mut self,
        vm: &mut Vm,
        Directive { letter, count, .. }: Directive,
        template: &Template,
    ) -> Result<()> {
        let (rest, len) = (self.rest(), count.or(self.rest().len()));
        let binary = |this: &Self, vm: &mut Vm, bytes: &[u8]| this.push_text(vm, bytes, Encoding::BINARY);
        match letter {
            b'a' | b'A' | b'Z' => {
                let terminated = memchr::memchr(0, rest).filter(|_| letter == b'Z' && count == Count::All);
                let field = self.take(terminated.map_or(len, |end| end + 1));
                let end = match letter {
                    b'A' => field.iter().rposition(|byte| !b" \0".contains(byte)).map_or(0, |last| last + 1),
                    b'Z' => memchr::memchr(0, field).unwrap_or(field.len()),
                    _ => field.len(),
                };
                binary(self, vm, &field[..end]);
            }
            b'b' | b'B' => self.digits(vm, count, 1, letter == b'B')?,
            b'h' | b'H' => self.digits(vm, count, 4, letter == b'H')?,
            b'x' if len <= rest.len() => self.at += len,
            b'X' if len <= self.at => self.at -= len,
            b'@' if count == Count::Omitted => self.at = 0,
            b'@' if len <= self.bytes.len() => self.at = len,
            b'x' | b'X' | b'@' => return bad_argument(vm, format!("{} outside of string", letter as char)),
            b'U' => {
                for _ in 0..len.min(self.limit) {
                    if self.rest().is_empty() {
                        break;
                    }
                    let code = self.long_utf8(vm)?;
                    self.items.push(vm, code);
                }
            }
            b'w' => {
                for groups in rest
                    .split_inclusive(u8::is_ascii)
                    .take(len)
                    .filter(|groups| groups.last().is_some_and(u8::is_ascii))
                {
                    crate::numeric::integer::check_bits(vm, groups.len() as u64 * 7)?;
                    let groups: Vec<_> =
                        self.take(groups.len()).iter().rev().map(|byte| UBig::from(byte & 0x7f)).collect();
                    let number = vm.big(&UBig::from_chunks(groups.iter(), 7).into());
                    self.items.push(vm, number);
                }
            }
            b'm' => {
                let text = self.take(usize::MAX);
                let bytes = if count == Count::Exactly(0) {
                    armor::decode_strict_base64(text)
                } else {
                    Some(armor::decode_base64(text))
                };
                let Some(bytes) = bytes else { return bad_argument(vm, "invalid base64") };
                binary(self, vm, &bytes);
            }
            b'M' => {
                let bytes = armor::decode_quoted(self.take(usize::MAX));
                binary(self, vm, &bytes);
            }
            b'u' => {
                let mut text = rest;
                binary(self, vm, &armor::decode_uu(&mut text));
                self.at = self.bytes.len() - text.len();
            }
            b'P' => self.pointee(vm, Some(len))?,
            b'p' => (0..len.min(rest.len())).try_for_each(|_| self.pointee(vm, None))?,
            _ => return template.unknown(vm, letter),
        }
        Ok(())
    }
}

/// Writes each byte as `DIGITS` binary or hexadecimal digits.
fn spell<const DIGITS: usize>(bytes: &[u8], is_high_first: bool, out: &mut [u8]) {
    let high_first = &const {
        let (mut table, mut at, bits) = ([[0; DIGITS]; 256], 0, 8 / DIGITS);
        while at < 256 * DIGITS {
            let (byte, place) = (at / DIGITS, at % DIGITS);
            table[byte][DIGITS - 1 - place] = b"0123456789abcdef"[byte >> (bits * place) & ((1 << bits) - 1)];
            at += 1;
        }
        table
    };
    for (digits, &byte) in out.as_chunks_mut().0.iter_mut().zip(bytes) {
        let reversed = || if DIGITS == 2 { byte.rotate_left(4) } else { byte.reverse_bits() };
        *digits = high_first[usize::from(if is_high_first { byte } else { reversed() })];
    }
}
