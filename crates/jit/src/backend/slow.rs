//! Instructions that now and then need the runtime. Their slow paths save every register, so they cost the code
//! around them nothing.

use super::emit::Emitter;
use super::inst::{Address, Test};
use super::x64::{Alu, Assembler, Cc, Label, Reg, Shift, Size};
use crate::graph::{Ssa, Ty};
use crate::runtime;
use crate::site::SiteId;
use balas_vm::{Header, ShapeId, Value};

/// Calls `function(vm, a, b)` and leaves its result in the scratch register. Above the stack pointer are
/// `vm`, `function`, the return address, `b` and `a`, and it pops them all.
#[unsafe(naked)]
#[cfg(target_arch = "x86_64")]
unsafe extern "C" fn call_preserving() {
    std::arch::naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, 15 * 8",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14",
        "vmovsd [rsp + 8 * \\number], xmm\\number",
        ".endr",
        ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10",
        "push \\register",
        ".endr",
        "mov rdi, [rbp + 8]",
        "mov rsi, [rbp + 40]",
        "mov rdx, [rbp + 32]",
        "and rsp, -16",
        "call [rbp + 16]",
        "mov r11, rax",
        "lea rsp, [rbp - 23 * 8]",
        ".irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
        "pop \\register",
        ".endr",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14",
        "vmovsd xmm\\number, [rsp + 8 * \\number]",
        ".endr",
        "leave",
        "add rsp, 16",
        "ret 16",
    )
}

pub fn write_thunk(code: &mut Assembler, label: Label, vm: usize, function: usize) {
    code.bind(label);
    for word in [function, vm] {
        code.set(Reg::SCRATCH, word as u64);
        code.push(Reg::SCRATCH);
    }
    #[cfg(target_arch = "x86_64")]
    code.set(Reg::SCRATCH, call_preserving as *const () as u64);
    code.jump_to(Reg::SCRATCH);
}

/// Jumps unless `value` has the tag of an immediate float.
fn unless_immediate_float(code: &mut Assembler, value: Reg, to: Label) {
    code.lea(Reg::SCRATCH, value.at(-2));
    code.test_mask(Reg::SCRATCH, 3);
    code.jump_if(Cc::NOT_EQUAL, to);
}

impl Emitter<'_> {
    /// A path that `prepare` starts, which calls `function` with the registers that it gives, moves the result to
    /// `result`, and goes to `done`.
    fn slow_path(
        &mut self,
        function: *const (),
        (result, done): (Option<Reg>, Label),
        prepare: impl FnOnce(&mut Assembler) -> [Reg; 2],
    ) -> Label {
        let known = self.shared.slow.iter().find(|slow| slow.0 == function as usize).map(|slow| slow.1);
        let thunk = known.unwrap_or_else(|| self.code.label());
        self.shared.slow.extend(known.is_none().then_some((function as usize, thunk)));
        self.code.cold(|code| {
            prepare(code).into_iter().for_each(|argument| code.push(argument));
            code.call(thunk);
            result.inspect(|&result| code.mov(result, Reg::SCRATCH));
            code.jump(done);
        })
    }

    pub fn box_float(&mut self, node: Ssa, number: Ssa, may_be_nan: bool) {
        let (number, result, done) = (self.register(number), self.result(node), self.code.label());
        let slow = self.slow_path(runtime::box_float as _, (Some(result), done), |code| {
            code.mov(result, number);
            [result; 2]
        });
        let bias = self.code.constant(Value::FLOAT_BIAS);
        self.code.mov(result, number);
        self.code.alu(Alu::Add, result, bias);
        self.code.shift(Shift::RotateLeft, result, Value::FLOAT_ROTATION as u8);
        unless_immediate_float(&mut self.code, result, slow);
        if may_be_nan {
            self.code.compare_floats(number, number);
            self.code.jump_if(Cc::UNORDERED, slow);
        }
        self.code.bind(done);
    }

    pub fn unbox_float(&mut self, node: Ssa, value: Ssa, site: SiteId, nan: Option<SiteId>) {
        let (value, result, done) = (self.register(value), self.result(node), self.code.label());
        let (exit, bias) = (self.exit(site), self.code.constant(Value::FLOAT_BIAS));
        let nan = nan.map(|site| self.exit(site));
        let on_heap = self.code.cold(|code| {
            code.test_mask(value, 7);
            code.jump_if(Cc::NOT_EQUAL, exit);
            code.test(value, value);
            code.jump_if(Cc::EQUAL, exit);
            code.alu_immediate(Size::Half, Alu::Compare, value.at(Header::SHAPE as i32), ShapeId::FLOAT.0 as i32);
            code.jump_if(Cc::NOT_EQUAL, exit);
            code.mov(result, value.at(Value::FLOAT_PAYLOAD as i32));
            if let Some(nan) = nan {
                code.compare_floats(result, result);
                code.jump_if(Cc::UNORDERED, nan);
            }
            code.jump(done);
        });
        unless_immediate_float(&mut self.code, value, on_heap);
        self.code.rotate_right(Reg::SCRATCH, value, Value::FLOAT_ROTATION as u8);
        self.code.alu(Alu::Sub, Reg::SCRATCH, bias);
        self.code.mov(result, Reg::SCRATCH);
        self.code.bind(done);
    }

    pub fn allocate(&mut self, node: Ssa, size: u32, cursor: usize) {
        let (result, done) = (self.result(node), self.code.label());
        let refill = self.slow_path(runtime::allocate as _, (Some(result), done), |code| {
            code.set(result, size.into());
            [result; 2]
        });
        self.code.set(Reg::SCRATCH, cursor as u64);
        self.code.mov(result, Reg::SCRATCH.at(0));
        self.code.alu(Alu::Compare, result, Reg::SCRATCH.at(8));
        self.code.jump_if(Cc::EQUAL, refill);
        self.code.alu_immediate(Size::Word, Alu::Add, Reg::SCRATCH.at(0), size as i32);
        self.code.bind(done);
    }

    pub fn barrier(&mut self, owner: Ssa, value: Ssa, slot: Option<Address>) {
        let is_object = self.plan.graph[value].ty == Ty::Heap;
        let (owner, value, slot, done) =
            (self.register(owner), self.register(value), slot.map(|slot| self.address(slot)), self.code.label());
        let function = if slot.is_some() { runtime::remember_element as *const () } else { runtime::remember as _ };
        let watched = self.slow_path(function, (None, done), |code| {
            code.test(value, value);
            code.jump_if(Cc::EQUAL, done);
            code.test_mask(value.at(0), Header::OLD as i32);
            code.jump_if(Cc::NOT_EQUAL, done);
            slot.inspect(|&slot| code.lea(Reg::SCRATCH, slot));
            [owner, Reg::SCRATCH]
        });
        let check_owner = |code: &mut Assembler| {
            code.test_mask(owner.at(0), Header::WATCHED as i32);
            code.jump_if(Cc::NOT_EQUAL, watched);
        };
        if is_object {
            check_owner(&mut self.code);
        } else {
            self.code.test_mask(value, 7);
            self.code.skip_if(Cc::NOT_EQUAL, check_owner);
        }
        self.code.bind(done);
    }

    pub fn rarely(&mut self, function: usize, test: Test, arguments: [Ssa; 2]) {
        let (condition, arguments, done) =
            (self.test(test), arguments.map(|argument| self.register(argument)), self.code.label());
        let slow = self.slow_path(function as _, (None, done), |_| arguments);
        self.code.jump_if(condition, slow);
        self.code.bind(done);
    }
}
