//! The collector's controls and counters.

use crate::object_space::finalizers;
use balas_vm::heap::{HeapStats, PAGE};
use balas_vm::*;

#[primitive]
fn collect_garbage(vm: &mut Vm, major: bool) -> Result<()> {
    vm.collect(major);
    finalizers::run_pending(vm).and_then(|()| vm.poll())
}

#[method(GC, "count", singleton, leaf)]
fn count(vm: &mut Vm) -> u64 {
    vm.heap.collections()
}

/// The figures of `GC.stat`. Those of CRuby's that count what this heap never does are zero.
fn figures(stats: HeapStats) -> [(&'static str, u64); 24] {
    let (live, millis) = (stats.allocated_objects - stats.freed_objects, stats.time.as_millis() as u64);
    [
        ("count", stats.minor_collections + stats.major_collections),
        ("time", millis),
        ("marking_time", millis),
        ("sweeping_time", 0),
        ("heap_allocated_pages", stats.pages as u64),
        ("heap_available_slots", live + stats.spare_objects),
        ("heap_live_slots", live),
        ("heap_free_slots", stats.spare_objects),
        ("heap_final_slots", 0),
        ("heap_marked_slots", stats.old_objects),
        ("heap_eden_pages", stats.pages as u64),
        ("total_allocated_objects", stats.allocated_objects),
        ("total_freed_objects", stats.freed_objects),
        ("malloc_increase_bytes", 0),
        ("minor_gc_count", stats.minor_collections),
        ("major_gc_count", stats.major_collections),
        ("compact_count", 0),
        ("read_barrier_faults", 0),
        ("total_moved_objects", 0),
        ("remembered_wb_unprotected_objects", 0),
        ("old_objects", stats.old_objects),
        ("oldmalloc_increase_bytes", 0),
        ("old_bytes", stats.old_bytes as u64),
        ("total_allocated_bytes", stats.allocated_bytes),
    ]
}

#[primitive]
fn heap_statistics(vm: &mut Vm) -> Result<Hash> {
    let (figures, all) = (figures(vm.heap.stats()), Hash::new(vm));
    for (name, figure) in figures {
        let (name, figure) = (vm.intern(name), figure.into_value(vm)?);
        all.add_symbol(vm, name, figure);
    }
    Ok(all)
}

/// One figure, without allocating, since programs ask in order to count their allocations.
#[primitive(leaf)]
fn heap_statistic(vm: &mut Vm, name: Symbol) -> Option<u64> {
    let wanted = vm.symbols.text(name.0);
    figures(vm.heap.stats()).into_iter().find_map(|(name, figure)| (name.as_bytes() == wanted).then_some(figure))
}

#[method(GC, "total_time", singleton, leaf)]
fn total_time(vm: &mut Vm) -> u64 {
    vm.heap.stats().time.as_nanos() as u64
}

/// Whether the last collection was major, and whether allocation set it off.
#[primitive]
fn last_collection(vm: &mut Vm) -> (bool, bool) {
    let stats = vm.heap.stats();
    (stats.last_was_major, stats.last_was_due)
}

#[primitive(leaf)]
fn heap_page_size() -> usize {
    PAGE
}

#[primitive(leaf)]
fn platform_seconds(vm: &mut Vm) -> f64 {
    vm.platform.elapsed().as_secs_f64()
}

/// Empties the record of collections, and goes on recording if `keep`. Each row has the moment, the
/// seconds spent collecting so far, whether it was major, and the bytes used, bytes held and objects after it.
#[primitive]
fn take_collections(vm: &mut Vm, keep: bool) -> Result<Array> {
    let history = core::mem::replace(&mut vm.heap.history, keep.then(Default::default));
    let rows = Array::new(vm);
    for (start, stats) in history.unwrap_or_default() {
        let row = [
            start.as_secs_f64().into_value(vm)?,
            stats.time.as_secs_f64().into_value(vm)?,
            stats.last_was_major.into(),
            stats.old_bytes.into_value(vm)?,
            (stats.pages * PAGE).into_value(vm)?,
            stats.old_objects.into_value(vm)?,
        ];
        let row = Array::from_slice(vm, &row);
        rows.push(vm, row);
    }
    Ok(rows)
}
