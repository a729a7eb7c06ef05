//! `Array#shuffle` and `Array#sample`, which draw their numbers in CRuby's order.

use super::Source;
use alloc::format;
use balas_vm::*;
use smallvec::SmallVec;

/// The `random:` argument.
#[derive(Clone, Copy)]
struct Dice {
    owner: Value,
    source: Option<Source>,
}

impl FromValue for Dice {
    fn from_value(vm: &mut Vm, owner: Value) -> Result<Dice> {
        Ok(Dice { owner, source: Source::of(vm, owner) })
    }
}

impl Dice {
    /// A position among `len`.
    #[inline]
    fn roll(self, vm: &mut Vm, len: usize) -> Result<usize> {
        match self.source {
            Some(source) => source.at_most(vm, len as u64 - 1).map(|at| at as usize),
            None => self.ask(vm, len),
        }
    }

    fn ask(self, vm: &mut Vm, len: usize) -> Result<usize> {
        let rand = vm.intern("rand");
        let rolled = vm.call_as(Access::Public, self.owner, rand, Args::new(&[Value::small(len as i64)]), None)?;
        let rolled: i64 = vm.convert(rolled)?;
        usize::try_from(rolled).ok().filter(|&at| at < len).ok_or_else(|| {
            let fault = if rolled < 0 { "small" } else { "big" };
            vm.error(Builtin::RangeError, format!("random number too {fault} {rolled}"))
        })
    }
}

#[primitive]
fn shuffle(vm: &mut Vm, array: Array, dice: Dice) -> Result<Array> {
    vm.check_frozen(array)?;
    let len = array.len();
    for last in (1..len).rev() {
        let chosen = dice.roll(vm, last + 1)?;
        if array.len() != len {
            return Err(vm.error(Builtin::RuntimeError, "modified during shuffle"));
        }
        array.as_mut_slice(vm).swap(last, chosen);
        vm.check_halt()?;
    }
    Ok(array)
}

#[primitive]
fn array_sample(vm: &mut Vm, this: Array, dice: Dice, count: Value, single: bool) -> Result<Value> {
    /// Up to this many picks each count among the elements not yet picked. More are the start of a shuffle.
    const FEW: usize = 10;
    let len = this.len();
    if single {
        return Ok(this.get(if len < 2 { 0 } else { dice.roll(vm, len)? }).into());
    }
    let count = u64::try_from(vm.convert::<i64>(count)?);
    let count = count.map_err(|_| vm.error(Builtin::ArgumentError, "negative sample number"))?.min(len as u64) as usize;
    let (picks, mut taken, mut moved) =
        (Array::with_capacity(vm, count), SmallVec::<usize, FEW>::new(), Map::default());
    for turn in 0..count {
        let mut at = dice.roll(vm, len - turn)?;
        if count <= FEW {
            at = taken.iter().fold(at, |at, &earlier| at + usize::from(at >= earlier));
            taken.insert(taken.partition_point(|&earlier| earlier < at), at);
        } else {
            let displaced = moved.get(&turn).copied().unwrap_or(turn);
            at = moved.insert(at + turn, displaced).unwrap_or(at + turn);
        }
        this.get(at).inspect(|&pick| picks.push(vm, pick));
    }
    Ok(picks.into())
}
