//! What ObjectSpace asks of the heap.

use super::page::Content;
use crate::{Array, Value, Vm};
use alloc::vec::Vec;
use core::mem::replace;

impl Vm {
    /// The bytes of an object's cell and of the buffers that it points to.
    pub fn footprint(&self, object: Value) -> usize {
        let space = &self.heap.space;
        let Some(cell) = space.find(object.address()).filter(|_| object.is_heap()) else { return 0 };
        // Past its first words, a string's cell holds text.
        let words = if object.is::<crate::Str>() { 4 } else { cell.size / size_of::<usize>() };
        // SAFETY: the words are inside the cell.
        let words = unsafe { core::slice::from_raw_parts(cell.start as *const usize, words) };
        let mut buffers: Vec<_> = words.iter().filter_map(|&word| space.find(word)).collect();
        buffers.retain(|hit| hit.content != Content::Objects);
        buffers.dedup_by_key(|hit| hit.start);
        let foreign = self.heap.foreign_hooks.map_or(0, |hooks| (hooks.size)(object));
        cell.size + buffers.iter().map(|hit| hit.size).sum::<usize>() + foreign
    }

    /// Every object that Ruby code can see and `wanted` accepts.
    pub fn all_objects(&mut self, wanted: impl Fn(Value) -> bool) -> Array {
        self.collect(true);
        let objects = self.heap.space.marked_objects();
        // An extension hides an object by clearing its class.
        let has_class = |object: &Value| object.header().is_some_and(|header| header.class_word() != Value::FALSE);
        let objects = objects.filter(|&object| object.shape().is_visible()).filter(has_class);
        let objects: Vec<Value> = objects.filter(|&object| wanted(object)).collect();
        let disabled = replace(&mut self.heap.disabled, true);
        let array = Array::from_slice(self, &objects);
        self.heap.disabled = disabled;
        array
    }
}
