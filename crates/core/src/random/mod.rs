//! Random: generators, and the default one behind `Kernel#rand`.

mod draw;
mod shuffle;
mod twister;

use crate::object::is_kind_of;
use alloc::vec::Vec;
use balas_vm::*;
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};
use draw::Source;
use twister::{Twister, WORDS};

#[derive(Clone, PartialEq)]
pub struct Generator {
    twister: Twister,
    seed: IBig,
}

impl Record for Generator {
    const NAME: &'static str = "Random";

    fn trace(&self, marker: &mut Marker) {
        marker.count(self.bytes());
    }
}

impl Generator {
    fn bytes(&self) -> usize {
        size_of_val(&*self.twister.state) + size_of_val(self.seed.as_sign_words().1)
    }

    fn new(seed: IBig) -> Generator {
        Generator { twister: Twister::new(&words_of(&(&seed).unsigned_abs())), seed }
    }
}

/// The 32-bit words of a number, least significant first.
fn words_of(number: &UBig) -> Vec<u32> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    number.to_le_bytes().chunks(4).map(word).collect()
}

fn from_words(words: &[u32]) -> UBig {
    UBig::from_le_bytes(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}

#[derive(Default)]
struct DefaultGenerator(Option<Gc<Generator>>);

impl Record for DefaultGenerator {
    const NAME: &'static str = "default generator";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(Value::from(self.0));
    }
}

fn default_generator(vm: &mut Vm) -> Gc<Generator> {
    let holder = vm.state::<DefaultGenerator>();
    holder.0.unwrap_or_else(|| {
        let generator = Generator::new(new_seed(vm));
        let generator = Gc::hidden(vm, generator);
        *holder.edit(vm).0.insert(generator)
    })
}

/// Has the default generator start from a new seed, as the child of a fork must.
pub fn forget_seed(vm: &mut Vm) {
    vm.state::<DefaultGenerator>().edit(vm).0 = None;
}

#[method(Random, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Gc<Generator> {
    let generator = Generator::new(IBig::ZERO);
    vm.heap.add_pressure(generator.bytes());
    Gc::new(vm, this, generator)
}

#[method(Random, "new_seed", singleton, leaf)]
fn new_seed(vm: &mut Vm) -> IBig {
    (u128::from(vm.platform.entropy()) << 64 | u128::from(vm.platform.entropy())).into()
}

#[method(Random::Base, "initialize", private)]
fn initialize(vm: &mut Vm, this: Gc<Generator>, seed: Option<IBig>) -> Result<()> {
    vm.check_frozen(this)?;
    *this.edit(vm) = Generator::new(seed.unwrap_or_else(|| new_seed(vm)));
    vm.heap.add_pressure(size_of_val(this.seed.as_sign_words().1));
    Ok(())
}

#[method(Random, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Gc<Generator>, original: Gc<Generator>) -> Result<Gc<Generator>> {
    vm.check_frozen(this)?;
    *this.edit(vm) = Generator::clone(&original);
    Ok(this)
}

#[method(Random, "srand", singleton)]
#[method(Kernel, "srand", module_function)]
fn srand(vm: &mut Vm, seed: Option<IBig>) -> IBig {
    let fresh = Generator::new(seed.unwrap_or_else(|| new_seed(vm)));
    core::mem::replace(default_generator(vm).edit(vm), fresh).seed
}

/// The generator that a Random, or the class itself, stands for.
#[inline]
fn generator_of(vm: &mut Vm, owner: Value) -> Gc<Generator> {
    owner.cast().unwrap_or_else(|| default_generator(vm))
}

#[method(Random::Base, "seed", leaf)]
#[method(Random, "seed", singleton, leaf)]
fn seed(vm: &mut Vm, this: Value) -> IBig {
    generator_of(vm, this).seed.clone()
}

#[method(Random, "state", private, leaf)]
#[method(Random, "state", singleton, private, leaf)]
fn state(vm: &mut Vm, this: Value) -> IBig {
    from_words(&*generator_of(vm, this).twister.state).into()
}

#[method(Random, "left", private, leaf)]
#[method(Random, "left", singleton, private, leaf)]
fn left(vm: &mut Vm, this: Value) -> usize {
    WORDS + 1 - generator_of(vm, this).twister.used
}

