//! Method and UnboundMethod: binding, comparing and copying them.

mod describe;
mod lookup;

pub use describe::{arity_of, location_of, parameters_of};
pub use lookup::{is_core, search};

use crate::kernel::copy;
use alloc::format;
use balas_vm::*;

type Bound = Gc<BoundMethod>;
pub type Unbound = Gc<UnboundMethod>;

#[derive(Clone, Copy)]
pub struct UnboundMethod {
    pub method: Method,
    /// The module in which it was looked up.
    class: Module,
}

impl Record for UnboundMethod {
    const NAME: &'static str = "UnboundMethod";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.method);
        marker.mark(self.class);
    }
}

/// Either kind of method object.
#[derive(Clone, Copy)]
pub struct AnyMethod {
    pub method: Method,
    class: Module,
    receiver: Option<Value>,
}

impl Cast for AnyMethod {
    fn cast(value: Value) -> Option<AnyMethod> {
        let bound = value.cast::<Bound>().map(|bound| (bound.method, bound.class, Some(bound.receiver)));
        let (method, class, receiver) =
            bound.or(value.cast::<Unbound>().map(|unbound| (unbound.method, unbound.class, None)))?;
        Some(AnyMethod { method, class, receiver })
    }
}

impl FromValue for AnyMethod {
    fn from_value(vm: &mut Vm, value: Value) -> Result<AnyMethod> {
        value.cast().ok_or_else(|| vm.wrong_type(value, "method"))
    }
}

impl IntoValue for AnyMethod {
    fn into_value(self, vm: &mut Vm) -> Result<Value> {
        let AnyMethod { method, class, receiver } = self;
        let kind = vm.class(if receiver.is_some() { Builtin::Method } else { Builtin::UnboundMethod });
        Ok(match receiver {
            Some(receiver) => Gc::new(vm, kind, BoundMethod { receiver, method, class }).into(),
            None => Gc::new(vm, kind, UnboundMethod { method, class }).into(),
        })
    }
}

/// What a method is being bound to.
#[derive(Clone, Copy)]
pub enum Target {
    Instance,
    Subclass,
}

/// Raises unless `method` can run on instances of `class`.
pub fn check_bindable(vm: &mut Vm, method: Method, class: Module, target: Target) -> Result<()> {
    let owner = method.owner.refined().unwrap_or(method.owner);
    if !owner.is_class() || class.inherits(owner) {
        return Ok(());
    }
    let message = match (owner.attached(), target) {
        (Some(_), Target::Subclass) => "can't bind singleton method to a different class".into(),
        (Some(_), Target::Instance) => "singleton method called for a different object".into(),
        (None, Target::Subclass) => format!("bind argument must be a subclass of {}", vm.module_name(owner)),
        (None, Target::Instance) => format!("bind argument must be an instance of {}", vm.module_name(owner)),
    };
    Err(vm.error(Builtin::TypeError, message))
}

#[method(UnboundMethod, "bind")]
fn bind(vm: &mut Vm, this: Unbound, receiver: Value) -> Result<AnyMethod> {
    let class = vm.dispatch_class(receiver);
    check_bindable(vm, this.method, class, Target::Instance)?;
    Ok(AnyMethod { method: this.method, class, receiver: Some(receiver) })
}

#[method(UnboundMethod, "bind_call")]
fn bind_call(vm: &mut Vm, this: Unbound, receiver: Value, arguments: Rest, block: Block) -> Result<Value> {
    let bound = bind(vm, this, receiver)?;
    vm.call_method(bound.method, receiver, arguments.args(), block)
}

#[method(Method, "unbind")]
fn unbind(this: AnyMethod) -> AnyMethod {
    AnyMethod { receiver: None, ..this }
}

#[method(Method, "receiver")]
fn receiver(this: Bound) -> Value {
    this.receiver
}

#[method(Method, "to_proc")]
fn to_proc(vm: &mut Vm, this: Bound) -> Proc {
    Proc::new(vm, ProcBody::Method(this), true)
}

/// What an alias shares with its original.
fn definition(method: Method) -> (u64, u64) {
    match method.body {
        // Each core method has its own code, but aliases share their instructions in the image.
        Body::Ruby(code) if code.unit.is_core() => (5, code.unit.insns.as_ptr() as u64),
        Body::Ruby(code) => (0, Value::from(code).bits()),
        Body::Proc(proc) => (0, Value::from(proc).bits()),
        Body::Native(native) => (1, core::ptr::from_ref(native) as u64),
        Body::Foreign(foreign) => (foreign.data.bits(), foreign.function as u64),
        Body::Reader(field) => (2, field.0.into()),
        Body::Writer(field) => (3, field.0.into()),
        Body::Inherited | Body::Undefined => (4, 0),
    }
}

#[method(Method, "==" | "eql?")]
#[method(UnboundMethod, "==" | "eql?")]
fn equals(this: AnyMethod, other: Value) -> bool {
    let identity = |any: AnyMethod| (definition(any.method), any.method.origin, any.receiver);
    other.cast().is_some_and(|other| identity(this) == identity(other))
}

#[method(Method, "hash")]
#[method(UnboundMethod, "hash")]
fn hash(vm: &mut Vm, this: AnyMethod) -> u64 {
    vm.hash_word(definition(this.method).1 ^ this.receiver.map_or(0, Value::bits).rotate_left(32)) >> 2
}

#[method(Method, "dup")]
#[method(UnboundMethod, "dup")]
fn dup(vm: &mut Vm, this: Value) -> Result<Value> {
    let twin = vm.convert::<AnyMethod>(this).into_value(vm)?;
    copy::finish_dup(vm, this, twin)
}

#[method(Method, "clone")]
#[method(UnboundMethod, "clone")]
fn clone(vm: &mut Vm, this: Value) -> Result<Value> {
    let twin = vm.convert::<AnyMethod>(this).into_value(vm)?;
    copy::finish_clone(vm, this, twin, None)
}
