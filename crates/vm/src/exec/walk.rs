//! The one walker over logical frames: interpreted, native, compiled and inlined alike.

use super::backtrace::Location;
use super::env::{LAST_LINE, LAST_MATCH};
use super::frame::{Frame, Link};
use crate::*;
use alloc::rc::Rc;
use balas_bytecode::{CallSite, Insn};

#[derive(Clone, Copy)]
pub enum FrameBody {
    Ruby {
        code: Code,
        /// The position of the instruction under way.
        pc: usize,
        context: Context,
        /// Its environment, if it has one yet.
        env: Option<Env>,
    },
    Native(Method),
}

#[derive(Clone, Copy)]
enum Storage {
    Interpreted(*mut Frame),
    Linked(*const Link, usize),
}

/// A frame of Ruby code on the running stack. It is good until that frame goes on.
#[derive(Clone, Copy)]
pub struct RubyFrame {
    pub code: Code,
    pub pc: usize,
    pub context: Context,
    env: Option<Env>,
    storage: Storage,
}

impl RubyFrame {
    pub fn line(&self) -> i32 {
        self.code.unit.line(self.pc)
    }

    /// The call that it is making.
    pub fn site<'a>(&self) -> Option<&'a CallSite> {
        self.code.get().unit.site_at(self.pc)
    }

    /// Its environment, which has its `self`, locals and block.
    pub fn env(&self, vm: &mut Vm) -> Env {
        let has_profile = !matches!(
            self.code.unit.insns[self.pc],
            Insn::GetField { .. }
                | Insn::SetField { .. }
                | Insn::GetConstant { .. }
                | Insn::GetScoped { .. }
                | Insn::Loop {}
        );
        if has_profile {
            interp::Seen::NEEDS_ENV.note(self.code.side(self.pc));
        }
        // SAFETY: the frame has not gone on.
        match (self.env, self.storage, vm.tier.clone()) {
            (Some(env), ..) => env,
            (None, Storage::Interpreted(frame), _) => unsafe { (*frame).environment(vm) },
            (None, Storage::Linked(link, index), Some(tier)) => tier.environment(vm, link, index),
            (None, Storage::Linked(..), None) => unreachable!("compiled frames come from a tier"),
        }
    }

    /// The block of its method. Unlike [`env`](Self::env), this allocates nothing in the interpreter.
    pub fn block(&self, vm: &mut Vm) -> crate::Block {
        match self.storage {
            // SAFETY: the frame has not gone on.
            Storage::Interpreted(frame) => unsafe { (*frame).method_block() },
            Storage::Linked(..) => self.env(vm).block(),
        }
    }

    /// Its environment, if something has already asked for it.
    pub fn existing_env(&self) -> Option<Env> {
        self.env
    }
}

/// Frames from the innermost outwards.
#[derive(Clone)]
pub struct Walker {
    top: *mut Frame,
    link: *const Link,
    /// How many logical frames of `link` have been seen.
    index: usize,
    tier: Option<Rc<dyn Tier>>,
}

impl Walker {
    #[inline]
    fn step(&mut self) -> Option<(FrameBody, Storage)> {
        loop {
            // SAFETY: links and frames outlive a walk, during which the stack does not run.
            let link = unsafe { self.link.as_ref() }?;
            let body = match link.kind {
                Link::INTERPRETER if self.top as usize != link.data => {
                    let (pointer, frame) = (self.top, unsafe { &*self.top });
                    self.top = self.top.wrapping_add(1);
                    let body = FrameBody::Ruby {
                        code: frame.code,
                        pc: frame.position(),
                        context: frame.context,
                        env: frame.env,
                    };
                    return Some((body, Storage::Interpreted(pointer)));
                }
                Link::INTERPRETER => None,
                Link::NATIVE => (self.index == 0).then(|| {
                    FrameBody::Native(unsafe { Gc::from_value_unchecked(Value::from_bits(link.data as u64)) })
                }),
                _ => self.tier.as_ref().and_then(|tier| tier.frame(link, self.index)),
            };
            if let Some(body) = body {
                self.index += 1;
                return Some((body, Storage::Linked(link, self.index - 1)));
            }
            (self.link, self.index) = (link.previous, 0);
        }
    }

