//! What extensions keep for each Ractor. It is in hidden fields of the Ractor, or of the main thread.

use balas_os::thread;

use crate::boundary::Guarded;
use crate::data::{self, Hooks};
use crate::prelude::*;

#[unsafe(no_mangle)]
static rb_ractor_local_storage_type_free: Hooks = Hooks { mark: 0, free: data::PLAIN_FREE };

struct Key {
    field: Name,
    hooks: Hooks,
}

fn new_key(vm: &mut Vm, hooks: Hooks) -> Result<Box<Key>> {
    static KEYS: Guarded<usize> = Guarded::new(0);
    let number = KEYS.with(|count| std::mem::replace(count, *count + 1));
    let field = vm.intern(&format!("local {number}"));
    Ok(Box::new(Key { field: Id::pinned(vm, field).name(), hooks }))
}

fn holder(vm: &mut Vm) -> Value {
    thread::current(vm).ractor.non_nil().unwrap_or_else(|| thread::main(vm).into())
}

impl Key {
    fn get(&self, vm: &mut Vm) -> Option<Value> {
        let holder = holder(vm);
        vm.field(holder, self.field)
    }

    fn set(&self, vm: &mut Vm, value: Value) -> Result<()> {
        let holder = holder(vm);
        vm.init_field(holder, self.field, value);
        Ok(())
    }
}

api! {
    fn rb_ractor_local_storage_value_newkey(vm) -> Box<Key> {
        new_key(vm, Hooks::default())
    }

    fn rb_ractor_local_storage_ptr_newkey(vm, hooks: Option<&Hooks>) -> Box<Key> {
        new_key(vm, hooks.copied().unwrap_or_default())
    }

    fn rb_ractor_local_storage_value(vm, key: &Key) -> Value {
        Ok(key.get(vm).into())
    }

    fn rb_ractor_local_storage_value_lookup(vm, key: &Key, found: Out<Value>) -> bool {
        Ok(key.get(vm).map(|value| found.set(value)).is_some())
    }

    fn rb_ractor_local_storage_value_set(vm, key: &Key, value: Value) {
        key.set(vm, value)
    }

    fn rb_ractor_local_storage_ptr(vm, key: &Key) -> *mut c_void {
        Ok(key.get(vm).and_then(data::pointer).map_or(std::ptr::null_mut(), |place| *place))
    }

    fn rb_ractor_local_storage_ptr_set(vm, key: &Key, pointer: *mut c_void) {
        match key.get(vm).and_then(data::pointer) {
            Some(place) => *place = pointer,
            None => return data::wrap(vm, Value::FALSE, pointer, key.hooks).and_then(|it| key.set(vm, it)),
        }
        Ok(())
    }

    fn rb_ractor_stdin(vm) -> Value {
        vm.global("$stdin").read(vm)
    }

    fn rb_ractor_stdout(vm) -> Value {
        vm.global("$stdout").read(vm)
    }

    fn rb_ractor_stderr(vm) -> Value {
        vm.global("$stderr").read(vm)
    }
}

forward! {
    rb_ractor_make_shareable(object) = "Ractor.make_shareable";
    rb_ractor_make_shareable_copy(object);
    rb_ractor_shareable_p_continue(object) -> bool = "Ractor.shareable?";
}
