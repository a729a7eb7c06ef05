//! Ranges, which are plain objects with three fixed fields.

use crate::*;

impl Vm {
    pub fn new_range(&mut self, begin: Value, end: Value, exclusive: bool) -> Result<Value> {
        let comparable = begin.is_small() && end.is_small() || begin.is_nil() || end.is_nil();
        if !comparable && self.call(begin, Name::CMP, &[end])?.is_nil() {
            return Err(self.error(Builtin::ArgumentError, "bad value for range"));
        }
        let class = self.class(Builtin::Range);
        let range = self.allocate_plain(class);
        [begin, end, exclusive.into()].into_iter().enumerate().for_each(|(index, value)| range.set(self, index, value));
        self.freeze(range);
        Ok(range.into())
    }

    /// The begin, end and exclusiveness of a Range.
    #[inline]
    pub fn range_parts(&self, value: Value) -> Option<(Value, Value, bool)> {
        let range = value.cast::<Object>().filter(|range| range.header().type_code() == Type::Struct)?;
        let is_range = self.is_a(value, self.roots.core[Builtin::Range as usize]?);
        is_range.then(|| (range.get(self, 0), range.get(self, 1), range.get(self, 2).is_truthy()))
    }
}
