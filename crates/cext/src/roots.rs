//! Objects that C keeps in its own variables, and C's part in collection.

use std::ptr;

use crate::boundary::Guarded;
use crate::prelude::*;

static PLACES: Guarded<Vec<*const Value>> = Guarded::new(Vec::new());
static HELD: Guarded<Vec<Value>> = Guarded::new(Vec::new());

/// Every collection traces it, since C writes to [`PLACES`] without a barrier.
#[derive(Default)]
struct Roots {
    pinned: Option<Hash>,
}

impl Record for Roots {
    const NAME: &'static str = "roots of extensions";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.pinned);
        HELD.with(|held| marker.mark_all(held));
        // SAFETY: a place is unregistered before it goes.
        PLACES.with(|places| places.iter().for_each(|&place| marker.mark_word(unsafe { *place }.bits())));
    }
}

pub fn start(vm: &mut Vm) -> Result<()> {
    let (roots, pinned) = (vm.state::<Roots>(), Hash::new(vm));
    vm.heap.unprotect(roots.into());
    roots.edit(vm).pinned = Some(pinned);
    pinned.set_by_identity(vm, true)
}

/// Keeps a value for good.
pub fn pin(vm: &mut Vm, value: impl Into<Value>) {
    // Comparing by identity cannot fail.
    _ = vm.state::<Roots>().pinned.map(|pinned| pinned.insert(vm, value.into(), Value::NIL));
}

/// Keeps a value until it has been [released](release) as often.
pub fn hold(value: Value) {
    HELD.with(|held| held.push(value));
}

pub fn release(value: Value) {
    HELD.with(|held| held.iter().rposition(|&known| known == value).map(|at| held.swap_remove(at)));
}

/// A place outside the heap that keeps its value alive.
#[repr(transparent)]
pub struct Root(pub Value);

impl Root {
    pub fn new(value: Value) -> Box<Root> {
        let root = Box::new(Root(value));
        // SAFETY: dropping it unregisters it.
        unsafe { register(&root.0) };
        root
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        unregister(&self.0);
    }
}

/// # Safety
/// The place stays readable until it is unregistered.
pub unsafe fn register(place: *const Value) {
    PLACES.with(|places| places.push(place));
}

pub fn unregister(place: *const Value) {
    PLACES.with(|places| places.iter().rposition(|&known| known == place).map(|at| places.swap_remove(at)));
}

/// The marker that C's mark function is working for.
static MARKER: Guarded<*mut c_void> = Guarded::new(ptr::null_mut());

/// Runs `mark`, which calls C, with `rb_gc_mark` reporting to `marker`.
#[inline]
pub fn marking(marker: &mut Marker, mark: impl FnOnce()) {
    MARKER.with(|current| *current = ptr::from_mut(marker).cast());
    mark();
    MARKER.with(|current| *current = ptr::null_mut());
}

#[inline(always)]
pub fn with_marker(mark: impl FnOnce(&mut Marker)) {
    // SAFETY: `marking` is further up the stack whenever it is set.
    if let Some(marker) = unsafe { MARKER.with(|current| *current).cast::<Marker>().as_mut() } {
        mark(marker);
    }
}

/// Whether C is marking or freeing for the collector.
pub fn is_collecting() -> bool {
    !MARKER.with(|current| current.is_null()) || crate::data::is_freeing()
}

/// In an array's header: C has a pointer to its elements.
const UNPROTECTED: u32 = 1 << 28;

pure! {
    fn rb_gc_mark(value: Value) {
        with_marker(|marker| marker.mark(value))
    }

    fn rb_gc_mark_maybe(word: u64) {
        with_marker(|marker| marker.mark_word(word))
    }

    fn rb_gc_mark_locations(start: *const u64, end: *const u64) {
        with_marker(|marker| slice(start, end.offset_from(start)).iter().for_each(|&word| marker.mark_word(word)))
    }

    fn rb_gc_mark_and_move(place: &Value) {
        rb_gc_mark(*place)
    }

    /// Objects never move.
    fn rb_gc_location(value: Value) -> Value {
        value
    }

    fn rb_gc_update_tbl_refs(_table: *const c_void) {}

    fn rb_during_gc() -> Truth {
        is_collecting().into()
    }

    fn rb_gc_register_address(place: *const Value) {
        register(place)
    }

    fn rb_gc_unregister_address(place: *const Value) {
        unregister(place)
    }
}

aliases! {
    rb_gc_mark_movable = rb_gc_mark;
    rb_global_variable = rb_gc_register_address;
    rb_gc_start = rb_gc;
}

api! {
    fn rb_gc_register_mark_object(vm, value: Value) {
        pin(vm, value);
        Ok(())
    }

    fn rb_gc_writebarrier(vm, owner: Value, value: Value) {
        vm.heap.barrier(owner, value);
        Ok(())
    }

    fn rb_gc_writebarrier_unprotect(vm, object: Value) {
        let Some(Basic { flags, .. }) = Basic::of(object) else { return Ok(()) };
        object.cast::<Array>().inspect(|array| _ = array.as_mut_slice(vm));
        if !object.is::<Array>() || flags.replace(flags.get() | UNPROTECTED) & UNPROTECTED == 0 {
            vm.heap.unprotect(object);
        }
        Ok(())
    }

    /// Collects if the error is for want of descriptors or memory, and says whether it was.
    fn rb_gc_for_fd(vm, error: c_int) -> Truth {
        Ok(matches!(error, libc::EMFILE | libc::ENFILE | libc::ENOMEM).then(|| vm.collect(true)).is_some().into())
    }

    fn rb_gc_copy_finalizer(vm, copy: Value, original: Value) {
        balas_core::object_space::finalizers::copy(vm, original, copy);
        Ok(())
    }
}

forward! {
    rb_gc() = "GC.start";
    rb_gc_enable() = "GC.enable";
    rb_gc_disable() = "GC.disable";
    rb_gc_count() -> usize = "GC.count";
    rb_gc_stat(key) -> usize;
    rb_gc_latest_gc_info(key) = "GC.latest_gc_info";
    rb_define_finalizer(object, finalizer) = "ObjectSpace.define_finalizer";
    rb_undefine_finalizer(object) = "ObjectSpace.undefine_finalizer";
}
