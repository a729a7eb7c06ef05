//! Methods that only aim a call somewhere else. They have no frame and copy no arguments.

use super::{Access, Args, Step};
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Send,
    PublicSend,
    New,
    CallProc,
    CallMethod,
}

impl Special {
    /// Which methods the call that it makes in turn may reach.
    #[inline]
    pub fn access(self) -> Access {
        if self == Special::PublicSend { Access::Public } else { Access::Any }
    }

    #[inline]
    pub fn of(native: &Native) -> Option<Special> {
        if !native.rest || native.required != 0 {
            return None;
        }
        match native.name {
            "BasicObject#__send__" | "Kernel#send" => Some(Special::Send),
            "Kernel#public_send" => Some(Special::PublicSend),
            "Class#new" => Some(Special::New),
            "Proc#call" => Some(Special::CallProc),
            "Method#call" => Some(Special::CallMethod),
            _ => None,
        }
    }
}

impl Vm {
    /// The name that a `send` is aimed at, and the arguments for it.
    #[inline]
    pub(super) fn sent_name<'a>(&mut self, args: Args<'a>) -> Result<(Name, Args<'a>)> {
        let (name, args) = args.shift().ok_or_else(|| self.error(Builtin::ArgumentError, "no method name given"))?;
        Ok((self.convert(name)?, args))
    }

    pub(super) fn invoke_special(&mut self, special: Special, this: Value, args: Args, block: Block) -> Result<Step> {
        self.check_stack()?;
        match special {
            Special::Send | Special::PublicSend => {
                let (name, args) = self.sent_name(args)?;
                self.invoke_named(special.access(), this, name, args, block)
            }
            Special::New => {
                let class = self.convert(this)?;
                self.instantiate(class, args, block).map(Step::done)
            }
            Special::CallProc => {
                let proc = self.convert(this)?;
                self.invoke_proc(proc, args, block)
            }
            Special::CallMethod => {
                let bound: Gc<BoundMethod> = self.convert(this)?;
                self.invoke(bound.method, bound.receiver, args, block)
            }
        }
    }

    fn run_special(&mut self, special: Special, this: Value, rest: Rest, block: Block) -> Result<Value> {
        let step = self.invoke_special(special, this, rest.args(), block)?;
        self.finish(step)
    }
}

#[method(BasicObject, "__send__")]
#[method(Kernel, "send")]
fn send(vm: &mut Vm, this: Value, rest: Rest, block: Block) -> Result<Value> {
    vm.run_special(Special::Send, this, rest, block)
}

#[method(Kernel, "public_send")]
fn public_send(vm: &mut Vm, this: Value, rest: Rest, block: Block) -> Result<Value> {
    vm.run_special(Special::PublicSend, this, rest, block)
}

#[method(Class, "new")]
fn new(vm: &mut Vm, this: Value, rest: Rest, block: Block) -> Result<Value> {
    vm.run_special(Special::New, this, rest, block)
}

#[method(Proc, "call" | "[]" | "===" | "yield")]
fn call_proc(vm: &mut Vm, this: Value, rest: Rest, block: Block) -> Result<Value> {
    vm.run_special(Special::CallProc, this, rest, block)
}

#[method(Method, "call" | "[]" | "===")]
fn call_method(vm: &mut Vm, this: Value, rest: Rest, block: Block) -> Result<Value> {
    vm.run_special(Special::CallMethod, this, rest, block)
}
