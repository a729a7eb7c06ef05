//! Environments: the part of a frame that blocks and bindings can reach.
//!
//! A frame gets one only when something asks. While the frame is interpreted the environment is
//! open, and points at the frame's registers, which therefore never move. When the frame ends it
//! closes: the locals are copied in. Compiled code keeps its environments closed throughout.

use crate::heap::{Content, MAX_CELL};
use crate::object::handle;
use crate::shape::ShapeId;
use crate::tier::Dependency;
use crate::*;
use balas_bytecode::{Reg, UnitKind};
use core::cell::Cell;
use core::mem::offset_of;

#[repr(C)]
pub struct Layout {
    /// Its class word holds the code.
    header: Header,
    slots: Cell<*mut Value>,
    outer: Option<Env>,
    /// The enclosing method's.
    block: Block,
    context: Context,
    /// `$~`, `$_` and flip-flop states, in a method's own environment.
    specials: Cell<Option<Array>>,
    // `self` and the locals follow. While open, the first slot holds the stack that has them.
}

handle! {
    Env(Layout), Header::KIND_MASK, Header::ENV
}

impl Env {
    pub const SLOTS: usize = offset_of!(Layout, slots);
    pub const OUTER: usize = offset_of!(Layout, outer);
    pub const BLOCK: usize = offset_of!(Layout, block);
    pub const CONTEXT: usize = offset_of!(Layout, context);
    pub const SPECIALS: usize = offset_of!(Layout, specials);
    pub const INLINE: usize = size_of::<Layout>().next_multiple_of(8);
    /// With more slots than this, the second inline slot points to a buffer for them.
    pub const MAX_INLINE: usize = (MAX_CELL - Env::INLINE) / size_of::<Value>();
    /// Of a block that runs as a lambda.
    pub const LAMBDA: u32 = 1 << 15;
    const OPEN: u32 = 1 << 16;

    /// A closed environment for `code` whose locals are nil. `block` is ignored in nested code.
    pub fn new(vm: &mut Vm, code: Code, this: Value, context: Context, outer: Option<Env>, block: Block) -> Env {
        let env = Env::allocate(vm, code, context, outer, block, false);
        // SAFETY: the storage has a slot for `self` and each local.
        let slots = unsafe { core::slice::from_raw_parts_mut(env.storage(), env.len()) };
        slots.fill(Value::NIL);
        slots[0] = this;
        env
    }

    /// The caller fills the slots, or opens it, before anything else is allocated.
    #[inline(always)]
    pub(crate) fn allocate(
        vm: &mut Vm,
        code: Code,
        context: Context,
        outer: Option<Env>,
        block: Block,
        lambda: bool,
    ) -> Env {
        let bytes = code.locals as usize * size_of::<Value>();
        let buffer = (code.locals as usize > Env::MAX_INLINE).then(|| vm.allocate_buffer(Content::Values, bytes).0);
        let cell =
            vm.allocate_cell::<Layout>(Env::INLINE + if buffer.is_some() { 2 * size_of::<Value>() } else { bytes });
        let (env, block) = (Env(cell), outer.map_or(block, Env::block));
        let header = Header::new(Header::ENV | if lambda { Env::LAMBDA } else { 0 }, ShapeId::HIDDEN, code.into());
        let slots = buffer.map_or(env.inline(), |buffer| buffer.cast().as_ptr());
        // SAFETY: the cell is fresh, with two inline slots if there is a buffer.
        unsafe {
            cell.write(Layout { header, slots: slots.into(), outer, block, context, specials: None.into() });
            if buffer.is_some() {
                env.inline().add(1).write(Value::from_pointer(slots));
            }
        }
        env
    }

    #[inline(always)]
    fn inline(self) -> *mut Value {
        self.0.as_ptr().wrapping_byte_add(Env::INLINE).cast()
    }

    /// Where the slots are while it is closed.
    #[inline(always)]
    fn storage(self) -> *mut Value {
        // SAFETY: `allocate` put the buffer's address there.
        if self.len() > Env::MAX_INLINE { unsafe { *self.inline().add(1) }.address() as _ } else { self.inline() }
    }

    #[inline(always)]
    fn len(self) -> usize {
        self.code().locals as usize
    }

    /// `self` and the locals.
    #[inline(always)]
    pub fn slots<'a>(self) -> &'a [Value] {
        // SAFETY: they are in the frame or in the storage, as the pointer says.
        unsafe { core::slice::from_raw_parts(self.raw().slots.get(), self.len()) }
    }

    /// # Safety
    /// `registers` hold its locals, on the running stack, until it is closed.
    #[inline(always)]
    pub unsafe fn open(self, vm: &mut Vm, registers: *mut Value) {
        self.raw().slots.set(registers);
        self.raw().header.set(Env::OPEN, true);
        unsafe { self.inline().write(vm.stack().into()) };
        vm.heap.touch(self.into());
    }

