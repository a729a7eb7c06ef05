//! Plain objects, and the instance variables of every kind of object.
//!
//! A plain object's fields follow its header. When they outgrow their slots, the last slot points to
//! a buffer with the rest. Any other object keeps its fields in a plain holder on the side. A field
//! whose name has no `@` is hidden: core classes keep their state in those.

use super::{Header, Type};
use crate::heap::{Content, cell_size};
use crate::shape::{Place, ShapeId, Shapes};
use crate::{Builtin, Cast, Hash, Marker, Module, Name, Result, Value, Vm};
use alloc::vec::Vec;
use core::ptr::NonNull;

/// A plain object: most instances, and also exceptions, structs, ranges and rationals.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Object(NonNull<Header>);

const SLOT: usize = size_of::<Value>();

impl Cast for Object {
    #[inline(always)]
    fn cast(value: Value) -> Option<Object> {
        value.header().filter(|header| header.type_code().is_plain()).map(|header| Object(header.into()))
    }
}

impl From<Object> for Value {
    #[inline(always)]
    fn from(object: Object) -> Value {
        Value::from_pointer(object.0.as_ptr())
    }
}

impl Object {
    pub const SLOTS: usize = size_of::<Header>();
    const MAX_CAPACITY: usize = if cfg!(target_pointer_width = "64") { 254 } else { 30 };

    /// # Safety
    /// `value` is a plain object.
    #[inline(always)]
    pub(crate) unsafe fn from_value_unchecked(value: Value) -> Object {
        Object(unsafe { NonNull::new_unchecked(value.address() as *mut Header) })
    }

    /// How many slots an object that expects `fields` fields gets.
    pub(crate) fn capacity_for(fields: usize) -> usize {
        (cell_size(Object::SLOTS + fields.clamp(1, Object::MAX_CAPACITY) * SLOT) - Object::SLOTS) / SLOT
    }

    /// An object of `shape`, whose fields, all inline, are nil.
    #[inline(always)]
    pub(crate) fn allocate(vm: &mut Vm, type_code: Type, shape: ShapeId) -> Object {
        let (class, count) = (vm.shapes.class(shape), vm.shapes.count(shape));
        let object = Object(vm.allocate_cell(Object::SLOTS + vm.shapes.capacity(shape) * SLOT));
        // SAFETY: the cell is fresh, and has the shape's capacity.
        unsafe {
            object.0.write(Header::new(type_code as u32, shape, class.into()));
            (0..count).for_each(|index| object.slot(Place::Inline(index as u16)).write(Value::NIL));
        }
        object
    }

    /// An object that compiled code had left unallocated. `flags` are its header's.
    pub fn with_fields(vm: &mut Vm, flags: u32, shape: ShapeId, fields: &[Value]) -> Object {
        let object = Object::allocate(vm, Type::Object, shape);
        object.header().replace(u32::MAX, flags);
        fields.iter().enumerate().for_each(|(index, &value)| object.set(vm, index, value));
        object
    }

