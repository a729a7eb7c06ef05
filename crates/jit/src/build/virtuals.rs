//! Objects that are allocated only when something outside the graph could see them.

use super::emit::Operand;
use super::state::{Fact, Virtual};
use super::{Builder, SLOT};
use crate::graph::{Arith, Op, Ssa, Ty, Width};
use crate::site::{Val, VirtualKind};
use balas_vm::heap::cell_size;
use balas_vm::{Array, Code, Header, Object, Proc, ShapeId, Type, Value};
use std::rc::Rc;

impl Builder<'_> {
    pub(super) fn new_virtual(&mut self, kind: VirtualKind, fields: Vec<Val>) -> Val {
        match kind {
            VirtualKind::Object { shape, .. } => _ = self.built.shapes.insert(shape),
            VirtualKind::Closure { code, .. } => _ = self.root(code),
            VirtualKind::Array | VirtualKind::Hash { .. } | VirtualKind::Jump { .. } => {}
        }
        self.virtuals_made += 1;
        let (id, origin) = (self.virtuals_made, self.place_key());
        Rc::make_mut(&mut self.state.virtuals).push(Virtual { id, origin, kind, fields, escaped: None }.into());
        Val::Virtual(id)
    }

    pub(super) fn new_closure(&mut self, code: Code, lambda: bool) -> Val {
        self.new_virtual(VirtualKind::Closure { code, lambda }, vec![Val::Env(self.depth() as u16)])
    }

    /// The object that `value` is, if it is still virtual.
    pub(super) fn as_virtual(&self, value: Val) -> Option<&Virtual> {
        if let Val::Virtual(id) = self.state.resolve(value) { Some(self.state.object(id)) } else { None }
    }

    /// Whether `value` may go in a field of the virtual `owner`. Virtual objects form no cycles.
    pub(super) fn may_contain(&self, owner: u32, value: Val) -> bool {
        self.as_virtual(value)
            .is_none_or(|inner| inner.id != owner && inner.fields.iter().all(|&field| self.may_contain(owner, field)))
    }

    /// A cell with a header. The rest must be written before anything else is allocated.
    pub(super) fn allocate(&mut self, size: usize, flags: u32, shape: ShapeId, class: Value) -> Ssa {
        let op = Op::Allocate { size: cell_size(size) as u32, cursor: self.vm.heap.bump_cursor(size) as usize };
        let object = self.emit(op, Ty::Heap, &[]);
        self.initialize(Width::Word, object, 0, (u64::from(shape.0) << 32 | u64::from(flags)) as i64);
        self.initialize(Width::Word, object, Header::CLASS, class);
        object
    }

    pub(super) fn initialize_all(&mut self, object: Ssa, offset: usize, words: &[Ssa]) {
        words
            .iter()
            .enumerate()
            .for_each(|(index, &word)| self.initialize(Width::Word, object, offset + index * SLOT, word));
    }

    pub(super) fn materialize(&mut self, id: u32) -> Ssa {
        let Virtual { kind, fields, escaped, .. } = self.state.object(id).clone();
        let words: Vec<Ssa> = fields.iter().filter(|_| escaped.is_none()).map(|&field| self.tagged(field)).collect();
        // A closure's environment may have a local that holds this very object.
        if let Some(object) = self.state.object(id).escaped {
            return object;
        }
        let (shape, flags, size) = match kind {
            VirtualKind::Jump { is_break } => {
                let arguments = [words[0], words[1], usize::from(is_break).ssa(self)];
                let jump = self.call_leaf(crate::runtime::new_jump as _, Ty::Heap, &arguments);
                return *self.state.object_mut(id).escaped.insert(jump);
            }
            VirtualKind::Hash { flagged } => {
                let pairs: Vec<Val> = words.iter().map(|&word| Val::Tagged(word)).collect();
                let arguments = [self.buffer(&pairs), pairs.len().ssa(self), usize::from(flagged).ssa(self)];
                let hash = self.call_leaf(crate::runtime::new_symbol_hash as _, Ty::Heap, &arguments);
                self.state.learn(Fact::Shape(hash, ShapeId::HASH), Val::Unset);
                return *self.state.object_mut(id).escaped.insert(hash);
            }
            VirtualKind::Object { shape, flags } => {
                (shape, flags, Object::SLOTS + self.vm.shapes.capacity(shape) * SLOT)
            }
            VirtualKind::Array => {
                let capacity = if words.is_empty() { Array::EMPTY_CAPACITY } else { words.len() };
                (ShapeId::ARRAY, Type::Array as u32, Array::INLINE + capacity * SLOT)
            }
            VirtualKind::Closure { lambda, .. } => {
                (ShapeId::PROC, Header::PROC | if lambda { Proc::LAMBDA } else { 0 }, Proc::SIZE)
            }
        };
        let object = self.allocate(size, flags, shape, self.vm.shapes.class(shape).into());
        match kind {
            VirtualKind::Object { .. } | VirtualKind::Hash { .. } | VirtualKind::Jump { .. } => {
                self.initialize_all(object, Object::SLOTS, &words)
            }
            VirtualKind::Array => {
                let elements = self.arith(Arith::Add, object, Array::INLINE);
                self.initialize(Width::Word, object, Array::LEN, words.len());
                self.initialize(Width::Word, object, Array::CAPACITY, (cell_size(size) - Array::INLINE) / SLOT);
                self.initialize(Width::Word, object, Array::ELEMENTS, elements);
                self.initialize_all(object, Array::INLINE, &words);
            }
            VirtualKind::Closure { code, .. } => {
                self.initialize(Width::Word, object, Proc::CODE, Value::from(code));
                self.initialize_all(object, Proc::ENV, &words);
            }
        }
        self.state.object_mut(id).escaped = Some(object);
        self.state.learn(Fact::Shape(object, shape), Val::Unset);
        if flags & Header::FROZEN == 0 {
            self.state.learn(Fact::NotFrozen(object), Val::Unset);
        }
        object
    }
}
