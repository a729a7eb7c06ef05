//! The host's closures and structs inside Ruby's heap, and the calls from Ruby out to them.

use crate::instance::Shared;
use crate::{FromRuby, IntoRuby, Module, Result, Value, Vm};
use alloc::{boxed::Box, rc::Rc};
use balas_vm::{self as raw, Args, Gc, Marker, Record};
use core::any::{Any, type_name};

pub(crate) struct Hosted {
    contents: Rc<dyn Any>,
    shared: Rc<Shared>,
}

impl Record for Hosted {
    const NAME: &'static str = "host object";

    fn trace(&self, marker: &mut Marker) {
        marker.count(size_of_val(&*self.contents));
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        self.shared.discarded.borrow_mut().push(self.contents.clone());
    }
}

/// Takes the receiver, the arguments and the block.
pub(crate) type Function = Box<dyn Fn(&Vm, Value, Args, raw::Block) -> Result<Value>>;

impl Hosted {
    pub fn function(host: &Vm, vm: &mut raw::Vm, function: Rc<Function>) -> raw::Value {
        Gc::hidden(vm, Hosted { contents: function, shared: host.shared.clone() }).into()
    }

    pub fn call(
        vm: &mut raw::Vm,
        function: raw::Value,
        this: raw::Value,
        args: Args,
        block: raw::Block,
    ) -> raw::Result<raw::Value> {
        let contents = vm.convert::<Gc<Hosted>>(function)?.contents.clone();
        call_host(vm, move |host| {
            contents.downcast_ref::<Function>().expect("`function` made it")(host, host.hold(this), args, block)
        })
    }
}

/// Runs the host's code for Ruby. No panic gets past this.
pub(crate) fn call_host(vm: &mut raw::Vm, code: impl FnOnce(&Vm) -> Result<Value>) -> raw::Result<raw::Value> {
    vm.check_stack()?;
    let host = Vm::lent(vm);
    host.shared.copied.set(0);
    let result = catching_panics(|| {
        host.drop_discarded();
        host.limited(|| code(&host))
    });
    result.map_or_else(|error| Err(host.raise(error)), |value| host.open(host.inner(), &value))
}

fn catching_panics(code: impl FnOnce() -> Result<Value>) -> Result<Value> {
    cfg_select! {
        feature = "std" => std::panic::catch_unwind(core::panic::AssertUnwindSafe(code)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
            Err(crate::Error::new("RuntimeError", format!("a host function panicked: {}", text.unwrap_or("no message"))))
        }),
        _ => code(),
    }
}

/// A Ruby object that holds a `T`. Ruby code shares it, so what changes needs a `Cell` or a `RefCell`.
///
/// The `T` is dropped after the object is collected, or with the VM. A [`Value`] in it keeps its own
/// object alive until then, so a cycle through one lasts as long as the VM.
pub struct Wrapped<T> {
    object: Value,
    contents: Rc<T>,
}

impl Vm {
    /// Makes an instance of `class` that holds `contents`.
    pub fn wrap<T: 'static>(&self, class: &Module, contents: T) -> Result<Wrapped<T>> {
        let contents = Rc::new(contents);
        let object = self.make(|vm| {
            let class = self.open(vm, &class.0).and_then(|class| crate::define::host_class(vm, class))?;
            vm.heap.add_pressure(size_of::<T>());
            Ok(Gc::new(vm, class, Hosted { contents: contents.clone(), shared: self.shared.clone() }))
        })?;
        Ok(Wrapped { object, contents })
    }
}

impl<T> core::ops::Deref for Wrapped<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.contents
    }
}

impl<T> Clone for Wrapped<T> {
    fn clone(&self) -> Wrapped<T> {
        Wrapped { object: self.object.clone(), contents: self.contents.clone() }
    }
}

impl<T> IntoRuby for Wrapped<T> {
    fn into_ruby(self, _: &Vm) -> Result<Value> {
        Ok(self.object)
    }
}

impl<T> IntoRuby for &Wrapped<T> {
    fn into_ruby(self, _: &Vm) -> Result<Value> {
        Ok(self.object.clone())
    }
}

impl<T: 'static> FromRuby for Wrapped<T> {
    fn from_ruby(value: &Value, vm: &Vm) -> Result<Wrapped<T>> {
        let contents = vm.read(value, |vm, value| {
            let contents = value.cast::<Gc<Hosted>>().and_then(|hosted| hosted.contents.clone().downcast().ok());
            contents.ok_or_else(|| vm.wrong_type(value, type_name::<T>()))
        })?;
        Ok(Wrapped { object: value.clone(), contents })
    }
}
