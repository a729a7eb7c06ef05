//! Singleton classes, which are made when first needed.

use crate::*;

impl Module {
    /// The class or module whose body this one's methods are written in: itself, unless it is one's singleton class.
    pub(crate) fn home(self) -> Module {
        self.attached().and_then(Value::cast).unwrap_or(self)
    }

    /// The nearest class that is no singleton class.
    #[inline]
    pub fn real_class(self) -> Module {
        self.lineage().find(|class| class.kind == ModuleKind::Class).unwrap_or(self)
    }
}

impl Vm {
    /// `value.singleton_class`.
    pub fn singleton_class(&mut self, value: Value) -> Result<Module> {
        match value.shape() {
            ShapeId::NIL | ShapeId::TRUE | ShapeId::FALSE => return Ok(self.dispatch_class(value)),
            ShapeId::SMALL_INTEGER | ShapeId::BIG_INTEGER | ShapeId::FLOAT | ShapeId::SYMBOL => {}
            _ if value.cast::<Str>().is_some_and(|string| self.is_interned(string)) => {}
            _ => {
                if value.is::<Str>() && !value.is_frozen() {
                    self.check_frozen(value)?;
                }
                let singleton = self.own_singleton(value);
                if value.cast::<Module>().is_some_and(|module| module.is_class()) {
                    // A program can now call methods on it, and must find those of its ancestors' singletons.
                    self.own_singleton(singleton.into());
                }
                return Ok(singleton);
            }
        }
        Err(self.error(Builtin::TypeError, "can't define singleton"))
    }

    /// The singleton class of `value`, if it has been made.
    pub fn existing_singleton(&self, value: Value) -> Option<Module> {
        Some(self.dispatch_class(value)).filter(|class| class.attached() == Some(value))
    }

    pub(super) fn own_singleton(&mut self, object: Value) -> Module {
        self.existing_singleton(object).unwrap_or_else(|| self.attach_singleton(object))
    }

    pub(super) fn attach_singleton(&mut self, object: Value) -> Module {
        let class_class = self.essential(Builtin::Class);
        let superclass = match object.cast::<Module>().filter(|module| module.is_class()) {
            Some(class) => class.superclass.map_or(class_class, |parent| self.own_singleton(parent.into())),
            None => self.dispatch_class(object),
        };
        // Until it has a singleton class of its own, it answers as its superclass does.
        let class = if object.is::<Module>() { class_class } else { self.dispatch_class(superclass.into()) };
        let singleton = self.bare_module(ModuleKind::Singleton { attached: object }, Some(class), Some(superclass));
        if class.attached().is_some() {
            let shape = self.borrowed_shape(class);
            Value::from(singleton).header().inspect(|header| header.set_shape(shape));
        }
        self.set_class(object, singleton);
        if object.is_frozen() {
            self.freeze(singleton);
        }
        singleton
    }
}
