//! A fiber's two tables of variables: its own locals, and the storage that it hands down.

use balas_vm::*;

use super::{Fiber, current};

#[primitive]
fn fiber_locals(vm: &mut Vm, fiber: Fiber) -> Hash {
    let locals = fiber.locals.unwrap_or_else(|| Hash::new(vm));
    *fiber.edit(vm).locals.insert(locals)
}

#[primitive(leaf)]
fn fiber_storage(vm: &Vm) -> Option<Hash> {
    current(vm).storage
}

#[primitive(leaf)]
pub fn lend_storage(fiber: Fiber) -> Option<Hash> {
    fiber.owns_storage.set(false);
    fiber.storage
}

#[primitive(leaf)]
fn fiber_own_storage(vm: &mut Vm) -> Option<Hash> {
    let fiber = current(vm);
    if !fiber.owns_storage.replace(true) || fiber.storage.is_none() {
        let own = match fiber.storage {
            Some(shared) => shared.copy(vm),
            None => Hash::new(vm),
        };
        fiber.edit(vm).storage = Some(own);
    }
    fiber.storage
}

#[primitive(leaf)]
fn fiber_set_storage(vm: &mut Vm, storage: Nilable<Hash>) {
    current(vm).edit(vm).storage = storage.0;
}
