//! Queue and SizedQueue, which differ only in having a capacity.

use balas_vm::*;

use super::thread_error;
use super::wait::Deadline;
use super::waiters::Waiters;

type Queue = Gc<QueueData>;

struct QueueData {
    items: Array,
    capacity: usize,
    closed: bool,
    takers: Waiters,
    givers: Waiters,
}

impl Record for QueueData {
    const NAME: &'static str = "Thread::Queue";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.items);
        self.takers.trace(marker);
        self.givers.trace(marker);
    }
}

#[method(Thread::Queue, "<allocate>", singleton)]
fn allocate(vm: &mut Vm, this: Module) -> Queue {
    let (items, takers, givers) = (Array::new(vm), Waiters::default(), Waiters::default());
    Gc::new(vm, this, QueueData { items, capacity: usize::MAX, closed: false, takers, givers })
}

#[method(Thread::Queue, "initialize", private)]
fn initialize(vm: &mut Vm, this: Queue, items: Option<Value>) -> Result<()> {
    if let Some(items) = items {
        let items = items.cast().map_or_else(|| vm.convert_by(items, "Array", Name::TO_A, Value::cast::<Array>), Ok)?;
        this.items.extend(vm, items.as_slice());
    }
    Ok(())
}

fn deadline(vm: &mut Vm, non_block: bool, timeout: Value) -> Result<Deadline> {
    if non_block && !timeout.is_nil() {
        return Err(vm.error(Builtin::ArgumentError, "can't set a timeout if non_block is enabled"));
    }
    Ok(Deadline::after_seconds(vm.convert::<Nilable<f64>>(timeout)?.0))
}

#[method(Thread::Queue, "push" | "<<" | "enq")]
fn push(vm: &mut Vm, this: Queue, item: Value) -> Result<Queue> {
    if this.closed {
        return Err(vm.error("ClosedQueueError", "queue closed"));
    }
    this.items.push(vm, item);
    this.takers.wake_one(vm, this).map(|()| this)
}

#[primitive]
fn queue_push(vm: &mut Vm, this: Queue, item: Value, non_block: bool, timeout: Value) -> Result<Option<Queue>> {
    let (deadline, ready) = (deadline(vm, non_block, timeout)?, || this.items.len() < this.capacity || this.closed);
    if non_block && !ready() {
        return Err(thread_error(vm, "queue full"));
    }
    this.givers.wait_for(vm, this, deadline, ready)?.then(|| push(vm, this, item)).transpose()
}

#[primitive]
fn queue_pop(vm: &mut Vm, this: Queue, non_block: bool, timeout: Value) -> Result<Option<Value>> {
    let deadline = deadline(vm, non_block, timeout)?;
    if non_block && this.items.is_empty() {
        return Err(thread_error(vm, "queue empty"));
    }
    this.takers.wait_for(vm, this, deadline, || !this.items.is_empty() || this.closed)?;
    this.items.shift().map(|item| this.givers.wake_one(vm, this).map(|()| item)).transpose()
}

#[method(Thread::Queue, "close")]
fn close(vm: &mut Vm, this: Queue) -> Result<Queue> {
    this.edit(vm).closed = true;
    this.takers.wake_all(vm, this)?;
    this.givers.wake_all(vm, this).map(|()| this)
}

#[method(Thread::Queue, "clear")]
fn clear(vm: &mut Vm, this: Queue) -> Result<Queue> {
    this.items.truncate(0);
    this.givers.wake_all(vm, this).map(|()| this)
}

#[method(Thread::Queue, "closed?", leaf)]
fn is_closed(this: Queue) -> bool {
    this.closed
}

#[method(Thread::Queue, "empty?", leaf)]
fn is_empty(this: Queue) -> bool {
    this.items.is_empty()
}

#[method(Thread::Queue, "length" | "size", leaf)]
fn length(this: Queue) -> usize {
    this.items.len()
}

#[method(Thread::Queue, "num_waiting", leaf)]
fn num_waiting(this: Queue) -> usize {
    this.takers.count() + this.givers.count()
}

#[method(Thread::SizedQueue, "max", leaf)]
fn max(this: Queue) -> usize {
    this.capacity
}

#[method(Thread::SizedQueue, "initialize", private)]
#[method(Thread::SizedQueue, "max=")]
fn set_max(vm: &mut Vm, this: Queue, capacity: i64) -> Result<i64> {
    if capacity <= 0 {
        return Err(vm.error(Builtin::ArgumentError, "queue size must be positive"));
    }
    this.edit(vm).capacity = capacity as usize;
    this.givers.wake_all(vm, this).map(|()| capacity)
}
