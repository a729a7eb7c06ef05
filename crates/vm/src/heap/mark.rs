//! Marking: from a set of objects to everything they reach.

use super::page::{Content, PAGE, Page};
use super::scan::Root;
use super::space::Space;
use crate::object::fields::Object;
use crate::object::record::{VTable, vtable_of};
use crate::object::{Header, Type};
use crate::shape::{ShapeId, Shapes};
use crate::symbol::Symbols;
use crate::{Array, Bignum, Env, Hash, Map, Proc, Result, Str, Value, Vm};
use alloc::vec::Vec;

/// How to trace and free the data objects of C extensions.
pub struct ForeignHooks {
    pub trace: fn(Value, &mut Marker),
    pub free: fn(Value),
    /// The bytes that an object holds outside the heap.
    pub size: fn(Value) -> usize,
    /// Runs at each poll that was asked for: the place for what `free` could not do in a collection.
    pub polled: fn(&mut Vm) -> Result<()>,
}

pub struct Marker<'a> {
    pub(super) space: &'a mut Space,
    pub(super) shapes: &'a Shapes,
    pub(super) symbols: &'a Symbols,
    pub(super) side_fields: &'a Map<Value, Object>,
    pub(super) vtables: &'a [Option<&'static VTable>],
    pub(super) foreign_hooks: Option<&'static ForeignHooks>,
    pub(super) pending: Vec<Value>,
    pub(super) major: bool,
}

impl Marker<'_> {
    #[inline(always)]
    pub fn mark(&mut self, value: impl Into<Value>) {
        let value = value.into();
        if !value.is_heap() {
            value.as_symbol().filter(|_| self.major).inspect(|&name| self.symbols.mark(name));
        // SAFETY: every object is in a page.
        } else if unsafe { Page::containing(value.address()) }.mark(value.address()) {
            self.pending.push(value);
        }
    }

    /// Counts against the budget what the object being traced holds outside the heap.
    #[inline]
    pub fn count(&mut self, bytes: usize) {
        if self.major {
            self.space.outside_bytes += bytes;
        }
    }

    /// Marks a word that is a live value, or else no address of a cell at all.
    pub fn mark_word(&mut self, word: u64) {
        let page = self.space.page_at(word as usize).filter(|page| page.content == Content::Objects);
        // SAFETY: the word is used as an address only if it is an object's.
        let value = unsafe { Value::from_bits(word) };
        if !value.is_heap() || page.is_some_and(|page| page.cell_at(word as usize) == Some(word as usize)) {
            self.mark(value);
        }
    }

    /// Marks every name that `unit`, or one inside it, has.
    pub fn mark_unit(&mut self, unit: &balas_bytecode::Unit) {
        if self.major && !unit.is_core() {
            unit.visit_names(&mut |name| self.symbols.mark(name));
            self.count(unit.share_of_bytes());
        }
    }

    #[inline]
    pub fn mark_all<T: Copy + Into<Value>>(&mut self, values: &[T]) {
        values.iter().for_each(|&value| self.mark(value));
    }

    /// For a reference that [`Record::prune`](crate::Record::prune) drops once nothing else needs it.
    pub fn mark_weak(&mut self, value: impl Into<Value>) {
        if !self.major {
            self.mark(value);
        }
    }

    /// Keeps a shape's number from being reused.
    pub fn mark_shape(&mut self, shape: ShapeId) {
        self.mark(self.shapes.try_class(shape));
        self.use_shape(shape);
    }

    /// As `mark_shape`, when the class is marked anyway.
    #[inline(always)]
    pub(crate) fn use_shape(&self, shape: ShapeId) {
        if self.major {
            self.shapes.mark(shape);
        }
    }

    /// Marks the buffer at `address`, unless that is inside `owner` itself.
    #[inline(always)]
    pub(crate) fn mark_buffer(&mut self, owner: Value, address: usize) {
        if owner.address() / PAGE != address / PAGE {
            self.space.mark_buffer(address);
        }
    }

    pub(crate) fn shapes(&self) -> &Shapes {
        self.shapes
    }

    pub(super) fn mark_root(&mut self, root: Root) {
        match root {
            Root::Object(object) => self.mark(object),
            Root::Buffer(start) => self.space.mark_buffer(start),
            // SAFETY: nothing has changed since the scan, which found a value in each.
            Root::Values { first, count } => self.mark_all(unsafe { core::slice::from_raw_parts(first, count) }),
        }
    }

    /// Objects wait in a short queue on their way from the stack, which gives memory time to fetch them.
    pub(super) fn drain(&mut self) {
        const AHEAD: usize = 8;
        let (mut queue, mut first, mut end) = ([Value::NIL; AHEAD], 0, 0);
        loop {
            while end - first < AHEAD
                && let Some(object) = self.pending.pop()
            {
                prefetch(object);
                queue[end % AHEAD] = object;
                end += 1;
            }
            if first == end {
                return;
            }
            self.trace(queue[first % AHEAD]);
            first += 1;
        }
    }

    #[inline(always)]
    pub(super) fn trace(&mut self, object: Value) {
        let Some(header) = object.header() else { return };
        // Writing only when needed keeps a forked process's pages shared.
        if !header.has(Header::WATCHED) {
            header.set(Header::OLD | Header::WATCHED, true);
        }
        self.mark(header.class_word());
        match header.type_code() {
            Type::Object | Type::Struct | Type::Complex | Type::Rational => {
                object.cast::<Object>().inspect(|plain| plain.trace(self));
                return;
            }
            Type::Array => _ = object.cast::<Array>().inspect(|array| array.trace(self)),
            Type::String => _ = object.cast::<Str>().inspect(|string| string.trace(self)),
            Type::Hash => _ = object.cast::<Hash>().inspect(|hash| hash.trace(self)),
            Type::Bignum => _ = object.cast::<Bignum>().inspect(|bignum| bignum.trace(self)),
            Type::Float => {}
            _ => self.trace_data(object, header),
        }
        if header.has(Header::SIDE_FIELDS) {
            self.mark(self.side_fields.get(&object).copied());
        }
    }

    fn trace_data(&mut self, object: Value, header: &Header) {
        if let Some(env) = object.cast::<Env>() {
            env.trace(self);
        } else if let Some(proc) = object.cast::<Proc>() {
            proc.trace(self);
        } else if let Some(hooks) = self.foreign_hooks.filter(|_| header.is_foreign()) {
            (hooks.trace)(object, self);
        } else if let Some(vtable) = vtable_of(object, self.vtables) {
            // SAFETY: the table is the record's own.
            unsafe { (vtable.trace)(object, self) }
        }
    }
}

#[inline(always)]
fn prefetch(_object: Value) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_object.address() as *const i8)
    }
}

/// Says which objects a major collection reached.
pub struct Liveness(pub(super) ());

impl Liveness {
    pub fn is_live(&self, value: impl Into<Value>) -> bool {
        let value = value.into();
        // SAFETY: every object is in a page.
        !value.is_heap() || unsafe { Page::containing(value.address()) }.is_marked(value.address())
    }
}
