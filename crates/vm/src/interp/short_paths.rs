//! The fast paths of operators, fields and arrays, which note what they see for the tier.

use super::Seen;
use super::cursor::Cursor;
use super::operators::{FloatResult, Intact, Operator};
use crate::*;
use balas_bytecode::{Offset, Reg, Span, SwitchKey, SwitchTable};

/// An operator's result, if it needs no call.
#[inline(always)]
pub fn operate(vm: &mut Vm, at: Cursor, operator: Operator, operands: &[Value]) -> Result<Option<Value>> {
    let noted = |seen: Seen, value: Value| {
        seen.note(at.side());
        value
    };
    let (a, Some(&b)) = (operands[0], operands.get(1)) else {
        return Ok(vm.intact.contains(Intact::NOT).then(|| noted(Seen::IDENTITY, (!operands[0].is_truthy()).into())));
    };
    if operator != Operator::SetIndex && a.bits() & b.bits() & vm.intact.bits() & Intact::INTEGER.bits() != 0 {
        return Ok(operator.on_integers(a, b).map(|value| noted(Seen::INTEGERS, value)));
    }
    if operator.takes_floats()
        && let Some((x, y, seen)) = float_operands(vm, a, b)
    {
        return Ok(operator.on_floats(x, y).map(|result| match result {
            FloatResult::Number(number) => noted(seen, vm.float(number)),
            FloatResult::Truth(truth) => noted(seen, truth.into()),
        }));
    }
    let array = a.cast::<Array>().filter(|_| a.shape() == ShapeId::ARRAY && vm.intact.contains(Intact::ARRAY));
    let hash = |vm: &Vm| a.cast::<Hash>().filter(|_| a.shape() == ShapeId::HASH && vm.intact.contains(Intact::HASH));
    Ok(match (operator, array, b.as_small()) {
        (Operator::Eq | Operator::CaseEq | Operator::Ne, ..) => vm.builtin_equal(a, b).map(|equal| {
            let seen = if a.is_heap() { Seen::STRINGS } else { Seen::IDENTITY };
            noted(seen, (equal != (operator == Operator::Ne)).into())
        }),
        (Operator::Index, Some(array), Some(index)) => {
            Some(match usize::try_from(index).ok().and_then(|index| array.get(index)) {
                Some(element) => noted(Seen::ARRAY, element),
                None => noted(Seen::OUTSIDE, array.at(index)),
            })
        }
        (Operator::SetIndex, Some(array), Some(index)) if (index as u64) < array.len() as u64 && !a.is_frozen() => {
            array.set(vm, index as usize, operands[2]);
            Some(noted(Seen::ARRAY, Value::NIL))
        }
        (Operator::Shl, Some(array), _) if !a.is_frozen() => {
            if array.is_full() {
                at.save();
            }
            array.try_push(vm, b)?;
            Some(noted(Seen::ARRAY, a))
        }
        (Operator::Index | Operator::SetIndex, None, _) if operator == Operator::Index || !a.is_frozen() => {
            match hash(vm) {
                Some(hash) => Some(noted(Seen::HASH, index_hash(vm, at, hash, b, operands.get(2).copied())?)),
                None => None,
            }
        }
        _ => None,
    })
}

#[inline(never)]
pub fn index_hash(vm: &mut Vm, at: Cursor, hash: Hash, key: Value, value: Option<Value>) -> Result<Value> {
    at.save();
    match value {
        None => hash.fetch_or_default(vm, key),
        Some(value) => hash.insert(vm, key, value).map(|()| value),
    }
}

#[inline(always)]
pub fn float_operands(vm: &Vm, a: Value, b: Value) -> Option<(f64, f64, Seen)> {
    let exact = |value: Value| {
        value.as_small().filter(|small| small.abs() <= Operator::EXACT_IN_FLOAT).map(|small| small as f64)
    };
    match a.as_float() {
        Some(x) if vm.intact.contains(Intact::FLOAT) => match b.as_float() {
            Some(y) => Some((x, y, Seen::FLOATS)),
            None => Some((x, exact(b)?, Seen::FLOAT_INTEGER)),
        },
        None if vm.intact.contains(Intact::INTEGER) => Some((exact(a)?, b.as_float()?, Seen::INTEGER_FLOAT)),
        _ => None,
    }
}

