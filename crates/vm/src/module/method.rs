//! Method entries and the tables that hold them.

use super::Module;
use crate::*;
use alloc::vec::Vec;
use balas_bytecode::Params;

/// What an entry does never changes: redefining a method, or changing its visibility, makes a new one.
pub type Method = Gc<MethodData>;

#[derive(Clone, Copy)]
pub struct MethodData {
    pub name: Name,
    /// The name it was defined under, which an alias keeps and `super` looks for.
    pub original_name: Name,
    /// The module whose table has it.
    pub owner: Module,
    /// The module it was defined in, which an alias keeps and `super` continues after.
    pub origin: Module,
    /// Which appearance of `origin` among the receiver's ancestors this is, from zero.
    pub occurrence: u16,
    pub visibility: Visibility,
    pub is_core: bool,
    /// Whether another entry was made with its body, so that replacing it is no cause for a warning.
    pub is_shared: bool,
    pub body: Body,
    /// Where a `def` inside the body defines, if not on `owner`.
    pub definee: Option<Definee>,
    /// The file and line of a definition that has no code of its own to say so.
    pub location: Option<(Name, i32)>,
    /// What its frames run in. [`Vm::new_method`] makes it.
    pub context: Option<Context>,
}

#[derive(Clone, Copy)]
pub enum Body {
    Ruby(Code),
    Native(&'static Native),
    Foreign(Foreign),
    /// Reads the instance variable or hidden field with this name.
    Reader(Name),
    Writer(Name),
    /// From `define_method`.
    Proc(Proc),
    /// Whatever the next ancestor has, with this entry's visibility.
    Inherited,
    /// From `undef`.
    Undefined,
}

/// A function made at run time, by a C extension or an embedder.
#[derive(Clone, Copy)]
pub struct Foreign {
    /// Gets keywords as a last Hash, and a count that a non-negative `arity` has checked.
    pub call: fn(&mut Vm, Foreign, Value, Args, Block) -> Result<Value>,
    pub function: *const (),
    pub data: Value,
    pub arity: i32,
}

impl Foreign {
    pub fn accepts(&self, count: usize) -> bool {
        usize::try_from(self.arity).ok().is_none_or(|arity| arity == count)
    }
}

impl Record for MethodData {
    const NAME: &'static str = "method entry";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.owner, self.origin]);
        marker.mark_all(&[Some(self.name), Some(self.original_name), self.location.map(|(file, _)| file)]);
        marker.mark(self.context);
        marker.mark(self.definee.map(Definee::value));
        match self.body {
            Body::Ruby(code) => marker.mark(code),
            Body::Proc(proc) => marker.mark(proc),
            Body::Reader(field) | Body::Writer(field) => marker.mark(field),
            Body::Foreign(foreign) => marker.mark(foreign.data),
            _ => {}
        }
    }
}

/// What `arity` reports for these parameters. `strict` is for a method or a lambda.
pub fn arity_of(params: &Params, strict: bool) -> i32 {
    let needs_keywords = params.keywords.iter().any(|keyword| keyword.required);
    let min = params.min() as i32 + needs_keywords as i32;
    let optional_keywords = strict && params.takes_keywords() && !needs_keywords;
    let varies = params.rest || params.optional > 0 && strict || optional_keywords;
    if varies { -min - 1 } else { min }
}

impl MethodData {
    pub fn new(owner: Module, name: Name, body: Body, visibility: Visibility) -> MethodData {
        MethodData {
            name,
            original_name: name,
            owner,
            origin: owner,
            occurrence: 0,
            visibility,
            is_core: false,
            is_shared: false,
            body,
            definee: None,
            location: None,
            context: None,
        }
    }

    /// The bytecode of a method from `def`, or from `define_method` with a block.
    pub fn code(&self) -> Option<Code> {
        match self.body {
            Body::Ruby(code) => Some(code),
            Body::Proc(proc) => proc.code(),
            _ => None,
        }
    }

    pub fn arity(&self) -> i32 {
        match (self.body, self.code()) {
            // As for a C function, only a fixed number of arguments is told.
            (_, Some(code)) if code.unit.is_core() && code.unit.declared_arity.is_none() => {
                arity_of(&code.unit.params, true).max(-1)
            }
            (_, Some(code)) => code.unit.declared_arity.map_or_else(|| arity_of(&code.unit.params, true), i32::from),
            (Body::Native(native), _) => native.arity(),
            (Body::Foreign(foreign), _) => foreign.arity.max(-1),
            (Body::Reader(_), _) => 0,
            (Body::Writer(_), _) => 1,
            _ => -1,
        }
    }
}

impl Module {
    /// The names in this module's own table, undefined ones included.
    pub fn method_names(self) -> Vec<Name> {
        // The order must not depend on which of the image's methods have been used.
        let is_added = |name: &Name| self.image_methods.binary_search_by_key(name, |decl| decl.name).is_err();
        let declared = self.image_methods.iter().map(|decl| decl.name);
        declared.chain(self.methods.keys().copied().filter(is_added)).filter(|&name| name != Name::ALLOCATOR).collect()
    }
}

impl Vm {
    pub fn new_method(&mut self, data: MethodData) -> Method {
        let method = Gc::hidden(self, MethodData { context: None, ..data });
        let definee = match data.body {
            Body::Ruby(_) => data.definee.unwrap_or(Definee::Module(data.owner)),
            Body::Proc(proc) => proc.env().map_or(Definee::Module(data.owner), |env| env.context().definee),
            _ => return method,
        };
        let context = ContextData { method: Some(method), definee, visibility: DefaultVisibility::Public };
        let context = Gc::hidden(self, context);
        method.edit(self).context = Some(context);
        method
    }

    /// The start of another entry with the body of `method`, such as an alias.
    pub fn share_method(&mut self, method: Method) -> MethodData {
        method.edit(self).is_shared = true;
        *method
    }

    /// The entry in `module`'s own table, which may be `Undefined` or `Inherited`.
    pub fn own_method(&mut self, module: Module, name: Name) -> Option<Method> {
        if let Some(&method) = module.methods.get(&name) {
            return Some(method);
        }
        let declared = module.image_methods.binary_search_by_key(&name, |decl| decl.name).ok()?;
        let method = self.core_method(module, &module.get().image_methods[declared]);
        module.edit(self).methods.insert(name, method);
        Some(method)
    }

    /// Puts an entry in its owner's table. No hook is called.
    pub fn add_method(&mut self, data: MethodData) -> Method {
        let method = self.new_method(data);
        data.owner.edit(self).methods.insert(data.name, method);
        self.heap.add_pressure(64);
        self.method_changed(data.owner, data.name);
        method
    }

    /// Takes an entry out of `module`'s table. No hook is called.
    pub fn remove_method(&mut self, module: Module, name: Name) -> Option<Method> {
        // Otherwise the image's declaration would bring it back.
        module.get().image_methods.iter().for_each(|decl| _ = self.own_method(module, decl.name));
        module.edit(self).image_methods = &[];
        let removed = super::remove_name(&mut module.edit(self).methods, name)?;
        self.method_changed(module, name);
        Some(removed)
    }
}
