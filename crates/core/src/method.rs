//! Method and UnboundMethod, and the ways to get one.

use crate::kernel::copy;
use crate::module::reflection::{describe, undefined_method};
use crate::parameters::Parameters;
use crate::proc;
use alloc::{format, string::String};
use balas_vm::call::Refusal;
use balas_vm::module::method::Foreign;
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

/// Looks a method up as the caller would, through its refinements.
pub fn search(vm: &mut Vm, class: Module, name: Name) -> Option<Method> {
    match vm
        .may_be_refined(name)
        .then(|| vm.caller())
        .flatten()
        .map(|caller| &caller.code.lexical.get().refinements[..])
    {
        None | Some([]) => vm.find_method(class, name),
        Some(refinements) => vm.search(class, 0, name, refinements),
    }
}

/// Whether `receiver` answers `name` with the core library's own method.
#[inline]
pub fn is_core(vm: &mut Vm, receiver: Value, name: Name) -> bool {
    vm.method_of(receiver, name).is_some_and(|method| method.is_core)
}

/// A method that only `respond_to_missing?` vouches for.
fn missing_method(vm: &mut Vm, class: Module, name: Name) -> Method {
    fn call(vm: &mut Vm, foreign: Foreign, this: Value, args: Args, block: Block) -> Result<Value> {
        let name = vm.convert(foreign.data)?;
        let step = vm.invoke_missing(Refusal::Undefined, this, name, args, block)?;
        vm.finish(step)
    }
    let body = Body::Foreign(Foreign { call, function: core::ptr::null(), data: name.into(), arity: -1 });
    vm.new_method(MethodData::new(class, name, body, Visibility::Public))
}

fn check_public(vm: &mut Vm, found: AnyMethod) -> Result<AnyMethod> {
    let visibility = match found.method.visibility {
        Visibility::Public => return Ok(found),
        Visibility::Protected => "protected",
        Visibility::Private => "private",
    };
    let (name, module) = (found.method.name, describe(vm, found.class));
    Err(vm.name_error(
        format!("method '{}' for {module} is {visibility}", vm.name_text(name)),
        found.class.into(),
        name,
    ))
}

fn bound_method(vm: &mut Vm, receiver: Value, name: Name, include_all: bool) -> Result<AnyMethod> {
    let class = vm.dispatch_class(receiver);
    let method = match search(vm, class, name) {
        Some(method) => method,
        None if vm.has_method(receiver, name, include_all)? => missing_method(vm, class, name),
        None => {
            let message = format!("undefined method '{}' for {}", vm.name_text(name), vm.describe_receiver(receiver));
            return Err(vm.name_error(message, receiver, name));
        }
    };
    Ok(AnyMethod { method, class, receiver: Some(receiver) })
}

#[method(Kernel, "method", reads_caller)]
fn any_method(vm: &mut Vm, this: Value, name: Name) -> Result<AnyMethod> {
    bound_method(vm, this, name, true)
}

#[method(Kernel, "public_method", reads_caller)]
fn public_method(vm: &mut Vm, this: Value, name: Name) -> Result<AnyMethod> {
    let found = bound_method(vm, this, name, false)?;
    check_public(vm, found)
}

#[method(Kernel, "singleton_method")]
fn singleton_method(vm: &mut Vm, this: Value, name: Name) -> Result<AnyMethod> {
    let found = vm.existing_singleton(this).and_then(|class| {
        let method = vm.find_method(class, name).filter(|method| class.chain().contains(&method.owner))?;
        Some(AnyMethod { method, class, receiver: Some(this) })
    });
    found.ok_or_else(|| {
        let shown = vm.inspect_safely(this);
        vm.name_error(format!("undefined singleton method '{}' for {shown}", vm.name_text(name)), this, name)
    })
}

#[method(Module, "instance_method", reads_caller)]
fn instance_method(vm: &mut Vm, this: Module, name: Name) -> Result<AnyMethod> {
    let method = search(vm, this, name).or_else(|| vm.find_method(this.refined()?, name));
    Ok(AnyMethod { method: method.ok_or_else(|| undefined_method(vm, this, name))?, class: this, receiver: None })
}

#[method(Module, "public_instance_method", reads_caller)]
fn public_instance_method(vm: &mut Vm, this: Module, name: Name) -> Result<AnyMethod> {
    let found = instance_method(vm, this, name)?;
    check_public(vm, found)
}

