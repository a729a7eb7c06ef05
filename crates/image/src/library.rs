//! The classes, methods and constants declared so far, by name, and their resolution into tables.

use crate::{Faults, Origin, builtins};
use balas_bytecode::{Builtin, Interner, Visibility, image::*};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Instance,
    Singleton,
}

/// A method table.
#[derive(Clone, Copy)]
pub struct Owner {
    pub module: ModuleId,
    pub side: Side,
}

impl Owner {
    pub fn singleton(self) -> Owner {
        Owner { side: Side::Singleton, ..self }
    }
}

/// How a method is defined.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Visible(Visibility),
    ModuleFunction,
}

/// A constant path, as written inside the module `within`.
pub struct Reference {
    pub path: String,
    pub within: ModuleId,
}

/// A declaration that names something which a later file may define.
pub enum Deferred {
    Superclass(Reference),
    Mixin(Reference),
    Alias { new: String, old: String },
    Visibility(String, Visibility),
    ModuleFunction(String),
    PrivateConstant(String),
}

#[derive(Clone)]
struct Method {
    original_name: String,
    visibility: Visibility,
    body: MethodBody,
    origin: Origin,
}

struct Constant {
    value: ConstantValue,
    is_private: bool,
}

struct Module {
    path: String,
    /// Unknown until a declaration says.
    is_class: Option<bool>,
    first_mention: Origin,
    superclass: Option<ModuleId>,
    /// This and `methods` are indexed by [`Side`].
    mixins: [Vec<ModuleId>; 2],
    methods: [BTreeMap<String, Method>; 2],
    constants: BTreeMap<String, Constant>,
}

#[derive(Default)]
pub struct Library {
    modules: Vec<Module>,
    by_path: HashMap<String, ModuleId>,
    deferred: Vec<(Owner, Deferred, Origin)>,
}

pub const OBJECT: ModuleId = ModuleId(Builtin::Object as u32);

/// Ruby makes these private wherever they are defined.
const ALWAYS_PRIVATE: [&str; 5] =
    ["initialize", "initialize_copy", "initialize_clone", "initialize_dup", "respond_to_missing?"];

impl Library {
    pub fn new() -> Library {
        let mut library = Library::default();
        for &builtin in Builtin::ALL {
            let id = library.mention(builtin.name(), &Origin("built in".into(), 0));
            library.at(id).is_class = Some(builtins::is_class(builtin));
            library.at(id).superclass = builtins::superclass(builtin).map(|superclass| ModuleId(superclass as u32));
        }
        library
    }

    fn at(&mut self, id: ModuleId) -> &mut Module {
        &mut self.modules[id.0 as usize]
    }

    fn get(&self, id: ModuleId) -> &Module {
        &self.modules[id.0 as usize]
    }

    /// The module with this full path, which some file must declare.
    pub fn mention(&mut self, path: &str, origin: &Origin) -> ModuleId {
        *self.by_path.entry(path.into()).or_insert_with(|| {
            self.modules.push(Module {
                path: path.into(),
                is_class: None,
                first_mention: origin.clone(),
                superclass: None,
                mixins: Default::default(),
                methods: Default::default(),
                constants: BTreeMap::new(),
            });
            ModuleId(self.modules.len() as u32 - 1)
        })
    }

    /// `class name` or `module name` inside `within`.
    pub fn open(
        &mut self,
        within: ModuleId,
        name: &str,
        is_class: bool,
        origin: &Origin,
        faults: &mut Faults,
    ) -> ModuleId {
        let path = match name.strip_prefix("::") {
            Some(absolute) => absolute.into(),
            None if within == OBJECT => name.into(),
            None => format!("{}::{name}", self.get(within).path),
        };
        let id = self.mention(&path, origin);
        if *self.at(id).is_class.get_or_insert(is_class) != is_class {
            faults.add(origin, format_args!("{path} is not a {}", if is_class { "class" } else { "module" }));
        }
        id
    }