#[primitive]
fn random_restore(vm: &mut Vm, this: Gc<Generator>, state: IBig, left: usize, seed: IBig) -> Result<Gc<Generator>> {
    vm.check_frozen(this)?;
    if !(1..=WORDS).contains(&left) {
        return Err(vm.error(Builtin::ArgumentError, "wrong value"));
    }
    let generator = this.edit(vm);
    let words = words_of(&state.unsigned_abs()).into_iter().chain(core::iter::repeat(0));
    generator.twister.state.iter_mut().zip(words).for_each(|(slot, word)| *slot = word);
    (generator.twister.used, generator.seed) = (WORDS + 1 - left, seed);
    Ok(this)
}

#[method(Random, "==", leaf)]
fn equal(vm: &mut Vm, this: Gc<Generator>, other: Value) -> bool {
    vm.class_of(this.into()) == vm.class_of(other) && other.cast().is_some_and(|other: Gc<Generator>| *this == *other)
}

fn filled_string(vm: &mut Vm, size: i64, fill: impl FnOnce(&mut Vm, &mut [u8])) -> Result<Str> {
    let Ok(size) = usize::try_from(size) else {
        return Err(vm.error(Builtin::ArgumentError, "negative string size (or size too big)"));
    };
    let text = Str::new(vm, &[], Encoding::BINARY);
    text.resize(vm, size)?;
    let bytes = text.bytes_mut(vm);
    fill(vm, bytes);
    Ok(text)
}

#[method(Random::Base, "bytes", leaf)]
#[method(Random, "bytes", singleton, leaf)]
fn bytes(vm: &mut Vm, this: Value, size: i64) -> Result<Str> {
    let generator = generator_of(vm, this);
    filled_string(vm, size, |vm, bytes| {
        let twister = &mut generator.edit(vm).twister;
        bytes.chunks_mut(4).for_each(|chunk| chunk.copy_from_slice(&twister.word().to_le_bytes()[..chunk.len()]));
    })
}

#[method(Random, "urandom", singleton, leaf)]
fn urandom(vm: &mut Vm, size: i64) -> Result<Str> {
    filled_string(vm, size, |vm, bytes| vm.platform.fill_with_entropy(bytes))
}

#[method(Random::Base, "rand")]
#[method(Random, "rand", singleton)]
fn rand(vm: &mut Vm, this: Value, limit: Option<Value>) -> Result<Value> {
    let source = Source::Twister(generator_of(vm, this));
    let Some(limit) = limit else { return source.real(vm, false).into_value(vm) };
    source.up_to(vm, limit)?.ok_or_else(|| invalid_limit(vm, limit))
}

fn invalid_limit(vm: &mut Vm, limit: Value) -> Unwind {
    let shown = vm.inspect_safely(limit);
    vm.error(Builtin::ArgumentError, alloc::format!("invalid argument - {shown}"))
}

#[method(Kernel, "rand", module_function)]
fn kernel_rand(vm: &mut Vm, limit: Option<Value>) -> Result<Option<Value>> {
    let source = Source::Twister(default_generator(vm));
    let Some(mut limit) = limit.filter(|limit| limit.is_truthy()) else {
        return source.real(vm, false).into_value(vm).map(Some);
    };
    if vm.range_parts(limit).is_none() {
        limit = vm.to_integer(limit)?;
        if limit == Value::small(0) {
            return kernel_rand(vm, None);
        }
        limit = crate::numeric::integer::abs(vm, limit);
    }
    source.up_to(vm, limit)
}

#[method(Random::Formatter, "random_number")]
fn random_number(vm: &mut Vm, this: Value, limit: Option<Value>) -> Result<Value> {
    let source = Source::of(vm, this).unwrap_or(Source::Bytes(this));
    let number = match limit.and_then(Value::non_nil) {
        Some(limit) if is_kind_of(vm, limit, Builtin::Numeric) || vm.range_parts(limit).is_some() => {
            source.up_to(vm, limit)?
        }
        Some(other) => return Err(invalid_limit(vm, other)),
        None => None,
    };
    number.map_or_else(|| source.real(vm, false).into_value(vm), Ok)
}

#[method(Random::Formatter, "rand")]
fn formatter_rand(vm: &mut Vm, this: Value, limit: Option<Value>) -> Result<Value> {
    let Some(limit) = limit else { return random_number(vm, this, None) };
    Source::of(vm, this).unwrap_or(Source::Bytes(this)).up_to(vm, limit)?.ok_or_else(|| invalid_limit(vm, limit))
}