    /// Only the frames of Ruby code, the core library's included.
    pub fn ruby(mut self) -> impl Iterator<Item = RubyFrame> {
        core::iter::from_fn(move || self.step()).filter_map(|(body, storage)| match body {
            FrameBody::Ruby { code, pc, context, env } => Some(RubyFrame { code, pc, context, env, storage }),
            FrameBody::Native(_) => None,
        })
    }
}

impl Iterator for Walker {
    type Item = FrameBody;

    fn next(&mut self) -> Option<FrameBody> {
        self.step().map(|(body, _)| body)
    }
}

impl Vm {
    pub fn frames(&self) -> Walker {
        self.frames_of(self.stack())
    }

    pub fn frames_of(&self, stack: Stack) -> Walker {
        let state = self.state_of(stack);
        Walker { top: state.top, link: state.link, index: 0, tier: self.tier.clone() }
    }

    /// Whether a signal handler that came at this native stack pointer may walk the frames.
    pub fn is_walkable_from(&self, stack_pointer: usize) -> bool {
        !self.stacks.is_switching && (self.running.native_limit..self.running.native_base).contains(&stack_pointer)
    }

    /// Visits about `limit` frames, innermost first, for a signal that came at `instruction`. It allocates nothing.
    pub fn visit_interrupted_frames(&self, instruction: usize, limit: usize, mut visit: impl FnMut(Location)) {
        let mut frames = self.frames();
        // SAFETY: links outlive a walk.
        let link = unsafe { frames.link.as_ref() };
        let mut in_code = |code, pc| visit(Location { place: Some((code, pc as u32)), method: None, is_core: false });
        if self.tier.as_ref().is_some_and(|tier| tier.frames_at(instruction, link, &mut in_code)) {
            frames.link = link.map_or(frames.link, |link| link.previous);
        }
        frames.take(limit).for_each(|frame| {
            visit(match frame {
                FrameBody::Ruby { code, pc, context, .. } => {
                    Location { place: Some((code, pc as u32)), method: context.method, is_core: false }
                }
                FrameBody::Native(method) => Location { place: None, method: Some(method), is_core: true },
            })
        });
    }

    /// The innermost frame of the program's own code: the caller, as a core method sees it.
    #[inline]
    pub fn caller(&self) -> Option<RubyFrame> {
        self.frames().ruby().find(|frame| !frame.code.unit.is_core())
    }

    pub fn caller_env(&mut self) -> Option<Env> {
        // Every match comes here for `$~`, and compiled code has usually made the environment for it.
        // SAFETY: links outlive the calls that they make.
        let compiled = unsafe { self.running.link.as_ref() }.filter(|link| link.is_compiled());
        let ready = compiled.and_then(|link| self.tier.as_ref()?.caller_environment(link));
        ready.or_else(|| self.caller().map(|caller| caller.env(self)))
    }

    /// The caller's `$~`.
    pub fn last_match(&mut self) -> Value {
        self.caller_env().map_or(Value::NIL, |env| env.special(self, LAST_MATCH))
    }

    pub fn set_last_match(&mut self, value: Value) {
        self.caller_env().inspect(|env| env.set_special(self, LAST_MATCH, value));
    }

    /// The caller's `$_`.
    pub fn last_line(&mut self) -> Value {
        self.caller_env().map_or(Value::NIL, |env| env.special(self, LAST_LINE))
    }

    pub fn set_last_line(&mut self, value: Value) {
        self.caller_env().inspect(|env| env.set_special(self, LAST_LINE, value));
    }
}