    pub fn define(
        &mut self,
        owner: Owner,
        name: &str,
        mode: Mode,
        body: MethodBody,
        origin: &Origin,
        faults: &mut Faults,
    ) {
        let visibility = match mode {
            Mode::Visible(visibility) => visibility,
            Mode::ModuleFunction => {
                self.define(owner.singleton(), name, Mode::Visible(Visibility::Public), body, origin, faults);
                Visibility::Private
            }
        };
        let method = Method { original_name: name.into(), visibility, body, origin: origin.clone() };
        self.insert(owner, name, method, faults);
    }

    fn insert(&mut self, owner: Owner, name: &str, mut method: Method, faults: &mut Faults) {
        if owner.side == Side::Instance && ALWAYS_PRIVATE.contains(&name) {
            method.visibility = Visibility::Private;
        }
        let origin = method.origin.clone();
        if let Some(first) = self.table(owner).insert(name.into(), method) {
            faults.add(&origin, format_args!("method {name} is also defined at {}", first.origin));
        }
    }

    fn table(&mut self, owner: Owner) -> &mut BTreeMap<String, Method> {
        &mut self.at(owner.module).methods[owner.side as usize]
    }

    pub fn define_constant(
        &mut self,
        owner: ModuleId,
        name: &str,
        value: ConstantValue,
        origin: &Origin,
        faults: &mut Faults,
    ) {
        if self.at(owner).constants.insert(name.into(), Constant { value, is_private: false }).is_some() {
            faults.add(origin, format_args!("constant {name} is defined twice"));
        }
    }

    pub fn defer(&mut self, owner: Owner, declaration: Deferred, origin: &Origin) {
        self.deferred.push((owner, declaration, origin.clone()));
    }

    fn find_module(&self, reference: &Reference) -> Result<ModuleId, String> {
        let path = &reference.path;
        let within = self.get(reference.within).path.as_str();
        let scopes = std::iter::successors(Some(within), |scope| Some(scope.rsplit_once("::")?.0));
        let candidates = scopes.map(|scope| format!("{scope}::{path}")).chain([path.trim_start_matches("::").into()]);
        let mut found = candidates.filter_map(|path| self.by_path.get(&path).copied());
        found.next().ok_or_else(|| format!("no class or module {path}"))
    }

    fn find_method(&self, owner: Owner, name: &str) -> Result<Method, String> {
        let side = owner.side as usize;
        let mut classes = std::iter::successors(Some(owner.module), |&class| self.get(class).superclass);
        let inherited = classes.find_map(|class| {
            let mut mixins = self.get(class).mixins[side].iter().rev();
            let mixed_in = || mixins.find_map(|&mixin| self.get(mixin).methods[Side::Instance as usize].get(name));
            self.get(class).methods[side].get(name).or_else(mixed_in)
        });
        match (inherited, owner.side) {
            (Some(method), _) => Ok(method.clone()),
            (None, Side::Singleton) => {
                self.find_method(Owner { module: ModuleId(Builtin::Class as u32), side: Side::Instance }, name)
            }
            (None, Side::Instance) => Err(format!("no method {name}")),
        }
    }

