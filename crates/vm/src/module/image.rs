//! Making the core image's classes and methods, each on first use.

use super::method::{Body, Method, MethodData};
use super::{Module, ModuleKind};
use crate::shape::ShapeId;
use crate::*;
use alloc::rc::Rc;
use balas_bytecode::image::{MethodBody, MethodDecl, ModuleId, UnitId};

impl Vm {
    pub(crate) fn boot_classes(&mut self) {
        // These four are each other's classes, so they exist before they have headers to match.
        let knot = [Builtin::BasicObject, Builtin::Object, Builtin::Module, Builtin::Class];
        let mut superclass = None;
        for builtin in knot {
            superclass = Some(self.bare_module(ModuleKind::Class, None, superclass));
            self.roots.core[builtin as usize] = superclass;
        }
        let object = self.essential(Builtin::Object);
        self.roots.top_level = Some(Lexical::hidden(self, LexicalData::top_level(object, None)));
        for builtin in knot {
            self.attach_singleton(self.essential(builtin).into());
        }
        // Naming a class takes a String, so String comes before any is filled in.
        let string = self.new_class(Some(object));
        self.roots.core[Builtin::String as usize] = Some(string);
        for builtin in knot.into_iter().chain([Builtin::String]) {
            self.fill(self.essential(builtin), ModuleId(builtin as u32));
        }
        for (shape, builtin) in ShapeId::FIXED {
            let class = self.class(builtin);
            self.shapes.fix(shape, class);
            class.edit(self).root_shapes.push(shape);
        }
        self.roots.main = self.allocate_plain(object).into();
        let singleton = self.attach_singleton(self.roots.main);
        singleton.edit(self).image_methods = self.image.module(ModuleId(Builtin::Main as u32)).methods;
    }

    #[inline]
    pub(crate) fn core_module(&mut self, id: ModuleId) -> Module {
        self.roots.core[id.0 as usize].unwrap_or_else(|| self.make_core_module(id))
    }

    /// A core class, if something has used it.
    pub fn existing_class(&self, class: Builtin) -> Option<Module> {
        self.roots.core[class as usize]
    }

    pub fn is_core_module(&self, module: Module) -> bool {
        self.roots.core.contains(&Some(module))
    }

    /// The method that the core library gives the class at `path`, or its singleton class, whatever a
    /// program has put in its place.
    pub fn original_method(&mut self, path: &str, singleton: bool, name: Name) -> Option<Method> {
        let id = self.image.find_module(path)?;
        let (module, decl) = (self.core_module(id), self.image.module(id));
        let (owner, declared) = if singleton {
            (self.dispatch_class(module.into()), decl.singleton_methods)
        } else {
            (module, decl.methods)
        };
        let declared = &declared[declared.binary_search_by_key(&name, |decl| decl.name).ok()?];
        let current =
            self.own_method(owner, name).filter(|it| it.is_core && it.original_name == declared.original_name);
        Some(current.unwrap_or_else(|| self.core_method(owner, declared)))
    }

    /// Makes every core class, for the few methods that list classes.
    pub fn load_core_modules(&mut self) {
        (0..self.roots.core.len()).for_each(|id| _ = self.core_module(ModuleId(id as u32)));
    }

    #[cold]
    fn make_core_module(&mut self, id: ModuleId) -> Module {
        let decl = self.image.module(id);
        let module = if decl.is_class {
            let superclass = decl.superclass.map(|superclass| self.core_module(superclass));
            self.new_class(superclass)
        } else {
            self.new_module(self.essential(Builtin::Module))
        };
        self.roots.core[id.0 as usize] = Some(module);
        self.fill(module, id);
        module
    }

    fn fill(&mut self, module: Module, id: ModuleId) {
        let (decl, singleton) = (self.image.module(id), self.dispatch_class(module.into()));
        let name = self.name_string(decl.path);
        self.freeze(name);
        let data = module.edit(self);
        (data.name, data.name_is_permanent) = (Some(name), true);
        (data.image_methods, data.image_constants) = (decl.methods, decl.constants);
        match Builtin::ALL.get(id.0 as usize) {
            Some(Builtin::Range) => {
                data.instance_type = Type::Struct;
                data.fixed_fields = alloc::vec![Name::BEGIN, Name::END, Name::EXCLUSIVE];
            }
            Some(Builtin::Struct | Builtin::Data) => data.instance_type = Type::Struct,
            Some(Builtin::Rational) => {
                data.instance_type = Type::Rational;
                data.fixed_fields = alloc::vec![Name::NUMERATOR, Name::DENOMINATOR];
            }
            Some(Builtin::Complex) => {
                data.instance_type = Type::Complex;
                data.fixed_fields = alloc::vec![Name::REAL, Name::IMAGINARY];
            }
            Some(Builtin::Exception) => data.fixed_fields = alloc::vec![Name::MESSAGE, Name::LOCATIONS],
            _ => {}
        }
        singleton.edit(self).image_methods = decl.singleton_methods;
        for (target, mixins) in [(module, decl.includes), (singleton, decl.extends)] {
            for &mixin in mixins {
                let mixin = self.core_module(mixin);
                self.splice_chain(target, mixin, false, 1);
            }
        }
    }

    /// Code for one of the image's units, written inside `module`.
    pub(super) fn core_code(&mut self, module: Module, unit: UnitId) -> Code {
        let module = module.home();
        let mut lexical = self.top_level();
        let path = module.name.map(Str::lossy).unwrap_or_default();
        for (end, _) in path.match_indices("::") {
            if let Some(outer) = self.image.find_module(&path[..end]) {
                let outer = self.core_module(outer);
                lexical = lexical.nest(self, outer);
            }
        }
        let lexical = lexical.nest(self, module);
        Code::create(self, Rc::new(self.image.unit(unit)), lexical, None)
    }

    pub(super) fn core_method(&mut self, owner: Module, decl: &MethodDecl) -> Method {
        let body = match decl.body() {
            MethodBody::Ruby(unit) => Body::Ruby(self.core_code(owner, unit)),
            MethodBody::Native(id) => Body::Native(self.natives[id.index()]),
            MethodBody::Reader(field) => Body::Reader(field),
            MethodBody::Writer(field) => Body::Writer(field),
            MethodBody::Undefined => Body::Undefined,
        };
        let data = MethodData::new(owner, decl.name, body, decl.visibility());
        self.new_method(MethodData {
            original_name: decl.original_name,
            is_core: true,
            is_shared: decl.name != decl.original_name,
            ..data
        })
    }
}
