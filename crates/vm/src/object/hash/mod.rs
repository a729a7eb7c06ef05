//! Hash storage: entries in insertion order, searched linearly when few and through an index when many.
//!
//! Nothing here checks whether a hash is frozen: methods call [`Vm::check_frozen`] first.

mod key;
mod lookup;

use super::{Header, Type, handle};
use crate::heap::{Content, cell_size};
use crate::shape::ShapeId;
use crate::{Array, Builtin, Marker, Module, Name, Result, Str, Value, Vm};
use core::cell::Cell;
use core::mem::offset_of;

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    hash: u64,
    /// [`Value::UNDEF`] once deleted.
    key: Value,
    value: Value,
}

#[repr(C)]
pub struct Layout {
    header: Header,
    len: Cell<u32>,
    /// Entries written so far, deleted ones included.
    used: Cell<u32>,
    capacity: Cell<u32>,
    /// No entry before this one is live, which keeps `shift` cheap.
    first: Cell<u32>,
    /// Beyond [`LINEAR`] entries, twice as many index slots follow them. A slot is zero, or an
    /// entry's position plus one.
    entries: Cell<*mut Entry>,
    default: Cell<Value>,
}

handle! {
    /// A Ruby Hash, or an instance of a subclass.
    Hash(Layout), Header::TYPE_MASK, Type::Hash as u32
}

const LINEAR: usize = 8;
/// The capacity of `{}`, which is usually about to be filled.
const EMPTY_CAPACITY: usize = 3;
const BY_IDENTITY: u32 = 1 << 12;
const RUBY2_KEYWORDS: u32 = 1 << 14;
const ITERATION_MASK: u32 = !(Hash::ITERATION - 1);

impl Hash {
    pub const LEN: usize = offset_of!(Layout, len);
    pub const USED: usize = offset_of!(Layout, used);
    pub const ENTRIES: usize = offset_of!(Layout, entries);
    pub const DEFAULT: usize = offset_of!(Layout, default);
    pub const ENTRY_SIZE: usize = size_of::<Entry>();
    pub const ENTRY_KEY: usize = offset_of!(Entry, key);
    pub const ENTRY_VALUE: usize = offset_of!(Entry, value);
    pub const DEFAULT_IS_PROC: u32 = 1 << 13;
    /// The top bits of the flags count the iterations under way.
    pub const ITERATION: u32 = 1 << 16;

    pub fn new(vm: &mut Vm) -> Hash {
        Hash::with_capacity(vm, EMPTY_CAPACITY)
    }

    /// For a capacity that is bounded by data already in memory.
    #[inline]
    pub fn with_capacity(vm: &mut Vm, capacity: usize) -> Hash {
        let header = Header::new(Type::Hash as u32, ShapeId::HASH, vm.essential(Builtin::Hash).into());
        Hash::allocate(vm, header, capacity)
    }

    pub fn with_class(vm: &mut Vm, class: Module) -> Hash {
        let header = vm.header_for(Some(class), Type::Hash as u32);
        Hash::allocate(vm, header, EMPTY_CAPACITY)
    }

    #[inline(always)]
    fn allocate(vm: &mut Vm, header: Header, capacity: usize) -> Hash {
        let inline = if capacity <= LINEAR { capacity } else { 0 };
        let cell = vm.allocate_cell::<Layout>(cell_size(size_of::<Layout>() + inline * size_of::<Entry>()));
        // SAFETY: the cell is fresh, and its entries follow the layout.
        unsafe {
            cell.write(Layout {
                header,
                len: 0.into(),
                used: 0.into(),
                capacity: (inline as u32).into(),
                first: 0.into(),
                entries: cell.add(1).cast::<Entry>().as_ptr().into(),
                default: Value::NIL.into(),
            });
        }
        let hash = Hash(cell);
        if capacity > LINEAR {
            hash.rebuild(vm, capacity);
        }
        hash
    }

    /// A literal's keys and values, alternating.
    pub fn from_pairs(vm: &mut Vm, pairs: &[Value]) -> Result<Hash> {
        let hash = if pairs.is_empty() { Hash::new(vm) } else { Hash::with_capacity(vm, pairs.len() / 2) };
        pairs.as_chunks::<2>().0.iter().try_for_each(|pair| hash.insert(vm, pair[0], pair[1]))?;
        Ok(hash)
    }

