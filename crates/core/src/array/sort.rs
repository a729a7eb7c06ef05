//! Sorting. It is stable, and works on a private copy that comparisons cannot disturb.

use super::modify::replace;
use crate::compare::{compare, order_of};
use crate::equality::is_long;
use alloc::{vec, vec::Vec};
use balas_vm::shape::ShapeId;
use balas_vm::*;
use core::cmp::Ordering;

/// A merge sort for an order that may raise or contradict itself, which the library's sorts do not allow.
fn merge_sort(
    items: &mut [u32],
    scratch: &mut [u32],
    order: &mut impl FnMut(u32, u32) -> Result<Ordering>,
) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let middle = items.len() / 2;
    merge_sort(&mut items[..middle], scratch, order)?;
    merge_sort(&mut items[middle..], scratch, order)?;
    scratch[..middle].copy_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let takes_right = right < items.len() && order(scratch[left], items[right])?.is_gt();
        items[left + right - middle] = if takes_right { items[right] } else { scratch[left] };
        if takes_right { right += 1 } else { left += 1 }
    }
    Ok(())
}

/// The positions of `keys` in order, if each has a `rank` that sorts as it does.
fn positions_by_rank<R: Ord>(keys: Array, rank: impl Fn(Value) -> Option<R>) -> Option<Vec<u32>> {
    let mut ranked = keys.iter().zip(0u32..).map(|(key, at)| Some((rank(key)?, at))).collect::<Option<Vec<_>>>()?;
    ranked.sort_unstable();
    Some(ranked.into_iter().map(|(_, at)| at).collect())
}

/// The positions of `keys` in their natural order, if they are all of one kind that Rust can compare.
fn builtin_positions(keys: Array) -> Option<Vec<u32>> {
    let first = keys.get(0)?;
    match first.shape() {
        ShapeId::SMALL_INTEGER => positions_by_rank(keys, Value::as_small),
        ShapeId::FLOAT => positions_by_rank(keys, |key| {
            key.as_float().filter(|float| !float.is_nan()).map(crate::numeric::float::float_rank)
        }),
        ShapeId::STRING => {
            let encoding = first.cast::<Str>()?.encoding();
            positions_by_rank(keys, |key| {
                let text = key.cast::<Str>().filter(|_| key.shape() == ShapeId::STRING)?;
                (text.encoding() == encoding || text.is_ascii()).then(|| {
                    // Most comparisons end within a prefix that needs no pointer followed.
                    let (bytes, mut prefix) = (text.bytes(), [0; 8]);
                    prefix.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
                    (u64::from_be_bytes(prefix), bytes)
                })
            })
        }
        _ => None,
    }
}

/// The library's sorts cannot be stopped, so a bounded VM gives them only short work.
fn may_sort_unchecked(vm: &Vm, keys: Array) -> bool {
    !vm.limits.bounded || keys.len() <= 1 << 15 && !keys.iter().any(is_long)
}

/// `elements` in the order of their `keys`. Ruby code can reach neither array.
fn sorted(vm: &mut Vm, elements: Array, keys: Array, block: Block) -> Result<Array> {
    let positions = if block.is_none() && may_sort_unchecked(vm, keys) { builtin_positions(keys) } else { None };
    let positions = positions.map_or_else(
        || {
            vm.check_memory(keys.len() * 6)?;
            let mut positions: Vec<u32> = (0..keys.len() as u32).collect();
            merge_sort(&mut positions, &mut vec![0; keys.len() / 2], &mut |a, b| {
                let (a, b) = (keys.at(a.into()), keys.at(b.into()));
                vm.check_halt()?;
                if block.is_none() {
                    return compare(vm, a, b);
                }
                let result = vm.yield_to(block, &[a, b])?;
                order_of(vm, result, a, b)
            })
            .map(|()| positions)
        },
        Ok,
    )?;
    let result = Array::with_capacity(vm, positions.len());
    positions.into_iter().for_each(|at| result.push(vm, elements.at(at.into())));
    Ok(result)
}

#[primitive]
fn sort_by_keys(vm: &mut Vm, elements: Array, keys: Array) -> Result<Array> {
    sorted(vm, elements, keys, None)
}

#[method(Array, "sort")]
fn sort(vm: &mut Vm, this: Array, block: Block) -> Result<Array> {
    let copy = Array::from_slice(vm, this.as_slice());
    if block.is_none() && may_sort_unchecked(vm, copy) && copy.iter().all(Value::is_small) {
        copy.as_mut_slice(vm).sort_unstable_by_key(|value| value.bits() as i64);
        return Ok(copy);
    }
    sorted(vm, copy, copy, block)
}

#[method(Array, "sort!")]
fn sort_in_place(vm: &mut Vm, this: Array, block: Block) -> Result<Array> {
    vm.check_frozen(this)?;
    let result = sort(vm, this, block)?;
    replace(vm, this, result)
}

/// The `count` least or greatest, best first, if all are small Integers and there are more than that.
#[primitive]
fn extreme_integers(vm: &mut Vm, array: Array, count: Value, greatest: bool) -> Option<Array> {
    let count = usize::try_from(count.as_small()?)
        .ok()
        .filter(|&count| count > 0 && count < array.len() && may_sort_unchecked(vm, array))?;
    let sign = if greatest { -1 } else { 1 };
    let mut ranks = array.iter().map(|value| Some(sign * value.as_small()?)).collect::<Option<Vec<_>>>()?;
    let best = ranks.select_nth_unstable(count).0;
    best.sort_unstable();
    Some(Array::collect(vm, count, best.iter().map(|rank| Value::small(sign * rank))))
}
