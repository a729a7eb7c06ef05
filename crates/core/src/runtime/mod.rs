//! What compiled code calls for the operations that have no instruction.

mod defined;
mod definitions;
mod values;

use balas_vm::*;

/// Calls a helper that core Ruby defines on `Runtime`.
pub fn call(vm: &mut Vm, name: &str, args: &[Value]) -> Result<Value> {
    let runtime = vm.class(Builtin::Runtime);
    vm.call(runtime.into(), name, args)
}
