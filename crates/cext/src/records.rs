//! Structs, Data and ranges.

use balas_vm::module::constants::ConstantScope;

use crate::prelude::*;

/// The Symbols for the C strings up to a null one, after `first`.
unsafe fn members<'a>(vm: &mut Vm, first: &[Value], arguments: &mut VaList) -> &'a [Value] {
    let members = Array::from_slice(vm, first);
    while let member = unsafe { arguments.word::<Text>() }
        && member.bytes().is_some()
    {
        let member = member.name(vm);
        members.push(vm, member);
    }
    members.as_slice()
}

/// The field that an Integer names. To C, a Data and a Range are structs too.
fn position(vm: &mut Vm, record: Object, key: Value) -> Option<usize> {
    Index(key.as_small()?).within(vm.class_of(record.into()).fixed_fields().len())
}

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
    fn rb_struct_define(vm, name: Text, ...arguments) -> Value {
        let name = name.into_value(vm)?;
        let values = members(vm, &[name], arguments);
        core_method!("Struct.new").call(vm, values).inspect(|&class| crate::roots::pin(vm, class))
    }

    fn rb_struct_define_under(vm, outer: Module, name: Text, ...arguments) -> Value {
        let name = name.name(vm);
        if vm.find_constant(ConstantScope::Own(outer), name, true)?.is_some() {
            let base = vm.class(Builtin::Struct);
            return crate::modules::open(vm, outer, name, Some(base.into())).map(Value::from);
        }
        let values = members(vm, &[Value::NIL], arguments);
        let class = core_method!("Struct.new").call(vm, values)?;
        crate::roots::pin(vm, class);
        vm.assign_constant(outer, name, class).map(|()| class)
    }

    fn rb_data_define(vm, parent: Value, ...arguments) -> Value {
        let values = members(vm, &[parent], arguments);
        core_method!("Runtime::Extension.data_define").call(vm, values)
    }

    fn rb_struct_new(vm, class: Module, ...arguments) -> Value {
        let mut buffer = Default::default();
        let values = arguments.values(vm, class.fixed_fields().len(), &mut buffer);
        vm.instantiate(class, Args::new(values), None)
    }

    fn rb_struct_alloc(vm, class: Module, values: Array) -> Value {
        vm.instantiate(class, Args::new(values.as_slice()), None)
    }

    fn rb_struct_alloc_noinit(vm, class: Module) -> Value {
        vm.allocate(class)
    }

    fn rb_struct_initialize(vm, record: Object, values: Array) -> Value {
        vm.check_frozen(record)?;
        let (count, data) = (vm.class_of(record.into()).fixed_fields().len(), vm.class(Builtin::Data));
        if values.len() > count {
            return Err(vm.error(Builtin::ArgumentError, "struct size differs"));
        }
        (0..count).for_each(|index| record.set(vm, index, values.get(index).into()));
        if vm.is_a(record.into(), data) {
            vm.freeze(record);
        }
        Ok(Value::NIL)
    }

    fn rb_struct_size(vm, record: Value) -> Value {
        vm.class_of(record).fixed_fields().len().into_value(vm)
    }

    fn rb_struct_aref(vm, record: Object, key: Value) -> Value {
        match position(vm, record, key) {
            Some(index) => Ok(record.get(vm, index)),
            None => core_method!("Struct#[]").call(vm, &[record.into(), key]),
        }
    }

    fn rb_struct_aset(vm, record: Object, key: Value, value: Value) -> Value {
        match position(vm, record, key) {
            Some(index) => vm.check_frozen(record).map(|()| record.set(vm, index, value)).map(|()| value),
            None => core_method!("Struct#[]=").call(vm, &[record.into(), key, value]),
        }
    }

    fn rb_struct_getmember(vm, record: Object, name: Id) -> Value {
        let index = vm.class_of(record.into()).fixed_fields().iter().position(|&field| field == name.name());
        index.map(|index| record.get(vm, index)).ok_or_else(|| {
            vm.name_error(format!("'{}' is not a struct member", vm.name_text(name.name())), record.into(), name.name())
        })
    }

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

forward! {
    rb_struct_members(record);
    rb_struct_s_members(class);
}
