//! Finding a key: by identity or by bytes where that settles it, and otherwise through `eql?`.

use super::{Entry, Hash, LINEAR};
use crate::{Name, Result, ShapeId, Str, Value, Vm};

impl Hash {
    #[inline(always)]
    pub(super) fn hash_key(self, vm: &mut Vm, key: Value) -> Result<u64> {
        if self.is_by_identity() { Ok(vm.identity_hash(key)) } else { vm.hash_of(key) }
    }

    /// The position of the entry whose key is the very value `key`.
    #[inline(always)]
    fn find_identical(self, hash: u64, key: Value) -> Option<usize> {
        let (entries, index) = (self.entries(), self.index());
        if index.is_empty() {
            return entries.iter().position(|entry| entry.key == key);
        }
        let mut slot = hash as usize;
        loop {
            let position = index[slot & (index.len() - 1)].checked_sub(1)? as usize;
            if entries[position].key == key {
                return Some(position);
            }
            slot += 1;
        }
    }

    /// The position of the entry whose key is a String equal to `key`.
    #[inline(always)]
    fn find_string(self, hash: u64, key: Str) -> Option<usize> {
        let (entries, index) = (self.entries(), self.index());
        let is_key = |entry: &Entry| {
            entry.hash == hash && (entry.key == key.into() || entry.key.cast().is_some_and(|own| key.equals(own)))
        };
        if index.is_empty() {
            return entries.iter().position(is_key);
        }
        let slots = (hash as usize..).map(|slot| index[slot & (index.len() - 1)]);
        slots.map_while(|slot| (slot as usize).checked_sub(1)).find(|&position| is_key(&entries[position]))
    }

    /// Looks up an immediate or a plain String, which runs no Ruby code. `hash` gives its built-in hash.
    #[inline(always)]
    pub fn get_plain(self, vm: &Vm, key: Value, hash: impl FnOnce() -> u64) -> Option<Value> {
        let position = match key.cast::<Str>() {
            Some(_) if self.is_by_identity() => self.find_identical(vm.identity_hash(key), key),
            Some(text) => self.find_string(hash(), text),
            None => self.find_identical(if self.capacity() > LINEAR { hash() } else { 0 }, key),
        };
        position.map(|position| self.entries()[position].value)
    }

    #[inline(always)]
    pub(super) fn find(self, vm: &mut Vm, hash: u64, key: Value) -> Result<Option<usize>> {
        // The two zeros are the only immediates that are equal and not identical.
        if !key.is_heap() && key.as_immediate_float() != Some(0.0) || self.is_by_identity() {
            return Ok(self.find_identical(hash, key));
        }
        match key.cast::<Str>().filter(|_| key.shape() == ShapeId::STRING) {
            Some(text) => Ok(self.find_string(hash, text)),
            None => self.find_by_calls(vm, hash, key),
        }
    }

    #[inline(never)]
    fn find_by_calls(self, vm: &mut Vm, hash: u64, key: Value) -> Result<Option<usize>> {
        // `eql?` may change the table, so each step reads it afresh.
        for step in 0.. {
            let position = match self.index() {
                [] => step,
                index => (index[(hash as usize).wrapping_add(step) & (index.len() - 1)] as usize).wrapping_sub(1),
            };
            let Some(&entry) = self.entries().get(position) else { break };
            if entry.hash == hash && entry.key != Value::UNDEF && vm.eql(key, entry.key)? {
                return Ok(self.entries().get(position).filter(|now| now.key == entry.key).map(|_| position));
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn get(self, vm: &mut Vm, key: Value) -> Result<Option<Value>> {
        let hash = self.hash_key(vm, key)?;
        Ok(self.find(vm, hash, key)?.map(|position| self.entries()[position].value))
    }

    /// Looks a symbol up, which runs no Ruby code.
    #[inline]
    pub fn get_symbol(self, vm: &Vm, name: Name) -> Option<Value> {
        let key = Value::symbol(name);
        self.find_identical(vm.identity_hash(key), key).map(|position| self.entries()[position].value)
    }

    /// `self[key]`, through the `default` method when the key is absent.
    #[inline]
    pub fn fetch_or_default(self, vm: &mut Vm, key: Value) -> Result<Value> {
        match self.get(vm, key)? {
            Some(value) => Ok(value),
            None if !self.default_is_proc() && vm.has_builtin_default(self) => Ok(self.default()),
            None => vm.call(self.into(), Name::DEFAULT, &[key]),
        }
    }
}
