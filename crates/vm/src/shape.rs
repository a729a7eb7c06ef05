//! Shapes. A shape names a class, an inline capacity and an ordered list of fields, so one compare
//! of an object's header guards both method dispatch and field offsets.

use crate::field_cache::{FieldCache, FieldHint};
use crate::{Builtin, Liveness, Module, Name};
use alloc::vec::Vec;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ShapeId(pub u32);

impl ShapeId {
    /// Matches no object, so a zeroed cache misses.
    pub const NONE: ShapeId = ShapeId(0);
    /// Of objects that Ruby code cannot see.
    pub const HIDDEN: ShapeId = ShapeId(1);
    pub const NIL: ShapeId = ShapeId(2);
    pub const TRUE: ShapeId = ShapeId(3);
    pub const FALSE: ShapeId = ShapeId(4);
    pub const SMALL_INTEGER: ShapeId = ShapeId(5);
    pub const BIG_INTEGER: ShapeId = ShapeId(6);
    pub const FLOAT: ShapeId = ShapeId(7);
    pub const SYMBOL: ShapeId = ShapeId(8);
    pub const STRING: ShapeId = ShapeId(9);
    pub const ARRAY: ShapeId = ShapeId(10);
    pub const HASH: ShapeId = ShapeId(11);
    pub const PROC: ShapeId = ShapeId(12);

    /// The shapes that are the same in every VM, with their classes.
    pub(crate) const FIXED: [(ShapeId, Builtin); 11] = [
        (ShapeId::NIL, Builtin::NilClass),
        (ShapeId::TRUE, Builtin::TrueClass),
        (ShapeId::FALSE, Builtin::FalseClass),
        (ShapeId::SMALL_INTEGER, Builtin::Integer),
        (ShapeId::BIG_INTEGER, Builtin::Integer),
        (ShapeId::FLOAT, Builtin::Float),
        (ShapeId::SYMBOL, Builtin::Symbol),
        (ShapeId::STRING, Builtin::String),
        (ShapeId::ARRAY, Builtin::Array),
        (ShapeId::HASH, Builtin::Hash),
        (ShapeId::PROC, Builtin::Proc),
    ];

    pub fn is_visible(self) -> bool {
        self != ShapeId::HIDDEN
    }
}

/// Where a field's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In the object's own slot with this index.
    Inline(u16),
    /// At `index` in the buffer that the object's last slot, `link`, points to.
    Outside { link: u16, index: u16 },
}

#[derive(Clone)]
struct Shape {
    class: Option<Module>,
    parent: ShapeId,
    /// The last field's name.
    name: Name,
    count: u16,
    capacity: u16,
    /// No object has had this shape and then another.
    stable: bool,
    /// Reached by the major collection under way.
    marked: core::cell::Cell<bool>,
    children: SmallVec<(Name, ShapeId), 2>,
}

impl Shape {
    fn root(class: Option<Module>, capacity: usize) -> Shape {
        let capacity = capacity as u16;
        Shape {
            class,
            parent: ShapeId::NONE,
            name: Name::EMPTY,
            count: 0,
            capacity,
            stable: true,
            marked: false.into(),
            children: SmallVec::new(),
        }
    }
}

pub struct Shapes {
    all: Vec<Shape>,
    free: Vec<ShapeId>,
    hints: FieldCache,
}

impl Shapes {
    /// Objects with more fields, or shapes with more successors, keep the rest in a dictionary.
    const MAX_FIELDS: usize = 512;
    const MAX_CHILDREN: usize = 64;

    pub(crate) fn footprint(&self) -> usize {
        size_of_val(&*self.all)
    }

    pub(crate) fn new() -> Shapes {
        Shapes {
            all: alloc::vec![Shape::root(None, 0); ShapeId::PROC.0 as usize + 1],
            free: Vec::new(),
            hints: FieldCache::new(),
        }
    }

    #[inline(always)]
    fn get(&self, shape: ShapeId) -> &Shape {
        &self.all[shape.0 as usize]
    }

    fn add(&mut self, shape: Shape) -> ShapeId {
        if let Some(id) = self.free.pop() {
            self.all[id.0 as usize] = shape;
            return id;
        }
        self.all.push(shape);
        if self.all.len() == 96 {
            self.hints.grow();
        }
        ShapeId(self.all.len() as u32 - 1)
    }

    pub(crate) fn add_root(&mut self, class: Module, capacity: usize) -> ShapeId {
        self.add(Shape::root(Some(class), capacity))
    }

    pub(crate) fn fix(&mut self, shape: ShapeId, class: Module) {
        self.all[shape.0 as usize].class = Some(class);
    }

    #[inline(always)]
    pub(crate) fn try_class(&self, shape: ShapeId) -> Option<Module> {
        self.get(shape).class
    }

    /// The class, singleton or not, of objects with this shape.
    #[inline(always)]
    pub fn class(&self, shape: ShapeId) -> Module {
        self.try_class(shape).expect("hidden objects do not reach Ruby code")
    }

    /// How many fields objects of this shape have.
    #[inline(always)]
    pub fn count(&self, shape: ShapeId) -> usize {
        self.get(shape).count as usize
    }

    /// How many slots follow the header. Zero for objects that are not plain.
    #[inline(always)]
    pub fn capacity(&self, shape: ShapeId) -> usize {
        self.get(shape).capacity as usize
    }