    fn apply(
        &mut self,
        owner: Owner,
        declaration: &Deferred,
        origin: &Origin,
        faults: &mut Faults,
    ) -> Result<(), String> {
        match declaration {
            Deferred::Superclass(reference) => {
                let superclass = self.find_module(reference)?;
                let mut ancestors = std::iter::successors(Some(superclass), |&class| self.get(class).superclass);
                if self.get(superclass).is_class != Some(true) || ancestors.any(|class| class == owner.module) {
                    return Err(format!("{} cannot be the superclass", reference.path));
                }
                if *self.at(owner.module).superclass.get_or_insert(superclass) != superclass {
                    return Err("superclass mismatch".into());
                }
            }
            Deferred::Mixin(reference) => {
                let mixin = self.find_module(reference)?;
                if self.get(mixin).is_class != Some(false) {
                    return Err(format!("{} is not a module", reference.path));
                }
                let mixins = &mut self.at(owner.module).mixins[owner.side as usize];
                mixins.extend(Some(mixin).filter(|mixin| !mixins.contains(mixin)));
            }
            Deferred::Alias { new, old } => {
                let method = Method { origin: origin.clone(), ..self.find_method(owner, old)? };
                self.insert(owner, new, method, faults);
            }
            Deferred::Visibility(name, visibility) => {
                let method = Method { visibility: *visibility, ..self.find_method(owner, name)? };
                self.table(owner).insert(name.clone(), method);
            }
            Deferred::ModuleFunction(name) => {
                let method = self.find_method(owner, name)?;
                self.table(owner).insert(name.clone(), Method { visibility: Visibility::Private, ..method.clone() });
                self.insert(owner.singleton(), name, Method { visibility: Visibility::Public, ..method }, faults);
            }
            Deferred::PrivateConstant(name) => {
                let constant = self.at(owner.module).constants.get_mut(name);
                constant.ok_or_else(|| format!("no constant {name}"))?.is_private = true;
            }
        }
        Ok(())
    }

    /// Gives every module its constant, and checks that it was declared.
    fn name_modules(&mut self, faults: &mut Faults) {
        for index in 0..self.modules.len() {
            let Module { path, first_mention, is_class, .. } = &self.modules[index];
            let (path, origin) = (path.clone(), first_mention.clone());
            let (parent, name) = path.rsplit_once("::").unwrap_or(("Object", &path));
            match self.by_path.get(parent) {
                _ if is_class.is_none() => faults.add(&origin, format_args!("no Ruby file declares {path}")),
                _ if Builtin::ALL.get(index).is_some_and(|&builtin| !builtins::has_constant(builtin)) => {}
                Some(&parent) => {
                    self.define_constant(parent, name, ConstantValue::Module(ModuleId(index as u32)), &origin, faults)
                }
                None => faults.add(&origin, format_args!("no Ruby file declares {parent}")),
            }
        }
    }

    fn apply_all(&mut self, declarations: Vec<(Owner, Deferred, Origin)>, faults: &mut Faults) {
        for (owner, declaration, origin) in declarations {
            self.apply(owner, &declaration, &origin, faults).unwrap_or_else(|message| faults.add(&origin, message));
        }
    }

    pub fn resolve(mut self, names: &mut dyn Interner, faults: &mut Faults) -> Vec<ModuleDraft> {
        self.name_modules(faults);
        // Finding a method needs the whole hierarchy.
        let shapes_hierarchy =
            |(_, declaration, _): &(_, _, _)| matches!(declaration, Deferred::Superclass(_) | Deferred::Mixin(_));
        let (hierarchy, members) = std::mem::take(&mut self.deferred).into_iter().partition(shapes_hierarchy);
        self.apply_all(hierarchy, faults);
        for module in self.modules.iter_mut().skip(Builtin::ALL.len()).filter(|module| module.is_class == Some(true)) {
            module.superclass.get_or_insert(OBJECT);
        }
        self.apply_all(members, faults);
        self.modules.into_iter().map(|module| module.draft(names)).collect()
    }
}

impl Module {
    fn draft(self, names: &mut dyn Interner) -> ModuleDraft {
        let mut name = |text: &str| names.intern(text.as_bytes(), "US-ASCII");
        let [methods, singleton_methods] = self.methods.map(|table| {
            let declare = |(own, method): (String, Method)| {
                MethodDecl::new(name(&own), name(&method.original_name), method.visibility, method.body)
            };
            table.into_iter().map(declare).collect()
        });
        let constants =
            self.constants.into_iter().map(|(own, it)| ConstantDecl::new(name(&own), it.is_private, it.value));
        let [includes, extends] = self.mixins;
        ModuleDraft {
            constants: constants.collect(),
            path: name(&self.path),
            is_class: self.is_class == Some(true),
            superclass: self.superclass,
            includes,
            extends,
            methods,
            singleton_methods,
        }
    }
}