    #[inline(always)]
    pub(crate) fn header<'a>(self) -> &'a Header {
        // SAFETY: a handle keeps its object alive.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// `place` is from this object's shape.
    #[inline(always)]
    pub(crate) unsafe fn slot(self, place: Place) -> *mut Value {
        let slots = unsafe { self.0.add(1) }.cast::<Value>().as_ptr();
        match place {
            Place::Inline(index) => unsafe { slots.add(index as usize) },
            Place::Outside { link, index } => unsafe {
                slots.add(link as usize).cast::<*mut Value>().read().add(index as usize)
            },
        }
    }

    #[inline(always)]
    fn slot_at(self, shapes: &Shapes, index: usize) -> *mut Value {
        let shape = self.header().shape();
        assert!(index < shapes.count(shape));
        // SAFETY: the place is from the object's shape.
        unsafe { self.slot(shapes.place(shape, index)) }
    }

    /// The field at `index`. A class's [fixed fields](Vm::fix_fields) come first.
    #[inline]
    pub fn get(self, vm: &Vm, index: usize) -> Value {
        // SAFETY: a slot of a field that exists.
        unsafe { *self.slot_at(&vm.shapes, index) }
    }

    /// Sets the field at `index`, frozen or not.
    #[inline]
    pub fn set(self, vm: &mut Vm, index: usize, value: Value) {
        // SAFETY: a slot of a field that exists.
        unsafe { *self.slot_at(&vm.shapes, index) = value };
        vm.heap.barrier(self.into(), value);
    }

    /// Moves to `next`, a shape with one more field, and stores `value` there.
    fn append(self, vm: &mut Vm, next: ShapeId, value: Value) {
        let (count, capacity) = (vm.shapes.count(next) - 1, vm.shapes.capacity(next));
        // Buffers hold a power of two, at least four, so only these counts find theirs full.
        let outside = (count + 1).saturating_sub(capacity);
        if outside == 1 || outside >= 4 && outside.is_power_of_two() {
            let buffer = vm.allocate_buffer(Content::Values, (outside * 2).max(4) * SLOT).0.cast::<Value>();
            // SAFETY: the buffer has room for the fields from the last slot on, and that slot exists.
            unsafe {
                (0..outside).for_each(|index| buffer.add(index).write(self.get(vm, capacity - 1 + index)));
                *self.slot(Place::Inline(capacity as u16 - 1)) = Value::from_pointer(buffer.as_ptr());
            }
            vm.heap.touch(self.into());
        }
        if outside > 0 {
            let class = vm.shapes.class(next);
            vm.expect_fields(class, count + 1);
        }
        vm.leave_shape(self.header().shape());
        self.header().set_shape(next);
        self.set(vm, count, value);
    }

    fn dictionary(self, vm: &Vm) -> Option<Hash> {
        let shape = self.header().shape();
        vm.shapes.is_dictionary(shape).then(|| self.get(vm, vm.shapes.count(shape) - 1).cast()).flatten()
    }

    #[inline]
    fn find(self, vm: &Vm, name: Name) -> Option<Value> {
        match vm.shapes.index_of(self.header().shape(), name) {
            Some(index) => Some(self.get(vm, index)),
            None => self.dictionary(vm)?.get_symbol(vm, name),
        }
    }

    #[inline]
    fn put(self, vm: &mut Vm, name: Name, value: Value) {
        let shape = self.header().shape();
        let hint = vm.shapes.hint(shape, name);
        if hint.next != ShapeId::NONE {
            // SAFETY: the hint is for this shape.
            unsafe { self.0.byte_add(hint.offset.into()).cast().write(value) };
            self.header().set_shape(hint.next);
            return vm.heap.barrier(self.into(), value);
        }
        self.put_slowly(vm, shape, name, value);
    }

    #[inline(never)]
    fn put_slowly(self, vm: &mut Vm, shape: ShapeId, name: Name, value: Value) {
        if let Some(index) = vm.shapes.index_of(shape, name) {
            return self.set(vm, index, value);
        }
        if let Some(next) = vm.shapes.with_field(shape, name) {
            self.append(vm, next, value);
            if vm.shapes.count(next) <= vm.shapes.capacity(next) {
                vm.shapes.renew_hint(shape, name);
            }
            return;
        }
        let dictionary = self.dictionary(vm).unwrap_or_else(|| {
            let (dictionary, next) = (Hash::new(vm), vm.shapes.child(shape, Name::EMPTY));
            self.append(vm, next, dictionary.into());
            dictionary
        });
        dictionary.insert(vm, name.into(), value).expect("symbol keys run no Ruby code");
    }

    #[inline(always)]
    pub(crate) fn trace(self, marker: &mut Marker) {
        let shape = self.header().shape();
        marker.use_shape(shape);
        let (count, capacity) = (marker.shapes().count(shape), marker.shapes().capacity(shape));
        let inline = if count <= capacity { count } else { capacity - 1 };
        // SAFETY: the shape says how many fields are inline, and that the rest are behind the link.
        unsafe {
            marker.mark_all(core::slice::from_raw_parts(self.slot(Place::Inline(0)), inline));
            if count > capacity {
                let outside = self.slot(Place::Outside { link: inline as u16, index: 0 });
                marker.mark_buffer(self.into(), outside as usize);
                marker.mark_all(core::slice::from_raw_parts(outside, count - inline));
            }
        }
    }
}

impl Vm {
    /// Notes that an object is about to change from `shape` to another.
    fn leave_shape(&mut self, shape: ShapeId) {
        if self.shapes.destabilize(shape) {
            self.invalidate(crate::tier::Dependency::Shape(shape));
        }
    }

