//! Objects that wrap C data, and how they are marked and freed.

use std::mem::{offset_of, transmute};
use std::ptr;

use balas_vm::heap::ForeignHooks;

use crate::boundary::Guarded;
use crate::deferred::{self, Hook};
use crate::prelude::*;
use crate::{memory, roots};

/// In an object's header.
const TYPED: u32 = 1 << 6;
/// In the pointer to an object's descriptor: the data is in the object.
const EMBEDDED: usize = 1;
const MAX_EMBEDDED: usize = 256;

/// In a descriptor: its free function does not use the VM.
const FREE_IMMEDIATELY: usize = 1;
/// In a descriptor: the data could be inside the object, so its free function does not release it.
const EMBEDDABLE: usize = 2;
/// In a descriptor: the extension calls the write barrier.
const BARRIERS: usize = 1 << 5;
/// In a descriptor: `mark` is a list of offsets.
const DECLARATIVE: usize = 1 << 14;
/// As a free function: the data needs only to be released.
pub const PLAIN_FREE: usize = usize::MAX;

/// `rb_data_type_t`.
#[repr(C)]
struct Descriptor {
    name: Text,
    mark: usize,
    free: usize,
    size: Option<unsafe extern "C" fn(*const c_void) -> usize>,
    _compact_reserved: [usize; 2],
    parent: Option<&'static Descriptor>,
    _data: usize,
    flags: usize,
}

impl Descriptor {
    fn inherits(&self, other: &Descriptor) -> bool {
        std::iter::successors(Some(self), |it| it.parent).any(|it| ptr::eq(it, other))
    }
}

/// The addresses of a mark function and a free function. It is also `struct rb_ractor_local_storage_type`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Hooks {
    pub mark: usize,
    pub free: usize,
}

impl Hooks {
    /// What a typed object has in their place.
    fn typed(descriptor: usize) -> Hooks {
        Hooks { mark: 0, free: descriptor }
    }
}

/// `struct RData`, or `struct RTypedData`, which has no `mark` and a descriptor in place of `free`.
#[repr(C)]
struct Layout {
    header: Header,
    mark: usize,
    free: usize,
    data: *mut c_void,
}

/// A data object of either kind.
#[derive(Clone, Copy)]
struct Data(*mut Layout);

impl Cast for Data {
    fn cast(value: Value) -> Option<Data> {
        value.header().is_some_and(Header::is_foreign).then(|| Data(value.bits() as *mut Layout))
    }
}

impl Data {
    fn layout<'a>(self) -> &'a Layout {
        // SAFETY: only `allocate` makes a foreign object.
        unsafe { &*self.0 }
    }

    fn descriptor(self) -> Option<&'static Descriptor> {
        // SAFETY: that is what a typed object has there.
        self.layout().header.has(TYPED).then(|| unsafe { &*((self.layout().free & !EMBEDDED) as *const Descriptor) })
    }

    fn is_embedded(self) -> bool {
        self.layout().header.has(TYPED) && self.layout().free & EMBEDDED != 0
    }

    fn contents(self) -> *mut c_void {
        if self.is_embedded() { self.0.wrapping_byte_add(offset_of!(Layout, data)).cast() } else { self.layout().data }
    }

    /// Its hooks, and the flags that say how to use them.
    fn hooks(self) -> (Hooks, usize) {
        let &Layout { mark, free, .. } = self.layout();
        self.descriptor().map_or((Hooks { mark, free }, 0), |it| (Hooks { mark: it.mark, free: it.free }, it.flags))
    }
}

pub static HOOKS: ForeignHooks = ForeignHooks { trace, free, size, polled: deferred::run };

static FREEING: Guarded<bool> = Guarded::new(false);

pub fn is_freeing() -> bool {
    FREEING.with(|freeing| *freeing)
}

/// Whether it is a data object of the kind that has no descriptor.
pub fn is_untyped(object: Value) -> bool {
    object.cast::<Data>().is_some_and(|data| data.descriptor().is_none())
}

fn trace(object: Value, marker: &mut Marker) {
    let Some(object) = object.cast::<Data>() else { return };
    let (data, (Hooks { mark, .. }, flags)) = (object.contents(), object.hooks());
    // SAFETY of both: the extension says how to mark its data.
    match mark {
        _ if data.is_null() => {}
        0 => {}
        list if flags & DECLARATIVE != 0 => unsafe {
            let offsets = (0..).map(|at| *(list as *const usize).add(at)).take_while(|&offset| offset != usize::MAX);
            offsets.for_each(|offset| marker.mark(*data.byte_add(offset).cast::<Value>()));
        },
        function => roots::marking(marker, || unsafe { transmute::<usize, Hook>(function)(data) }),
    }
}

fn size(object: Value) -> usize {
    let object = object.cast::<Data>().filter(|object| !object.contents().is_null());
    // SAFETY: the extension says how to measure its data.
    object.and_then(|object| Some(unsafe { object.descriptor()?.size?(object.contents()) })).unwrap_or(0)
}

