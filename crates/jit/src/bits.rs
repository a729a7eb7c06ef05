//! A set of small numbers: registers for the builder, and values for the back end.

use smallvec::SmallVec;

#[derive(Clone, PartialEq, Eq)]
pub struct Bits(SmallVec<u64, 2>);

impl Bits {
    /// An empty set, for numbers up to `largest`.
    pub fn new(largest: usize) -> Bits {
        Bits(smallvec::from_elem(0, largest / 64 + 1))
    }

    #[inline]
    pub fn has(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Says whether it was there before.
    #[inline]
    pub fn set(&mut self, number: usize, present: bool) -> bool {
        let (word, bit) = (&mut self.0[number / 64], 1 << (number % 64));
        std::mem::replace(word, if present { *word | bit } else { *word & !bit }) & bit != 0
    }

    pub fn add(&mut self, other: &Bits) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..).step_by(64).zip(&self.0).flat_map(|(first, &word)| {
            let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining.take_while(|&word| word != 0).map(move |word| first + word.trailing_zeros() as usize)
        })
    }
}