    #[inline(always)]
    pub fn close(self, vm: &mut Vm) {
        // SAFETY: the storage has room for every slot.
        unsafe { self.storage().copy_from(self.raw().slots.get(), self.len()) };
        self.raw().slots.set(self.storage());
        self.raw().header.set(Env::OPEN, false);
        vm.heap.touch(self.into());
    }

    #[inline(always)]
    pub fn code(self) -> Code {
        // SAFETY: `allocate` put it there.
        unsafe { Gc::from_value_unchecked(self.raw().header.class_word()) }
    }

    #[inline(always)]
    pub fn this(self) -> Value {
        // SAFETY: every environment has this slot.
        unsafe { *self.raw().slots.get() }
    }

    #[inline(always)]
    pub fn outer(self) -> Option<Env> {
        self.raw().outer
    }

    /// The block of the enclosing method.
    #[inline(always)]
    pub fn block(self) -> Block {
        self.raw().block
    }

    #[inline(always)]
    pub fn context(self) -> Context {
        self.raw().context
    }

    pub fn is_lambda(self) -> bool {
        self.raw().header.has(Env::LAMBDA)
    }

    pub fn mark_lambda(self) {
        self.raw().header.set(Env::LAMBDA, true);
    }

    /// # Safety
    /// `local` is one of its code's locals.
    #[inline(always)]
    pub(crate) unsafe fn slot(self, local: Reg) -> *mut Value {
        unsafe { self.raw().slots.get().add(local.index()) }
    }

    pub fn get(self, local: Reg) -> Value {
        self.slots()[local.index()].defined().unwrap_or_default()
    }

    /// Writes a local. From outside the code that owns it, [`bind`](Env::bind) first.
    pub fn set(self, vm: &mut Vm, local: Reg, value: Value) {
        assert!(local.index() < self.len());
        // SAFETY: just checked.
        unsafe { *self.slot(local) = value };
        vm.heap.barrier(self.into(), value);
    }

    /// This environment and those around it, innermost first.
    pub fn chain(self) -> impl Iterator<Item = Env> {
        core::iter::successors(Some(self), |env| env.outer())
    }

    /// The environment of the enclosing method, class body or file.
    pub fn home(self) -> Env {
        self.chain().last().unwrap_or(self)
    }

    /// Where the visible local called `name` is.
    pub fn find(self, name: Name) -> Option<(Env, Reg)> {
        self.chain().find_map(|env| {
            let index = env.code().unit.locals.iter().position(|&local| local == name)?;
            Some((env, Reg::SELF.plus(index + 1)))
        })
    }

    /// What `return` leaves from a block written in this environment.
    pub fn return_target(self) -> Option<Env> {
        let target = self.chain().find(|env| env.is_lambda() || !env.code().unit.is_nested())?;
        let kind = target.code().unit.kind;
        (!matches!(kind, UnitKind::Class | UnitKind::Module)).then_some(target)
    }

    /// Says that any of its locals may now be read or written from anywhere, as through a Binding.
    pub fn bind(self, vm: &mut Vm) {
        for code in self.chain().map(Env::code) {
            if !code.is_bound.replace(true) {
                vm.invalidate(Dependency::Unbound(code));
            }
        }
    }

    /// The slot for special variables: a thread or fiber has its own for the block it started with.
    fn specials<'a>(self, vm: &Vm) -> (Value, &'a Cell<Option<Array>>) {
        let (home, stack) = (self.home(), vm.stack());
        // SAFETY: a reference into an object, on a stack, keeps the object alive.
        let own = unsafe { &home.0.as_ref().specials };
        if stack.home == Some(home) { (stack.into(), &stack.get().specials) } else { (home.into(), own) }
    }

    /// The special variable with this index: [`LAST_MATCH`], [`LAST_LINE`], or from 2 a flip-flop's state.
    pub fn special(self, vm: &Vm, index: usize) -> Value {
        self.specials(vm).1.get().and_then(|specials| specials.get(index)).unwrap_or_default()
    }

    pub fn set_special(self, vm: &mut Vm, index: usize, value: Value) {
        let (owner, slot) = self.specials(vm);
        if slot.get().is_none() && value.is_nil() {
            return;
        }
        let specials = slot.get().unwrap_or_else(|| Array::with_capacity(vm, 2));
        slot.set(Some(specials));
        vm.heap.barrier(owner, specials.into());
        (specials.len()..=index).for_each(|_| specials.push(vm, Value::NIL));
        specials.set(vm, index, value);
    }

    pub(crate) fn trace(self, marker: &mut Marker) {
        let raw = self.raw();
        marker.mark_all::<Value>(&[raw.outer.into(), raw.block.into(), raw.context.into(), raw.specials.get().into()]);
        marker.mark_all(self.slots());
        marker.mark_buffer(self.into(), self.storage() as usize);
        if raw.header.has(Env::OPEN) {
            // SAFETY: `open` put the stack there.
            marker.mark(unsafe { *self.inline() });
        }
    }
}

/// The index of `$~` among an environment's special variables.
pub const LAST_MATCH: usize = 0;
/// The index of `$_`.
pub const LAST_LINE: usize = 1;
