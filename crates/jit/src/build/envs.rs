//! Locals, and the environments that hold them once a block or a Binding may outlive the graph.

use super::emit::Operand;
use super::state::{Fact, Slot, State};
use super::{Builder, SLOT};
use crate::graph::{Arith, Ssa, Ty, Width};
use crate::site::Val;
use balas_bytecode::Reg;
use balas_vm::tier::Dependency;
use balas_vm::{Code, Env, Header, ShapeId};
use std::rc::Rc;

impl Builder<'_> {
    /// Once a frame has an environment, its locals are safe in registers only if no Binding has it.
    pub(super) fn depend_on_unbound(&mut self, code: Code) {
        if !code.is_bound.get() {
            self.depend(Dependency::Unbound(code));
        }
    }

    pub(super) fn materialize_env(&mut self, depth: usize) -> Ssa {
        let existing = |this: &Self| this.state.frames[depth].env.ssa();
        if let Some(env) = existing(self) {
            return env;
        }
        let (code, outer, lambda) = (self.scopes[depth].code, self.scopes[depth].outer, self.scopes[depth].lambda);
        let (context, block) = (self.context(depth), self.method_block(depth));
        let links = [outer, block, context].map(|link| self.tagged(link));
        if let Some(env) = existing(self) {
            return env;
        }
        // Virtual objects may lead back to this environment, so they go in once it exists.
        let locals = self.state.frames[depth].registers[..code.locals as usize].to_vec();
        let later: Vec<usize> = (0..locals.len()).filter(|&index| self.as_virtual(locals[index]).is_some()).collect();
        let words: Vec<Ssa> = (0..locals.len())
            .map(|index| self.tagged(if later.contains(&index) { Val::NIL } else { locals[index] }))
            .collect();
        let flags = Header::ENV | if lambda { Env::LAMBDA } else { 0 };
        let env = self.allocate(Env::INLINE + locals.len() * SLOT, flags, ShapeId::HIDDEN, code.into());
        let (slots, none) = (self.arith(Arith::Add, env, Env::INLINE), 0i64.ssa(self));
        let fields = [
            (Env::SLOTS, slots),
            (Env::OUTER, links[0]),
            (Env::BLOCK, links[1]),
            (Env::CONTEXT, links[2]),
            (Env::SPECIALS, none),
        ];
        fields.into_iter().for_each(|(offset, word)| self.initialize(Width::Word, env, offset, word));
        self.initialize_all(env, Env::INLINE, &words);
        self.state.frame_mut(depth).env = Val::Tagged(env);
        let checkpoint = self.state.checkpoint;
        later.into_iter().for_each(|index| self.set_local(depth, Reg(index as u16), locals[index]));
        self.state.checkpoint = checkpoint;
        let parked = self.state.frame_mut(depth).registers.iter_mut().filter(|value| matches!(value, Val::Parked(_)));
        parked.for_each(|value| *value = Val::InEnv);
        self.depend_on_unbound(code);
        env
    }

    /// The environment `levels` out from the frame at `depth`: a frame's, or one in the heap.
    pub(super) fn outer_env(&mut self, depth: usize, levels: u16) -> Val {
        (0..levels).fold(Val::Env(depth as u16), |env, _| match env {
            Val::Env(depth) => self.scopes[depth as usize].outer,
            Val::Const(env) => self.constant(env.cast::<Env>().and_then(Env::outer)),
            env => self.env_link(env, Ty::Heap, Env::OUTER),
        })
    }

    fn env_link(&mut self, env: Val, ty: Ty, offset: usize) -> Val {
        let env = self.tagged(env);
        Val::Tagged(self.load_fixed(ty, env, offset))
    }

    pub(super) fn context(&mut self, depth: usize) -> Val {
        match (self.scopes[depth].context, self.scopes[depth].outer) {
            (Val::Unset, Val::Env(outer)) => self.context(outer as usize),
            (Val::Unset, outer) => self.env_link(outer, Ty::Heap, Env::CONTEXT),
            (context, _) => context,
        }
    }

    /// The block of the method around the frame at `depth`, or false.
    pub(super) fn method_block(&mut self, depth: usize) -> Val {
        match self.scopes[depth].outer {
            Val::Unset => self.state.resolve(self.state.frames[depth].block),
            Val::Env(outer) => self.method_block(outer as usize),
            outer => self.env_link(outer, Ty::Word, Env::BLOCK),
        }
    }

    pub(super) fn local(&mut self, depth: usize, register: Reg) -> Val {
        let slot = Slot::Register(depth as u16, register);
        match self.state.get(slot) {
            Val::InEnv => {
                let env = self.tagged(self.state.frames[depth].env);
                let value = Val::Tagged(self.load(Width::Word, Ty::Word, env, Env::INLINE + register.index() * SLOT));
                self.state.set(slot, value);
                value
            }
            value => value,
        }
    }

    pub(super) fn set_local(&mut self, depth: usize, register: Reg, value: Val) {
        if let Val::Tagged(env) = self.state.frames[depth].env
            && register.0 < self.scopes[depth].code.locals
        {
            self.store_value(env, env, Env::INLINE + register.index() * SLOT, value, false);
            self.state.forget(|fact| matches!(fact, Fact::Local(_, local) if local == register));
        }
        self.state.set(Slot::Register(depth as u16, register), value);
    }

    pub(super) fn get(&mut self, register: Reg) -> Val {
        self.local(self.depth(), register)
    }

    pub(super) fn set(&mut self, register: Reg, value: Val) {
        if self.is_reachable() {
            self.set_local(self.depth(), register, value);
        }
    }

    fn env_slots(&mut self, env: Ssa) -> Ssa {
        self.load_once(Fact::Storage(env, Env::SLOTS as u32), Ty::Word, env, Env::SLOTS)
    }

    /// A local, or `self`, of any environment.
    pub(super) fn env_local(&mut self, env: Val, local: Reg) -> Val {
        match env {
            Val::Env(depth) => self.local(depth as usize, local),
            Val::Const(constant) if local == Reg::SELF => self.constant(constant.cast::<Env>().map(Env::this)),
            _ => {
                let env = self.tagged(env);
                self.state.known(Fact::Local(env, local)).unwrap_or_else(|| {
                    let slots = self.env_slots(env);
                    let value = Val::Tagged(self.load(Width::Word, Ty::Word, slots, local.index() * SLOT));
                    self.state.learn(Fact::Local(env, local), value);
                    value
                })
            }
        }
    }

    pub(super) fn set_env_local(&mut self, env: Val, local: Reg, value: Val) {
        if let Val::Env(depth) = env {
            return self.set_local(depth as usize, local, value);
        }
        let env = self.tagged(env);
        let slots = self.env_slots(env);
        self.store_value(env, slots, local.index() * SLOT, value, false);
        self.state.forget(|fact| matches!(fact, Fact::Local(_, other) if other == local));
        self.state.learn(Fact::Local(env, local), self.state.resolve(value));
        // It may be the environment of one of our own frames, whose block has come back to us.
        for (scope, frame) in self.scopes.iter().zip(&mut self.state.frames) {
            if frame.env != Val::Unset
                && (scope.analysis.assigned_by_blocks.has(local.index()) || scope.code.is_bound.get())
                && local.0 < scope.code.locals
            {
                Rc::make_mut(frame).registers[local.index()] = Val::InEnv;
            }
        }
    }

    /// Takes the state as it is once the frames from `depth` on are gone and `result` is at hand.
    pub(super) fn pop_to(&mut self, depth: usize, result: Val) -> State {
        self.state.result = result;
        // A closure that outlives its frame needs the frame's environment for real.
        while self
            .state
            .virtuals
            .iter()
            .any(|object| matches!(object.fields.first(), Some(&Val::Env(of)) if of as usize >= depth))
        {
            let gone: Vec<_> = self.state.frames.drain(depth..).collect();
            let slots = self.state.slots();
            self.state.frames.extend(gone);
            let dangles = |slot: &Slot| matches!(self.state.get(*slot), Val::Env(of) if of as usize >= depth);
            let Some(slot) = slots.into_iter().find(dangles) else { break };
            let env = self.tagged(self.state.get(slot));
            self.state.set(slot, Val::Tagged(env));
        }
        let mut state = self.take_state();
        state.frames.truncate(depth);
        state
    }
}