    /// As `from_pairs`, for keys that are distinct symbols.
    #[inline]
    pub fn from_symbol_pairs(vm: &mut Vm, pairs: &[Value]) -> Hash {
        let hash = Hash::with_capacity(vm, if pairs.is_empty() { EMPTY_CAPACITY } else { pairs.len() / 2 });
        for pair in pairs.as_chunks::<2>().0 {
            hash.link(Entry { hash: vm.identity_hash(pair[0]), key: pair[0], value: pair[1] });
        }
        vm.heap.touch(hash.into());
        hash
    }

    /// A Hash with the same entries and way of comparing, and no default.
    pub fn copy(self, vm: &mut Vm) -> Hash {
        let copy = Hash::with_capacity(vm, self.len());
        copy.replace(vm, self);
        copy
    }

    /// As `copy`, with the same class and default.
    pub(crate) fn duplicate(self, vm: &mut Vm) -> Hash {
        let copy = self.copy(vm);
        copy.set_default(vm, self.default(), self.default_is_proc());
        if Value::from(self).shape() != ShapeId::HASH {
            vm.set_class(copy.into(), vm.class_of(self.into()));
        }
        copy
    }

    /// Takes on the entries of `other` and its way of comparing, without hashing them again.
    pub fn replace(self, vm: &mut Vm, other: Hash) {
        if self == other {
            return;
        }
        self.clear();
        self.raw().header.set(BY_IDENTITY, other.is_by_identity());
        let has_holes = other.len() != other.entries().len();
        if self.capacity() < other.len() {
            self.new_table(vm, other.len());
            if has_holes || self.capacity() != other.capacity() {
                self.reset();
            }
        }
        if self.capacity() == other.capacity() && !has_holes {
            let raw = self.raw();
            [&raw.len, &raw.used].into_iter().for_each(|count| count.set(other.len() as u32));
            self.entries().copy_from_slice(other.entries());
            if self.capacity() > LINEAR {
                self.index().copy_from_slice(other.index());
            }
        } else {
            other.live().for_each(|&entry| self.link(entry));
        }
        vm.heap.touch(self.into());
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.raw().len.get() as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        self.raw().capacity.get() as usize
    }

    #[inline(always)]
    fn entries<'a>(self) -> &'a mut [Entry] {
        // SAFETY: the used entries are written, and no caller keeps the slice across a change.
        unsafe { core::slice::from_raw_parts_mut(self.raw().entries.get(), self.raw().used.get() as usize) }
    }

    fn live<'a>(self) -> impl Iterator<Item = &'a Entry> {
        self.entries().iter().filter(|entry| entry.key != Value::UNDEF)
    }

    #[inline(always)]
    fn index<'a>(self) -> &'a mut [u32] {
        let slots = if self.capacity() > LINEAR { self.capacity() * 2 } else { 0 };
        // SAFETY: `rebuild` lays the zeroed index out after the entries.
        unsafe { core::slice::from_raw_parts_mut(self.raw().entries.get().add(self.capacity()).cast(), slots) }
    }

    /// Sets a key. A new String key that is not frozen is replaced by a frozen copy.
    #[inline]
    pub fn insert(self, vm: &mut Vm, mut key: Value, value: Value) -> Result<()> {
        let hash = self.hash_key(vm, key)?;
        if let Some(position) = self.find(vm, hash, key)? {
            self.set_value_at(vm, position, value);
            return Ok(());
        }
        if self.is_iterating() {
            return Err(vm.error(Builtin::RuntimeError, "can't add a new key into hash during iteration"));
        }
        if let Some(text) = key.cast::<Str>()
            && !key.is_frozen()
            && (key.shape() == ShapeId::STRING || vm.class_of(key) == vm.essential(Builtin::String))
            && !self.is_by_identity()
        {
            key = text.copy(vm).into();
            vm.freeze(key);
        }
        if self.entries().len() == self.capacity() {
            // The entries at most double, and so does their index.
            vm.check_memory(2 * self.capacity() * (size_of::<Entry>() + 2 * size_of::<u32>()))?;
        }
        self.append(vm, Entry { hash, key, value });
        Ok(())
    }

