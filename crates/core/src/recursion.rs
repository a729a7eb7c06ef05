//! Noticing that an operation on an object has come back to that object, as `inspect` of a cycle does.

use crate::object::field_or_init;
use balas_vm::*;

/// The operations under way on one fiber. The callers on its stack keep the objects alive.
#[derive(Default)]
struct UnderWay(Set<(Name, Value, Value)>);

impl Record for UnderWay {
    const NAME: &'static str = "recursion guard";

    fn trace(&self, _: &mut Marker) {}
}

/// Runs `body`, unless this fiber is already doing `operation` on `object` and `other`.
pub fn guard<T>(
    vm: &mut Vm,
    operation: Name,
    object: Value,
    other: Value,
    body: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<Option<T>> {
    vm.check_stack()?;
    let (stack, key) = (vm.stack().into(), (operation, object, other));
    let under_way = field_or_init(vm, stack, Name::INSPECT, |vm| Gc::hidden(vm, UnderWay::default()));
    if !under_way.edit(vm).0.insert(key) {
        return Ok(None);
    }
    let result = body(vm);
    under_way.edit(vm).0.remove(&key);
    result.map(Some)
}

/// The result of `body`, a Proc, or nil if this fiber is already doing `operation` on `object`.
#[primitive]
fn unless_recursive(vm: &mut Vm, operation: Name, object: Value, body: Proc) -> Result<Option<Value>> {
    guard(vm, operation, object, Value::NIL, |vm| vm.call_proc(body, Args::NONE, None))
}
