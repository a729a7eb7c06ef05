//! The graph's operations in Cranelift's terms.

use super::lower::{FLAGS, Lowering};
use crate::graph::{Arith, Cond, Op, Ssa, Ty, Unary, Width};
use crate::layout::word;
use crate::runtime;
use crate::site::SiteId;
use balas_vm::{Header, Value as Ruby};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use smallvec::SmallVec;

impl Lowering<'_, '_> {
    pub fn node(&mut self, ssa: Ssa) -> Option<Value> {
        let node = &self.graph[ssa];
        let inputs: SmallVec<[Value; 8]> = node.inputs.iter().map(|&input| self.get(input)).collect();
        let on_floats = node.inputs.first().is_some_and(|&input| self.graph[input].ty == Ty::Float);
        let ins = self.out.ins();
        Some(match (node.op, &inputs[..]) {
            (Op::Parameter(which), _) => self.parameters[which as usize],
            (Op::Arith(arith), &[a, b]) => match (arith, on_floats) {
                (Arith::Add, true) => ins.fadd(a, b),
                (Arith::Sub, true) => ins.fsub(a, b),
                (Arith::Mul, true) => ins.fmul(a, b),
                (_, true) => ins.fdiv(a, b),
                (Arith::Add, _) => ins.iadd(a, b),
                (Arith::Sub, _) => ins.isub(a, b),
                (Arith::Mul, _) => ins.imul(a, b),
                (Arith::Div, _) => ins.udiv(a, b),
                (Arith::Rem, _) => ins.urem(a, b),
                (Arith::And, _) => ins.band(a, b),
                (Arith::Or, _) => ins.bor(a, b),
                (Arith::Xor, _) => ins.bxor(a, b),
                (Arith::Shl, _) => ins.ishl(a, b),
                (Arith::Shr, _) => ins.sshr(a, b),
            },
            (Op::Checked(arith), &[a, b]) => {
                let (result, overflowed) = match arith {
                    Arith::Add => ins.sadd_overflow(a, b),
                    Arith::Sub => ins.ssub_overflow(a, b),
                    _ => ins.smul_overflow(a, b),
                };
                self.overflows.insert(ssa, overflowed);
                result
            }
            (Op::Overflowed, _) => self.overflows[&node.inputs[0]],
            (Op::Compare(cond), &[a, b]) => {
                let (integers, floats) = match cond {
                    Cond::Eq => (IntCC::Equal, FloatCC::Equal),
                    Cond::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
                    Cond::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
                    Cond::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
                    Cond::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
                    Cond::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
                    Cond::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
                };
                if on_floats { ins.fcmp(floats, a, b) } else { ins.icmp(integers, a, b) }
            }
            (Op::Not, &[truth]) => ins.icmp_imm_s(IntCC::Equal, truth, 0),
            (Op::Truth(truth), _) => ins.iconst(cranelift_codegen::ir::types::I8, i64::from(truth)),
            (Op::Unary(unary), &[number]) => match unary {
                Unary::Neg => ins.fneg(number),
                Unary::Abs => ins.fabs(number),
                Unary::Sqrt => ins.sqrt(number),
                Unary::Floor => ins.floor(number),
                Unary::Ceil => ins.ceil(number),
            },
            (Op::IntToFloat, &[integer]) => ins.fcvt_from_sint(F64, integer),
            (Op::FloatToInt, &[number]) => ins.fcvt_to_sint_sat(I64, number),
            (Op::Select, &[test, yes, no]) => ins.select(test, yes, no),
            (Op::Load(Width::U8, offset), &[base]) => ins.uload8(I64, FLAGS, base, offset),
            (Op::Load(Width::U32, offset), &[base]) => ins.uload32(FLAGS, base, offset),
            (Op::Load(Width::Word, offset), &[base]) => ins.load(I64, FLAGS, base, offset),
            (Op::BoxFloat, &[number]) => self.box_float(number),
            (Op::UnboxFloat(exit), &[value]) => self.unbox_float(value, exit),
            (Op::Allocate { size, cursor }, _) => self.allocate(size, cursor),
            (Op::Buffer, _) => self.word_address(word::BUFFER),
            (Op::Unpark(place), _) => {
                let arguments = [self.int(self.addresses.vm), self.word_address(self.layout.parking + 2 * place)];
                self.call(runtime::unpark as *const () as usize, &arguments)
            }
            (Op::Leaf(function), arguments) if on_floats => self.call_on_floats(function, arguments),
            (Op::Leaf(function), arguments) => self.call(function, arguments),
            (Op::Call(site), [function, arguments @ ..]) => self.call_out(site, *function, arguments),
            (effect, inputs) => {
                self.effect(effect, inputs, on_floats);
                return None;
            }
        })
    }

    fn effect(&mut self, op: Op, inputs: &[Value], on_floats: bool) {
        match (op, inputs) {
            (Op::Store(Width::U32, offset), &[base, value]) => _ = self.out.ins().istore32(FLAGS, value, base, offset),
            (Op::Store(_, offset), &[base, value]) => _ = self.out.ins().store(FLAGS, value, base, offset),
            (Op::Guard { expected, exit }, &[test]) => {
                let block = self.exit(exit);
                self.divert(test, !expected, block, &[]);
            }
            (Op::Barrier, &[owner, value, ref slot @ ..]) => self.barrier(owner, value, slot.first().copied()),
            (Op::Park(place), &[value]) => {
                let word = self.layout.parking + 2 * place;
                if on_floats {
                    let marker = self.int(runtime::PARKED_FLOAT);
                    self.store_word(word, marker);
                }
                self.store_word(word + u32::from(on_floats), value);
            }
            (Op::Rarely(function), &[test, a, b]) => {
                let done = self.out.create_block();
                self.slow_path(test, true, done);
                self.call_preserving(function, a, b);
                self.rejoin(done, &[]);
            }
            _ => unreachable!("{op:?} has other inputs"),
        }
    }

