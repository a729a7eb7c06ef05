//! Calling Ruby, and reaching its constants and globals.

use std::ffi::c_char;

use balas::Vm;

use crate::value::{balas_value, give, perform, take, take_all};
use crate::{items, text};

/// The arguments of a call, to Ruby or from it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct balas_arguments {
    pub values: *const *const balas_value,
    pub count: usize,
    /// A host function gets them sorted.
    pub keyword_names: *const *const c_char,
    pub keyword_values: *const *const balas_value,
    pub keyword_count: usize,
    /// NULL if there is none.
    pub block: *const balas_value,
}

/// Calls a method, even a private one. `arguments` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_call(
    vm: &Vm,
    receiver: Option<&balas_value>,
    name: *const c_char,
    arguments: Option<&balas_arguments>,
) -> Box<balas_value> {
    let given = arguments.copied().unwrap_or_default();
    give(|| unsafe {
        let mut call = vm.prepare(take(receiver)?, text(name)?, take_all(given.values, given.count)?);
        let names = items(given.keyword_names, given.keyword_count);
        for (&name, value) in names.iter().zip(take_all(given.keyword_values, given.keyword_count)?) {
            call = call.keyword(text(name)?, value);
        }
        call.block(take(given.block.as_ref())?).call()
    })
}

/// The top-level `self`, on which top-level methods are called.
#[unsafe(no_mangle)]
pub extern "C" fn balas_main(vm: &Vm) -> Box<balas_value> {
    give(|| Ok(vm.main()))
}

/// Reads the constant at a path such as "Math::PI".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_constant(vm: &Vm, path: *const c_char) -> Box<balas_value> {
    give(|| vm.constant(unsafe { text(path) }?))
}

/// Gives nil or an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_set_constant(
    vm: &Vm,
    path: *const c_char,
    value: Option<&balas_value>,
) -> Box<balas_value> {
    perform(|| vm.set_constant(unsafe { text(path) }?, take(value)?))
}

/// The name starts with `$`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_global(vm: &Vm, name: *const c_char) -> Box<balas_value> {
    give(|| vm.global(unsafe { text(name) }?))
}

/// Gives nil or an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn balas_set_global(
    vm: &Vm,
    name: *const c_char,
    value: Option<&balas_value>,
) -> Box<balas_value> {
    perform(|| vm.set_global(unsafe { text(name) }?, take(value)?))
}
