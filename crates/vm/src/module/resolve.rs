//! Finding the method for a name, and forgetting exactly the answers that a definition changes.

use super::method::{Body, Method, MethodData};
use super::{Module, ModuleKind};
use crate::shape::ShapeId;
use crate::tier::Dependency;
use crate::*;
use alloc::{boxed::Box, vec::Vec};
use core::cell::Cell;
use hashbrown::HashTable;

/// What one class finds for one name. Call caches and compiled code hold it, and trust it while it
/// is valid.
pub type Resolution = Gc<ResolutionData>;

pub struct ResolutionData {
    pub valid: Cell<bool>,
    pub class: Module,
    pub name: Name,
    pub method: Option<Method>,
}

impl Record for ResolutionData {
    const NAME: &'static str = "resolution";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.class);
        marker.mark(self.name);
        marker.mark(self.method);
    }
}

const RECENT: usize = if cfg!(target_pointer_width = "64") { 2048 } else { 64 };
/// The size of that cache until it has missed `RECENT / 8` times, so that a VM that does little stays small.
const FIRST_RECENT: usize = 16;
const NO_RESOLUTION: (ShapeId, Name, Option<Resolution>) = (ShapeId::NONE, Name(0), None);

/// Tables that only speed things up, and hold their objects weakly.
pub(crate) struct Caches {
    /// In front of each class's table of resolutions.
    recent: Box<[(ShapeId, Name, Option<Resolution>)]>,
    misses: usize,
    /// Names that have ever been resolved. Defining any other has nothing to invalidate.
    resolved_names: Set<Name>,
    /// Names that a refinement has defined.
    refined_names: Set<Name>,
    /// The core classes that Rust code has asked for by name.
    pub named_classes: Map<*const str, balas_bytecode::image::ModuleId>,
    /// The instructions that have cached a constant or a global, by its name.
    pub name_sites: Map<Name, Set<(Code, u32)>>,
    pub strings: HashTable<(u64, Str)>,
    /// Those of them that `Symbol#name` has given.
    pub names: Map<Name, Str>,
}

impl Caches {
    #[inline(always)]
    fn recent_slot(&mut self, shape: ShapeId, name: Name) -> &mut (ShapeId, Name, Option<Resolution>) {
        &mut self.recent[(shape.0.wrapping_mul(0x9e37) ^ name.0) as usize & (self.recent.len() - 1)]
    }

    pub fn new() -> Caches {
        Caches {
            recent: Box::new([NO_RESOLUTION; FIRST_RECENT]),
            misses: 0,
            resolved_names: Set::default(),
            refined_names: Set::default(),
            name_sites: Map::default(),
            named_classes: Map::default(),
            strings: HashTable::new(),
            names: Map::default(),
        }
    }

    pub fn prune(&mut self, live: &Liveness, symbols: &crate::symbol::Symbols) {
        [&mut self.resolved_names, &mut self.refined_names]
            .into_iter()
            .for_each(|names| names.retain(|&name| symbols.exists(name)));
        self.recent.fill(NO_RESOLUTION);
        self.name_sites.values_mut().for_each(|sites| sites.retain(|&(code, _)| live.is_live(code)));
        self.name_sites.retain(|_, sites| !sites.is_empty());
        self.strings.retain(|&mut (_, string)| live.is_live(string));
        self.names.retain(|&name, &mut string| symbols.exists(name) && live.is_live(string));
    }
}

impl Vm {
    /// The method that a call to `name` on `receiver` would run, whatever its visibility.
    #[inline]
    pub fn method_of(&mut self, receiver: Value, name: Name) -> Option<Method> {
        self.resolve_shape(receiver.shape(), name).method
    }

    /// Whether the caller's refinements could matter to looking `name` up.
    #[inline]
    pub fn may_be_refined(&self, name: Name) -> bool {
        !self.caches.refined_names.is_empty() && self.caches.refined_names.contains(&name)
    }

    /// The instance method `name` of a class or module.
    pub fn find_method(&mut self, module: Module, name: Name) -> Option<Method> {
        self.resolve(module, name).method
    }

    #[inline(always)]
    pub fn resolve_shape(&mut self, shape: ShapeId, name: Name) -> Resolution {
        match *self.caches.recent_slot(shape, name) {
            (cached, key, Some(resolution)) if (cached, key) == (shape, name) && resolution.valid.get() => resolution,
            _ => self.resolve_missed(shape, name),
        }
    }

