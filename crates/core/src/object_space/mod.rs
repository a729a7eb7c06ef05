//! Object ids, and finding objects in the heap.

pub mod finalizers;
mod weak_map;

use balas_vm::*;

/// The ids given out so far. It keeps no object alive.
#[derive(Default)]
struct Ids {
    by_object: Map<Value, i64>,
    issued: i64,
}

impl Record for Ids {
    const NAME: &'static str = "object ids";
    const WEAK: bool = true;

    fn trace(&self, _: &mut Marker) {}

    fn prune(&mut self, live: &Liveness) {
        self.by_object.retain(|&object, _| live.is_live(object));
    }
}

#[method(BasicObject, "__id__", leaf)]
#[method(Kernel, "object_id", leaf)]
pub fn object_id(vm: &mut Vm, this: Value) -> i64 {
    if !this.is_heap() {
        return if this.is_nil() { 8 } else { this.bits() as i64 };
    }
    let Ids { by_object, issued } = vm.state::<Ids>().edit(vm);
    *by_object.entry(this).or_insert_with(|| {
        vm.heap.tenure(this);
        *issued += 1;
        // No immediate's id is a multiple of 8 above nil's.
        (*issued + 1) * 8
    })
}

#[primitive]
fn live_objects(vm: &mut Vm, module: Nilable<Module>) -> Array {
    vm.load_core_modules();
    let internal = [Builtin::Runtime, Builtin::Globals, Builtin::Main].map(|module| Value::from(vm.class(module)));
    let all = vm.all_objects(|object| {
        !internal.contains(&object.cast::<Module>().and_then(|module| module.attached()).unwrap_or(object))
    });
    let found = Array::new(vm);
    for object in all.iter() {
        if module.0.is_none_or(|module| vm.is_a(object, module)) {
            found.push(vm, object);
        }
    }
    found
}