    /// Adds a symbol that is known to be absent.
    pub fn add_symbol(self, vm: &mut Vm, name: Name, value: Value) {
        let key = Value::symbol(name);
        self.append(vm, Entry { hash: vm.identity_hash(key), key, value });
    }

    #[inline]
    fn append(self, vm: &mut Vm, entry: Entry) {
        if self.entries().len() == self.capacity() {
            self.rebuild(vm, self.len() + self.len() / 2 + 1);
        }
        self.link(entry);
        if let Some(entry) = self.entries().last() {
            vm.heap.slot_barrier(self.into(), &entry.key, self.len());
            vm.heap.slot_barrier(self.into(), &entry.value, self.len());
        }
    }

    /// Adds an entry to a table that has room for it.
    #[inline(always)]
    fn link(self, entry: Entry) {
        let (raw, index) = (self.raw(), self.index());
        // SAFETY: the caller made room.
        unsafe { raw.entries.get().add(raw.used.get() as usize).write(entry) };
        raw.used.set(raw.used.get() + 1);
        raw.len.set(raw.len.get() + 1);
        if let Some(mask) = index.len().checked_sub(1) {
            let mut slot = entry.hash as usize & mask;
            // Taking over a deleted entry's slot keeps a key that comes and goes from leaving a trail.
            let has_holes = raw.len.get() != raw.used.get();
            while index[slot] != 0 && !(has_holes && self.entries()[index[slot] as usize - 1].key == Value::UNDEF) {
                slot = (slot + 1) & mask;
            }
            index[slot] = raw.used.get();
        }
    }

    /// Moves to fresh storage, in which the caller must write the index and any entries.
    #[inline]
    fn new_table(self, vm: &mut Vm, capacity: usize) {
        let capacity = capacity.max(LINEAR).next_power_of_two();
        let slots = if capacity > LINEAR { capacity * 2 } else { 0 };
        let (buffer, _) = vm.allocate_buffer(Content::Values, capacity * size_of::<Entry>() + slots * size_of::<u32>());
        self.raw().entries.set(buffer.cast().as_ptr());
        self.raw().capacity.set(capacity as u32);
    }

    #[inline(never)]
    fn rebuild(self, vm: &mut Vm, capacity: usize) {
        let old = self.live();
        self.new_table(vm, capacity);
        self.reset();
        old.for_each(|&entry| self.link(entry));
        vm.heap.touch(self.into());
    }

    pub fn remove(self, vm: &mut Vm, key: Value) -> Result<Option<Value>> {
        let hash = self.hash_key(vm, key)?;
        let Some(position) = self.find(vm, hash, key)? else { return Ok(None) };
        let value = self.entries()[position].value;
        self.remove_at(position);
        Ok(Some(value))
    }

    /// Removes the entry at `position`, if it is still there. Other entries keep their positions.
    pub fn remove_at(self, position: usize) {
        let raw = self.raw();
        let Some(entry) = self.entries().get_mut(position).filter(|entry| entry.key != Value::UNDEF) else { return };
        (entry.key, entry.value) = (Value::UNDEF, Value::NIL);
        raw.len.set(raw.len.get() - 1);
        raw.first.set(self.next_position(0).unwrap_or(self.entries().len()) as u32);
    }

    pub fn clear(self) {
        let (entries, index) = (self.entries(), self.index());
        if entries.len() >= index.len() / 64 {
            return self.reset();
        }
        // A table that was once far fuller empties only the runs of slots that are in use.
        for entry in entries {
            let mut slot = entry.hash as usize;
            while core::mem::take(&mut index[slot & (index.len() - 1)]) != 0 {
                slot += 1;
            }
        }
        self.forget_entries();
    }

    fn forget_entries(self) {
        let raw = self.raw();
        [&raw.len, &raw.used, &raw.first].into_iter().for_each(|count| count.set(0));
    }

    fn reset(self) {
        self.forget_entries();
        if self.capacity() > LINEAR {
            self.index().fill(0);
        }
    }

    /// The position of the first entry at or after `from`. Positions hold until a key is added.
    #[inline]
    pub fn next_position(self, from: usize) -> Option<usize> {
        let from = from.max(self.raw().first.get() as usize);
        Some(from + self.entries().get(from..)?.iter().position(|entry| entry.key != Value::UNDEF)?)
    }