    /// Carries on in a cold block if `test` is `slow_when`, and otherwise goes to `fast`.
    fn slow_path(&mut self, test: Value, slow_when: bool, fast: Block) {
        let slow = self.cold_block();
        let (yes, no) = if slow_when { (slow, fast) } else { (fast, slow) };
        self.out.ins().brif(test, yes, &[], no, &[]);
        self.out.switch_to_block(slow);
    }

    fn rejoin(&mut self, block: Block, result: &[Value]) {
        self.out.ins().jump(block, &result.iter().map(|&value| value.into()).collect::<Vec<_>>());
        self.out.switch_to_block(block);
    }

    /// A block that takes the result of a fast and a slow path.
    fn meeting(&mut self, ty: Type) -> (Block, Value) {
        let block = self.out.create_block();
        (block, self.out.append_block_param(block, ty))
    }

    /// Calls `function(vm, argument, scratch)` from a slow path, and returns what it left there.
    fn call_for_result(&mut self, function: *const (), argument: Value) -> Value {
        let scratch = self.word_address(word::SCRATCH);
        self.call_preserving(function as usize, argument, scratch);
        self.load_word(word::SCRATCH)
    }

    fn is_immediate_float(&mut self, value: Value) -> Value {
        let tag = self.out.ins().band_imm_s(value, 3);
        self.out.ins().icmp_imm_s(IntCC::Equal, tag, 2)
    }

    fn box_float(&mut self, number: Value) -> Value {
        let ((done, boxed), slow) = (self.meeting(I64), self.cold_block());
        let bits = self.out.ins().bitcast(I64, MemFlagsData::new(), number);
        let biased = self.out.ins().iadd_imm_s(bits, Ruby::FLOAT_BIAS as i64);
        let immediate = self.out.ins().rotl_imm_s(biased, i64::from(Ruby::FLOAT_ROTATION));
        let (fits, is_nan) =
            (self.is_immediate_float(immediate), self.out.ins().fcmp(FloatCC::Unordered, number, number));
        self.divert(fits, false, slow, &[]);
        self.out.ins().brif(is_nan, slow, &[], done, &[immediate.into()]);
        self.out.switch_to_block(slow);
        let on_heap = self.call_for_result(runtime::box_float as _, bits);
        self.rejoin(done, &[on_heap]);
        boxed
    }

    fn unbox_float(&mut self, value: Value, exit: SiteId) -> Value {
        let ((done, bits), fast, is_immediate) =
            (self.meeting(I64), self.out.create_block(), self.is_immediate_float(value));
        self.slow_path(is_immediate, false, fast);
        let is_boxed = self.call_for_result(runtime::is_boxed_float as _, value);
        let block = self.exit(exit);
        let load = self.cold_block();
        self.out.ins().brif(is_boxed, load, &[], block, &[]);
        self.out.switch_to_block(load);
        let stored = self.out.ins().load(I64, FLAGS, value, Ruby::FLOAT_PAYLOAD as i32);
        self.out.ins().jump(done, &[stored.into()]);
        self.out.switch_to_block(fast);
        let rotated = self.out.ins().rotr_imm_s(value, i64::from(Ruby::FLOAT_ROTATION));
        let decoded = self.out.ins().iadd_imm_s(rotated, (Ruby::FLOAT_BIAS as i64).wrapping_neg());
        self.rejoin(done, &[decoded]);
        self.out.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    fn allocate(&mut self, size: u32, cursor: usize) -> Value {
        let ((done, object), fast, vm) = (self.meeting(I64), self.out.create_block(), self.int(self.addresses.vm));
        let offset = (cursor - self.addresses.vm) as i32;
        let (cell, limit) =
            (self.out.ins().load(I64, FLAGS, vm, offset), self.out.ins().load(I64, FLAGS, vm, offset + 8));
        let is_spent = self.out.ins().icmp(IntCC::Equal, cell, limit);
        self.slow_path(is_spent, true, fast);
        let bytes = self.int(size);
        let refilled = self.call_for_result(runtime::allocate as _, bytes);
        self.out.ins().jump(done, &[refilled.into()]);
        self.out.switch_to_block(fast);
        let next = self.out.ins().iadd_imm_s(cell, i64::from(size));
        self.out.ins().store(FLAGS, next, vm, offset);
        self.rejoin(done, &[cell]);
        object
    }

    fn barrier(&mut self, owner: Value, value: Value, slot: Option<Value>) {
        const _: () = assert!(Header::OLD < 256 && Header::WATCHED < 256);
        let done = self.out.create_block();
        let flag = |this: &mut Self, object: Value, flag: u32| {
            let flags = this.out.ins().uload8(I64, FLAGS, object, 0);
            this.out.ins().band_imm_s(flags, i64::from(flag))
        };
        let tag = self.out.ins().band_imm_s(value, 7);
        self.divert(tag, true, done, &[]);
        let watched = flag(self, owner, Header::WATCHED);
        self.divert(watched, false, done, &[]);
        self.divert(value, false, done, &[]);
        let old = flag(self, value, Header::OLD);
        self.slow_path(old, false, done);
        match slot {
            Some(slot) => self.call_preserving(runtime::remember_element as *const () as usize, owner, slot),
            None => self.call_preserving(runtime::remember as *const () as usize, owner, owner),
        }
        self.rejoin(done, &[]);
    }
}
