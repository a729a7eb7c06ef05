//! The ways into and out of the function: its frame, its calls and its exits.

use super::emit::Emitter;
use super::inst::Inst;
use super::moves::{Moves, Place};
use super::registers::{PRESERVED, frame_word};
use super::x64::{Alu, Assembler, Cc, Label, Reg, Size};
use crate::graph::Ssa;
use crate::layout::word;
use crate::site::{SiteId, SiteKind};
use crate::{deopt, runtime};
use balas_vm::exec::stack::Running;
use balas_vm::{Header, Outcome, ShapeId, Vm};
use std::mem::offset_of;

const LINK: usize = offset_of!(Vm, running) + offset_of!(Running, link);
const NATIVE_LIMIT: usize = offset_of!(Vm, running) + offset_of!(Running, native_limit);

/// Code that the whole function shares.
pub struct Shared {
    /// Takes the site's number in the scratch register.
    exit: Label,
    /// Takes the result of a call after which the frame cannot go on.
    after_call: Label,
    epilogue: Label,
    /// For each function of the runtime that slow paths call.
    pub slow: Vec<(usize, Label)>,
}

impl Shared {
    pub fn new(code: &mut Assembler) -> Shared {
        Shared { exit: code.label(), after_call: code.label(), epilogue: code.label(), slow: Vec::new() }
    }
}

/// Saves every register, and calls [`deopt::exit`] with them and with the caller's frame.
#[unsafe(naked)]
#[cfg(target_arch = "x86_64")]
unsafe extern "C" fn save_and_exit() {
    std::arch::naked_asm!(
        "sub rsp, 33 * 8",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "vmovsd [rsp + 128 + 8 * \\number], xmm\\number",
        ".endr",
        ".set .Loffset, 0",
        ".irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15",
        "mov [rsp + .Loffset], \\register",
        ".set .Loffset, .Loffset + 8",
        ".endr",
        "mov rdi, rsp",
        "lea rsi, [rsp + 34 * 8]",
        "call {exit}",
        "add rsp, 33 * 8",
        "ret",
        exit = sym deopt::exit,
    )
}

fn call_function(code: &mut Assembler, through: Reg, function: *const ()) {
    code.set(through, function as u64);
    code.call_to(through);
}

