//! Classes and modules.
//!
//! Functions here change the object model and keep caches right. Calling hooks such as `inherited`
//! and checking arguments is the core library's part, except where a function says otherwise.

mod allocate;
mod ancestors;
pub mod constants;
mod define;
mod image;
pub mod method;
mod names;
pub mod resolve;
mod singleton;

use crate::shape::ShapeId;
use crate::*;
use alloc::vec::Vec;
use balas_bytecode::image::{ConstantDecl, MethodDecl};
use constants::Constant;
use resolve::Resolution;
use smallvec::SmallVec;

pub type Module = Gc<ModuleData>;

/// Extensions tell a singleton class by this bit of its header.
const SINGLETON: u32 = 1 << 13;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModuleKind {
    Class,
    Module,
    Singleton { attached: Value },
    Refinement { refined: Module, holder: Module },
}

pub struct ModuleData {
    pub kind: ModuleKind,
    /// Frozen.
    pub name: Option<Str>,
    /// Whether `name` is a path from the top level, which never changes again.
    pub name_is_permanent: bool,
    pub class_variables: OrderedMap<Name, Value>,
    /// The refinements that this module holds.
    pub refinements: Vec<Module>,
    superclass: Option<Module>,
    /// How many superclasses there are.
    depth: u32,
    /// Prepended modules, this one, and included modules, in the order they are searched.
    chain: Vec<Module>,
    /// Weak: the subclasses, and whatever has this module in its chain.
    dependents: Vec<Module>,
    /// Whether collections prune its weak lists. An anonymous module may die without ever having used them.
    is_pruned: bool,
    methods: OrderedMap<Name, Method>,
    constants: OrderedMap<Name, Constant>,
    /// The image's declarations, of which the tables above hold those used so far.
    image_methods: &'static [MethodDecl],
    image_constants: &'static [ConstantDecl],
    resolved: Map<Name, Resolution>,
    root_shapes: SmallVec<ShapeId, 2>,
    /// Of the singleton classes that answer as this one's object does, without being it.
    borrowed_shape: ShapeId,
    /// What a new plain instance starts as, once that is known.
    instance_shape: ShapeId,
    instance_type: Type,
    fixed_fields: Vec<Name>,
    expected_fields: usize,
}

impl Record for ModuleData {
    const NAME: &'static str = "Module";
    const TYPE: Type = Type::Class;
    const WEAK: bool = true;

    fn trace(&self, marker: &mut Marker) {
        match self.kind {
            ModuleKind::Singleton { attached } => marker.mark(attached),
            ModuleKind::Refinement { refined, holder } => marker.mark_all(&[refined, holder]),
            ModuleKind::Class | ModuleKind::Module => {}
        }
        let entries = self.methods.capacity() + self.class_variables.capacity() + self.resolved.capacity();
        marker.count(ModuleData::OVERHEAD + entries * 48 + self.constants.capacity() * 96 + size_of_val(&*self.chain));
        marker.mark(self.name);
        marker.mark(self.superclass);
        marker.mark_all(&self.chain);
        marker.mark_all(&self.refinements);
        marker.mark_all(&self.fixed_fields);
        marker.use_shape(self.instance_shape);
        self.class_variables.iter().for_each(|(&name, &value)| marker.mark_all(&[name.into(), value]));
        self.methods.iter().for_each(|(&name, &method)| marker.mark_all::<Value>(&[name.into(), method.into()]));
        self.constants.iter().for_each(|(&name, constant)| constant.trace(name, marker));
        self.resolved.values().for_each(|&resolution| marker.mark_weak(resolution));
    }

    fn starts_weak(&self) -> bool {
        self.is_pruned
    }

    fn prune(&mut self, live: &Liveness) {
        self.dependents.retain(|&dependent| live.is_live(dependent));
        self.resolved.retain(|_, resolution| live.is_live(*resolution));
    }
}

impl ModuleData {
    /// What the first entries of its lists take outside the heap.
    const OVERHEAD: usize = 96;

    pub fn is_class(&self) -> bool {
        matches!(self.kind, ModuleKind::Class | ModuleKind::Singleton { .. })
    }

    /// The object whose singleton class this is.
    pub fn attached(&self) -> Option<Value> {
        if let ModuleKind::Singleton { attached } = self.kind { Some(attached) } else { None }
    }

    pub fn superclass(&self) -> Option<Module> {
        self.superclass
    }

    /// Prepended modules, this one, and included modules, in the order they are searched.
    pub fn chain(&self) -> &[Module] {
        &self.chain
    }

