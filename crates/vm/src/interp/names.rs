//! The general path of the instructions that reach fields, constants and globals, which also fills
//! their caches.

use super::Seen;
use crate::exec::code::Side;
use crate::module::constants::ConstantScope;
use crate::shape::{Place, ShapeId};
use crate::*;

const ABSENT: u32 = u32::MAX;

impl Side {
    /// Where a field instruction last found its field, or `None` if the object lacked it.
    #[inline(always)]
    pub(super) fn place(&self) -> Option<Place> {
        match self.data[0].get() {
            index @ ..=0xffff => Some(Place::Inline(index as u16)),
            ABSENT => None,
            bits => Some(Place::Outside { link: (bits >> 16) as u16 - 1, index: bits as u16 }),
        }
    }

    /// The shape that a `set_field` leaves its object with.
    #[inline(always)]
    pub(super) fn next_shape(&self) -> ShapeId {
        ShapeId(self.data[1].get())
    }

    fn set_place(&self, shape: ShapeId, place: Option<Place>, next: ShapeId) {
        self.word.set(shape.0);
        self.data[1].set(next.0);
        self.data[0].set(match place {
            Some(Place::Inline(index)) => index.into(),
            Some(Place::Outside { link, index }) => u32::from(link + 1) << 16 | u32::from(index),
            None => ABSENT,
        });
    }
}

impl Vm {
    /// Adds `shape` to the profile of a field instruction that is about to miss its cache.
    fn note_shape(&mut self, code: Code, pc: usize, shape: ShapeId, cacheable: bool) {
        let last = ShapeId(code.side(pc).word.get());
        if cacheable && last == ShapeId::NONE && code.field_shapes.is_empty() {
            return self.heap.touch(code.into());
        }
        let known = |shapes: &smallvec::SmallVec<ShapeId, 4>| shapes.spilled() || shapes.contains(&shape);
        if !code.field_shapes.get(&(pc as u32)).is_some_and(known) {
            let shapes = code.edit(self).field_shapes.entry(pc as u32).or_default();
            shapes.extend(
                [last, shape].into_iter().filter(|&seen| seen != ShapeId::NONE).collect::<alloc::vec::Vec<_>>(),
            );
            shapes.sort_unstable();
            shapes.dedup();
        }
    }

    #[inline(never)]
    pub fn read_field(&mut self, code: Code, pc: usize, this: Value, name: Name) -> Value {
        let shape = this.shape();
        let cacheable = this.is::<Object>() && !self.shapes.is_dictionary(shape);
        self.note_shape(code, pc, shape, cacheable);
        let Some(object) = this.cast::<Object>().filter(|_| cacheable) else {
            return self.field(this, name).unwrap_or_default();
        };
        let index = self.shapes.index_of(shape, name);
        code.side(pc).set_place(shape, index.map(|index| self.shapes.place(shape, index)), shape);
        index.map_or(Value::NIL, |index| object.get(self, index))
    }

    #[inline(never)]
    pub fn write_field(&mut self, code: Code, pc: usize, this: Value, name: Name, value: Value) -> Result<()> {
        let shape = this.shape();
        self.set_field(this, name, value)?;
        let next = this.shape();
        let place = self.shapes.index_of(next, name).map(|index| self.shapes.place(next, index));
        // Adding a field outside the object may need a new buffer, so only the general path does it.
        let place = place.filter(|place| next == shape || matches!(place, Place::Inline(_)));
        self.note_shape(code, pc, shape, place.is_some());
        if place.is_some() {
            code.side(pc).set_place(shape, place, next);
        }
        Ok(())
    }

    fn cache_name(&mut self, code: Code, pc: usize, name: Name, word: u32, value: Value) {
        code.side(pc).word.set(word);
        code.side(pc).set_value(self, code, value);
        self.heap.touch(code.into());
        self.heap.tenure(code.into());
        self.caches.name_sites.entry(name).or_default().insert((code, pc as u32));
    }

    #[inline(never)]
    pub fn lexical_constant(&mut self, code: Code, pc: usize, name: Name) -> Result<Value> {
        let (value, cacheable) = match name {
            Name::RUNTIME if code.unit.is_core() => (self.class(Builtin::Runtime).into(), true),
            _ => self.read_constant(ConstantScope::Lexical(code.lexical), name)?,
        };
        if cacheable {
            self.cache_name(code, pc, name, Seen::FILLED.bits(), value);
        }
        Ok(value)
    }

    #[inline(never)]
    pub fn scoped_constant(&mut self, code: Code, pc: usize, scope: Value, name: Name) -> Result<Value> {
        let Some(module) = scope.cast::<Module>() else {
            let message = alloc::format!("{} is not a class/module", self.inspect_safely(scope));
            return Err(self.error(Builtin::TypeError, message));
        };
        let (value, cacheable) = self.read_constant(ConstantScope::Qualified(module), name)?;
        // Only a module with its own singleton class is told apart by its shape.
        if cacheable && !module.is_class() {
            self.singleton_class(scope)?;
        }
        if cacheable && self.existing_singleton(scope).is_some() {
            self.cache_name(code, pc, name, scope.shape().0, value);
        }
        Ok(value)
    }

    #[inline]
    pub fn global_at(&mut self, code: Code, pc: usize, name: Name) -> Gc<Global> {
        // SAFETY: stored below.
        unsafe { code.side(pc).record() }.unwrap_or_else(|| {
            let global = self.global(name);
            if !self.is_guarded() {
                self.cache_name(code, pc, name, Seen::FILLED.bits(), global.into());
            }
            global
        })
    }

    #[inline]
    pub fn read_global(&mut self, code: Code, pc: usize, name: Name) -> Result<Value> {
        let global = self.global_at(code, pc, name);
        self.check_shared(crate::guard::SharedAccess::Global(name))?;
        if !global.is_defined() && !code.unit.is_core() {
            self.warn_verbose(alloc::format!("global variable '{}' not initialized", self.name_text(name)))?;
        }
        global.read(self)
    }
}