fn free(object: Value) {
    let Some(object) = object.cast::<Data>().filter(|object| !object.contents().is_null()) else { return };
    let (data, (Hooks { free, .. }, flags)) = (object.contents(), object.hooks());
    // SAFETY: the extension says how to free its data, and data that could have been embedded is from `malloc`.
    unsafe {
        match free {
            0 | PLAIN_FREE => {}
            function if flags & (FREE_IMMEDIATELY | EMBEDDABLE) == 0 => {
                deferred::defer(transmute::<usize, Hook>(function), data)
            }
            function => {
                FREEING.with(|freeing| *freeing = true);
                transmute::<usize, Hook>(function)(data);
                FREEING.with(|freeing| *freeing = false);
            }
        }
        if (free == PLAIN_FREE || flags & EMBEDDABLE != 0) && !object.is_embedded() {
            libc::free(data);
        }
    }
}

/// An object with zeroes for `payload` bytes of data, or for the pointer to it.
#[inline]
fn allocate(
    vm: &mut Vm,
    class: Value,
    flags: u32,
    Hooks { mark, free }: Hooks,
    payload: usize,
) -> Result<(Value, Data)> {
    let class = if class == Value::FALSE { None } else { Some(crate::modules::as_class(vm, class)?) };
    memory::report(vm);
    let object = vm.allocate_foreign(class, flags, offset_of!(Layout, data) + payload.max(size_of::<usize>()));
    let data = Data(object.bits() as *mut Layout);
    // SAFETY: the object was just made with room for them.
    unsafe { ((*data.0).mark, (*data.0).free) = (mark, free) };
    if data.descriptor().is_none_or(|it| it.flags & BARRIERS == 0 && it.mark != 0) {
        vm.heap.unprotect(object);
    }
    Ok((object, data))
}

/// An object of the untyped kind, with a mark and a free function.
pub fn wrap(vm: &mut Vm, class: Value, data: *mut c_void, hooks: Hooks) -> Result<Value> {
    let (object, fields) = allocate(vm, class, 0, hooks, 0)?;
    // SAFETY: the object was just made.
    unsafe { (*fields.0).data = data };
    Ok(object)
}

/// Where an object of the untyped kind has the pointer to its data.
pub fn pointer(object: Value) -> Option<*mut *mut c_void> {
    object.cast::<Data>().map(|data| data.0.wrapping_byte_add(offset_of!(Layout, data)).cast())
}

fn zeroed(vm: &mut Vm, size: usize) -> Result<*mut c_void> {
    vm.heap.add_pressure(size);
    // SAFETY: any size may be asked for.
    let data = unsafe { libc::calloc(1, size.max(1)) };
    if data.is_null() { Err(memory::no_memory(vm)) } else { Ok(data) }
}

fn typed(object: Value, wanted: &Descriptor) -> Option<Data> {
    object.cast::<Data>().filter(|data| data.descriptor().is_some_and(|it| it.inherits(wanted)))
}

api! {
    fn rb_data_object_wrap(vm, class: Value, data: *mut c_void, mark: usize, free: usize) -> Value {
        wrap(vm, class, data, Hooks { mark, free })
    }

    fn rb_data_object_zalloc(vm, class: Value, size: usize, mark: usize, free: usize) -> Value {
        let (object, fields) = allocate(vm, class, 0, Hooks { mark, free }, 0)?;
        (*fields.0).data = zeroed(vm, size)?;
        Ok(object)
    }

    fn rb_data_typed_object_wrap(vm, class: Value, data: *mut c_void, descriptor: *const Descriptor) -> Value {
        let (object, fields) = allocate(vm, class, TYPED, Hooks::typed(descriptor as usize), 0)?;
        (*fields.0).data = data;
        Ok(object)
    }

    fn rb_data_typed_object_zalloc(vm, class: Value, size: usize, descriptor: *const Descriptor) -> Value {
        if (*descriptor).flags & EMBEDDABLE != 0 && size <= MAX_EMBEDDED {
            return Ok(allocate(vm, class, TYPED, Hooks::typed(descriptor as usize | EMBEDDED), size)?.0);
        }
        let (object, fields) = allocate(vm, class, TYPED, Hooks::typed(descriptor as usize), 0)?;
        (*fields.0).data = zeroed(vm, size)?;
        Ok(object)
    }

    fn rb_check_typeddata(vm, object: Value, wanted: &Descriptor) -> *mut c_void {
        typed(object, wanted).map(Data::contents).ok_or_else(|| {
            let descriptor = object.cast().and_then(Data::descriptor);
            let actual = descriptor.map_or_else(|| vm.kind_name(object), |it| it.name.lossy().into());
            vm.error(Builtin::TypeError, format!("wrong argument type {actual} (expected {})", wanted.name.lossy()))
        })
    }
}

pure! {
    fn rb_typeddata_is_kind_of(object: Value, wanted: &Descriptor) -> Truth {
        typed(object, wanted).is_some().into()
    }

    fn rb_typeddata_inherited_p(child: &Descriptor, parent: &Descriptor) -> Truth {
        child.inherits(parent).into()
    }
}
