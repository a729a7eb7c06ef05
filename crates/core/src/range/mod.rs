//! Range: its ends as positions in a sequence, and the comparisons that `case` leans on.

use crate::compare::{builtin_order, order_of};
use crate::equality::{Likeness, ordered_hash};
use alloc::format;
use balas_vm::*;
use core::cmp::Ordering;
use core::ops::Range;

/// A Range whose ends have been converted to positions, which count from the end when negative.
#[derive(Clone, Copy)]
pub struct Span {
    source: Value,
    start: i64,
    end: i64,
    exclusive: bool,
}

impl Span {
    /// `None` unless the value is a Range.
    #[inline]
    pub fn of(vm: &mut Vm, source: Value) -> Result<Option<Span>> {
        let Some((start, end, exclusive)) = vm.range_parts(source) else { return Ok(None) };
        let (start, end) = (vm.convert::<Nilable<i64>>(start)?.0, vm.convert::<Nilable<i64>>(end)?.0);
        Ok(Some(Span {
            source,
            start: start.unwrap_or(0),
            end: end.unwrap_or(-1),
            exclusive: exclusive && end.is_some(),
        }))
    }

    fn resolve(self, len: usize) -> Option<Range<usize>> {
        let start = Index(self.start).from_start(len)?;
        let end =
            if self.end < 0 { self.end + len as i64 } else { self.end }.saturating_add(i64::from(!self.exclusive));
        Some(start..usize::try_from(end.max(0)).unwrap_or(usize::MAX).max(start))
    }

    /// The positions that exist in a sequence of `len`, unless the span starts outside it.
    #[inline]
    pub fn within(self, len: usize) -> Option<Range<usize>> {
        self.resolve(len).filter(|range| range.start <= len).map(|range| range.start..range.end.min(len))
    }

    /// The positions, which may go past the end of a sequence of `len` but not before its start.
    pub fn reaching_past(self, vm: &mut Vm, len: usize) -> Result<Range<usize>> {
        self.resolve(len).ok_or_else(|| out_of_range(vm, self.source))
    }
}

pub(crate) fn out_of_range(vm: &mut Vm, range: Value) -> Unwind {
    let shown = vm.inspect_safely(range);
    vm.error(Builtin::RangeError, format!("{shown} out of range"))
}

/// The positions that `[start, count]` selects in a sequence of `len`.
#[inline]
pub(crate) fn counted_span(len: usize, start: Index, count: i64) -> Option<Range<usize>> {
    let start = start.up_to(len).filter(|_| count >= 0)?;
    Some(start..start + count.min((len - start) as i64) as usize)
}

/// `a <=> b`, or `None` if they have no order.
#[primitive]
#[inline]
fn partial_order(vm: &mut Vm, a: Value, b: Value) -> Result<Option<Ordering>> {
    if let Some(order) = builtin_order(a, b) {
        return Ok(Some(order));
    }
    vm.call(a, Name::CMP, &[b])?.non_nil().map(|result| order_of(vm, result, a, b)).transpose()
}

#[primitive]
fn range_covers(vm: &mut Vm, this: Object, value: Value) -> Result<bool> {
    let (begin, end, exclusive) = (this.get(vm, 0), this.get(vm, 1), this.get(vm, 2).is_truthy());
    let is_before_end = |order: Ordering| order.is_lt() || order.is_eq() && !exclusive;
    Ok((begin.is_nil() || partial_order(vm, begin, value)?.is_some_and(Ordering::is_le))
        && (end.is_nil() || partial_order(vm, value, end)?.is_some_and(is_before_end)))
}

fn are_alike(vm: &mut Vm, range: Object, other: Value, likeness: Likeness) -> Result<bool> {
    let Some(other) = vm.range_parts(other).and(other.cast::<Object>()) else { return Ok(false) };
    let part = |vm: &Vm, at| (at < 3).then(|| (range.get(vm, at), other.get(vm, at)));
    likeness.holds_for_parts(vm, (range.into(), other.into()), part)
}

#[method(Range, "==")]
fn equal(vm: &mut Vm, this: Object, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Equal)
}

#[method(Range, "eql?")]
fn eql(vm: &mut Vm, this: Object, other: Value) -> Result<bool> {
    are_alike(vm, this, other, Likeness::Eql)
}

#[method(Range, "hash")]
fn hash(vm: &mut Vm, this: Object) -> Result<Value> {
    ordered_hash(vm, this.into(), Builtin::Range as u64, |vm, at| (at < 3).then(|| this.get(vm, at)))
}

/// The small integers from `first` to `last`.
#[primitive(leaf)]
fn consecutive_integers(vm: &mut Vm, first: i64, last: i64) -> Result<Array> {
    let array = Array::new(vm);
    array.resize(vm, usize::try_from((last - first + 1).max(0)).unwrap_or(usize::MAX), Value::NIL)?;
    array.as_mut_slice(vm).iter_mut().zip(first..).for_each(|(slot, number)| *slot = Value::small(number));
    Ok(array)
}
