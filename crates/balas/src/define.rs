//! Giving Ruby code the host's functions, classes, constants and globals.

use crate::hosted::{Function, Hosted};
use crate::parameters::Callee;
use crate::{Arguments, FromRuby, IntoRuby, Parameters, Result, Value, Vm};
use alloc::{boxed::Box, format, rc::Rc};
use balas_vm::module::constants::ConstantScope;
use balas_vm::module::method::Foreign;
use balas_vm::{self as raw, Body, Builtin, Gc, MethodData, Name, ProcBody, Visibility};

/// A class or a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module(pub(crate) Value);

impl IntoRuby for Module {
    fn into_ruby(self, _: &Vm) -> Result<Value> {
        Ok(self.0)
    }
}

impl IntoRuby for &Module {
    fn into_ruby(self, _: &Vm) -> Result<Value> {
        Ok(self.0.clone())
    }
}

impl FromRuby for Module {
    fn from_ruby(value: &Value, vm: &Vm) -> Result<Module> {
        vm.read(value, raw::Vm::convert::<raw::Module>).map(|_| Module(value.clone()))
    }
}

/// The module that holds the last name of `path`, and that name.
fn split_path(vm: &mut raw::Vm, path: &str) -> raw::Result<(raw::Module, Name)> {
    let (parent, name) = match path.rsplit_once("::") {
        Some((parent, name)) => (constant_at(vm, parent).and_then(|parent| vm.convert(parent))?, name),
        None => (vm.essential(Builtin::Object), path),
    };
    let name = vm.intern(name);
    if !vm.name_text(name).starts_with(char::is_uppercase) {
        return Err(vm.name_error(format!("wrong constant name {path}"), parent.into(), name));
    }
    Ok((parent, name))
}

pub(crate) fn constant_at(vm: &mut raw::Vm, path: &str) -> raw::Result<raw::Value> {
    let (parent, name) = split_path(vm, path)?;
    Ok(vm.read_constant(ConstantScope::Qualified(parent), name)?.0)
}

/// `class`, if no core method would take its instances for something else.
pub(crate) fn host_class(vm: &mut raw::Vm, class: raw::Value) -> raw::Result<raw::Module> {
    let (class, object) = (vm.convert::<raw::Module>(class)?, vm.essential(Builtin::Object));
    let mut own = core::iter::successors(Some(class), |class| class.superclass()).take_while(|&class| class != object);
    if class.kind != raw::ModuleKind::Class || own.any(|class| vm.is_core_module(class)) {
        return Err(
            vm.error(Builtin::TypeError, format!("an instance of {} cannot hold a host value", vm.module_name(class)))
        );
    }
    Ok(class)
}

fn adapt<S: FromRuby, P: Parameters, R: IntoRuby>(
    callee: Callee,
    body: impl Fn(&Vm, S, P) -> Result<R> + 'static,
) -> Rc<Function> {
    Rc::new(Box::new(move |vm, this, args, block| {
        let parameters = Arguments::bind(vm, args, block, callee)?;
        body(vm, S::from_ruby(&this, vm)?, parameters)?.into_ruby(vm)
    }))
}

/// Where a method goes, and who may call it.
#[derive(Clone, Copy, PartialEq)]
enum Table {
    Instance,
    Private,
    Singleton,
}

impl Vm {
    /// Defines a method that can be called anywhere, as a top-level `def` does. [`Parameters`] lists
    /// what `body` may take. A panic in it raises RuntimeError.
    pub fn define_function<P: Parameters, R: IntoRuby>(
        &self,
        name: &str,
        body: impl Fn(&Vm, P) -> Result<R> + 'static,
    ) -> Result<()> {
        let object = Module(self.hold(self.inner().essential(Builtin::Object)));
        self.define::<P>(
            &object,
            Table::Private,
            name,
            adapt(Callee::Method, move |vm, (), parameters| body(vm, parameters)),
        )
    }

    /// Defines an instance method. `body` gets the receiver before the parameters.
    pub fn define_method<S: FromRuby, P: Parameters, R: IntoRuby>(
        &self,
        module: &Module,
        name: &str,
        body: impl Fn(&Vm, S, P) -> Result<R> + 'static,
    ) -> Result<()> {
        self.define::<P>(module, Table::Instance, name, adapt(Callee::Method, body))
    }

    /// Defines a method of the class or module itself, as `def self.name` does.
    pub fn define_singleton_method<S: FromRuby, P: Parameters, R: IntoRuby>(
        &self,
        module: &Module,
        name: &str,
        body: impl Fn(&Vm, S, P) -> Result<R> + 'static,
    ) -> Result<()> {
        self.define::<P>(module, Table::Singleton, name, adapt(Callee::Method, body))
    }

