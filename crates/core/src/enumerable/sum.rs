//! `sum`: exact while the terms are, and compensated for rounding once one is a Float.

use crate::numeric::{integer, is_exact};
use balas_vm::*;

#[derive(Clone, Copy)]
enum Sum {
    Exact(Value),
    /// The Kahan-Babuska running total, and the error to add back at the end.
    Float {
        total: f64,
        error: f64,
    },
    /// Something that only its own `+` can add to.
    Other(Value),
}

impl Record for Sum {
    const NAME: &'static str = "sum";

    fn trace(&self, marker: &mut Marker) {
        if let Sum::Exact(total) | Sum::Other(total) = *self {
            marker.mark(total);
        }
    }
}

impl Sum {
    fn of(initial: Value) -> Sum {
        match initial.as_float() {
            Some(total) => Sum::Float { total, error: 0.0 },
            None if is_exact(initial) => Sum::Exact(initial),
            None => Sum::Other(initial),
        }
    }

    #[inline(always)]
    fn compensated(total: f64, error: f64, term: f64) -> Sum {
        let next = total + term;
        let lost = if total.abs() >= term.abs() { total - next + term } else { term - next + total };
        Sum::Float { total: next, error: if next.is_finite() { error + lost } else { error } }
    }

    #[inline(always)]
    fn add(self, vm: &mut Vm, term: Value) -> Result<Sum> {
        vm.check_halt()?;
        Ok(match (self, term.as_float()) {
            (Sum::Float { total, error }, Some(term)) => Sum::compensated(total, error, term),
            (Sum::Float { total, error }, None) if is_exact(term) => Sum::compensated(total, error, vm.convert(term)?),
            (Sum::Exact(total), Some(term)) => Sum::compensated(vm.convert(total)?, 0.0, term),
            (Sum::Exact(total), None) if total.is_integer() && term.is_integer() => {
                Sum::Exact(integer::add(vm, total, term)?)
            }
            (Sum::Exact(total), None) if is_exact(term) => Sum::Exact(vm.call(total, Name::PLUS, &[term])?),
            _ => {
                let total = self.total(vm);
                Sum::Other(vm.call(total, Name::PLUS, &[term])?)
            }
        })
    }

    fn total(self, vm: &mut Vm) -> Value {
        match self {
            Sum::Exact(total) | Sum::Other(total) => total,
            Sum::Float { total, error } => vm.float(total + error),
        }
    }
}

/// Adds leading small Integers to `total` while that stays one, and says how many it added.
pub fn add_small(mut total: Value, terms: &[Value]) -> (Value, usize) {
    const BLOCK: usize = 16;
    let mut added = 0;
    for block in terms.as_chunks::<BLOCK>().0 {
        // Terms within 48 bits cannot overflow, and testing a whole block at once vectorises.
        let fits = block
            .iter()
            .fold(true, |fits, term| fits & term.is_small() & (term.bits().wrapping_add(1 << 48) < 1 << 49));
        let sum = || block.iter().map(|term| term.bits() as i64 >> 1).sum::<i64>();
        let Some(next) = total.as_small().filter(|_| fits).and_then(|total| Value::try_small(total + sum())) else {
            break;
        };
        (total, added) = (next, added + BLOCK);
    }
    (total, added)
}

#[primitive]
fn array_sum(vm: &mut Vm, this: Array, initial: Value) -> Result<Value> {
    let (initial, added) = add_small(initial, this.as_slice());
    (added..)
        .map_while(|at| this.get(at))
        .try_fold(Sum::of(initial), |sum, term| sum.add(vm, term))
        .map(|sum| sum.total(vm))
}

#[primitive(leaf)]
fn sum_start(vm: &mut Vm, initial: Value) -> Gc<Sum> {
    Gc::hidden(vm, Sum::of(initial))
}

#[primitive]
fn sum_add(vm: &mut Vm, sum: Gc<Sum>, term: Value) -> Result<()> {
    sum.add(vm, term).map(|next| *sum.edit(vm) = next)
}

#[primitive(leaf)]
fn sum_total(vm: &mut Vm, sum: Gc<Sum>) -> Value {
    sum.total(vm)
}
