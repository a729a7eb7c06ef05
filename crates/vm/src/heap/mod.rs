//! A generational heap that never moves an object.
//!
//! Mark bits are sticky: whatever survives a collection is old, and a minor collection traces only
//! young objects. That is sound because of one invariant: **every pointer from an old object to a
//! young one is in a remembered object or a logged slot.** The [barriers](barrier) keep it.
//!
//! Nothing is swept. Allocation bumps through the runs of unmarked cells, so a dead object, and the
//! buffer it owned, cost nothing. Stacks are scanned conservatively, and a hit counts only if the
//! cell is allocated.

mod allocate;
mod barrier;
mod budget;
mod census;
mod collect;
mod mark;
mod pacing;
mod page;
mod scan;
mod space;
mod verify;

pub use budget::Budget;
pub use mark::{ForeignHooks, Liveness, Marker};
pub(crate) use page::Content;
pub use page::{MAX_CELL, PAGE, cell_size};
pub(crate) use scan::StackHits;

use crate::object::record::VTable;
use crate::object::{Header, Type};
use crate::{Platform, Value};
use alloc::vec::Vec;
use space::Space;

/// Collections so far and what they left.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeapStats {
    pub minor_collections: u64,
    pub major_collections: u64,
    /// The bytes in marked cells and buffers.
    pub old_bytes: usize,
    /// The bytes handed to the allocator, up to the last collection.
    pub allocated_bytes: u64,
    pub allocated_objects: u64,
    /// The objects that survived the last collection.
    pub old_objects: u64,
    /// Those that collections have freed.
    pub freed_objects: u64,
    /// How many can be allocated without looking for room.
    pub spare_objects: u64,
    /// The pages in use or kept for reuse.
    pub pages: usize,
    /// Spent collecting.
    pub time: core::time::Duration,
    pub last_was_major: bool,
    /// Whether allocation set off the last collection, rather than a request.
    pub last_was_due: bool,
}

pub struct Heap {
    space: Space,
    remembered: Vec<Value>,
    /// Stores into big buffers, which are too dear to rescan whole.
    logged_slots: Vec<*const Value>,
    /// Young objects that a weak table holds. Weak references are cleared by major collections only.
    tenured: Vec<Value>,
    /// Objects given side fields since the last collection, whose entries a minor one may have to remove.
    pub(crate) new_side_owners: Vec<Value>,
    /// Objects that are written without barriers, and so are traced by every collection.
    unprotected: Vec<Value>,
    /// Objects with a destructor, the first `old_droppable` of them old.
    droppable: Vec<Value>,
    old_droppable: usize,
    weak_records: Vec<Value>,
    /// Those of them that minor collections prune.
    weak_to_young: Vec<Value>,
    /// How to trace the records that have a type code of their own.
    vtables: [Option<&'static VTable>; Header::TYPE_MASK as usize + 1],
    pub foreign_hooks: Option<&'static ForeignHooks>,
    nursery_bytes: usize,
    major_threshold: usize,
    /// What the last major collection left.
    live_bytes: usize,
    allocated_at_major: u64,
    /// The room that the last major collection took for objects waiting to be traced.
    mark_stack_bytes: usize,
    stats: HeapStats,
    /// While profiling, the platform's time and the figures after each collection.
    pub history: Option<Vec<(core::time::Duration, HeapStats)>>,
    pub budget: Budget,
    /// The budget has run out, and there has not been room since.
    overdrawn: bool,
    /// Collect before every allocation.
    pub stress: bool,
    is_collecting: bool,
    pub disabled: bool,
}

impl Heap {
    pub(crate) fn new(platform: &'static dyn Platform) -> Heap {
        Heap {
            space: Space::new(platform),
            remembered: Vec::new(),
            logged_slots: Vec::new(),
            tenured: Vec::new(),
            new_side_owners: Vec::new(),
            unprotected: Vec::new(),
            droppable: Vec::new(),
            old_droppable: 0,
            weak_records: Vec::new(),
            weak_to_young: Vec::new(),
            vtables: [None; _],
            foreign_hooks: None,
            nursery_bytes: pacing::MIN_NURSERY,
            major_threshold: pacing::MIN_MAJOR_THRESHOLD,
            live_bytes: 0,
            allocated_at_major: 0,
            mark_stack_bytes: 0,
            stats: HeapStats::default(),
            history: None,
            budget: Budget::Unlimited,
            overdrawn: false,
            stress: false,
            is_collecting: false,
            disabled: true,
        }
    }

    pub fn is_collecting(&self) -> bool {
        self.is_collecting
    }

    pub fn stats(&self) -> HeapStats {
        let (allocated_objects, spare_objects) = (self.space.allocated_objects(), self.space.spare_objects());
        HeapStats { allocated_objects, spare_objects, pages: self.space.page_count(), ..self.stats }
    }

    pub fn collections(&self) -> u64 {
        self.stats.minor_collections + self.stats.major_collections
    }

    /// What the collector's own lists take.
    fn list_bytes(&self) -> usize {
        let lists = [&self.remembered, &self.tenured, &self.new_side_owners, &self.droppable, &self.weak_records];
        lists.iter().map(|list| size_of_val(&list[..])).sum::<usize>()
            + size_of_val(&self.logged_slots[..])
            + self.mark_stack_bytes
    }

    /// The object at `address`, if that is where an allocated one starts.
    pub fn object_at(&self, address: usize) -> Option<Value> {
        self.space.object_at(address as u64)
    }

    /// The address of the cursor for objects of `size` bytes. The limit is the next word.
    pub fn bump_cursor(&self, size: usize) -> *const usize {
        self.space.cursor_address(size)
    }

    /// Counts memory that an object holds outside the heap towards the next collection, and against the
    /// budget until a major one, which asks the object to [count](Marker::count) it again.
    pub fn add_pressure(&mut self, bytes: usize) {
        self.space.outside_bytes = self.space.outside_bytes.saturating_add(bytes);
        self.space.young_bytes = self.space.young_bytes.saturating_add(bytes);
    }

    /// Counts memory that only a major collection can free towards the next of those.
    pub fn add_old_pressure(&mut self, bytes: usize) {
        self.add_pressure(bytes);
        self.major_threshold = self.major_threshold.saturating_sub(bytes);
    }

    pub(crate) fn register_record(&mut self, record: Value, type_code: Type, vtable: &'static VTable) {
        if type_code != Type::Data {
            self.vtables[type_code as usize] = Some(vtable);
        }
        if vtable.drop.is_some() {
            self.droppable.push(record);
        }
        self.weak_to_young.extend(vtable.prune_young.map(|_| record));
    }

    /// Has major collections prune a weak record from now on.
    pub(crate) fn start_pruning(&mut self, record: Value) {
        self.tenure(record);
        self.weak_records.push(record);
    }
}