#[inline(always)]
pub fn literal(vm: &mut Vm, at: Cursor) -> Value {
    match at.side().value() {
        Value::FALSE => at.code().literal(vm, at.position()),
        cached => cached,
    }
}

/// `self`, if the instruction has cached its shape. Only plain objects are cached.
#[inline(always)]
pub fn cached_self(at: Cursor) -> Option<Object> {
    let this = at.get(Reg::SELF);
    // SAFETY: a shape implies a layout.
    (this.header()?.shape().0 == at.side().word.get()).then(|| unsafe { Object::from_value_unchecked(this) })
}

#[inline(always)]
pub fn get_field(vm: &mut Vm, at: Cursor, name: Name) -> Value {
    match cached_self(at) {
        // SAFETY: the place is from this shape.
        Some(object) => at.side().place().map_or(Value::NIL, |place| unsafe { *object.slot(place) }),
        None => vm.read_field(at.code(), at.position(), at.get(Reg::SELF), name),
    }
}

#[inline(always)]
pub fn set_field(vm: &mut Vm, at: Cursor, name: Name, value: Value) -> Result<()> {
    let writable = cached_self(at).filter(|object| !object.header().has(Header::FROZEN));
    let Some((object, place)) = writable.zip(at.side().place()) else {
        return vm.write_field(at.code(), at.position(), at.get(Reg::SELF), name, value);
    };
    // SAFETY: the place is from the next shape, and is inline if that is a new one.
    unsafe { *object.slot(place) = value };
    object.header().set_shape(at.side().next_shape());
    vm.heap.barrier(object.into(), value);
    Ok(())
}

#[inline(always)]
pub fn text_operand(at: Cursor, src: Reg) -> Value {
    let seen = match at.get(src).shape() {
        ShapeId::STRING => Seen::STRINGS,
        ShapeId::SMALL_INTEGER => Seen::INTEGERS,
        ShapeId::SYMBOL => Seen::IDENTITY,
        _ => Seen::OTHER,
    };
    seen.note(at.side());
    at.get(src)
}

#[inline(always)]
pub fn splat(vm: &mut Vm, at: Cursor, src: Reg) -> Result<Array> {
    at.save();
    if at.get(src).shape() == ShapeId::ARRAY { Seen::ARRAY } else { Seen::OTHER }.note(at.side());
    vm.splat(at.get(src))
}

#[inline(always)]
pub fn destructure(vm: &mut Vm, at: Cursor, src: Reg, into: Span, rest: Option<usize>) -> Result<()> {
    let source = at.get(src);
    if let (Some(array), ShapeId::ARRAY, None) = (source.cast::<Array>(), source.shape(), rest) {
        if array.len() >= into.count as usize { Seen::ARRAY } else { Seen::OUTSIDE }.note(at.side());
        (0..into.count as usize).for_each(|index| at.set(into.first.plus(index), array.get(index)));
        return Ok(());
    }
    at.save();
    Seen::OTHER.note(at.side());
    vm.destructure(source, into.count.into(), rest, |_, index, value| at.set(into.first.plus(index), value))
}

/// Where a `switch` goes, unless the value needs the `case_eq` tests.
#[inline]
pub fn switch_target(vm: &Vm, table: &SwitchTable, value: Value) -> Option<Offset> {
    if !vm.intact.contains(Intact::INTEGER | Intact::EQUALITY) {
        return None;
    }
    let key = match value.as_small() {
        Some(small) => i32::try_from(small).ok().map(SwitchKey::Integer),
        None => Some(SwitchKey::Symbol(value.as_symbol()?)),
    };
    let found = key.and_then(|key| table.cases.binary_search_by_key(&key, |case| case.0).ok());
    Some(found.map_or(table.otherwise, |index| table.cases[index].1))
}