/// Raises unless `method` can run on instances of `class`.
pub fn check_bindable(vm: &mut Vm, method: Method, class: Module, complaint: &str) -> Result<()> {
    let owner = method.owner.refined().unwrap_or(method.owner);
    if !owner.is_class() || class.inherits(owner) {
        return Ok(());
    }
    let message = match owner.attached() {
        Some(_) if complaint.ends_with("subclass of") => "can't bind singleton method to a different class".into(),
        Some(_) => "singleton method called for a different object".into(),
        None => format!("{complaint} {}", vm.module_name(owner)),
    };
    Err(vm.error(Builtin::TypeError, message))
}

#[method(UnboundMethod, "bind")]
fn bind(vm: &mut Vm, this: Unbound, receiver: Value) -> Result<AnyMethod> {
    let class = vm.dispatch_class(receiver);
    check_bindable(vm, this.method, class, "bind argument must be an instance of")?;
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

#[method(Method, "name")]
#[method(UnboundMethod, "name")]
fn name(this: AnyMethod) -> Name {
    this.method.name
}

#[method(Method, "original_name")]
#[method(UnboundMethod, "original_name")]
fn original_name(this: AnyMethod) -> Name {
    this.method.original_name
}

#[method(Method, "owner")]
#[method(UnboundMethod, "owner")]
fn owner(this: AnyMethod) -> Module {
    this.method.owner
}

pub fn arity_of(method: Method) -> i32 {
    match method.body {
        Body::Proc(proc) if proc.code().is_none() => proc::arity(proc),
        _ => method.arity(),
    }
}

#[method(Method, "arity")]
#[method(UnboundMethod, "arity")]
fn arity(this: AnyMethod) -> i32 {
    arity_of(this.method)
}

pub fn parameters_of(method: Method) -> Parameters {
    match method.body {
        Body::Proc(proc) => proc::parameters_of(proc, true),
        Body::Ruby(code) if !code.unit.is_core() => Parameters::of_code(code, true),
        _ => Parameters::of_arity(method.arity()),
    }
}

#[method(Method, "parameters")]
#[method(UnboundMethod, "parameters")]
fn parameters(vm: &mut Vm, this: AnyMethod) -> Array {
    parameters_of(this.method).to_array(vm)
}

pub fn location_of(method: Method) -> Option<(Name, i32)> {
    match method.body {
        Body::Proc(proc) => proc::location_of(proc),
        Body::Ruby(code) if !code.unit.is_core() => Some((code.unit.file, code.unit.first_line)),
        _ => method.location,
    }
}

#[method(Method, "source_location")]
#[method(UnboundMethod, "source_location")]
fn source_location(vm: &mut Vm, this: AnyMethod) -> Option<(Str, i32)> {
    location_of(this.method).map(|(file, line)| (vm.name_string(file), line))
}

#[method(Method, "super_method")]
#[method(UnboundMethod, "super_method")]
fn super_method(vm: &mut Vm, this: AnyMethod) -> Option<AnyMethod> {
    Some(AnyMethod { method: vm.super_method(this.class, this.method, &[])?, ..this })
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

/// What goes before the name in `inspect`: `Class(Owner)#` or `object.`.
fn qualifier(vm: &mut Vm, this: AnyMethod) -> Result<String> {
    let mut show = |value: Value| Ok(vm.inspect(value)?.lossy().into_owned());
    let owner = this.method.owner;
    Ok(match (this.receiver, owner.attached()) {
        (None, _) => format!("{}#", show(owner.into())?),
        (Some(receiver), Some(attached)) if receiver == attached => format!("{}.", show(receiver)?),
        (Some(receiver), Some(attached)) => format!("{}({}).", show(receiver)?, show(attached)?),
        (Some(receiver), None) => {
            let shown = this.class.lineage().find(|class| receiver.is::<Module>() || class.attached().is_none());
            match shown.filter(|&class| class != owner) {
                Some(class) => format!("{}({})#", show(class.into())?, show(owner.into())?),
                None => format!("{}#", show(owner.into())?),
            }
        }
    })
}

#[method(Method, "inspect" | "to_s")]
#[method(UnboundMethod, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: AnyMethod) -> Result<String> {
    let (method, kind) = (this.method, if this.receiver.is_some() { "Method" } else { "UnboundMethod" });
    let mut text = format!("#<{kind}: {}{}", qualifier(vm, this)?, vm.name_text(method.name));
    if method.original_name != method.name {
        text += &format!("({})", vm.name_text(method.original_name));
    }
    text += &format!("({})", parameters_of(method).signature(vm));
    if let Some((file, line)) = location_of(method) {
        text += &format!(" {}:{line}", vm.name_text(file));
    }
    Ok(text + ">")
}
