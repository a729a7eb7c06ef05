//! How hash tables compare and hash their keys, without calling Ruby for the common kinds.

use crate::shape::ShapeId;
use crate::{Bignum, Name, Result, Str, Value, Vm};
use core::hash::{BuildHasher, Hasher};

impl Vm {
    /// Hashes a word with this VM's seed.
    #[inline(always)]
    pub fn hash_word(&self, word: u64) -> u64 {
        let product = u128::from(word ^ self.hash_seed) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    }

    /// What a table that compares by identity hashes `key` to. For an immediate other than a Float, any table does.
    #[inline(always)]
    pub(super) fn identity_hash(&self, key: Value) -> u64 {
        self.hash_word(key.bits()) >> 2
    }

    #[inline]
    pub fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        let mut hasher = foldhash::fast::FixedState::with_seed(self.hash_seed).build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }

    /// The hash of a value whose `hash` method a table does not call.
    #[inline(always)]
    pub fn builtin_hash(&self, key: Value) -> Option<u64> {
        match key.shape() {
            ShapeId::STRING => key.cast::<Str>().map(|text| self.hash_bytes(text.bytes())),
            // Adding zero makes -0.0 hash as 0.0 does.
            ShapeId::FLOAT => key.as_float().map(|float| self.hash_word((float + 0.0).to_bits())),
            ShapeId::BIG_INTEGER => {
                let words = key.cast::<Bignum>()?.words().iter().map(|&word| u128::from(word) as u64);
                Some(words.fold(0, |hash, word| self.hash_word(hash ^ word)))
            }
            _ if !key.is_heap() => Some(self.hash_word(key.bits())),
            // Not even a subclass of String has its own `hash` called.
            _ => key.cast::<Str>().map(|text| self.hash_bytes(text.bytes())),
        }
        .map(|hash| hash >> 2)
    }

    /// The hash of any key. It fits a small Integer, and `hash` methods of core classes return
    /// [`builtin_hash`](Vm::builtin_hash) where there is one, so that subclasses agree.
    #[inline(always)]
    pub fn hash_of(&mut self, key: Value) -> Result<u64> {
        self.check_halt()?;
        self.builtin_hash(key).map_or_else(|| self.call_hash(key), Ok)
    }

    fn call_hash(&mut self, key: Value) -> Result<u64> {
        let hash = self.call(key, Name::HASH, &[])?;
        if let Some(small) = hash.as_small() {
            return Ok(small as u64);
        }
        let hash = self.to_integer(hash)?;
        Ok(hash.as_small().map(|hash| hash as u64).or_else(|| self.builtin_hash(hash)).unwrap_or_default())
    }

    /// `a.eql?(b)`, taking identical values as equal.
    #[inline(always)]
    pub fn eql(&mut self, a: Value, b: Value) -> Result<bool> {
        if a == b {
            return Ok(true);
        }
        self.check_halt()?;
        match a.shape() {
            ShapeId::STRING => Ok(a.cast::<Str>().zip(b.cast()).is_some_and(|(a, b)| a.equals(b))),
            ShapeId::FLOAT => Ok(a.as_float() == b.as_float()),
            _ if !a.is_heap() => Ok(false),
            _ => Ok(self.call(a, Name::EQL, &[b])?.is_truthy()),
        }
    }

    /// `a == b`, taking identical values as equal.
    #[inline]
    pub fn equal(&mut self, a: Value, b: Value) -> Result<bool> {
        if a == b {
            return Ok(true);
        }
        self.check_halt()?;
        match self.builtin_equal(a, b) {
            Some(equal) => Ok(equal),
            None => Ok(self.call(a, Name::EQ, &[b])?.is_truthy()),
        }
    }
}
