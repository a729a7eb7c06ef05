//! The one call protocol, and the functions through which Rust calls Ruby.
//!
//! Every call, from the interpreter, compiled code or Rust, passes [`Args`] to
//! [`invoke`](Vm::invoke) or [`invoke_proc`](Vm::invoke_proc). Those either finish it or push a frame,
//! and leave it to the caller to run that frame. [`cache`] holds each site's short cuts.

mod args;
mod bind;
pub mod cache;
mod invoke;
mod missing;
mod remember;
mod site;
pub mod special;
mod table;

pub use args::{ArgBuffer, Args, KeywordStyle};
pub use bind::Arrangement;
pub use invoke::Step;
pub use missing::Refusal;
pub(crate) use site::Site;

use crate::*;
use balas_bytecode::CallStyle;

/// Which methods a call may reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// All, as with no receiver.
    Any,
    /// All, from a name that could have been a variable.
    Bare,
    /// Public ones, and those protected for this `self`.
    From(Value),
    Public,
}

impl Access {
    /// For a call written in this style, whose `self` is `caller`.
    #[inline(always)]
    pub fn of(style: CallStyle, caller: Value) -> Access {
        match style {
            CallStyle::Public => Access::From(caller),
            CallStyle::Function => Access::Any,
            CallStyle::Bare => Access::Bare,
        }
    }

    /// Why such a call is refused when there is no method at all.
    #[inline(always)]
    pub fn when_undefined(self) -> Refusal {
        if self == Access::Bare { Refusal::Bare } else { Refusal::Undefined }
    }
}

/// The contents of a Method object.
#[derive(Clone, Copy)]
pub struct BoundMethod {
    pub receiver: Value,
    pub method: Method,
    /// The class in which the method was looked up.
    pub class: Module,
}

impl Record for BoundMethod {
    const NAME: &'static str = "Method";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all(&[self.receiver, self.method.into(), self.class.into()]);
    }
}

impl Vm {
    /// Calls a method of any visibility.
    #[inline]
    pub fn call(&mut self, receiver: Value, name: impl IntoName, args: &[Value]) -> Result<Value> {
        self.call_with(receiver, name, Args::new(args), None)
    }

    #[inline]
    pub fn call_with(&mut self, receiver: Value, name: impl IntoName, args: Args, block: Block) -> Result<Value> {
        let name = name.into_name(self);
        self.call_as(Access::Any, receiver, name, args, block)
    }

    pub fn call_as(&mut self, access: Access, receiver: Value, name: Name, args: Args, block: Block) -> Result<Value> {
        self.check_stack()?;
        let step = self.invoke_named(access, receiver, name, args, block)?;
        self.finish(step)
    }

    pub fn call_method(&mut self, method: Method, receiver: Value, args: Args, block: Block) -> Result<Value> {
        self.check_stack()?;
        let step = self.invoke(method, receiver, args, block)?;
        self.finish(step)
    }

    /// Calls a method if the receiver responds to it, as implicit conversions do.
    pub fn try_call(&mut self, receiver: Value, name: impl IntoName, args: &[Value]) -> Result<Option<Value>> {
        let name = name.into_name(self);
        if self.asks_respond_to(receiver, name, true)? == Some(false) {
            return Ok(None);
        }
        match self.method_of(receiver, name) {
            Some(method) => self.call_method(method, receiver, Args::new(args), None).map(Some),
            None => self.try_missing(receiver, name, args),
        }
    }

    /// `yield(*args)`, raising LocalJumpError if there is no block.
    #[inline]
    pub fn yield_to(&mut self, block: Block, args: &[Value]) -> Result<Value> {
        let proc = self.need_block(block)?;
        self.call_proc(proc, Args::new(args), None)
    }

    #[inline(always)]
    pub fn need_block(&mut self, block: Block) -> Result<Proc> {
        block.ok_or_else(|| self.local_jump_error("no block given (yield)", "noreason", Value::NIL))
    }

    pub fn call_proc(&mut self, proc: Proc, args: Args, block: Block) -> Result<Value> {
        self.check_stack()?;
        let step = self.invoke_proc(proc, args, block)?;
        self.finish(step)
    }

    /// Calls a proc with another `self` and definee, as `instance_exec` and `class_exec` do.
    pub fn call_proc_as(
        &mut self,
        proc: Proc,
        this: Value,
        definee: Definee,
        args: Args,
        block: Block,
    ) -> Result<Value> {
        let Some((code, env)) = proc.closure() else { return self.call_proc(proc, args, block) };
        self.check_stack()?;
        let context = ContextData { method: env.context().method, definee, visibility: DefaultVisibility::Public };
        let context = Gc::hidden(self, context);
        let activation = exec::frame::Activation { code, context, outer: Some(env), block, lambda: proc.is_lambda() };
        let step = self.invoke_code(activation, this, args)?;
        self.finish(step)
    }

    /// `class.new(*args)`, whatever `new` has been redefined to do.
    pub fn instantiate(&mut self, class: Module, args: Args, block: Block) -> Result<Value> {
        let object = self.allocate(class)?;
        self.call_with(object, Name::INITIALIZE, args, block)?;
        Ok(object)
    }
}
