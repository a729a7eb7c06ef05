//! MT19937, seeded and drawn from as CRuby does, so that a seed gives the same numbers.

use alloc::{boxed::Box, vec::Vec};

pub const WORDS: usize = 624;
const OFFSET: usize = 397;

#[derive(Clone, PartialEq)]
pub struct Twister {
    pub state: Box<[u32; WORDS]>,
    /// How many words of the state have been drawn.
    pub used: usize,
}

impl Twister {
    fn from_word(seed: u32) -> Twister {
        let mut state = Box::new([seed; WORDS]);
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        Twister { state, used: WORDS }
    }

    /// `key` is the seed's magnitude, least significant word first.
    pub fn new(key: &[u32]) -> Twister {
        let key = match key {
            [] | [_] => return Twister::from_word(key.first().copied().unwrap_or(0)),
            // A top word of one only guards the zeros below it.
            [guarded @ .., 1] => guarded,
            _ => key,
        };
        let mut twister = Twister::from_word(19_650_218);
        let mut at = 1;
        let mut stir = |multiplier: u32, addend: &dyn Fn(usize) -> u32| {
            let state = &mut twister.state;
            state[at] = (state[at] ^ spread(state[at - 1], multiplier)).wrapping_add(addend(at));
            at += 1;
            if at == WORDS {
                (state[0], at) = (state[WORDS - 1], 1);
            }
        };
        let keyed: Vec<u32> = key.iter().zip(0..).map(|(word, place)| word.wrapping_add(place)).collect();
        keyed.iter().cycle().take(WORDS.max(key.len())).for_each(|&word| stir(1_664_525, &|_| word));
        (1..WORDS).for_each(|_| stir(1_566_083_941, &|at| (at as u32).wrapping_neg()));
        twister.state[0] = 1 << 31;
        twister
    }

    #[inline(never)]
    fn twist(&mut self) {
        let state = &mut self.state;
        for at in 0..WORDS {
            let joined = state[at] & 1 << 31 | state[(at + 1) % WORDS] & !(1 << 31);
            state[at] = state[(at + OFFSET) % WORDS] ^ joined >> 1 ^ ((joined & 1) * 0x9908_b0df);
        }
        self.used = 0;
    }

    #[inline]
    pub fn word(&mut self) -> u32 {
        if self.used >= WORDS {
            self.twist();
        }
        let mut word = self.state[self.used];
        self.used += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }
}

fn spread(word: u32, multiplier: u32) -> u32 {
    (word ^ word >> 30).wrapping_mul(multiplier)
}
