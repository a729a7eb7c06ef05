//! Object ids, and finding objects in the heap.

pub mod finalizers;
mod weak_map;

use balas_vm::*;

/// What an entry in a table of Rust's counts for, given the table's slack and its growing.
const ENTRY_BYTES: usize = 72;

/// The ids given out so far. It keeps no object alive.
#[derive(Default)]
struct Ids {
    old: Map<Value, i64>,
    young: Map<Value, i64>,
    issued: i64,
}

impl Record for Ids {
    const NAME: &'static str = "object ids";
    const WEAK: bool = true;
    const WEAK_TO_YOUNG: bool = true;

    fn trace(&self, marker: &mut Marker) {
        marker.count((self.old.len() + self.young.len()) * ENTRY_BYTES);
    }

    fn prune(&mut self, live: &Liveness) {
        self.old.retain(|&object, _| live.is_live(object));
    }

    fn prune_young(&mut self, live: &Liveness) {
        self.old.extend(self.young.drain().filter(|&(object, _)| live.is_live(object)));
    }
}

#[method(BasicObject, "__id__", leaf)]
#[method(Kernel, "object_id", leaf)]
pub fn object_id(vm: &mut Vm, this: Value) -> i64 {
    if !this.is_heap() {
        return if this.is_nil() { 8 } else { this.bits() as i64 };
    }
    let Ids { old, young, issued } = vm.state::<Ids>().edit(vm);
    let is_old = this.header().is_some_and(|header| header.has(Header::OLD));
    *if is_old { old } else { young }.entry(this).or_insert_with(|| {
        vm.heap.add_pressure(ENTRY_BYTES);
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
    // As in CRuby, the singleton class of a singleton class is no object until something asks for it.
    let is_implied = |vm: &Vm, object: Value| {
        let attached = object.cast::<Module>().and_then(|class| class.attached()?.cast::<Module>());
        attached.is_some_and(|class| class.attached().is_some()) && vm.existing_singleton(object).is_none()
    };
    for object in all.iter() {
        if !is_implied(vm, object) && module.0.is_none_or(|module| vm.is_a(object, module)) {
            found.push(vm, object);
        }
    }
    found
}

#[method(ObjectSpace, "_id2ref", module_function)]
fn object_of_id(vm: &mut Vm, id: i64) -> Result<Value> {
    vm.warn_deprecated("ObjectSpace._id2ref is deprecated")?;
    let ids = vm.state::<Ids>();
    let found = match id {
        _ if id & 1 == 1 => Some(Value::small(id >> 1)),
        _ => {
            let symbols = vm.symbols.all().map(Value::from);
            let immediates = [Value::TRUE, Value::FALSE].into_iter().chain(symbols);
            let mut known = immediates.map(|value| (value, value.bits() as i64)).chain([(Value::NIL, 8)]);
            let on_heap = ids.old.iter().chain(&ids.young).find_map(|(&object, &own)| (own == id).then_some(object));
            on_heap.or_else(|| known.find_map(|(value, own)| (own == id).then_some(value)))
        }
    };
    let fault = if (1..=(ids.issued + 1) * 8).contains(&id) { "recycled object" } else { "not id value" };
    found.ok_or_else(|| vm.error(Builtin::RangeError, alloc::format!("\"{id}\" is {fault}")))
}

#[method(ObjectSpace, "count_objects", module_function)]
fn count_objects(vm: &mut Vm, into: Option<Value>) -> Result<Hash> {
    let counts = match into {
        Some(given) => given.cast().ok_or_else(|| vm.error(Builtin::TypeError, "non-hash given"))?,
        None => Hash::new(vm),
    };
    vm.check_frozen(counts)?;
    let (objects, free) = (vm.all_objects(|_| true), vm.heap.stats().spare_objects as usize);
    let mut by_type = alloc::collections::BTreeMap::new();
    for kind in objects.iter().filter_map(Value::heap_type) {
        by_type.entry(kind as u8).or_insert((kind, 0)).1 += 1;
    }
    let by_type = by_type.into_values().map(|(kind, count)| (alloc::format!("T_{kind:?}").to_uppercase(), count));
    for (name, count) in [("TOTAL".into(), objects.len() + free), ("FREE".into(), free)].into_iter().chain(by_type) {
        let name = vm.intern(&name);
        counts.insert(vm, name.into(), Value::small(count as i64))?;
    }
    Ok(counts)
}

#[primitive]
fn footprint(vm: &mut Vm, object: Value) -> usize {
    vm.footprint(object)
}