    #[inline(never)]
    fn resolve_missed(&mut self, shape: ShapeId, name: Name) -> Resolution {
        let (resolution, caches) = (self.resolve(self.shapes.class(shape), name), &mut self.caches);
        caches.misses = caches.misses.saturating_add(1);
        if caches.misses == RECENT / 8 {
            caches.recent = alloc::vec![NO_RESOLUTION; RECENT].into();
        }
        *caches.recent_slot(shape, name) = (shape, name, Some(resolution));
        resolution
    }

    #[inline(never)]
    pub fn resolve(&mut self, class: Module, name: Name) -> Resolution {
        if let Some(&resolution) = class.resolved.get(&name) {
            return resolution;
        }
        let method = self.search(class, 0, name, &[]);
        let resolution = Gc::hidden(self, ResolutionData { valid: true.into(), class, name, method });
        self.heap.tenure(resolution.into());
        self.use_weak_lists(class);
        class.edit(self).resolved.insert(name, resolution);
        self.caches.resolved_names.insert(name);
        resolution
    }

    /// Searches `class`'s ancestors after the first `skip`. Each is preceded by those of the active
    /// `refinements` that refine it, latest first.
    pub fn search(&mut self, class: Module, skip: usize, name: Name, refinements: &[Module]) -> Option<Method> {
        let mut changed_visibility: Option<Method> = None;
        for (position, ancestor) in class.ancestors().enumerate().skip(skip) {
            let refines = |refinement: &&Module| refinement.refined() == Some(ancestor);
            let refining = refinements.iter().rev().filter(refines).flat_map(|refinement| refinement.ancestors());
            for module in refining.chain([ancestor]) {
                let Some(method) = self.own_method(module, name) else { continue };
                let occurrence =
                    class.ancestors().take(position).filter(|&other| other == method.origin).count() as u16;
                match (method.body, changed_visibility) {
                    (Body::Undefined, _) => return None,
                    (Body::Inherited, _) => changed_visibility = changed_visibility.or(Some(method)),
                    (_, None) if occurrence == 0 => return Some(method),
                    (_, entry) => {
                        let MethodData { visibility, owner, .. } = *entry.unwrap_or(method);
                        return Some(self.new_method(MethodData { visibility, owner, occurrence, ..*method }));
                    }
                }
            }
        }
        None
    }

    /// What `super` in `method` runs for a receiver whose dispatch class is `class`.
    pub fn super_method(&mut self, class: Module, method: Method, refinements: &[Module]) -> Option<Method> {
        let name = method.original_name;
        if let Some(refined) = method.origin.refined() {
            // Next come the refinements that were active where this one was written, then the class.
            let earlier: Vec<Module> = refinements.iter().copied().filter(|&other| other != method.origin).collect();
            let skip = class.ancestors().position(|ancestor| ancestor == refined)?;
            return self.search(class, skip, name, &earlier);
        }
        let places = class.ancestors().enumerate().filter(|&(_, ancestor)| ancestor == method.origin);
        // A module's method that was bound to an unrelated object continues from that object's class.
        let skip = places.take(method.occurrence as usize + 1).last().map_or(0, |(position, _)| position + 1);
        self.search(class, skip, name, refinements)
    }

    /// Invalidates every answer that a change to `name` in `module` could affect.
    pub(super) fn method_changed(&mut self, module: Module, name: Name) {
        let root = module.refined().unwrap_or(module);
        self.caches.refined_names.extend(module.refined().map(|_| name));
        let mut pending = if self.caches.resolved_names.contains(&name) { alloc::vec![root] } else { Vec::new() };
        if name == Name::ALLOCATOR && pending.is_empty() {
            pending.push(root);
        }
        while let Some(class) = pending.pop() {
            pending.extend(&class.dependents);
            if name == Name::ALLOCATOR {
                class.attached().and_then(Value::cast).inspect(|&class| self.forget_instance_shape(class));
            }
            // SAFETY: removing needs no barrier.
            if let Some(resolution) = unsafe { (*class.as_ptr()).resolved.remove(&name) } {
                resolution.valid.set(false);
                self.invalidate(Dependency::Method(resolution));
            }
        }
        self.check_operators(module, name);
    }
}

impl Module {
    /// The class or module that this refinement refines.
    pub fn refined(self) -> Option<Module> {
        if let ModuleKind::Refinement { refined, .. } = self.kind { Some(refined) } else { None }
    }
}
