//! C's own memory, which counts towards the next collection.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::boundary::enter;
use crate::prelude::*;

/// Bytes that the heap has not been told of. Threads without the lock may lose each other's counts.
static UNREPORTED: AtomicUsize = AtomicUsize::new(0);

fn count(bytes: usize) {
    UNREPORTED.store(UNREPORTED.load(Relaxed).saturating_add(bytes), Relaxed);
}

/// Only a data object can hold C's memory, so making one is soon enough to tell the heap.
#[inline]
pub fn report(vm: &mut Vm) {
    vm.heap.add_pressure(UNREPORTED.load(Relaxed));
    UNREPORTED.store(0, Relaxed);
}

pub fn no_memory(vm: &mut Vm) -> Unwind {
    vm.error(Builtin::NoMemoryError, "failed to allocate memory")
}

#[cold]
fn fail(error: impl FnOnce(&mut Vm) -> Unwind) -> *mut c_void {
    if !crate::threads::unlocked::has_lock() {
        balas_os::crash::report(format_args!("failed to allocate memory"));
    }
    // SAFETY: it has the lock, and only entry points allocate, from frames that have nothing to drop.
    unsafe { enter(|vm| Err(error(vm))) }
}

#[inline]
fn allocate(items: usize, size: usize, allocate: impl FnOnce(usize) -> *mut c_void) -> *mut c_void {
    let Some(bytes) = items.checked_mul(size) else { return fail(|vm| overflow(vm, items, '*', size)) };
    let memory = allocate(bytes.max(1));
    if memory.is_null() {
        return fail(no_memory);
    }
    count(bytes);
    memory
}

/// # Safety
/// `memory` is null or from C's allocator, and no frame up to the entry point has a destructor.
pub unsafe fn reallocate(memory: *mut c_void, items: usize, size: usize) -> *mut c_void {
    allocate(items, size, |bytes| unsafe { libc::realloc(memory, bytes) })
}

fn overflow(vm: &mut Vm, a: usize, operator: char, b: usize) -> Unwind {
    vm.error(Builtin::ArgumentError, format!("integer overflow: {a} {operator} {b} > {}", usize::MAX))
}

/// Scratch memory that may hold values. It is an array's spare room, which the collector scans while a
/// stack points into it.
fn scratch(vm: &mut Vm, owner: &mut *mut Value, words: usize) -> Result<*mut Value> {
    let array = Array::new(vm);
    array.reserve(vm, words.max(Array::MAX_INLINE + 1))?;
    *owner = array.as_mut_slice(vm).as_mut_ptr();
    Ok(*owner)
}

pure! {
    fn ruby_xmalloc(size: usize) -> *mut c_void {
        allocate(1, size, |bytes| libc::malloc(bytes))
    }

    fn ruby_xmalloc2(items: usize, size: usize) -> *mut c_void {
        allocate(items, size, |bytes| libc::malloc(bytes))
    }

    fn ruby_xcalloc(items: usize, size: usize) -> *mut c_void {
        allocate(items, size, |bytes| libc::calloc(1, bytes))
    }

    fn ruby_xrealloc(memory: *mut c_void, size: usize) -> *mut c_void {
        reallocate(memory, 1, size)
    }

    fn ruby_xrealloc2(memory: *mut c_void, items: usize, size: usize) -> *mut c_void {
        reallocate(memory, items, size)
    }

    fn ruby_strdup(text: Text) -> *mut c_void {
        let size = libc::strlen(text.0) + 1;
        libc::memcpy(ruby_xmalloc(size), text.0.cast(), size)
    }

    fn rb_gc_adjust_memory_usage(change: isize) {
        count(change.max(0) as usize)
    }

    fn rb_free_tmp_buffer(owner: &mut usize) {
        *owner = 0
    }
}

aliases! {
    ruby_xfree = libc::free;
}

api! {
    fn rb_memerror(vm) {
        Err(no_memory(vm))
    }

    fn ruby_malloc_size_overflow(vm, items: usize, size: usize) {
        Err(overflow(vm, items, '*', size))
    }

    fn ruby_malloc_add_size_overflow(vm, a: usize, b: usize) {
        Err(overflow(vm, a, '+', b))
    }

    fn rb_alloc_tmp_buffer_with_count(vm, owner: &mut *mut Value, _size: usize, words: usize) -> *mut Value {
        scratch(vm, owner, words)
    }

    fn rb_alloc_tmp_buffer(vm, owner: &mut *mut Value, size: usize) -> *mut Value {
        scratch(vm, owner, size.div_ceil(size_of::<Value>()))
    }
}
