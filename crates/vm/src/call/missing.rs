//! Calls that find no method they may run, and asking whether one would.

use super::{ArgBuffer, Args, Step};
use crate::*;
use alloc::{format, string::String};

/// Why a call goes to `method_missing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Refusal {
    Undefined,
    /// Undefined, and it could have been a variable.
    Bare,
    Private,
    Protected,
    Super,
}

impl Vm {
    #[inline(never)]
    pub fn invoke_missing(
        &mut self,
        refusal: Refusal,
        this: Value,
        name: Name,
        args: Args,
        block: Block,
    ) -> Result<Step> {
        let Some(handler) = self.method_of(this, Name::METHOD_MISSING).filter(|handler| !is_default(*handler)) else {
            return Err(self.no_method(refusal, this, name, args));
        };
        self.check_stack()?;
        self.refusal = refusal;
        let mut buffer = ArgBuffer::new();
        let values = buffer.concat(self, &[&[name.into()], args.values]);
        self.invoke(handler, this, Args { values, ..args }, block)
    }

    #[cold]
    fn no_method(&mut self, refusal: Refusal, this: Value, name: Name, args: Args) -> Unwind {
        let (text, receiver) = (self.name_text(name), self.describe_receiver(this));
        let message = match refusal {
            Refusal::Bare => {
                return self.name_error(
                    format!("undefined local variable or method '{text}' for {receiver}"),
                    this,
                    name,
                );
            }
            Refusal::Undefined => format!("undefined method '{text}' for {receiver}"),
            Refusal::Private => format!("private method '{text}' called for {receiver}"),
            Refusal::Protected => format!("protected method '{text}' called for {receiver}"),
            Refusal::Super => format!("super: no superclass method '{text}' for {receiver}"),
        };
        let fields = [(Name::RECEIVER, this), (Name::NAME, name.into()), (Name::ARGS, args.to_array(self).into())];
        self.error_with(Builtin::NoMethodError, message, &fields)
    }

    /// `nil`, `class Foo`, `an instance of Foo` and the like.
    pub fn describe_receiver(&mut self, receiver: Value) -> String {
        match receiver.cast::<Module>() {
            Some(module) => {
                format!("{} {}", if module.is_class() { "class" } else { "module" }, self.display_name(module))
            }
            None if matches!(receiver, Value::NIL | Value::TRUE | Value::FALSE) => self.kind_name(receiver),
            None if receiver == self.main() => "main".into(),
            None if self.existing_singleton(receiver).is_some() => self.default_to_s(receiver).lossy().into(),
            None => format!("an instance of {}", self.display_name(self.class_of(receiver))),
        }
    }

    /// `receiver.respond_to?(name, private)`, through an overriding `respond_to?` if there is one.
    pub fn respond_to(&mut self, receiver: Value, name: impl IntoName, private: bool) -> Result<bool> {
        let name = name.into_name(self);
        self.asks_respond_to(receiver, name, private)?.map_or_else(|| self.has_method(receiver, name, private), Ok)
    }

    /// What `Kernel#respond_to?` itself answers.
    pub fn has_method(&mut self, receiver: Value, name: Name, private: bool) -> Result<bool> {
        if self.method_of(receiver, name).is_some_and(|method| private || method.visibility == Visibility::Public) {
            return Ok(true);
        }
        Ok(self.asks_respond_to_missing(receiver, name, private)? == Some(true))
    }

    /// The answer of the receiver's own `respond_to?`, if it has one.
    #[inline]
    pub(super) fn asks_respond_to(&mut self, receiver: Value, name: Name, private: bool) -> Result<Option<bool>> {
        let Some(own) = self.method_of(receiver, Name::RESPOND_TO).filter(|method| !method.is_core) else {
            return Ok(None);
        };
        let args = [name.into(), Value::TRUE];
        let count = if private && own.arity() != 1 { 2 } else { 1 };
        Ok(Some(self.call_method(own, receiver, Args::new(&args[..count]), None)?.is_truthy()))
    }

    fn asks_respond_to_missing(&mut self, receiver: Value, name: Name, private: bool) -> Result<Option<bool>> {
        let own = self.method_of(receiver, Name::RESPOND_TO_MISSING).filter(|method| !method.is_core);
        let answer = own.map(|own| self.call_method(own, receiver, Args::new(&[name.into(), private.into()]), None));
        Ok(answer.transpose()?.map(Value::is_truthy))
    }

    /// Tries a conversion that only `method_missing` could answer.
    pub(super) fn try_missing(&mut self, receiver: Value, name: Name, args: &[Value]) -> Result<Option<Value>> {
        let claimed = self.asks_respond_to_missing(receiver, name, true)?;
        if claimed == Some(false) || self.method_of(receiver, Name::METHOD_MISSING).is_none_or(is_default) {
            return Ok(None);
        }
        let result = self.call(receiver, name, args);
        match self.rescue(result, Builtin::NoMethodError)? {
            Ok(value) => Ok(Some(value)),
            Err(error)
                if claimed.is_none() && self.field(error, Name::NAME).is_none_or(|missing| missing == name.into()) =>
            {
                Ok(None)
            }
            Err(error) => Err(self.rethrow(error)),
        }
    }
}

fn is_default(handler: Method) -> bool {
    handler.is_core && matches!(handler.body, Body::Native(native) if native.name == "BasicObject#method_missing")
}

#[method(BasicObject, "method_missing", private)]
fn method_missing(vm: &mut Vm, this: Value, rest: Rest) -> Unwind {
    match rest.args().shift().and_then(|(name, args)| Some((name.as_symbol()?, args))) {
        Some((name, args)) => {
            let refusal = core::mem::replace(&mut vm.refusal, Refusal::Undefined);
            vm.no_method(refusal, this, name, args)
        }
        None => vm.error(Builtin::ArgumentError, "no method name given"),
    }
}
