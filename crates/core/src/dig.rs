//! The steps of `dig` after the first, which Array, Hash and Struct share.

use crate::method::is_core;
use alloc::format;
use balas_vm::*;

/// Follows `path` down from `value`, as the rest of a `dig`.
pub fn dig(vm: &mut Vm, value: Value, path: &[Value]) -> Result<Value> {
    if path.is_empty() || value.is_nil() {
        return Ok(value);
    }
    if matches!(value.shape(), ShapeId::ARRAY | ShapeId::HASH) && is_core(vm, value, Name::DIG) {
        vm.check_stack()?;
        let found = match value.cast::<Array>() {
            Some(array) => array.at(vm.convert(path[0])?),
            None => vm.convert::<Hash>(value)?.fetch_or_default(vm, path[0])?,
        };
        return dig(vm, found, &path[1..]);
    }
    vm.try_call(value, Name::DIG, path)?
        .ok_or_else(|| vm.error(Builtin::TypeError, format!("{} does not have #dig method", vm.class_name_of(value))))
}
