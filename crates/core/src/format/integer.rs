//! `%d`, `%x`, `%o` and `%b`.

use super::{Formatter, Number, Spec, kernel_conversion};
use alloc::string::ToString;
use balas_vm::*;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use smallvec::SmallVec;

type Digits = SmallVec<u8, 32>;

#[inline(always)]
fn small_digits(mut magnitude: u64, radix: u64) -> Digits {
    let mut digits = Digits::new();
    while digits.is_empty() || magnitude > 0 {
        digits.push(b"0123456789abcdef"[(magnitude % radix) as usize]);
        magnitude /= radix;
    }
    digits.reverse();
    digits
}

fn big_digits(magnitude: &UBig, radix: u8) -> Digits {
    magnitude.in_radix(radix).to_string().into_bytes().into()
}

/// The digits of a negative number in two's complement, starting with just one of the endless highest digits.
fn complement(number: &IBig, radix: u8) -> Digits {
    let bits = radix.ilog2() as usize;
    let count = (!number).unsigned_abs().bit_len().div_ceil(bits) + 1;
    big_digits(&((IBig::ONE << (count * bits)) + number).unsigned_abs(), radix)
}

impl Formatter<'_> {
    pub(super) fn integer(&self, vm: &mut Vm, mut spec: Spec, letter: u8, value: Value) -> Result<()> {
        let value = if value.is_integer() { value } else { kernel_conversion(vm, "Integer", value)? };
        let (radix, prefix) = match letter {
            b'x' => (16, "0x"),
            b'X' => (16, "0X"),
            b'o' => (8, "0"),
            b'b' => (2, "0b"),
            b'B' => (2, "0B"),
            _ => (10, ""),
        };
        let is_signed = radix == 10 || spec.plus || spec.space;
        let (negative, mut digits) = match value.as_small() {
            Some(small) if radix == 10 => (small < 0, small_digits(small.unsigned_abs(), 10)),
            Some(small) if small >= 0 || is_signed => (small < 0, small_digits(small.unsigned_abs(), radix.into())),
            _ => match vm.convert::<IBig>(value)? {
                big if big < IBig::ZERO && !is_signed => (true, complement(&big, radix)),
                big => (big < IBig::ZERO, big_digits(&big.unsigned_abs(), radix)),
            },
        };
        if letter == b'X' {
            digits.make_ascii_uppercase();
        }
        let (complement, is_zero) = ((negative && !is_signed).then(|| digits[0]), digits[..] == *b"0");
        if is_zero && spec.precision == Some(0) && !(spec.alternate && radix == 8) {
            digits.clear();
        }
        let leading =
            spec.precision.unwrap_or(0).saturating_sub(digits.len() + if complement.is_some() { 2 } else { 0 });
        let is_redundant = is_zero || (radix == 8 && (leading > 0 || complement.is_some()));
        let prefix = if spec.alternate && !is_redundant { prefix } else { "" };
        spec.zero &= spec.precision.is_none();
        self.number(vm, spec, Number { negative: negative && is_signed, prefix, complement, leading, digits: &digits })
    }
}
