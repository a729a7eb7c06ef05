//! Turning random words into numbers within a limit.

use super::{Generator, default_generator, from_words, words_of};
use crate::numeric::integer;
use balas_vm::*;
use dashu_int::UBig;

#[derive(Clone, Copy)]
pub enum Source {
    Twister(Gc<Generator>),
    /// An object with a `bytes` method.
    Bytes(Value),
}

impl Source {
    /// The twister of a Random, or the default one for the class.
    pub fn of(vm: &mut Vm, owner: Value) -> Option<Source> {
        let own = owner.cast().or_else(|| (owner == vm.class("Random").into()).then(|| default_generator(vm)));
        own.map(Source::Twister)
    }

    #[inline]
    fn word(self, vm: &mut Vm) -> Result<u32> {
        match self {
            Source::Twister(generator) => Ok(generator.edit(vm).twister.word()),
            Source::Bytes(owner) => {
                let bytes = vm.call(owner, "bytes", &[Value::small(4)])?;
                let word = vm.convert::<Str>(bytes)?.bytes().first_chunk().copied().map(u32::from_le_bytes);
                word.ok_or_else(|| vm.error(Builtin::RangeError, "random data too short"))
            }
        }
    }

    /// A float from zero up to one, with all 53 bits random.
    pub fn real(self, vm: &mut Vm, includes_one: bool) -> Result<f64> {
        let (high, low) = (u64::from(self.word(vm)?), u64::from(self.word(vm)?));
        let numerator = if includes_one {
            ((u128::from(high << 32 | low) * (1 << 53 | 1)) >> 64) as u64
        } else {
            (high >> 5) << 26 | low >> 6
        };
        Ok(numerator as f64 / (1u64 << 53) as f64)
    }

    /// Fills `words` with a number no greater than `limit`, from the top down, starting over on passing it.
    #[inline]
    fn fill_within(self, vm: &mut Vm, limit: &[u32], words: &mut [u32]) -> Result<()> {
        let Some(top) = limit.iter().rposition(|&word| word != 0) else { return Ok(()) };
        'attempt: loop {
            let mut is_at_limit = true;
            for at in (0..=top).rev() {
                words[at] = self.word(vm)? & u32::MAX >> if at == top { limit[at].leading_zeros() } else { 0 };
                if is_at_limit && words[at] > limit[at] {
                    continue 'attempt;
                }
                is_at_limit &= words[at] == limit[at];
            }
            return Ok(());
        }
    }

    /// An integer in `0..=limit`.
    #[inline]
    pub fn at_most(self, vm: &mut Vm, limit: u64) -> Result<u64> {
        if let (Source::Twister(generator), Ok(limit @ 1..)) = (self, u32::try_from(limit)) {
            let (twister, mask) = (&mut generator.edit(vm).twister, u32::MAX >> limit.leading_zeros());
            loop {
                let word = twister.word() & mask;
                if word <= limit {
                    return Ok(word.into());
                }
            }
        }
        let mut words = [0; 2];
        self.fill_within(vm, &[limit as u32, (limit >> 32) as u32], &mut words)?;
        Ok(u64::from(words[1]) << 32 | u64::from(words[0]))
    }

    /// An Integer from zero to `limit`, unless there is none.
    #[inline]
    fn integer(self, vm: &mut Vm, limit: Value, exclusive: bool) -> Result<Option<Value>> {
        let limit = integer::subtract(vm, limit, Value::small(exclusive.into()))?;
        if let Some(small) = limit.as_small() {
            return u64::try_from(small).ok().map(|limit| self.at_most(vm, limit).into_value(vm)).transpose();
        }
        let Ok(limit) = UBig::try_from(integer::big(limit)).map(|limit| words_of(&limit)) else { return Ok(None) };
        let mut words = alloc::vec![0; limit.len()];
        self.fill_within(vm, &limit, &mut words)?;
        Ok(Some(vm.big(&from_words(&words).into())))
    }

    /// A number below a positive `limit`, or within it if it is a range, unless there is none.
    pub fn up_to(self, vm: &mut Vm, limit: Value) -> Result<Option<Value>> {
        if let Some(float) = limit.as_float() {
            check_finite(vm, float)?;
            return (float > 0.0).then(|| (self.real(vm, false)? * float).into_value(vm)).transpose();
        }
        match vm.range_parts(limit) {
            Some((first, last, exclusive)) => self.between(vm, first, last, exclusive),
            None if limit.is_nil() => Ok(None),
            None => vm.to_integer(limit).and_then(|limit| self.integer(vm, limit, true)),
        }
    }

    fn between(self, vm: &mut Vm, first: Value, last: Value, exclusive: bool) -> Result<Option<Value>> {
        if first.is_integer() && last.is_integer() {
            let width = integer::subtract(vm, last, first)?;
            return self.integer(vm, width, exclusive)?.map(|offset| integer::add(vm, first, offset)).transpose();
        }
        if first.is_nil() || last.is_nil() {
            return Err(out_of_domain(vm));
        }
        let Some(width) = vm.try_call(last, Name::MINUS, &[first])? else { return Ok(None) };
        let offset = if width.as_float().is_none() && vm.respond_to(width, Name::TO_INT, false)? {
            let width = vm.to_integer(width)?;
            self.integer(vm, width, exclusive)?
        } else {
            let width: f64 = vm.convert(width)?;
            if !width.is_finite() {
                // Halves of finite ends have a finite distance.
                let (low, high) = (vm.convert::<f64>(first)? / 2.0, vm.convert::<f64>(last)? / 2.0);
                check_finite(vm, high - low)?;
                let number = (self.real(vm, !exclusive)? - 0.5) * (high - low) * 2.0 + (high + low);
                return Ok((low < high).then(|| vm.float(number)));
            }
            match width {
                0.0 => (!exclusive).then(|| vm.float(0.0)),
                _ => (width > 0.0).then(|| (self.real(vm, !exclusive)? * width).into_value(vm)).transpose()?,
            }
        };
        offset.map(|offset| vm.call(first, Name::PLUS, &[offset])).transpose()
    }
}

fn check_finite(vm: &mut Vm, float: f64) -> Result<()> {
    if float.is_finite() { Ok(()) } else { Err(out_of_domain(vm)) }
}

fn out_of_domain(vm: &mut Vm) -> Unwind {
    crate::runtime::call(vm, "out_of_domain", &[]).map_or_else(|unwind| unwind, |error| vm.raise(error))
}
