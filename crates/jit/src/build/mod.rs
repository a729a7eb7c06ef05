//! From bytecode and profiles to a graph, by abstract interpretation.
//!
//! The builder runs the bytecode on [`Val`]s, specialising, inlining and leaving objects unallocated
//! as it goes. At a loop header it assumes the best; if a jump back contradicts that, it leaves a
//! [hint](loops::LoopHint) and the whole graph is built again.
//!
//! After an exit there is no current block. Building carries on to the end of the instruction and
//! emits nothing, which spares every helper a way to say that it did not return.

mod arguments;
mod arithmetic;
mod arrays;
mod bind;
mod blocks;
mod branches;
mod calls;
mod calls_out;
mod control;
mod emit;
mod envs;
mod fields;
mod floats;
mod hashes;
mod inline;
mod inline_cost;
mod insn;
mod intrinsics;
mod jumps;
mod loops;
mod merge;
mod names;
mod numbers;
mod objects;
mod operators;
mod records;
mod specials;
mod state;
mod strings;
mod values;
mod virtuals;

use crate::analysis::Analysis;
use crate::graph::{End, Graph, Op, Parameter, Ty, Width};
use crate::history::History;
use crate::site::{Reason, Val};
use balas_bytecode::Reg;
use balas_vm::interp::Seen;
use balas_vm::tier::Dependency;
use balas_vm::{Code, Map, Set, Value, Vm};
use loops::{LoopHint, OpenLoop};
use state::{FrameState, State};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub code: Code,
    pub lambda: bool,
    pub start: Start,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    Call,
    /// A running frame, at a loop header.
    Loop {
        pc: u32,
        has_env: bool,
    },
}

pub struct Built {
    pub graph: Graph,
    pub dependencies: Set<Dependency>,
    /// The objects that the code refers to.
    pub roots: Set<Value>,
    pub shapes: Set<balas_vm::ShapeId>,
    pub inlined: usize,
    calls: usize,
    /// Arithmetic done since the last call out, and where. It is quicker to do again than to keep across one.
    computed: Map<(crate::graph::Arith, [crate::graph::Ssa; 2]), (crate::graph::Ssa, crate::graph::BlockId)>,
}

/// One logical frame under construction: the root, or something inlined.
struct Scope {
    code: Code,
    analysis: Rc<Analysis>,
    pc: usize,
    context: Val,
    outer: Val,
    lambda: bool,
    constructor: bool,
    result: Reg,
    /// How many times it runs for each run of the root.
    frequency: f32,
    /// Names this place in the inlining tree, the same in every attempt.
    path: u64,
    /// Jumps to positions that have not been built yet.
    pending: BTreeMap<usize, Vec<State>>,
    returns: Vec<State>,
    /// `break`s out of the call under way.
    breaks: Vec<State>,
    loops: Vec<OpenLoop>,
    parking: Map<Reg, u32>,
}

pub struct Builder<'a> {
    vm: &'a mut Vm,
    history: &'a mut History,
    built: Built,
    state: State,
    scopes: Vec<Scope>,
    hints: Map<u64, LoopHint>,
    /// A hint has changed, so this attempt is void.
    retry: bool,
    virtuals_made: u32,
    policy: Policy,
}

#[derive(Clone, Copy)]
pub struct Policy {
    /// Whether code that has never run becomes an exit.
    pub prunes: bool,
    /// Whether to inline little but blocks, because much else is waiting to be compiled.
    pub thrifty: bool,
    /// Whether floats stay boxed between instructions, because the code has met a NaN.
    pub keeps_boxes: bool,
    /// Where `--stress=jit` keeps the counter that forces exits.
    pub forced_exits: Option<usize>,
}

const SLOT: usize = size_of::<Value>();
const MAX_ATTEMPTS: usize = 24;
const MAX_INSNS: usize = 20_000;
const MAX_REGISTERS: u16 = 900;

pub fn can_compile(code: Code) -> bool {
    code.unit.insns.len() <= MAX_INSNS && code.unit.registers <= MAX_REGISTERS
}

/// The collector must be off, since the builder holds objects in plain tables.
pub fn build(vm: &mut Vm, history: &mut History, target: Target, policy: Policy) -> Option<Built> {
    let mut hints = Map::default();
    for _ in 0..MAX_ATTEMPTS {
        let built = Built {
            graph: Graph::default(),
            dependencies: Set::default(),
            roots: Set::default(),
            shapes: Set::default(),
            inlined: 0,
            calls: 0,
            computed: Map::default(),
        };
        let (state, scopes) = Default::default();
        let mut builder = Builder { vm, history, built, state, scopes, hints, retry: false, virtuals_made: 0, policy };
        builder.build_root(target);
        if !builder.retry {
            if target.start == Start::Call {
                builder.history.note_size(target.code, builder.weight());
            }
            return Some(builder.built);
        }
        hints = builder.hints;
    }
    None
}

