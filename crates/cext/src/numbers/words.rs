//! Integers as arrays of words, in any order and size that C describes.

use dashu_int::ops::{BitTest, PowerOfTwo, UnsignedAbs};
use dashu_int::{IBig, UBig};

use crate::prelude::*;

const HIGH_WORD_FIRST: c_int = 1;
const HIGH_BYTE_FIRST: c_int = 0x10;
const TWOS_COMPLEMENT: c_int = 0x80;
const NEGATIVE: c_int = 0x200;
/// Low word first, in the machine's byte order.
const LONGS: c_int = 0x42 | TWOS_COMPLEMENT;

struct Words {
    count: usize,
    size: usize,
    /// The unused bits at the top of each.
    nails: usize,
    flags: c_int,
}

impl Words {
    fn bits(&self) -> usize {
        self.count * (self.size * 8 - self.nails)
    }

    /// For each byte: its offset, the first bit of the number that it has, and a mask of its used bits.
    fn bytes(&self) -> impl Iterator<Item = (usize, usize, u8)> {
        let place = |index, count: usize, reversed| if self.flags & reversed == 0 { index } else { count - 1 - index };
        (0..self.count * self.size).map(move |at| {
            let (word, byte, used) = (at / self.size, at % self.size, self.size * 8 - self.nails);
            let offset = place(word, self.count, HIGH_WORD_FIRST) * self.size + place(byte, self.size, HIGH_BYTE_FIRST);
            (offset, word * used + byte * 8, ((1u16 << used.saturating_sub(byte * 8).min(8)) - 1) as u8)
        })
    }

    /// Returns the sign, doubled if the number does not fit.
    fn pack(&self, number: IBig, out: &mut [u8]) -> c_int {
        let (sign, limit) = (number.cmp(&IBig::ZERO) as c_int, UBig::ONE << self.bits());
        let number = if self.flags & TWOS_COMPLEMENT == 0 { number.unsigned_abs().into() } else { number };
        let fits = number < limit.clone().into() && number >= -IBig::from(limit.clone());
        let bytes = (number & IBig::from(limit - UBig::ONE)).unsigned_abs().to_le_bytes();
        let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
        for (offset, bit, mask) in self.bytes() {
            out[offset] = (u16::from_le_bytes([byte(bit / 8), byte(bit / 8 + 1)]) >> (bit % 8)) as u8 & mask;
        }
        if fits { sign } else { sign * 2 }
    }

    fn unpack(&self, words: &[u8]) -> IBig {
        let mut bytes = vec![0; words.len() + 2];
        for (offset, bit, mask) in self.bytes() {
            let [low, high] = (u16::from(words[offset] & mask) << (bit % 8)).to_le_bytes();
            (bytes[bit / 8], bytes[bit / 8 + 1]) = (bytes[bit / 8] | low, bytes[bit / 8 + 1] | high);
        }
        let (magnitude, is_negative) = (UBig::from_le_bytes(&bytes), self.flags & NEGATIVE != 0);
        match self.flags & TWOS_COMPLEMENT {
            0 if is_negative => -IBig::from(magnitude),
            TWOS_COMPLEMENT if is_negative || self.bits().checked_sub(1).is_some_and(|top| magnitude.bit(top)) => {
                IBig::from(magnitude) - (IBig::ONE << self.bits())
            }
            _ => magnitude.into(),
        }
    }
}

fn magnitude(vm: &mut Vm, number: Value) -> Result<UBig> {
    vm.convert::<IBig>(number).map(UnsignedAbs::unsigned_abs)
}

api! {
    fn rb_integer_pack(vm, number: Value, out: *mut u8, count: usize, size: usize, nails: usize, flags: c_int) -> c_int {
        let out = if count * size == 0 { &mut [] } else { std::slice::from_raw_parts_mut(out, count * size) };
        Ok(Words { count, size, nails, flags }.pack(vm.convert(number)?, out))
    }

    fn rb_integer_unpack(vm, words: *const u8, count: usize, size: usize, nails: usize, flags: c_int) -> Value {
        Ok(vm.big(&Words { count, size, nails, flags }.unpack(slice(words, count * size))))
    }

    fn rb_big_pack(_, number: Value, out: *mut u8, count: usize) -> c_int {
        Ok(rb_integer_pack(number, out, count, size_of::<c_long>(), 0, LONGS))
    }

    fn rb_big_unpack(_, words: *const u8, count: usize) -> Value {
        Ok(rb_integer_unpack(words, count, size_of::<c_long>(), 0, LONGS))
    }

    fn rb_absint_size(vm, number: Value, leading_zeroes: Out<c_int>) -> usize {
        let bits = magnitude(vm, number)?.bit_len();
        leading_zeroes.set((bits.next_multiple_of(8) - bits) as c_int);
        Ok(bits.div_ceil(8))
    }

    fn rb_absint_numwords(vm, number: Value, word_bits: usize, leading_zeroes: Out<usize>) -> usize {
        let bits = magnitude(vm, number)?.bit_len();
        let rounded = bits.checked_next_multiple_of(word_bits).inspect(|rounded| leading_zeroes.set(rounded - bits));
        Ok(rounded.map_or(usize::MAX, |rounded| rounded / word_bits))
    }

    fn rb_absint_singlebit_p(vm, number: Value) -> Truth {
        Ok(magnitude(vm, number)?.is_power_of_two().into())
    }
}
