//! The two things that stable Rust cannot say: leaving C frames, and taking variable arguments.

use std::arch::naked_asm;

/// The stack pointer that [`jump`] returns to.
#[derive(Default)]
#[repr(transparent)]
pub struct Landing(std::cell::Cell<usize>);

/// Calls `body(data)`, and says whether it was left by a [`jump`] to `landing`.
#[unsafe(naked)]
pub unsafe extern "C" fn guard(landing: &Landing, body: unsafe extern "C" fn(*mut ()), data: *mut ()) -> bool {
    naked_asm!(
        ".cfi_startproc",
        ".irp saved, rbp, rbx, r12, r13, r14, r15",
        "push \\saved",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset \\saved, 0",
        ".endr",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "mov [rdi], rsp",
        "mov rdi, rdx",
        "call rsi",
        "xor eax, eax",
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
        "mov eax, 1",
        "ret"
    )
}

/// C's `va_list`.
#[repr(C)]
pub struct VaList {
    word_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    const WORDS_END: u32 = 6 * 8;
    const FLOATS_END: u32 = VaList::WORDS_END + 8 * 16;

    /// # Safety
    /// The next argument is a `T`: an integer or a pointer.
    pub unsafe fn word<T: Copy>(&mut self) -> T {
        if self.word_offset == VaList::WORDS_END {
            return unsafe { self.stacked() };
        }
        self.word_offset += 8;
        unsafe { self.registers.add(self.word_offset as usize - 8).cast::<T>().read() }
    }

    /// # Safety
    /// The next argument is a double.
    pub unsafe fn float(&mut self) -> f64 {
        if self.float_offset == VaList::FLOATS_END {
            return unsafe { self.stacked() };
        }
        self.float_offset += 16;
        unsafe { self.registers.add(self.float_offset as usize - 16).cast::<f64>().read() }
    }

    unsafe fn stacked<T: Copy>(&mut self) -> T {
        self.stack = self.stack.wrapping_add(1);
        unsafe { self.stack.sub(1).cast::<T>().read() }
    }
}

/// Declares entry points with variable arguments. A body reads all of them, the fixed ones too, from a [`VaList`].
macro_rules! variadic_api {
    ($(fn $name:ident($vm:pat_param, $arguments:ident) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            unsafe extern "C" fn body($arguments: &mut $crate::x86_64::VaList) $(-> $result)? {
                $crate::boundary::enter(|$vm| unsafe { $body })
            }
            std::arch::naked_asm!(
                "sub rsp, 200",
                "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                "lea rdi, [rsp + 176]",
                "mov dword ptr [rdi], 0; mov dword ptr [rdi + 4], 48",
                "lea rax, [rsp + 208]; mov [rdi + 8], rax; mov [rdi + 16], rsp",
                "call {body}",
                "add rsp, 200",
                "ret",
                body = sym body,
            )
        }
    )*};
}
pub(crate) use variadic_api;