impl Builder<'_> {
    fn build_root(&mut self, Target { code, lambda, start }: Target) {
        self.depend(Dependency::Everything);
        self.state.block = Some(self.built.graph.add_block(None));
        let unit = &code.get().unit;
        let mut parameter = |which, ty| self.emit(Op::Parameter(which), ty, &[]);
        let (given, context) = (parameter(Parameter::Registers, Ty::Word), parameter(Parameter::Context, Ty::Heap));
        let outer = if unit.is_nested() { Val::Tagged(parameter(Parameter::Outer, Ty::Heap)) } else { Val::Unset };
        let takes_block = !unit.is_nested() || unit.params.block.is_some();
        let block = if takes_block { Val::Tagged(parameter(Parameter::Block, Ty::Word)) } else { Val::NO_BLOCK };
        let (pc, env) = match start {
            Start::Loop { pc, has_env: true } => (pc, Val::Tagged(parameter(Parameter::Env, Ty::Heap))),
            Start::Loop { pc, .. } => (pc, Val::Unset),
            Start::Call => (0, Val::Unset),
        };
        self.push_scope(code, Val::Tagged(context), outer, FrameState { registers: Vec::new(), block, env });
        (self.scope().pc, self.scope().lambda) = (pc as usize, lambda);
        let analysis = self.scope().analysis.clone();
        for index in 0..unit.registers as usize {
            let is_given = match start {
                Start::Call => index <= unit.params.bound(),
                Start::Loop { .. } => index < code.locals as usize || analysis.live[pc as usize].has(index),
            };
            let value = match is_given {
                true => Val::Tagged(self.load(Width::Word, Ty::Word, given, index * size_of::<Value>())),
                false if index < code.locals as usize => Val::NIL,
                false => Val::Unset,
            };
            self.state.frame_mut(0).registers.push(value);
        }
        if env != Val::Unset {
            self.depend_on_unbound(code);
        }
        if start == Start::Call && !unit.sites.is_empty() {
            // Recursion is a loop too.
            self.poll();
        }
        self.build_scope();
    }

    fn push_scope(&mut self, code: Code, context: Val, outer: Val, frame: FrameState) {
        self.root(code);
        let path = self.scopes.last().map_or(0, |_| self.place_key()) ^ Value::from(code).bits();
        self.state.frames.push(frame.into());
        self.scopes.push(Scope {
            code,
            analysis: self.history.analysis(code),
            pc: 0,
            context,
            outer,
            lambda: false,
            constructor: false,
            frequency: 1.0,
            result: Reg::SELF,
            path,
            pending: BTreeMap::new(),
            returns: Vec::new(),
            breaks: Vec::new(),
            loops: Vec::new(),
            parking: Map::default(),
        });
    }

    /// Builds the innermost scope from its position to all its ends.
    fn build_scope(&mut self) {
        loop {
            let pc = self.pc();
            if let Some(mut edges) = self.scope().pending.remove(&pc) {
                edges.push(self.take_state());
                self.merge_at(pc, edges);
            }
            if self.is_reachable() {
                self.build_insn();
            }
            let next = self.is_reachable().then_some(pc + 1).or_else(|| self.next_pending());
            let Some(next) = next else { return };
            self.scope().pc = next;
            let analysis = self.scope().analysis.clone();
            self.scope().loops.retain(|open| (open.header..=analysis.loops[&open.header].end).contains(&next));
        }
    }

    /// Where to go on. Code that starts inside a loop meets that loop's header by a jump back, and
    /// builds the loop once the first, partial turn is done.
    fn next_pending(&mut self) -> Option<usize> {
        let scope = self.scope();
        let ahead = scope.pending.range(scope.pc + 1..).next().map(|entry| *entry.0);
        let behind = scope.pending.range(..=scope.pc).next_back().map(|entry| *entry.0);
        match behind.filter(|header| ahead.is_none_or(|ahead| ahead > scope.analysis.loops[header].end)) {
            Some(header) => {
                scope.path = scope.path.wrapping_add(1);
                Some(header)
            }
            None => ahead,
        }
    }

    /// Ends the current block with a jump to `target`.
    fn goto(&mut self, target: usize) {
        if !self.is_reachable() {
            return;
        }
        match self.scope().loops.iter().position(|open| open.header == target) {
            Some(index) => self.close_loop(index),
            None => {
                let state = self.take_state();
                self.scope().pending.entry(target).or_default().push(state);
            }
        }
    }

    /// Returns `value` from the scope at `depth`.
    fn leave(&mut self, depth: usize, value: Val) {
        if depth == 0 {
            let value = self.tagged(value);
            return self.end(End::Return(value));
        }
        let value = if self.scopes[depth].constructor { self.state.frames[depth].registers[0] } else { value };
        let state = self.pop_to(depth, value);
        self.scopes[depth].returns.push(state);
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the root is always there")
    }

    fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    fn code(&self) -> Code {
        self.scopes[self.depth()].code
    }

    fn pc(&self) -> usize {
        self.scopes[self.depth()].pc
    }

    /// What the interpreter has met at the current instruction.
    fn seen(&self) -> Seen {
        Seen::at(self.code().side(self.pc()))
    }

    /// Names the current instruction in the inlining tree.
    fn place_key(&self) -> u64 {
        (self.scopes[self.depth()].path ^ self.pc() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    }

    /// How many compilations have been thrown away for a wrong guess here.
    fn failures(&self) -> u8 {
        self.history.failures(self.code(), self.pc())
    }

    /// Whether to guess something here that the interpreter's profile does not record.
    fn may_guess(&self) -> bool {
        self.failures() == 0
    }

    /// Whether to take the profile here as complete.
    fn trusts_profile(&self) -> bool {
        self.policy.prunes && self.failures() < 3
    }

    /// Exits if this instruction is believed never to run, and says whether it did.
    fn prune(&mut self) -> bool {
        let prunes = self.trusts_profile();
        if prunes {
            self.exit(Reason::Unreached);
        }
        prunes
    }

    fn root(&mut self, object: impl Into<Value>) -> Value {
        let value = object.into();
        if value.is_heap() || value.as_symbol().is_some() {
            self.built.roots.insert(value);
        }
        value
    }

    fn depend(&mut self, dependency: Dependency) {
        match dependency {
            Dependency::Method(resolution) => _ = self.root(resolution),
            Dependency::Includers(module) | Dependency::InstanceShape(module) => _ = self.root(module),
            _ => {}
        }
        self.built.dependencies.insert(dependency);
    }
}
