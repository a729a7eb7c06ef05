//! Instance variables and attributes.

use super::Builder;
use super::emit::{Around, Operand};
use super::state::Fact;
use crate::graph::{Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::shape::Place;
use balas_vm::{Header, Name, Object, ShapeId, Value};

const SLOT: usize = size_of::<Value>();

impl Builder<'_> {
    /// Builds `access` for each of the shapes that `object` may have, and `general` for any other
    /// unless the list is `complete`.
    pub(super) fn for_each_shape(
        &mut self,
        object: Val,
        shapes: &[ShapeId],
        complete: bool,
        mut access: impl FnMut(&mut Self, Val, ShapeId) -> Val,
        general: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        if let Some(shape) = self.shape(object) {
            return access(self, self.state.resolve(object), shape);
        }
        let (mut done, last) = (Vec::new(), shapes.split_last().filter(|_| complete));
        for &shape in last.map_or(shapes, |(_, others)| others) {
            let test = self.has_shape(object, shape);
            self.when(test, &mut done, |this| {
                let object = this.assume_shape(object, shape);
                access(this, object, shape)
            });
        }
        self.otherwise(done, |this| match last {
            Some((&shape, _)) => {
                let object = this.guard_shape(object, shape, Reason::OtherShape);
                access(this, object, shape)
            }
            None if complete && this.prune() => Val::NIL,
            None => general(this),
        })
    }

    /// `get_field`, or `set_field` if there is a value.
    pub(super) fn access_field(&mut self, name: Name, value: Option<Val>, around: Around) -> Val {
        let (this, profile) = (self.get(balas_bytecode::Reg::SELF), self.code().field_shapes(self.pc()));
        let general = move |builder: &mut Self| {
            let (object, name) = (builder.tagged(this), (name.0 as usize).ssa(builder));
            let Some(value) = value else {
                return builder.call_out(runtime::get_field as *const () as usize, &[object, name], around);
            };
            let value = builder.tagged(value);
            builder.call_out(runtime::set_field as *const () as usize, &[object, name, value], around)
        };
        let access = |builder: &mut Self, object, shape| {
            builder.field(object, shape, name, value).unwrap_or_else(|| general(builder))
        };
        let complete = profile.is_some() && self.trusts_profile();
        self.for_each_shape(this, &profile.unwrap_or_default(), complete, access, general)
    }

    /// Reads a field of an object with a known shape, or writes `value` to it, if that can be inline.
    pub(super) fn field(&mut self, object: Val, shape: ShapeId, name: Name, value: Option<Val>) -> Option<Val> {
        if value.is_some() && self.history.failures(self.code(), self.pc()) > 2 {
            return None;
        }
        let (holder, shape) = match object {
            _ if self.vm.shapes.capacity(shape) > 0 => (object, shape),
            // A class keeps its instance variables in a holder, which is never replaced.
            Val::Const(owner) if self.may_guess() => {
                let holder = Value::from(self.vm.holder(owner)?);
                let constant = self.constant(holder);
                (self.guard_shape(constant, holder.shape(), Reason::OtherShape), holder.shape())
            }
            _ => return None,
        };
        let index = self.vm.shapes.index_of(shape, name);
        if index.is_none() && self.vm.shapes.is_dictionary(shape) {
            return None;
        }
        match value {
            None => Some(index.map_or(Val::NIL, |index| self.read_field(holder, shape, index, name))),
            Some(value) => {
                let next = if index.is_some() { shape } else { self.vm.shapes.successor(shape, name)? };
                let index = index.unwrap_or(self.vm.shapes.count(shape));
                if next != shape && index >= self.vm.shapes.capacity(shape) {
                    return None;
                }
                self.built.shapes.insert(next);
                self.write_field((object, holder), (shape, next), index, name, value);
                Some(value)
            }
        }
    }

    fn field_address(&mut self, object: Ssa, shape: ShapeId, index: usize) -> (Ssa, usize) {
        match self.vm.shapes.place(shape, index) {
            Place::Inline(index) => (object, Object::SLOTS + index as usize * SLOT),
            Place::Outside { link, index } => {
                let offset = Object::SLOTS + link as usize * SLOT;
                (self.load_once(Fact::Storage(object, offset as u32), Ty::Word, object, offset), index as usize * SLOT)
            }
        }
    }

    pub(super) fn read_field(&mut self, object: Val, shape: ShapeId, index: usize, name: Name) -> Val {
        if let Some(object) = self.as_virtual(object) {
            return self.state.resolve(object.fields[index]);
        }
        if let Val::Const(constant) = object
            && let Some(frozen) =
                constant.cast::<Object>().filter(|_| constant.is_frozen() && constant.shape() == shape)
        {
            return self.constant(frozen.get(self.vm, index));
        }
        let object = self.tagged(object);
        self.state.known(Fact::Field(object, name)).unwrap_or_else(|| {
            let (base, offset) = self.field_address(object, shape, index);
            let value = Val::Tagged(self.load(Width::Word, Ty::Word, base, offset));
            self.state.learn(Fact::Field(object, name), value);
            value
        })
    }

    fn write_field(
        &mut self,
        (owner, holder): (Val, Val),
        (shape, next): (ShapeId, ShapeId),
        index: usize,
        name: Name,
        value: Val,
    ) {
        if let Some(object) = self.as_virtual(holder).filter(|object| self.may_contain(object.id, value))
            && let VirtualKind::Object { flags, .. } = object.kind
            && flags & Header::FROZEN == 0
        {
            let object = self.state.object_mut(object.id);
            object.kind = VirtualKind::Object { shape: next, flags };
            object.fields.resize(object.fields.len().max(index + 1), Val::NIL);
            object.fields[index] = value;
            return;
        }
        let (owner, object) = (self.tagged(owner), self.tagged(holder));
        self.guard_not_frozen(owner);
        // Allocating the value must not find the object with a field that is not written yet.
        self.tagged(value);
        if next != shape {
            self.store(Width::U32, object, Header::SHAPE, next.0 as usize);
            self.state.forget(|fact| matches!(fact, Fact::Shape(_, old) if old == shape));
            self.state.learn(Fact::Shape(object, next), Val::Unset);
        }
        let (base, offset) = self.field_address(object, next, index);
        self.store_value(object, base, offset, value, false);
        self.state.forget(|fact| matches!(fact, Fact::Field(_, other) if other == name));
        self.state.learn(Fact::Field(object, name), self.state.resolve(value));
    }
}
