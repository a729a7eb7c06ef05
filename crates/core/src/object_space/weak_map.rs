//! The table behind ObjectSpace::WeakMap and ObjectSpace::WeakKeyMap.

use balas_vm::*;

/// Maps by identity. An entry goes when its key is collected, or its value if that is weak too.
#[derive(Default)]
struct WeakTable {
    entries: OrderedMap<Value, Value>,
    keeps_values: bool,
}

type Table = Gc<WeakTable>;

impl Record for WeakTable {
    const NAME: &'static str = "ObjectSpace::WeakMap";
    const WEAK: bool = true;

    fn trace(&self, marker: &mut Marker) {
        marker.count(self.entries.capacity() * super::ENTRY_BYTES);
        self.entries.values().take_while(|_| self.keeps_values).for_each(|&value| marker.mark(value));
    }

    fn prune(&mut self, live: &Liveness) {
        self.entries.retain(|&key, &mut value| live.is_live(key) && live.is_live(value));
    }
}

#[method(ObjectSpace::WeakMap, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Table {
    Gc::new(vm, this, WeakTable::default())
}

/// A WeakMap whose values live as long as their keys.
#[primitive]
fn weak_key_table(vm: &mut Vm) -> Table {
    let class = vm.class(WeakTable::NAME);
    Gc::new(vm, class, WeakTable { keeps_values: true, ..WeakTable::default() })
}

#[method(ObjectSpace::WeakMap, "[]=")]
fn store(vm: &mut Vm, this: Table, key: Value, value: Value) -> Result<Value> {
    if this.entries.len() == this.entries.capacity() {
        let growth = this.entries.len() * super::ENTRY_BYTES;
        vm.check_memory(growth)?;
        vm.heap.add_pressure(growth);
    }
    [key, value].into_iter().for_each(|object| vm.heap.tenure(object));
    this.edit(vm).entries.insert(key, value);
    Ok(value)
}

#[method(ObjectSpace::WeakMap, "[]")]
fn fetch(this: Table, key: Value) -> Option<Value> {
    this.entries.get(&key).copied()
}

#[method(ObjectSpace::WeakMap, "key?" | "include?" | "member?")]
fn has_key(this: Table, key: Value) -> bool {
    this.entries.contains_key(&key)
}

#[method(ObjectSpace::WeakMap, "size" | "length")]
fn size(this: Table) -> usize {
    this.entries.len()
}

#[method(ObjectSpace::WeakMap, "delete")]
fn delete(vm: &mut Vm, this: Table, key: Value, block: Block) -> Result<Value> {
    match this.edit(vm).entries.swap_remove(&key) {
        None if block.is_some() => vm.yield_to(block, &[key]),
        removed => Ok(removed.into()),
    }
}

/// Room is made first, since an allocation may collect and so prune the table.
fn snapshot(vm: &mut Vm, table: Table, part: fn((&Value, &Value)) -> Value) -> Array {
    let array = Array::with_capacity(vm, table.entries.len());
    table.entries.iter().for_each(|entry| array.push(vm, part(entry)));
    array
}

#[method(ObjectSpace::WeakMap, "keys")]
fn keys(vm: &mut Vm, this: Table) -> Array {
    snapshot(vm, this, |(&key, _)| key)
}

#[method(ObjectSpace::WeakMap, "values")]
fn values(vm: &mut Vm, this: Table) -> Array {
    snapshot(vm, this, |(_, &value)| value)
}

#[primitive]
fn is_collectable(value: Value) -> bool {
    value.is_heap()
}
