//! Raising. Unwinding is an ordinary `Err`; the VM holds what is being thrown.
//!
//! An exception is a plain object with the hidden fields `message`, `cause`, `locations` (a
//! [`Backtrace`](crate::exec::backtrace::Backtrace)) and, once set by hand, `backtrace`.

use crate::*;
use alloc::{format, string::String, vec::Vec};

/// Says that an exception or a [`Jump`] is under way. Pass it up, or [catch](Vm::catch) it.
#[derive(Debug)]
#[must_use]
pub struct Unwind(());

impl Unwind {
    pub(crate) const PENDING: Unwind = Unwind(());
}

pub type Result<T> = core::result::Result<T, Unwind>;

/// Unwinding that `rescue` does not see.
pub struct Jump {
    pub target: JumpTarget,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JumpTarget {
    /// Ends the call that the frame with this environment is making.
    Break(Env),
    /// Ends the frame with this environment.
    Return(Env),
    /// Goes to Rust code that waits for this very value: `catch`, or the root of a killed thread.
    Tag(Value),
    /// Goes to the host, because of a [`Halt`].
    Halt,
}

impl Record for Jump {
    const NAME: &'static str = "jump";

    fn trace(&self, marker: &mut Marker) {
        marker.mark(self.value);
        match self.target {
            JumpTarget::Break(env) | JumpTarget::Return(env) => marker.mark(env),
            JumpTarget::Tag(tag) => marker.mark(tag),
            JumpTarget::Halt => {}
        }
    }
}

/// A class, a [`Builtin`], or the path of a core class such as `"Errno::ENOENT"`.
pub trait ClassRef {
    fn resolve(self, vm: &mut Vm) -> Module;
}

impl ClassRef for Module {
    fn resolve(self, _: &mut Vm) -> Module {
        self
    }
}

impl ClassRef for Builtin {
    #[inline]
    fn resolve(self, vm: &mut Vm) -> Module {
        vm.core_module(balas_bytecode::image::ModuleId(self as u32))
    }
}

impl ClassRef for &'static str {
    fn resolve(self, vm: &mut Vm) -> Module {
        let find = || vm.image.find_module(self).unwrap_or_else(|| panic!("the core library declares no {self}"));
        let id = *vm.caches.named_classes.entry(self).or_insert_with(find);
        vm.core_module(id)
    }
}

impl Vm {
    /// Raises a new exception: `return Err(vm.error(Builtin::TypeError, "..."))`.
    #[cold]
    pub fn error(&mut self, class: impl ClassRef, message: impl AsRef<str>) -> Unwind {
        self.error_with(class, message, &[])
    }

    /// Raises a new exception that has these hidden fields as well.
    #[cold]
    pub fn error_with(&mut self, class: impl ClassRef, message: impl AsRef<str>, fields: &[(Name, Value)]) -> Unwind {
        let class = class.resolve(self);
        let message = Str::utf8(self, message.as_ref());
        self.raise_new(class, message, fields)
    }

    pub fn raise_new(&mut self, class: Module, message: Str, fields: &[(Name, Value)]) -> Unwind {
        let exception = self.allocate_plain(class).into();
        self.init_field(exception, Name::MESSAGE, message.into());
        fields.iter().for_each(|&(name, value)| self.init_field(exception, name, value));
        self.raise(exception)
    }

    /// Raises an exception, giving it a cause and a backtrace unless it has them.
    pub fn raise(&mut self, exception: Value) -> Unwind {
        let cause = self.running.error;
        let mut causes = core::iter::successors(cause.non_nil(), |&error| self.field(error, Name::CAUSE)?.non_nil());
        if self.field(exception, Name::CAUSE).is_none() && !causes.any(|error| error == exception) {
            self.init_field(exception, Name::CAUSE, cause);
        }
        if [Name::LOCATIONS, Name::BACKTRACE].iter().all(|&name| self.field(exception, name).is_none_or(Value::is_nil))
        {
            let backtrace = self.backtrace(0, usize::MAX);
            self.init_field(exception, Name::LOCATIONS, backtrace.into());
        }
        self.emit(crate::trace::Events::RAISE, exception).err().unwrap_or_else(|| self.rethrow(exception))
    }

    pub fn jump(&mut self, target: JumpTarget, value: Value) -> Unwind {
        let jump = Gc::hidden(self, Jump { target, value });
        self.rethrow(jump.into())
    }

