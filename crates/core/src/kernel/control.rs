//! `catch` and `throw`, and what a method can ask about its own frame.

use crate::object::field_or_init;
use alloc::format;
use balas_vm::error::JumpTarget;
use balas_vm::*;

/// The tags that the running fiber is catching, innermost last.
fn active_tags(vm: &mut Vm) -> Array {
    field_or_init(vm, vm.stack().into(), Name::KEY, Array::new)
}

#[method(Kernel, "catch", module_function)]
fn catch(vm: &mut Vm, tag: Option<Value>, block: Block) -> Result<Value> {
    let tag = tag.unwrap_or_else(|| vm.allocate_plain(vm.essential(Builtin::Object)).into());
    let tags = active_tags(vm);
    tags.push(vm, tag);
    let result = vm.yield_to(block, &[tag]);
    tags.pop();
    vm.catch_tag(result, tag)
}

#[method(Kernel, "throw", module_function)]
fn throw(vm: &mut Vm, tag: Value, value: Option<Value>) -> Unwind {
    let value = value.unwrap_or_default();
    if active_tags(vm).as_slice().contains(&tag) {
        return vm.jump(JumpTarget::Tag(tag), value);
    }
    let message = format!("uncaught throw {}", vm.inspect_safely(tag));
    let fields = [(vm.intern("tag"), tag), (vm.intern("value"), value)];
    vm.error_with(Builtin::UncaughtThrowError, message, &fields)
}

#[method(Kernel, "iterator?", module_function, reads_caller)]
fn is_iterator(vm: &mut Vm) -> Result<bool> {
    vm.warn_deprecated("iterator? is deprecated; use block_given? instead").map(|()| block_given(vm))
}

#[method(Kernel, "block_given?", module_function, reads_caller)]
fn block_given(vm: &mut Vm) -> bool {
    vm.caller().is_some_and(|caller| caller.block(vm).is_some())
}

#[method(Kernel, "__method__", module_function, reads_caller)]
fn method_name(vm: &mut Vm) -> Option<Name> {
    Some(vm.caller()?.context.method?.original_name)
}

#[method(Kernel, "__callee__", module_function, reads_caller)]
fn callee_name(vm: &mut Vm) -> Option<Name> {
    Some(vm.caller()?.context.method?.name)
}

#[method(Kernel, "__dir__", module_function, reads_caller)]
fn directory(vm: &mut Vm) -> Option<Str> {
    let path = vm.caller()?.code.lexical.real_path?;
    Some(match path.bytes().iter().rposition(|&byte| byte == b'/') {
        Some(slash) => path.substring(vm, 0..slash.max(1)),
        None => Str::utf8(vm, "."),
    })
}

/// The name by which the core method that is running was called. `__callee__` looks past such methods.
#[primitive(reads_caller)]
fn callee(vm: &mut Vm) -> Option<Name> {
    Some(vm.frames().ruby().next()?.context.method?.name)
}
