//! Linear operations on big Integers, straight from their words. Copying those into the bignum
//! library's own numbers would take longer than the work.

use balas_vm::*;
use core::cmp::Ordering;
use dashu_int::Word;
use smallvec::SmallVec;

type Words = SmallVec<Word, 24>;

fn order_of_magnitudes(a: &[Word], b: &[Word]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// The order of two Integers, of which at least one is big.
pub fn order(a: Value, b: Value) -> Option<Ordering> {
    let outward = |big: Bignum, order: Ordering| if big.is_negative() { order.reverse() } else { order };
    match (a.cast::<Bignum>(), b.cast::<Bignum>()) {
        (Some(a), Some(b)) if a.is_negative() == b.is_negative() => {
            Some(outward(a, order_of_magnitudes(a.words(), b.words())))
        }
        (Some(a), _) if b.is_integer() => Some(outward(a, Ordering::Greater)),
        (_, Some(b)) if a.is_small() => Some(outward(b, Ordering::Less)),
        _ => None,
    }
}

/// `a + b`, or `a - b` if `subtract`.
pub fn sum(vm: &mut Vm, a: Bignum, b: Bignum, subtract: bool) -> Value {
    let (mut a, mut b) = ((a.is_negative(), a.words()), (b.is_negative() != subtract, b.words()));
    if order_of_magnitudes(a.1, b.1).is_lt() {
        core::mem::swap(&mut a, &mut b);
    }
    let mut words = Words::with_capacity(a.1.len() + 1);
    words.extend(a.1);
    words.push(0);
    if a.0 == b.0 {
        ripple(&mut words, b.1, Word::carrying_add)
    } else {
        ripple(&mut words, b.1, Word::borrowing_sub)
    }
    vm.big_from_words(a.0, &words)
}

fn ripple(words: &mut [Word], other: &[Word], step: impl Fn(Word, Word, bool) -> (Word, bool)) {
    let (low, high) = words.split_at_mut(other.len());
    let mut carry = false;
    low.iter_mut().zip(other).for_each(|(word, &other)| (*word, carry) = step(*word, other, carry));
    high.iter_mut().for_each(|word| (*word, carry) = step(*word, 0, carry));
}

/// A bitwise operator on two that are positive.
pub fn bitwise(vm: &mut Vm, a: Bignum, b: Bignum, operator: impl Fn(Word, Word) -> Word) -> Value {
    let (long, short) = if a.words().len() < b.words().len() { (b, a) } else { (a, b) };
    let mut words = Words::from(long.words());
    let (low, high) = words.split_at_mut(short.words().len());
    low.iter_mut().zip(short.words()).for_each(|(word, &other)| *word = operator(*word, other));
    high.iter_mut().for_each(|word| *word = operator(*word, 0));
    vm.big_from_words(false, &words)
}

pub fn shift_left(vm: &mut Vm, number: Bignum, distance: usize) -> Value {
    let (whole, bits) = (distance / Word::BITS as usize, distance as u32 % Word::BITS);
    let (mut words, mut spill) = (Words::new(), 0);
    words.resize(whole + number.words().len() + 1, 0);
    for (to, &word) in words[whole..].iter_mut().zip(number.words().iter().chain([&0])) {
        *to = word << bits | core::mem::replace(&mut spill, word.unbounded_shr(Word::BITS - bits));
    }
    vm.big_from_words(number.is_negative(), &words)
}
