//! The events that a tracer can ask for. It costs nothing to have none.
//!
//! Lines, calls and returns come from a second copy of the dispatch loop that stops before every
//! instruction. While they are wanted, nothing is compiled.

use crate::exec::walk::RubyFrame;
use crate::tier::Dependency;
use crate::*;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Events: u16 {
        const LINE = 1;
        const CLASS = 1 << 1;
        const END = 1 << 2;
        const CALL = 1 << 3;
        const RETURN = 1 << 4;
        /// Around a call from the program to a method of the core library or of an extension.
        const C_CALL = 1 << 5;
        const C_RETURN = 1 << 6;
        const RAISE = 1 << 7;
        const B_CALL = 1 << 8;
        const B_RETURN = 1 << 9;
        const THREAD_BEGIN = 1 << 10;
        const THREAD_END = 1 << 11;
        const FIBER_SWITCH = 1 << 12;
        const SCRIPT_COMPILED = 1 << 13;
        const RESCUE = 1 << 14;
    }
}

impl Events {
    pub const CALLS: Events = Events::CALL.union(Events::B_CALL).union(Events::C_CALL);
    pub const RETURNS: Events = Events::RETURN.union(Events::B_RETURN).union(Events::C_RETURN);
    /// Those that compiled code would miss.
    const INTERPRETED: Events = Events::CALLS.union(Events::RETURNS).union(Events::LINE).union(Events::RESCUE);
    const STEPPED: Events = Events::INTERPRETED.union(Events::CLASS).union(Events::END);
}

#[derive(Clone, Copy)]
pub struct Event {
    pub kind: Events,
    /// The innermost frame of the program's code.
    pub frame: Option<RubyFrame>,
    pub line: i32,
    /// What was returned, raised, rescued or evaluated.
    pub value: Value,
    /// The receiver and the method of a `C_CALL` or a `C_RETURN`.
    pub callee: Option<(Value, Method)>,
}

pub type Hook = fn(&mut Vm, &Event) -> Result<()>;

#[derive(Default)]
pub(crate) struct Tracing {
    wanted: Events,
    hook: Option<Hook>,
    /// Set only by `set_tracer`, so that a program with no tracer links no second loop.
    pub stepper: Option<interp::Loop>,
}

impl Tracing {
    pub fn wants(&self, events: Events) -> bool {
        self.wanted.intersects(events)
    }

    pub fn forbids_compiling(&self) -> bool {
        self.wants(Events::INTERPRETED)
    }
}

impl Vm {
    /// Has `hook` told of the `wanted` events from now on.
    pub fn set_tracer(&mut self, wanted: Events, hook: Hook) {
        let stepper = wanted.intersects(Events::STEPPED).then_some(interp::STEPPER);
        let before = core::mem::replace(&mut self.tracing, Tracing { wanted, hook: Some(hook), stepper });
        if self.tracing.forbids_compiling() && !before.forbids_compiling() {
            self.invalidate(Dependency::Everything);
        }
    }

    /// Tells the tracer of something that has happened at the caller's line.
    #[inline(always)]
    pub fn emit(&mut self, kind: Events, value: Value) -> Result<()> {
        if self.tracing.wants(kind) { self.emit_at(kind, None, value, None) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn emit_at(
        &mut self,
        kind: Events,
        line: Option<i32>,
        value: Value,
        callee: Option<(Value, Method)>,
    ) -> Result<()> {
        let Some(hook) = self.tracing.hook.filter(|_| self.tracing.wants(kind) && self.running.event.is_null()) else {
            return Ok(());
        };
        let frame = self.caller();
        let event = Event { kind, frame, line: line.or(frame.map(|frame| frame.line())).unwrap_or(0), value, callee };
        self.with_event(Some(&event), |vm| hook(vm, &event))
    }

    /// The event that the running fiber is handling. It causes no others meanwhile.
    pub fn event(&self) -> Option<Event> {
        // SAFETY: `with_event` is further up this stack.
        unsafe { self.running.event.as_ref() }.copied()
    }

    pub fn with_event<T>(&mut self, event: Option<&Event>, body: impl FnOnce(&mut Vm) -> T) -> T {
        let before = core::mem::replace(&mut self.running.event, event.map_or(core::ptr::null(), core::ptr::from_ref));
        let result = body(self);
        self.running.event = before;
        result
    }
}