impl Emitter<'_> {
    /// The registers that the function saves, and the size of the rest of its frame, which keeps the stack aligned.
    fn frame_parts(&self) -> (smallvec::SmallVec<Reg, 6>, i32) {
        let saved: smallvec::SmallVec<_, _> =
            PRESERVED.into_iter().filter(|register| self.frame.saved >> register.0 & 1 == 1).collect();
        let words = self.frame.words as usize + (self.frame.words as usize + saved.len() + 1) % 2;
        (saved, words as i32 * 8)
    }

    pub fn prologue(&mut self) {
        let ((saved, size), layout, addresses) = (self.frame_parts(), self.plan.layout, self.plan.addresses);
        saved.into_iter().for_each(|register| self.code.push(register));
        self.code.alu_immediate(Size::Word, Alu::Sub, Reg::RSP, size);
        if layout.makes_calls && !addresses.at_loop {
            let overflow = self.code.cold(|code| {
                call_function(code, Reg::RAX, runtime::stack_overflow as _);
                code.jump(self.shared.epilogue);
            });
            self.code.alu(Alu::Compare, Reg::RSP, Reg::RDI.at(NATIVE_LIMIT as i32));
            self.code.jump_if(Cc::BELOW, overflow);
        }
        if layout.makes_calls || layout.allocates {
            // This is also what keeps the code alive while it runs.
            self.put(Size::Word, frame_word(word::MACHINE), Place::Bits(addresses.machine as u64));
        }
        if layout.makes_calls {
            self.code.mov(Reg::RAX, Reg::RDI.at(LINK as i32));
            self.code.store(Size::Word, frame_word(word::PREVIOUS), Reg::RAX);
            self.leave_site();
            self.code.store(Size::Word, Reg::RDI.at(LINK as i32), Reg::RSP);
        }
        for &(node, inst) in &self.plan.body.0[0] {
            if let Inst::Parameter(which) = inst {
                self.define(node, Reg::ARGUMENTS[which as usize]);
            }
        }
    }

    fn epilogue(code: &mut Assembler, (saved, size): (smallvec::SmallVec<Reg, 6>, i32)) {
        code.alu_immediate(Size::Word, Alu::Add, Reg::RSP, size);
        saved.into_iter().rev().for_each(|register| code.pop(register));
        code.ret();
    }

    pub fn leave(&mut self, value: Ssa) {
        let (source, parts) = (self.source(value), self.frame_parts());
        self.fetch(Reg::RAX, source);
        if self.plan.layout.makes_calls {
            self.code.set(Reg::RCX, (self.plan.addresses.vm + LINK) as u64);
            self.put(Size::Word, Reg::RCX.at(0), Place::Word(word::PREVIOUS));
        }
        Emitter::epilogue(&mut self.code, parts);
    }

    fn leave_site(&mut self) {
        if self.plan.addresses.profiled {
            self.code.store_immediate(Size::Word, frame_word(word::SITE), word::NO_SITE as i32);
        }
    }

    /// Where to jump to leave at `site`, with the registers as they are now.
    pub fn exit(&mut self, site: SiteId) -> Label {
        let described = &self.plan.layout.described[self.plan.graph.sites[site.index()].snapshot.index()];
        for &value in described.iter().filter(|value| self.frame.homes[value.index()].is_none()) {
            self.held.push((site, value, self.contents.find(value).expect("a value with no home is in a register").0));
        }
        self.positions.push((self.code.offset(), site));
        self.code.cold(|code| {
            code.set(Reg::SCRATCH, site.0.into());
            code.jump(self.shared.exit);
        })
    }

    /// Calls with `arguments` in their registers, and leaves the result in its.
    fn call(&mut self, node: Ssa, function: Place, arguments: impl IntoIterator<Item = Place>) {
        let (on_floats, floats) = (self.is_float(node), (Reg::XMM0.0..).map(Reg));
        let registers =
            Reg::ARGUMENTS.into_iter().zip(floats).map(|(word, float)| if on_floats { float } else { word });
        let moves: Moves =
            registers.map(Place::Register).zip(arguments).chain([(Place::Register(Reg::RAX), function)]).collect();
        self.shuffle(moves);
        self.code.call_to(Reg::RAX);
        self.release(Some(node));
        self.clobber();
        self.define(node, if on_floats { Reg::XMM0 } else { Reg::RAX });
    }

    fn sources(&mut self, node: Ssa) -> smallvec::SmallVec<Place, 8> {
        self.plan.graph[node].inputs.iter().map(|&input| self.source(input)).collect()
    }

    pub fn leaf(&mut self, node: Ssa, function: usize) {
        let arguments = self.sources(node);
        self.call(node, Place::Bits(function as u64), arguments);
    }

    pub fn unpark(&mut self, node: Ssa, place: u32) {
        let arguments =
            [Place::Bits(self.plan.addresses.vm as u64), Place::AddressOfWord(self.plan.layout.parking + 2 * place)];
        self.call(node, Place::Bits(runtime::unpark as *const () as u64), arguments);
    }

    /// A call after which anything may have happened.
    pub fn call_out(&mut self, node: Ssa, site: SiteId) {
        let (described, after_call) = (self.plan.graph.sites[site.index()], self.shared.after_call);
        self.plan.layout.described[described.snapshot.index()].iter().for_each(|&value| _ = self.frame.home(value));
        self.positions.push((self.code.offset(), site));
        self.code.store_immediate(Size::Word, frame_word(word::SITE), (site.0 as usize + word::FIRST_SITE) as i32);
        let sources = self.sources(node);
        self.call(node, sources[0], sources[1..].iter().copied());
        self.code.alu_immediate(Size::Word, Alu::Compare, Reg::RAX, Outcome::UNWIND.0 as i32);
        if let SiteKind::Call { catches: true, .. } = described.kind {
            // A jump is no exception, and is left to the interpreter.
            self.code.skip_if(Cc::NOT_EQUAL, |code| {
                code.set(Reg::SCRATCH, self.plan.addresses.unwinding as u64);
                code.mov(Reg::SCRATCH, Reg::SCRATCH.at(0));
                code.alu_immediate(
                    Size::Half,
                    Alu::Compare,
                    Reg::SCRATCH.at(Header::SHAPE as i32),
                    ShapeId::HIDDEN.0 as i32,
                );
            });
        }
        self.code.jump_if(Cc::EQUAL, after_call);
        self.code.test_mask(frame_word(word::MACHINE), word::DISTURBED as i32);
        self.code.jump_if(Cc::NOT_EQUAL, after_call);
        self.leave_site();
    }

    pub fn finish_shared(&mut self) {
        let (parts, addresses, Shared { exit, after_call, epilogue, .. }) =
            (self.frame_parts(), self.plan.addresses, &self.shared);
        self.code.cold(|code| {
            if self.plan.layout.makes_calls {
                code.bind(*after_call);
                code.set(Reg::RDI, addresses.vm as u64);
                code.mov(Reg::RSI, Reg::RSP);
                code.mov(Reg::RDX, Reg::RAX);
                call_function(code, Reg::RAX, deopt::after_call as _);
                code.jump(*epilogue);
            }
            code.bind(*exit);
            code.store(Size::Word, frame_word(word::EXIT), Reg::SCRATCH);
            code.set(Reg::SCRATCH, addresses.machine as u64);
            code.store(Size::Word, frame_word(word::MACHINE), Reg::SCRATCH);
            #[cfg(target_arch = "x86_64")]
            call_function(code, Reg::SCRATCH, save_and_exit as _);
            code.bind(*epilogue);
            Emitter::epilogue(code, parts);
            self.shared
                .slow
                .iter()
                .for_each(|&(function, label)| super::slow::write_thunk(code, label, addresses.vm, function));
        });
    }
}
