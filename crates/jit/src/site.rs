//! What compiled code records at each guard and call, so that interpreter frames can be made from it.

use crate::graph::Ssa;
use balas_bytecode::Reg;
use balas_vm::{Code, Method, Set, ShapeId, Value};
use std::hash::Hash;
use std::sync::Arc;

/// What a register holds, as far as the compiler knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub enum Val<At = Ssa> {
    /// Nothing that will be read.
    #[default]
    Unset,
    Const(Value),
    Tagged(At),
    Float(At),
    Bool(At),
    /// An object that has not been allocated.
    Virtual(u32),
    /// The environment of the frame at this depth, which may not have been allocated.
    Env(u16),
    /// A local that is to be read from its frame's environment.
    InEnv,
    /// A local that is in this parking place.
    Parked(u32),
}

impl Val {
    pub const NIL: Val = Val::Const(Value::NIL);
    /// What a frame with no block holds. A null pointer is false.
    pub const NO_BLOCK: Val = Val::Const(Value::FALSE);

    pub fn small(value: i64) -> Val {
        Val::Const(Value::small(value))
    }

    pub fn ssa(self) -> Option<Ssa> {
        if let Val::Tagged(ssa) | Val::Float(ssa) | Val::Bool(ssa) = self { Some(ssa) } else { None }
    }

    fn locate(self, spot: &mut impl FnMut(Ssa) -> Spot) -> Val<Spot> {
        match self {
            Val::Tagged(ssa) => Val::Tagged(spot(ssa)),
            Val::Float(ssa) => Val::Float(spot(ssa)),
            Val::Bool(ssa) => Val::Bool(spot(ssa)),
            Val::Unset => Val::Unset,
            Val::Const(value) => Val::Const(value),
            Val::Virtual(id) => Val::Virtual(id),
            Val::Env(depth) => Val::Env(depth),
            Val::InEnv => Val::InEnv,
            Val::Parked(place) => Val::Parked(place),
        }
    }
}

