//! What stable Rust cannot say: leaving C frames, and making functions by the hundred.

use std::arch::{asm, naked_asm};

use crate::types::Word;

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(pure, nomem, nostack, preserves_flags)) };
    pointer
}

/// The stack pointer that [`jump`] returns to.
#[derive(Default)]
#[repr(transparent)]
pub struct Landing(std::cell::Cell<usize>);

/// Calls `body(data)`. If that is left by a [`jump`] to `landing`, the result is zero.
#[unsafe(naked)]
pub unsafe extern "C" fn guard(data: Word, body: unsafe extern "C" fn(Word) -> Word, landing: &Landing) -> Word {
    naked_asm!(
        ".cfi_startproc",
        ".irp saved, rbp, rbx, r12, r13, r14, r15",
        "push \\saved",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset \\saved, 0",
        ".endr",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "mov [rdx], rsp",
        "call rsi",
        "add rsp, 7 * 8",
        "ret",
        ".cfi_endproc",
    )
}

/// # Safety
/// The `guard` that set `landing` is still running, and no frame since has a destructor.
#[unsafe(naked)]
pub unsafe extern "C" fn jump(landing: &Landing) -> ! {
    naked_asm!(
        "mov rsp, [rdi]",
        "pop rax",
        ".irp saved, r15, r14, r13, r12, rbx, rbp",
        "pop \\saved",
        ".endr",
        "xor eax, eax",
        "ret"
    )
}

/// Declares entry points that are another function under a second name.
macro_rules! aliases {
    ($($name:ident = $target:path;)*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!("jmp qword ptr [rip + {}@GOTPCREL]", sym $target)
        }
    )*};
}

/// How many distinct addresses [`numbered_function`] has.
pub const NUMBERED_FUNCTIONS: usize = 2048;

/// The address of a function that calls [`missing::called`](crate::missing::called) with `number`.
pub fn numbered_function(number: usize) -> usize {
    const CALL_LEN: usize = 5;
    #[unsafe(naked)]
    unsafe extern "C" fn functions() {
        naked_asm!(".rept {count}", "call 2f", ".endr", "2: pop rdi", "jmp {landed}", landed = sym landed, count = const NUMBERED_FUNCTIONS)
    }
    extern "C" fn landed(after_call: usize) {
        crate::missing::called((after_call - functions as *const () as usize) / CALL_LEN - 1)
    }
    functions as *const () as usize + number * CALL_LEN
}
