//! Instance variables and attributes.

use super::emit::{Around, Operand, Test};
use super::state::{Fact, State};
use super::{Builder, SLOT};
use crate::graph::{Arith, Cond, Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::field_cache::FieldHint;
use balas_vm::shape::Place;
use balas_vm::{Header, Name, Object, ShapeId, Value};
use std::mem::offset_of;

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
        let general = move |builder: &mut Self| match value {
            None => builder.read_any_field(this, name),
            Some(value) => builder.write_any_field(this, name, value, around),
        };
        let access = |builder: &mut Self, object, shape| {
            builder.field(object, shape, name, value).unwrap_or_else(|| general(builder))
        };
        let complete = profile.is_some() && self.trusts_profile();
        self.for_each_shape(this, &profile.unwrap_or_default(), complete, access, general)
    }

    /// Goes on where the VM has a hint for this field of `object`, and returns its address and the object's
    /// shape. The states in which it has none are added to `missed`.
    fn probe(&mut self, object: Val, name: Name, missed: &mut Vec<State>) -> (Ssa, Ssa) {
        let (word, is_heap) = (self.tagged(object), self.is_heap(object));
        missed.push(self.split(is_heap));
        let (table, shape) =
            (self.vm.shapes.hint_table().as_ptr_range(), self.load(Width::U32, Ty::Word, word, Header::SHAPE));
        let slots = (table.end as usize - table.start as usize) / size_of::<FieldHint>();
        let mixed = self.arith(Arith::Xor, shape, FieldHint::spread(name));
        let slot = self.arith(Arith::And, mixed, slots - 1);
        let offset = self.arith(Arith::Mul, slot, size_of::<FieldHint>());
        let hint = self.arith(Arith::Add, offset, table.start as usize);
        let key = self.load(Width::Word, Ty::Word, hint, offset_of!(FieldHint, key));
        let wanted = self.arith(Arith::Or, shape, FieldHint::key(ShapeId::NONE, name) as i64);
        let is_there = self.compare(Cond::Eq, key, wanted);
        missed.push(self.split(is_there));
        (hint, shape)
    }

    fn hinted_address(&mut self, object: Ssa, hint: Ssa) -> Ssa {
        let both = self.load(Width::U32, Ty::Word, hint, offset_of!(FieldHint, offset));
        let offset = self.arith(Arith::And, both, 0xffffi64);
        self.arith(Arith::Add, object, offset)
    }

    fn read_any_field(&mut self, object: Val, name: Name) -> Val {
        let (word, mut missed, mut done) = (self.tagged(object), Vec::new(), Vec::new());
        let (hint, shape) = self.probe(object, name, &mut missed);
        let next = self.load(Width::U32, Ty::Word, hint, offset_of!(FieldHint, next));
        let is_inline = self.compare(Cond::Eq, next, shape);
        self.when(is_inline, &mut done, |this| {
            let address = this.hinted_address(word, hint);
            Val::Tagged(this.load(Width::Word, Ty::Word, address, 0))
        });
        missed.push(self.take_state());
        self.join(missed);
        self.otherwise(done, |this| {
            let (found, is_set) = this.find_field(word, name);
            Val::Tagged(this.select(is_set, Ty::Word, found, Value::NIL))
        })
    }

    /// A field of any object, and whether it is set at all.
    pub(super) fn find_field(&mut self, object: Ssa, name: Name) -> (Ssa, Test) {
        let name = (name.0 as usize).ssa(self);
        let found = self.call_leaf(runtime::get_field as _, Ty::Word, &[object, name]);
        (found, self.compare(Cond::Ne, found, Value::UNDEF))
    }

    fn write_any_field(&mut self, object: Val, name: Name, value: Val, around: Around) -> Val {
        let (word, stored, mut missed, mut done) = (self.tagged(object), self.tagged(value), Vec::new(), Vec::new());
        let (hint, _) = self.probe(object, name, &mut missed);
        let (next, flags) = (self.load(Width::U32, Ty::Word, hint, offset_of!(FieldHint, next)), self.flags(word));
        let (has_room, is_open) = (self.compare(Cond::Ne, next, 0i64), self.has_bits(flags, Header::FROZEN.into(), 0));
        let is_simple = self.both(has_room, is_open);
        self.when(is_simple, &mut done, |this| {
            let address = this.hinted_address(word, hint);
            this.store(Width::U32, word, Header::SHAPE, next);
            this.store_value(word, address, 0, value, false);
            this.keep_lasting_facts();
            Val::NIL
        });
        missed.push(self.take_state());
        self.join(missed);
        self.otherwise(done, |this| {
            let name = (name.0 as usize).ssa(this);
            this.call_out(runtime::set_field as *const () as usize, &[word, name, stored], around);
            Val::NIL
        })
    }

    /// Reads a field of an object with a known shape, or writes `value` to it, if that can be inline.
    pub(super) fn field(&mut self, object: Val, shape: ShapeId, name: Name, value: Option<Val>) -> Option<Val> {
        if value.is_some() && self.failures() > 2 {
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
