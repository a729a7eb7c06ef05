//! A unit as one VM runs it in one lexical scope: the caches and profiles beside its instructions.

use crate::call::cache::CallCache;
use crate::shape::ShapeId;
use crate::tier::Entry;
use crate::*;
use alloc::{boxed::Box, rc::Rc};
use balas_bytecode::{ChildId, Insn, KeywordRest, Literal, Unit};
use core::cell::Cell;
use dashu_int::{IBig, UBig};
use smallvec::SmallVec;

pub type Code = Gc<CodeData>;

#[repr(C)]
pub struct CodeData {
    /// How to run it as a method or a proc, and as a lambda. Each starts as the interpreter.
    pub entries: [Cell<Entry>; 2],
    pub(crate) insns: *const Insn,
    /// From an instruction to its [`Side`], in bytes.
    pub(crate) to_side: isize,
    /// Calls left before it is hot. It stays below zero while there is compiled code.
    pub countdown: Cell<i32>,
    /// How often the interpreter has started it, which says how often its sites run.
    pub runs: Cell<u32>,
    pub(crate) registers: u16,
    pub(crate) bound: u16,
    /// How many registers hold `self` and locals.
    pub locals: u16,
    /// Whether every parameter is a required positional one, or the block.
    pub is_simple: bool,
    pub(crate) spreads_array: bool,
    pub compiled: [Cell<bool>; 2],
    /// A Binding has reached the locals of one of its frames.
    pub is_bound: Cell<bool>,
    pub ruby2_keywords: Cell<bool>,
    /// How many call sites deep this copy is. See [`Code::split`].
    pub split_depth: u8,
    pub encoding: Encoding,
    pub unit: Rc<Unit>,
    pub lexical: Lexical,
    /// The code around a block or an `eval`.
    pub parent: Option<Code>,
    /// The tier's objects that live as long as this does.
    pub machines: alloc::vec::Vec<Value>,
    sides: Box<[Side]>,
    children: Box<[Option<Code>]>,
    mandatory_only: Option<Code>,
    /// Every shape seen by each field instruction that has seen several, up to a limit.
    pub(crate) field_shapes: Map<u32, SmallVec<ShapeId, 4>>,
}

/// The cache and profile of one instruction, the same size as it.
#[derive(Default)]
#[repr(C)]
pub struct Side {
    /// A shape, a counter or [`Seen`](crate::interp::Seen) bits.
    pub word: Cell<u32>,
    /// An object for most instructions; two numbers for field instructions.
    pub data: [Cell<u32>; 2],
}

const _: () = assert!(size_of::<Side>() == size_of::<Insn>());

impl Side {
    /// The cached value. An empty cache holds false.
    #[inline(always)]
    pub fn value(&self) -> Value {
        // SAFETY: `set_value` wrote it, or it is zero.
        unsafe { self.data.as_ptr().cast::<Value>().read_unaligned() }
    }

    pub(crate) fn set_value(&self, vm: &mut Vm, code: Code, value: Value) {
        // SAFETY: the two cells are eight bytes.
        unsafe { self.data.as_ptr().cast::<Value>().cast_mut().write_unaligned(value) };
        vm.heap.barrier(code.into(), value);
    }

    /// # Safety
    /// The instruction keeps a `T` here.
    #[inline(always)]
    pub unsafe fn record<T: Record>(&self) -> Option<Gc<T>> {
        (self.value() != Value::FALSE).then(|| unsafe { Gc::from_value_unchecked(self.value()) })
    }

    /// The call caches of an instruction that calls.
    #[inline(always)]
    pub fn calls(&self) -> Option<CallCache> {
        self.value().cast()
    }

    pub(crate) fn clear(&self) {
        self.word.set(0);
        self.data.iter().for_each(|half| half.set(0));
    }
}

impl Record for CodeData {
    const NAME: &'static str = "code";

    fn trace(&self, marker: &mut Marker) {
        marker.mark_all::<Value>(&[self.lexical.into(), self.parent.into(), self.mandatory_only.into()]);
        marker.mark_unit(&self.unit);
        marker.count(size_of_val(&*self.sides));
        marker.mark_all(&self.children);
        marker.mark_all(&self.machines);
        self.field_shapes.values().flatten().for_each(|&shape| marker.mark_shape(shape));
        for (insn, side) in self.unit.insns.iter().zip(&self.sides) {
            if matches!(insn, Insn::GetField { .. } | Insn::SetField { .. } | Insn::GetScoped { .. }) {
                marker.mark_shape(ShapeId(side.word.get()));
            }
            if matches!(insn, Insn::SetField { .. }) {
                marker.mark_shape(ShapeId(side.data[1].get()));
            }
            if !matches!(insn, Insn::GetField { .. } | Insn::SetField { .. }) {
                marker.mark(side.value());
            }
        }
    }
}

impl Code {
    pub const ENTRIES: usize = Code::OFFSET + core::mem::offset_of!(CodeData, entries);
    const MAX_SPLIT_DEPTH: u8 = 4;

