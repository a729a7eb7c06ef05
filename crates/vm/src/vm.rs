//! The state of one Ruby world, and its start.

use crate::call::Refusal;
use crate::exec::stack::{Running, Stacks};
use crate::heap::Heap;
use crate::interp::operators::Intact;
use crate::module::resolve::Caches;
use crate::shape::Shapes;
use crate::symbol::Symbols;
use crate::tier::Thresholds;
use crate::warnings::Warnings;
use crate::*;
use alloc::{boxed::Box, rc::Rc, vec::Vec};
use balas_bytecode::image::Image;
use core::any::TypeId;

pub struct Config {
    pub image: Image,
    /// The Rust functions that the image refers to by number.
    pub natives: &'static [&'static Native],
    /// What stored bytecode must be from.
    pub version: &'static str,
    pub platform: &'static dyn Platform,
    pub compiler: Option<Compiler>,
    pub patterns: Option<&'static dyn Patterns>,
    pub tier: Option<Rc<dyn Tier>>,
    /// The size of the main stack of interpreted frames.
    pub stack_bytes: usize,
}

/// It does not move, since compiled code knows its address.
#[repr(C)]
pub struct Vm {
    pub running: Running,
    pub intact: Intact,
    pub(crate) interrupt: Rc<Interrupt>,
    pub limits: Limits,
    pub heap: Heap,
    pub shapes: Shapes,
    pub symbols: Symbols,
    pub(crate) stacks: Stacks,
    pub(crate) roots: Roots,
    pub(crate) caches: Caches,
    pub(crate) tracing: crate::trace::Tracing,
    /// Set while code is to be compiled for coverage.
    pub coverage: Option<crate::exec::eval::Coverage>,
    /// The fields of objects that are not plain. An entry lives as long as its key.
    pub(crate) side_fields: Map<Value, Object>,
    pub(crate) hash_seed: u64,
    /// Why the call that last went to `method_missing` was refused.
    pub refusal: Refusal,
    pub(crate) thresholds: Thresholds,
    /// Rearranged arguments always go through the heap, as long lists of them do.
    pub stress_arguments: bool,
    pub warnings: Warnings,
    /// What holds in source with no `frozen_string_literal` comment.
    pub frozen_string_literal: Option<bool>,
    /// `--debug-frozen-string-literal`.
    pub locate_literals: bool,
    /// Runs at the first safe point after each major collection: the place for finalizers.
    pub after_collection: Option<fn(&mut Vm) -> Result<()>>,
    pub(crate) guard: Option<crate::guard::Guard>,
    pub image: Image,
    pub natives: &'static [&'static Native],
    pub(crate) version: &'static str,
    pub platform: &'static dyn Platform,
    pub compiler: Option<Compiler>,
    pub patterns: Option<&'static dyn Patterns>,
    pub tier: Option<Rc<dyn Tier>>,
}

#[derive(Default)]
pub(crate) struct Roots {
    /// The image's classes and modules that have been made so far.
    pub core: Vec<Option<Module>>,
    pub main: Value,
    pub top_level: Option<Lexical>,
    pub globals: OrderedMap<Name, Gc<Global>>,
    pub symbol_procs: Map<Name, Proc>,
    /// The exception or jump that an [`Unwind`] stands for.
    pub unwinding: Value,
    pub thread: Value,
    /// Units that have been compiled and have no code yet to keep their names.
    pub fresh_units: Vec<alloc::rc::Weak<balas_bytecode::Unit>>,
    states: Vec<(TypeId, Value)>,
}

impl Roots {
    pub fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&self.core);
        marker.mark_all(&[self.main, self.top_level.into(), self.unwinding, self.thread]);
        self.globals.iter().for_each(|(&name, &global)| marker.mark_all::<Value>(&[name.into(), global.into()]));
        self.fresh_units.iter().filter_map(alloc::rc::Weak::upgrade).for_each(|unit| marker.mark_unit(&unit));
        self.symbol_procs.values().for_each(|&proc| marker.mark_weak(proc));
        self.states.iter().for_each(|&(_, state)| marker.mark(state));
    }
}

impl Vm {
    /// A VM that runs on the calling thread's stack.
    pub fn new(config: Config) -> Box<Vm> {
        let Config { image, natives, version, platform, compiler, patterns, tier, stack_bytes } = config;
        let hash_seed = platform.entropy();
        let mut vm = Box::new(Vm {
            running: Running::DETACHED,
            intact: Intact::all(),
            interrupt: Rc::default(),
            limits: Limits::default(),
            heap: Heap::new(platform),
            shapes: Shapes::new(),
            symbols: Symbols::new(image, hash_seed),
            stacks: Stacks::default(),
            roots: Roots { core: alloc::vec![None; image.module_count()], ..Roots::default() },
            caches: Caches::new(),
            tracing: Default::default(),
            coverage: None,
            side_fields: Map::default(),
            hash_seed,
            refusal: Refusal::Undefined,
            thresholds: tier.as_ref().map_or(Thresholds::NEVER, |tier| tier.thresholds()),
            stress_arguments: false,
            warnings: Warnings::default(),
            after_collection: None,
            guard: None,
            frozen_string_literal: None,
            locate_literals: false,
            image,
            natives,
            version,
            platform,
            compiler,
            patterns,
            tier,
        });
        vm.boot_classes();
        let stack = Stack::create(&mut vm, stack_bytes).expect("no memory for the main stack");
        // SAFETY: the platform describes the stack that we are on.
        unsafe { vm.enter_stack(stack, platform.native_stack()) };
        vm.heap.disabled = false;
        vm
    }

    /// The top-level `self`.
    pub fn main(&self) -> Value {
        self.roots.main
    }

    /// The running Thread, or nil until something asks for one.
    pub fn thread(&self) -> Value {
        self.roots.thread
    }

    pub fn set_thread(&mut self, thread: Value) {
        self.roots.thread = thread;
    }

    /// This VM's one `T`, made on first use: where a library keeps what would otherwise be global.
    pub fn state<T: Record + Default>(&mut self) -> Gc<T> {
        let states = &mut self.roots.states;
        if let Some(at) = states.iter().position(|(id, _)| *id == TypeId::of::<T>()) {
            let state = states[at].1;
            // Those in use drift to the front.
            if at > 3 {
                states.swap(at, at / 2);
            }
            // SAFETY: stored below, under its own type.
            return unsafe { Gc::from_value_unchecked(state) };
        }
        let state = Gc::hidden(self, T::default());
        self.roots.states.push((TypeId::of::<T>(), state.into()));
        state
    }
}
