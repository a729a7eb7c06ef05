//! How nil, true and false print.

use balas_vm::*;

#[method(NilClass, "to_s", leaf)]
#[method(TrueClass, "to_s" | "inspect", leaf)]
#[method(FalseClass, "to_s" | "inspect", leaf)]
fn to_s(vm: &mut Vm, this: Value) -> Str {
    let text: &[u8] = match this {
        Value::TRUE => b"true",
        Value::FALSE => b"false",
        _ => b"",
    };
    vm.frozen_string(text, Encoding::US_ASCII)
}

#[method(NilClass, "inspect", leaf)]
fn inspect_nil(vm: &mut Vm) -> Str {
    Str::ascii(vm, "nil")
}