    pub fn create(vm: &mut Vm, unit: Rc<Unit>, lexical: Lexical, parent: Option<Code>) -> Code {
        let (params, insns) = (&unit.params, unit.insns.as_ptr());
        let sides: Box<[Side]> = unit.insns.iter().map(|_| Side::default()).collect();
        vm.heap.add_pressure(size_of_val(&*sides) * 2);
        let is_simple = params.bound() == params.required as usize && params.keyword_rest == KeywordRest::Absent;
        let data = CodeData {
            entries: interp::ENTRIES.map(Cell::new),
            insns,
            to_side: (sides.as_ptr() as isize).wrapping_sub(insns as isize),
            countdown: vm.thresholds.calls.into(),
            runs: 0.into(),
            registers: unit.registers,
            bound: params.bound() as u16,
            locals: unit.locals.len() as u16 + 1,
            is_simple,
            spreads_array: params.spreads_array,
            compiled: Default::default(),
            is_bound: false.into(),
            machines: alloc::vec::Vec::new(),
            ruby2_keywords: params.forwards.into(),
            split_depth: parent.map_or(0, |parent| parent.split_depth),
            encoding: vm.named_encoding(unit.encoding),
            lexical,
            parent,
            sides,
            children: alloc::vec![None; unit.children.len()].into(),
            mandatory_only: None,
            field_shapes: Map::default(),
            unit,
        };
        let code = Gc::hidden(vm, data);
        vm.roots.fresh_units.retain(|unit| unit.strong_count() > 0 && unit.as_ptr() != Rc::as_ptr(&code.unit));
        code
    }

    pub fn side<'a>(self, pc: usize) -> &'a Side {
        &self.get().sides[pc]
    }

    /// The shapes that the field instruction at `pc` has seen, unless they are too many.
    pub fn field_shapes(self, pc: usize) -> Option<SmallVec<ShapeId, 4>> {
        match self.field_shapes.get(&(pc as u32)) {
            Some(shapes) => (!shapes.spilled()).then(|| shapes.clone()),
            None => Some(
                Some(ShapeId(self.side(pc).word.get())).filter(|&shape| shape != ShapeId::NONE).into_iter().collect(),
            ),
        }
    }

    /// The code of a block or a method that is written directly inside this one.
    #[inline(always)]
    pub fn child(self, vm: &mut Vm, id: ChildId) -> Code {
        self.children[id.index()].unwrap_or_else(|| self.make_child(vm, id))
    }

    #[cold]
    fn make_child(self, vm: &mut Vm, id: ChildId) -> Code {
        let unit = self.unit.children[id.index()].clone();
        let parent = unit.is_nested().then_some(self);
        let child = Code::create(vm, unit, self.lexical, parent);
        self.edit(vm).children[id.index()] = Some(child);
        child
    }

    /// The body to run for `count` positional arguments and no keywords.
    #[inline]
    pub fn for_count(self, vm: &mut Vm, count: usize) -> Code {
        match &self.get().unit.mandatory_only {
            Some(unit) if unit.params.required as usize == count => self.mandatory_only.unwrap_or_else(|| {
                let code = Code::create(vm, unit.clone(), self.lexical, None);
                self.edit(vm).mandatory_only = Some(code);
                code
            }),
            _ => self,
        }
    }

    /// A copy of a core method with its own profile, for one call site in `caller` that passes it a
    /// block. With one profile for all its callers, `each` would look as if it yielded to anything.
    pub(crate) fn split(self, vm: &mut Vm, caller: Code) -> Code {
        if !self.unit.is_core() || vm.tier.is_none() || caller.split_depth >= Code::MAX_SPLIT_DEPTH {
            return self;
        }
        let copy = Code::create(vm, self.unit.clone(), self.lexical, None);
        copy.ruby2_keywords.set(self.ruby2_keywords.get());
        copy.edit(vm).split_depth = caller.split_depth + 1;
        copy
    }

    /// Moves the code to another lexical scope from here on, as `using` does.
    pub fn set_lexical(self, vm: &mut Vm, lexical: Lexical) {
        let data = self.edit(vm);
        data.lexical = lexical;
        data.children.fill(None);
        for pc in 0..self.sides.len() {
            if let Some(cache) =
                self.side(pc).calls().filter(|_| self.unit.insns[pc].flow() == balas_bytecode::Flow::Calls)
            {
                vm.invalidate(tier::Dependency::Method(cache.resolution));
                self.side(pc).clear();
            }
        }
    }

    /// Makes calls run `entry`, or with `None` the interpreter again.
    pub fn install(self, lambda: bool, entry: Option<Entry>, countdown: i32) {
        self.entries[lambda as usize].set(entry.unwrap_or(interp::ENTRIES[lambda as usize]));
        self.compiled[lambda as usize].set(entry.is_some());
        self.countdown.set(if self.compiled.iter().any(Cell::get) { 0 } else { countdown });
    }

    /// The object for the literal that the instruction at `pc` loads or copies.
    #[inline(always)]
    pub fn literal(self, vm: &mut Vm, pc: usize) -> Value {
        let cached = self.side(pc).value();
        if cached != Value::FALSE { cached } else { self.make_literal(vm, pc) }
    }

    #[cold]
    fn make_literal(self, vm: &mut Vm, pc: usize) -> Value {
        let (Insn::LoadLiteral { literal, .. } | Insn::NewString { literal, .. }) = self.unit.insns[pc] else {
            unreachable!("only these have literals")
        };
        let value = match &self.get().unit.literals[literal.index()] {
            Literal::Float(float) => vm.float(*float),
            Literal::Integer { negative, magnitude } => {
                let magnitude = IBig::from(UBig::from_le_bytes(magnitude));
                vm.big(&if *negative { -magnitude } else { magnitude })
            }
            Literal::String { bytes, encoding } => vm.frozen_string(bytes, vm.named_encoding(*encoding)).into(),
        };
        self.side(pc).set_value(vm, self, value);
        value
    }
}
