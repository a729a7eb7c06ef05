//! Ranges and arithmetic sequences.

use crate::prelude::*;

/// The begin and end of a range, and whether the end is excluded.
type Bounds = (Value, Value, bool);

/// How `rb_range_beg_len` treats a range that is not within the sequence.
const NIL_OUTSIDE: c_int = 0;
const UNCLAMPED: c_int = 1;

fn begin_and_length(
    vm: &mut Vm,
    (begin, end, exclusive): Bounds,
    len: c_long,
    policy: c_int,
) -> Result<Option<(c_long, c_long)>> {
    let (begin, last) = (vm.convert::<Nilable<i64>>(begin)?.0.unwrap_or(0), vm.convert::<Nilable<i64>>(end)?.0);
    let from_start = |at: i64| if at < 0 { at + len } else { at };
    let (begin, end) =
        (from_start(begin), from_start(last.unwrap_or(-1)).saturating_add((!exclusive || last.is_none()).into()));
    let end = if policy == UNCLAMPED { end } else { end.min(len) };
    Ok((begin >= 0 && (policy == UNCLAMPED || begin <= len)).then(|| (begin, end.saturating_sub(begin).max(0))))
}

fn out_of_range(vm: &mut Vm, range: Value) -> Unwind {
    let shown = vm.inspect_safely(range);
    vm.error(Builtin::RangeError, format!("{shown} out of range"))
}

/// The begin, end, exclusiveness and step of a Range, an ArithmeticSequence or what acts like a Range.
fn sequence(vm: &mut Vm, value: Value) -> Result<Option<(Bounds, Value)>> {
    let parts = core_method!("Runtime::Extension.sequence_parts").call(vm, &[value])?.cast::<Array>();
    Ok(parts.map(|parts| ((parts.at(0), parts.at(1), parts.at(2).is_truthy()), parts.at(3))))
}

fn range(vm: &mut Vm, value: Value) -> Result<Option<Bounds>> {
    match vm.range_parts(value) {
        None => Ok(sequence(vm, value)?.filter(|(_, step)| step.is_nil()).map(|(parts, _)| parts)),
        parts => Ok(parts),
    }
}

/// `rb_arithmetic_sequence_components_t`.
#[repr(C)]
struct Components(Value, Value, Value, Truth);

api! {
    fn rb_range_new(vm, begin: Value, end: Value, exclusive: Truth) -> Value {
        vm.new_range(begin, end, exclusive.holds())
    }

    fn rb_range_values(vm, value: Value, begin: &mut Value, end: &mut Value, exclusive: &mut Truth) -> c_int {
        let found = range(vm, value)?.map(|parts| (*begin, *end, *exclusive) = (parts.0, parts.1, parts.2.into()));
        Ok(Value::from(found.is_some()).bits() as c_int)
    }

    fn rb_range_beg_len(vm, value: Value, begin: &mut c_long, count: &mut c_long, len: c_long, policy: c_int) -> Value {
        let Some(parts) = range(vm, value)? else { return Ok(Value::FALSE) };
        match begin_and_length(vm, parts, len, policy)? {
            Some(found) => (*begin, *count) = found,
            None if policy == NIL_OUTSIDE => return Ok(Value::NIL),
            None => return Err(out_of_range(vm, value)),
        }
        Ok(Value::TRUE)
    }

    fn rb_arithmetic_sequence_extract(vm, value: Value, components: Out<Components>) -> Truth {
        let Some(((begin, end, exclusive), step)) = sequence(vm, value)? else { return Ok(false.into()) };
        components.set(Components(begin, end, step.non_nil().unwrap_or(Value::small(1)), exclusive.into()));
        Ok(true.into())
    }

    fn rb_arithmetic_sequence_beg_len_step(
        vm, value: Value, begin: &mut c_long, count: &mut c_long, stride: &mut c_long, len: c_long, policy: c_int,
    ) -> Value {
        let Some((mut parts, step)) = sequence(vm, value)? else { return Ok(Value::FALSE) };
        *stride = vm.convert::<Nilable<i64>>(step)?.0.unwrap_or(1);
        if *stride < 0 {
            let end = vm.convert::<Nilable<i64>>(parts.1)?.0.map(|end| end + i64::from(parts.2));
            parts = (end.into_value(vm)?, parts.0, parts.2 && end.is_none());
        }
        let is_strict = policy == NIL_OUTSIDE && stride.abs() > 1;
        match begin_and_length(vm, parts, len, if is_strict { UNCLAMPED } else { policy })? {
            Some(found) if !is_strict || found.0.max(found.1) <= len => (*begin, *count) = found,
            None if !is_strict => return Ok(Value::NIL),
            _ => return Err(out_of_range(vm, value)),
        }
        Ok(Value::TRUE)
    }
}
