//! The collector's controls and counters.

use crate::object_space::finalizers;
use balas_vm::*;

#[primitive]
fn collect_garbage(vm: &mut Vm, major: bool) -> Result<()> {
    vm.collect(major);
    finalizers::run_pending(vm)
}

#[primitive]
fn heap_statistics(vm: &mut Vm) -> Result<Hash> {
    let (stats, figures) = (vm.heap.stats(), Hash::new(vm));
    for (name, figure) in [
        ("count", stats.minor_collections + stats.major_collections),
        ("minor_gc_count", stats.minor_collections),
        ("major_gc_count", stats.major_collections),
        ("old_bytes", stats.old_bytes as u64),
        ("total_allocated_bytes", stats.allocated_bytes),
    ] {
        let (name, figure) = (vm.intern(name), figure.into_value(vm)?);
        figures.add_symbol(vm, name, figure);
    }
    Ok(figures)
}