    /// The key and value at `position`, if they are still there.
    #[inline]
    pub fn entry_at(self, position: usize) -> Option<(Value, Value)> {
        let entry = self.entries().get(position)?;
        Some((entry.key.defined()?, entry.value))
    }

    #[inline]
    pub fn set_value_at(self, vm: &mut Vm, position: usize, value: Value) {
        if let Some(entry) = self.entries().get_mut(position) {
            entry.value = value;
            vm.heap.slot_barrier(self.into(), &entry.value, self.len());
        }
    }

    /// Keys and values in order, for a walk during which no Ruby code runs.
    pub fn pairs(self) -> impl Iterator<Item = (Value, Value)> {
        self.live().map(|entry| (entry.key, entry.value))
    }

    /// An Array of what `pick` makes of each key and value.
    #[inline]
    pub fn column(self, vm: &mut Vm, pick: impl Fn(Value, Value) -> Value) -> Array {
        let pick = |entry: &Entry| pick(entry.key, entry.value);
        // With nothing deleted, the loop needs no branch.
        match self.entries() {
            entries if entries.len() == self.len() => Array::collect(vm, entries.len(), entries.iter().map(pick)),
            _ => Array::collect(vm, self.len(), self.live().map(pick)),
        }
    }

    /// Keys and values in order, read afresh at each step, so Ruby code may run in between.
    pub fn iter(self) -> impl Iterator<Item = (Value, Value)> {
        let mut next = 0;
        core::iter::from_fn(move || {
            let position = self.next_position(next)?;
            next = position + 1;
            self.entry_at(position)
        })
    }

    /// Hashes every key again, merging those that have become equal.
    pub fn rehash(self, vm: &mut Vm) -> Result<()> {
        let fresh = Hash::with_capacity(vm, self.len());
        fresh.raw().header.set(BY_IDENTITY, self.is_by_identity());
        self.iter().try_for_each(|(key, value)| fresh.insert(vm, key, value))?;
        self.replace(vm, fresh);
        Ok(())
    }

    /// While an iteration is under way, adding a key raises.
    pub fn begin_iteration(self) {
        let header = &self.raw().header;
        header.replace(ITERATION_MASK, header.flags().saturating_add(Hash::ITERATION) & ITERATION_MASK);
    }

    pub fn end_iteration(self) {
        let header = &self.raw().header;
        header.replace(ITERATION_MASK, header.flags().saturating_sub(Hash::ITERATION) & ITERATION_MASK);
    }

    #[inline(always)]
    pub fn is_iterating(self) -> bool {
        self.raw().header.has(ITERATION_MASK)
    }

    #[inline(always)]
    pub fn is_by_identity(self) -> bool {
        self.raw().header.has(BY_IDENTITY)
    }

    pub fn set_by_identity(self, vm: &mut Vm, on: bool) -> Result<()> {
        self.raw().header.set(BY_IDENTITY, on);
        self.rehash(vm)
    }

    /// The default value, or the default proc.
    pub fn default(self) -> Value {
        self.raw().default.get()
    }

    pub fn default_is_proc(self) -> bool {
        self.raw().header.has(Hash::DEFAULT_IS_PROC)
    }

    pub fn set_default(self, vm: &mut Vm, default: Value, is_proc: bool) {
        self.raw().default.set(default);
        self.raw().header.set(Hash::DEFAULT_IS_PROC, is_proc);
        vm.heap.barrier(self.into(), default);
    }

    /// Whether splatting an array that ends in this hash passes it as keywords.
    pub fn is_ruby2_keywords(self) -> bool {
        self.raw().header.has(RUBY2_KEYWORDS)
    }

    pub fn mark_ruby2_keywords(self) {
        self.raw().header.set(RUBY2_KEYWORDS, true);
    }

    pub(crate) fn trace(self, marker: &mut Marker) {
        if self.capacity() != 0 {
            marker.mark_buffer(self.into(), self.raw().entries.get() as usize);
        }
        marker.mark(self.default());
        for entry in self.entries().iter() {
            marker.mark(entry.key);
            marker.mark(entry.value);
        }
    }
}
