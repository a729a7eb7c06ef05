//! Which objects Ractors may share, and the three ways to hand one over: freezing, copying and moving.

mod isolate;

use alloc::format;
use balas_vm::*;

fn is_known_shareable(value: Value) -> bool {
    value.header().is_none_or(|header| header.has(Header::SHAREABLE))
        || value.is::<Module>()
        || !value.shape().is_visible()
}

/// Whether freezing it stops it from changing. A Mutex or a Proc has state that freezing does not reach.
fn can_be_frozen(vm: &mut Vm, value: Value) -> bool {
    let is_opaque = value.heap_type() == Some(Type::Data) && !value.header().is_some_and(Header::is_foreign);
    !is_opaque || value.is::<Gc<BoundMethod>>() || vm.class_of(value) == vm.class("Encoding")
}

/// Whether a field is a table that its owner keeps to itself, as a Set does, rather than a value that programs see.
fn is_private_table(vm: &Vm, owner: Value, name: Name, value: Value) -> bool {
    let is_hidden = !vm.symbols.text(name).starts_with(b"@") && owner.heap_type() != Some(Type::Struct);
    is_hidden && (value.is::<Hash>() || value.is::<Array>())
}

/// Adds the objects that `value` refers to.
fn push_parts(vm: &mut Vm, value: Value, parts: Array) {
    if let Some(array) = value.cast::<Array>() {
        parts.extend(vm, array.as_slice());
    } else if let Some(hash) = value.cast::<Hash>() {
        hash.iter().for_each(|(key, value)| parts.extend(vm, &[key, value]));
        parts.push(vm, hash.default());
    } else if let Some(bound) = value.cast::<Gc<BoundMethod>>() {
        parts.push(vm, bound.receiver.defined());
    }
    for name in vm.field_names(value) {
        let field = vm.field(value, name).unwrap_or_default();
        if is_private_table(vm, value, name, field) { push_parts(vm, field, parts) } else { parts.push(vm, field) }
    }
}

/// Visits what `root` reaches, short of shareable objects, until `visit` says to stop. Returns all that it visited
/// if it was never stopped.
fn walk(vm: &mut Vm, root: Value, mut visit: impl FnMut(&mut Vm, Value) -> Result<bool>) -> Result<Option<Array>> {
    let (pending, visited, mut seen) = (Array::from_slice(vm, &[root]), Array::new(vm), Set::default());
    while let Some(value) = pending.pop() {
        if !is_known_shareable(value) && seen.insert(value) {
            visited.push(vm, value);
            if !visit(vm, value)? {
                return Ok(None);
            }
            push_parts(vm, value, pending);
        }
    }
    Ok(Some(visited))
}

fn mark_all(vm: &mut Vm, objects: Option<Array>) -> bool {
    objects.inspect(|objects| objects.iter().for_each(|object| vm.mark_shareable(object))).is_some()
}

#[method(Ractor, "shareable?", singleton)]
pub fn is_shareable(vm: &mut Vm, value: Value) -> Result<bool> {
    if is_known_shareable(value) || !value.is_frozen() {
        return Ok(is_known_shareable(value));
    }
    let visited = walk(vm, value, |vm, value| Ok(value.is_frozen() && can_be_frozen(vm, value)))?;
    Ok(mark_all(vm, visited))
}

#[primitive]
fn freeze_deeply(vm: &mut Vm, root: Value) -> Result<Value> {
    let visited = walk(vm, root, |vm, value| {
        if let Some(proc) = value.cast() {
            isolate::share_in_place(vm, proc)?;
        } else if !can_be_frozen(vm, value) {
            let message = format!("can not make shareable object for {}", vm.inspect_safely(value));
            return Err(vm.error("Ractor::Error", message));
        }
        if !value.is_frozen() {
            vm.call(value, "freeze", &[])?;
        }
        if value.is_frozen() {
            Ok(true)
        } else {
            Err(vm.error("Ractor::Error", "#freeze does not freeze object correctly"))
        }
    })?;
    mark_all(vm, visited);
    Ok(root)
}

/// Makes `copy` refer to the copies of what it refers to.
fn redirect(vm: &mut Vm, copy: Value, copies: &Map<Value, Value>) -> Result<()> {
    let copy_of = |value| copies.get(&value).copied().unwrap_or(value);
    if let Some(array) = copy.cast::<Array>() {
        array.as_mut_slice(vm).iter_mut().for_each(|element| *element = copy_of(*element));
    } else if let Some(hash) = copy.cast::<Hash>() {
        let original = hash.copy(vm);
        hash.clear();
        original.iter().try_for_each(|(key, value)| hash.insert(vm, copy_of(key), copy_of(value)))?;
        hash.set_default(vm, copy_of(hash.default()), hash.default_is_proc());
    }
    for name in vm.field_names(copy) {
        let mut field = vm.field(copy, name).unwrap_or_default();
        if is_private_table(vm, copy, name, field) {
            field = vm.call(field, "dup", &[])?;
            redirect(vm, field, copies)?;
        }
        vm.init_field(copy, name, copy_of(field));
    }
    Ok(())
}

/// A copy of all in `root` that is not shareable. After a move, the originals refuse every call.
#[primitive]
fn hand_over(vm: &mut Vm, root: Value, moving: bool) -> Result<Value> {
    let (kept, mut copies) = (Array::new(vm), Map::default());
    let originals = walk(vm, root, |vm, value| {
        if value.is::<Proc>() {
            return Err(vm.error(Builtin::TypeError, "allocator undefined for Proc"));
        }
        if !is_shareable(vm, value)? {
            let copy = vm.call(value, "clone", &[])?;
            kept.push(vm, copy);
            copies.insert(value, copy);
        }
        Ok(true)
    })?;
    // Inner objects first, so that keys have their final hashes.
    kept.iter().collect::<alloc::vec::Vec<_>>().into_iter().rev().try_for_each(|copy| redirect(vm, copy, &copies))?;
    let moved = vm.class("Ractor::MovedObject");
    for original in originals.into_iter().flat_map(Array::iter).filter(|it| moving && copies.contains_key(it)) {
        vm.set_class(original, moved);
    }
    core::hint::black_box(kept);
    Ok(copies.get(&root).copied().unwrap_or(root))
}

#[primitive(leaf)]
fn mark_shareable(vm: &mut Vm, object: Value) -> Value {
    vm.mark_shareable(object);
    object
}
