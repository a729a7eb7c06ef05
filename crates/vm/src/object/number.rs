//! Numbers that are not immediate: boxed floats and big integers.

use super::{Header, Type, handle};
use crate::heap::Content;
use crate::shape::ShapeId;
use crate::{Builtin, Marker, Value, Vm};
use core::cell::Cell;
use dashu_int::{DoubleWord, IBig, Sign, UBig, Word};

#[repr(C)]
struct BoxedFloat {
    header: Header,
    value: f64,
}

#[repr(C)]
pub struct Layout {
    header: Header,
    len: Cell<usize>,
    words: Cell<*mut Word>,
}

handle! {
    /// An Integer outside the immediate range.
    Bignum(Layout), Header::TYPE_MASK, Type::Bignum as u32
}

const POSITIVE: u32 = 1 << 13;
const MAX_INLINE_WORDS: usize = 16;

impl Bignum {
    pub fn is_negative(self) -> bool {
        !self.raw().header.has(POSITIVE)
    }

    /// The magnitude, least significant word first.
    pub fn words<'a>(self) -> &'a [Word] {
        // SAFETY: a pointer on a stack keeps the storage alive, and it never changes.
        unsafe { core::slice::from_raw_parts(self.raw().words.get(), self.raw().len.get()) }
    }

    #[inline]
    pub fn to_big(self) -> IBig {
        let sign = if self.is_negative() { Sign::Negative } else { Sign::Positive };
        // `from_words` allocates even for the one or two words that 64-bit hashing and masking need.
        let magnitude = match *self.words() {
            [word] => UBig::from_word(word),
            [low, high] => UBig::from_dword(DoubleWord::from(high) << Word::BITS | DoubleWord::from(low)),
            _ => UBig::from_words(self.words()),
        };
        IBig::from_parts(sign, magnitude)
    }

    pub(crate) fn trace(self, marker: &mut Marker) {
        marker.mark_buffer(self.into(), self.raw().words.get() as usize);
    }
}

impl Value {
    /// Where a boxed float keeps its number.
    pub const FLOAT_PAYLOAD: usize = core::mem::offset_of!(BoxedFloat, value);

    /// The value of a Float.
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        self.as_immediate_float().or_else(|| {
            // SAFETY: the type code says so.
            (self.heap_type()? == Type::Float).then(|| unsafe { (*(self.address() as *const BoxedFloat)).value })
        })
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        self.is_small() || self.is::<Bignum>()
    }

    /// The value of an Integer that fits 128 bits, as those of 64-bit hashes and generators do.
    #[inline(always)]
    pub fn as_wide(self) -> Option<i128> {
        self.as_small().map(i128::from).or_else(|| {
            let big = self.cast::<Bignum>().filter(|big| size_of_val(big.words()) <= size_of::<u128>())?;
            let magnitude = big.words().iter().rev().fold(0, |high, &word| high << Word::BITS | u128::from(word));
            i128::try_from(magnitude).ok().map(|magnitude| if big.is_negative() { -magnitude } else { magnitude })
        })
    }

    /// The value of an Integer of any size.
    pub fn as_big(self) -> Option<IBig> {
        self.as_small().map(IBig::from).or_else(|| self.cast().map(Bignum::to_big))
    }
}

impl Vm {
    #[inline(always)]
    pub fn float(&mut self, value: f64) -> Value {
        Value::immediate_float(value).unwrap_or_else(|| self.box_float(value))
    }

    #[inline(never)]
    fn box_float(&mut self, value: f64) -> Value {
        let class = self.essential(Builtin::Float).into();
        let header = Header::new(Type::Float as u32 | Header::FROZEN, ShapeId::FLOAT, class);
        let cell = self.allocate_cell(size_of::<BoxedFloat>());
        // SAFETY: the cell is fresh.
        unsafe { cell.write(BoxedFloat { header, value }) };
        Value::from_pointer(cell.as_ptr())
    }

    #[inline(always)]
    pub fn int(&mut self, value: i64) -> Value {
        Value::try_small(value).unwrap_or_else(|| self.wide(value.into()))
    }

    #[inline(never)]
    pub fn wide(&mut self, value: i128) -> Value {
        i64::try_from(value).ok().and_then(Value::try_small).unwrap_or_else(|| {
            let magnitude = value.unsigned_abs();
            let words: [Word; (u128::BITS / Word::BITS) as usize] =
                core::array::from_fn(|index| (magnitude >> (index as u32 * Word::BITS)) as Word);
            self.allocate_big(value < 0, &words[..words.len() - (magnitude.leading_zeros() / Word::BITS) as usize])
        })
    }

    /// An Integer, immediate if it fits.
    #[inline(never)]
    pub fn big(&mut self, value: &IBig) -> Value {
        if let Some(small) = i64::try_from(value).ok().and_then(Value::try_small) {
            return small;
        }
        let (sign, words) = value.as_sign_words();
        self.allocate_big(sign == Sign::Negative, words)
    }

    /// The Integer of a sign and a magnitude, least significant word first.
    pub fn big_from_words(&mut self, negative: bool, words: &[Word]) -> Value {
        let words = &words[..words.iter().rposition(|&word| word != 0).map_or(0, |top| top + 1)];
        if size_of_val(words) > size_of::<u64>() {
            return self.allocate_big(negative, words);
        }
        self.big(&IBig::from_parts(if negative { Sign::Negative } else { Sign::Positive }, UBig::from_words(words)))
    }

    #[inline]
    fn allocate_big(&mut self, negative: bool, words: &[Word]) -> Value {
        let flags = Type::Bignum as u32 | Header::FROZEN | if negative { 0 } else { POSITIVE };
        let header = Header::new(flags, ShapeId::BIG_INTEGER, self.essential(Builtin::Integer).into());
        let buffer =
            (words.len() > MAX_INLINE_WORDS).then(|| self.allocate_buffer(Content::Bytes, size_of_val(words)).0);
        let cell = self.allocate_cell::<Layout>(size_of::<Layout>() + buffer.map_or(size_of_val(words), |_| 0));
        // SAFETY: the cell is fresh, and the words fit the buffer or the space after the layout.
        unsafe {
            let storage = buffer.unwrap_or(cell.add(1).cast()).cast::<Word>().as_ptr();
            storage.copy_from_nonoverlapping(words.as_ptr(), words.len());
            cell.write(Layout { header, len: words.len().into(), words: storage.into() });
        }
        Bignum(cell).into()
    }
}
