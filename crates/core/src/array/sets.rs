//! Arrays as sets, by `eql?`.

use balas_vm::*;

/// Up to this many elements are searched in place, with no call to `hash`.
const FEW: usize = 16;

/// Elements to test membership in.
#[derive(Clone, Copy)]
enum Members {
    Few(Array),
    Many(Hash),
}

impl Members {
    /// The elements of `array`, which `lookups` searches are about to be made in.
    fn of(vm: &mut Vm, array: Array, lookups: usize) -> Result<Members> {
        if array.len() <= FEW || lookups <= FEW / 4 {
            return Ok(Members::Few(array));
        }
        let table = Hash::with_capacity(vm, array.len());
        array.iter().try_for_each(|element| table.insert(vm, element, Value::TRUE))?;
        Ok(Members::Many(table))
    }

    fn contains(self, vm: &mut Vm, value: Value) -> Result<bool> {
        match self {
            Members::Many(table) => table.get(vm, value).map(|found| found.is_some()),
            Members::Few(array) => {
                for element in array.iter() {
                    if vm.eql(value, element)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }
}

/// The elements of `array` whose presence in `other` is `wanted`.
fn sieve(vm: &mut Vm, array: Array, other: Array, wanted: bool) -> Result<Array> {
    let members = Members::of(vm, other, array.len())?;
    let result = Array::new(vm);
    for element in array.iter() {
        if members.contains(vm, element)? == wanted {
            result.push(vm, element);
        }
    }
    Ok(result)
}

#[primitive]
fn array_uniq(vm: &mut Vm, this: Array) -> Result<Array> {
    if this.len() <= 1 {
        return Ok(Array::from_slice(vm, this.as_slice()));
    }
    // Most elements are usually distinct, but a long array may well have few that are.
    let expected = this.len().min(1024);
    let (seen, result) = (Hash::with_capacity(vm, expected), Array::with_capacity(vm, expected));
    for element in this.iter() {
        seen.insert(vm, element, Value::TRUE)?;
        if seen.len() > result.len() {
            result.push(vm, element);
        }
    }
    Ok(result)
}

/// As `uniq`, but a few elements need no `hash`.
fn distinct(vm: &mut Vm, array: Array) -> Result<Array> {
    if array.len() > FEW {
        return array_uniq(vm, array);
    }
    let result = Array::with_capacity(vm, array.len());
    for element in array.iter() {
        if !Members::Few(result).contains(vm, element)? {
            result.push(vm, element);
        }
    }
    Ok(result)
}

#[method(Array, "-")]
fn minus(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    sieve(vm, this, other, false)
}

#[method(Array, "&")]
fn and(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    let shared = sieve(vm, this, other, true)?;
    distinct(vm, shared)
}

#[method(Array, "|")]
fn or(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    let all = Array::from_slice(vm, this.as_slice());
    all.extend(vm, other.as_slice());
    distinct(vm, all)
}

fn fold(vm: &mut Vm, array: Array, others: Rest, step: fn(&mut Vm, Array, Array) -> Result<Array>) -> Result<Array> {
    let copy = Array::from_slice(vm, array.as_slice());
    others.iter().try_fold(copy, |result, &other| {
        vm.check_halt()?;
        vm.convert(other).and_then(|other| step(vm, result, other))
    })
}

#[method(Array, "difference")]
fn difference(vm: &mut Vm, this: Array, others: Rest) -> Result<Array> {
    fold(vm, this, others, minus)
}

#[method(Array, "intersection")]
fn intersection(vm: &mut Vm, this: Array, others: Rest) -> Result<Array> {
    fold(vm, this, others, and)
}

#[method(Array, "union")]
fn union(vm: &mut Vm, this: Array, others: Rest) -> Result<Array> {
    let all = fold(vm, this, others, |vm, all, other| all.try_extend(vm, other.as_slice()).map(|()| all))?;
    distinct(vm, all)
}

#[method(Array, "intersect?")]
fn intersects(vm: &mut Vm, this: Array, other: Array) -> Result<bool> {
    let (shorter, longer) = if this.len() < other.len() && other.len() > FEW { (this, other) } else { (other, this) };
    let members = Members::of(vm, shorter, longer.len())?;
    for element in longer.iter() {
        if members.contains(vm, element)? {
            return Ok(true);
        }
    }
    Ok(false)
}