    /// Makes `new` [wrap](Vm::wrap) what `body` returns, in `class` and its subclasses. It does not call `initialize`.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// use balas::{Vm, Wrapped};
    /// use std::cell::Cell;
    ///
    /// struct Counter(Cell<i64>);
    ///
    /// let vm = Vm::new();
    /// let class = vm.define_class("Counter", None)?;
    /// vm.define_constructor(&class, |_, start: i64| Ok(Counter(Cell::new(start))))?;
    /// vm.define_method(&class, "add", |_, this: Wrapped<Counter>, step: Option<i64>| {
    ///     this.0.update(|count| count + step.unwrap_or(1));
    ///     Ok(this)
    /// })?;
    /// assert_eq!(vm.eval::<Wrapped<Counter>>("Counter.new(10).add.add(5)")?.0.get(), 16);
    /// # }
    /// # Ok::<(), balas::Error>(())
    /// ```
    pub fn define_constructor<P: Parameters, T: 'static>(
        &self,
        class: &Module,
        body: impl Fn(&Vm, P) -> Result<T> + 'static,
    ) -> Result<()> {
        self.read(&class.0, |vm, class| {
            let singleton = host_class(vm, class).and_then(|class| vm.singleton_class(class.into()))?;
            vm.add_method(MethodData::new(singleton, Name::ALLOCATOR, Body::Undefined, Visibility::Public));
            Ok(())
        })?;
        self.define_singleton_method(class, "new", move |vm, class: Module, parameters| {
            vm.wrap(&class, body(vm, parameters)?)
        })
    }

    fn define<P: Parameters>(&self, module: &Module, table: Table, name: &str, function: Rc<Function>) -> Result<()> {
        self.read(&module.0, |vm, module| {
            let owner = if table == Table::Singleton { vm.singleton_class(module) } else { vm.convert(module) }?;
            let foreign = Foreign {
                call: |vm, foreign, this, args, block| Hosted::call(vm, foreign.data, this, args, block),
                function: core::ptr::null(),
                data: Hosted::function(self, vm, function.clone()),
                arity: if P::MIN == P::MAX && !P::KEYWORDS { P::MIN as i32 } else { -1 },
            };
            let visibility = if table == Table::Private { Visibility::Private } else { Visibility::Public };
            let data = MethodData::new(owner, vm.intern(name), Body::Foreign(foreign), visibility);
            vm.define_method(data).map(drop)
        })
    }

    /// Makes a Proc. Like a block, it ignores extra arguments and spreads an Array over several parameters.
    pub fn proc<P: Parameters, R: IntoRuby>(&self, body: impl Fn(&Vm, P) -> Result<R> + 'static) -> Result<Value> {
        let function = adapt(Callee::Block, move |vm, (), parameters| body(vm, parameters));
        self.make(|vm| {
            let function = raw::exec::proc::Function {
                call: |vm, function, args, block| Hosted::call(vm, function.data, raw::Value::NIL, args, block),
                data: Hosted::function(self, vm, function.clone()),
                pointer: Default::default(),
            };
            let function = Gc::hidden(vm, function);
            raw::Proc::new(vm, ProcBody::Function(function), false)
        })
    }

    /// Makes the class at a path such as `Game::Player`, or gives the one that is there.
    pub fn define_class(&self, path: &str, superclass: Option<&Module>) -> Result<Module> {
        self.open_module(path, "open_class", superclass)
    }

    /// Makes the module at a path, or gives the one that is there.
    pub fn define_module(&self, path: &str) -> Result<Module> {
        self.open_module(path, "open_module", None)
    }

    fn open_module(&self, path: &str, how: &str, superclass: Option<&Module>) -> Result<Module> {
        self.run(|vm| {
            let (runtime, (parent, name)) = (vm.class(Builtin::Runtime), split_path(vm, path)?);
            let superclass = superclass.map(|class| self.open(vm, &class.0)).transpose()?;
            let arguments = [parent.into(), name.into(), raw::Value::FALSE, superclass.into()];
            vm.call(runtime.into(), how, &arguments[..3 + usize::from(superclass.is_some())])
        })
    }

    /// Reads the constant at a path such as `Math::PI`.
    pub fn constant<T: FromRuby>(&self, path: &str) -> Result<T> {
        self.run(|vm| constant_at(vm, path))
    }

    /// Sets the constant at a path.
    pub fn set_constant(&self, path: &str, value: impl IntoRuby) -> Result<()> {
        self.read(&value.into_ruby(self)?, |vm, value| {
            split_path(vm, path).and_then(|(parent, name)| vm.assign_constant(parent, name, value))
        })
    }

    /// Reads a global variable. The name starts with `$`.
    pub fn global<T: FromRuby>(&self, name: &str) -> Result<T> {
        self.run(|vm| global_named(vm, name)?.read(vm))
    }

    /// Sets a global variable. The name starts with `$`.
    pub fn set_global(&self, name: &str, value: impl IntoRuby) -> Result<()> {
        self.read(&value.into_ruby(self)?, |vm, value| global_named(vm, name)?.write(vm, value))
    }
}

fn global_named(vm: &mut raw::Vm, text: &str) -> raw::Result<Gc<raw::Global>> {
    let name = vm.intern(text);
    if !text.starts_with('$') {
        return Err(vm.name_error(format!("'{text}' is not allowed as a global variable name"), raw::Value::NIL, name));
    }
    Ok(vm.global(name))
}