    /// The plain object that has `owner`'s fields.
    #[inline]
    pub fn holder(&self, owner: Value) -> Option<Object> {
        let on_the_side = || owner.header()?.has(Header::SIDE_FIELDS).then(|| self.side_fields[&owner]);
        owner.cast().or_else(on_the_side)
    }

    /// The instance variable or hidden field `name`, if it is set.
    #[inline]
    pub fn field(&self, owner: Value, name: Name) -> Option<Value> {
        self.holder(owner)?.find(self, name)
    }

    pub fn set_field(&mut self, owner: Value, name: Name, value: Value) -> Result<()> {
        self.check_frozen(owner)?;
        if self.is_guarded() && owner.is::<Module>() {
            self.check_shared(crate::guard::SharedAccess::SetModuleField)?;
        }
        self.init_field(owner, name, value);
        Ok(())
    }

    /// Sets a field of a heap object, frozen or not.
    pub fn init_field(&mut self, owner: Value, name: Name, value: Value) {
        let Some(header) = owner.header() else { return };
        let holder = self.holder(owner).unwrap_or_else(|| {
            let shape = self.root_shape(self.essential(Builtin::BasicObject), Object::capacity_for(4));
            let holder = Object::allocate(self, Type::Object, shape);
            header.set(Header::SIDE_FIELDS, true);
            self.side_fields.insert(owner, holder);
            self.heap.new_side_owners.push(owner);
            self.heap.touch(owner);
            holder
        });
        holder.put(self, name, value);
    }

    /// The names of `owner`'s fields in order, hidden ones included.
    pub fn field_names(&self, owner: Value) -> Vec<Name> {
        let Some(holder) = self.holder(owner) else { return Vec::new() };
        let mut names: Vec<Name> =
            self.shapes.names(holder.header().shape()).filter(|&name| name != Name::EMPTY).collect();
        names.reverse();
        names.extend(holder.dictionary(self).into_iter().flat_map(Hash::iter).filter_map(|(key, _)| key.as_symbol()));
        names
    }

    /// Gives `to` every field of `from`, as `dup` does.
    pub fn copy_fields(&mut self, from: Value, to: Value) {
        let (shape, blank, shapes) = (from.shape(), to.shape(), &self.shapes);
        if let (Some(from), Some(to)) = (from.cast::<Object>(), to.cast::<Object>())
            && (shapes.class(shape), shapes.capacity(shape), 0)
                == (shapes.class(blank), shapes.capacity(blank), shapes.count(blank))
            && shapes.count(shape) <= shapes.capacity(shape)
            && !shapes.is_dictionary(shape)
        {
            // SAFETY: every field is inline, and the two have the same capacity.
            unsafe { to.slot(Place::Inline(0)).copy_from(from.slot(Place::Inline(0)), shapes.count(shape)) };
            to.header().set_shape(shape);
            return self.heap.touch(to.into());
        }
        for name in self.field_names(from) {
            self.init_field(to, name, self.field(from, name).unwrap_or_default());
        }
    }

    /// Removes a field, frozen or not, and returns its value.
    pub fn remove_field(&mut self, owner: Value, name: Name) -> Option<Value> {
        let (holder, removed) = (self.holder(owner)?, self.field(owner, name)?);
        let mut names = self.field_names(owner);
        names.retain(|&other| other != name);
        let values = crate::Array::with_capacity(self, names.len());
        names.iter().for_each(|&name| values.push(self, holder.find(self, name)));
        let shape = holder.header().shape();
        self.leave_shape(shape);
        holder.header().set_shape(self.root_shape(self.shapes.class(shape), self.shapes.capacity(shape)));
        names.into_iter().zip(values.iter()).for_each(|(name, value)| holder.put(self, name, value));
        Some(removed)
    }

    /// Changes an object's class and its shape together, as its first singleton method does.
    pub fn set_class(&mut self, object: Value, class: Module) {
        let Some(header) = object.header() else { return };
        let names: Vec<Name> = self.shapes.names(header.shape()).collect();
        let root = self.root_shape(class, self.shapes.capacity(header.shape()));
        let shape = names.into_iter().rev().fold(root, |shape, name| self.shapes.child(shape, name));
        self.leave_shape(header.shape());
        header.set_class(class, shape);
        self.heap.barrier(object, class.into());
    }
}
