//! Where code is written ([`Lexical`]) and what it runs as ([`Context`]).

use crate::*;
use alloc::vec::Vec;

/// One level of `class` and `module` nesting. Each [`Code`] has exactly one, so its constant and
/// refinement caches need no key. It never changes: `using` replaces it.
pub type Lexical = Gc<LexicalData>;

#[derive(Clone)]
pub struct LexicalData {
    pub module: Module,
    /// `None` at the top level.
    pub parent: Option<Lexical>,
    /// In source given to `instance_eval`, the receiver's class, whose constants come right after `module`'s.
    pub receiver_class: Option<Module>,
    /// The active refinements, latest last.
    pub refinements: Vec<Module>,
    /// The absolute path of the file, for `__dir__` and `require_relative`.
    pub real_path: Option<Str>,
}

impl Record for LexicalData {
    const NAME: &'static str = "lexical scope";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all::<Value>(&[
            self.module.into(),
            self.parent.into(),
            self.receiver_class.into(),
            self.real_path.into(),
        ]);
        marker.mark_all(&self.refinements);
    }
}

impl LexicalData {
    pub fn top_level(object: Module, real_path: Option<Str>) -> LexicalData {
        LexicalData { module: object, parent: None, receiver_class: None, refinements: Vec::new(), real_path }
    }
}

impl Lexical {
    pub fn nest(self, vm: &mut Vm, module: Module) -> Lexical {
        Gc::hidden(vm, LexicalData { module, parent: Some(self), receiver_class: None, ..self.get().clone() })
    }

    /// `Module.nesting`.
    pub fn nesting(self) -> impl Iterator<Item = Module> {
        let scopes = core::iter::successors(Some(self), |scope| scope.parent);
        scopes.filter(|scope| scope.parent.is_some()).map(|scope| scope.module)
    }
}

/// Shared by a frame and the blocks in it, unless `instance_eval` or its kin gave a block another.
pub type Context = Gc<ContextData>;

#[derive(Clone, Copy)]
pub struct ContextData {
    /// What `super` and `__method__` refer to.
    pub method: Option<Method>,
    pub definee: Definee,
    pub visibility: DefaultVisibility,
}

/// Where `def` puts a method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Definee {
    Module(Module),
    /// The singleton class, which is made only if something is defined.
    SingletonOf(Value),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DefaultVisibility {
    Public,
    Protected,
    Private,
    ModuleFunction,
}

impl Record for ContextData {
    const NAME: &'static str = "context";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.method);
        marker.mark(self.definee.value());
    }
}

impl Definee {
    pub(crate) fn value(self) -> Value {
        match self {
            Definee::Module(module) => module.into(),
            Definee::SingletonOf(object) => object,
        }
    }

    pub fn module(self, vm: &mut Vm) -> Result<Module> {
        match self {
            Definee::Module(module) => Ok(module),
            Definee::SingletonOf(object) => vm.singleton_class(object),
        }
    }
}

impl Vm {
    pub fn top_level(&self) -> Lexical {
        self.roots.top_level.expect("made at boot")
    }
}
