//! `Array#pack`.

use super::{Count, Directive, Kind, Layout, POINTEES, Template, armor};
use crate::exception::bad_argument;
use crate::numeric::Real;
use crate::object::field_or_init;
use crate::string::extend_repeated;
use alloc::{format, vec::Vec};
use balas_vm::*;
use dashu_int::{IBig, UBig};

struct Packer {
    items: Array,
    next: usize,
    out: Str,
}

#[primitive]
fn array_pack(vm: &mut Vm, this: Array, template: Str, buffer: Value) -> Result<Str> {
    let out = match buffer.cast() {
        Some(buffer) => vm.check_frozen(buffer).map(|()| buffer)?,
        None if buffer.is_nil() => Str::with_capacity(vm, 32, Encoding::BINARY),
        None => {
            return Err(
                vm.error(Builtin::TypeError, format!("buffer must be String, not {}", vm.class_name_of(buffer)))
            );
        }
    };
    let template = template.snapshot(vm);
    let (mut template, mut packer) = (Template::new(vm, template, "pack")?, Packer { items: this, next: 0, out });
    let mut encoding = Encoding::US_ASCII;
    while let Some(directive) = template.next(vm)? {
        encoding = match directive.letter {
            b'U' if encoding == Encoding::US_ASCII => Encoding::UTF_8,
            b'U' | b'm' | b'M' | b'u' => encoding,
            _ => Encoding::BINARY,
        };
        packer.directive(vm, directive, &template)?;
        vm.check_halt()?;
    }
    if buffer.is_nil() || encoding == Encoding::UTF_8 {
        out.set_encoding(encoding);
    }
    Ok(out)
}

fn float_bits(vm: &mut Vm, item: Value, size: usize) -> Result<u64> {
    let Real(float) = vm.convert(item)?;
    Ok(if size == 4 { (float as f32).to_bits().into() } else { float.to_bits() })
}

/// UTF-8 as first defined, up to 31 bits.
fn long_utf8(code: u32) -> impl Iterator<Item = u8> {
    let tails = [0x80, 0x800, 0x1_0000, 0x20_0000, 0x400_0000].iter().filter(|&&limit| code >= limit).count();
    let lead = if tails == 0 { 0 } else { 0xff << (7 - tails) } | (code >> (6 * tails)) as u8;
    core::iter::once(lead).chain((0..tails).rev().map(move |at| 0x80 | (code >> (6 * at)) as u8 & 0x3f))
}

impl Packer {
    fn item(&mut self, vm: &mut Vm) -> Result<Value> {
        self.next += 1;
        self.items.get(self.next - 1).map_or_else(|| bad_argument(vm, "too few arguments"), Ok)
    }

    fn text(&mut self, vm: &mut Vm) -> Result<Option<Str>> {
        let item = self.item(vm)?;
        Ok(vm.convert::<Nilable<Str>>(item)?.0)
    }

    fn number(&mut self, vm: &mut Vm, layout: Layout) -> Result<()> {
        let item = self.item(vm)?;
        let bits = match item.as_small() {
            _ if layout.kind == Kind::Float => float_bits(vm, item, layout.size)?,
            Some(small) => small as u64,
            None => vm.convert::<IBig>(item)? & u64::MAX,
        };
        if layout.is_big_endian {
            self.out.extend(vm, &bits.to_be_bytes()[8 - layout.size..]);
        } else {
            self.out.extend(vm, &bits.to_le_bytes()[..layout.size]);
        }
        Ok(())
    }

    /// `b`, `B`, `h` and `H`: each character gives `bits` bits.
    fn digits(&mut self, vm: &mut Vm, count: Count, bits: usize, is_high_first: bool) -> Result<()> {
        let text = self.text(vm)?.map_or(&[][..], Str::bytes);
        let count = count.or(text.len());
        let value =
            |byte: u8| if bits == 4 && byte.is_ascii_alphabetic() { (byte & 15) + 9 } else { byte } & ((1 << bits) - 1);
        let shift = |at: usize| if is_high_first { 8 - bits * (at + 1) } else { bits * at };
        let byte = |chunk: &[u8]| chunk.iter().enumerate().map(|(at, &digit)| value(digit) << shift(at)).sum();
        let bytes: Vec<u8> = text[..count.min(text.len())].chunks(8 / bits).map(byte).collect();
        self.out.extend(vm, &bytes);
        let padding =
            if bits == 1 { count.saturating_sub(text.len()).div_ceil(2) } else { count.div_ceil(2) - bytes.len() };
        extend_repeated(vm, self.out, &[0], padding)
    }

