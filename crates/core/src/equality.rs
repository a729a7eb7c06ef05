//! Equality and hashing of containers, which may hold themselves.

use crate::recursion::guard;
use balas_vm::shape::ShapeId;
use balas_vm::*;

#[primitive]
fn equal(vm: &mut Vm, a: Value, b: Value) -> Result<bool> {
    vm.equal(a, b)
}

/// `==` or `eql?`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Equal,
    Eql,
}

impl Likeness {
    pub fn name(self) -> Name {
        if self == Likeness::Equal { Name::EQ } else { Name::EQL }
    }

    #[inline]
    pub fn holds(self, vm: &mut Vm, a: Value, b: Value) -> Result<bool> {
        if self == Likeness::Equal { vm.equal(a, b) } else { vm.eql(a, b) }
    }

    /// Whether it holds for each pair of parts of the containers `a` and `b`. Coming back to the same two
    /// containers proves no difference.
    #[inline]
    pub fn holds_for_parts(
        self,
        vm: &mut Vm,
        (a, b): (Value, Value),
        part: impl Fn(&Vm, usize) -> Option<(Value, Value)>,
    ) -> Result<bool> {
        let mut at = 0;
        while let Some((x, y)) = part(vm, at) {
            if x != y && may_contain(x) {
                let rest = guard(vm, self.name(), a, b, |vm| {
                    while let Some((x, y)) = part(vm, at) {
                        if !self.holds(vm, x, y)? {
                            return Ok(false);
                        }
                        at += 1;
                    }
                    Ok(true)
                });
                return Ok(rest?.unwrap_or(true));
            }
            if !self.holds(vm, x, y)? {
                return Ok(false);
            }
            at += 1;
        }
        Ok(true)
    }
}

/// Whether a value could lead back to a container that holds it.
#[inline(always)]
pub fn may_contain(value: Value) -> bool {
    value.is_heap() && !matches!(value.shape(), ShapeId::STRING | ShapeId::FLOAT | ShapeId::BIG_INTEGER)
}

/// Whether reading a value takes so long that a loop over many must [check for a halt](Vm::check_halt).
#[inline(always)]
pub fn is_long(value: Value) -> bool {
    value.cast::<Str>().map_or_else(|| value.is::<Bignum>(), |text| text.len() > 256)
}

#[inline(always)]
pub fn mix(vm: &Vm, hash: u64, part: u64) -> u64 {
    vm.hash_word(hash.rotate_left(23) ^ part) >> 2
}

/// The hash of a container that `compute` finds by hashing its parts. All that lead into a cycle hash alike, since
/// they can be equal however far their cycles are unrolled.
pub fn container_hash(vm: &mut Vm, container: Value, compute: impl Fn(&mut Vm) -> Result<u64>) -> Result<Value> {
    let tag = Value::symbol(Name::ALLOCATOR);
    let guarded = |vm: &mut Vm| match guard(vm, Name::HASH, container, Value::NIL, &compute)? {
        Some(hash) => Ok(Value::small(hash as i64)),
        None => Err(vm.jump(error::JumpTarget::Tag(tag), Value::small(0))),
    };
    let outermost = guard(vm, Name::HASH, Value::UNDEF, Value::NIL, |vm| {
        let result = guarded(vm);
        vm.catch_tag(result, tag)
    })?;
    outermost.map_or_else(|| guarded(vm), Ok)
}

/// The hash of a container whose parts are in order.
#[inline]
pub fn ordered_hash(
    vm: &mut Vm,
    container: Value,
    seed: u64,
    part: impl Fn(&Vm, usize) -> Option<Value>,
) -> Result<Value> {
    let mut parts = (0..).map_while(|at| part(vm, at));
    let quick = parts.try_fold(seed, |hash, it| Some(mix(vm, hash, vm.builtin_hash(it).filter(|_| !is_long(it))?)));
    if let Some(hash) = quick {
        return Ok(Value::small(hash as i64));
    }
    container_hash(vm, container, |vm| {
        let (mut hash, mut at) = (seed, 0);
        while let Some(value) = part(vm, at) {
            let hashed = vm.hash_of(value)?;
            (hash, at) = (mix(vm, hash, hashed), at + 1);
        }
        Ok(hash)
    })
}
