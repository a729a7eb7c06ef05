//! Heap objects whose contents are a Rust struct: methods and classes, but also a Time or an IO.

use super::{Header, Type};
use crate::{Cast, Liveness, Marker, Module, Value, Vm};
use core::any::TypeId;
use core::marker::PhantomData;
use core::ptr::NonNull;

/// A Rust type that can live in the heap. Its destructor runs during a collection, and must not
/// look at other objects.
pub trait Record: Sized + 'static {
    /// What a TypeError calls it.
    const NAME: &'static str;
    /// At most one record type takes each code other than `Data`. Its fields then follow the header
    /// directly, so that `#[repr(C)]` can give it CRuby's layout.
    const TYPE: Type = Type::Data;
    /// Whether major collections call [`prune`](Record::prune).
    const WEAK: bool = false;

    /// Whether minor collections call [`prune_young`](Record::prune_young), so that it can hold young objects without [tenuring](crate::heap::Heap::tenure) them.
    const WEAK_TO_YOUNG: bool = false;

    /// Marks every value that this holds.
    fn trace(&self, marker: &mut Marker);

    /// A weak record is kept until a major collection. One that says no here is spared that, and must
    /// [start](crate::heap::Heap::start_pruning) being pruned before it holds anything weakly.
    fn starts_weak(&self) -> bool {
        true
    }

    /// Drops the references that `trace` marked as weak and that are no longer live.
    fn prune(&mut self, _live: &Liveness) {}

    /// As `prune`, for young objects. Every collection calls it.
    fn prune_young(&mut self, _live: &Liveness) {}
}

pub struct VTable {
    id: TypeId,
    pub(crate) trace: unsafe fn(Value, &mut Marker),
    pub(crate) prune: Option<unsafe fn(Value, &Liveness)>,
    pub(crate) prune_young: Option<unsafe fn(Value, &Liveness)>,
    pub(crate) drop: Option<unsafe fn(Value)>,
}

pub(crate) fn vtable_of(object: Value, by_type: &[Option<&'static VTable>]) -> Option<&'static VTable> {
    let header = object.header()?;
    if header.flags() & Header::KIND_MASK != Header::RECORD {
        return *by_type.get(header.type_code() as usize)?;
    }
    // SAFETY: a data record has its table right after the header.
    Some(unsafe { *((object.address() + size_of::<Header>()) as *const &'static VTable) })
}

/// A handle to a record. Read through `Deref`, and write through [`edit`](Gc::edit).
#[repr(transparent)]
pub struct Gc<T>(NonNull<Header>, PhantomData<*mut T>);

impl<T: Record> Gc<T> {
    /// Where the `T` starts.
    pub const OFFSET: usize = size_of::<Header>() + if matches!(T::TYPE, Type::Data) { 8 } else { 0 };

    // SAFETY of each function: it is only ever given a record of this type.
    const VTABLE: &'static VTable = &VTable {
        id: TypeId::of::<T>(),
        trace: |object, marker| unsafe { Gc::<T>::from_value_unchecked(object).trace(marker) },
        prune: if T::WEAK {
            Some(|object, live| unsafe { (*Gc::<T>::from_value_unchecked(object).as_ptr()).prune(live) })
        } else {
            None
        },
        prune_young: if T::WEAK_TO_YOUNG {
            Some(|object, live| unsafe { (*Gc::<T>::from_value_unchecked(object).as_ptr()).prune_young(live) })
        } else {
            None
        },
        drop: if core::mem::needs_drop::<T>() {
            Some(|object| unsafe { Gc::<T>::from_value_unchecked(object).as_ptr().drop_in_place() })
        } else {
            None
        },
    };

    /// An instance of `class`. Values that `contents` holds only in a `Vec` or `Box` must be
    /// reachable some other way during this call.
    pub fn new(vm: &mut Vm, class: Module, contents: T) -> Gc<T> {
        let header = vm.header_for(Some(class), Self::flags(T::TYPE));
        Gc::with_header(vm, header, contents)
    }

    /// A record that Ruby code never sees.
    pub fn hidden(vm: &mut Vm, contents: T) -> Gc<T> {
        let header = vm.header_for(None, Self::flags(T::TYPE));
        Gc::with_header(vm, header, contents)
    }

    const fn flags(type_code: Type) -> u32 {
        if matches!(type_code, Type::Data) { Header::RECORD } else { type_code as u32 }
    }

    pub(crate) fn with_header(vm: &mut Vm, header: Header, contents: T) -> Gc<T> {
        const { assert!(align_of::<T>() <= 8 && Self::OFFSET + size_of::<T>() <= crate::heap::MAX_CELL) };
        let type_code = header.type_code();
        let record = Gc::<T>(vm.allocate_cell(Self::OFFSET + size_of::<T>()), PhantomData);
        // SAFETY: the cell is fresh and has room for all three.
        unsafe {
            record.0.write(header);
            if type_code == Type::Data {
                record.0.add(1).cast::<&VTable>().write(Self::VTABLE);
            }
            record.as_ptr().write(contents);
        }
        vm.heap.register_record(record.into(), type_code, Self::VTABLE);
        if T::WEAK && record.starts_weak() {
            vm.heap.start_pruning(record.into());
        }
        record
    }

    /// # Safety
    /// `value` is a record of this type.
    #[inline(always)]
    pub unsafe fn from_value_unchecked(value: Value) -> Gc<T> {
        Gc(unsafe { NonNull::new_unchecked(value.address() as *mut Header) }, PhantomData)
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        (self.0.as_ptr() as usize + Self::OFFSET) as *mut T
    }

    /// The contents, for as long as this record is reachable.
    #[inline(always)]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: a reference into a record, on a stack, keeps the record alive.
        unsafe { &*self.as_ptr() }
    }

    /// Applies the write barrier and opens the contents. Do not keep the result across a call into
    /// Ruby, or beside another reference to this record.
    #[inline(always)]
    pub fn edit<'a>(self, vm: &mut Vm) -> &'a mut T {
        vm.heap.touch(self.into());
        // SAFETY: one thread runs the VM, and the caller keeps to the rule above.
        unsafe { &mut *self.as_ptr() }
    }
}

impl<T: Record> core::ops::Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T: Record> Cast for Gc<T> {
    #[inline]
    fn cast(value: Value) -> Option<Gc<T>> {
        let matches = match (T::TYPE, value.heap_type()?) {
            (Type::Data, Type::Data) => vtable_of(value, &[]).is_some_and(|vtable| vtable.id == TypeId::of::<T>()),
            (Type::Class, Type::Module) => true,
            (wanted, found) => wanted == found,
        };
        // SAFETY: just checked.
        matches.then(|| unsafe { Gc::from_value_unchecked(value) })
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(record: Gc<T>) -> Value {
        Value::from_pointer(record.0.as_ptr())
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Gc<T> {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    fn eq(&self, other: &Gc<T>) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> core::hash::Hash for Gc<T> {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: Record> core::fmt::Debug for Gc<T> {
    fn fmt(&self, out: &mut core::fmt::Formatter) -> core::fmt::Result {
        write!(out, "{}@{:p}", T::NAME, self.0)
    }
}
