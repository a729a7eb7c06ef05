//! The conservative scan of stacks.

use super::page::Content;
use super::space::Space;
use crate::shape::Shapes;
use crate::symbol::Symbols;
use crate::{Header, Name, Set, ShapeId, Value};
use alloc::vec::Vec;

/// Something that a stack keeps alive.
#[derive(Clone, Copy)]
pub(super) enum Root {
    Object(Value),
    Buffer(usize),
    /// A run of a buffer's slots, so that a long array takes no room in the list.
    Values {
        first: *const Value,
        count: usize,
    },
}

/// What the words on stacks point to. Gathered before any mark changes.
pub(crate) struct StackHits<'a> {
    pub(super) space: &'a Space,
    pub(super) hits: Vec<Root>,
    pub(super) scanned_buffers: Set<usize>,
    /// In a major collection. Names and shapes are numbers, which Rust may keep in any form.
    pub(super) numbered: Option<(&'a Symbols, &'a Shapes)>,
}

impl StackHits<'_> {
    pub fn count(&self) -> usize {
        self.hits.len()
    }

    pub fn forget_buffers(&mut self) {
        self.scanned_buffers.clear();
    }

    /// # Safety
    /// `start..end` is readable and word-aligned.
    pub unsafe fn scan(&mut self, start: usize, end: usize) {
        for address in (start..end).step_by(size_of::<usize>()) {
            // Volatile, because the words may be uninitialised as far as Rust knows.
            let word = unsafe { (address as *const usize).read_volatile() };
            if let Some((symbols, shapes)) = self.numbered {
                for number in [word as u32, (word as u64 >> 32) as u32, (word >> 8) as u32] {
                    symbols.mark(Name(number));
                    shapes.mark(ShapeId(number));
                }
            }
            let Some(hit) = self.space.find(word) else { continue };
            self.hits.push(match hit.content {
                Content::Objects => Root::Object(Value::from_pointer(hit.start as *mut Header)),
                Content::Bytes | Content::Values => Root::Buffer(hit.start),
            });
            // Rust may keep a slice of an array and forget the array.
            if hit.content == Content::Values && self.scanned_buffers.insert(hit.start) {
                unsafe { self.scan_buffer(hit.start as *const Value, hit.size / size_of::<Value>()) };
            }
        }
    }

    /// Notes the runs of slots that hold values. The others hold what is left of dead ones, or a table's own numbers.
    ///
    /// # Safety
    /// The slots are readable.
    unsafe fn scan_buffer(&mut self, slots: *const Value, len: usize) {
        let mut count = 0;
        for index in 0..=len {
            let is_value = index < len && {
                let value = unsafe { slots.add(index).read_volatile() };
                !value.is_heap() || self.space.object_at(value.bits()).is_some()
            };
            if !is_value && count > 0 {
                self.hits.push(Root::Values { first: slots.wrapping_add(index - count), count });
            }
            count = if is_value { count + 1 } else { 0 };
        }
    }
}