/// Where finished code has a value at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    /// In this word of the frame.
    Word(u32),
    /// In the register that the exit has this value in.
    Held(Ssa),
    /// At this position among the code's constants.
    Constant(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VirtualKind {
    /// Its fields are all inline.
    Object {
        shape: ShapeId,
        flags: u32,
    },
    Array,
    /// Its fields are symbols and values in turn. `flagged` is as `ruby2_keywords` does.
    Hash {
        flagged: bool,
    },
    /// Its one field is the environment.
    Closure {
        code: Code,
        lambda: bool,
    },
    /// A `break` or `return` on its way through `ensure` clauses. Its fields are the target's
    /// environment and the value.
    Jump {
        is_break: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FrameSnapshot<At = Ssa> {
    pub code: Code,
    pub pc: u32,
    pub lambda: bool,
    pub constructor: bool,
    /// The caller's register for the result.
    pub result: Reg,
    /// Unset for a block that has its environment's.
    pub context: Val<At>,
    pub outer: Val<At>,
    pub block: Val<At>,
    /// If this is set, the locals are in it.
    pub env: Val<At>,
    pub registers: Box<[(Reg, Val<At>)]>,
}

/// A snapshot as finished code keeps it.
#[derive(Default)]
pub struct Located {
    pub frames: Box<[Arc<FrameSnapshot<Spot>>]>,
    pub virtuals: Arc<[LocatedObject]>,
    pub constructed: Val<Spot>,
    pub caller_env: Val<Spot>,
}

pub type LocatedObject = (u32, VirtualKind, Box<[Val<Spot>]>);

/// The parts of one code's snapshots so far. Neighbours mostly differ in their innermost frame alone.
#[derive(Default)]
pub struct SharedParts {
    frames: Set<Arc<FrameSnapshot<Spot>>>,
    virtuals: Set<Arc<[LocatedObject]>>,
}

fn share<T: ?Sized + Eq + Hash>(known: &mut Set<Arc<T>>, part: Arc<T>) -> Arc<T> {
    known.get_or_insert(part).clone()
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Outermost first.
    pub frames: Vec<FrameSnapshot>,
    pub virtuals: Vec<(u32, VirtualKind, Vec<Val>)>,
    /// The result of a call to `initialize` that is under way.
    pub constructed: Val,
    /// The `env` of the innermost frame that is not core's, which every match asks for to set `$~`.
    pub caller_env: Val,
}

impl Snapshot {
    pub fn locate(&self, shared: &mut SharedParts, mut spot: impl FnMut(Ssa) -> Spot) -> Located {
        let mut locate = |value: Val| value.locate(&mut spot);
        let frames = self.frames.iter().map(|frame| {
            let FrameSnapshot { code, pc, lambda, constructor, result, .. } = *frame;
            let [context, outer, block, env] = [frame.context, frame.outer, frame.block, frame.env].map(&mut locate);
            let registers = frame.registers.iter().map(|&(register, value)| (register, locate(value))).collect();
            let frame = FrameSnapshot { code, pc, lambda, constructor, result, context, outer, block, env, registers };
            share(&mut shared.frames, frame.into())
        });
        let frames = frames.collect();
        let virtuals = self
            .virtuals
            .iter()
            .map(|(id, kind, fields)| (*id, *kind, fields.iter().map(|&field| locate(field)).collect()));
        let virtuals = share(&mut shared.virtuals, virtuals.collect());
        Located { frames, virtuals, constructed: locate(self.constructed), caller_env: locate(self.caller_env) }
    }

    pub fn values(&self) -> impl Iterator<Item = Ssa> {
        let frames = self.frames.iter().flat_map(|frame| {
            [frame.context, frame.outer, frame.block, frame.env]
                .into_iter()
                .chain(frame.registers.iter().map(|entry| entry.1))
        });
        let fields = self.virtuals.iter().flat_map(|(.., fields)| fields.iter().copied());
        frames.chain(fields).chain([self.constructed]).filter_map(Val::ssa)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SnapshotId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SiteId(pub u32);

impl SnapshotId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl SiteId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub snapshot: SnapshotId,
    pub kind: SiteKind,
}

#[derive(Clone, Copy, Debug)]
pub enum SiteKind {
    /// The interpreter starts again from the snapshot, which may be some way before the instruction
    /// at `pc` as long as nothing visible has happened in between.
    Exit { reason: Reason, code: Code, pc: u32 },
    /// The snapshot's innermost frame is in the middle of this call.
    /// With `catches`, the code goes on by itself if an exception comes out.
    Call { result: Option<Reg>, native: Option<Method>, catches: bool },
}

/// Why compiled code gave way to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    Unreached,
    NotInteger,
    NotFloat,
    NotANumber,
    OtherShape,
    OtherTarget,
    Overflow,
    OutOfRange,
    Frozen,
    LoopEntry,
    Interrupt,
    Unsupported,
    Unwinding,
    Rescued,
    Invalidated,
    Inspected,
    Forced,
}

impl Reason {
    /// Whether compiling again, with what has been learnt, would avoid it.
    pub fn is_misprediction(self) -> bool {
        self <= Reason::LoopEntry
    }

    pub fn describe(self) -> &'static str {
        match self {
            Reason::Unreached => "code not run before",
            Reason::NotInteger => "not a small integer",
            Reason::NotFloat => "not a float",
            Reason::NotANumber => "a NaN",
            Reason::OtherShape => "another class or shape",
            Reason::OtherTarget => "another block or method",
            Reason::Overflow => "integer overflow",
            Reason::OutOfRange => "out of range",
            Reason::Frozen => "frozen object",
            Reason::LoopEntry => "other types at loop entry",
            Reason::Interrupt => "interrupt or deep stack",
            Reason::Unsupported => "left to the interpreter",
            Reason::Unwinding => "exception or jump",
            Reason::Rescued => "exception rescued",
            Reason::Invalidated => "assumption invalidated",
            Reason::Inspected => "frame inspected",
            Reason::Forced => "forced by --stress",
        }
    }
}