    /// The names of the fields, last first.
    pub fn names(&self, shape: ShapeId) -> impl Iterator<Item = Name> {
        let lineage = core::iter::successors(Some(self.get(shape)), |shape| Some(self.get(shape.parent)));
        lineage.take(self.count(shape)).map(|shape| shape.name)
    }

    #[inline]
    pub fn index_of(&self, shape: ShapeId, name: Name) -> Option<usize> {
        Some(self.hint(shape, name).index).filter(|&index| index != FieldHint::ABSENT).map(usize::from)
    }

    #[inline(always)]
    pub(crate) fn hint(&self, shape: ShapeId, name: Name) -> FieldHint {
        let hint = self.hints.slot(shape, name).get();
        if hint.key == FieldHint::key(shape, name) { hint } else { self.renew_hint(shape, name) }
    }

    #[inline(never)]
    pub(crate) fn renew_hint(&self, shape: ShapeId, name: Name) -> FieldHint {
        let index = self.names(shape).position(|field| field == name).map(|from_end| self.count(shape) - 1 - from_end);
        let written =
            index.map(|index| (shape, index)).or_else(|| Some((self.successor(shape, name)?, self.count(shape))));
        let (next, offset) = match written.map(|(next, index)| (next, self.place(next, index))) {
            Some((next, Place::Inline(slot))) => {
                (next, crate::Object::SLOTS + usize::from(slot) * size_of::<crate::Value>())
            }
            _ => (ShapeId::NONE, 0),
        };
        let index = index.map_or(FieldHint::ABSENT, |index| index as u16);
        let hint = FieldHint { key: FieldHint::key(shape, name), next, offset: offset as u16, index };
        self.hints.slot(shape, name).set(hint);
        hint
    }

    /// The hints, for compiled code to probe. They stay at this address.
    pub fn hint_table(&mut self) -> &[core::cell::Cell<FieldHint>] {
        self.hints.grow()
    }

    #[inline(always)]
    pub fn place(&self, shape: ShapeId, index: usize) -> Place {
        let (Shape { count, capacity, .. }, index) = (self.get(shape), index as u16);
        if count <= capacity || index < capacity - 1 {
            Place::Inline(index)
        } else {
            Place::Outside { link: capacity - 1, index: index - (capacity - 1) }
        }
    }

    /// Whether the last field is a dictionary of further ones.
    pub fn is_dictionary(&self, shape: ShapeId) -> bool {
        self.count(shape) > 0 && self.get(shape).name == Name::EMPTY
    }

    pub fn is_stable(&self, shape: ShapeId) -> bool {
        self.get(shape).stable
    }

    /// Whether it was stable until now.
    pub(crate) fn destabilize(&mut self, shape: ShapeId) -> bool {
        core::mem::take(&mut self.all[shape.0 as usize].stable)
    }

    /// The shape that adding `name` has led objects to before.
    pub fn successor(&self, shape: ShapeId, name: Name) -> Option<ShapeId> {
        self.get(shape).children.iter().find(|child| child.0 == name && !self.is_stable(shape)).map(|child| child.1)
    }

    /// The shape with `name` added, unless it is time for a dictionary.
    pub fn with_field(&mut self, shape: ShapeId, name: Name) -> Option<ShapeId> {
        let known = self.get(shape).children.iter().any(|child| child.0 == name);
        let crowded = self.count(shape) >= Shapes::MAX_FIELDS || self.get(shape).children.len() >= Shapes::MAX_CHILDREN;
        (known || !crowded && !self.is_dictionary(shape)).then(|| self.child(shape, name))
    }

    pub(crate) fn child(&mut self, shape: ShapeId, name: Name) -> ShapeId {
        let parent = self.get(shape);
        if let Some(&(_, child)) = parent.children.iter().find(|child| child.0 == name) {
            return child;
        }
        let Shape { class, count, capacity, .. } = *parent;
        let child = self.add(Shape {
            class,
            parent: shape,
            name,
            count: count + 1,
            capacity,
            stable: true,
            marked: false.into(),
            children: SmallVec::new(),
        });
        self.all[shape.0 as usize].children.push((name, child));
        child
    }

    /// Marks a shape and those that lead to it. Any number may be given.
    #[inline]
    pub(crate) fn mark(&self, mut id: ShapeId) {
        while let Some(shape) = self.all.get(id.0 as usize).filter(|shape| !shape.marked.get()) {
            shape.marked.set(true);
            id = shape.parent;
        }
    }

    /// Frees the shapes that nothing has, and marks the names of the rest. A class keeps its roots.
    pub(crate) fn prune(&mut self, live: &Liveness, symbols: &crate::symbol::Symbols) {
        self.hints.clear();
        for (id, shape) in self.all.iter_mut().enumerate() {
            let is_used = shape.marked.take() || shape.count == 0;
            if shape.class.is_some_and(|class| !is_used || !live.is_live(class)) {
                *shape = Shape::root(None, 0);
                self.free.push(ShapeId(id as u32));
            }
            symbols.mark(shape.name);
        }
        for id in 0..self.all.len() {
            let mut children = core::mem::take(&mut self.all[id].children);
            children.retain(|child| self.try_class(child.1).is_some());
            self.all[id].children = children;
        }
    }
}
