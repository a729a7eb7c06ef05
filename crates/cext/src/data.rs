//! Objects that wrap C data, their part in collection, and C's own memory.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use balas_vm::heap::ForeignHooks;
use balas_vm::*;

use crate::boundary::{Text, pin};

/// In an object's header.
const TYPED: u32 = 1 << 6;
/// In a descriptor: the data could be inside the object, so its free function does not release it.
const EMBEDDABLE: usize = 2;
/// In a descriptor: the extension calls the write barrier.
const BARRIERS: usize = 1 << 5;
/// In a descriptor: `mark` is a list of offsets.
const DECLARATIVE: usize = 1 << 14;
/// As a free function: the data needs only to be released.
const PLAIN_FREE: usize = usize::MAX;

type Hook = unsafe extern "C" fn(*mut c_void);

/// `rb_data_type_t`.
#[repr(C)]
struct Descriptor {
    name: Text,
    mark: usize,
    free: usize,
    _size_compact_reserved: [usize; 3],
    parent: Option<&'static Descriptor>,
    _data: usize,
    flags: usize,
}

/// `struct RTypedData`.
#[repr(C)]
struct TypedData {
    header: Header,
    _fields: usize,
    descriptor: &'static Descriptor,
    data: *mut c_void,
}

fn typed_data<'a>(object: Value) -> Option<&'a mut TypedData> {
    let typed = object.header().is_some_and(|header| header.is_foreign() && header.has(TYPED));
    // SAFETY: only `rb_data_typed_object_wrap` makes such an object.
    typed.then(|| unsafe { &mut *(object.bits() as *mut TypedData) })
}

pub static HOOKS: ForeignHooks = ForeignHooks { trace, free };

/// The marker that C's mark function is working for.
static MARKER: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

fn trace(object: Value, marker: &mut Marker) {
    let Some(&mut TypedData { descriptor, data, .. }) = typed_data(object) else { return };
    // SAFETY of both: the descriptor says how to mark its data.
    match descriptor.mark {
        _ if data.is_null() => {}
        0 => {}
        list if descriptor.flags & DECLARATIVE != 0 => unsafe {
            let offsets = (0..).map(|at| *(list as *const usize).add(at)).take_while(|&offset| offset != usize::MAX);
            offsets.for_each(|offset| marker.mark(*data.byte_add(offset).cast::<Value>()));
        },
        function => unsafe {
            MARKER.store(ptr::from_mut(marker).cast(), Relaxed);
            std::mem::transmute::<usize, Hook>(function)(data);
            MARKER.store(ptr::null_mut(), Relaxed);
        },
    }
}

fn free(object: Value) {
    let Some(&mut TypedData { descriptor, data, .. }) = typed_data(object) else { return };
    // SAFETY of both: the descriptor says how to free its data.
    match descriptor.free {
        _ if data.is_null() => {}
        0 => {}
        PLAIN_FREE => unsafe { libc::free(data) },
        function => unsafe { std::mem::transmute::<usize, Hook>(function)(data) },
    }
    if descriptor.flags & EMBEDDABLE != 0 && descriptor.free != PLAIN_FREE {
        // SAFETY: the data is from `allocate`, and nothing has released it.
        unsafe { libc::free(data) };
    }
}

// The next four run during a collection, so they must not take the VM.

