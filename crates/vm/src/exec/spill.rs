//! The one part of scanning a native stack that depends on the processor.

/// Stores the registers that a caller expects to be preserved, and returns the stack pointer.
#[inline(always)]
pub(super) fn spill_registers(into: &mut [usize; 12]) -> usize {
    let pointer: usize;
    macro_rules! spill {
        ($($line:literal),*) => {
            // SAFETY: it writes at most twelve words to `into`.
            unsafe { core::arch::asm!($($line),*, inout(reg) into.as_mut_ptr() => pointer, options(nostack, preserves_flags)) }
        };
    }
    #[cfg(target_arch = "x86_64")]
    spill!(
        "mov [{0}], rbx",
        "mov [{0}+8], rbp",
        "mov [{0}+16], r12",
        "mov [{0}+24], r13",
        "mov [{0}+32], r14",
        "mov [{0}+40], r15",
        "mov {0}, rsp"
    );
    #[cfg(target_arch = "aarch64")]
    spill!(
        "stp x19, x20, [{0}]",
        "stp x21, x22, [{0}, 16]",
        "stp x23, x24, [{0}, 32]",
        "stp x25, x26, [{0}, 48]",
        "stp x27, x28, [{0}, 64]",
        "str x29, [{0}, 80]",
        "mov {0}, sp"
    );
    #[cfg(target_arch = "riscv32")]
    spill!(
        "sw s0, 0({0})",
        "sw s1, 4({0})",
        "sw s2, 8({0})",
        "sw s3, 12({0})",
        "sw s4, 16({0})",
        "sw s5, 20({0})",
        "sw s6, 24({0})",
        "sw s7, 28({0})",
        "sw s8, 32({0})",
        "sw s9, 36({0})",
        "sw s10, 40({0})",
        "sw s11, 44({0})",
        "mv {0}, sp"
    );
    pointer
}