    /// Direct subclasses, singleton classes too, or what this module is mixed into. Oldest first.
    /// Core classes that no program has used yet appear only after [`Vm::load_core_modules`].
    pub fn dependents(&self) -> &[Module] {
        &self.dependents
    }
}

impl Vm {
    /// A core class, made now if this is its first use.
    #[inline]
    pub fn class(&mut self, class: impl ClassRef) -> Module {
        class.resolve(self)
    }

    /// One of the classes that every VM has from the start: those of [`Builtin`] up to `Proc`.
    #[inline(always)]
    pub fn essential(&self, class: Builtin) -> Module {
        self.roots.core[class as usize].expect("made at boot")
    }

    /// Where method search starts: the singleton class, if there is one.
    #[inline(always)]
    pub fn dispatch_class(&self, value: Value) -> Module {
        self.shapes.class(value.shape())
    }

    /// `value.class`.
    #[inline]
    pub fn class_of(&self, value: Value) -> Module {
        self.dispatch_class(value).real_class()
    }

    /// An anonymous class. Only one that `Class.allocate` made has no superclass.
    pub fn new_class(&mut self, superclass: Option<Module>) -> Module {
        let class = self.bare_module(ModuleKind::Class, Some(self.essential(Builtin::Class)), superclass);
        self.attach_singleton(class.into());
        class
    }

    /// An anonymous module that is an instance of `class`.
    pub fn new_module(&mut self, class: Module) -> Module {
        let module = self.bare_module(ModuleKind::Module, Some(class), None);
        self.attach_singleton(module.into());
        module
    }

    fn bare_module(&mut self, kind: ModuleKind, class: Option<Module>, superclass: Option<Module>) -> Module {
        let type_code = if kind == ModuleKind::Module { Type::Module } else { Type::Class };
        let singleton = if matches!(kind, ModuleKind::Singleton { .. }) { SINGLETON } else { 0 };
        let header = self.header_for(class, type_code as u32 | singleton);
        self.heap.add_pressure(ModuleData::OVERHEAD);
        let data = ModuleData {
            kind,
            name: None,
            name_is_permanent: false,
            class_variables: OrderedMap::default(),
            refinements: Vec::new(),
            superclass: None,
            depth: 0,
            chain: Vec::new(),
            dependents: Vec::new(),
            is_pruned: kind != ModuleKind::Module,
            methods: OrderedMap::default(),
            constants: OrderedMap::default(),
            image_methods: &[],
            image_constants: &[],
            resolved: Map::default(),
            root_shapes: SmallVec::new(),
            borrowed_shape: ShapeId::NONE,
            instance_shape: ShapeId::NONE,
            instance_type: Type::Object,
            fixed_fields: Vec::new(),
            expected_fields: 0,
        };
        let module = Gc::with_header(self, header, data);
        module.edit(self).chain.push(module);
        if let Some(superclass) = superclass {
            self.link_superclass(module, superclass);
        }
        module
    }

    /// Call before adding to one of the weak lists of what may not be a class.
    fn use_weak_lists(&mut self, module: Module) {
        if !module.is_pruned {
            module.edit(self).is_pruned = true;
            self.heap.start_pruning(module.into());
        }
    }

    fn link_superclass(&mut self, class: Module, superclass: Module) {
        let data = class.edit(self);
        (data.superclass, data.depth, data.instance_type) =
            (Some(superclass), superclass.depth + 1, superclass.instance_type);
        // SAFETY: the list is weak, so it needs no barrier.
        unsafe { (*superclass.as_ptr()).dependents.push(class) };
        if superclass.dependents.len() == 1 {
            self.invalidate(tier::Dependency::Includers(superclass));
        }
    }

    /// Gives a superclass to a class that `Class.allocate` made.
    pub fn set_superclass(&mut self, class: Module, superclass: Module) {
        self.link_superclass(class, superclass);
        let (meta, parent) = (self.dispatch_class(class.into()), self.own_singleton(superclass.into()));
        if let Some(old) = meta.superclass {
            old.edit(self).dependents.retain(|&dependent| dependent != meta);
        }
        self.link_superclass(meta, parent);
        for name in meta.resolved.keys().copied().collect::<Vec<_>>() {
            self.method_changed(meta, name);
        }
    }
}

/// Removes a method or constant. Keeping the rest in order takes linear time, so a huge table gives that up.
fn remove_name<T>(table: &mut crate::OrderedMap<Name, T>, name: Name) -> Option<T> {
    if table.len() > 512 { table.swap_remove(&name) } else { table.shift_remove(&name) }
}
