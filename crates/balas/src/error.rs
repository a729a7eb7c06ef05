//! Ruby's exceptions as Rust errors, and back.

use crate::{Halt, Value, Vm};
use alloc::string::{String, ToString};
use alloc::{boxed::Box, collections::VecDeque, vec::Vec};
use balas_vm::exec::backtrace::Backtrace;
use balas_vm::{self as raw, Builtin, Gc, Name, Str, Unwind};
use core::cell::{Cell, RefCell};
use core::fmt;

/// The result of anything that may run Ruby code.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why Ruby code gave no value. It holds no [`Value`], so it can leave the VM's thread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An exception. Returning one from a host function raises it.
    Exception(Box<Exception>),
    /// A limit or an interrupt stopped the program.
    Halted(Halt),
    /// A `break`, `return` or `throw` is passing through a host function, which should return this.
    Jump(Jump),
}

/// A copy of what an exception says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    /// The name of its class.
    pub class: String,
    /// Its message.
    pub message: String,
    /// Where it was raised, innermost first, up to 256 frames.
    pub backtrace: Vec<String>,
    ticket: Option<Ticket>,
}

/// See [`Error::Jump`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jump(Ticket);

const MAX_FRAMES: usize = 256;
/// Several lines may show one long label, or be one long String.
const MAX_FRAME_BYTES: usize = 4096;

/// Claims an object from [`Recent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ticket(u64);

/// What was caught last, so that an error which goes back to Ruby is the same object.
#[derive(Default)]
pub(crate) struct Recent {
    caught: RefCell<VecDeque<(Ticket, Value)>>,
    last: Cell<u64>,
}

impl Recent {
    const KEPT: usize = 16;

    /// Each VM starts somewhere else, so that it honours no other's tickets.
    pub fn starting_at(number: u64) -> Recent {
        Recent { last: number.into(), ..Recent::default() }
    }

    fn keep(&self, value: Value) -> Ticket {
        let (ticket, mut caught) = (Ticket(self.last.get().wrapping_add(1)), self.caught.borrow_mut());
        self.last.set(ticket.0);
        caught.truncate(Recent::KEPT - 1);
        caught.push_front((ticket, value));
        ticket
    }

    fn claim(&self, ticket: Ticket) -> Option<Value> {
        self.caught.borrow().iter().find(|(held, _)| *held == ticket).map(|(_, value)| value.clone())
    }
}

impl Error {
    /// An exception for a host function to raise, of the class with this name.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// let vm = balas::Vm::new();
    /// vm.define_function("fetch", |_, key: String| Err::<(), _>(balas::Error::new("KeyError", key)))?;
    /// assert_eq!(vm.eval::<String>("begin; fetch('a'); rescue KeyError => e; e.message; end")?, "a");
    /// # }
    /// # Ok::<(), balas::Error>(())
    /// ```
    pub fn new(class: &str, message: impl fmt::Display) -> Error {
        let exception =
            Exception { class: class.into(), message: message.to_string(), backtrace: Vec::new(), ticket: None };
        Error::Exception(Box::new(exception))
    }

    /// The exception, if it is one.
    pub fn exception(&self) -> Option<&Exception> {
        if let Error::Exception(exception) = self { Some(exception) } else { None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Exception(exception) => write!(out, "{} ({})", exception.message, exception.class),
            Error::Halted(Halt::Memory) => out.write_str("the program reached its memory limit"),
            Error::Halted(Halt::Steps) => out.write_str("the program reached its limit of steps"),
            Error::Halted(Halt::Time) => out.write_str("the program reached its time limit"),
            Error::Halted(Halt::Interrupt) => out.write_str("the program was interrupted"),
            Error::Jump(_) => out.write_str("unexpected jump"),
        }
    }
}

impl core::error::Error for Error {}

impl Vm {
    /// The object behind an exception, if it is one of the last 16 that this VM gave the host.
    pub fn exception_object(&self, exception: &Exception) -> Option<Value> {
        self.shared.recent.claim(exception.ticket?)
    }

    pub(crate) fn caught(&self, unwind: Unwind) -> Error {
        let vm = self.inner();
        let thrown = vm.catch(unwind);
        if let Some(halt) = vm.limits.halt() {
            return Error::Halted(halt);
        }
        let ticket = self.shared.recent.keep(self.hold(thrown));
        if !thrown.shape().is_visible() {
            return Error::Jump(Jump(ticket));
        }
        // The method may itself fail, as it will when the stack is full.
        let told = vm.call(thrown, Name::MESSAGE, &[]).map_err(|unwind| vm.catch(unwind));
        let message = told.ok().or_else(|| vm.field(thrown, Name::MESSAGE)).and_then(raw::Value::cast::<Str>);
        let message = message.map(|text| text.lossy().into_owned()).unwrap_or_default();
        let (class, backtrace) = (vm.class_name_of(thrown), backtrace_of(vm, thrown));
        Error::Exception(Box::new(Exception { class, message, backtrace, ticket: Some(ticket) }))
    }

    /// Starts unwinding with what a host function returned.
    pub(crate) fn raise(&self, error: Error) -> Unwind {
        let vm = self.inner();
        if let Some(halt) = vm.limits.halt() {
            return vm.halt(halt);
        }
        let ticket = match &error {
            Error::Exception(exception) => exception.ticket,
            Error::Jump(Jump(ticket)) => Some(*ticket),
            Error::Halted(_) => None,
        };
        if let Some(original) = ticket.and_then(|ticket| self.shared.recent.claim(ticket)) {
            return self.open(vm, &original).map_or_else(core::convert::identity, |original| vm.rethrow(original));
        }
        let Error::Exception(exception) = error else { return vm.error(Builtin::RuntimeError, error.to_string()) };
        let made = crate::define::constant_at(vm, &exception.class).and_then(|class| {
            let arguments = [class, Str::utf8(vm, &exception.message).into()];
            balas_core::exception::from_arguments(vm, raw::Args::new(&arguments))
        });
        made.map_or_else(core::convert::identity, |exception| vm.raise(exception))
    }
}

fn backtrace_of(vm: &mut raw::Vm, exception: raw::Value) -> Vec<String> {
    let shorten = |line: &[u8]| String::from_utf8_lossy(&line[..line.len().min(MAX_FRAME_BYTES)]).into_owned();
    if let Some(lines) = vm.field(exception, Name::BACKTRACE).and_then(raw::Value::cast::<raw::Array>) {
        return lines
            .iter()
            .take(MAX_FRAMES)
            .filter_map(raw::Value::cast::<Str>)
            .map(|line| shorten(line.bytes()))
            .collect();
    }
    let locations = vm.field(exception, Name::LOCATIONS).and_then(raw::Value::cast::<Gc<Backtrace>>);
    let locations = locations.iter().flat_map(|backtrace| &backtrace.0).take(MAX_FRAMES);
    locations.map(|location| shorten(location.render(vm).as_bytes())).collect()
}
