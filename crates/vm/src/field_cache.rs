//! Where objects of a shape keep a field, for the places that see too many shapes to remember it themselves.

use crate::*;
use alloc::boxed::Box;
use core::cell::Cell;

/// Compiled code knows this layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FieldHint {
    pub key: u64,
    /// The shape that writing the field at `offset` leaves. It is the same one if the field is there to be
    /// read, and [`ShapeId::NONE`] if there is more to a write than that.
    pub next: ShapeId,
    /// In bytes from the start of the object.
    pub offset: u16,
    pub(crate) index: u16,
}

impl FieldHint {
    pub(crate) const ABSENT: u16 = u16::MAX;
    const EMPTY: FieldHint = FieldHint { key: u64::MAX, next: ShapeId::NONE, offset: 0, index: FieldHint::ABSENT };

    #[inline(always)]
    pub fn key(shape: ShapeId, name: Name) -> u64 {
        u64::from(name.0) << 32 | u64::from(shape.0)
    }

    /// A hint's slot is this, exclusive-or the shape.
    #[inline(always)]
    pub fn spread(name: Name) -> usize {
        name.0.wrapping_mul(0x9e37_79b9) as usize >> 16
    }
}

/// Direct-mapped, and tiny until there are many shapes.
pub(crate) struct FieldCache(Box<[Cell<FieldHint>]>);

impl FieldCache {
    pub const FULL_SIZE: usize = if cfg!(target_pointer_width = "64") { 4096 } else { 16 };

    pub fn new() -> FieldCache {
        FieldCache(alloc::vec![Cell::new(FieldHint::EMPTY); 16].into())
    }

    /// From then on it does not move.
    pub fn grow(&mut self) -> &[Cell<FieldHint>] {
        if self.0.len() < FieldCache::FULL_SIZE {
            self.0 = alloc::vec![Cell::new(FieldHint::EMPTY); FieldCache::FULL_SIZE].into();
        }
        &self.0
    }

    #[inline(always)]
    pub fn slot(&self, shape: ShapeId, name: Name) -> &Cell<FieldHint> {
        &self.0[(shape.0 as usize ^ FieldHint::spread(name)) & (self.0.len() - 1)]
    }

    pub fn clear(&mut self) {
        self.0.fill(Cell::new(FieldHint::EMPTY));
    }
}