    /// Stops unwinding, and returns the exception or the hidden [`Jump`].
    pub fn catch(&mut self, _: Unwind) -> Value {
        core::mem::take(&mut self.roots.unwinding)
    }

    /// Where what is being thrown is kept, for compiled code.
    pub fn unwinding_address(&self) -> *const Value {
        &self.roots.unwinding
    }

    /// Resumes what [`catch`](Vm::catch) returned.
    pub fn rethrow(&mut self, caught: Value) -> Unwind {
        self.roots.unwinding = caught;
        Unwind::PENDING
    }

    /// Turns an exception of `class` into the inner `Err`, and lets any other unwinding go on.
    pub fn rescue<T>(&mut self, result: Result<T>, class: impl ClassRef) -> Result<core::result::Result<T, Value>> {
        let caught = match result {
            Ok(value) => return Ok(Ok(value)),
            Err(unwind) => self.catch(unwind),
        };
        let class = class.resolve(self);
        if caught.shape().is_visible() && self.is_a(caught, class) {
            Ok(Err(caught))
        } else {
            Err(self.rethrow(caught))
        }
    }

    /// Turns a jump to `tag` into its value.
    pub fn catch_tag(&mut self, result: Result<Value>, tag: Value) -> Result<Value> {
        result.or_else(|unwind| {
            let caught = self.catch(unwind);
            let jump = caught.cast::<Gc<Jump>>().filter(|jump| jump.target == JumpTarget::Tag(tag));
            jump.map(|jump| jump.value).ok_or_else(|| self.rethrow(caught))
        })
    }

    /// Runs `cleanup`, which may call Ruby, and then carries on with `result`.
    pub fn ensure<T>(&mut self, result: Result<T>, cleanup: impl FnOnce(&mut Vm) -> Result<()>) -> Result<T> {
        let held = result.map_err(|unwind| self.catch(unwind));
        cleanup(self)?;
        held.map_err(|caught| self.rethrow(caught))
    }

    #[cold]
    pub fn wrong_type(&mut self, value: Value, expected: &str) -> Unwind {
        self.error(Builtin::TypeError, format!("wrong argument type {} (expected {expected})", self.kind_name(value)))
    }

    #[cold]
    pub fn arity_error(&mut self, given: usize, min: usize, max: Option<usize>) -> Unwind {
        self.error(Builtin::ArgumentError, arity_message(given, min, max) + ")")
    }

    /// `missing keyword: :a`, `unknown keywords: :a, :b` and the like.
    #[cold]
    pub fn keyword_error(&mut self, fault: &str, keys: impl Iterator<Item = Value>) -> Unwind {
        let shown: Result<Vec<_>> = keys.map(|key| Ok(self.inspect(key)?.lossy().into_owned())).collect();
        shown.map_or_else(core::convert::identity, |shown| {
            let plural = if shown.len() == 1 { "" } else { "s" };
            self.error(Builtin::ArgumentError, format!("{fault} keyword{plural}: {}", shown.join(", ")))
        })
    }

    #[cold]
    pub fn name_error(&mut self, message: impl AsRef<str>, receiver: Value, name: Name) -> Unwind {
        self.error_with(Builtin::NameError, message, &[(Name::RECEIVER, receiver), (Name::NAME, name.into())])
    }

    #[cold]
    pub fn local_jump_error(&mut self, message: &str, reason: &str, value: Value) -> Unwind {
        let fields = [(Name::REASON, self.intern(reason).into()), (Name::EXIT_VALUE, value)];
        self.error_with(Builtin::LocalJumpError, message, &fields)
    }

    #[cold]
    pub fn stack_overflow(&mut self) -> Unwind {
        self.error(Builtin::SystemStackError, "stack level too deep")
    }

    /// `inspect` for a message, or the default form if that raises.
    pub fn inspect_safely(&mut self, value: Value) -> String {
        let shown = self.inspect(value).unwrap_or_else(|unwind| {
            self.catch(unwind);
            self.default_to_s(value)
        });
        shown.lossy().into_owned()
    }
}

/// The message up to its closing parenthesis.
pub(crate) fn arity_message(given: usize, min: usize, max: Option<usize>) -> String {
    let upper = match max {
        None => "+".into(),
        Some(max) if max == min => String::new(),
        Some(max) => format!("..{max}"),
    };
    format!("wrong number of arguments (given {given}, expected {min}{upper}")
}