    fn pointer(&mut self, vm: &mut Vm, text: Option<Str>) {
        let address = text.map_or(0, |text| text.bytes().as_ptr() as usize);
        self.out.extend(vm, &address.to_ne_bytes());
        let field = vm.intern(POINTEES);
        field_or_init(vm, self.out.into(), field, Array::new).push(vm, text);
    }

    fn directive(
        &mut self,
        vm: &mut Vm,
        Directive { letter, count, layout }: Directive,
        template: &Template,
    ) -> Result<()> {
        let (out, mut repeats) = (self.out, 0..count.or(self.items.len().saturating_sub(self.next)));
        if let Some(layout) = layout {
            return repeats.try_for_each(|_| self.number(vm, layout));
        }
        match letter {
            b'a' | b'A' | b'Z' => {
                let text = self.text(vm)?.map_or(&[][..], Str::bytes);
                let len = count.or(text.len() + usize::from(letter == b'Z'));
                out.extend(vm, &text[..len.min(text.len())]);
                extend_repeated(vm, out, if letter == b'A' { b" " } else { b"\0" }, len.saturating_sub(text.len()))?;
            }
            b'b' | b'B' => self.digits(vm, count, 1, letter == b'B')?,
            b'h' | b'H' => self.digits(vm, count, 4, letter == b'H')?,
            b'x' => extend_repeated(vm, out, &[0], count.or(0))?,
            b'X' => match out.len().checked_sub(count.or(0)) {
                Some(len) => out.truncate(vm, len),
                None => return bad_argument(vm, "X outside of string"),
            },
            b'@' => out.resize(vm, count.or(0))?,
            b'U' => repeats.try_for_each(|_| {
                let code =
                    self.item(vm).and_then(|item| vm.to_integer(item)).and_then(|item| vm.convert::<i64>(item))?;
                if !(0..1 << 31).contains(&code) {
                    return Err(vm.error(Builtin::RangeError, "pack(U): value out of range"));
                }
                match char::from_u32(code as u32) {
                    Some(char) => out.extend(vm, char.encode_utf8(&mut [0; 4]).as_bytes()),
                    None => long_utf8(code as u32).for_each(|byte| out.extend(vm, &[byte])),
                }
                Ok(())
            })?,
            b'w' => repeats.try_for_each(|_| {
                let item = self.item(vm)?;
                if let Some(small @ 0..) = item.as_small() {
                    let group = |at: u32| (small >> (7 * at)) as u8 & 0x7f | u8::from(at > 0) << 7;
                    (0..=(small | 1).ilog2() / 7).rev().for_each(|at| out.extend(vm, &[group(at)]));
                    return Ok(());
                }
                let number: IBig = vm.convert(item)?;
                let Ok(number) = UBig::try_from(number) else {
                    return bad_argument(vm, "can't compress negative numbers");
                };
                let groups = number.to_chunks(7);
                let bytes = (0..groups.len().max(1))
                    .rev()
                    .map(|at| groups.get(at).map_or(0, |group| group & 0x7fu8) | u8::from(at > 0) << 7);
                out.extend(vm, &bytes.collect::<Vec<_>>());
                Ok(())
            })?,
            b'm' | b'u' => {
                let text = self.item(vm).and_then(|item| vm.convert::<Str>(item))?.bytes();
                let line_len = if count.or(1) <= 2 { 45 } else { count.or(1) / 3 * 3 };
                let lines = match letter {
                    b'm' => armor::encode_base64(text, (count != Count::Exactly(0)).then_some(line_len)),
                    _ => armor::encode_uu(text, line_len.min(63)),
                };
                out.extend(vm, &lines);
            }
            b'M' => {
                let text = self.item(vm).and_then(|item| vm.to_s(item))?;
                out.extend(vm, &armor::encode_quoted(text.bytes(), if count.or(1) <= 1 { 72 } else { count.or(1) }));
            }
            b'P' => match self.text(vm)? {
                Some(text) if text.len() < count.or(1) => {
                    return bad_argument(vm, format!("too short buffer for P({} for {})", text.len(), count.or(1)));
                }
                text => self.pointer(vm, text),
            },
            b'p' => repeats.try_for_each(|_| self.text(vm).map(|text| self.pointer(vm, text)))?,
            _ => return template.unknown(vm, letter),
        }
        Ok(())
    }
}