#[unsafe(no_mangle)]
unsafe extern "C" fn rb_gc_mark(value: Value) {
    // SAFETY: `trace` is further up the stack whenever it is set.
    unsafe { MARKER.load(Relaxed).cast::<Marker>().as_mut() }.into_iter().for_each(|marker| marker.mark(value));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rb_gc_mark_movable(value: Value) {
    unsafe { rb_gc_mark(value) }
}

/// Objects never move.
#[unsafe(no_mangle)]
extern "C" fn rb_gc_location(value: Value) -> Value {
    value
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ruby_xfree(memory: *mut c_void) {
    unsafe { libc::free(memory) }
}

fn allocate(vm: &mut Vm, size: usize) -> Result<*mut c_void> {
    vm.heap.add_pressure(size);
    // SAFETY: any size may be asked for.
    let memory = unsafe { libc::malloc(size.max(1)) };
    if memory.is_null() { Err(vm.error(Builtin::NoMemoryError, "failed to allocate memory")) } else { Ok(memory) }
}

fn allocate_zeroed(vm: &mut Vm, size: usize) -> Result<*mut c_void> {
    // SAFETY: the memory has that size.
    allocate(vm, size).inspect(|memory| unsafe { memory.cast::<u8>().write_bytes(0, size) })
}

fn wrap(vm: &mut Vm, class: Option<Module>, data: *mut c_void, descriptor: &'static Descriptor) -> Value {
    let object = vm.allocate_foreign(class, TYPED, size_of::<TypedData>());
    let fields = object.bits() as *mut TypedData;
    // SAFETY: the object was just made with room for them.
    unsafe { ((*fields).descriptor, (*fields).data) = (descriptor, data) };
    if descriptor.flags & BARRIERS == 0 && descriptor.mark != 0 {
        vm.heap.unprotect(object);
    }
    object
}

api! {
    fn rb_data_typed_object_wrap(vm, class: Option<Module>, data: *mut c_void, descriptor: &'static Descriptor) -> Value {
        Ok(wrap(vm, class, data, descriptor))
    }

    fn rb_check_typeddata(vm, object: Value, wanted: &'static Descriptor) -> *mut c_void {
        let is_wanted = |typed: &&mut TypedData| std::iter::successors(Some(typed.descriptor), |it| it.parent).any(|it| ptr::eq(it, wanted));
        let expected = || String::from_utf8_lossy(wanted.name.bytes().unwrap_or_default());
        typed_data(object).filter(is_wanted).map(|typed| typed.data).ok_or_else(|| vm.wrong_type(object, &expected()))
    }

    fn rb_gc_writebarrier(vm, owner: Value, value: Value) {
        vm.heap.barrier(owner, value);
        Ok(())
    }

    fn rb_data_typed_object_zalloc(vm, class: Option<Module>, size: usize, descriptor: &'static Descriptor) -> Value {
        let object = wrap(vm, class, ptr::null_mut(), descriptor);
        let data = allocate_zeroed(vm, size)?;
        typed_data(object).into_iter().for_each(|typed| typed.data = data);
        Ok(object)
    }

    fn ruby_xmalloc(vm, size: usize) -> *mut c_void {
        allocate(vm, size)
    }

    /// A key is a box for the value, since there is only the main Ractor.
    fn rb_ractor_local_storage_value_newkey(vm) -> Array {
        let key = Array::new(vm);
        pin(vm, key);
        Ok(key)
    }

    fn rb_ractor_local_storage_value_set(vm, key: Array, value: Value) {
        key.store(vm, 0, value)
    }

    fn rb_ractor_local_storage_value_lookup(_, key: Array, found: *mut Value) -> bool {
        Ok(key.get(0).inspect(|&value| found.write(value)).is_some())
    }

    fn ruby_xcalloc(vm, count: usize, size: usize) -> *mut c_void {
        allocate_zeroed(vm, count.saturating_mul(size))
    }

    /// Scratch memory that may hold values. It is an array's spare room, which the collector scans
    /// while a stack points into it.
    fn rb_alloc_tmp_buffer_with_count(vm, owner: *mut Value, _size: usize, words: usize) -> *mut Value {
        const NEVER_INLINE: usize = heap::MAX_CELL / size_of::<Value>();
        let array = Array::new(vm);
        array.reserve(vm, words.max(NEVER_INLINE))?;
        owner.write(array.into());
        Ok(array.as_mut_slice(vm).as_mut_ptr())
    }
}
