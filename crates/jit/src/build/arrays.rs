//! Arrays. Each function is given a value that is known to be one.

use super::Builder;
use super::emit::{Operand, Test};
use super::state::Fact;
use crate::graph::{Arith, Cond, Op, Ssa, Ty, Width};
use crate::runtime;
use crate::site::{Reason, Val, VirtualKind};
use balas_vm::{Array, Builtin, Header, ShapeId, Type};

const MAX_VIRTUAL: usize = 16;

impl Builder<'_> {
    pub(super) fn new_array(&mut self, items: Vec<Val>) -> Val {
        if items.len() <= MAX_VIRTUAL {
            return self.new_virtual(VirtualKind::Array, items);
        }
        let arguments = [self.buffer(&items), items.len().ssa(self)];
        let array = self.call_leaf(runtime::new_array as _, Ty::Heap, &arguments);
        self.assume_shape(Val::Tagged(array), ShapeId::ARRAY)
    }

    pub(super) fn virtual_items(&self, array: Val) -> Option<Vec<Val>> {
        let object = self.as_virtual(array).filter(|object| object.kind == VirtualKind::Array)?;
        Some(object.fields.iter().map(|&item| self.state.resolve(item)).collect())
    }

    fn storage(&mut self, array: Ssa, offset: usize) -> Ssa {
        self.load_once(Fact::Storage(array, offset as u32), Ty::Word, array, offset)
    }

    /// The length as a machine integer.
    pub(super) fn array_len(&mut self, array: Val) -> Ssa {
        match (self.virtual_items(array), array) {
            (Some(items), _) => items.len().ssa(self),
            (_, Val::Const(constant)) if constant.is_frozen() => constant.cast().map_or(0, Array::len).ssa(self),
            _ => {
                let array = self.tagged(array);
                self.storage(array, Array::LEN)
            }
        }
    }

    pub(super) fn array_length(&mut self, array: Val) -> Val {
        let len = self.array_len(array);
        match self.built.graph.bits(len) {
            Some(len) => Val::small(len as i64),
            None => self.retag(len, 0, u32::MAX.into()),
        }
    }

    pub(super) fn is_below(&mut self, index: Ssa, len: Ssa) -> Test {
        match self.built.graph.bits(index).zip(self.built.graph.bits(len)) {
            Some((index, len)) => Test::Always(index < len),
            None => self.compare(Cond::Below, index, len),
        }
    }

    fn element_address(&mut self, array: Ssa, index: Ssa) -> Ssa {
        let (elements, offset) = (self.storage(array, Array::ELEMENTS), self.arith(Arith::Shl, index, 3i64));
        self.arith(Arith::Add, elements, offset)
    }

    /// The element at a machine index that is within the array.
    pub(super) fn element(&mut self, array: Val, index: Ssa) -> Val {
        match (self.virtual_items(array), self.built.graph.bits(index), array) {
            (Some(items), Some(index), _) => items.get(index as usize).copied().unwrap_or(Val::NIL),
            (_, Some(index), Val::Const(constant)) if constant.is_frozen() => {
                self.constant(constant.cast::<Array>().and_then(|array| array.get(index as usize)))
            }
            _ => {
                let array = self.tagged(array);
                let address = self.element_address(array, index);
                Val::Tagged(self.load(Width::Word, Ty::Word, address, 0))
            }
        }
    }

    /// `array[index]`. Unless it may be `outside`, an index that is not within `0...length` leaves.
    pub(super) fn array_at(&mut self, array: Val, index: Val, outside: bool) -> Val {
        let (mut position, len) = (self.untagged(index), self.array_len(array));
        let is_settled = self
            .built
            .graph
            .bits(position)
            .is_some_and(|bits| (bits as i64) < 0 || self.built.graph.bits(len).is_some());
        if !outside && !is_settled {
            let within = self.is_below(position, len);
            self.guard(within, Reason::OutOfRange);
            return self.element(array, position);
        }
        match self.range(index) {
            Some((0.., _)) => {}
            Some((_, ..0)) => position = self.arith(Arith::Add, position, len),
            _ => {
                let (negative, from_end) =
                    (self.compare(Cond::Lt, position, 0i64), self.arith(Arith::Add, position, len));
                position = self.select(negative, Ty::Word, from_end, position);
            }
        }
        let within = self.is_below(position, len);
        self.either(within, |this| this.element(array, position), |_| Val::NIL)
    }

    /// Whether `array[index] = ...` would overwrite an element.
    pub(super) fn has_index(&mut self, array: Val, index: Val) -> Test {
        let (position, len) = (self.untagged(index), self.array_len(array));
        self.is_below(position, len)
    }

    /// Leaves if `array` is frozen. If it shares its buffer, leaves at first, and copies that once recompiled.
    fn guard_writable(&mut self, array: Ssa) {
        if self.state.knows(Fact::NotFrozen(array)) {
            return;
        }
        let flags = self.flags(array);
        if self.may_guess() {
            let is_open = self.has_bits(flags, (Header::FROZEN | Array::SHARED).into(), 0);
            self.guard_is(is_open, true, Reason::Frozen);
            return self.state.learn(Fact::NotFrozen(array), Val::Unset);
        }
        self.guard_not_frozen(array);
        let bit = self.arith(Arith::And, flags, i64::from(Array::SHARED));
        let is_shared = self.binary(Op::Compare(Cond::Ne), Ty::Bool, bit, 0i64);
        self.emit(Op::Rarely(runtime::unshare_array as *const () as usize), Ty::Nothing, &[is_shared, array, array]);
        self.forget_array_storage();
    }

    /// Overwrites an element that exists.
    pub(super) fn array_set(&mut self, array: Val, index: Val, value: Val) {
        let position = self.untagged(index);
        let owner = self.as_virtual(array).map(|object| object.id).filter(|&id| self.may_contain(id, value));
        if let Some((id, position)) = owner.zip(self.built.graph.bits(position)) {
            return self
                .state
                .object_mut(id)
                .fields
                .get_mut(position as usize)
                .into_iter()
                .for_each(|element| *element = value);
        }
        let array = self.tagged(array);
        self.guard_writable(array);
        self.tagged(value);
        let address = self.element_address(array, position);
        self.store_value(array, address, 0, value, true);
    }

    pub(super) fn array_push(&mut self, array: Val, value: Val) {
        let fits =
            |object: &&super::state::Virtual| object.fields.len() < MAX_VIRTUAL && self.may_contain(object.id, value);
        if let Some(id) = self.as_virtual(array).filter(fits).map(|object| object.id) {
            return self.state.object_mut(id).fields.push(value);
        }
        let array = self.tagged(array);
        self.guard_writable(array);
        self.tagged(value);
        let (len, capacity) =
            (self.storage(array, Array::LEN), self.load(Width::U32, Ty::Word, array, Array::CAPACITY));
        let full = self.binary(Op::Compare(Cond::Eq), Ty::Bool, len, capacity);
        self.emit(Op::Rarely(runtime::grow_array as *const () as usize), Ty::Nothing, &[full, array, array]);
        self.forget_array_storage();
        let (longer, elements) = (self.arith(Arith::Add, len, 1i64), self.storage(array, Array::ELEMENTS));
        self.store(Width::Word, array, Array::LEN, longer);
        let offset = self.arith(Arith::Shl, len, 3i64);
        let address = self.arith(Arith::Add, elements, offset);
        self.store_value(array, address, 0, value, true);
    }

    fn forget_array_storage(&mut self) {
        self.state.forget(|fact| matches!(fact, Fact::Storage(_, offset) if [Array::LEN, Array::ELEMENTS].contains(&(offset as usize))));
    }

    /// The first `count` elements, padded with nil if the array may be `shorter`.
    pub(super) fn array_prefix(&mut self, array: Val, count: usize, shorter: bool) -> Vec<Val> {
        let len = self.array_len(array);
        let is_known = self.built.graph.bits(len).is_some();
        if shorter || is_known {
            return (0..count).map(|index| self.array_at(array, Val::small(index as i64), true)).collect();
        }
        self.guard_compare(Cond::Ge, len, count, Reason::OutOfRange);
        self.leading_items(array, count)
    }

    /// The elements of an array, leaving unless there are `count`.
    pub(super) fn exact_items(&mut self, array: Val, count: usize) -> Vec<Val> {
        let len = self.array_len(array);
        self.guard_compare(Cond::Eq, len, count, Reason::OutOfRange);
        self.leading_items(array, count)
    }

    /// The first `count` elements of an array that has at least that many.
    pub(super) fn leading_items(&mut self, array: Val, count: usize) -> Vec<Val> {
        let positions: Vec<_> = (0..count).map(|index| index.ssa(self)).collect();
        positions.into_iter().map(|position| self.element(array, position)).collect()
    }

    pub(super) fn array_method(&mut self, name: &str, this: Val, args: &[Val]) -> Option<Val> {
        Some(match (name, args) {
            ("length" | "size", []) => self.array_length(this),
            ("empty?", []) => {
                let (len, one) = (self.array_len(this), 1i64.ssa(self));
                self.is_below(len, one).into()
            }
            ("first", []) => self.array_at(this, Val::small(0), true),
            ("last", []) => self.array_at(this, Val::small(-1), true),
            ("[]" | "at" | "slice", &[index]) => {
                self.guess(index, ShapeId::SMALL_INTEGER).map(|index| self.array_at(this, index, true))?
            }
            ("[]=", &[index, value]) if self.may_guess() => {
                let index = self.guess(index, ShapeId::SMALL_INTEGER)?;
                let within = self.has_index(this, index);
                self.guard(within, Reason::OutOfRange);
                self.array_set(this, index, value);
                value
            }
            ("<<" | "push" | "append", &[value]) if self.may_guess() => {
                self.array_push(this, value);
                this
            }
            ("to_ary" | "deconstruct", []) => this,
            _ => return None,
        })
    }

    /// Makes sure that `value` is an Array of any class.
    pub(super) fn any_array(&mut self, value: Val) -> Option<Val> {
        if let Some(shape) = self.shape(value) {
            return self.vm.shapes.class(shape).inherits(self.vm.essential(Builtin::Array)).then_some(value);
        }
        let object = value.ssa().filter(|_| self.failures() < 2)?;
        if !self.state.knows(Fact::IsArray(object)) {
            let is_array = self.has_flags(value, Header::TYPE_MASK, Type::Array as u32);
            self.guard(is_array, Reason::OtherShape);
            self.state.learn(Fact::IsArray(object), Val::Unset);
        }
        Some(value)
    }

    pub(super) fn append(&mut self, array: Val, items: Vec<Val>) {
        if let Val::Tagged(array) = self.state.resolve(array) {
            // No guard may come between two pushes, and the frame has only just made the array.
            self.state.learn(Fact::NotFrozen(array), Val::Unset);
        }
        items.into_iter().for_each(|item| self.array_push(array, item));
    }
}
