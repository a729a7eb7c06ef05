//! The boundary between the VM and a compiler to machine code.

use crate::exec::frame::Link;
use crate::exec::walk::FrameBody;
use crate::interp::operators::Intact;
use crate::module::resolve::Resolution;
use crate::{Block, Code, Context, Env, Liveness, Marker, Module, Name, Outcome, Result, ShapeId, Value, Vm};

/// Runs `code`, given `self` and its bound parameters at `registers`. It reads them before it does
/// anything else.
pub type Entry = unsafe extern "C" fn(
    vm: &mut Vm,
    registers: *const Value,
    context: Context,
    block: Block,
    outer: Option<Env>,
    code: Code,
) -> Outcome;

/// A fact that compiled code may assume until the VM says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dependency {
    /// A class still finds the same method for a name.
    Method(Resolution),
    /// No constant with this name has changed.
    Constant(Name),
    /// These operators are still the built-in ones.
    Operators(Intact),
    /// The module has not been mixed into anything new, or the class has no new subclass.
    Includers(Module),
    /// No Binding reaches the locals of this code's frames.
    Unbound(Code),
    /// The code has not been flagged by `ruby2_keywords`.
    Keywords(Code),
    /// Instances of the class are still allocated with the same shape.
    InstanceShape(Module),
    /// No object has had this shape and then another.
    Shape(ShapeId),
    /// Nothing has started that needs more of the code than it does, such as a tracer. All code depends on it.
    Everything,
}

/// What became of the interpreter's frame at a hot loop.
pub enum LoopOutcome {
    /// The interpreter carries on from its top frame, which may be further on or a new one.
    Resume,
    /// The frame has run to its end.
    Returned(Value),
}

/// How many calls, and how many turns of a loop, make code hot.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub calls: i32,
    pub turns: i32,
}

impl Thresholds {
    pub(crate) const NEVER: Thresholds = Thresholds { calls: i32::MAX, turns: i32::MAX };
}

pub trait Tier {
    fn thresholds(&self) -> Thresholds;

    /// `code` is about to run, as a lambda or not. The tier may [install](Code::install) an entry.
    fn hot_entry(&self, vm: &mut Vm, code: Code, lambda: bool);

    /// The top frame is at a hot loop. An error unwinds from whichever frame is then on top.
    fn hot_loop(&self, vm: &mut Vm) -> Result<LoopOutcome>;

    fn invalidate(&self, vm: &mut Vm, dependency: Dependency);

    /// The logical frames of a compiled frame, innermost first.
    fn frame(&self, link: &Link, index: usize) -> Option<FrameBody>;

    /// The environment of one of those frames, made now if need be.
    fn environment(&self, vm: &mut Vm, link: *const Link, index: usize) -> Env;

    /// The environment of the innermost of those frames that is not the core library's, if it has one.
    fn caller_environment(&self, link: *const Link) -> Option<Env>;

    /// For a signal that came at `address`: visits the code and position of the compiled frames that are not in a
    /// call, innermost first, and says whether the `innermost` link is theirs. It allocates nothing.
    fn frames_at(&self, address: usize, innermost: Option<&Link>, visit: &mut dyn FnMut(Code, usize)) -> bool;

    fn trace(&self, marker: &mut Marker);
    fn prune(&self, live: &Liveness);

    /// Runs `fork` with no compilation under way.
    fn around_fork(&self, fork: &mut dyn FnMut());

    /// The program is ending.
    fn finish(&self, vm: &mut Vm);
}

impl Vm {
    pub fn invalidate(&mut self, dependency: Dependency) {
        if let Some(tier) = self.tier.clone() {
            tier.invalidate(self, dependency);
        }
    }
}
